//! Writing a file that others may be reading, and reading one that a person has saved.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use tempfile::NamedTempFile;

/// All at once, through a link if it is one, and with the mode that it had.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let new = draft(&path, text)?;
    if let Ok(old) = path.metadata() {
        new.as_file().set_permissions(old.permissions())?;
    }
    Ok(new.persist(path).map(drop)?)
}

/// For a record of our own in a folder that an agent may write to: it follows no link, and outlasts a power cut.
pub fn record(path: &Path, text: &str) -> io::Result<()> {
    let new = draft(path, text)?;
    new.as_file().sync_all()?;
    Ok(new.persist(path).map(drop)?)
}

pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // Not marked as the last: a file may end in the middle of a character.
    detector.feed(bytes, false);
    detector.guess(Some(b"cn"), Utf8Detection::Allow).decode(bytes).0
}

fn draft(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    std::fs::create_dir_all(folder)?;
    let mut new = NamedTempFile::new_in(folder)?;
    new.write_all(text.as_bytes()).map(|()| new)
}
