//! `/find` shows the best passages of the crew's files.

use super::common::Documents;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, later, refuse};
use crate::base::model::Caller;
use crate::base::text::{Lang, Words, excerpt};
use crate::language::slash::non_empty;
use crate::library::{Hit, Library};

const FOUND_IN_CHAT: usize = 3;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["find"],
    topic: Topic::Files,
    help: Words { zh: "/find 关键词 在文件里查找", en: "/find WORDS search the files" },
    forms: "`/find WORDS`",
    manual: "The three best passages, with their source",
    parse: Parser::Args(|rest| non_empty(rest).map(|words| Find { words }.into())),
});

#[derive(Debug)]
pub struct Find {
    pub words: String,
}

impl Operation for Find {
    type Uses = (Library, Documents, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (library, documents, lang): Self::Uses) -> OpResult {
        let Find { words } = self;
        let crew = caller.chat.crew;
        if !library.has_documents(crew)? {
            return refuse(lang.library_empty());
        }
        later(async move {
            let hits = documents.search(crew, &words, FOUND_IN_CHAT, None).await?;
            let show = |(number, hit): (_, &Hit)| {
                let place = hit.place.describe(lang).map(|place| format!(" · {place}")).unwrap_or_default();
                format!("{number}. {}{place}\n{}", hit.file, hit.text.trim())
            };
            let mut passages: Vec<_> = (1..).zip(&hits).map(show).collect();
            passages.extend(library.warnings_about(crew, &hits)?);
            Ok(if hits.is_empty() { lang.nothing_found(&excerpt(&words)) } else { passages.join("\n\n") }.into())
        })
    }
}
