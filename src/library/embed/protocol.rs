//! What passes between the driver and the worker, as JSON lines.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub const FLAG: &str = "--embedding-worker";

/// The most that the reranker reads of a pair. The longer text is cut first.
pub const MOST_PAIR_TOKENS: usize = 512;

#[derive(Serialize, Deserialize)]
pub enum WorkerRequest {
    /// Answers an `Embedded`.
    Embed(Text),
    /// Answers the score.
    Rerank(Pair),
}

#[derive(Serialize, Deserialize)]
pub enum Text {
    Query(String),
    /// `goes_on`: the passage is longer than this text.
    FirstPiece {
        text: String,
        goes_on: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Embedded {
    pub vector: Vec<f32>,
    /// How much of the text it stands for.
    pub bytes: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Pair {
    /// The component's folder.
    pub model: PathBuf,
    pub question: String,
    pub passage: String,
}
