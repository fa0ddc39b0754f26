//! Starts and ends the turns of a pull worker. Such a session has no runner, so the hub calls these for it.

use super::{Sessions, Signal, ending, prompt};
use crate::agent::AgentError;
use crate::base::model::{SessionId, Time, Turn, TurnState};
use crate::store::Result;

impl Sessions {
    /// Starts the worker's next turn and returns it with its prompt.
    /// Returns `None` if a turn is running or none is ready.
    pub(in crate::work) fn start_pulled(&self, worker: SessionId) -> Result<Option<(Turn, String)>> {
        let (store, lang) = (&self.parts.store, self.parts.config.get().language);
        let (None, Some(turn)) = (store.running_turn(worker)?, store.next_turn(worker)?) else { return Ok(None) };
        let (speaker, attachments) = (store.speaker_in_group(&turn)?, store.attachments_of_turn(turn.id)?);
        let words = turn.request.text.as_str().into();
        let Some(prompt) = prompt::for_turn(&turn, words, speaker.as_deref(), &attachments, lang) else {
            return Ok(None);
        };
        Ok(Some((store.start_turn(turn.id, Time::now())?, prompt.text.for_pull_worker())))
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
