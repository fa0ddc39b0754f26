//! The `search_files` tool searches the crew's uploaded files.

use schemars::JsonSchema;
use serde::Deserialize;

use super::common::Documents;
use super::{Access, Entry, OpResult, Operation, Privacy, Repeat, Right, Tool, later};
use crate::base::model::Caller;
use crate::base::text::{Lang, excerpt};
use crate::library::{Library, briefing};

const FOUND_FOR_AGENT: usize = 6;

pub(super) const ENTRY: Entry = Entry::tool(Tool::of::<SearchFiles>(
    "search_files",
    "Search the files that the user has uploaded, by keywords and meaning.",
));

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct SearchFiles {
    /// Words or a question.
    pub query: String,
    /// Only in the file of this name.
    pub file: Option<String>,
}

impl Operation for SearchFiles {
    type Uses = (Library, Documents, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (library, documents, lang): Self::Uses) -> OpResult {
        let SearchFiles { query, file } = self;
        let crew = caller.chat.crew;
        let only = file.filter(|name| !name.is_empty()).map(|name| documents.find_document(crew, &name)).transpose()?;
        later(async move {
            let only = only.map(|document| document.id);
            let hits = documents.search(crew, &query, FOUND_FOR_AGENT, only).await?;
            let all = library.documents(crew)?;
            let mut parts = match hits.is_empty() {
                true => vec![lang.nothing_found(&excerpt(&query)), documents.file_names(&all)],
                false => vec![lang.prompt_material()],
            };
            parts.extend(hits.iter().map(|hit| briefing::passage(hit, lang)));
            parts.push(documents.briefer().notes_on_search(&all, &query, only, &hits)?);
            Ok(parts.join("\n").trim_end().to_owned().into())
        })
    }
}
