//! One crew's keyword index on disk. Each commit lists the documents that it holds, so it can be mended by difference.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use tantivy::merge_policy::LogMergePolicy;
use tantivy::postings::TermInfo;
use tantivy::schema::{FAST, Field, INDEXED, IndexRecordOption, Schema, TextFieldIndexing, TextOptions};
use tantivy::{Index, IndexWriter, InvertedIndexReader, ReloadPolicy, SegmentReader, Term, doc};

use super::rank::{Lengths, Postings};
use super::{BATCH, terms};
use crate::model::ChunkId;
use crate::store::{Store, Volume};

/// Raise it whenever the schema or the terms of a text change.
const FORMAT: u32 = 1;
const WRITER_MEMORY: usize = 48 << 20;
/// The share of removed chunks at which a segment is rewritten without them.
const MOST_WASTE: f32 = 0.2;

// In the order of `schema`.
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

/// Its caller gives each chunk a row: a number below the count of chunks.
pub struct Keywords {
    segments: Vec<Segment>,
    lengths: Lengths,
}

struct Segment {
    terms: Arc<InvertedIndexReader>,
    /// The row of each chunk, by tantivy's number for it. A removed chunk has `NO_ROW`.
    rows: Vec<u32>,
    has_removed: bool,
}

const NO_ROW: u32 = u32::MAX;

impl Keywords {
    /// Makes the index hold just these volumes. The caller keeps other processes out.
    pub fn open(
        folder: &Path,
        store: &Store,
        volumes: &[Volume],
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
        update(&index, &held, store, volumes)?;

        let searcher = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?.searcher();
        let (mut segments, mut lengths) = (Vec::new(), vec![0.0; volumes.iter().map(|volume| volume.chunks).sum()]);
        for segment in searcher.segment_readers() {
            let (chunks, norms) = (segment.fast_fields().i64("chunk")?, segment.get_fieldnorms_reader(TERMS)?);
            let mut rows = vec![NO_ROW; segment.max_doc() as usize];
            for number in segment.doc_ids_alive() {
                if let Some(row) = chunks.first(number).map(ChunkId).and_then(&row_of) {
                    rows[number as usize] = row as u32;
                    lengths[row] = norms.fieldnorm(number) as f32;
                }
            }
            segments.push(Segment { terms: segment.inverted_index(TERMS)?, rows, has_removed: segment.has_deletes() });
        }
        Ok(Keywords { segments, lengths: Lengths::new(&lengths) })
    }
}

impl Postings for Keywords {
    /// It has an entry for each segment.
    type List = Vec<Option<TermInfo>>;

    fn lengths(&self) -> &Lengths {
        &self.lengths
    }

    fn look_up(&self, term: &str) -> anyhow::Result<(Self::List, usize)> {
        let (term, mut list, mut count) = (Term::from_field_text(TERMS, term), Vec::new(), 0);
        for segment in &self.segments {
            let place = segment.terms.get_term_info(&term)?;
            match &place {
                // tantivy's own count includes removed chunks.
                Some(place) if segment.has_removed => segment.visit(place, &mut |_, _| count += 1)?,
                Some(place) => count += place.doc_freq as usize,
                None => {}
            }
            list.push(place);
        }
        Ok((list, count))
    }

    fn visit(&self, list: &Self::List, mut each: impl FnMut(usize, u32)) -> anyhow::Result<()> {
        let mut places = self.segments.iter().zip(list).filter_map(|(segment, place)| Some((segment, place.as_ref()?)));
        places.try_for_each(|(segment, place)| segment.visit(place, &mut each))
    }
}

impl Segment {
    fn visit(&self, place: &TermInfo, each: &mut impl FnMut(usize, u32)) -> anyhow::Result<()> {
        let mut postings = self.terms.read_block_postings_from_terminfo(place, IndexRecordOption::WithFreqs)?;
        let rows = self.rows.as_slice();
        while !postings.docs().is_empty() {
            for (number, times) in postings.docs().iter().zip(postings.freqs()) {
                if let Some(row) = rows.get(*number as usize).filter(|row| **row != NO_ROW) {
                    each(*row as usize, *times);
                }
            }
            postings.advance();
        }
        Ok(())
    }
}

/// Also returns the stamps of the documents in it.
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

fn update(index: &Index, held: &HashSet<i64>, store: &Store, volumes: &[Volume]) -> anyhow::Result<()> {
    let stamps: HashSet<_> = volumes.iter().map(|volume| volume.stamp).collect();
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
    for volume in volumes.iter().filter(|volume| !held.contains(&volume.stamp)) {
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
