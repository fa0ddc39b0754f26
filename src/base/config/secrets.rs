//! Reads `secrets.toml`.

use std::io::ErrorKind;

use anyhow::{Context, anyhow};

use super::Home;
use crate::base::text::{Lang, line_of};

/// Returns the file's table, which is empty if there is no file.
pub(super) fn read(home: &Home, lang: Lang) -> anyhow::Result<toml::Table> {
    let path = home.secrets_file();
    let text = match crate::base::disk::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(toml::Table::new()),
        read => read.with_context(|| lang.file_unreadable(&path.to_string_lossy()))?,
    };
    // The parser's own message would quote the line.
    text.parse().map_err(|error| match lang.toml_hint(&text, &error) {
        Some(hint) => anyhow!(lang.labelled("secrets.toml", &hint)),
        None if text.contains("providers") => {
            anyhow!(lang.secrets_damaged_at(line_of(&text, error.span().unwrap_or_default().start)))
        }
        None => anyhow!(lang.secrets_damaged()),
    })
}
