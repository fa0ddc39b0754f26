//! `/files` lists the crew's uploaded files, or removes one.

use super::common::Documents;
use super::common::documents::MOST_LISTED;
use super::{Access, AnyOperation, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::model::{Caller, Document, DocumentState, fold};
use crate::base::text::{Lang, Words};
use crate::language::slash::{first_word, non_empty};
use crate::library::Library;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["files"],
    topic: Topic::Files,
    help: Words {
        zh: "/files [rm 文件名] 查看或删除发来的文件", en: "/files [rm NAME] list or remove uploaded files"
    },
    forms: "`/files [rm NAME]`",
    manual: "Lists or removes [uploaded files](../guides/files.md). Copies that came through chat are deleted; your \
             own files on disk never are.",
    parse: Parser::Args(parse),
});

#[derive(Debug)]
pub enum Files {
    List,
    Remove { name: String },
}

impl Operation for Files {
    type Uses = Uses;

    fn access(&self) -> Access {
        match self {
            Files::List => Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again },
            Files::Remove { .. } => Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once },
        }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self {
            Files::List => uses.list_files(caller),
            Files::Remove { name } => uses.remove_file(caller, &name),
        }
    }
}

uses! {
    pub struct Uses {
        library: Library,
        documents: Documents,
        lang: Lang,
    }
}

impl Uses {
    fn list_files(&self, caller: &Caller) -> OpResult {
        let (lang, documents) = (self.lang, self.library.documents(caller.chat.crew)?);
        if documents.is_empty() {
            return say(lang.library_empty());
        }
        let line = |document: &Document| {
            let state = match document.state {
                DocumentState::Ready => lang.chars_and_chunks(document.chars, document.chunks),
                DocumentState::WaitingForOcr => lang.waiting_for_ocr(),
                DocumentState::Unreadable => lang.no_text_in_it(),
            };
            format!("· {} · {state} · {}", document.name, document.added_at.short())
        };
        let mut lines = vec![lang.library_heading(documents.len())];
        lines.extend(documents.iter().take(MOST_LISTED).map(line));
        lines.extend((documents.len() > MOST_LISTED).then(|| lang.and_more(documents.len() - MOST_LISTED)));
        lines.push(lang.library_hint());
        say(lines.join("\n"))
    }

    fn remove_file(&self, caller: &Caller, name: &str) -> OpResult {
        let (crew, document) = (caller.chat.crew, self.documents.find_document(caller.chat.crew, name)?);
        self.documents.remove(crew, &document)
    }
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let (verb, name) = first_word(rest);
    match fold(verb).as_str() {
        "" => Some(Files::List.into()),
        "rm" | "remove" => non_empty(name).map(|name| Files::Remove { name }.into()),
        _ => None,
    }
}
