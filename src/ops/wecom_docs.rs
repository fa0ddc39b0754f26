//! The `wecom_docs` tool works on online documents in the name of the person who asked. The channel does the work, so
//! the type of its arguments is in `base::model`.

use super::common::organisation_bot;
use super::{Access, Entry, OpError, OpResult, Operation, Privacy, Repeat, Right, Tool, later, refuse};
use crate::base::model::{Caller, UseDocuments};
use crate::base::text::Lang;
use crate::chat::channel::Channels;
use crate::store::Store;

pub(super) const ENTRY: Entry = Entry::tool(
    Tool::of::<UseDocuments>(
        "wecom_docs",
        "Create, read and edit WeCom (企业微信) online documents and smart sheets, as the person who asked. \
                      Call with nothing to list its tools, with a tool for its schema, and with arguments to run it.",
    )
    .offered_if(|scope| scope.has_wecom_user),
);

impl Operation for UseDocuments {
    type Uses = (Store, Channels, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, channels, lang): Self::Uses) -> OpResult {
        let (wecom, chat) = (organisation_bot(&channels, lang)?.clone(), caller.chat.clone());
        let Some(user) = store.user_id_of(caller.person.id)? else { return refuse(lang.not_a_wecom_user()) };
        later(async move { wecom.use_documents(&user, &chat, &self).await.map(Into::into).map_err(OpError::Refused) })
    }
}
