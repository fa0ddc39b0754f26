//! Sketches: vectors at one bit for each dimension, from which cosines are estimated to about 0.05.
//!
//! They are an eighth of the stored vectors' size, so a search of a large library reads them all, and then only the
//! most promising vectors. A bit says on which side of the library's centre the vector lies. The origin would not do,
//! as some models put all their vectors in one narrow cone.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, u64x8};

use super::vectors::{Piece, Probe, pieces};

const WORD: usize = u64::BITS as usize;
/// Sketches lie in blocks of this many, word by word, so that one instruction can work on a word of each.
const LANES: usize = 8;

/// The mean of some of a library's vectors.
pub struct Centre {
    values: Vec<f32>,
    probe: Probe,
    squared_length: f32,
}

impl Centre {
    pub fn of<'a>(sample: impl Iterator<Item = Piece<'a>>, dimensions: usize) -> Centre {
        let (mut values, mut count) = (vec![0.0; dimensions], 0);
        for piece in sample {
            values.iter_mut().zip(piece.steps).for_each(|(sum, step)| *sum += f32::from(*step as i8) * piece.scale);
            count += 1;
        }
        values.iter_mut().for_each(|sum| *sum /= count.max(1) as f32);
        Centre { probe: Probe::new(&values), squared_length: dot(&values, &values), values }
    }
}

/// The sketches of one document's chunks, from the first up to the last that has been sketched.
#[derive(Default)]
pub struct Sketches {
    signs: Vec<[u64; LANES]>,
    /// There is one for each block.
    factors: Vec<Factors>,
    /// Where each chunk's pieces end.
    ends: Vec<u32>,
}

/// What an estimate needs to know of a block's vectors besides their signs.
#[derive(Default)]
struct Factors {
    /// What one sign stands for.
    scales: [f32; LANES],
    /// The product of the centre with the vector's difference from it.
    offsets: [f32; LANES],
}

impl Sketches {
    pub fn chunks(&self) -> usize {
        self.ends.len()
    }

    /// Adds a chunk, given its packed vectors, which are of length 1.
    pub fn push(&mut self, packed: &[u8], centre: &Centre) {
        let (dimensions, mut end) = (centre.values.len(), self.ends.last().map_or(0, |end| *end as usize));
        let words = dimensions.div_ceil(WORD);
        for piece in pieces(packed, dimensions) {
            let (block, lane) = (end / LANES, end % LANES);
            self.signs.resize((block + 1) * words, [0; LANES]);
            self.factors.resize_with(block + 1, Factors::default);
            let is_above = |(step, middle): (&u8, &f32)| f32::from(*step as i8) * piece.scale > *middle;
            let parts = piece.steps.chunks(WORD).zip(centre.values.chunks(WORD));
            for (signs, (steps, middles)) in self.signs[block * words..].iter_mut().zip(parts) {
                signs[lane] = word(steps.iter().zip(middles).map(is_above));
            }
            let along = centre.probe.product(piece);
            let variance = (1.0 - 2.0 * along + centre.squared_length).max(0.0) / dimensions as f32;
            // This scale leaves the estimate without bias if the differences are normally distributed.
            self.factors[block].scales[lane] = (variance * std::f32::consts::FRAC_PI_2).sqrt();
            self.factors[block].offsets[lane] = along - centre.squared_length;
            end += 1;
        }
        self.ends.push(end as u32);
    }

    /// Writes, for each chunk, the estimated cosine of its nearest piece. It is always above zero, as a rough guess
    /// must not rule a chunk out while there is room for it.
    pub fn estimate(&self, question: &SketchProbe, estimates: &mut [Option<f32>]) {
        let by_piece = dispatch!(Level::new(), simd => self.estimate_pieces(simd, question));
        let mut start = 0;
        for (estimate, end) in estimates.iter_mut().zip(&self.ends) {
            let pieces = &by_piece.as_flattened()[std::mem::replace(&mut start, *end as usize)..*end as usize];
            let nearest = pieces.iter().fold(f32::MIN_POSITIVE, |most, one| if *one > most { *one } else { most });
            *estimate = (!pieces.is_empty()).then_some(nearest);
        }
    }

