//! `wecrew files text`: prints the text that is extracted from a file.

use std::path::Path;

use anyhow::anyhow;

use super::print;
use super::standalone::Standalone;
use crate::base::config::Home;
use crate::base::text::Lang;
use crate::library::extract::{ExtractError, Extractor, Pace};

pub async fn show(home: &Home, path: &Path, lang: Lang) -> anyhow::Result<()> {
    let standalone = Standalone::new(home)?;
    let extractor = Extractor::new(standalone.supervisor.clone(), standalone.components.clone());
    let refusal = |error: ExtractError| anyhow!(lang.cannot_read(&path.to_string_lossy(), &error.explain(lang)));
    let extracted = extractor.read(path, Pace::Thorough).await.map_err(refusal)?;
    if extracted.sections.is_empty() {
        return Err(refusal(ExtractError::Empty));
    }
    for section in &extracted.sections {
        if let Some(place) = section.place.describe(lang) {
            print(&format!("[{place}]"))?;
        }
        print(&section.text)?;
    }
    if extracted.pages_without_text > 0 {
        eprintln!("wecrew: {}", lang.scanned_pages_unread(extracted.pages_without_text));
    }
    if extracted.incomplete {
        eprintln!("wecrew: {}", lang.document_partly_read());
    }
    for caveat in &extracted.caveats {
        eprintln!("wecrew: {}", caveat.explain(lang));
    }
    Ok(())
}
