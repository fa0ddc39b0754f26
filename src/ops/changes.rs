//! `/changes` shows all that is not committed in the session's workspace.

use std::path::Path;
use std::sync::Arc;

use super::common::{Diffs, Titled};
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, later, refuse};
use crate::base::model::{Caller, Time, fold};
use crate::base::paths::tidy_path;
use crate::base::text::{Lang, Words, excerpt};
use crate::language::slash::non_empty;
use crate::store::Store;
use crate::work::session::Sessions;
use crate::workspace::changes::{render, uncommitted};
use crate::workspace::checkpoint::{self, Checkpoints};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["changes"],
    topic: Topic::Files,
    help: Words { zh: "/changes [文件] 看未提交的改动", en: "/changes [FILE] all that is not committed" },
    forms: "`/changes [FILE]`",
    manual: "All that is [not committed](../guides/undo.md#see-what-changed) in the workspace, whoever changed it; \
             with `FILE`, only in files with that in their path",
    parse: Parser::Args(|rest| Some(ShowChanges { file: non_empty(rest) }.into())),
});

#[derive(Debug)]
pub struct ShowChanges {
    file: Option<String>,
}

impl Operation for ShowChanges {
    type Uses = (Store, Arc<Sessions>, Checkpoints, Diffs, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (store, sessions, checkpoints, diffs, lang): Self::Uses) -> OpResult {
        let (session, chat) = (store.session(caller.session)?, caller.chat.id);
        let folder = sessions.workspace(&session);
        let (workspace, wanted) =
            (checkpoints.workspace(session.crew, &folder), self.file.as_deref().map(fold).unwrap_or_default());
        later(async move {
            let is_wanted = move |path: &Path| fold(&path.to_string_lossy()).contains(&wanted);
            let changes = match checkpoint::blocking(move || uncommitted(&workspace?, is_wanted)).await {
                Ok(Some(changes)) if changes.count() > 0 => changes,
                Ok(Some(_)) => {
                    return Ok(self
                        .file
                        .map_or_else(|| lang.all_committed(), |file| lang.none_uncommitted(&excerpt(&file)))
                        .into());
                }
                Ok(None) => return refuse(lang.changes_need_repository(&tidy_path(&folder))),
                Err(error) => return refuse(error.explain(lang)),
            };
            let (heading, stem) =
                (lang.uncommitted_heading(&render::totals(&changes, lang)), format!("{}-changes", session.name));
            diffs.show(chat, Titled { heading, stem, at: Time::now(), changes }).await
        })
    }
}
