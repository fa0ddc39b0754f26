//! Finds the places where two long texts differ, in linear time.
//!
//! The texts are walked side by side. From each difference the search goes outwards to the nearest stretch that both
//! have, and the walk goes on from there. The search costs as much as it skips. The result need not be the shortest
//! diff, which would cost the square.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Instant;

/// The numbers of bytes that must agree for a difference to be over. What one leaves is searched again with the next.
/// The long ones come first, as a short one would match a record of a list with its neighbour.
const ANCHORS: [usize; 3] = [1024, 128, 24];
/// The distance up to which the search remembers every stretch. Beyond it, one in `STRIDE` is enough and saves memory.
const NEAR: usize = 1024;
const STRIDE: usize = 16;

/// A range of the old text, and the range of the new one that takes its place.
type Place = [Range<usize>; 2];

/// Returns the byte ranges that differ, in order: those of the old text, and as many of the new. Where something was
/// only put in or taken out, the other side's range is empty. A range may end within a character.
pub fn places(old: &[u8], new: &[u8], deadline: Instant) -> [Vec<Range<usize>>; 2] {
    let mut found = vec![[0..old.len(), 0..new.len()]];
    for anchor in ANCHORS {
        found = found.into_iter().flat_map(|place| narrowed(old, new, place, anchor, deadline)).collect();
    }
    [0, 1].map(|side| found.iter().map(|place| place[side].clone()).collect())
}

/// Returns the parts of a place that differ, which have at least `anchor` equal bytes between them.
fn narrowed(old: &[u8], new: &[u8], [of_old, of_new]: Place, anchor: usize, deadline: Instant) -> Vec<Place> {
    let start = shared_start(&old[of_old.clone()], &new[of_new.clone()]);
    let (mut in_old, mut in_new) = (of_old.start + start, of_new.start + start);
    let end = shared_end(&old[in_old..of_old.end], &new[in_new..of_new.end]);
    let (old, new, mut found) = (&old[..of_old.end - end], &new[..of_new.end - end], Vec::new());
    while in_old < old.len() || in_new < new.len() {
        let (old, new) = (&old[in_old..], &new[in_new..]);
        let (removed, added) = next_anchor(old, new, anchor, deadline).unwrap_or((old.len(), new.len()));
        let early = shared_end(&old[..removed], &new[..added]);
        found.push([in_old..in_old + removed - early, in_new..in_new + added - early]);
        let same = shared_start(&old[removed..], &new[added..]);
        (in_old, in_new) = (in_old + removed + same, in_new + added + same);
    }
    found
}

/// Returns where the nearest stretch of that length which both texts have begins in each. A long search stops at the
/// deadline.
fn next_anchor(old: &[u8], new: &[u8], length: usize, deadline: Instant) -> Option<(usize, usize)> {
    let (mut old_hashes, mut new_hashes) = (hashes(old, length), hashes(new, length));
    let (mut seen_in_old, mut seen_in_new) = (HashMap::new(), HashMap::new());
    // A stretch is of no use where the other text is too short to have it.
    old.len().min(new.len()).checked_sub(length)?;
    for at in 0..old.len().max(new.len()) {
        let (of_old, of_new) = (old_hashes.next(), new_hashes.next());
        let candidates = [
            (of_old.is_some() && of_old == of_new).then_some((at, at)),
            of_new.and_then(|hash| Some((*seen_in_old.get(&hash)?, at))),
            of_old.and_then(|hash| Some((at, *seen_in_new.get(&hash)?))),
        ];
        let agree = |&(in_old, in_new): &(usize, usize)| old[in_old..][..length] == new[in_new..][..length];
        if let Some(anchor) = candidates.into_iter().flatten().find(agree) {
            return Some(anchor);
        }
        if at < NEAR || at % STRIDE == 0 {
            for (hash, seen) in [(of_old, &mut seen_in_old), (of_new, &mut seen_in_new)] {
                if let Some(hash) = hash {
                    seen.entry(hash).or_insert(at);
                }
            }
        }
        if (at + 1) % NEAR == 0 && Instant::now() > deadline {
            break;
        }
    }
    None
}

/// Returns the hash of each stretch of that length, from the first on. Each is made from the one before it.
fn hashes(text: &[u8], length: usize) -> impl Iterator<Item = u64> {
    const BASE: u64 = 0x0100_0000_01b3;
    let weight_of_oldest = BASE.wrapping_pow(length as u32);
    let roll = move |hash: &mut u64, at: usize| {
        let oldest = at.checked_sub(length).map_or(0, |at| u64::from(text[at]).wrapping_mul(weight_of_oldest));
        *hash = hash.wrapping_mul(BASE).wrapping_add(text[at].into()).wrapping_sub(oldest);
        Some(*hash)
    };
    (0..text.len()).scan(0, roll).skip(length - 1)
}

fn shared_start(old: &[u8], new: &[u8]) -> usize {
    old.iter().zip(new).take_while(|(old, new)| old == new).count()
}

fn shared_end(old: &[u8], new: &[u8]) -> usize {
    old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn noise(length: usize, seed: u64) -> Vec<u8> {
        let mut random = fastrand::Rng::with_seed(seed);
        (0..length).map(|_| random.u8(b'a'..=b'z')).collect()
    }

    fn find(old: &[u8], new: &[u8]) -> [Vec<Range<usize>>; 2] {
        places(old, new, Instant::now() + Duration::from_secs(600))
    }

    #[test]
    fn the_texts_are_matched_again_after_a_long_insertion() {
        let old = noise(9000, 1);
        let new = [&old[..100], &noise(5003, 2).to_ascii_uppercase(), &old[100..8000], b"!", &old[8010..]].concat();
        assert_eq!(find(&old, &new), [[100..100, 8000..8010], [100..5103, 13_003..13_004]]);
    }

    #[test]
    fn a_record_that_is_put_into_a_list_does_not_shift_the_others() {
        let record = |id| format!(r#"{{"id":{id},"status":"waiting for the customer's payment","currency":"CNY"}},"#);
        let old: String = (1000..1300).map(record).collect();
        let new = old.replace(&record(1010), &(record(7) + &record(1010))).replace("1250", "1x50");
        let [_, found] = find(old.as_bytes(), new.as_bytes());
        assert_eq!(found.iter().map(Range::len).collect::<Vec<_>>(), [record(7).len(), 1]);
    }

    /// At this length, a search that costs the square would take hours.
    #[test]
    fn the_largest_file_is_compared_however_much_of_it_differs() {
        let old = noise(500_000, 1);
        let mut new = old.clone();
        new.iter_mut().step_by(50).for_each(|byte| *byte = b'!');
        assert_eq!(find(&old, &new)[1], (0..10_000).map(|at| at * 50..at * 50 + 1).collect::<Vec<_>>());
        assert_eq!(find(&old, &old.to_ascii_uppercase()).map(|places| places.len()), [1, 1]);
    }
}
