//! Reads how much of a subscription is used up. Those who pay by the token are told none of this.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::base::model::{RateWindow, Time};

const WINDOWS: [(&str, u64); 2] = [("five_hour", 5 * 3600), ("seven_day", 7 * 24 * 3600)];

/// New figures for the rate limits, which follow a model call that has changed them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Update {
    status: Option<String>,
    /// In seconds.
    resets_at: Option<f64>,
    #[serde(default)]
    unified_windows: BTreeMap<String, Option<Reading>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reading {
    /// From 0 to 1.
    utilization: Option<f64>,
    /// In seconds.
    resets_at: Option<f64>,
}

impl Update {
    /// Returns when the limit ends, if it has been reached.
    pub fn refuses_until(&self) -> Option<Time> {
        self.resets_at
            .filter(|_| self.status.as_deref() == Some("rejected"))
            .map(|seconds| Time((seconds * 1000.0) as i64))
    }

    pub fn apply(self, limits: &mut Vec<RateWindow>) {
        let all = self.unified_windows.into_iter().filter_map(|(name, reading)| Some((name, reading?)));
        let read = |(name, Reading { utilization, resets_at }): (String, Reading)| {
            window(&name, utilization? * 100.0, resets_at.map(|seconds| Time((seconds * 1000.0) as i64)))
        };
        for new in all.filter_map(read) {
            limits.retain(|old| (old.window_secs, &old.label) != (new.window_secs, &new.label));
            limits.push(new);
        }
        limits.sort_by_key(|window| (window.window_secs, window.label.clone()));
    }
}

/// Reads the limits from the answer to `get_usage`, which has percentages and dates, among entries of other shapes.
pub fn of_report(report: &BTreeMap<String, Value>) -> Vec<RateWindow> {
    let read = |(name, entry): (&String, &Value)| {
        let resets_at = entry["resets_at"].as_str().and_then(|date| date.parse::<jiff::Timestamp>().ok());
        window(name, entry["utilization"].as_f64()?, resets_at.map(|time| Time(time.as_millisecond())))
    };
    report.iter().filter_map(read).collect()
}

/// Makes a window from a name such as `five_hour` or `seven_day_opus`.
fn window(name: &str, used_percent: f64, resets_at: Option<Time>) -> Option<RateWindow> {
    let (rest, window_secs) = WINDOWS.iter().find_map(|(span, secs)| Some((name.strip_prefix(span)?, *secs)))?;
    Some(RateWindow { window_secs, label: rest.strip_prefix('_').map(str::to_owned), used_percent, resets_at })
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn an_update_replaces_only_the_windows_that_it_names() {
        let report = json!({
            "five_hour": {"utilization": 10, "resets_at": null},
            "seven_day_opus": {"utilization": 3, "resets_at": "1970-01-01T00:00:02+00:00"},
            "seven_day_sonnet": null,
            "extra_usage": {"utilization": 99},
        });
        let mut limits = of_report(&from_value(report).unwrap());
        let update = json!({
            "status": "allowed",
            "resetsAt": 1,
            "rateLimitType": "five_hour",
            "unifiedWindows": {"five_hour": {"utilization": 0.5, "resetsAt": 1}},
        });
        from_value::<Update>(update).unwrap().apply(&mut limits);
        let five = RateWindow { window_secs: 18_000, label: None, used_percent: 50.0, resets_at: Some(Time(1000)) };
        let label = Some("opus".into());
        let week = RateWindow { window_secs: 604_800, label, used_percent: 3.0, resets_at: Some(Time(2000)) };
        assert_eq!(limits, [five, week]);
    }
}
