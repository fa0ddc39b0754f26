//! `/n` presses Enter in the dialog of a tmux pane.

use super::answer::Answer;
use super::{Access, Command, Entry, OpResult, Operation, Operations, Parser, Privacy, Repeat, Right, Topic, refuse};
use crate::base::model::{Caller, Choice, Subject};
use crate::base::text::{Lang, Words};
use crate::store::Store;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["n"],
    topic: Topic::Sessions,
    help: Words { zh: "/n 在 tmux 窗格的对话框里按回车", en: "/n press Enter in a tmux pane's dialog" },
    forms: "`/n`",
    manual: "Presses Enter in the [dialog of a tmux pane](../guides/web-and-terminal.md) that the chat was shown. \
             Owner only, in private.",
    parse: Parser::Bare(|| Enter.into()),
});

#[derive(Debug)]
pub struct Enter;

impl Operation for Enter {
    type Uses = (Store, Operations, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    /// Answers the dialog of the caller's session, or else the only one that the chat has been shown.
    fn run(self, caller: &Caller, (store, operations, lang): Self::Uses) -> OpResult {
        let shown =
            store.open_questions(caller.chat.id)?.into_iter().filter(|question| question.delivered_at.is_some());
        let mut dialogs: Vec<_> = shown
            .filter_map(|question| match question.subject {
                Subject::Dialog { session, on_enter } => Some((session, Choice::Option(on_enter), question)),
                _ => None,
            })
            .collect();
        let own = dialogs.iter().position(|(session, ..)| *session == caller.session);
        match own.or((dialogs.len() == 1).then_some(0)).map(|at| dialogs.swap_remove(at)) {
            Some((_, choice, question)) => operations.run(caller, Answer { question, choice }),
            None if dialogs.is_empty() => refuse(lang.no_dialog()),
            None => refuse(lang.which_dialog(&store.session(dialogs[0].0)?.name)),
        }
    }
}
