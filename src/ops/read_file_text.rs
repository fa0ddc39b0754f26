//! The `read_file_text` tool reads an uploaded file, a part at a time.

use schemars::JsonSchema;
use serde::Deserialize;

use super::common::Documents;
use super::{Access, Entry, OpResult, Operation, Privacy, Repeat, Right, Tool, refuse, say};
use crate::base::model::{Caller, DocumentState};
use crate::base::text::Lang;
use crate::library::{Library, briefing};

const PAGE_CHARS: usize = 12_000;

pub(super) const ENTRY: Entry = Entry::tool(Tool::of::<ReadFileText>(
    "read_file_text",
    "Read the text of an uploaded file (PDF, Office, scan), a part at a time.",
));

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct ReadFileText {
    /// Its name, path or #id.
    pub file: String,
    /// Where to begin, in characters.
    pub offset: Option<usize>,
}

impl Operation for ReadFileText {
    type Uses = (Library, Documents, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (library, documents, lang): Self::Uses) -> OpResult {
        let ReadFileText { file, offset } = self;
        let (crew, from) = (caller.chat.crew, offset.unwrap_or(0));
        let document = documents.find_document(crew, &file)?;
        if document.state == DocumentState::WaitingForOcr {
            return refuse(lang.ocr_is_missing());
        }
        let (text, next) = (library.text(crew, document.id, from, PAGE_CHARS)?, from.saturating_add(PAGE_CHARS));
        let ending =
            if next < document.chars { lang.prompt_read_on(next, document.chars) } else { lang.prompt_end_of_file() };
        let notes = if from == 0 { documents.briefer().notes_on_document(&document)? } else { String::new() };
        let mut parts = vec![lang.prompt_material(), briefing::quoted(&document.name, None, &text), notes, ending];
        parts.retain(|part| !part.is_empty());
        say(parts.join("\n"))
    }
}
