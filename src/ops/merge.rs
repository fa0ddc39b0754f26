//! `/merge` brings a worktree's work back.

use super::common::FileJobs;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic};
use crate::base::model::{Caller, FileAction, OnConflict};
use crate::base::text::Words;
use crate::language::slash::non_empty;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["merge"],
    topic: Topic::Files,
    help: Words { zh: "/merge [名字] 合并 worktree", en: "/merge [NAME] bring a worktree's work back" },
    forms: "`/merge [NAME]`",
    manual: "[Merges](../guides/undo.md#work-in-a-worktree) the session's worktree, or the one of that name, into the \
             folder that it was made from",
    parse: Parser::Args(|rest| Some(Merge { name: non_empty(rest) }.into())),
});

#[derive(Debug)]
pub struct Merge {
    name: Option<String>,
}

impl Operation for Merge {
    type Uses = FileJobs;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, file_jobs: Self::Uses) -> OpResult {
        let worktree = file_jobs.worktree_meant(caller, self.name.as_deref())?.id;
        file_jobs.order(caller, FileAction::Merge { worktree, conflicts: OnConflict::Ask })
    }
}
