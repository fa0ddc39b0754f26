//! Keeps what the database failed to store in files beside it, so that a stop or a kill meanwhile loses nothing.
//!
//! This works while the database is locked or damaged. On a full disk it may fail too, and the chat must then be told.

use std::path::PathBuf;
use std::{fs, io};

use super::Store;
use super::syncing::sync_file;

const FOLDER: &str = ".unstored";

impl Store {
    /// Keeps a text under a name, and returns whether it is now on the disk.
    pub async fn rescue(&self, name: &str, text: &str) -> bool {
        let (Some(path), text) = (self.rescue_file(name), text.to_owned()) else { return false };
        let write = move || {
            crate::base::disk::record(&path, &text)?;
            path.ancestors().skip(1).take(2).try_for_each(sync_file)
        };
        let written = tokio::task::spawn_blocking(write).await.map_err(io::Error::from).flatten();
        written.inspect_err(|error| tracing::error!("{name} could not be kept in a file either: {error}")).is_ok()
    }

    /// Returns the names that begin with `prefix`, in order, each with its text.
    pub fn rescued(&self, prefix: &str) -> Vec<(String, String)> {
        let files = self.beside(FOLDER).into_iter().flat_map(fs::read_dir).flatten().flatten();
        let read = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok().filter(|name| name.starts_with(prefix))?;
            Some((name, fs::read_to_string(file.path()).ok()?))
        };
        let mut found: Vec<_> = files.filter_map(read).collect();
        found.sort();
        found
    }

    /// Removes a rescued text that the database has taken since, once that is on the disk.
    pub async fn forget_rescued(&self, name: &str) {
        if let Some(path) = self.rescue_file(name).filter(|path| path.exists()) {
            self.synced().await;
            let _ = fs::remove_file(path);
        }
    }

    fn rescue_file(&self, name: &str) -> Option<PathBuf> {
        Some(self.beside(FOLDER)?.join(name))
    }
}
