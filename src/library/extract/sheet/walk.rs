//! Walks through XML without building a tree, which for a sheet of a million cells would not fit in memory.

use office_oxide::core::xml::{ensure_utf8, resolve_general_ref, unescape_attr_value};
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use crate::library::extract::ExtractError;

/// One event in an XML document. Elements are known by their names without a prefix.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    Open(&'a str, Attributes<'a>),
    Close(&'a str),
    Text(&'a str),
}

/// The attributes of an opening tag, which are looked up by their names without a prefix.
#[derive(Clone, Copy)]
pub struct Attributes<'a>(&'a BytesStart<'a>);

/// Visits each step in turn. XML that is broken or cut short gives `Damaged`, after the steps before that place.
pub fn walk(xml: &[u8], mut visit: impl FnMut(Step) -> Result<(), ExtractError>) -> Result<(), ExtractError> {
    let recoded = ensure_utf8(xml);
    let mut reader = Reader::from_reader(recoded.as_deref().unwrap_or(xml));
    reader.config_mut().expand_empty_elements = true;
    let mut depth = 0usize;
    loop {
        match reader.read_event().map_err(|_| ExtractError::Damaged)? {
            Event::Start(start) => {
                depth += 1;
                visit(Step::Open(start.local_name().as_ref(), Attributes(&start)))?;
            }
            Event::End(end) => {
                depth = depth.saturating_sub(1);
                visit(Step::Close(end.local_name().as_ref()))?;
            }
            Event::Text(text) => visit(Step::Text(&text))?,
            Event::CData(text) => visit(Step::Text(&text))?,
            Event::GeneralRef(name) => {
                visit(Step::Text(&resolve_general_ref(&name).map_err(|_| ExtractError::Damaged)?))?
            }
            Event::Eof if depth == 0 => return Ok(()),
            Event::Eof => return Err(ExtractError::Damaged),
            _ => {}
        }
    }
}

impl Attributes<'_> {
    pub fn get(self, name: &str) -> Option<String> {
        let mut all = self.0.attributes();
        let found = all.with_checks(false).map_while(Result::ok).find(|one| one.key.local_name().as_ref() == name)?;
        unescape_attr_value(&found).ok()
    }

    pub fn is(self, name: &str, values: &[&str]) -> bool {
        self.get(name).is_some_and(|value| values.contains(&value.as_str()))
    }
}
