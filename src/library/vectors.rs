//! Stores vectors at one byte for each dimension, and computes cosines with them. They take a quarter of the space, and
//! the cosines are good to about 0.002.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x32, i32x16, u8x32};

/// Packs a chunk's vectors for storage. Each is a little-endian `f32` scale and then its dimensions as `i8`.
pub fn pack(pieces: &[Vec<f32>]) -> Vec<u8> {
    let mut packed = Vec::new();
    for piece in pieces {
        let (scale, steps) = quantise(piece, i8::MAX.into());
        packed.extend(scale.to_le_bytes());
        packed.extend(steps.map(|step| step as u8));
    }
    packed
}

/// One stored vector.
#[derive(Clone, Copy)]
pub struct Piece<'a> {
    pub scale: f32,
    pub steps: &'a [u8],
}

/// The vectors that `pack` made of a chunk.
pub fn pieces(packed: &[u8], dimensions: usize) -> impl Iterator<Item = Piece<'_>> {
    let pieces = packed.chunks_exact(size_of::<f32>() + dimensions).filter_map(<[u8]>::split_first_chunk);
    pieces.map(|(scale, steps)| Piece { scale: f32::from_le_bytes(*scale), steps })
}

fn quantise(vector: &[f32], most: i16) -> (f32, impl Iterator<Item = i16>) {
    let scale = vector.iter().fold(f32::MIN_POSITIVE, |most, value| value.abs().max(most)) / f32::from(most);
    (scale, vector.iter().map(move |value| (value / scale).round() as i16))
}

/// A question's vector, rounded to integers for comparing with stored vectors.
pub struct Probe {
    scale: f32,
    steps: Vec<i16>,
}

impl Probe {
    /// The largest rounded value. It is small enough that no sum overflows below 16,000 dimensions.
    const MOST_STEPS: i16 = 1023;

    pub fn new(vector: &[f32]) -> Probe {
        let (scale, steps) = quantise(vector, Self::MOST_STEPS);
        Probe { scale, steps: steps.collect() }
    }

    /// The cosine of a chunk's nearest piece, if it has any.
    pub fn similarity(&self, packed: &[u8]) -> Option<f32> {
        pieces(packed, self.steps.len()).map(|piece| self.product(piece)).reduce(f32::max)
    }

    pub fn product(&self, piece: Piece) -> f32 {
        let steps = dispatch!(Level::new(), simd => dot(simd, &self.steps, piece.steps));
        steps as f32 * piece.scale * self.scale
    }
}

/// Computes the dot product with stored steps. The release profile vectorises nothing by itself, so this says how.
#[inline(always)]
fn dot<S: Simd>(simd: S, ours: &[i16], theirs: &[u8]) -> i32 {
    let ((our_blocks, our_rest), (their_blocks, their_rest)) = (ours.as_chunks::<32>(), theirs.as_chunks::<32>());
    let mut sums = i32x16::splat(simd, 0);
    for (ours, theirs) in our_blocks.iter().zip(their_blocks) {
        let (low, high) = simd.widen_i8x32(u8x32::from_slice(simd, theirs).bitcast());
        sums += simd.pairwise_dot_product_i16x32(i16x32::from_slice(simd, ours), low.combine(high));
    }
    let rest = our_rest.iter().zip(their_rest).map(|(ours, theirs)| i32::from(*ours) * i32::from(*theirs as i8));
    sums.reduce_sum() + rest.sum::<i32>()
}

/// The packed vectors of one document's chunks, from the first up to the last that has been loaded.
#[derive(Default)]
pub struct Vectors {
    packed: Vec<u8>,
    ends: Vec<usize>,
}

impl Vectors {
    pub fn chunks(&self) -> usize {
        self.ends.len()
    }

    pub fn push(&mut self, packed: &[u8]) {
        self.packed.extend_from_slice(packed);
        self.ends.push(self.packed.len());
    }

    /// The packed vectors of the chunk of this number, or nothing if it has none yet.
    pub fn of_chunk(&self, number: usize) -> &[u8] {
        let Some(end) = self.ends.get(number) else { return &[] };
        &self.packed[number.checked_sub(1).map_or(0, |before| self.ends[before])..*end]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dot_product_is_exact_at_any_length() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in [0, 5, 32, 50, 384] {
            let ours: Vec<_> = (0..length).map(|_| random.i16(-Probe::MOST_STEPS..=Probe::MOST_STEPS)).collect();
            let theirs: Vec<_> = (0..length).map(|_| random.u8(..)).collect();
            let expected: i32 = ours.iter().zip(&theirs).map(|(a, b)| i32::from(*a) * i32::from(*b as i8)).sum();
            assert_eq!(dispatch!(Level::new(), simd => dot(simd, &ours, &theirs)), expected);
        }
    }

    #[test]
    fn a_chunk_has_the_cosine_of_its_nearest_piece() {
        let mut random = fastrand::Rng::with_seed(1);
        let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let [question, first, second] = [(); 3].map(|()| {
            let vector: Vec<_> = (0..384).map(|_| random.f32() - 0.5).collect();
            vector.iter().map(|value| value / dot(&vector, &vector).sqrt()).collect::<Vec<_>>()
        });
        let expected = dot(&question, &first).max(dot(&question, &second));
        let mut vectors = Vectors::default();
        for pieces in [vec![first.clone(), second], vec![], vec![first, question.clone()]] {
            vectors.push(&pack(&pieces));
        }
        let found: Vec<_> = (0..4).map(|chunk| Probe::new(&question).similarity(vectors.of_chunk(chunk))).collect();
        assert!((found[0].unwrap() - expected).abs() < 0.002 && (found[2].unwrap() - 1.0).abs() < 0.002, "{found:?}");
        assert_eq!([found[1], found[3]], [None, None]);
    }
}
