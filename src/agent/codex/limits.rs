//! Reads how much of a subscription is used up. Those who pay by the token are told none of this.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::base::model::{RateWindow, Time};

/// The limit that all models share.
const GENERAL: &str = "codex";

/// The answer to `account/rateLimits/read`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    rate_limits: Snapshot,
    rate_limits_by_limit_id: Option<BTreeMap<String, Snapshot>>,
}

/// The current use of one rate limit, in up to two windows of time.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    limit_id: Option<String>,
    limit_name: Option<String>,
    primary: Option<Window>,
    secondary: Option<Window>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Window {
    used_percent: f64,
    window_duration_mins: Option<u64>,
    /// In seconds.
    resets_at: Option<i64>,
}

impl Report {
    pub fn apply(self, limits: &mut Vec<RateWindow>) {
        let others = self.rate_limits_by_limit_id.unwrap_or_default().into_values();
        others.chain([self.rate_limits]).for_each(|snapshot| snapshot.apply(limits));
    }
}

impl Snapshot {
    /// Returns when the last of its windows that are used up ends.
    pub fn used_up_until(&self) -> Option<Time> {
        let used_up = self.primary.iter().chain(&self.secondary).filter(|window| window.used_percent >= 100.0);
        used_up.filter_map(|window| window.resets_at).max().map(|seconds| Time(seconds.saturating_mul(1000)))
    }

    /// Updates `limits`, replacing only the windows that the snapshot names.
    pub fn apply(self, limits: &mut Vec<RateWindow>) {
        let label = self.limit_id.filter(|id| id != GENERAL).map(|id| self.limit_name.unwrap_or(id));
        for window in [self.primary, self.secondary].into_iter().flatten() {
            let Some(window_secs) = window.window_duration_mins.map(|mins| mins.saturating_mul(60)) else { continue };
            let resets_at = window.resets_at.map(|seconds| Time(seconds.saturating_mul(1000)));
            limits.retain(|old| (old.window_secs, &old.label) != (window_secs, &label));
            limits.push(RateWindow { window_secs, label: label.clone(), used_percent: window.used_percent, resets_at });
        }
        limits.sort_by_key(|window| (window.window_secs, window.label.clone()));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_models_own_limit_is_kept_apart_from_the_general_one() {
        let window = |used: u8| json!({"usedPercent": used, "windowDurationMins": 300, "resetsAt": 2});
        let general = |used| json!({"limitId": "codex", "primary": window(used), "secondary": null});
        let own = json!({"limitId": "codex_x", "limitName": "Spark", "primary": window(7)});
        let report = json!({"rateLimits": general(1), "rateLimitsByLimitId": {"codex": general(1), "codex_x": own}});
        let mut limits = Vec::new();
        from_value::<Report>(report).unwrap().apply(&mut limits);
        from_value::<Snapshot>(general(2)).unwrap().apply(&mut limits);
        let expected = [(None, 2.0), (Some("Spark".to_owned()), 7.0)].map(|(label, used_percent)| RateWindow {
            window_secs: 18_000,
            label,
            used_percent,
            resets_at: Some(Time(2000)),
        });
        assert_eq!(limits, expected);
    }
}
