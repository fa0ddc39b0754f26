//! Serves the files that a turn or a task changed, a page at a time.

use serde::Serialize;

use super::paging::{PageNumber, Paged};
use crate::base::model::FileChange;
use crate::front::http::{ApiParts, ApiResult};
use crate::store::{FileCounts, FileFilter};

const PAGE_SIZE: usize = 40;

/// A page of changed files with their diffs.
#[derive(Serialize)]
pub struct ChangedFiles {
    #[serde(flatten)]
    files: Paged<ChangedFile>,
    /// How many more changed than any page lists.
    unlisted: usize,
    /// How many changed that may just as well be someone else's work.
    undecided: usize,
}

#[derive(Serialize)]
struct ChangedFile {
    /// The name of the session that changed it.
    by: String,
    #[serde(flatten)]
    change: FileChange,
}

impl ApiParts {
    pub(super) async fn changed_files(&self, filter: FileFilter, number: PageNumber) -> ApiResult<ChangedFiles> {
        self.read_aside(move |store| {
            let FileCounts { listed, unlisted, undecided } = store.count_changed_files(&filter)?;
            let named = |(session, change)| store.session(session).map(|by| ChangedFile { by: by.name, change });
            let load = |range| store.changed_files(&filter, range)?.into_iter().map(named).collect();
            Ok(ChangedFiles {
                files: number.load::<_, crate::store::Error>(PAGE_SIZE, listed, load)?,
                unlisted,
                undecided,
            })
        })
        .await
    }
}
