//! Runs a shell command under a guardian, and turns what it prints into text for a chat.

use std::collections::VecDeque;
use std::process::ExitStatus;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;

use crate::base::encoding::decode;
use crate::base::process::{SpawnError, Spec, Supervisor, find_program};
use crate::base::redact::redact;
use crate::base::text::{Lang, file_size};
use crate::store::ShellRun;

/// How much is kept of the beginning of the output, and again of its end.
const KEPT_BYTES: usize = 512 << 10;
/// How long the output of an ended command may stay open. A server that it talked to can hold the pipe for ever.
const LAST_OUTPUT_WAIT: Duration = Duration::from_secs(1);
/// These keep programs from waiting for a person, and from drawing for a terminal.
const ENVIRONMENT: [(&str, &str); 7] = [
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GIT_EDITOR", "true"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("PYTHONUNBUFFERED", "1"),
];

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    Stopped,
}

/// What a command printed on both its streams, in order, and how it ended.
pub struct Output {
    pub ending: Ending,
    printed: Printed,
}

/// The beginning and the end of a stream of any length.
#[derive(Default)]
struct Printed {
    head: Vec<u8>,
    left_out: u64,
    tail: VecDeque<u8>,
}

/// Runs the command until it exits, `limit` has passed or `stop` returns. Its whole tree is gone by the end.
pub async fn run(
    supervisor: &Arc<Supervisor>,
    run: &ShellRun,
    command: &str,
    limit: Duration,
    stop: impl Future<Output = ()>,
) -> Result<Output, SpawnError> {
    let (writer, mut reader) = pipe::pipe()?;
    let writer = writer.into_blocking_fd()?;
    let spec = Spec {
        args: vec!["-c".into(), "--".into(), command.into()],
        cwd: Some(run.folder.clone()),
        env: ENVIRONMENT.map(|(name, value)| (name.into(), value.into())).into(),
        stdout: writer.try_clone()?.into(),
        stderr: writer.into(),
        // It may run scripts that an agent wrote, so on the control socket it has only that agent's rights.
        session: Some(run.session),
        // The approval policy reads a command as bash does.
        ..Spec::new(find_program("bash").unwrap_or_else(|| "sh".into()))
    };
    let (mut child, mut printed) = (supervisor.spawn(spec).await?, Printed::default());
    let ended = async {
        let ending = tokio::select! {
            status = child.wait() => Ending::Exited(status),
            () = tokio::time::sleep(limit) => Ending::TimedOut(limit),
            () = stop => Ending::Stopped,
        };
        child.stop();
        child.wait().await;
        ending
    };
    let mut read = Box::pin(async {
        let mut chunk = vec![0; 16 << 10];
        while let Ok(count @ 1..) = reader.read(&mut chunk).await {
            printed.add(&chunk[..count]);
        }
    });
    tokio::pin!(ended);
    let ending = tokio::select! {
        () = &mut read => ended.await,
        ending = &mut ended => tokio::time::timeout(LAST_OUTPUT_WAIT, &mut read).await.map_or(ending, |()| ending),
    };
    drop(read);
    Ok(Output { ending, printed })
}

impl Output {
    /// Returns the output as a terminal would leave it, without colours and with secrets masked.
    pub fn text(self, lang: Lang) -> String {
        redact(&self.printed.text(lang))
    }
}

impl Printed {
    fn add(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(KEPT_BYTES - self.head.len()));
        self.head.extend(first);
        self.tail.extend(rest);
        let over = self.tail.len().saturating_sub(KEPT_BYTES);
        self.tail.drain(..over);
        self.left_out += over as u64;
    }

    fn text(self, lang: Lang) -> String {
        let (head, tail) = (self.head, Vec::from(self.tail));
        if self.left_out == 0 {
            return plain(&[head, tail].concat());
        }
        // The cuts fall between words, since half a secret would not be recognised.
        let end = head.iter().rposition(u8::is_ascii_whitespace).unwrap_or(head.len());
        let start = tail.iter().position(u8::is_ascii_whitespace).map_or(0, |at| at + 1);
        let gap = lang.output_left_out(&file_size(self.left_out + (head.len() - end + start) as u64));
        format!("{}\n{gap}\n{}", plain(&head[..end]), plain(&tail[start..]))
    }
}

/// Decodes output and removes escape sequences. Of a line that was drawn over and over, the last state is kept.
fn plain(bytes: &[u8]) -> String {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[ -/]*[0-~])").expect("a fixed pattern")
    });
    let text = str::from_utf8(bytes).map_or_else(|_| decode(bytes, None).text, Into::into);
    let last_state = |line: &str| {
        let drawn = line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default();
        drawn.replace('\0', "\n").replace(|letter: char| letter.is_control() && !matches!(letter, '\t' | '\n'), "")
    };
    let lines: Vec<_> = ESCAPES.replace_all(&text, "").lines().map(last_state).collect();
    lines.join("\n").trim_end().trim_start_matches('\n').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_is_shown_as_a_terminal_would_leave_it() {
        let drawn =
            "\n \x1b[1;31mM\x1b(B\x1b[m a\r\n10%\r50%\r\x1b[2Kdone\n\x1b]8;;http://a\x1b\\link\x1b]8;;\x07\x07\n\n";
        assert_eq!(plain(drawn.as_bytes()), " M a\ndone\nlink");
        assert_eq!(plain(&encoding_rs::GBK.encode("编译失败，找不到文件").0), "编译失败，找不到文件");
    }

    #[test]
    fn a_flood_keeps_its_beginning_and_its_end_in_whole_words() {
        let mut printed = Printed::default();
        (0..300_000).for_each(|number| printed.add(format!("<{number}>\n").as_bytes()));
        let text = printed.text(Lang::En);
        assert!(text.starts_with("<0>\n") && text.ends_with("\n<299999>") && text.len() < 2 * KEPT_BYTES + 100);
        let broken: Vec<_> = text.lines().filter(|line| !(line.starts_with('<') && line.ends_with('>'))).collect();
        assert_eq!(broken, ["… (1.5 MB left out) …"]);
    }
}
