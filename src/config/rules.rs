//! Which changes widen rights, and which take effect at once. A key that is not named here widens them, and waits for a
//! reload.

use toml::Value;

use super::keys;
use crate::model::{Mode, SettingEdit, Written};

/// Each is a key's pattern, or a table with all that is in it.
const READ_LIVE: &[&str] = &[
    "workspace",
    "keep_awake",
    "weixin.send_cap",
    "weixin.window_secs",
    "weixin.send_gap_ms",
    "weixin.piece_chars",
    "agents.default",
    "agents.max_live",
    "agents.idle_secs",
    "agents.stall_secs",
    "agents.progress_secs",
    "agents.busy",
    "agents.NAME.tiers",
    "approval.mode",
    "approval.window_secs",
    "team",
    "hub",
    "tmux",
    "prices",
    "budget",
    "guests",
    "routing",
    "files",
    "footer",
    "log.level",
];

/// Key by key, so that a new one in an old table is not taken on trust.
const HARMLESS: &[&str] = &[
    "language",
    "keep_awake",
    "weixin.channel_version",
    "weixin.send_cap",
    "weixin.window_secs",
    "weixin.send_gap_ms",
    "weixin.piece_chars",
    "wecom.name",
    "wecom.heartbeat_secs",
    "wecom.timeout_secs",
    "wecom.stream_secs",
    "agents.default",
    "agents.max_live",
    "agents.idle_secs",
    "agents.stall_secs",
    "agents.progress_secs",
    "agents.busy",
    "agents.NAME.tiers.NAME.model",
    "agents.NAME.tiers.NAME.effort",
    "approval.wait_secs",
    "team.timeout_secs",
    "team.remind_secs",
    "team.merge_secs",
    "team.max_context_tokens",
    "hub.timeout_secs",
    "hub.idle_secs",
    "embedding.pooling",
    "embedding.max_tokens",
    "embedding.query_prefix",
    "embedding.passage_prefix",
    "embedding.idle_secs",
    "embedding.threads",
    "routing.ask_secs",
    "files.max_send_mb",
    "files.caption_secs",
    "footer.cny_rate",
    "log.level",
];

pub fn is_read_live(key: &str) -> bool {
    let covers = |live: &&str| format!("{}.", pattern(key)).starts_with(&format!("{live}."));
    READ_LIVE.iter().any(covers)
}

pub fn widens(before: &Written, edit: &SettingEdit) -> bool {
    let (old, new) = (before.value(&edit.key), before.with(std::slice::from_ref(edit)).value(&edit.key));
    let narrows = || old.as_ref().zip(new.as_ref()).and_then(|(old, new)| narrows(pattern(&edit.key), old, new));
    old != new && !HARMLESS.contains(&pattern(&edit.key)) && narrows() != Some(true)
}

/// Absent for a key that has no safe direction.
fn narrows(pattern: &str, old: &Value, new: &Value) -> Option<bool> {
    let mode = |value: &Value| value.clone().try_into::<Mode>().ok();
    let limit = |value: &Value| value.clone().try_into().ok().map(|it: f64| if it == 0.0 { f64::INFINITY } else { it });
    Some(match pattern {
        "approval.mode" => mode(new)? >= mode(old)?,
        "approval.window_secs" | "team.max_hand_overs" | "budget.daily_usd" | "guests.daily_usd" => {
            limit(new)? <= limit(old)?
        }
        "guests.env" | "guests.readable" => {
            new.as_array()?.iter().all(|item| old.as_array().is_some_and(|old| old.contains(item)))
        }
        _ => return None,
    })
}

fn pattern(key: &str) -> &'static str {
    keys::find(key).map_or("", |known| &known.pattern)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn asks(before: &str, after: &str) -> bool {
        let [before, after] = [before, after].map(|text| Written::of(text.parse().unwrap()));
        before.edits_to(&after).iter().any(|edit| widens(&before, edit))
    }

    #[test]
    fn only_what_is_known_to_be_safe_passes_unasked() {
        for (before, after) in [
            ("", "approval.mode = 'off'"),
            ("approval.mode = 'all'", ""),
            ("", "approval.window_secs = 99999"),
            ("budget.daily_usd = 5", "budget.daily_usd = 0"),
            ("guests.env = ['A']", "guests.env = ['B']"),
            ("", "agents.omp.bin = 'sh'"),
            ("agents.claude.args = ['--bare']", ""),
            ("", "workspace = '/'"),
            ("", "weixin.base_url = 'http://elsewhere.test'"),
            ("", "wecom.bot_id = 'another'"),
            ("", "log.file = '~/.profile'"),
            ("", "files.key_of_a_later_release = 1"),
        ] {
            assert!(asks(before, after), "{before} → {after}");
        }
        for (before, after) in [
            ("", "approval.mode = 'all'"),
            ("approval.mode = 'off'", ""),
            ("", "budget.daily_usd = 5"),
            ("", "guests.daily_usd = 1"),
            ("guests.env = ['A', 'B']", "guests.env = ['B']"),
            ("", "weixin.enabled = true\nagents.omp.args = []"),
            ("", "agents.codex.tiers.hard = {model = 'x'}"),
        ] {
            assert!(!asks(before, after), "{before} → {after}");
        }
    }

    #[test]
    fn every_rule_is_about_a_key_that_exists() {
        for rule in READ_LIVE.iter().chain(HARMLESS) {
            assert!(keys::all().iter().any(|key| key.pattern.starts_with(rule)), "{rule}");
        }
    }
}
