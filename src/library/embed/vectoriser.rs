//! The embedding model, as the worker runs it through fastembed.

use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use fastembed::{InitOptionsUserDefined, TextEmbedding, TokenizerFiles, UserDefinedEmbeddingModel};
use tokenizers::Tokenizer;
use tokenizers::models::wordlevel::WordLevel;
use tokenizers::pre_tokenizers::delimiter::CharDelimiterSplit;

use super::model::{DEFAULT_GRAPH, Model, TOKENIZER, session_options};
use super::pieces::first_piece;
use super::protocol::{Embedded, Text};
use super::tokens::Tokens;
use crate::base::config::{Embedding, Pooling};

/// What stands between the tokens that fastembed is given. Unicode reserves it, so no vocabulary has it.
const SEPARATOR: char = '\u{ffff}';

/// The loaded embedding model with its tokenizer and settings.
pub struct Vectoriser {
    model: TextEmbedding,
    tokens: Tokens,
    settings: Embedding,
}

impl Vectoriser {
    pub fn load(model: &Model, settings: Embedding, threads: usize) -> anyhow::Result<Vectoriser> {
        let (folder, max_tokens) = (model.folder.clone(), settings.max_tokens);
        let tokens = std::thread::spawn(move || Tokens::load(&folder, max_tokens));
        let mut model = load_graph(model, settings.pooling, threads)?;
        let tokens = tokens.join().map_err(|_| anyhow!("{TOKENIZER} is not a tokenizer"))??;
        model.tokenizer = token_reader(&tokens)?;
        Ok(Vectoriser { model, tokens, settings })
    }

    pub fn embed(&mut self, text: &Text) -> anyhow::Result<Embedded> {
        let (prefix, text) = match text {
            Text::Query(text) => (&self.settings.query_prefix, text.as_str()),
            Text::FirstPiece { text, goes_on } => (&self.settings.passage_prefix, self.piece(text, *goes_on)?),
        };
        let encoding = self.tokens.of(format!("{prefix}{text}"))?;
        // The encoding's own strings will not do, as it spells an unknown token as it was typed.
        let tokens: Vec<_> = encoding.get_ids().iter().filter_map(|id| self.model.tokenizer.id_to_token(*id)).collect();
        let vectors = self.model.embed([tokens.join(&SEPARATOR.to_string())], None)?;
        let vector = vectors.into_iter().next().context("the model gave no vector")?;
        ensure!(vector.iter().all(|number| number.is_finite()), "the model's output is not a number");
        Ok(Embedded { vector, bytes: text.len() })
    }

    fn piece<'a>(&self, text: &'a str, goes_on: bool) -> anyhow::Result<&'a str> {
        let prefix = &self.settings.passage_prefix;
        let tokens = self.tokens.of(format!("{prefix}{text}"))?;
        let last_end = tokens.get_offsets().iter().map(|&(_, end)| end).max().unwrap_or_default();
        let is_full = tokens.len() >= self.settings.max_tokens;
        let fits = if is_full { last_end.saturating_sub(prefix.len()) } else { text.len() };
        Ok(if fits < text.len() || goes_on { &text[..first_piece(text, fits)] } else { text })
    }
}

/// A tokenizer that only looks up tokens which are already cut. fastembed cannot be given ours, and its own would take
/// 500 MB for the default model.
fn token_reader(tokens: &Tokens) -> anyhow::Result<Tokenizer> {
    let table = WordLevel::builder().vocab(tokens.vocabulary().into_iter().collect()).build();
    let mut reader = Tokenizer::new(table.map_err(anyhow::Error::from_boxed)?);
    reader.with_pre_tokenizer(Some(CharDelimiterSplit::new(SEPARATOR)));
    Ok(reader)
}

fn load_graph(model: &Model, pooling: Pooling, threads: usize) -> anyhow::Result<TextEmbedding> {
    let graph = match &model.graph {
        Some(path) => std::fs::read(path).with_context(|| path.display().to_string())?,
        None => DEFAULT_GRAPH.to_vec(),
    };
    let mut options = InitOptionsUserDefined::new().with_intra_threads(threads);
    for (key, value) in session_options(model.graph.as_deref().and_then(Path::parent).unwrap_or(&model.folder)) {
        options = options.with_session_config(key, value);
    }
    let pooling = match pooling {
        Pooling::Mean => fastembed::Pooling::Mean,
        Pooling::Cls => fastembed::Pooling::Cls,
    };
    let graph = UserDefinedEmbeddingModel::new(graph, empty_tokenizer()).with_pooling(pooling);
    Ok(TextEmbedding::try_new_from_user_defined(graph, options)?)
}

/// Returns placeholder tokenizer files, which fastembed needs in order to load. `token_reader` then replaces them.
fn empty_tokenizer() -> TokenizerFiles {
    TokenizerFiles {
        tokenizer_file: r#"{"model": {"type": "WordLevel", "vocab": {}, "unk_token": ""}}"#.into(),
        config_file: "{}".into(),
        special_tokens_map_file: "{}".into(),
        tokenizer_config_file: r#"{"model_max_length": 512, "pad_token": ""}"#.into(),
    }
}
