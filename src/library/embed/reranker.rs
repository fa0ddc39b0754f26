//! The reranker, as the worker runs it: a model that reads a question and a passage together, and scores the pair.

use std::path::Path;

use anyhow::{Context, anyhow};
use ort::session::Session;
use ort::value::Tensor;

use super::model::{TOKENIZER, session_options};
use super::protocol::MOST_PAIR_TOKENS;
use super::tokens::Tokens;

/// The model's graph. Its weights are in the component's folder.
const GRAPH: &[u8] = include_bytes!("../../../vendor/graphs/reranker.onnx");

/// The loaded reranking model with its tokenizer.
pub struct Reranker {
    session: Session,
    tokens: Tokens,
}

impl Reranker {
    pub fn load(folder: &Path, threads: usize) -> anyhow::Result<Reranker> {
        std::thread::scope(|scope| {
            let (tokens, session) = (scope.spawn(|| Tokens::load(folder, MOST_PAIR_TOKENS)), open(folder, threads));
            let tokens = tokens.join().map_err(|_| anyhow!("{TOKENIZER} is not a tokenizer"))??;
            Ok(Reranker { session: session?, tokens })
        })
    }

    pub fn score(&mut self, question: &str, passage: &str) -> anyhow::Result<f32> {
        let ids: Vec<i64> = self.tokens.of((question, passage))?.get_ids().iter().map(|id| i64::from(*id)).collect();
        let outputs = self.session.run(ort::inputs![Tensor::from_array(([1, ids.len()], ids))?])?;
        let (_, scores) = outputs[0].try_extract_tensor::<f32>()?;
        scores.first().copied().filter(|score| score.is_finite()).context("the model's output is not a number")
    }
}

fn open(folder: &Path, threads: usize) -> ort::Result<Session> {
    let mut builder = Session::builder()?.with_intra_threads(threads)?;
    for (key, value) in session_options(folder) {
        builder = builder.with_config_entry(key, value)?;
    }
    builder.commit_from_memory(GRAPH)
}
