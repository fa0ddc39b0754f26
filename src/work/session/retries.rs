//! Follows a running turn's failed model calls, and decides when they are worth a word. It does no I/O.

use std::time::Duration;

use tokio::time::Instant;

use crate::agent::AgentEvent;
use crate::base::model::{Retry, Time};

/// Failures that end within this time are a blip.
const BLIP: Duration = Duration::from_secs(7);
/// When the person is told of failures that are known to outlast a blip.
const PATIENCE: Duration = Duration::from_secs(10);
/// When they are told, if the agent does not say when it tries again.
const PATIENCE_IN_DOUBT: Duration = Duration::from_secs(15);

/// The state of a turn's retries.
#[derive(Default)]
pub struct Retries {
    streak: Option<Streak>,
    /// When the provider last said that its limit ends.
    resets_at: Option<Time>,
    /// The model has been heard in this turn.
    pub has_answered: bool,
    /// An offer has been made, and is to be withdrawn when the model is heard.
    pub has_offer: bool,
    /// The turn is being ended because its provider still fails.
    pub is_given_up: bool,
}

/// Calls that have failed in a row.
struct Streak {
    latest: Retry,
    began: Instant,
    /// When to tell. A call that has succeeded may be long in showing, so silence alone is no reason to.
    due: Option<Instant>,
    has_timer: bool,
    is_told: bool,
}

/// What a turn's runner is to do about its retries.
#[derive(Debug, PartialEq)]
pub enum Due {
    Nothing,
    LookAgainAt(Instant),
    Tell(Retry),
    Withdraw,
}

impl Retries {
    pub fn note(&mut self, event: &AgentEvent, now: Instant) {
        let is_heard = match event {
            AgentEvent::Retrying(retry) => return self.note_failure(retry, now),
            AgentEvent::LimitReached { resets_at } => return self.resets_at = Some(*resets_at),
            AgentEvent::Text(_) | AgentEvent::Thinking(_) | AgentEvent::ToolStarted(_) | AgentEvent::Permit(_) => true,
            AgentEvent::Message(message) => !message.text.is_empty(),
            _ => false,
        };
        if is_heard {
            (self.streak, self.resets_at, self.has_answered) = (None, None, true);
        }
    }

    fn note_failure(&mut self, retry: &Retry, now: Instant) {
        let first = || Streak { latest: retry.clone(), began: now, due: None, has_timer: false, is_told: false };
        let streak = self.streak.get_or_insert_with(first);
        let lasts = now.duration_since(streak.began).saturating_add(retry.pause.unwrap_or_default());
        let patience = if lasts >= BLIP { Some(PATIENCE) } else { retry.pause.is_none().then_some(PATIENCE_IN_DOUBT) };
        let due = patience.map(|patience| streak.began + patience).or(streak.due);
        streak.has_timer &= due == streak.due;
        (streak.latest, streak.due) = (retry.clone(), due);
        self.resets_at = retry.resets_at.or(self.resets_at);
    }

    /// Returns the latest failure, if the model has not been heard since.
    pub fn current(&self) -> Option<Retry> {
        self.streak.as_ref().map(|streak| Retry { resets_at: self.resets_at(), ..streak.latest.clone() })
    }

    /// Returns when the limit ends, if that is known and still ahead.
    pub fn resets_at(&self) -> Option<Time> {
        self.resets_at.filter(|at| *at > Time::now())
    }

    pub fn is_told(&self) -> bool {
        self.streak.as_ref().is_some_and(|streak| streak.is_told)
    }

    /// Returns what is due now. It returns `Tell` until `note_told` is called.
    pub fn due(&mut self, now: Instant) -> Due {
        let retry = self.current();
        match (&mut self.streak, retry) {
            (Some(streak @ Streak { due: Some(_), is_told: false, .. }), Some(retry)) => match streak.due {
                Some(due) if due <= now => Due::Tell(retry),
                Some(due) if !std::mem::replace(&mut streak.has_timer, true) => Due::LookAgainAt(due),
                _ => Due::Nothing,
            },
            (None, _) if self.has_offer => Due::Withdraw,
            _ => Due::Nothing,
        }
    }

    pub fn note_told(&mut self) {
        self.streak.iter_mut().for_each(|streak| streak.is_told = true);
        self.has_offer = true;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::Outage;

    /// Returns the second at which calls that fail at these seconds, each with that pause, are first told of.
    fn told_at(failures: &[u64], pause: Option<u64>, heard: Option<u64>) -> Vec<u64> {
        let (mut retries, start) = (Retries::default(), Instant::now());
        let pause = pause.map(Duration::from_secs);
        let is_told = |second: &u64| {
            let now = start + Duration::from_secs(*second);
            if failures.contains(second) {
                let retry = Retry { reason: Outage::RateLimit, attempt: 1, pause, resets_at: None };
                retries.note(&AgentEvent::Retrying(retry), now);
            }
            if heard == Some(*second) {
                retries.note(&AgentEvent::Text("好".into()), now);
            }
            matches!(retries.due(now), Due::Tell(_)).then(|| retries.note_told()).is_some()
        };
        (0..120).filter(is_told).collect()
    }

    #[test]
    fn lasting_failures_are_told_once_and_a_blip_never() {
        assert_eq!(told_at(&[0, 1, 3, 7, 15, 31], Some(0), None), [10]);
        assert_eq!(told_at(&[0], Some(60), None), [10]);
        assert_eq!(told_at(&[0], None, None), [15]);
        assert_eq!(told_at(&[0, 1, 3, 7], Some(0), Some(9)), [0; 0]);
        assert_eq!(told_at(&[0, 1], Some(2), Some(60)), [0; 0], "the model was only slow to begin");
    }
}
