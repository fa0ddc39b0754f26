//! Which changes to the settings widen rights, and which take effect at once. A key that is not known widens them.

use toml::Value;

use super::declaration::Asks;
use super::keys::{self, Kind};
use crate::base::model::{SettingEdit, Written};

pub fn is_read_live(key: &str) -> bool {
    keys::find(key).is_some_and(|known| known.declared.is_live)
}

pub fn widens(before: &Written, edit: &SettingEdit) -> bool {
    let (old, new) = (before.value(&edit.key), before.with(std::slice::from_ref(edit)).value(&edit.key));
    let is_safe = keys::find(&edit.key).is_some_and(|known| match known.declared.asks {
        Asks::Never => true,
        Asks::IfLooser => {
            old.as_ref().zip(new.as_ref()).and_then(|(old, new)| narrows(&known.kind, old, new)) == Some(true)
        }
        Asks::Always => false,
    });
    old != new && !is_safe
}

/// Returns whether the new value is no looser than the old, if they can be compared.
fn narrows(kind: &Kind, old: &Value, new: &Value) -> Option<bool> {
    let limit = |value: &Value| value.clone().try_into().ok().map(|it: f64| if it == 0.0 { f64::INFINITY } else { it });
    Some(match kind {
        Kind::Whole | Kind::Number => limit(new)? <= limit(old)?,
        Kind::Switch => !new.as_bool()?,
        Kind::List => new.as_array()?.iter().all(|item| old.as_array().is_some_and(|old| old.contains(item))),
        Kind::OneOf(choices) => {
            let place = |value: &Value| choices.iter().position(|choice| value.as_str() == Some(choice));
            place(new)? >= place(old)?
        }
        Kind::Text => return None,
    })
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
            ("", "guests.lend_subscription = true"),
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
}
