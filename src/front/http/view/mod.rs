//! The routes that the web page calls, under `/api/page`. Their JSON types are for the page alone, and `page/types/`
//! repeats them.

mod actions;
mod changed_files;
mod composer;
mod crew;
mod details;
mod events;
mod held;
mod library;
mod lines;
mod markdown;
mod matching;
mod memory;
mod paging;
mod party;
mod questions;
mod rulings;
mod schedules;
mod search;
mod setup;
mod status;
mod tasks;
mod timeline;
mod uncommitted;
mod usage;
mod waiting;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use serde::Serialize;

use self::party::Party;
use super::{Api, ApiError, ApiResult};
use crate::base::model::{Caller, Line, LineId, SessionId, Talk};
use crate::front::http::ApiParts;
use crate::store::{Result, Store};

/// The routes that are the owner's alone.
pub fn for_owner() -> Router<Api> {
    Router::new()
        .route("/sessions/{session}/changes", get(uncommitted::page))
        .merge(actions::for_owner())
        .merge(composer::for_owner())
        .merge(setup::for_owner())
        .route("/usage", get(usage::usage))
        .merge(held::for_owner())
        .merge(library::for_owner())
        .merge(memory::for_owner())
        .merge(schedules::for_owner())
        .merge(status::for_owner())
        .merge(waiting::for_owner())
        .merge(tasks::for_owner())
        .merge(rulings::for_owner())
}

/// The routes that an agent's token opens too. Each keeps to that agent's session, by `allow` or `may_see`.
pub fn for_agents() -> Router<Api> {
    Router::new()
        .route("/events", get(events::follow))
        .route("/crew", get(crew::overview))
        .route("/sessions/{session}", get(crew::card))
        .route("/sessions/{session}/talks/{peer}", get(lines::page))
        .route("/turns/{turn}", get(details::turn))
        .route("/calls/{call}", get(details::call))
        .route("/approvals/{approval}", get(details::approval))
        .route("/search", get(search::search))
        .merge(tasks::for_agents())
}

pub fn for_links() -> Router<Api> {
    Router::new().route("/shared", get(details::shared))
}

/// A message's place, as its talk and line, so that the page can link to it.
#[derive(Serialize)]
struct Spot {
    #[serde(flatten)]
    talk: Talk,
    line: LineId,
}

impl From<&Line> for Spot {
    fn from(line: &Line) -> Spot {
        Spot { talk: line.talk, line: line.id }
    }
}

/// Returns whether the caller may see that session's data. The owner sees everything, and an agent only its own
/// session's.
fn may_see(caller: &Caller, whose: SessionId) -> bool {
    caller.turn.is_none() || whose == caller.session
}

fn allow(api: &Api, caller: &Caller, whose: SessionId) -> ApiResult<()> {
    if may_see(caller, whose) { Ok(()) } else { Err(ApiError::forbidden(api.lang.beyond_this_token())) }
}

impl ApiParts {
    /// Runs a read that may be long on another thread and another connection, so that no chat waits for it.
    async fn read_aside<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> ApiResult<T> {
        let database = self.home.database();
        let done = tokio::task::spawn_blocking(move || read(&Store::for_reading(&database)?)).await;
        Ok(done.map_err(|_| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, self.lang.internal_error()))??)
    }
}
