//! Tracks the page's requests that are being worked on, so that the page can tell a slow one from a lost one.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderName, Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;

use super::guard::text;

/// The header with a random id that the page gives each request.
const ID_HEADER: HeaderName = HeaderName::from_static("x-wecrew-request");
/// A request's body that pauses for longer counts as cut off.
const LONGEST_PAUSE: Duration = Duration::from_secs(45);

/// The ids of the requests whose handlers have not returned.
#[derive(Clone, Default)]
pub struct Pending(Arc<Mutex<HashSet<String>>>);

/// Keeps an id in [`Pending`] until it is dropped.
struct Entry(Pending, String);

impl Drop for Entry {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
    }
}

/// Middleware for the requests that have an id. An action among them is carried to its end even if its connection breaks.
pub async fn track(State(pending): State<Pending>, request: Request, next: Next) -> Response {
    let Some(id) = text(request.headers(), ID_HEADER).map(str::to_owned) else { return next.run(request).await };
    pending.0.lock().insert(id.clone());
    let entry = Entry(pending, id);
    if request.method() == Method::GET {
        return next.run(request).await;
    }
    let action = tokio::spawn(async move {
        let _entry = entry;
        next.run(request.map(impatient)).await
    });
    action.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
}

/// Says whether a request is being worked on. It needs no token, as only the request's sender knows the id.
pub async fn is_pending(State(pending): State<Pending>, Path(id): Path<String>) -> Json<bool> {
    Json(pending.0.lock().contains(&id))
}

/// Makes a body fail when it stalls, which would otherwise keep its request pending for good.
fn impatient(body: Body) -> Body {
    let chunks = stream::try_unfold(body.into_data_stream(), async |mut rest| {
        let chunk = tokio::time::timeout(LONGEST_PAUSE, rest.next()).await?.transpose().map_err(io::Error::other)?;
        io::Result::Ok(chunk.map(|chunk| (chunk, rest)))
    });
    Body::from_stream(chunks.fuse())
}
