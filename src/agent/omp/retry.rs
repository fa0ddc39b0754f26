//! Reads what our extension `retry.js` reports of failed model calls.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::base::model::{Outage, Retry, Time};

pub const SOURCE: &str = include_str!("retry.js");

#[derive(Deserialize)]
struct Failure {
    status: Option<u16>,
    attempt: u32,
    pause_ms: Option<u64>,
    /// Whether the pause is the provider's own word, rather than omp's back-off.
    is_reset: bool,
}

/// Returns the retry that a hook's payload reports, if it is such a report.
pub fn reported_in(payload: &Value) -> Option<Retry> {
    let Failure { status, attempt, pause_ms, is_reset } = Failure::deserialize(payload.get("retry")?).ok()?;
    let pause = pause_ms.map(Duration::from_millis);
    let resets_at = pause.filter(|_| is_reset).map(|pause| Time::now() + pause);
    // Without a word from the provider, omp tries again within seconds.
    Some(Retry { reason: Outage::of_status(status), attempt, pause: Some(pause.unwrap_or_default()), resets_at })
}
