//! Reads word-processor files and slides as a person sees them.
//!
//! Each format has a reader that walks its file and tells a `Writer` of the runs, fields, paragraphs and cells that it
//! meets. What the formats share lies beside them: list numbers, fields and equations. office_oxide opens
//! the containers, but its model of a document has lost the structure of equations and the patterns of doc's lists.

mod bytes;
mod chart;
pub(super) mod doc;
pub(super) mod docx;
mod embedded;
mod fields;
mod findings;
mod lists;
mod math;
pub(super) mod odf;
mod package;
pub(super) mod ppt;
pub(super) mod pptx;
pub(super) mod rtf;
mod writer;
mod xml;

/// Marks a comment, so that it is not taken for part of the document.
fn comment(author: Option<&str>, text: &str) -> String {
    match (author.map(str::trim).filter(|author| !author.is_empty()), text.trim()) {
        (_, "") => String::new(),
        (Some(author), text) => format!("Comment ({author}): {text}"),
        (None, text) => format!("Comment: {text}"),
    }
}

/// Joins the texts that are not blank.
fn joined(texts: impl IntoIterator<Item = String>, separator: &str) -> String {
    texts.into_iter().filter(|text| !text.trim().is_empty()).collect::<Vec<_>>().join(separator)
}

/// Leaves out repeats, as most sections of a document have the same header.
fn distinct(texts: Vec<String>) -> impl Iterator<Item = String> {
    let mut seen = std::collections::HashSet::new();
    texts.into_iter().filter(move |text| seen.insert(text.clone()))
}

/// Puts a slide together from its shapes, its notes and its comments.
fn slide(shapes: String, notes: &str, comments: Vec<String>) -> String {
    let notes = if notes.trim().is_empty() { String::new() } else { format!("[Notes]\n{notes}") };
    joined([shapes, notes].into_iter().chain(comments), "\n")
}
