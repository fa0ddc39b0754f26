//! Puts the words that OCR read where their scans were marked, and accounts for the scans that gave none.

use std::collections::{HashMap, HashSet};

use super::scan::{Kind, Scan, ScanId, replace_marks};
use super::worker::OcrText;
use super::{Caveat, ExtractError, Extracted, Parsed, Section};

/// A caveat names at most this many of the places that were hard to read.
const MOST_PLACES: usize = 20;

/// What became of a scan. One that has no outcome was left for want of OCR.
#[derive(Clone)]
pub enum Outcome {
    Read(OcrText),
    Failed,
    /// It was left for a later, thorough reading.
    Postponed,
    PastTheLimit,
}

/// Returns the file's text with its marks filled, or why it has none.
pub fn fill_in(parsed: Parsed, outcomes: &HashMap<ScanId, Outcome>) -> Result<Extracted, ExtractError> {
    let Parsed { mut extracted, scans } = parsed;
    if !scans.is_empty() {
        place_words(&mut extracted, &scans, outcomes);
        count_unread(&mut extracted, &scans, outcomes);
    }
    let has = |wanted: fn(&Caveat) -> bool| extracted.caveats.iter().any(wanted);
    if !extracted.sections.is_empty() {
        Ok(extracted)
    } else if extracted.wants_ocr() {
        Err(ExtractError::NeedsOcr)
    } else if has(|caveat| matches!(caveat, Caveat::HardToRead(_))) {
        Err(ExtractError::Illegible)
    } else if extracted.incomplete {
        Err(ExtractError::Damaged)
    } else if has(|caveat| matches!(caveat, Caveat::PicturesUnreadable(_))) {
        Err(ExtractError::OnlyUnreadablePictures)
    } else if extracted.is_image {
        Ok(extracted)
    } else {
        Err(ExtractError::Empty)
    }
}

/// Whether the file has any text besides the marks.
pub fn has_own_text(parsed: &Parsed) -> bool {
    let has_text = |section: &Section| !replace_marks(&section.text, |_| Some(String::new())).trim().is_empty();
    parsed.extracted.sections.iter().any(has_text)
}

fn place_words(extracted: &mut Extracted, scans: &[Scan], outcomes: &HashMap<ScanId, Outcome>) {
    let kinds: HashMap<ScanId, &Kind> = scans.iter().map(|scan| (scan.id, &scan.kind)).collect();
    let (mut placed, mut hard_places) = (HashSet::new(), Vec::new());
    for Section { place, text } in std::mem::take(&mut extracted.sections) {
        let mut is_hard = false;
        let mut words_of = |id: ScanId, is_in_table: bool| {
            let read = match outcomes.get(&id) {
                Some(Outcome::Read(words)) => words.clone(),
                _ => OcrText::default(),
            };
            let text = match kinds.get(&id)? {
                Kind::Page { real_text, .. } => with_missed_lines(read.text, real_text),
                _ if extracted.is_image => read.text,
                // A repeated picture, such as a logo on every slide, gives its words only once.
                _ if !placed.insert(id) => return Some(String::new()),
                _ => labelled(&read.text, is_in_table),
            };
            is_hard |= read.is_unsure;
            Some(text)
        };
        let mut filled = String::with_capacity(text.len());
        for line in text.lines() {
            let words = replace_marks(line, |id| words_of(id, line.contains('\t')));
            if line.is_empty() || !words.is_empty() {
                filled.extend([words.trim_end_matches('\n'), "\n"]);
            }
        }
        if is_hard && hard_places.len() < MOST_PLACES {
            hard_places.push(place.clone());
        }
        extracted.sections.extend(Section::new(place, &filled));
    }
    extracted.caveats.extend((!hard_places.is_empty()).then_some(Caveat::HardToRead(hard_places)));
}

/// Sets a picture's words apart from the document's own. In a table they must break neither the row nor the cell.
fn labelled(words: &str, is_in_table: bool) -> String {
    match words.trim() {
        "" => String::new(),
        words if is_in_table => format!("[Picture, by OCR: {}]", words.replace(['\n', '\t'], " ")),
        words => format!("[Picture, by OCR: {words}]"),
    }
}

