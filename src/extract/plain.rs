//! Text files and web pages.

use std::path::Path;

use html2text::render::TrivialDecorator;
use regex_lite::Regex;

use super::format::ending;
use super::{ExtractError, Limit, Parsed, Place, Section, limits};
use crate::encoding::{Decoded, decode};

/// Wide enough that paragraphs stay whole.
const PAGE_COLUMNS: usize = 4000;

pub fn read(path: &Path, bytes: &[u8]) -> Result<Parsed, ExtractError> {
    // The opening alone settles a film or an archive, without the cost of decoding it all.
    let opening = decode(&bytes[..bytes.len().min(8 << 10)], None).text;
    if is_binary(&opening) {
        return Err(ExtractError::Unknown);
    }
    Limit::Text.check(bytes.len() <= limits::TEXT_BYTES)?;
    let Decoded { mut text, caveats } = decode(bytes, None);
    if is_binary(&text) {
        return Err(ExtractError::Unknown);
    }
    if is_web_page(path, &opening) {
        text = page_text(&text)?.into();
    } else if text.contains('\x1b') {
        let colour_code = Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").expect("the pattern is valid");
        text = colour_code.replace_all(&text, "").into_owned().into();
    }
    let mut parsed = Parsed::new(Section::new(Place::Whole, &text), false);
    parsed.extracted.caveats = caveats;
    Ok(parsed)
}

/// About a tenth of random bytes are control codes that no text or terminal log uses.
fn is_binary(text: &str) -> bool {
    let odd = text.bytes().filter(|byte| matches!(byte, 0..=6 | 0x0e..=0x19 | 0x1c..=0x1f)).count();
    odd > 1 + text.len() / 100
}

fn is_web_page(path: &Path, opening: &str) -> bool {
    let opening = opening.trim_start().to_lowercase();
    match ending(path).as_str() {
        "html" | "htm" | "xhtml" => true,
        // Many a system's "export to Excel" writes a bare table.
        "doc" | "docx" | "xls" | "xlsx" => opening.starts_with('<'),
        _ => opening.starts_with("<!doctype html") || opening.starts_with("<html"),
    }
}

fn page_text(html: &str) -> Result<String, ExtractError> {
    let drawn = html2text::config::with_decorator(TrivialDecorator::new())
        .allow_width_overflow()
        .string_from_read(html.as_bytes(), PAGE_COLUMNS)
        .map_err(|_| ExtractError::Damaged)?;
    // Tables come drawn with lines and padding.
    let is_rule = |line: &str| line.contains('─') && line.chars().all(|letter| " ─│┬┴┼".contains(letter));
    let row = |line: &str| match line.contains('│') {
        true => line.split('│').map(|cell| cell.trim_matches([' ', '─', '┬', '┴', '┼'])).collect::<Vec<_>>().join("\t"),
        false => line.to_owned(),
    };
    Ok(drawn.lines().filter(|line| !is_rule(line)).map(|line| row(line) + "\n").collect())
}
