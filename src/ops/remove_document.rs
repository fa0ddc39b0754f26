//! Removes a file from whichever crew's library has it, for the web page.

use super::common::Documents;
use super::{Access, OpResult, Operation, Privacy, Repeat, Right, refuse};
use crate::base::model::{Caller, DocumentId};
use crate::base::text::Lang;
use crate::store::Store;

#[derive(Debug)]
pub struct RemoveDocument(pub DocumentId);

impl Operation for RemoveDocument {
    type Uses = (Store, Documents, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    fn run(self, _: &Caller, (store, documents, lang): Self::Uses) -> OpResult {
        let Some((crew, document)) = store.any_document(self.0)? else { return refuse(lang.nothing_here()) };
        documents.remove(crew, &document)
    }
}
