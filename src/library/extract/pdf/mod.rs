//! Reads the text of a PDF page by page, and finds the pages that are only pictures.

mod fields;
mod figures;
mod frame;
mod grid;
mod order;
mod page;
mod piece;
mod rows;
mod rules;
mod strikes;
mod tables;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use pdf_extract::{Document, PlainTextOutput, output_doc_page};
use pdf_oxide::PdfDocument;

use super::{ExtractError, Limit, Parsed, Place, Section, limits};

/// A scanned page may have this many letters of real text: a page number, or the scanner's advertisement.
const STAMP_LETTERS: usize = 60;
/// A page without text that takes more than this to draw probably has its letters as outlines.
const BLANK_PAGE_BYTES: usize = 4 << 10;

#[derive(Default)]
struct Page {
    /// The page's text. It is absent if reading it failed.
    text: Option<String>,
    is_scanned: bool,
}

pub fn read(bytes: &[u8]) -> Result<Parsed, ExtractError> {
    let mut pages = catch_unwind(|| first_reading(bytes)).unwrap_or(Ok(Vec::new()))?;
    let has_text = pages.iter().any(Page::has_text);
    if !has_text || pages.iter().any(|page| page.text.is_none()) {
        match catch_unwind(|| open_for_second_reading(bytes)).unwrap_or(Err(ExtractError::Damaged)) {
            Ok(document) => fill_gaps(&document, &mut pages)?,
            Err(error) if !has_text && !pages.iter().any(|page| page.is_scanned) => return Err(error),
            Err(_) => {}
        }
    }
    if pages.is_empty() {
        return Err(ExtractError::Damaged);
    }
    let is_cut = !bytes.windows(5).rev().take(64 << 10).any(|window| window == b"%%EOF");
    let numbered = || (1..).zip(&pages);
    let sections = numbered().filter_map(|(number, page)| Section::new(Place::Page(number), page.text.as_ref()?));
    let scanned = numbered().filter(|(_, page)| page.is_scanned).map(|(number, _)| number).collect();
    let incomplete = is_cut || pages.iter().any(|page| page.text.is_none() && !page.is_scanned);
    Ok(Parsed::new(sections, incomplete).with_scanned_pages(bytes, scanned))
}

impl Page {
    fn has_text(&self) -> bool {
        self.text.as_ref().is_some_and(|text| !text.trim().is_empty())
    }
}

/// Reads the pages with pdf_oxide. Returns none if the file did not open.
fn first_reading(bytes: &[u8]) -> Result<Vec<Page>, ExtractError> {
    let Ok(document) = PdfDocument::from_bytes(bytes.to_vec()) else { return Ok(Vec::new()) };
    if !document.is_authenticated() {
        return Err(ExtractError::Locked);
    }
    let count = document.page_count().unwrap_or_default();
    Limit::Pages.check(count <= limits::PAGES)?;
    let text_bytes = AtomicUsize::new(0);
    let read_run = |indices: Range<usize>| -> Result<Vec<Page>, ExtractError> {
        let read_counted = |index| {
            let page = read_page(&document, index);
            let length = page.text.as_ref().map_or(0, String::len);
            Limit::Text.check(text_bytes.fetch_add(length, Ordering::Relaxed) <= limits::TEXT_BYTES).map(|()| page)
        };
        indices.map(read_counted).collect()
    };
    // For the first page pdf_oxide surveys the whole file, which every thread would do for itself.
    let mut pages = read_run(0..count.min(1))?;
    let run_length = count.div_ceil(limits::threads()).max(1);
    thread::scope(|scope| {
        let start = |first: usize| scope.spawn(move || read_run(first..count.min(first + run_length)));
        for run in (1..count).step_by(run_length).map(start).collect::<Vec<_>>() {
            pages.extend(run.join().unwrap_or(Err(ExtractError::Damaged))?);
        }
        Ok(pages)
    })
}

fn read_page(document: &PdfDocument, index: usize) -> Page {
    let text = catch_unwind(AssertUnwindSafe(|| page::text(document, index))).unwrap_or_default();
    let check = || is_scanned(document, index, text.as_deref().unwrap_or_default());
    Page { is_scanned: catch_unwind(AssertUnwindSafe(check)).unwrap_or_default(), text }
}

fn is_scanned(document: &PdfDocument, index: usize, text: &str) -> bool {
    let letters = text.chars().filter(|letter| letter.is_alphanumeric()).take(STAMP_LETTERS + 1).count();
    if letters > STAMP_LETTERS {
        return false;
    }
    let pictures = document.page_image_handles(index).unwrap_or_default();
    if letters == 0 {
        return !pictures.is_empty()
            || document.get_page_content_data(index).is_ok_and(|drawing| drawing.len() > BLANK_PAGE_BYTES);
    }
    let covered: f32 = pictures.iter().map(|picture| (picture.bbox.width * picture.bbox.height).abs()).sum();
    let page = document.get_page_media_box(index);
    page.is_ok_and(|(left, bottom, right, top)| covered > ((right - left) * (top - bottom)).abs() / 3.0)
}

fn open_for_second_reading(bytes: &[u8]) -> Result<Document, ExtractError> {
    let mut document = Document::load_mem(bytes).map_err(|_| ExtractError::Damaged)?;
    if document.is_encrypted() {
        document.decrypt("").map_err(|_| ExtractError::Locked)?;
    }
    Ok(document)
}

fn fill_gaps(document: &Document, pages: &mut Vec<Page>) -> Result<(), ExtractError> {
    let count = document.get_pages().len().max(pages.len());
    Limit::Pages.check(count <= limits::PAGES)?;
    pages.resize_with(count, Page::default);
    for (number, page) in (1..).zip(pages).filter(|(_, page)| !page.has_text()) {
        let mut text = String::new();
        let read = || output_doc_page(document, &mut PlainTextOutput::new(&mut text), number).is_ok();
        if !page.is_scanned && catch_unwind(AssertUnwindSafe(read)).unwrap_or_default() {
            page.text = Some(text);
        }
    }
    Ok(())
}
