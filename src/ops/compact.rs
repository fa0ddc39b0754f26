//! `/compact` has the agent shorten its context.

use std::sync::Arc;

use super::common::Roster;
use super::{
    Access, Command, Entry, OpError, OpResult, Operation, Parser, Privacy, Repeat, Reply, Right, Topic, agent_error,
    later,
};
use crate::agent::AgentError;
use crate::base::model::{Caller, Post, Purpose, TurnState};
use crate::base::text::{Lang, Words};
use crate::chat::delivery::SendQueue;
use crate::store::{Store, persist};
use crate::work::session::{Sessions, Timing};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["compact"],
    topic: Topic::Work,
    help: Words { zh: "/compact 压缩上下文", en: "/compact shorten the context" },
    forms: "`/compact`",
    manual: "Has the agent shorten its context. This calls the model, which [costs \
             tokens](../guides/sessions.md#watch-the-cost).",
    parse: Parser::Bare(|| Compact.into()),
});

#[derive(Debug)]
pub struct Compact;

impl Operation for Compact {
    type Uses = (Store, Arc<Sessions>, Arc<SendQueue>, Roster, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, sessions, send_queue, roster, lang): Self::Uses) -> OpResult {
        if let Some(objection) = sessions.objection(caller.session)? {
            return Err(OpError::Refused(objection));
        }
        let conversation = sessions.conversation(caller.session)?;
        let last_queued = store.turns_in(caller.session, TurnState::Queued)?.last().map(|turn| turn.id);
        if roster.earlier_work_note(caller.session)?.is_some() {
            send_queue.post(caller.chat.id, &Post::text(Purpose::Reply, lang.compaction_waits()))?;
        }
        let (store, id) = (store.clone(), conversation.id);
        let sizes = sessions.with_agent(&conversation, Timing::After(last_queued), move |agent| async move {
            let before = agent.compact().await?;
            persist(|| store.forget_given(id)).await;
            Ok((before, agent.state().await?.context_tokens))
        });
        later(async move {
            let (before, after) = sizes.await.map_err(|error| match error {
                AgentError::Gone(_) => OpError::Refused(lang.compaction_broke_off()),
                error => agent_error(lang, error),
            })?;
            // Some agents tell the size only after their next turn.
            let text = if after == 0 { lang.compacted_to_unknown_size() } else { lang.compacted(before, after) };
            Ok(Reply::costing_tokens(text))
        })
    }
}
