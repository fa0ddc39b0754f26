//! `/clear_files` removes all of the crew's uploaded files.

use super::common::Documents;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::model::Caller;
use crate::base::text::{Lang, Words};
use crate::library::Library;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["clear_files"],
    topic: Topic::Files,
    help: Words { zh: "/clear_files 删除全部发来的文件", en: "/clear_files remove all uploaded files" },
    forms: "`/clear_files`",
    manual: "Removes all uploaded files, in the same way",
    parse: Parser::Bare(|| ClearFiles.into()),
});

#[derive(Debug)]
pub struct ClearFiles;

impl Operation for ClearFiles {
    type Uses = (Library, Documents, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (library, documents, lang): Self::Uses) -> OpResult {
        let (crew, count) = (caller.chat.crew, library.documents(caller.chat.crew)?.len());
        documents.delete_our_copies(crew, None)?;
        library.clear(crew)?;
        say(lang.files_cleared(count))
    }
}
