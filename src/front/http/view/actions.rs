//! What the owner can do from the page.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};

use crate::base::model::{Caller, Choice, LineId, QuestionId, SessionId, Subject, Talk};
use crate::front::http::{Api, ApiError, ApiParts, ApiResult};
use crate::ops::say_aside::SayAside;
use crate::ops::stop::Stop;
use crate::ops::wx::Wx;
use crate::ops::{AnyOperation, answer, command};

/// A request body with typed text: a message or a pairing code.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    text: String,
}

/// A request body with the line up to which a talk has been read.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seen {
    line: LineId,
}

/// A request body that answers a question, by options or in words.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    /// The indexes of the chosen options, counted from zero.
    Options(Vec<usize>),
    Text(String),
}

/// The response to an action that succeeded.
#[derive(Serialize)]
pub struct Done {
    /// What a chat would have been told.
    text: String,
}

pub async fn mark_seen(
    State(api): State<Api>,
    Path(talk): Path<Talk>,
    Json(Seen { line }): Json<Seen>,
) -> ApiResult<StatusCode> {
    api.store.mark_seen(talk, line)?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn say(
    State(api): State<Api>,
    caller: Caller,
    Path(talk): Path<Talk>,
    Json(Words { text }): Json<Words>,
) -> ApiResult<Json<Done>> {
    if command::parse(&text).is_some() {
        return Err(ApiError::new(StatusCode::BAD_REQUEST, api.lang.commands_are_for_chats()));
    }
    api.run(&caller, SayAside { talk, text }).await
}

pub async fn stop(State(api): State<Api>, caller: Caller, Path(id): Path<SessionId>) -> ApiResult<Json<Done>> {
    api.run(&Caller { session: api.store.session(id)?.id, ..caller }, Stop).await
}

pub async fn answer(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<QuestionId>,
    Json(answer): Json<Answer>,
) -> ApiResult<Json<Done>> {
    let question = api.store.question(id)?;
    let (several, takes_words) =
        (matches!(question.subject, Subject::Ask { several: true, .. }), question.takes_words());
    let are_offered = |picked: &[usize]| !picked.is_empty() && picked.iter().all(|at| *at < question.options.len());
    let choice = match answer {
        _ if question.subject.is_offer() => return Err(ApiError::not_found(api.lang.nothing_here())),
        Answer::Options(picked) if are_offered(&picked) && picked.len() == 1 => Choice::Option(picked[0]),
        Answer::Options(picked) if are_offered(&picked) && several => Choice::Options(picked),
        Answer::Text(text) if takes_words && !text.trim().is_empty() => Choice::Text(text),
        _ => return Err(ApiError::new(StatusCode::BAD_REQUEST, api.lang.not_an_answer())),
    };
    api.run(&caller, answer::Answer { question, choice }).await
}

pub async fn enter_code(
    State(api): State<Api>,
    caller: Caller,
    Json(Words { text }): Json<Words>,
) -> ApiResult<Json<Done>> {
    api.run(&caller, Wx::PairingCode(text)).await
}

impl ApiParts {
    /// Runs an operation to its end, and returns what a chat would have been told.
    pub(super) async fn run(&self, caller: &Caller, operation: impl Into<AnyOperation>) -> ApiResult<Json<Done>> {
        let done = self.operations.run_to_end(caller, operation).await;
        done.map(|text| Json(Done { text })).map_err(|why| ApiError::new(StatusCode::BAD_REQUEST, why))
    }
}
