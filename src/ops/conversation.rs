//! The current session's conversation and agent: its state, compaction, a restart.

use std::time::Duration;

use super::{OpError, OpResult, Ops, Reply, say};
use crate::agent::AgentError;
use crate::base::model::{AgentState, Caller, Post, Purpose, SessionId, Time, Turn, TurnState};
use crate::base::paths::tidy_path;
use crate::base::text::excerpt;
use crate::store::persist;
use crate::work::session::{AgentResult, Timing, explain};

/// `/status` is what people send when things seem stuck, so it does not wait long for the agent.
const STATUS_PATIENCE: Duration = Duration::from_secs(8);

impl Ops {
    pub(super) fn status(&self, caller: &Caller) -> OpResult {
        let (conversation, session) = (self.sessions.conversation(caller.session)?, caller.session);
        if conversation.state.is_some() && !self.sessions.is_live(session) {
            return say(self.status_text(caller, conversation.state.map(Ok))?);
        }
        let state = self.sessions.with_agent(&conversation, Timing::AtOnce, |agent| async move { agent.state().await });
        let caller = caller.clone();
        self.later(|ops| async move {
            let state = tokio::time::timeout(STATUS_PATIENCE, state).await.ok().or(conversation.state.map(Ok));
            Ok(ops.status_text(&caller, state)?.into())
        })
    }

    fn status_text(&self, caller: &Caller, state: Option<AgentResult<AgentState>>) -> OpResult<String> {
        let (lang, id, session) = (self.lang, caller.session, self.store.session(caller.session)?);
        let activity = match self.store.running_turn(id)? {
            Some(Turn { state: TurnState::Asking, .. }) => lang.waiting_for_you(),
            Some(turn) if !self.sees_turn(caller, &turn)? => lang.busy(),
            Some(turn) => {
                let so_far = lang.span(Time::now().since(turn.started_at.unwrap_or(Time::now())));
                lang.busy_with(&so_far, &excerpt(&turn.request.text))
            }
            None if self.store.queued_count(id)? > 0 => lang.about_to_start(),
            None if self.sessions.is_live(id) => lang.idle(),
            None => lang.idle_and_stopped(),
        };
        let mut lines = vec![lang.status_heading(&session.name, &activity)];
        lines
            .extend(Some(self.store.queued_count(id)?).filter(|count| *count > 0).map(|count| lang.queued_line(count)));
        let workspace = tidy_path(&self.sessions.workspace(&session));
        lines.extend(caller.sees(session.crew).then(|| lang.workspace_line(&workspace)));
        lines.push(lang.agent_line(&self.backends.name_for(session.agent.as_deref())));
        match state {
            Some(Ok(AgentState {
                model,
                effort,
                lacks,
                messages,
                context_tokens,
                context_window,
                auto_compaction,
                ..
            })) => {
                let percent = 100.0 * context_tokens as f64 / context_window.max(1) as f64;
                lines.push(lang.model_line(&model.map_or_else(|| lang.unknown(), |model| model.to_string())));
                lines.extend(effort.map(|effort| lang.effort_line(effort.name())));
                lines.push(lang.context_lines(messages, context_tokens, context_window, percent));
                lines.extend(
                    auto_compaction.map(|on| if on { lang.auto_compaction_on() } else { lang.auto_compaction_off() }),
                );
                let lacks: Vec<_> = lacks.into_iter().map(|ability| lang.ability(ability)).collect();
                lines.extend((!lacks.is_empty()).then(|| lang.lacks_line(&lacks.join(" · "))));
            }
            Some(Err(error)) => lines.push(explain(&error, None, lang)),
            None => lines.push(lang.agent_not_ready()),
        }
        Ok(lines.join("\n"))
    }

    pub(super) fn earlier_work_note(&self, session: SessionId) -> OpResult<Option<String>> {
        let busy = self.store.running_turn(session)?.is_some() || self.store.queued_count(session)? > 0;
        Ok(busy.then(|| self.lang.earlier_work_goes_on()))
    }

    pub(super) fn restart(&self, caller: &Caller) -> OpResult {
        let conversation = self.sessions.conversation(caller.session)?;
        let interrupted = self.store.running_turn(caller.session)?.is_some();
        self.sessions.recycle(caller.session);
        let ready = self.sessions.with_agent(&conversation, Timing::After(None), |_| async { Ok(()) });
        self.later(|ops| async move {
            ready.await.map_err(|error| ops.agent_error(error))?;
            Ok(if interrupted { ops.lang.restarted_and_stopped() } else { ops.lang.restarted() }.into())
        })
    }

    pub(super) fn compact(&self, caller: &Caller) -> OpResult {
        if let Some(objection) = self.sessions.objection(caller.session)? {
            return Err(OpError::Refused(objection));
        }
        let conversation = self.sessions.conversation(caller.session)?;
        let last_queued = self.store.turns_in(caller.session, TurnState::Queued)?.last().map(|turn| turn.id);
        if self.earlier_work_note(caller.session)?.is_some() {
            self.send_queue.post(caller.chat.id, &Post::text(Purpose::Reply, self.lang.compaction_waits()))?;
        }
        let (store, id) = (self.store.clone(), conversation.id);
        let sizes = self.sessions.with_agent(&conversation, Timing::After(last_queued), move |agent| async move {
            let before = agent.compact().await?;
            persist(|| store.forget_given(id)).await;
            Ok((before, agent.state().await?.context_tokens))
        });
        self.later(|ops| async move {
            let (before, after) = sizes.await.map_err(|error| match error {
                AgentError::Gone(_) => OpError::Refused(ops.lang.compaction_broke_off()),
                error => ops.agent_error(error),
            })?;
            // Some agents tell the size only after their next turn.
            let text =
                if after == 0 { ops.lang.compacted_to_unknown_size() } else { ops.lang.compacted(before, after) };
            Ok(Reply::costing_tokens(text))
        })
    }
}
