//! Keeps copies of files that wait to be sent, so that what goes out is what was there when it was asked for.
//!
//! A file stays here after it is sent, under `sent/DATE/`, until the janitor removes it.

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::model::{DeliveryId, FileKind, OUTBOX_FOLDER, Origin, OutFile, Time};

const SENT: &str = "sent";

/// The folder that holds the send queue's copies of files.
#[derive(Clone)]
pub struct Spool(PathBuf);

impl Spool {
    pub fn new(folder: PathBuf) -> Spool {
        Spool(folder)
    }

    /// Copies the content into the spool. Without a `kind`, it is detected from the content.
    pub fn keep(&self, mut content: impl Read, name: String, kind: Option<FileKind>) -> io::Result<OutFile> {
        fs::create_dir_all(&self.0)?;
        let mut copy = tempfile::Builder::new().prefix("").rand_bytes(16).tempfile_in(&self.0)?;
        io::copy(&mut content, copy.as_file_mut())?;
        // The queue will name it, and a power cut must not leave that name on an empty file.
        copy.as_file().sync_all()?;
        let kind = kind.map_or_else(|| kind_of(copy.path()), Ok)?;
        Ok(OutFile { kind, name, path: copy.keep()?.1 })
    }

    /// Keeps a file that has been delivered, under its own name.
    pub fn archive(&self, file: &OutFile, delivery: DeliveryId, now: Time) -> io::Result<()> {
        let folder = self.0.join(SENT).join(now.local().date().to_string()).join(delivery.to_string());
        fs::create_dir_all(&folder)?;
        let kept = folder.join(&file.name);
        // Some file systems have no hard links. A copy onto a link that is there already would empty the file.
        match fs::hard_link(&file.path, &kept) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => fs::copy(&file.path, &kept).map(drop),
            _ => Ok(()),
        }
    }

    /// Returns where a delivery's file is now: still in the queue, or among those that were sent.
    pub fn find(&self, file: &OutFile, delivery: DeliveryId) -> Option<PathBuf> {
        let days = fs::read_dir(self.0.join(SENT)).into_iter().flatten().flatten();
        let kept = days.map(|day| day.path().join(delivery.to_string()).join(&file.name));
        kept.chain([file.path.clone()]).find(|path| path.is_file())
    }

    /// Removes the files that were delivered on a day before that of `cutoff`.
    pub fn forget_sent_before(&self, cutoff: Time) {
        let last_day = cutoff.local().date().to_string();
        let days = fs::read_dir(self.0.join(SENT)).into_iter().flatten().flatten();
        for day in days.filter(|day| day.file_name().as_os_str() < last_day.as_str()) {
            let _ = fs::remove_dir_all(day.path());
        }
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

/// Detects a file's kind from its content. Only formats that a phone shows in place count as pictures and videos.
pub fn kind_of(path: &Path) -> io::Result<FileKind> {
    Ok(match infer::get_from_path(path)?.map(|format| format.mime_type()) {
        Some("image/png" | "image/jpeg" | "image/gif" | "image/webp") => FileKind::Image,
        Some("video/mp4" | "video/quicktime") => FileKind::Video,
        _ => FileKind::File,
    })
}

/// Removes a sent file from the outbox unless it has changed since, and then the folders that this leaves empty.
pub fn remove_original(origin: &Origin) {
    let changed_at = |file: std::fs::Metadata| Time::of_file(file.ctime(), file.ctime_nsec());
    let is_unchanged = std::fs::symlink_metadata(&origin.path).is_ok_and(|file| changed_at(file) == origin.changed_at);
    if is_unchanged && std::fs::remove_file(&origin.path).is_ok() {
        let mut folders = origin.path.ancestors().skip(1).take_while(|folder| !folder.ends_with(OUTBOX_FOLDER));
        let _ = folders.try_for_each(std::fs::remove_dir);
    }
}
