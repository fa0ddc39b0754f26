//! Stores vectors at one byte for each dimension, and computes cosines with them. They take a quarter of the space, and
//! the cosines are good to about 0.002.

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
        self.dot(piece.steps) as f32 * piece.scale * self.scale
    }

    fn dot(&self, steps: &[u8]) -> i32 {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            /// The same code, which runs over twice as fast with the wider instructions.
            #[target_feature(enable = "avx2")]
            fn wide_dot(probe: &Probe, steps: &[u8]) -> i32 {
                probe.plain_dot(steps)
            }
            // SAFETY: the processor has AVX2.
            return unsafe { wide_dot(self, steps) };
        }
        self.plain_dot(steps)
    }

    /// Computes the dot product in integers, which the compiler may add in any order and so vectorises.
    #[inline(always)]
    fn plain_dot(&self, steps: &[u8]) -> i32 {
        self.steps.iter().zip(steps).map(|(ours, theirs)| i32::from(*ours) * i32::from(*theirs as i8)).sum()
    }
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