/// Appends the lines of a scanned page's real text that OCR missed, as their font may not have been drawn.
fn with_missed_lines(mut recognised: String, real_text: &str) -> String {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let seen = squeezed(&recognised);
    for line in real_text.lines().filter(|line| !seen.contains(&squeezed(line))) {
        recognised.extend(["\n", line]);
    }
    recognised
}

fn count_unread(extracted: &mut Extracted, scans: &[Scan], outcomes: &HashMap<ScanId, Outcome>) {
    let (mut need_ocr, mut postponed, mut unreadable, mut past_the_limit) = (0, 0, 0, 0);
    let mut counted = HashSet::new();
    for scan in scans.iter().filter(|scan| counted.insert(scan.id)) {
        match (&scan.kind, outcomes.get(&scan.id)) {
            (_, Some(Outcome::Read(_))) => {}
            (_, Some(Outcome::Postponed)) => postponed += 1,
            (_, Some(Outcome::PastTheLimit)) => past_the_limit += 1,
            (Kind::Page { .. }, None) => extracted.pages_without_text += 1,
            (Kind::Page { .. }, Some(Outcome::Failed)) => extracted.incomplete = true,
            (_, Some(Outcome::Failed)) if extracted.is_image => extracted.incomplete = true,
            (Kind::Undecodable, _) | (_, Some(Outcome::Failed)) => unreadable += 1,
            (Kind::Icon, None) if !extracted.is_image => {}
            (Kind::Icon | Kind::Picture, None) => need_ocr += 1,
        }
    }
    let caveats = [
        (need_ocr, Caveat::PicturesNeedOcr(need_ocr)),
        (postponed, Caveat::PicturesPostponed(postponed)),
        (unreadable, Caveat::PicturesUnreadable(unreadable)),
        (past_the_limit, Caveat::TooManyPictures(past_the_limit)),
    ];
    extracted.caveats.extend(caveats.into_iter().filter(|(count, _)| *count > 0).map(|(_, caveat)| caveat));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::extract::Place;

    /// Fills in slides that have `#` where the one picture stands.
    fn fill(slides: &[&str], outcome: Option<Outcome>) -> Result<(Vec<String>, Vec<Caveat>), ExtractError> {
        let mut scan = Scan::picture(Vec::new());
        scan.kind = Kind::Picture;
        let outcomes = outcome.map(|outcome| (scan.id, outcome)).into_iter().collect();
        let section = |(n, text): (u32, &&str)| Section::new(Place::Slide(n), &text.replace('#', &scan.mark()));
        let parsed = Parsed::new((1..).zip(slides).filter_map(section), false);
        let Extracted { sections, caveats, .. } = fill_in(Parsed { scans: vec![scan], ..parsed }, &outcomes)?;
        Ok((sections.into_iter().map(|section| section.text).collect(), caveats))
    }

    fn read(text: &str, is_unsure: bool) -> Option<Outcome> {
        Some(Outcome::Read(OcrText { text: text.into(), is_unsure }))
    }

    #[test]
    fn words_are_labelled_and_told_once() {
        let texts = vec!["a\n[Picture, by OCR: x\ty\nz]".into(), "b\nc".into()];
        assert_eq!(fill(&["a\n#", "b\n#\nc", "#"], read("x\ty\nz\n", false)), Ok((texts, vec![])));
        let hard = vec![Caveat::HardToRead(vec![Place::Slide(1)])];
        assert_eq!(
            fill(&["a\t#\tb"], read("x\ty\nz\n", true)),
            Ok((vec!["a\t[Picture, by OCR: x y z]\tb".into()], hard))
        );
    }

    #[test]
    fn a_picture_without_words_is_accounted_for() {
        let cases = [
            (None, Caveat::PicturesNeedOcr(1), ExtractError::NeedsOcr),
            (Some(Outcome::Failed), Caveat::PicturesUnreadable(1), ExtractError::OnlyUnreadablePictures),
            (read("", true), Caveat::HardToRead(vec![Place::Slide(1)]), ExtractError::Illegible),
        ];
        for (outcome, caveat, error) in cases {
            assert_eq!(fill(&["a\n#", "#"], outcome.clone()), Ok((vec!["a".into()], vec![caveat])));
            assert_eq!(fill(&["#"], outcome), Err(error));
        }
        assert_eq!(fill(&["#"], read("", false)), Err(ExtractError::Empty));
    }
}
