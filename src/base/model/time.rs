//! Wall-clock time. Logic takes `now` as an argument, so its tests do not sleep.

use std::ops::{Add, Sub};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Time(pub i64);

impl Time {
    /// Converts one of a file's times, as `stat` gives it.
    pub fn of_file(seconds: i64, nanoseconds: i64) -> Time {
        Time(seconds.saturating_mul(1000).saturating_add(nanoseconds / 1_000_000))
    }

    pub fn now() -> Self {
        SystemTime::now().into()
    }

    /// Returns the time that has passed since `earlier`, or zero if that is in fact later.
    pub fn since(self, earlier: Time) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).max(0) as u64)
    }

    /// Formats it for a chat, as month, day and time of day.
    pub fn short(self) -> String {
        self.local().strftime("%m-%d %H:%M").to_string()
    }

    /// Returns it in the user's time zone.
    pub fn local(self) -> jiff::ZonedDateTime {
        jiff::Timestamp::from_millisecond(self.0).unwrap_or_default().to_zoned_datetime(jiff::tz::TimeZone::system())
    }
}

fn millis(span: Duration) -> i64 {
    i64::try_from(span.as_millis()).unwrap_or(i64::MAX)
}

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        Time(millis(time.duration_since(UNIX_EPOCH).unwrap_or_default()))
    }
}

impl Add<Duration> for Time {
    type Output = Time;

    fn add(self, span: Duration) -> Time {
        Time(self.0.saturating_add(millis(span)))
    }
}

impl Sub<Duration> for Time {
    type Output = Time;

    fn sub(self, span: Duration) -> Time {
        Time(self.0.saturating_sub(millis(span)))
    }
}
