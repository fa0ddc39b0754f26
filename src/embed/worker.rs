//! The process that holds the model: wecrew again, under a flag.
//!
//! It speaks JSON lines: reads a `Model` and answers whether that loaded, then answers each `Request`, until its input
//! ends.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};
use fastembed::{InitOptionsUserDefined, TextEmbedding, TokenizerFiles, UserDefinedEmbeddingModel};
use serde::{Deserialize, Serialize};
use tokenizers::Tokenizer;
use tokenizers::models::wordlevel::WordLevel;
use tokenizers::pre_tokenizers::whitespace::WhitespaceSplit;

use super::model::{DEFAULT_GRAPH, Model, TOKENIZER};
use super::pieces::first_piece;
use super::tokens::Tokens;
use crate::config::{Embedding, Pooling};

pub const FLAG: &str = "--embedding-worker";

#[derive(Serialize, Deserialize)]
pub enum Request {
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

/// Call this before any thread is started. `Some`: this process was a worker, and is done.
pub fn run_worker_if_asked() -> Option<ExitCode> {
    if std::env::args_os().nth(1)? != FLAG {
        return None;
    }
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") };
    Some(if serve().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn serve() -> anyhow::Result<()> {
    let mut lines = io::stdin().lines();
    let loaded = Worker::load(serde_json::from_str(&lines.next().context("no model was named")??)?);
    answer(loaded.as_ref().map(|_| ()))?;
    let mut worker = loaded?;
    for line in lines {
        answer(worker.handle(serde_json::from_str(&line?)?).as_ref())?;
    }
    // Freeing the tokenizer piece by piece would only delay the exit.
    std::mem::forget(worker);
    Ok(())
}

fn answer(outcome: Result<impl Serialize, &anyhow::Error>) -> anyhow::Result<()> {
    let line = serde_json::to_string(&outcome.map_err(|error| format!("{error:#}")))?;
    Ok(writeln!(io::stdout(), "{line}")?)
}

struct Worker {
    model: TextEmbedding,
    tokens: Tokens,
    settings: Embedding,
}

impl Worker {
    fn load(model: Model) -> anyhow::Result<Worker> {
        ort::init_from(&model.runtime).context("ONNX Runtime does not load")?.commit();
        tokenizers::parallelism::set_parallelism(false);
        let (path, max_tokens) = (model.folder.join(TOKENIZER), model.settings.max_tokens);
        let load = move || Tokens::load(&path, max_tokens).map_err(|error| anyhow!("{}: {error}", path.display()));
        let (tokens, graph) = (std::thread::spawn(load), load_graph(&model)?);
        let tokens = tokens.join().map_err(|_| anyhow!("{TOKENIZER} is not a tokenizer"))??;
        Ok(Worker { model: graph, tokens, settings: model.settings })
    }

    fn handle(&mut self, request: Request) -> anyhow::Result<Embedded> {
        let (prefix, text) = match &request {
            Request::Query(text) => (&self.settings.query_prefix, text.as_str()),
            Request::FirstPiece { text, goes_on } => (&self.settings.passage_prefix, self.piece(text, *goes_on)?),
        };
        let tokens = self.tokens.of(&format!("{prefix}{text}")).map_err(|error| anyhow!(error))?;
        let vector = self.embed(tokens.get_ids())?;
        ensure!(vector.iter().all(|number| number.is_finite()), "the model's output is not a number");
        Ok(Embedded { vector, bytes: text.len() })
    }

    /// fastembed takes only text, so it gets the ids as words, and a tokenizer that reads them back.
    fn embed(&mut self, ids: &[u32]) -> anyhow::Result<Vec<f32>> {
        let words = WordLevel::builder().vocab(ids.iter().map(|id| (id.to_string(), *id)).collect()).build();
        self.model.tokenizer = Tokenizer::new(words.map_err(|error| anyhow!(error))?);
        self.model.tokenizer.with_pre_tokenizer(Some(WhitespaceSplit));
        let text: String = ids.iter().map(|id| format!("{id} ")).collect();
        self.model.embed([text], None)?.pop().context("the model gave no vector")
    }

    fn piece<'a>(&self, text: &'a str, goes_on: bool) -> anyhow::Result<&'a str> {
        let prefix = &self.settings.passage_prefix;
        let tokens = self.tokens.of(&format!("{prefix}{text}")).map_err(|error| anyhow!(error))?;
        let last_end = tokens.get_offsets().iter().map(|&(_, end)| end).max().unwrap_or_default();
        let is_full = tokens.len() >= self.settings.max_tokens;
        let fits = if is_full { last_end.saturating_sub(prefix.len()) } else { text.len() };
        Ok(if fits < text.len() || goes_on { &text[..first_piece(text, fits)] } else { text })
    }
}

fn load_graph(model: &Model) -> anyhow::Result<TextEmbedding> {
    let graph = match &model.graph {
        Some(path) => std::fs::read(path).with_context(|| path.display().to_string())?,
        None => DEFAULT_GRAPH.to_vec(),
    };
    let weights_folder = model.graph.as_deref().and_then(Path::parent).unwrap_or(&model.folder);
    let options = InitOptionsUserDefined::new()
        .with_intra_threads(model.settings.threads.min(std::thread::available_parallelism()?.get()))
        .with_session_config("session.intra_op.allow_spinning", "0")
        .with_session_config("session.model_external_initializers_file_folder_path", weights_folder.to_string_lossy());
    let pooling = match model.settings.pooling {
        Pooling::Mean => fastembed::Pooling::Mean,
        Pooling::Cls => fastembed::Pooling::Cls,
    };
    let graph = UserDefinedEmbeddingModel::new(graph, empty_tokenizer()).with_pooling(pooling);
    Ok(TextEmbedding::try_new_from_user_defined(graph, options)?)
}

/// Only for loading; see `Worker::embed`.
fn empty_tokenizer() -> TokenizerFiles {
    TokenizerFiles {
        tokenizer_file: r#"{"model": {"type": "WordLevel", "vocab": {}, "unk_token": ""}}"#.into(),
        config_file: "{}".into(),
        special_tokens_map_file: "{}".into(),
        tokenizer_config_file: r#"{"model_max_length": 512, "pad_token": ""}"#.into(),
    }
}
