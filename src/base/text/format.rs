//! Formats sizes, costs, durations and excerpts for messages.

use std::time::Duration;

use super::Lang;

const EXCERPT_CHARS: usize = 40;

/// Returns the opening words, on one line.
pub fn excerpt(text: &str) -> String {
    clip(text, EXCERPT_CHARS + 1)
}

/// Returns the text on one line of at most `most` characters, with `…` at the end if it was cut.
pub fn clip(text: &str, most: usize) -> String {
    let mut letters = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let opening: String = letters.by_ref().take(most - 1).collect();
    match (letters.next(), letters.next()) {
        (_, Some(_)) => opening + "…",
        (last, None) => opening.chars().chain(last).collect(),
    }
}

/// Returns the end of a text, in at most `most` bytes.
pub fn last_bytes(text: &str, most: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(most))..]
}

/// Quotes a word for a shell, if it needs that.
pub fn shell_word(word: impl AsRef<std::ffi::OsStr>) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy()).unwrap_or_default().into_owned()
}

pub fn file_size(bytes: u64) -> String {
    let scaled = |shift: u32, unit| format!("{:.1} {unit}", bytes as f64 / f64::from(1 << shift)).replace(".0 ", " ");
    match bytes {
        ..1024 => format!("{bytes} B"),
        1024..0x10_0000 => scaled(10, "KB"),
        0x10_0000..0x4000_0000 => scaled(20, "MB"),
        _ => scaled(30, "GB"),
    }
}

/// Formats a cost in dollars and yuan. A rate of zero leaves the yuan out.
pub fn cost(usd: f64, cny_rate: f64) -> String {
    let amount = |value: f64| {
        format!(
            "{value:.*}",
            if value == 0.0 || value >= 1.0 {
                2
            } else if value >= 0.001 {
                4
            } else {
                6
            }
        )
    };
    if cny_rate > 0.0 {
        format!("${} ≈ ¥{}", amount(usd), amount(usd * cny_rate))
    } else {
        format!("${}", amount(usd))
    }
}

impl Lang {
    pub fn span(self, span: Duration) -> String {
        match span.as_secs() {
            seconds @ ..120 => self.seconds(seconds),
            seconds @ 120..7200 => self.minutes(seconds / 60),
            seconds => self.hours(seconds / 3600),
        }
    }
}

messages! {
    seconds(count: u64) => "{count} 秒", "{count} s";
    minutes(count: u64) => "{count} 分钟", "{count} min";
    hours(count: u64) => "{count} 小时", "{count} h";
    and_more(count: usize) => "…还有 {count} 个", "…and {count} more";
    unknown() => "未知", "unknown";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_costs_keep_their_digits() {
        assert_eq!(
            [cost(0.000144, 7.0), cost(0.0234, 0.0), cost(12.5, 7.2)],
            ["$0.000144 ≈ ¥0.0010", "$0.0234", "$12.50 ≈ ¥90.00"]
        );
    }

    #[test]
    fn sizes_and_excerpts_are_short() {
        assert_eq!([14, 1536, 20 << 20].map(file_size), ["14 B", "1.5 KB", "20 MB"]);
        assert_eq!([excerpt(" a\n\nb "), excerpt(&"长".repeat(42))], ["a b".to_owned(), "长".repeat(40) + "…"]);
    }
}
