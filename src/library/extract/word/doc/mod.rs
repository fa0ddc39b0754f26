//! Reads Word's old doc files, as Word 97 and later write them. Tracked changes are read as accepted, and hidden text
//! is left out.

mod file;
mod format;
mod numbering;
mod styles;
mod text;
mod walk;

use std::io::Cursor;

use office_oxide::cfb::CfbReader;
use office_oxide::{Document, DocumentFormat};

use self::file::{File, Story};
use self::walk::Walk;
use super::findings::Findings;
use super::{comment, distinct, joined};
use crate::library::extract::{Caveat, ExtractError, Parsed, office};

/// The words by which office_oxide's notes on damage, which it puts into the text in brackets, are known.
const NOTICE_WORDS: [&str; 5] = ["truncated", "unreadable", "cut short", "not shown", "skipped"];

pub fn read(bytes: Vec<u8>) -> Result<Parsed, ExtractError> {
    let mut findings = Findings::default();
    match formatted_text(&bytes, &mut findings) {
        Some(text) => findings.into_document(text),
        None => salvage(bytes),
    }
}

fn formatted_text(bytes: &[u8], findings: &mut Findings) -> Option<String> {
    let mut container = CfbReader::new(Cursor::new(bytes)).ok()?;
    let main = container.open_stream_by_path("WordDocument").ok()?;
    let tables = container.open_stream_by_path(File::table_stream(&main)?).ok()?;
    let file = File { main, tables, data: container.open_stream_by_path("Data").unwrap_or_default() };
    let text = text::Text::read(&file)?;
    let mut walk = Walk::new(&file, container, findings)?;
    let mut story = |story| text.runs(file.range(story)).map(|runs| walk.story(&runs));

    let mut texts = Vec::new();
    for one in [Story::Body, Story::TextBoxes, Story::Footnotes, Story::Endnotes] {
        texts.push(story(one)?);
    }
    texts.extend(story(Story::Comments)?.lines().map(|line| comment(None, line)));
    let margins = joined([story(Story::Margins)?, story(Story::MarginTextBoxes)?], "\n");
    texts.extend(distinct(margins.lines().map(String::from).collect()));
    Some(joined(texts, "\n"))
}

/// Reads the bare words of a file that is damaged or from before Word 97, or says why there are none.
fn salvage(bytes: Vec<u8>) -> Result<Parsed, ExtractError> {
    let document = Document::from_reader(Cursor::new(bytes), DocumentFormat::Doc).map_err(office::cause)?;
    let mut findings = Findings::default();
    findings.incomplete = document.damage().iter().any(|damage| damage.is_loss());
    findings.caveats.push(Caveat::FormattingUnread);
    let is_notice = |line: &str| {
        line.starts_with('[') && line.ends_with(']') && NOTICE_WORDS.iter().any(|word| line.contains(word))
    };
    findings.into_document(document.plain_text().split_inclusive('\n').filter(|line| !is_notice(line.trim())).collect())
}
