//! Which changes widen rights, and which take effect at once. A key that is not named here widens them, and waits for a
//! reload.

use toml::Value;

use self::Quality::{Harmless, Live};
use super::keys;
use crate::base::model::{Mode, SettingEdit, Written};

#[derive(PartialEq)]
enum Quality {
    /// Said of a table, it holds for all that is in it.
    Live,
    /// Said key by key, so that a new one in an old table is not taken on trust.
    Harmless,
}

const RULES: &[(&str, &[Quality])] = &[
    ("language", &[Harmless]),
    ("workspace", &[Live]),
    ("keep_awake", &[Live, Harmless]),
    ("weixin.send_cap", &[Live, Harmless]),
    ("weixin.window_secs", &[Live, Harmless]),
    ("weixin.send_gap_ms", &[Live, Harmless]),
    ("weixin.piece_chars", &[Live, Harmless]),
    ("weixin.channel_version", &[Harmless]),
    ("wecom.name", &[Harmless]),
    ("wecom.heartbeat_secs", &[Harmless]),
    ("wecom.timeout_secs", &[Harmless]),
    ("wecom.stream_secs", &[Harmless]),
    ("agents.default", &[Live, Harmless]),
    ("agents.max_live", &[Live, Harmless]),
    ("agents.idle_secs", &[Live, Harmless]),
    ("agents.stall_secs", &[Live, Harmless]),
    ("agents.progress_secs", &[Live, Harmless]),
    ("agents.busy", &[Live, Harmless]),
    ("agents.NAME.tiers", &[Live]),
    ("agents.NAME.tiers.NAME.model", &[Harmless]),
    ("agents.NAME.tiers.NAME.effort", &[Harmless]),
    ("approval.mode", &[Live]),
    ("approval.window_secs", &[Live]),
    ("approval.wait_secs", &[Harmless]),
    ("team", &[Live]),
    ("team.timeout_secs", &[Harmless]),
    ("team.remind_secs", &[Harmless]),
    ("team.merge_secs", &[Harmless]),
    ("team.max_context_tokens", &[Harmless]),
    ("hub", &[Live]),
    ("hub.timeout_secs", &[Harmless]),
    ("hub.idle_secs", &[Harmless]),
    ("tmux", &[Live]),
    ("prices", &[Live]),
    ("budget", &[Live]),
    ("guests", &[Live]),
    ("embedding.pooling", &[Harmless]),
    ("embedding.max_tokens", &[Harmless]),
    ("embedding.query_prefix", &[Harmless]),
    ("embedding.passage_prefix", &[Harmless]),
    ("embedding.idle_secs", &[Harmless]),
    ("embedding.threads", &[Harmless]),
    ("routing", &[Live]),
    ("routing.ask_secs", &[Harmless]),
    ("files", &[Live]),
    ("files.max_send_mb", &[Harmless]),
    ("files.caption_secs", &[Harmless]),
    ("footer", &[Live]),
    ("footer.cny_rate", &[Harmless]),
    ("log.level", &[Live, Harmless]),
];

pub fn is_read_live(key: &str) -> bool {
    those_that_are(Live).any(|live| format!("{}.", pattern(key)).starts_with(&format!("{live}.")))
}

pub fn widens(before: &Written, edit: &SettingEdit) -> bool {
    let (old, new) = (before.value(&edit.key), before.with(std::slice::from_ref(edit)).value(&edit.key));
    let narrows = || old.as_ref().zip(new.as_ref()).and_then(|(old, new)| narrows(pattern(&edit.key), old, new));
    old != new && those_that_are(Harmless).all(|key| key != pattern(&edit.key)) && narrows() != Some(true)
}

fn those_that_are(quality: Quality) -> impl Iterator<Item = &'static str> {
    RULES.iter().filter(move |(_, qualities)| qualities.contains(&quality)).map(|(key, _)| *key)
}

/// Absent for a key that has no safe direction.
fn narrows(pattern: &str, old: &Value, new: &Value) -> Option<bool> {
    let mode = |value: &Value| value.clone().try_into::<Mode>().ok();
    let limit = |value: &Value| value.clone().try_into().ok().map(|it: f64| if it == 0.0 { f64::INFINITY } else { it });
    Some(match pattern {
        "approval.mode" => mode(new)? >= mode(old)?,
        "approval.window_secs" | "team.max_hand_overs" | "guests.daily_usd" => limit(new)? <= limit(old)?,
        "budget.daily_usd" | "budget.turn_usd" | "budget.tokens_per_usd" | "budget.failed_calls" => {
            limit(new)? <= limit(old)?
        }
        "guests.memory_mb" | "guests.max_processes" => limit(new)? <= limit(old)?,
        "guests.lend_subscription" => !new.as_bool()?,
        "guests.env" | "guests.readable" | "guests.hosts" => {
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
            ("", "budget.turn_usd = 0"),
            ("", "budget.tokens_per_usd = 9000000"),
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
            ("", "budget.turn_usd = 2\nbudget.failed_calls = 3"),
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
        for (rule, _) in RULES {
            assert!(keys::all().iter().any(|key| key.pattern.starts_with(rule)), "{rule}");
        }
    }
}
