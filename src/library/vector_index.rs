//! One crew's vectors in memory, with their sketches once a search has needed those.

use std::collections::HashMap;

use rayon::prelude::*;

use super::BATCH;
use super::crew_index::Rows;
use super::sketch::{Centre, SketchProbe, Sketches};
use super::vectors::{Probe, Vectors, pieces};
use crate::store::{self, IndexedDocument, Store};

/// About how many vectors the centre is the mean of.
const SAMPLE: usize = 1000;

/// The vectors that one model made of a crew's chunks, for exact and estimated cosines.
#[derive(Default)]
pub struct VectorIndex {
    model: String,
    // Both are keyed by the documents' stamps.
    vectors: HashMap<i64, Vectors>,
    sketches: HashMap<i64, Sketches>,
    /// The centre of the sketches, and how many chunks had vectors when it was found.
    centre: Option<(Centre, usize)>,
}

impl VectorIndex {
    pub fn keep_only(&mut self, indexed_documents: &[IndexedDocument]) {
        self.vectors = indexed_documents.iter().filter_map(|volume| self.vectors.remove_entry(&volume.stamp)).collect();
        self.sketches =
            indexed_documents.iter().filter_map(|volume| self.sketches.remove_entry(&volume.stamp)).collect();
    }

    /// Loads the vectors of this model that are not in memory yet.
    pub fn load(&mut self, store: &Store, rows: &Rows, model: &str) -> store::Result<()> {
        if self.model != model {
            *self = VectorIndex { model: model.to_owned(), ..VectorIndex::default() };
        }
        for (volume, _) in rows.indexed_documents() {
            load_new(self.vectors.entry(volume.stamp).or_default(), store, volume, model)?;
        }
        Ok(())
    }

    /// The cosine of a row's nearest piece, if it has vectors yet.
    pub fn cosine(&self, rows: &Rows, row: usize, probe: &Probe) -> Option<f32> {
        probe.similarity(self.packed(rows, row))
    }

    /// Estimates `cosine` for every row, from the sketches.
    pub fn estimates(&mut self, rows: &Rows, question: &[f32]) -> Vec<Option<f32>> {
        let held: usize = self.vectors.values().map(Vectors::chunks).sum();
        // Any centre gives sound estimates, but one that the library has outgrown gives rougher ones.
        let (centre, found_at) = self.centre.take().filter(|(_, then)| held <= 2 * then).unwrap_or_else(|| {
            self.sketches.clear();
            let sample = rows.all().step_by((held / SAMPLE).max(1));
            let sample = sample.filter_map(|row| pieces(self.packed(rows, row), question.len()).next());
            (Centre::of(sample, question.len()), held)
        });
        for (volume, _) in rows.indexed_documents() {
            let vectors = self.vectors.entry(volume.stamp).or_default();
            let sketches = self.sketches.entry(volume.stamp).or_default();
            (sketches.chunks()..vectors.chunks()).for_each(|number| sketches.push(vectors.of_chunk(number), &centre));
        }
        let (probe, mut estimates) = (SketchProbe::new(question, &centre), vec![None; rows.all().len()]);
        let mut rest = estimates.as_mut_slice();
        let parts = rows
            .indexed_documents()
            .iter()
            .filter_map(|(volume, rows)| rest.split_off_mut(..rows.len()).zip(self.sketches.get(&volume.stamp)));
        parts.collect::<Vec<_>>().into_par_iter().for_each(|(part, sketches)| sketches.estimate(&probe, part));
        self.centre = Some((centre, found_at));
        estimates
    }

    fn packed(&self, rows: &Rows, row: usize) -> &[u8] {
        let (volume, number) = rows.locate(row);
        self.vectors.get(&volume.stamp).map_or(&[], |vectors| vectors.of_chunk(number))
    }
}

fn load_new(vectors: &mut Vectors, store: &Store, volume: &IndexedDocument, model: &str) -> store::Result<()> {
    while vectors.chunks() < volume.chunks {
        let wanted = vectors.chunks()..volume.chunks.min(vectors.chunks() + BATCH);
        for (number, packed) in store.vectors(volume.document, wanted.clone(), model)? {
            if number == vectors.chunks() {
                vectors.push(&packed);
            }
        }
        if vectors.chunks() < wanted.end {
            break;
        }
    }
    Ok(())
}
