//! One crew's keyword index on disk, kept with tantivy. Each commit lists the documents that it holds, so an update
//! adds and removes only the difference.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use tantivy::merge_policy::LogMergePolicy;
use tantivy::postings::TermInfo;
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Index, IndexWriter, InvertedIndexReader, ReloadPolicy, SegmentReader, Term, doc};

use super::rank::{NO_ROW, Postings, penalty};
use super::{BATCH, terms};
use crate::base::model::ChunkId;
use crate::store::{IndexedDocument, Store};

/// The version of the index's format. Raise it whenever the schema or the terms of a text change.
const FORMAT: u32 = 1;
const WRITER_MEMORY: usize = 48 << 20;
/// The share of removed chunks at which a segment is rewritten without them.
const MOST_WASTE: f32 = 0.2;

// The fields, in the order in which `schema` adds them.
const TERMS: Field = Field::from_field_id(0);
const CHUNK: Field = Field::from_field_id(1);
const STAMP: Field = Field::from_field_id(2);

fn schema() -> Schema {
    let mut schema = Schema::builder();
    let spaced =
        TextFieldIndexing::default().set_tokenizer("whitespace").set_index_option(IndexRecordOption::WithFreqs);
    schema.add_text_field("terms", TextOptions::default().set_indexing_options(spaced));
    schema.add_i64_field("chunk", FAST);
    schema.add_i64_field("stamp", INDEXED);
    schema.build()
}

#[derive(Serialize, Deserialize)]
struct Contents {
    format: u32,
    stamps: HashSet<i64>,
}

/// An open keyword index. Whoever opens it gives each chunk a row: a number below the count of chunks.
pub struct Keywords {
    pub segments: Vec<Segment>,
}

/// One tantivy segment, with the row and the length penalty of each of its chunks.
pub struct Segment {
    terms: Arc<InvertedIndexReader>,
    // Both are indexed by tantivy's number for a chunk.
    rows: Vec<u32>,
    penalties: Vec<f32>,
    has_removed: bool,
}

impl Keywords {
    /// Opens the index, and updates or rebuilds it to hold just these volumes. The caller keeps other processes out.
    pub fn open(
        folder: &Path,
        store: &Store,
        indexed_documents: &[IndexedDocument],
        row_of: impl Fn(ChunkId) -> Option<usize>,
    ) -> anyhow::Result<Keywords> {
        let (index, held) = match open_intact(folder) {
            Ok(opened) => opened,
            Err(error) => {
                if folder.exists() {
                    tracing::warn!("building {} anew: {error:#}", folder.display());
                    std::fs::remove_dir_all(folder)?;
                }
                std::fs::create_dir_all(folder)?;
                (Index::create_in_dir(folder, schema())?, HashSet::new())
            }
        };
        update(&index, &held, store, indexed_documents)?;

        let searcher = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher();
        let (mut segments, mut lengths) =
            (Vec::new(), vec![0.0; indexed_documents.iter().map(|volume| volume.chunks).sum()]);
        for segment in searcher.segment_readers() {
            let (chunks, norms) = (segment.fast_fields().i64("chunk")?, segment.get_fieldnorms_reader(TERMS)?);
            let mut rows = vec![NO_ROW; segment.max_doc() as usize];
            for number in segment.doc_ids_alive() {
                if let Some(row) = chunks.first(number).map(ChunkId).and_then(&row_of) {
                    rows[number as usize] = row as u32;
                    lengths[row] = norms.fieldnorm(number) as f32;
                }
            }
            segments.push(Segment {
                terms: segment.inverted_index(TERMS)?,
                rows,
                penalties: Vec::new(),
                has_removed: segment.has_deletes(),
            });
        }
        let usual = lengths.iter().sum::<f32>() / lengths.len() as f32;
        for Segment { rows, penalties, .. } in &mut segments {
            let length = |row: &u32| lengths.get(*row as usize).copied().unwrap_or_default();
            *penalties = rows.iter().map(|row| penalty(length(row), usual)).collect();
        }
        Ok(Keywords { segments })
    }
}

impl Postings for Segment {
    type List = Option<TermInfo>;

    fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn penalties(&self) -> &[f32] {
        &self.penalties
    }

    fn look_up(&self, term: &str) -> anyhow::Result<(Self::List, usize)> {
        let list = self.terms.get_term_info(&Term::from_field_text(TERMS, term))?;
        let mut count = list.as_ref().map_or(0, |place| place.doc_freq as usize);
        // tantivy's own count includes removed chunks.
        if self.has_removed {
            self.visit(&list, |number, _| count -= usize::from(self.rows.get(number) == Some(&NO_ROW)))?;
        }
        Ok((list, count))
    }

    fn visit(&self, list: &Self::List, mut each: impl FnMut(usize, u32)) -> anyhow::Result<()> {
        let Some(place) = list else { return Ok(()) };
        let mut postings = self.terms.read_block_postings_from_terminfo(place, IndexRecordOption::WithFreqs)?;
        while !postings.docs().is_empty() {
            postings.docs().iter().zip(postings.freqs()).for_each(|(number, times)| each(*number as usize, *times));
            postings.advance();
        }
        Ok(())
    }
}

/// Opens an existing index, or fails if it is unusable. Also returns the stamps of the documents in it.
fn open_intact(folder: &Path) -> anyhow::Result<(Index, HashSet<i64>)> {
    let index = Index::open_in_dir(folder)?;
    let contents: Contents = serde_json::from_str(&index.load_metas()?.payload.context("it was never finished")?)?;
    ensure!(contents.format == FORMAT && index.schema() == schema(), "another version wrote it");
    ensure!(index.validate_checksum()?.is_empty(), "it is damaged");
    for segment in index.searchable_segments()? {
        SegmentReader::open(&segment)?;
    }
    Ok((index, contents.stamps))
}

fn update(
    index: &Index,
    held: &HashSet<i64>,
    store: &Store,
    indexed_documents: &[IndexedDocument],
) -> anyhow::Result<()> {
    let stamps: HashSet<_> = indexed_documents.iter().map(|volume| volume.stamp).collect();
    if stamps == *held {
        return Ok(());
    }
    let mut writer: IndexWriter = index.writer_with_num_threads(1, WRITER_MEMORY)?;
    let mut merging = LogMergePolicy::default();
    merging.set_del_docs_ratio_before_merge(MOST_WASTE);
    writer.set_merge_policy(Box::new(merging));
    for gone in held.difference(&stamps) {
        writer.delete_term(Term::from_field_i64(STAMP, *gone));
    }
    for volume in indexed_documents.iter().filter(|volume| !held.contains(&volume.stamp)) {
        for first in (0..volume.chunks).step_by(BATCH) {
            for (number, chunk) in (first..).zip(store.chunks(volume.document, first..first + BATCH)?) {
                let id = ChunkId::of(volume.document, number).0;
                writer.add_document(doc!(TERMS => terms::spaced(&chunk.text), CHUNK => id, STAMP => volume.stamp))?;
            }
        }
    }
    let mut commit = writer.prepare_commit()?;
    commit.set_payload(&serde_json::to_string(&Contents { format: FORMAT, stamps })?);
    commit.commit()?;
    Ok(writer.wait_merging_threads()?)
}
