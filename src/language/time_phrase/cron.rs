//! Parses cron expressions.

use std::sync::LazyLock;

use croner::Cron;
use regex_lite::Regex;

use super::Unclear;
use super::cursor::Cursor;

/// Matches a cron expression: five fields, after one for the seconds if the sixth cannot be the start of a task.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    const NUMERIC: &str = r"[\d*][\d*,/-]*";
    const FIELD: &str =
        r"(?:[\d*?,/#+lw-]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)+";
    let line = format!(r"@[a-z]+|{NUMERIC}\s+{NUMERIC}(?:\s+{FIELD}){{3}}(?:\s+{FIELD})?");
    let five_before_a_count = format!(r"({NUMERIC}\s+{NUMERIC}(?:\s+{FIELD}){{3}})\s+\d+\s+\S");
    Regex::new(&format!(r#"^\s*(?:cron[\s:]*)?["'`]?(?:{five_before_a_count}|({line})["'`]?(?:\s|$))"#))
        .expect("the pattern is fixed")
});

/// Reads a cron expression. Returns `None` if the text does not begin like one.
pub fn read(text: &mut Cursor) -> Option<Result<Cron, Unclear>> {
    let found = LINE.captures(text.0)?;
    let line = found.get(1).or(found.get(2))?;
    text.0 = text.0[line.end()..].trim_start_matches(['"', '\'', '`']);
    let fields: Vec<&str> = line.as_str().split_whitespace().collect();
    if fields.len() == 6 && fields[0].parse::<u8>().is_err() {
        return Some(Err(Unclear::TooOften));
    }
    Some(fields.join(" ").parse().map_err(|error: croner::errors::CronError| Unclear::Cron(error.to_string())))
}
