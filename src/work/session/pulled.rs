//! Handles the turns of a pull worker. Such a session has no runner, so the hub calls these for it.

use std::sync::Arc;

use super::providers::Checked;
use super::{SessionParts, Sessions, Signal, ending, prompt};
use crate::agent::AgentError;
use crate::agent::workbuddy::{self, App};
use crate::base::model::{OWNER_CREW, SessionId, Time, Turn, TurnState};
use crate::store::Result;

impl Sessions {
    /// Gives a session to WorkBuddy, or says why that cannot be.
    pub fn give_to_workbuddy(self: &Arc<Self>, session: SessionId) -> Result<Checked<()>> {
        let (store, config) = (&self.parts.store, self.parts.config.get());
        let app = App::new(&config.hub.workbuddy);
        let objection = match app.check() {
            _ if store.session(session)?.crew != OWNER_CREW => Some(config.language.workbuddy_is_owners()),
            Err(error) => Some(app.explain(&error, config.language)),
            Ok(()) => self.objection_to_agent(session, workbuddy::NAME)?,
        };
        if let Some(why) = objection {
            return Ok(Err(why));
        }
        // Its runner, if it has one, finds it gone and ends its agent.
        self.look(session);
        store.set_agent(session, workbuddy::NAME, Time::now())?;
        store.add_pull_worker(session).map(Ok)
    }

    /// Says why a session cannot change to that agent now. A turn stays with a runner or with a pull worker.
    pub fn objection_to_agent(&self, session: SessionId, agent: &str) -> Result<Option<String>> {
        let SessionParts { store, backends, config, .. } = &self.parts;
        let is_pulled = store.is_pull_worker(session)? || backends.is_workbuddy(agent);
        let has_work = store.running_turn(session)?.is_some() || store.next_turn(session)?.is_some();
        let changes = store.session(session)?.agent.as_deref() != Some(agent);
        Ok((is_pulled && has_work && changes).then(|| config.get().language.work_in_hand_stays()))
    }

    /// Returns the turn that the worker would get now, with its prompt. There is none while one runs, or if none is ready.
    pub(in crate::work) fn next_pulled(&self, worker: SessionId) -> Result<Option<(Turn, String)>> {
        let (store, lang) = (&self.parts.store, self.parts.config.get().language);
        let (None, Some(turn)) = (store.running_turn(worker)?, store.next_turn(worker)?) else { return Ok(None) };
        if store.awaits_checks(worker)? {
            return Ok(None);
        }
        let (speaker, attachments) = (store.speaker_in_group(&turn)?, store.attachments_of_turn(turn.id)?);
        let prompt = prompt::for_turn(&turn, turn.request.text.as_str().into(), speaker.as_deref(), &attachments, lang);
        Ok(prompt.map(|prompt| (turn, prompt.text.for_pull_worker())))
    }

    pub(in crate::work) fn end_pulled(&self, turn: &Turn, state: TurnState) -> Result<()> {
        let (parts, said) = (&self.parts, turn.work.text());
        parts.store.end_turn(turn, state, Time::now())?;
        if turn.thread.audience.is_chat() && !said.is_empty() {
            parts.send_queue.post(turn.reply_to, &ending::signed_answer(parts, turn, said, None)?)?;
        }
        parts.send_queue.wake(turn.reply_to);
        Ok(())
    }

    pub(super) fn signal_pulled(&self, worker: SessionId, signal: Signal) {
        if let Err(error) = self.stand_in_for_runner(worker, signal) {
            tracing::error!("session {worker}: storage failed: {error}");
        }
    }

    /// Handles a signal for a pull worker.
    /// All that a signal can do is end its turn, which the worker learns at its next call.
    fn stand_in_for_runner(&self, worker: SessionId, signal: Signal) -> Result<()> {
        match (signal, self.parts.store.running_turn(worker)?) {
            (Signal::Interrupt(turn), Some(running)) if turn != running.id => {}
            (Signal::Interrupt(_) | Signal::Stop(_) | Signal::Recycle, Some(running)) => {
                self.end_pulled(&running, TurnState::Stopped)?
            }
            (Signal::AgentJob(agent_job), _) => {
                tokio::spawn((agent_job.run)(Err(AgentError::Refused(
                    self.parts.config.get().language.worker_is_elsewhere(),
                ))));
            }
            _ => {}
        }
        Ok(())
    }
}
