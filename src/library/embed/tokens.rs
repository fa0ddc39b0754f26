//! Turns text into a model's tokens.
//!
//! The `tokenizers` crate keeps a Unigram vocabulary in a trie with a hash table at each node, which for 250,000 pieces
//! takes most of a worker's memory and start-up time. Here the pieces are in one table, and the crate is given only
//! those that occur in the word at hand.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use tokenizers::models::unigram::{Unigram, UnigramTrainer};
use tokenizers::{
    DecoderWrapper, EncodeInput, Encoding, Model, NormalizerWrapper, PostProcessorWrapper, PreTokenizerWrapper, Result,
    Token, Tokenizer, TokenizerImpl, TruncationParams,
};

use super::model::TOKENIZER;

/// A tokenizer that keeps its vocabulary in `Pieces`, to save memory.
pub type Lean = TokenizerImpl<Pieces, NormalizerWrapper, PreTokenizerWrapper, PostProcessorWrapper, DecoderWrapper>;

/// A model's tokenizer: `Lean` for a plain Unigram vocabulary, and the crate's own for any other.
pub enum Tokens {
    Unigram(Box<Lean>),
    Other(Box<Tokenizer>),
}

impl Tokens {
    /// Reads the tokenizer in a model's folder.
    pub fn load(folder: &Path, max_length: usize) -> anyhow::Result<Tokens> {
        let path = folder.join(TOKENIZER);
        Tokens::read(&path, max_length).map_err(|error| anyhow::anyhow!("{}: {error}", path.display()))
    }

    fn read(path: &Path, max_length: usize) -> Result<Tokens> {
        let (json, truncation) = (std::fs::read(path)?, Some(TruncationParams { max_length, ..Default::default() }));
        if let Ok(mut lean) = serde_json::from_slice::<Lean>(&json) {
            lean.with_padding(None).with_truncation(truncation)?;
            return Ok(Tokens::Unigram(lean.into()));
        }
        let mut other = Tokenizer::from_bytes(&json)?;
        other.with_padding(None).with_truncation(truncation)?;
        Ok(Tokens::Other(other.into()))
    }

    /// Encodes a text, or a pair of them.
    pub fn of<'a>(&self, input: impl Into<EncodeInput<'a>>) -> anyhow::Result<Encoding> {
        let encoding = match self {
            Tokens::Unigram(tokenizer) => tokenizer.encode(input, true),
            Tokens::Other(tokenizer) => tokenizer.encode(input, true),
        };
        encoding.map_err(anyhow::Error::from_boxed)
    }

    /// Every token with its id.
    pub(super) fn vocabulary(&self) -> HashMap<String, u32> {
        match self {
            Tokens::Unigram(tokenizer) => tokenizer.get_vocab(true),
            Tokens::Other(tokenizer) => tokenizer.get_vocab(true),
        }
    }
}

/// A Unigram vocabulary in one hash table.
#[derive(Deserialize)]
#[serde(try_from = "Listed")]
pub struct Pieces {
    /// Each piece with its id and score.
    table: HashMap<Box<str>, (u32, f64)>,
    /// The unknown token, its id, and the lowest score of all, from which `tokenizers` reckons the cost of an unknown
    /// character.
    unknown: (String, u32, f64),
    longest_chars: usize,
}

#[derive(Deserialize)]
struct Listed {
    vocab: Vec<(Box<str>, f64)>,
    unk_id: u32,
    #[serde(default)]
    byte_fallback: bool,
}

impl TryFrom<Listed> for Pieces {
    type Error = &'static str;

    fn try_from(Listed { vocab, unk_id, byte_fallback }: Listed) -> std::result::Result<Pieces, &'static str> {
        let (unknown, _) = vocab.get(unk_id as usize).filter(|_| !byte_fallback).ok_or("no plain Unigram model")?;
        Ok(Pieces {
            unknown: (unknown.to_string(), unk_id, vocab.iter().map(|(_, score)| *score).fold(0.0, f64::min)),
            longest_chars: vocab.iter().map(|(piece, _)| piece.chars().count()).max().unwrap_or_default(),
            table: vocab.into_iter().enumerate().map(|(id, (piece, score))| (piece, (id as u32, score))).collect(),
        })
    }
}

impl Model for Pieces {
    type Trainer = UnigramTrainer;

    fn tokenize(&self, word: &str) -> Result<Vec<Token>> {
        let (unknown, unknown_id, lowest) = &self.unknown;
        let mut found = vec![(unknown.clone(), *lowest)];
        for rest in word.char_indices().map(|(start, _)| &word[start..]) {
            let beginnings =
                rest.char_indices().take(self.longest_chars).map(|(at, last)| &rest[..at + last.len_utf8()]);
            found.extend(beginnings.filter_map(|piece| Some((piece.to_owned(), self.table.get(piece)?.1))));
        }
        let tokens = Unigram::from(found, Some(0), false)?.tokenize(word)?;
        Ok(tokens
            .into_iter()
            .map(|token| Token { id: self.token_to_id(&token.value).unwrap_or(*unknown_id), ..token })
            .collect())
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        self.table.get(token).map(|(id, _)| *id)
    }

    fn id_to_token(&self, id: u32) -> Option<String> {
        self.table.iter().find(|(_, (known, _))| *known == id).map(|(piece, _)| piece.to_string())
    }

    fn get_vocab(&self) -> HashMap<String, u32> {
        self.table.iter().map(|(piece, (id, _))| (piece.to_string(), *id)).collect()
    }

    fn get_vocab_size(&self) -> usize {
        self.table.len()
    }

    fn save(&self, _: &Path, _: Option<&str>) -> Result<Vec<PathBuf>> {
        Err("it is only ever read".into())
    }

    fn get_trainer(&self) -> UnigramTrainer {
        UnigramTrainer::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_real_vocabulary_gives_the_same_tokens_as_with_the_library_alone() {
        let components = Path::new(env!("CARGO_MANIFEST_DIR")).join(".cache/components");
        let files = components.read_dir().expect("tests/run installs the model").flatten();
        let folder =
            files.map(|folder| folder.path()).find(|path| path.to_string_lossy().contains("/minilm-")).unwrap();
        let (ours, theirs) =
            (Tokens::load(&folder, 128).unwrap(), Tokenizer::from_file(folder.join(TOKENIZER)).unwrap());
        assert!(matches!(ours, Tokens::Unigram(_)));
        let odd = ["", "𠮷𠮷 ｆｕｌｌ\u{200b}🧑‍🚀 <s><unk>", "\0\u{e000}\u{e001}x"];
        for text in
            include_str!("../../../README.zh.md").lines().chain(include_str!("../../../README.md").lines()).chain(odd)
        {
            let (ours, theirs) = (ours.of(text).unwrap(), theirs.encode(text, true).unwrap());
            assert_eq!((ours.get_ids(), ours.get_offsets()), (theirs.get_ids(), theirs.get_offsets()), "{text}");
        }
    }
}
