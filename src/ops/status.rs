//! `/status` shows how far the session has got, and its model and context.

use std::sync::Arc;
use std::time::Duration;

use super::common::Turns;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, later, say};
use crate::agent::Backends;
use crate::base::model::{AgentState, Caller, Time, Turn, TurnState};
use crate::base::paths::tidy_path;
use crate::base::text::{Lang, Words, excerpt};
use crate::store::Store;
use crate::work::session::{AgentResult, Sessions, Timing, explain};

/// How long to wait for the agent's state. It is short, as people send `/status` when things seem stuck.
const STATUS_PATIENCE: Duration = Duration::from_secs(8);
/// The same while it works, when the person wants its progress and the last known state will do.
const PATIENCE_AT_WORK: Duration = Duration::from_secs(1);

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["status"],
    topic: Topic::Work,
    help: Words { zh: "/status 进度、模型、上下文用量", en: "/status progress, model and context use" },
    forms: "`/status`",
    manual: "[How far](../guides/sessions.md#while-the-agent-works) the session and its helpers have got; its model, \
             messages, context use and auto-compaction",
    parse: Parser::Bare(|| Status.into()),
});

#[derive(Debug)]
pub struct Status;

impl Operation for Status {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        uses.status(caller)
    }
}

uses! {
    pub struct Uses {
        store: Store,
        sessions: Arc<Sessions>,
        backends: Backends,
        turns: Turns,
        lang: Lang,
    }
}

impl Uses {
    fn status(self, caller: &Caller) -> OpResult {
        let (conversation, session) = (self.sessions.conversation(caller.session)?, caller.session);
        let (is_known, is_at_work) = (conversation.state.is_some(), self.sessions.is_at_work(session)?);
        let is_down = is_known && !self.sessions.is_live(session);
        if self.store.is_pull_worker(session)? {
            return say(self.status_text(caller, Vec::new(), None)?);
        }
        if is_down && !is_at_work {
            return say(self.status_text(caller, Vec::new(), conversation.state.map(Ok))?);
        }
        let ask =
            || self.sessions.with_agent(&conversation, Timing::AtOnce, |agent| async move { agent.state().await });
        let (state, caller) = ((!is_down).then(ask), caller.clone());
        later(async move {
            let patience = if is_at_work && is_known { PATIENCE_AT_WORK } else { STATUS_PATIENCE };
            let state = async { tokio::time::timeout(patience, state?).await.ok() };
            let (state, progress) = tokio::join!(state, self.sessions.progress(&caller));
            Ok(self.status_text(&caller, progress?, state.or(conversation.state.map(Ok)))?.into())
        })
    }

    fn status_text(
        &self,
        caller: &Caller,
        progress: Vec<String>,
        state: Option<AgentResult<AgentState>>,
    ) -> OpResult<String> {
        let (lang, id, session) = (self.lang, caller.session, self.store.session(caller.session)?);
        let is_elsewhere = self.store.is_pull_worker(id)?;
        let activity = match self.store.running_turn(id)? {
            Some(Turn { state: TurnState::Asking, .. }) => lang.waiting_for_you(),
            Some(turn) if !self.turns.sees_turn(caller, &turn)? => lang.busy(),
            Some(turn) => {
                let so_far = lang.span(Time::now().since(turn.started_at.unwrap_or(Time::now())));
                lang.busy_with(&so_far, &excerpt(&turn.request.text))
            }
            None if self.store.queued_count(id)? > 0 => lang.about_to_start(),
            None if !self.store.interruptions_of(id)?.is_empty() => lang.is_interrupted(),
            None if self.sessions.is_at_work(id)? => lang.helpers_at_work(),
            None if is_elsewhere || self.sessions.is_live(id) => lang.idle(),
            None => lang.idle_and_stopped(),
        };
        let mut lines = vec![lang.status_heading(&session.name, &activity)];
        lines.extend(progress);
        lines.extend(self.sessions.other_business(caller)?);
        lines.extend(self.sessions.carries_on_at(id)?.map(|at| lang.waits_for_limit(&at.short())));
        lines
            .extend(Some(self.store.queued_count(id)?).filter(|count| *count > 0).map(|count| lang.queued_line(count)));
        let workspace = tidy_path(&self.sessions.workspace(&session));
        lines.extend(caller.sees(session.crew).then(|| lang.workspace_line(&workspace)));
        let agent = self.backends.name_for(session.agent.as_deref());
        lines.push(lang.agent_line(&agent));
        lines.extend(self.store.provider_of(id)?.map(|name| lang.provider_in_use(&name)));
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
                lines.push(lang.messages_line(messages));
                lines.extend((context_window > 0).then(|| lang.context_line(context_tokens, context_window, percent)));
                lines.extend(
                    auto_compaction.map(|on| if on { lang.auto_compaction_on() } else { lang.auto_compaction_off() }),
                );
                let lacks: Vec<_> = lacks.into_iter().map(|ability| lang.ability(ability)).collect();
                lines.extend((!lacks.is_empty()).then(|| lang.lacks_line(&lacks.join(" · "))));
            }
            Some(Err(error)) => lines.push(explain(&error, None, lang)),
            None if self.backends.is_workbuddy(&agent) => lines.push(lang.workbuddy_has_own_rules()),
            None if is_elsewhere => lines.push(lang.worker_is_elsewhere()),
            None => lines.push(lang.agent_not_ready()),
        }
        lines.extend(self.backends.approval_gap(&agent).map(|gap| lang.approval_gap(&agent, gap)));
        Ok(lines.join("\n"))
    }
}
