//! Notices when `config.toml` is saved.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::Notify;
use tokio::time::timeout;

use super::ConfigEditor;
use crate::store::persist;

/// How long the file must be left alone before it is read, as an editor may save in several steps.
const QUIET: Duration = Duration::from_millis(200);

impl ConfigEditor {
    pub async fn watch(self: Arc<Self>) {
        let (file, saved) = (self.parts.home.config_file(), Arc::new(Notify::new()));
        loop {
            // The watcher is made anew each time, as a link may have been pointed elsewhere.
            let _watcher = watcher(&file, saved.clone()).inspect_err(|error| {
                tracing::warn!("config.toml cannot be watched, so edits wait for /config or `wecrew reload`: {error}");
            });
            persist(|| self.review(None)).await;
            saved.notified().await;
            while timeout(QUIET, saved.notified()).await.is_ok() {}
        }
    }
}

/// Returns a watcher that notifies `saved` when the file changes.
/// It watches the folder, since saving often replaces the file.
fn watcher(file: &Path, saved: Arc<Notify>) -> notify::Result<RecommendedWatcher> {
    let files = [file.to_owned(), file.canonicalize().unwrap_or(file.to_owned())];
    let names = files.each_ref().map(|file| file.file_name().map(ToOwned::to_owned));
    let is_ours = move |path: &Path| names.iter().any(|name| name.as_deref() == path.file_name());
    let handle = move |event: notify::Result<Event>| {
        if event.is_ok_and(|event| event.need_rescan() || event.paths.iter().any(|path| is_ours(path))) {
            saved.notify_one();
        }
    };
    // Where the close of a file is reported, writes need not be: the database and the log are in the same folder.
    let written = if cfg!(target_os = "linux") { EventKindMask::ACCESS_CLOSE } else { EventKindMask::MODIFY_DATA };
    let kinds = written | EventKindMask::CREATE | EventKindMask::REMOVE | EventKindMask::MODIFY_NAME;
    let mut watcher = RecommendedWatcher::new(handle, notify::Config::default().with_event_kinds(kinds))?;
    for folder in files.iter().filter_map(|file| file.parent()) {
        watcher.watch(folder, RecursiveMode::NonRecursive)?;
    }
    Ok(watcher)
}
