//! Acts on a running turn whose provider fails: it has the person told, and takes the turn to another provider.

use tokio::time::{Instant, sleep_until};

use super::{Process, Runner};
use crate::store::Result;
use crate::work::session::active::Pause;
use crate::work::session::brake::Reason;
use crate::work::session::ending::Ending;
use crate::work::session::outage::is_attended;
use crate::work::session::retries::{Due, Retries};

impl Runner {
    /// Does what the running turn's retries call for now.
    pub(super) fn follow_retries(&mut self) -> Result<()> {
        let (Some(active), Process::Up(live)) = (&mut self.active, &self.process) else { return Ok(()) };
        let (sessions, store) = (&self.sessions, &self.sessions.parts.store);
        if !active.takes_more() {
            return Ok(());
        }
        if active.retries.current().is_some() && store.is_on_wrong_provider(live.conversation)? {
            store.atomically(|| sessions.withdraw_remedies(&active.turn))?;
            active.abort(Ending::Stopped, &*live.agent);
            (active.pause, active.retries) = (Some(Pause::Stopping(Reason::Moved)), Retries::default());
            return Ok(());
        }
        // Another agent gets it as a new turn, which only a person's own message can be.
        if active.retries.current().is_some() && is_attended(&active.turn) && store.is_handed_over(live.conversation)? {
            active.retries.is_given_up = true;
            active.abort(Ending::Stopped, &*live.agent);
            return Ok(());
        }
        match active.retries.due(Instant::now()) {
            Due::Nothing => {}
            Due::LookAgainAt(due) => {
                let (sessions, id) = (sessions.clone(), self.id);
                tokio::spawn(async move {
                    sleep_until(due).await;
                    sessions.look(id);
                });
            }
            // The person has chosen to wait already, and the limit has not ended.
            Due::Tell(_) if !active.retries.has_answered && sessions.carries_on_by_itself(active.turn.id)? => {
                active.retries.is_given_up = true;
                active.abort(Ending::Stopped, &*live.agent);
            }
            Due::Tell(retry) => {
                store.atomically(|| sessions.tell_of_retries(&active.turn, &retry))?;
                active.retries.note_told();
            }
            Due::Withdraw => {
                store.atomically(|| sessions.withdraw_remedies(&active.turn))?;
                active.retries.has_offer = false;
            }
        }
        Ok(())
    }
}
