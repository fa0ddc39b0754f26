//! Notes the shapes of the frames that Tencent's servers send, so that a maintainer can see how they differ from ours.
//!
//! A shape has a frame's keys and the type of each value. Of the values it keeps only codes, never a text or an id.

use std::collections::VecDeque;
use std::path::PathBuf;

use parking_lot::Mutex;
use serde_json::Value;

use crate::base::disk;
use crate::base::model::Time;

const MOST_SHAPES: usize = 60;
const LONGEST_SHAPE: usize = 3000;
/// A larger frame is a batch, which is not worth reading twice.
const LARGEST_FRAME: usize = 16 << 10;
/// The keys whose values say what kind of frame it is, or how a call went.
const CODES: [&str; 11] = [
    "ret",
    "errcode",
    "status",
    "cmd",
    "type",
    "message_type",
    "message_state",
    "msgtype",
    "eventtype",
    "chattype",
    "encode_type",
];
/// What stands between a line's time and its shape.
const AFTER_TIME: &str = "  ";

static KEPT: Mutex<Option<Kept>> = Mutex::new(None);

struct Kept {
    file: PathBuf,
    /// The distinct shapes, each after the time at which it was first seen. They are read from the file when first needed.
    lines: Option<VecDeque<String>>,
}

/// Has the shapes written to this file from now on. It outlasts the daemon, as the report is made afterwards.
pub fn keep_in(file: PathBuf) {
    *KEPT.lock() = Some(Kept { file, lines: None });
}

/// Notes a frame. `source` names the call that it answers.
pub fn note_frame(source: &str, frame: &[u8]) {
    if frame.len() <= LARGEST_FRAME {
        let unreadable = |_| format!("not JSON, beginning with {:?}", frame.first().map(|it| kind_of(*it)));
        note(source, &serde_json::from_slice(frame).map_or_else(unreadable, |frame| shape("", &frame)));
    }
}

/// Notes what came in place of a frame. It must hold nothing of a message.
pub fn note(source: &str, what: &str) {
    let Some(Kept { file, lines }) = &mut *KEPT.lock() else { return };
    let lines = lines.get_or_insert_with(|| disk::read(file).unwrap_or_default().lines().map(str::to_owned).collect());
    let entry: String = source.chars().chain(": ".chars()).chain(what.chars()).take(LONGEST_SHAPE).collect();
    if lines.iter().all(|line| line.split_once(AFTER_TIME).is_none_or(|(_, known)| known != entry)) {
        lines.push_back(format!("{}{AFTER_TIME}{entry}", Time::now().local().strftime("%F %T")));
        lines.drain(..lines.len().saturating_sub(MOST_SHAPES));
        // The report is of use without it.
        let _ = std::fs::write(file, lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    }
}

fn shape(key: &str, value: &Value) -> String {
    // A key or a code that is not a plain word may be an id.
    let is_word = |text: &str| {
        (1..=32).contains(&text.len())
            && text.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
            && text.chars().filter(char::is_ascii_digit).count() <= 3
    };
    match value {
        Value::Number(number) if CODES.contains(&key) => number.to_string(),
        Value::String(text) if CODES.contains(&key) && is_word(text) => format!("\"{text}\""),
        Value::Null => "null".into(),
        Value::Bool(_) => "boolean".into(),
        Value::Number(_) => "number".into(),
        Value::String(text) => if text.is_empty() { "\"\"" } else { "string" }.into(),
        Value::Array(items) => {
            let distinct: std::collections::BTreeSet<_> = items.iter().map(|item| shape("", item)).collect();
            format!("[{}]", Vec::from_iter(distinct).join(", "))
        }
        Value::Object(fields) => {
            let field =
                |(key, value): (&String, _)| format!("{}: {}", if is_word(key) { key } else { "?" }, shape(key, value));
            format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
        }
    }
}

/// Returns a frame's first byte if it tells of its format, as `<` does of a web page.
fn kind_of(byte: u8) -> char {
    if byte.is_ascii_punctuation() { byte.into() } else { '?' }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_shape_has_keys_types_and_codes_only() {
        let message =
            |text| json!({"from": "o9cq@im.wechat", "seq": 7, "item": {"type": 1, "text": text}, "ticket": ""});
        let frame =
            json!({"ret": -14, "status": "need_verifycode", "cmd": "你好", "o9cq80x1y2": [message("a"), message("b")]});
        assert_eq!(
            shape("", &frame),
            r#"{ret: -14, status: "need_verifycode", cmd: string, ?: [{from: string, seq: number, item: {type: 1, text: string}, ticket: ""}]}"#
        );
    }
}
