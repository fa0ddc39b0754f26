//! The messages between the driver and the worker, which are sent as JSON lines.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub const FLAG: &str = "--embedding-worker";

/// The most that the reranker reads of a pair. The longer text is cut first.
pub const MOST_PAIR_TOKENS: usize = 512;

/// One line of input to the worker, after its `Setup`.
#[derive(Serialize, Deserialize)]
pub enum WorkerRequest {
    /// The worker answers with an `Embedded`.
    Embed(Text),
    /// The worker answers with the reranker's score.
    Rerank(Pair),
}

/// A text to embed. Queries and passages get different prefixes.
#[derive(Serialize, Deserialize)]
pub enum Text {
    Query(String),
    /// The start of a passage, of which as much is embedded as fits the model. `goes_on` is set if the passage is
    /// longer than this text.
    FirstPiece {
        text: String,
        goes_on: bool,
    },
}

/// The worker's answer to a `Text`.
#[derive(Serialize, Deserialize)]
pub struct Embedded {
    pub vector: Vec<f32>,
    /// How many bytes of the text the vector covers.
    pub bytes: usize,
}

/// A question and a passage for the reranker to score.
#[derive(Serialize, Deserialize)]
pub struct Pair {
    /// The folder of the reranker's component.
    pub model: PathBuf,
    pub question: String,
    pub passage: String,
}
