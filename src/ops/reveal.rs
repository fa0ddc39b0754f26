//! `/reveal` moves a session into a tmux pane.

use super::common::PaneMover;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic};
use crate::base::model::Caller;
use crate::base::text::Words;
use crate::language::slash::non_empty;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["reveal"],
    topic: Topic::Sessions,
    help: Words {
        zh: "/reveal [名字] 把会话放进电脑上的 tmux 窗格",
        en: "/reveal [NAME] put a session in a tmux pane on the computer",
    },
    forms: "`/reveal [NAME]`",
    manual: "Moves a session into a [tmux pane](../guides/web-and-terminal.md). Owner only.",
    parse: Parser::Args(|rest| Some(Reveal { name: non_empty(rest) }.into())),
});

#[derive(Debug)]
pub struct Reveal {
    name: Option<String>,
}

impl Operation for Reveal {
    type Uses = PaneMover;

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, pane_mover: Self::Uses) -> OpResult {
        pane_mover.reveal(caller, self.name.as_deref())
    }
}
