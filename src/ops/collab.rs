//! `/collab` tells how to open the conversation in a terminal.

use std::sync::Arc;

use super::common::{AgentSetup, PaneMover};
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, agent_error, say};
use crate::base::model::Caller;
use crate::base::text::{Lang, Words, shell_word};
use crate::store::Store;
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["collab"],
    topic: Topic::Sessions,
    help: Words {
        zh: "/collab 怎样在终端里接着这个会话", en: "/collab how to join this session from a terminal"
    },
    forms: "`/collab`",
    manual: "The command that opens this conversation in a terminal. What you add there is picked up here \
             afterwards, but is in no usage figure. Owner only, in private.",
    parse: Parser::Bare(|| Collab.into()),
});

#[derive(Debug)]
pub struct Collab;

impl Operation for Collab {
    type Uses = (Store, Arc<Sessions>, AgentSetup, PaneMover, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    /// Replies with the command to run, or with the pane if the session belongs in one. In the first case the session's
    /// agent is released, so that the next message here reads what was added in the terminal.
    fn run(self, caller: &Caller, (store, sessions, agent_setup, pane_mover, lang): Self::Uses) -> OpResult {
        let conversation = sessions.conversation(caller.session)?;
        if sessions.belongs_in_pane(&conversation)? {
            return pane_mover.reveal(caller, None);
        }
        let (backend, history) = agent_setup.history(&conversation)?;
        let words = backend.resume_command(&history).map_err(|error| agent_error(lang, error))?;
        let command = words.iter().map(shell_word).collect::<Vec<_>>().join(" ");
        let mut lines = vec![lang.how_to_join(&format!("cd {} && {command}", shell_word(&conversation.workspace)))];
        lines.extend(store.running_turn(caller.session)?.map(|_| lang.join_after_turn()));
        sessions.release(caller.session);
        say(lines.join("\n"))
    }
}
