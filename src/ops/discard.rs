//! `/discard` drops a worktree with its work.

use super::common::FileJobs;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic};
use crate::base::model::{Caller, FileAction};
use crate::base::text::Words;
use crate::language::slash::non_empty;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["discard"],
    topic: Topic::Files,
    help: Words { zh: "/discard [名字] 丢弃 worktree", en: "/discard [NAME] drop a worktree" },
    forms: "`/discard [NAME]`",
    manual: "Drops the session's worktree, or the one of that name, with its work",
    parse: Parser::Args(|rest| Some(Discard { name: non_empty(rest) }.into())),
});

#[derive(Debug)]
pub struct Discard {
    name: Option<String>,
}

impl Operation for Discard {
    type Uses = FileJobs;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, file_jobs: Self::Uses) -> OpResult {
        file_jobs.order(caller, FileAction::Discard(file_jobs.worktree_meant(caller, self.name.as_deref())?.id))
    }
}
