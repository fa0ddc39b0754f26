//! Reads and writes an agent's JSON lines, with a bound on what is held in memory.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use regex_lite::{Captures, Regex};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::process::ChildStdout;
use tokio::sync::mpsc;

use super::exit::Stderr;
use crate::base::process::Child;

const BUFFER: usize = 32 << 10;
/// Other tasks get the thread after so many lines.
const LINES_AT_A_TIME: usize = 16;
/// After this many bytes without a JSON object, an agent is taken to be broken. A short line counts as
/// `SHORTEST_RUBBISH`.
const MOST_RUBBISH: usize = 128 << 20;
const SHORTEST_RUBBISH: usize = 1 << 10;

pub fn listen(child: &mut Child, longest: usize) -> (Lines<ChildStdout>, Stderr) {
    let lines = Lines::new(child.stdout.take().expect("stdout is piped"), longest);
    let stderr = Stderr::follow(child, lines.gave_up.clone());
    (lines, stderr)
}

/// A line reader that skips overlong lines and gives up on endless output that is not JSON.
pub struct Lines<R> {
    input: BufReader<R>,
    longest: usize,
    line: Vec<u8>,
    in_long_line: bool,
    in_a_row: usize,
    rubbish: usize,
    gave_up: Arc<AtomicBool>,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    /// Lines of more than `longest` bytes are skipped.
    pub fn new(input: R, longest: usize) -> Lines<R> {
        let (line, in_long_line, in_a_row, rubbish, gave_up) = Default::default();
        Lines {
            input: BufReader::with_capacity(BUFFER, input),
            longest,
            line,
            in_long_line,
            in_a_row,
            rubbish,
            gave_up,
        }
    }

    /// Returns the next line after `mend`, or `None` at the end or after a flood of rubbish. The line need not be JSON.
    /// Safe to cancel.
    pub async fn next(&mut self) -> Option<String> {
        loop {
            if self.rubbish > MOST_RUBBISH {
                self.gave_up.store(true, Ordering::Relaxed);
                return None;
            }
            if self.in_a_row == LINES_AT_A_TIME {
                self.in_a_row = 0;
                tokio::task::yield_now().await;
            }
            let room = (self.longest + 1 - self.line.len()) as u64;
            let read = (&mut self.input).take(room).read_until(b'\n', &mut self.line).await.ok()?;
            let mut line = std::mem::take(&mut self.line);
            if read == 0 && line.is_empty() {
                return None;
            }
            let too_long = line.pop_if(|last| *last == b'\n').is_none() && line.len() > self.longest;
            let is_object = !self.in_long_line && !too_long && line.trim_ascii_start().starts_with(b"{");
            self.rubbish = if is_object { 0 } else { self.rubbish + line.len().max(SHORTEST_RUBBISH) };
            self.in_a_row += 1;
            match (std::mem::replace(&mut self.in_long_line, too_long), too_long) {
                (false, false) => return Some(mend(line)),
                (false, true) => tracing::warn!(limit = self.longest, "skipped an overlong line from an agent"),
                (true, _) => {}
            }
        }
    }
}

/// Replaces what is not Unicode: stray bytes, and the escape that JavaScript writes for half of a cut emoji.
pub fn mend(json: Vec<u8>) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)(\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\ud[89a-f][0-9a-f]{2}")
            .expect("a fixed pattern")
    });
    let json = String::from_utf8(json).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    if !json.contains("\\ud") {
        return json;
    }
    let keep_whole = |found: &Captures| found.get(1).map_or("\u{fffd}", |whole| whole.as_str()).to_owned();
    match ESCAPE.replace_all(&json, keep_whole) {
        Cow::Owned(mended) => mended,
        Cow::Borrowed(_) => json,
    }
}

/// Writes the queued lines, each of which has its own line break. Run it as a task, so that nobody waits on a full
/// pipe.
pub async fn write_lines(mut output: impl AsyncWrite + Unpin, mut lines: mpsc::UnboundedReceiver<Vec<u8>>) {
    while let Some(line) = lines.recv().await
        && output.write_all(&line).await.is_ok()
    {}
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn skips_only_the_lines_past_the_limit() {
        let mut lines = Lines::new("1234\n12345\n\n1234567890123\nlast".as_bytes(), 4);
        for expected in [Some("1234"), Some(""), Some("last"), None] {
            assert_eq!(lines.next().await.as_deref(), expected);
        }
    }

    #[tokio::test]
    async fn rubbish_without_end_is_given_up_on_whether_or_not_it_has_lines() {
        for byte in [b'\n', 0] {
            let mut lines = Lines::new(tokio::io::repeat(byte), 1 << 20);
            while lines.next().await.is_some() {}
            assert!(lines.gave_up.load(Ordering::Relaxed));
        }
    }

    #[test]
    fn mends_half_an_emoji_and_leaves_a_whole_one() {
        assert_eq!(mend(br"a\ud83d \\ud83d \ud83d\ude00 \ude00".into()), "a\u{fffd} \\\\ud83d \\ud83d\\ude00 \u{fffd}");
        assert_eq!(mend(b"a\xff".into()), "a\u{fffd}");
    }
}
