//! What the owner can do to tasks and tickets from the page.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::Value;

use super::actions::Done;
use crate::base::model::{Caller, Decider, TaskId, TicketId, Time};
use crate::base::text::Lang;
use crate::front::http::{Api, ApiError, ApiResult};
use crate::ops::common::Ruling;
use crate::ops::todo::Todo;
use crate::work::hub::Verb;

pub fn for_owner() -> Router<Api> {
    Router::new()
        .route("/tasks", post(give))
        .route("/tasks/{task}/ruling", post(rule))
        .route("/tickets/{ticket}/close", post(close))
}

/// A request body that rules on a task. `seen` is the task's `changed_at` as the page showed it.
#[derive(Deserialize)]
#[serde(tag = "verb", rename_all = "snake_case", deny_unknown_fields)]
enum Verdict {
    Accept { words: String, seen: Time },
    SendBack { words: String, seen: Time },
    Cancel,
}

/// Gives a task as the hub's `send_task` does, with the same arguments, and credits it to the page.
async fn give(State(api): State<Api>, caller: Caller, lang: Lang, Json(order): Json<Value>) -> ApiResult<Json<Value>> {
    let verb = Verb::named("send_task").ok_or_else(|| ApiError::not_found(lang.nothing_here()))?;
    let given = api.hub.call(&caller, None, verb, order).await?;
    if let Some(number) = given["number"].as_i64() {
        api.store.credit_giving(TaskId(number), Decider::of(&caller))?;
    }
    Ok(Json(given))
}

async fn rule(
    State(api): State<Api>,
    caller: Caller,
    lang: Lang,
    Path(id): Path<TaskId>,
    Json(verdict): Json<Verdict>,
) -> ApiResult<Json<Done>> {
    let changed_at = api.store.task(id)?.changed_at;
    let ruling = match verdict {
        // A page that has fallen behind, or that asks again after a lost reply, must not rule on a later attempt.
        Verdict::Accept { seen, .. } | Verdict::SendBack { seen, .. } if seen != changed_at => {
            return Err(ApiError::new(StatusCode::CONFLICT, lang.task_has_moved_on(id)));
        }
        Verdict::Accept { words, .. } if words.trim().is_empty() => Ruling::Accept(lang.accepted_on_page()),
        Verdict::Accept { words, .. } => Ruling::Accept(words),
        Verdict::SendBack { words, .. } => Ruling::Rework(words),
        Verdict::Cancel => Ruling::Cancel,
    };
    api.run(&caller, Todo::Rule(id, ruling)).await
}

async fn close(State(api): State<Api>, caller: Caller, Path(id): Path<TicketId>) -> ApiResult<Json<Done>> {
    api.run(&caller, Todo::CloseTicket(id)).await
}
