//! Counts the sends that a message of the user's allows, and learns when the server allows fewer.

use std::time::Duration;

use crate::base::model::{Allowance, Quota, Time};

/// How long a learned lower cap is believed. It may have been only a temporary throttle.
const LEARNED_CAP_LASTS: Duration = Duration::from_secs(24 * 3600);

/// A refusal this soon after a success, or after the user's message, is not the window closing.
const SOON: Duration = Duration::from_secs(60);

/// The wait after a refusal. A throttle has been seen to lift after about an hour, and trying sooner to prolong it.
const THROTTLE_LASTS: Duration = Duration::from_secs(65 * 60);

pub fn cap(spent: &Allowance, quota: Quota, now: Time) -> u32 {
    let learned = spent.learned.filter(|(_, at)| now.since(*at) < LEARNED_CAP_LASTS && !is_retry_due(spent, now));
    learned.map_or(quota.sends, |(cap, _)| cap.min(quota.sends))
}

/// Returns when a send may be tried again after the refusal that holds the chat, if that try is still to come.
pub fn retry_at(spent: &Allowance) -> Option<Time> {
    spent.retry_at.filter(|_| spent.refused)
}

fn is_retry_due(spent: &Allowance, now: Time) -> bool {
    retry_at(spent).is_some_and(|due| due <= now)
}

/// Returns how long the send window stays open. It ends a little early, as a send at its very end can be
/// taken and never shown.
pub fn window_left(spent: &Allowance, quota: Quota, now: Time) -> Duration {
    let margin = (quota.window / 40).min(Duration::from_secs(60));
    spent.opened_at.map_or(Duration::ZERO, |opened| (opened + (quota.window - margin)).since(now))
}

pub fn left(spent: &Allowance, quota: Quota, now: Time) -> u32 {
    let closed = (spent.refused && !is_retry_due(spent, now)) || window_left(spent, quota, now).is_zero();
    if closed { 0 } else { cap(spent, quota, now).saturating_sub(spent.used) }
}

/// Whether nothing has been sent and the user has only just written. A refusal then cannot be for want of allowance.
pub fn is_fresh(spent: &Allowance, now: Time) -> bool {
    spent.used == 0 && spent.opened_at.is_some_and(|opened| now.since(opened) < SOON)
}

pub fn after_refusal(spent: &Allowance, quota: Quota, now: Time) -> Allowance {
    let at_the_cap = spent.used > 0 && spent.last_sent_at.is_some_and(|sent| now.since(sent) < SOON);
    // A cap of one leaves no send to announce the next, so it is believed only after a second refusal.
    let floor = (cap(spent, quota, now) - 1).min(2);
    let learned = if at_the_cap { Some((spent.used.max(floor), now)) } else { spent.learned };
    Allowance { refused: true, retry_at: (!spent.refused).then(|| now + THROTTLE_LASTS), learned, ..*spent }
}

/// Returns the allowance after a send was taken. Success after a refusal shows that it was a throttle,
/// so the learned cap is dropped.
pub fn after_success(spent: &Allowance, now: Time) -> Allowance {
    let learned = spent.learned.filter(|_| !spent.refused);
    // The spacing counts from here, since a slow line may have used it up before the send arrived.
    Allowance { refused: false, retry_at: None, learned, last_sent_at: Some(now), ..*spent }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAILY: Quota = Quota { sends: 10, window: Duration::from_secs(86_400) };
    const BRIEF: Quota = Quota { sends: 3, window: Duration::from_secs(120) };

    fn second(number: i64) -> Time {
        Time(number * 1000)
    }

    fn after(sends: u32, last_sent: i64) -> Allowance {
        Allowance {
            opened_at: Some(Time(0)),
            used: sends,
            last_sent_at: Some(second(last_sent)),
            ..Allowance::default()
        }
    }

    #[test]
    fn nothing_can_be_sent_before_the_user_writes_or_after_the_window() {
        assert_eq!(left(&Allowance::default(), DAILY, Time(0)), 0);
        assert_eq!([10, 116, 118].map(|now| left(&after(1, 0), BRIEF, second(now))), [2, 2, 0]);
    }

    #[test]
    fn a_refusal_amid_sends_teaches_the_cap_for_a_day() {
        let refused = after_refusal(&after(4, 9), DAILY, second(10));
        assert_eq!(left(&refused, DAILY, second(10)), 0);
        let renewed = Allowance { refused: false, ..refused };
        assert_eq!([11, 80_000, 90_000].map(|now| cap(&renewed, DAILY, second(now))), [4, 4, 10]);
    }

    #[test]
    fn a_refusal_is_put_to_the_test_once_after_an_hour() {
        let refused = after_refusal(&after(4, 9), DAILY, second(10));
        assert_eq!([3600, 4000].map(|now| left(&refused, DAILY, second(now))), [0, 6]);
        let again = after_refusal(&refused, DAILY, second(4000));
        assert_eq!((left(&again, DAILY, second(9000)), again.learned), (0, refused.learned));
        let lifted = after_success(&refused, second(4000));
        assert_eq!((left(&lifted, DAILY, second(4000)), lifted.learned), (6, None));
    }

    #[test]
    fn a_refusal_after_a_silence_teaches_nothing() {
        assert_eq!(after_refusal(&after(1, 0), DAILY, second(300)).learned, None);
    }

    #[test]
    fn a_cap_of_one_is_believed_the_second_time() {
        let once = after_refusal(&after(1, 0), DAILY, second(1));
        assert_eq!(cap(&once, DAILY, second(2)), 2);
        assert_eq!(cap(&after_refusal(&once, DAILY, second(2)), DAILY, second(3)), 1);
    }
}
