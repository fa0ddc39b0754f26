//! `/undo` puts back the files of the session's last turn that changed any.

use super::common::FileJobs;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic};
use crate::base::model::{Caller, Direction, FileAction};
use crate::base::text::Words;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["undo"],
    topic: Topic::Files,
    help: Words { zh: "/undo 撤回上一轮的改动", en: "/undo take back the last turn's edits" },
    forms: "`/undo`",
    manual: "[Puts back the files](../guides/undo.md#undo-a-turn) of the session's last turn that changed any, with \
             its helpers' work. It can be repeated.",
    parse: Parser::Bare(|| Undo.into()),
});

#[derive(Debug)]
pub struct Undo;

impl Operation for Undo {
    type Uses = FileJobs;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, file_jobs: Self::Uses) -> OpResult {
        file_jobs.order(caller, FileAction::Turn { direction: Direction::Undo, answer: None })
    }
}
