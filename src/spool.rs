//! Our own copies of files that wait to be sent, so that what goes out is what was there when it was asked for.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::model::{FileKind, OutFile};

#[derive(Clone)]
pub struct Spool(PathBuf);

impl Spool {
    pub fn new(folder: PathBuf) -> Spool {
        Spool(folder)
    }

    /// Without a `kind`, the content decides.
    pub fn keep(&self, mut content: impl Read, name: String, kind: Option<FileKind>) -> io::Result<OutFile> {
        fs::create_dir_all(&self.0)?;
        let mut copy = tempfile::Builder::new().prefix("").rand_bytes(16).tempfile_in(&self.0)?;
        io::copy(&mut content, copy.as_file_mut())?;
        let kind = kind.map_or_else(|| kind_of(copy.path()), Ok)?;
        Ok(OutFile { kind, name, path: copy.keep()?.1 })
    }

    /// Removes copies that a crash has orphaned. A young one may be about to be queued.
    pub fn sweep(&self, needed: &[OutFile]) {
        let is_old = |path: &Path| {
            let age = fs::metadata(path).and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            age.is_some_and(|age| age > Duration::from_secs(3600))
        };
        for path in fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if !needed.iter().any(|file| file.path == path) && is_old(&path) {
                let _ = fs::remove_file(path);
            }
        }
    }
}

/// Only formats that a phone shows in place count as pictures and videos.
fn kind_of(path: &Path) -> io::Result<FileKind> {
    Ok(match infer::get_from_path(path)?.map(|format| format.mime_type()) {
        Some("image/png" | "image/jpeg" | "image/gif" | "image/webp") => FileKind::Image,
        Some("video/mp4" | "video/quicktime") => FileKind::Video,
        _ => FileKind::File,
    })
}
