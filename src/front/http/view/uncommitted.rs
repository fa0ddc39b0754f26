//! Serves all that is not committed in a session's workspace, a page at a time.

use std::cell::Cell;
use std::ops::Range;

use axum::Json;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use serde::Serialize;

use super::Party;
use super::paging::{PageNumber, Paged};
use crate::base::model::{FileChange, Peer, SessionId};
use crate::base::paths::tidy_path;
use crate::front::http::{Api, ApiError, ApiResult};
use crate::workspace::changes::uncommitted;
use crate::workspace::checkpoint::{self, Workspace};

const PAGE_SIZE: usize = 40;

/// A page of the files that `/changes` lists.
#[derive(Serialize)]
pub struct Uncommitted {
    session: Party,
    folder: String,
    files: Paged<FileChange>,
}

pub async fn page(
    State(api): State<Api>,
    Path(id): Path<SessionId>,
    Query(number): Query<PageNumber>,
) -> ApiResult<Json<Uncommitted>> {
    let session = api.store.session(id)?;
    let folder = api.sessions.workspace(&session);
    let (workspace, folder) = (api.checkpoints.workspace(session.crew, &folder), tidy_path(&folder));
    let read = checkpoint::blocking(move || {
        let workspace = workspace?;
        let Some((_, total)) = files_in(&workspace, 0..0)? else { return Ok(None) };
        number.load(PAGE_SIZE, total, |range| Ok(files_in(&workspace, range)?.unwrap_or_default().0)).map(Some)
    });
    let refusal = |why| ApiError::new(StatusCode::BAD_REQUEST, why);
    let files = read.await.map_err(|error| refusal(error.explain(api.lang)))?;
    let files = files.ok_or_else(|| refusal(api.lang.changes_need_repository(&folder)))?;
    Ok(Json(Uncommitted { session: api.party(Peer::Session(id))?, folder, files }))
}

/// Returns the changed files at those positions and how many there are in all, or `None` without a repository.
fn files_in(workspace: &Workspace, range: Range<usize>) -> checkpoint::Result<Option<(Vec<FileChange>, usize)>> {
    let count = Cell::new(0);
    let changes = uncommitted(workspace, |_| range.contains(&count.replace(count.get() + 1)))?;
    Ok(changes.map(|changes| (changes.files, count.get())))
}
