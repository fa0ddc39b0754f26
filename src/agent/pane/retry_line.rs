//! Reads a retry off a pane's screen. Claude Code and Codex write none to their transcripts while it goes on.

use std::sync::LazyLock;
use std::time::Duration;

use regex_lite::Regex;

use crate::base::model::{Outage, Retry};

/// The time between looks at the screen.
pub const LOOK_EVERY: Duration = Duration::from_secs(2);

/// The status lines of Claude Code and of Codex. What a model writes is indented, or has another sign or ending.
static STATUS: LazyLock<Regex> = LazyLock::new(|| {
    let claude = r"[·✢✳✶✻✽*] .* · retrying .*attempt (\d+)/\d+";
    let codex = r"[•◦] .*reconnecting\D*(?:(\d+)/\d+)?.* \(.*esc to interrupt\)";
    Regex::new(&format!("(?i)^(?:{claude}|{codex})")).expect("a fixed pattern")
});
static HTTP_STATUS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b[45]\d\d\b").expect("a fixed pattern"));

/// Returns the retry that these lines of a screen show.
pub fn read(lines: &[String]) -> Option<Retry> {
    let (at, found) = lines.iter().enumerate().rev().find_map(|(at, line)| Some((at, STATUS.captures(line)?)))?;
    let attempt = found.get(1).or(found.get(2)).and_then(|count| count.as_str().parse().ok()).unwrap_or(1);
    let detail = lines.get(at + 1).filter(|line| line.trim_start().starts_with('└')).map_or("", String::as_str);
    let words = format!("{} {detail}", lines[at]).to_lowercase();
    let says = |any: &[&str]| any.iter().any(|word| words.contains(word));
    let reason = match HTTP_STATUS.find(&words).and_then(|status| status.as_str().parse().ok()) {
        Some(status) => Outage::of_status(Some(status)),
        None if says(&["rate limit", "usage limit"]) => Outage::RateLimit,
        None if says(&["overloaded", "busy"]) => Outage::Overload,
        None if says(&["connect", "network", "timed out"]) => Outage::Network,
        None => Outage::Unstated,
    };
    // The line is read again for as long as it stays.
    Some(Retry { reason, attempt, pause: Some(Duration::ZERO), resets_at: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_status_line_counts() {
        for (screen, expected) in [
            ("✻ API error · retrying in 32s · attempt 1/10", Some((Outage::Unstated, 1))),
            ("✻ 429 no · retrying in 2s · attempt 3/10", Some((Outage::RateLimit, 3))),
            (
                "◦ Server is busy, reconnecting 2/5 (3s • esc to interrupt)\n  └ last status: 429",
                Some((Outage::RateLimit, 2)),
            ),
            ("• Reconnecting... waiting for network (9s • esc to interrupt)", Some((Outage::Network, 1))),
            ("● The log says: 429 · retrying in 2s · attempt 3/10\n  ✻ 429 · retrying in 2s · attempt 3/10", None),
            ("• It keeps reconnecting 1/5\n◦ Working (3s • esc to interrupt)", None),
        ] {
            let lines: Vec<_> = screen.lines().map(str::to_owned).collect();
            assert_eq!(read(&lines).map(|retry| (retry.reason, retry.attempt)), expected, "{screen}");
        }
    }
}
