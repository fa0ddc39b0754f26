//! The learned stage's numbers, as a sorted table that is searched where it lies in the binary and so takes no memory.

use std::sync::LazyLock;

/// A feature's hash (4 bytes), a class (1) and a weight (2), all big-endian, so that rows sort as bytes.
pub type Row = [u8; 7];

/// A weight is stored as a whole number of these.
const UNIT: f32 = 1.0 / 512.0;

pub static BUILT_IN: LazyLock<Weights<'static>> =
    LazyLock::new(|| Weights::read(include_bytes!("../../../../skills/learned/weights.bin")));

/// The hash of something that a message can have, such as a pair of characters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Feature(u32);

/// Features of a message, each with how much of it the message has.
pub type Features = Vec<(Feature, f32)>;

/// A weights file: one line that says what it was trained on and names the classes, and then the rows.
#[derive(Clone, Copy)]
pub struct Weights<'a> {
    heading: &'a str,
    rows: &'a [Row],
}

impl Feature {
    /// Hashes the parts by FNV-1a, which unlike the standard hasher is the same in every build.
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a str>) -> Feature {
        let bytes = parts.into_iter().flat_map(|part| part.bytes().chain([0]));
        Feature(bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)))
    }

    pub fn row(self, class: usize, weight: f32) -> Row {
        let ([a, b, c, d], [high, low]) = (self.0.to_be_bytes(), ((weight / UNIT).round() as i16).to_be_bytes());
        [a, b, c, d, class as u8, high, low]
    }
}

impl<'a> Weights<'a> {
    pub fn read(file: &'a [u8]) -> Weights<'a> {
        let mut parts = file.splitn(2, |byte| *byte == b'\n');
        let heading = str::from_utf8(parts.next().unwrap_or_default()).unwrap_or_default();
        Weights { heading, rows: parts.next().unwrap_or_default().as_chunks().0 }
    }

    pub fn write(messages_digest: &str, model_id: &str, classes: &[String], mut rows: Vec<Row>) -> Vec<u8> {
        rows.sort_unstable();
        [format!("{messages_digest}\t{model_id}\t{}\n", classes.join("\t")).as_bytes(), rows.as_flattened()].concat()
    }

    #[cfg(test)]
    pub fn messages_digest(&self) -> Option<&'a str> {
        self.heading.split('\t').next()
    }

    /// The embedding model whose vectors the weights fit.
    pub fn model_id(&self) -> Option<&'a str> {
        self.heading.split('\t').nth(1)
    }

    /// The classes' names, in the order of their numbers.
    pub fn classes(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.heading.split('\t').skip(2)
    }

    /// Returns the classes that have a weight for this feature, with the weights.
    pub fn of(&self, feature: Feature) -> impl Iterator<Item = (usize, f32)> + use<'a> {
        let hash = |row: &Row| u32::from_be_bytes([row[0], row[1], row[2], row[3]]);
        let rows = &self.rows[self.rows.partition_point(|row| hash(row) < feature.0)..];
        let rows = rows.iter().take_while(move |row| hash(row) == feature.0);
        rows.map(|row| (usize::from(row[4]), f32::from(i16::from_be_bytes([row[5], row[6]])) * UNIT))
    }

    /// Returns the probability of each of so many classes.
    pub fn probabilities(&self, features: &Features, classes: usize) -> Vec<f32> {
        let mut scores = vec![0.0; classes];
        for (feature, amount) in features {
            for (class, weight) in self.of(*feature).filter(|(class, _)| *class < classes) {
                scores[class] += weight * amount;
            }
        }
        softmax(&mut scores);
        scores
    }
}

pub fn softmax(scores: &mut [f32]) {
    let most = scores.iter().copied().fold(f32::MIN, f32::max);
    scores.iter_mut().for_each(|score| *score = (*score - most).exp());
    let sum: f32 = scores.iter().sum();
    scores.iter_mut().for_each(|score| *score /= sum);
}
