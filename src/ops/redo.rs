//! `/redo` takes back an `/undo`.

use super::common::FileJobs;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic};
use crate::base::model::{Caller, Direction, FileAction};
use crate::base::text::Words;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["redo"],
    topic: Topic::Files,
    help: Words { zh: "/redo 恢复撤回的改动", en: "/redo take back an /undo" },
    forms: "`/redo`",
    manual: "Takes back the last `/undo` or `/discard`. It can be repeated.",
    parse: Parser::Bare(|| Redo.into()),
});

#[derive(Debug)]
pub struct Redo;

impl Operation for Redo {
    type Uses = FileJobs;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, file_jobs: Self::Uses) -> OpResult {
        file_jobs.order(caller, FileAction::Turn { direction: Direction::Redo, answer: None })
    }
}
