//! WeCom's rate limiter, which keeps each chat within 30 frames a minute and 1000 an hour.
//!
//! Refreshes of a bubble count too, as the server may count them.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

/// A little longer than the server's minute, which starts when a frame arrives.
const MINUTE: Duration = Duration::from_secs(62);
const HOUR: Duration = Duration::from_secs(3610);

/// A frame's priority under the rate limit.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Essential,
    /// It is held to lower limits, which leave room for what is essential.
    Optional,
}

/// Limits the rate of frames by recording when each of the last hour's was sent, for each chat address.
#[derive(Default)]
pub struct Meter(Mutex<HashMap<String, VecDeque<Instant>>>);

impl Meter {
    /// Waits until the limits allow a frame, and counts it.
    pub async fn take(&self, address: &str, need: Need) {
        while let Err(wait) = self.try_take(address, need) {
            sleep(wait).await;
        }
    }

    /// Counts a frame if the limits allow one, or else returns how long to wait.
    pub(super) fn try_take(&self, address: &str, need: Need) -> Result<(), Duration> {
        let (mut chats, now) = (self.0.lock(), Instant::now());
        chats.retain(|_, sent| {
            sent.drain(..sent.partition_point(|at| *at + HOUR <= now));
            !sent.is_empty()
        });
        let sent = chats.entry(address.to_owned()).or_default();
        let (a_minute, an_hour) = if need == Need::Essential { (30, 1000) } else { (20, 800) };
        let after = |back: usize, span| sent.len().checked_sub(back).map_or(now, |index| sent[index] + span);
        let free_at = after(a_minute, MINUTE).max(after(an_hour, HOUR));
        if free_at > now {
            return Err(free_at - now);
        }
        sent.push_back(now);
        Ok(())
    }

    /// Waits until a bubble may be refreshed, and counts the frame. The wait is short in a quiet chat and grows as the
    /// minute and the hour fill, so that a long turn's bubble never freezes.
    pub(super) async fn take_for_refresh(&self, address: &str) {
        let due = self.0.lock().get(address).and_then(|sent| {
            let this_minute = sent.iter().rev().take_while(|at| at.elapsed() < MINUTE).count() as u64;
            Some(*sent.back()? + Duration::from_millis((this_minute * 300).max(sent.len() as u64 * 15)))
        });
        tokio::time::sleep_until(due.unwrap_or_else(Instant::now)).await;
        self.take(address, Need::Optional).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn hours_of_refreshes_stay_within_the_limits_and_never_hold_up_an_answer() {
        let (meter, began, mut times) = (Meter::default(), Instant::now(), Vec::new());
        while began.elapsed() < 3 * HOUR {
            meter.take_for_refresh("a").await;
            times.push(began.elapsed().as_secs());
            if times.len() % 10 == 0 {
                assert_eq!(meter.try_take("a", Need::Essential), Ok(()));
                times.push(began.elapsed().as_secs());
            }
        }
        assert!(times.windows(31).all(|run| run[30] - run[0] > 60));
        assert!(times.windows(1001).all(|run| run[1000] - run[0] > 3600));
        assert!(times.windows(2).all(|pair| pair[1] - pair[0] < 30));
    }

    #[tokio::test(start_paused = true)]
    async fn the_thirty_first_frame_waits_and_other_chats_do_not() {
        let meter = Meter::default();
        (0..30).for_each(|_| meter.try_take("a", Need::Essential).unwrap());
        assert_eq!(["a", "b"].map(|chat| meter.try_take(chat, Need::Essential)), [Err(MINUTE), Ok(())]);
    }
}
