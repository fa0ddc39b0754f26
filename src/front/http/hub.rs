//! The hub's routes, made from its table, its event stream and its downloads.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderName, StatusCode, request::Parts};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::routing::{MethodFilter, get, on};
use axum::{Json, Router};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::guard::text;
use super::{Api, ApiError, ApiResult, download, openapi};
use crate::base::model::Caller;
use crate::work::hub::{HubError, Method, VERBS, Verb};

pub const ROOT: &str = "/api/hub";
pub const EVENTS: &str = "/api/hub/events";
pub const ARTIFACT: &str = "/api/hub/tasks/{taskId}/artifact";
const CLIENT: &str = include_str!("../../../clients/js/hub.js");

type Texts = HashMap<String, String>;

pub fn routes() -> Router<Api> {
    let fixed = Router::new()
        .route(EVENTS, get(events))
        .route(ARTIFACT, get(artifact))
        .route("/api/hub/client.js", get(([(CONTENT_TYPE, "text/javascript; charset=utf-8")], CLIENT)))
        .route("/api/openapi.json", get(async || Json(openapi::describe())));
    VERBS.iter().fold(fixed, |routes, verb| {
        let method = if verb.method == Method::Get { MethodFilter::GET } else { MethodFilter::POST };
        let handler = move |api, caller, path, query, body| call(verb, api, caller, path, query, body);
        routes.route(&format!("{ROOT}{}", verb.path), on(method, handler))
    })
}

/// Calls one of the hub's operations. Arguments in the path override those in the query, which override those in the
/// body.
async fn call(
    verb: &'static Verb,
    State(api): State<Api>,
    caller: Caller,
    Path(path): Path<Texts>,
    Query(query): Query<Texts>,
    body: Bytes,
) -> ApiResult<Json<Value>> {
    let unreadable = |error: serde_json::Error| HubError::Invalid(api.lang.hub_bad_arguments(&error.to_string()));
    let mut arguments = if body.is_empty() { Map::new() } else { serde_json::from_slice(&body).map_err(unreadable)? };
    let parameters = verb.parameters();
    for (name, text) in query.into_iter().chain(path) {
        let typed = parameters.iter().find(|known| known.name == name).map(|known| known.value_of(&text));
        arguments.insert(name, typed.unwrap_or(text.into()));
    }
    Ok(Json(api.hub.call(&caller, None, verb, arguments.into()).await?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    path: String,
}

async fn artifact(
    State(api): State<Api>,
    caller: Caller,
    Path(task_id): Path<String>,
    Query(Named { path }): Query<Named>,
) -> ApiResult<impl IntoResponse> {
    download::serve(&api.hub.artifact_file(&caller, &task_id, &path)?, api.lang).await
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Following {
    after: Option<i64>,
    task_id: Option<String>,
}

async fn events(
    State(api): State<Api>,
    caller: Caller,
    Query(wish): Query<Following>,
    request: Parts,
) -> ApiResult<impl IntoResponse> {
    let resumed = text(&request.headers, HeaderName::from_static("last-event-id")).and_then(|id| id.parse().ok());
    let events = api.hub.events(&caller, resumed.or(wish.after), wish.task_id.as_deref())?;
    let events = events.take_until(api.until_token_ends(request));
    let frames = events.map(|event| Event::default().id(event.id.to_string()).json_data(event));
    Ok(Sse::new(frames).keep_alive(KeepAlive::default()))
}

impl From<HubError> for ApiError {
    fn from(error: HubError) -> ApiError {
        match error {
            HubError::Invalid(why) => ApiError::new(StatusCode::BAD_REQUEST, why),
            HubError::Forbidden(why) => ApiError::forbidden(why),
            HubError::NotFound(why) => ApiError::not_found(why),
            HubError::Conflict(why) => ApiError::new(StatusCode::CONFLICT, why),
            HubError::Store(error) => error.into(),
        }
    }
}
