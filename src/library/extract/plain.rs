//! Reads text files, and passes those that are web pages on to `web`.

use std::path::Path;

use regex_lite::Regex;

use super::format::ending;
use super::{Caveat, ExtractError, Limit, Parsed, Place, Section, limits, web};
use crate::base::encoding::{Decoded, decode};

/// Reads a text file or a web page. `charset` is the one that a mail declares for the file.
pub fn read(path: &Path, bytes: &[u8], charset: Option<&str>) -> Result<Parsed, ExtractError> {
    // The opening alone shows a video or a program to be binary, without the cost of decoding it all.
    let opening = decode(&bytes[..bytes.len().min(8 << 10)], charset);
    if is_binary(&opening) {
        return Err(ExtractError::Unknown);
    }
    Limit::Text.check(bytes.len() <= limits::TEXT_BYTES)?;
    if is_web_page(path, &opening.text) {
        return web::read(bytes, charset, &mut |_| Ok(None));
    }
    let decoded = decode(bytes, charset);
    if is_binary(&decoded) { Err(ExtractError::Unknown) } else { Ok(of_text(decoded)) }
}

/// Returns the reading of a text, less a terminal's colour codes.
pub fn of_text(Decoded { mut text, caveats }: Decoded) -> Parsed {
    if text.contains('\x1b') {
        let colour_code = Regex::new(r"\x1b(\[[0-9;?]*[A-Za-z]|\(B)").expect("the pattern is valid");
        text = colour_code.replace_all(&text, "").into_owned().into();
    }
    let mut parsed = Parsed::new(Section::new(Place::Whole, &text), false);
    parsed.extracted.caveats = caveats;
    parsed
}

/// Whether decoded text is really binary data. About a tenth of random bytes are control codes that no text or terminal
/// log uses. Read as UTF-16, as many are characters that have no meaning.
fn is_binary(Decoded { text, caveats }: &Decoded) -> bool {
    let mut odd = text.bytes().filter(|byte| matches!(byte, 0..=6 | 0x0e..=0x19 | 0x1c..=0x1f)).count();
    if matches!(caveats.first(), Some(Caveat::Encoding(name)) if name.starts_with("UTF-16")) {
        odd +=
            text.chars().filter(|letter| matches!(letter, '\u{e000}'..='\u{f8ff}' | '\u{fffd}'..='\u{ffff}')).count();
    }
    odd > 1 + text.len() / 100
}

fn is_web_page(path: &Path, opening: &str) -> bool {
    let opening = opening.trim_start().to_lowercase();
    match ending(path).as_str() {
        "html" | "htm" | "xhtml" => true,
        // Many a system's "export to Excel" writes a bare table. Excel's own XML is left as it is: its cells
        // would run together.
        "doc" | "docx" | "xls" | "xlsx" => opening.starts_with('<') && !opening.contains("<workbook"),
        _ => opening.starts_with("<!doctype html") || opening.starts_with("<html"),
    }
}
