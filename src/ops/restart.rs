//! `/restart` restarts the session's agent, and keeps the conversation.

use std::sync::Arc;

use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, agent_error, later};
use crate::base::model::Caller;
use crate::base::text::{Lang, Words};
use crate::store::Store;
use crate::work::session::{Sessions, Timing};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["restart"],
    topic: Topic::Work,
    help: Words {
        zh: "/restart 重启 agent，对话保留", en: "/restart restart the agent, keeping the conversation"
    },
    forms: "`/restart`",
    manual: "Restarts the session's agent, keeping the conversation",
    parse: Parser::Bare(|| Restart.into()),
});

#[derive(Debug)]
pub struct Restart;

impl Operation for Restart {
    type Uses = (Store, Arc<Sessions>, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, sessions, lang): Self::Uses) -> OpResult {
        let conversation = sessions.conversation(caller.session)?;
        let interrupted = store.running_turn(caller.session)?.is_some();
        sessions.recycle(caller.session);
        let ready = sessions.with_agent(&conversation, Timing::After(None), |_| async { Ok(()) });
        later(async move {
            ready.await.map_err(|error| agent_error(lang, error))?;
            Ok(if interrupted { lang.restarted_and_stopped() } else { lang.restarted() }.into())
        })
    }
}
