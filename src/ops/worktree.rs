//! `/worktree` moves the session into a git worktree of its own, or lists the worktrees.

use super::common::FileJobs;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::model::{Caller, FileAction, WorktreeKind, fold};
use crate::base::text::{Lang, Words};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["worktree"],
    topic: Topic::Files,
    help: Words { zh: "/worktree [list] 到独立的 git 副本里做", en: "/worktree [list] work in a git worktree" },
    forms: "`/worktree`, `/worktree list`",
    manual: "Moves the session into a [git worktree](../guides/undo.md#work-in-a-worktree) of its own, with its \
             conversation and all uncommitted work; lists the worktrees",
    parse: Parser::Args(|rest| match fold(rest.trim()).as_str() {
        "" => Some(UseWorktree::Enter.into()),
        "list" | "ls" => Some(UseWorktree::List.into()),
        _ => None,
    }),
});

#[derive(Debug)]
pub enum UseWorktree {
    Enter,
    List,
}

impl Operation for UseWorktree {
    type Uses = (FileJobs, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (file_jobs, lang): Self::Uses) -> OpResult {
        match self {
            UseWorktree::Enter => file_jobs.order(caller, FileAction::Enter(WorktreeKind::Own)),
            UseWorktree::List => say(Some(file_jobs.listing(caller)?.join("\n"))
                .filter(|lines| !lines.is_empty())
                .unwrap_or_else(|| lang.no_worktrees())),
        }
    }
}