    #[inline(always)]
    fn estimate_pieces<S: Simd>(&self, simd: S, question: &SketchProbe) -> Vec<[f32; LANES]> {
        let mut estimates = vec![[0.0; LANES]; self.factors.len()];
        let blocks = self.signs.chunks(question.words.len().max(1)).zip(&self.factors);
        for (estimate, (signs, Factors { scales, offsets })) in estimates.iter_mut().zip(blocks) {
            let (scales, offsets) = (f32x8::from_slice(simd, scales), f32x8::from_slice(simd, offsets));
            (question.products(simd, signs) * scales + offsets + question.offset).store_slice(estimate);
        }
        estimates
    }
}

/// A question's difference from the centre, with each dimension rounded to -3, -1, 1 or 3.
pub struct SketchProbe {
    /// Which dimensions are positive, and which are large.
    words: Vec<(u64, u64)>,
    /// The sum of the rounded dimensions' sizes.
    weight: f32,
    scale: f32,
    /// The product of the question with the centre.
    offset: f32,
}

impl SketchProbe {
    pub fn new(vector: &[f32], centre: &Centre) -> SketchProbe {
        let differences: Vec<f32> = vector.iter().zip(&centre.values).map(|(value, middle)| value - middle).collect();
        let squared_length = dot(&differences, &differences);
        let is_large = |difference: &f32| difference * difference * vector.len() as f32 > squared_length;
        let size = |difference: &f32| if is_large(difference) { 3.0 } else { 1.0 };
        let words = |part: &[f32]| (word(part.iter().map(|value| *value > 0.0)), word(part.iter().map(is_large)));
        let along: f32 = differences.iter().map(|difference| difference.abs() * size(difference)).sum();
        SketchProbe {
            words: differences.chunks(WORD).map(words).collect(),
            weight: differences.iter().map(size).sum(),
            scale: squared_length / along.max(f32::MIN_POSITIVE),
            offset: dot(vector, &centre.values),
        }
    }

    /// The products with the vectors of 1 and -1 that have a block's signs.
    #[inline(always)]
    fn products<S: Simd>(&self, simd: S, signs: &[[u64; LANES]]) -> f32x8<S> {
        let mut opposed = u64x8::splat(simd, 0);
        for ((positive, large), theirs) in self.words.iter().zip(signs) {
            let differing = u64x8::from_slice(simd, theirs) ^ *positive;
            opposed += differing.count_ones() + ((differing & *large).count_ones() << 1);
        }
        let (low, high) = opposed.split();
        let opposed = simd.cvt_f32_i32x8(simd.narrow_u64x4(low, high).bitcast());
        (f32x8::splat(simd, self.weight) - opposed * 2.0) * self.scale
    }
}

fn word(bits: impl Iterator<Item = bool>) -> u64 {
    bits.fold(0, |word, bit| word << 1 | u64::from(bit))
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::vectors::pack;

    #[test]
    fn estimates_are_near_the_cosines_also_within_a_narrow_cone() {
        for (dimensions, common, tolerance) in [(384, 0.0, 0.2), (384, 0.6, 0.07), (300, 0.0, 0.22)] {
            let mut random = fastrand::Rng::with_seed(1);
            let mut noise = || (0..dimensions).map(|_| random.f32() + random.f32() - 1.0).collect::<Vec<_>>();
            let topic = noise();
            // The vectors share more and more with the question.
            let mut vector = |share: f32| {
                let values = noise().into_iter().zip(&topic).map(|(own, shared)| own * (1.0 - share) + shared * share);
                let values: Vec<_> = values.map(|value| value + common).collect();
                let length = dot(&values, &values).sqrt();
                values.into_iter().map(|value| value / length).collect::<Vec<_>>()
            };
            let question = vector(1.0);
            let mut chunks: Vec<_> = (0..200).map(|at| pack(&[vector(0.0), vector(at as f32 / 200.0)])).collect();
            let centre = Centre::of(chunks.iter().flat_map(|chunk| pieces(chunk, dimensions).next()), dimensions);
            chunks.insert(1, Vec::new());
            let (mut sketches, mut estimates) = (Sketches::default(), vec![None; chunks.len()]);
            chunks.iter().for_each(|chunk| sketches.push(chunk, &centre));
            sketches.estimate(&SketchProbe::new(&question, &centre), &mut estimates);

            assert_eq!((estimates.len(), estimates.remove(1), chunks.remove(1)), (201, None, Vec::new()));
            for (chunk, estimate) in chunks.iter().zip(estimates) {
                let (cosine, estimate) = (Probe::new(&question).similarity(chunk).unwrap(), estimate.unwrap());
                assert!((cosine.max(0.0) - estimate).abs() < tolerance, "{dimensions} {common}: {cosine} {estimate}");
            }
        }
    }
}
