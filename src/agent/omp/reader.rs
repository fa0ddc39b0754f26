//! Turns omp's stdout into frames.

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::io::AsyncRead;
use tokio::sync::mpsc;

use super::frame::{Chunk, Frame};
use crate::agent::lines::{Lines, mend};

/// omp's own limits are 1 MiB for a line and 64 MiB for a frame sent in chunks.
pub const LONGEST_LINE: usize = 2 << 20;
const LARGEST_FRAME: usize = 64 << 20;

/// Sends on each frame that omp prints. It skips all else: extensions and the tools that they start may print anything.
pub async fn read_frames(mut lines: Lines<impl AsyncRead + Unpin>, frames: mpsc::Sender<Frame>) {
    let mut chunks = Chunks::default();
    while let Some(line) = lines.next().await {
        let frame = match parse(&line) {
            Some(Frame::Chunk(chunk)) => chunks.add(chunk).and_then(|whole| parse(&mend(whole))),
            frame => frame,
        };
        if let Some(frame) = frame
            && frames.send(frame).await.is_err()
        {
            return;
        }
    }
}

fn parse(line: &str) -> Option<Frame> {
    Frame::parse(line)
        // The error's own text may quote the line.
        .inspect_err(|error| tracing::debug!(kind = ?error.classify(), bytes = line.len(), "skipped a line from omp"))
        .ok()?
}

/// A frame that is arriving in pieces. omp sends them in order, one frame at a time.
#[derive(Default)]
struct Chunks {
    id: String,
    next: usize,
    bytes: Vec<u8>,
}

impl Chunks {
    fn add(&mut self, chunk: Chunk) -> Option<Vec<u8>> {
        if chunk.index == 0 {
            *self = Chunks { id: chunk.chunk_id.clone(), ..Chunks::default() };
        }
        let fits = (&chunk.chunk_id, chunk.index) == (&self.id, self.next)
            && BASE64_STANDARD.decode_vec(&chunk.data, &mut self.bytes).is_ok()
            && self.bytes.len() <= LARGEST_FRAME;
        if !fits {
            *self = Chunks::default();
            return None;
        }
        self.next += 1;
        (self.next == chunk.count).then(|| std::mem::take(self).bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::super::frame::RunFrame;
    use super::*;

    async fn frames_of(lines: &[&str]) -> Vec<RunFrame> {
        let (sender, mut receiver) = mpsc::channel(16);
        read_frames(Lines::new((lines.join("\n") + "\n").as_bytes(), LONGEST_LINE), sender).await;
        let run_frame = |frame| if let Frame::Run(frame) = frame { frame } else { panic!("{frame:?}") };
        std::iter::from_fn(|| receiver.try_recv().ok()).map(run_frame).collect()
    }

    fn chunks(json: &str) -> Vec<String> {
        let pieces = json.as_bytes().chunks(2);
        let count = pieces.len();
        let line = |(index, piece)| {
            let data = BASE64_STANDARD.encode::<&[u8]>(piece);
            format!(r#"{{"type":"rpc_chunk","chunkId":"c","index":{index},"count":{count},"data":"{data}"}}"#)
        };
        pieces.enumerate().map(line).collect()
    }

    #[tokio::test]
    async fn skips_rubbish_unknown_frames_and_overlong_lines() {
        let long = " ".repeat(LONGEST_LINE) + r#"{"type":"agent_end"}"#;
        let lines = ["hello", "", "[1]", r#"{"type":"news","message":3}"#, &long, r#"{"type":"agent_start"}"#];
        assert_eq!(frames_of(&lines).await, [RunFrame::AgentStart]);
    }

    #[tokio::test]
    async fn joins_chunks_cut_inside_a_character_and_drops_a_frame_with_a_gap() {
        let whole = chunks(r#"{"type":"tool_execution_end","toolCallId":"你好"}"#);
        let with_gap = whole.iter().take(3).chain(&whole[4..]);
        let lines: Vec<&str> = with_gap.chain(&whole).map(String::as_str).collect();
        assert_eq!(
            frames_of(&lines).await,
            [RunFrame::ToolFinished { id: "你好".into(), output: String::new(), failed: false }]
        );
    }
}
