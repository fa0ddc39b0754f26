//! Finds out what a turn did to the files of its workspace.
//!
//! The workspace is surveyed as the turn begins and again as it ends. git says which files matter, and has the earlier
//! text of those that were clean; the text of the others is held in memory meanwhile. Nothing is written anywhere.
//! Of the files that differ, those count that changed while one of the turn's calls could write them.

mod authors;
mod calls;
mod compare;
mod git;
mod patch;
pub mod picture;
pub mod render;
mod survey;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};

use self::authors::Authors;
pub use self::authors::Circumstances;
use self::calls::Calls;
pub use self::patch::patch_between;
use self::survey::Survey;
use crate::base::model::Changes;
use crate::base::process::Supervisor;

/// The time limit for each of the two surveys. A workspace that takes longer goes unwatched.
const PATIENCE: Duration = Duration::from_secs(3);

/// The folder to watch for changes, and what is needed to survey it.
#[derive(Clone)]
pub struct Workspace {
    pub root: PathBuf,
    /// wecrew's home, which is left out: it may lie inside, and changes all the time.
    pub home: PathBuf,
    /// Runs git. Absent where git is not to be run: a repository's settings can make it run any program.
    pub supervisor: Option<Arc<Supervisor>>,
}

/// Tracks one turn's changes to files. It holds the survey from the turn's start, and the turn's calls.
pub struct Watch {
    pub calls: Calls,
    workspace: Workspace,
    /// The last survey here failed, so nothing waits for this one.
    doubted: bool,
    before: Shared<BoxFuture<'static, Option<Arc<Survey>>>>,
}

impl Watch {
    /// Starts watching, and returns at once. The first survey is made while the model thinks.
    pub fn begin(workspace: Workspace, doubted: bool) -> Watch {
        let (began, place) = (SystemTime::now(), workspace.clone());
        let surveying = tokio::spawn(within_patience(move |deadline| async move {
            let survey = Survey::of(&place, deadline).await?;
            blocking(move || Arc::new(survey.with_texts(&place, began, deadline))).await
        }));
        let calls = Calls::new(workspace.root.clone());
        Watch { calls, workspace, doubted, before: surveying.map(|done| done.ok().flatten()).boxed().shared() }
    }

    /// Waits for the first survey, unless the last one here failed. Once it is done, files may change without their
    /// earlier text being lost.
    pub async fn ready(&self) {
        self.first_survey().await;
    }

    /// Whether the next turn's survey is likely to fail.
    pub fn is_in_doubt(&self) -> bool {
        self.before.clone().now_or_never().map_or(self.doubted, |survey| survey.is_none())
    }

    /// Surveys again and returns the changes, or `None` if the turn changed no file or the workspace is
    /// too large to tell.
    pub async fn finish(&self, circumstances: Circumstances) -> Option<Changes> {
        let before = self.first_survey().await?;
        within_patience(|deadline| async move {
            let after = Survey::of(&self.workspace, deadline).await?;
            let (root, calls) = (self.workspace.root.clone(), self.calls.clone());
            let authors = blocking(move || Authors::new(&root, calls, circumstances)).await?;
            compare::changes(self.workspace.clone(), before, after, authors, deadline).await
        })
        .await
    }

    async fn first_survey(&self) -> Option<Arc<Survey>> {
        if self.doubted { self.before.clone().now_or_never()? } else { self.before.clone().await }
    }
}

/// Runs the work with a time limit. The work is given an earlier deadline, so that it can return a partial result.
async fn within_patience<T, Work: Future<Output = Option<T>>>(work: impl FnOnce(Instant) -> Work) -> Option<T> {
    let done = tokio::time::timeout(PATIENCE, work(Instant::now() + PATIENCE * 2 / 3)).await;
    done.inspect_err(|_| tracing::info!("the workspace took too long to survey for changes")).ok().flatten()
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    tokio::task::spawn_blocking(work).await.ok()
}
