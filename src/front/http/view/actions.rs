//! Handles the buttons of a talk, and runs operations for the page.

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use crate::base::model::{
    AttachmentId, Caller, Choice, DeliveryId, Download, LineId, Outbound, QuestionId, SessionId, Subject, Talk, TurnId,
    WEB_CHAT,
};
use crate::chat::spool::Spool;
use crate::front::http::download;
use crate::front::http::{Api, ApiError, ApiParts, ApiResult};
use crate::front::inbox::respond;
use crate::ops::answer::Answer;
use crate::ops::stop::Stop;
use crate::ops::take_up::TakeUp;
use crate::ops::wx::Wx;
use crate::ops::{AnyOperation, Outcome};
use crate::store::persist;

pub fn for_owner() -> Router<Api> {
    Router::new()
        .route("/sessions/{session}/stop", post(stop))
        .route("/sessions/{session}/held", post(settle_held))
        .route("/sessions/{session}/talks/{peer}/seen", post(mark_seen))
        .route("/turns/{turn}/retry", post(retry))
        .route("/questions/{question}", post(answer))
        .route("/attachments/{attachment}", get(received_file))
        .route("/deliveries/{delivery}/file", get(sent_file))
}

/// A request body with a pairing code.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Words {
    text: String,
}

/// A request body with the line up to which a talk has been read.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Seen {
    line: LineId,
}

/// A request body that says whether held messages are to run, or else to be dropped.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Held {
    run: bool,
}

/// A request body that answers a question, by options or in words.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Given {
    /// The indexes of the chosen options, counted from zero.
    Options(Vec<usize>),
    Text(String),
}

/// The response to an action that succeeded.
#[derive(Serialize)]
pub struct Done {
    /// What a chat would have been told, unless the talk shows it.
    text: String,
    /// The session that the action has made or switched to.
    pub go_to: Option<SessionId>,
}

async fn mark_seen(
    State(api): State<Api>,
    caller: Caller,
    Path(talk): Path<Talk>,
    Json(Seen { line }): Json<Seen>,
) -> ApiResult<StatusCode> {
    api.shown_together(&caller, talk)?.into_iter().try_for_each(|talk| api.store.mark_seen(talk, line))?;
    Ok(StatusCode::NO_CONTENT)
}

async fn stop(State(api): State<Api>, Path(id): Path<SessionId>) -> ApiResult<Json<Done>> {
    api.run(&api.caller_at(id)?, Stop).await
}

async fn settle_held(
    State(api): State<Api>,
    Path(id): Path<SessionId>,
    Json(Held { run }): Json<Held>,
) -> ApiResult<Json<Done>> {
    api.run(&api.caller_at(id)?, if run { TakeUp::RunHeld } else { TakeUp::DropHeld }).await
}

async fn retry(State(api): State<Api>, Path(id): Path<TurnId>) -> ApiResult<Json<Done>> {
    api.run(&Caller::in_chat(api.own_chat(api.store.turn(id)?.session)?), TakeUp::Retry(id)).await
}

async fn answer(State(api): State<Api>, Path(id): Path<QuestionId>, Json(given): Json<Given>) -> ApiResult<Json<Done>> {
    let question = api.store.question(id)?;
    let several = matches!(question.subject, Subject::Ask { several: true, .. });
    let are_offered = |picked: &[usize]| !picked.is_empty() && picked.iter().all(|at| *at < question.options.len());
    let choice = match given {
        Given::Options(picked) if are_offered(&picked) && picked.len() == 1 => Choice::Option(picked[0]),
        Given::Options(picked) if are_offered(&picked) && several => Choice::Options(picked),
        Given::Text(text) if question.takes_words() && !text.trim().is_empty() => Choice::Text(text),
        _ => return Err(ApiError::new(StatusCode::BAD_REQUEST, api.lang.not_an_answer())),
    };
    // The response to the first try may have been lost.
    if api.store.answer_to(id)?.is_some_and(|earlier| earlier.choice == choice) {
        return Ok(Json(Done { text: String::new(), go_to: None }));
    }
    let asked_in = api.store.chat(question.chat)?;
    if asked_in.is_page() {
        return api.converse(Caller::in_chat(asked_in), Answer { question, choice }).await;
    }
    let session = match question.subject {
        Subject::CarryOn(turn) | Subject::Outage { turn, .. } => api.store.turn(turn)?.session,
        ref other => other.waiting_session().unwrap_or(asked_in.session),
    };
    // An offer's answer starts work, which in another person's session is theirs to ask for.
    if question.subject.is_offer() && !matches!(question.subject, Subject::Review(_) | Subject::Exemption(_)) {
        api.own_chat(session)?;
    }
    api.run(&api.caller_at(session)?, Answer { question, choice }).await
}

pub async fn enter_code(
    State(api): State<Api>,
    caller: Caller,
    Json(Words { text }): Json<Words>,
) -> ApiResult<Json<Done>> {
    api.run(&caller, Wx::PairingCode(text)).await
}

async fn received_file(State(api): State<Api>, Path(id): Path<AttachmentId>) -> ApiResult<Response> {
    match api.store.attachment(id)?.map(|file| file.download) {
        Some(Download::Saved { path, .. }) => download::serve(&path, api.lang).await,
        _ => Err(ApiError::not_found(api.lang.file_is_gone())),
    }
}

async fn sent_file(State(api): State<Api>, Path(id): Path<DeliveryId>) -> ApiResult<Response> {
    let path = match api.store.delivery(id)?.post.content {
        Outbound::File(file) => Spool::new(api.home.spool()).find(&file, id),
        Outbound::Text(_) => None,
    };
    download::serve(&path.ok_or_else(|| ApiError::not_found(api.lang.file_is_gone()))?, api.lang).await
}

impl ApiParts {
    /// Returns the owner on the page, acting on that session.
    fn caller_at(&self, session: SessionId) -> ApiResult<Caller> {
        let chat =
            if self.takes_messages(session)? { self.store.page_chat(session)? } else { self.store.chat(WEB_CHAT)? };
        Ok(Caller { session, ..Caller::in_chat(chat) })
    }

    /// Runs an operation to its end, and returns what a chat would have been told.
    pub(super) async fn run(&self, caller: &Caller, operation: impl Into<AnyOperation>) -> ApiResult<Json<Done>> {
        let reply = match self.operations.run(caller, operation)? {
            Outcome::Now(reply) => reply,
            // It goes on even if the connection breaks.
            Outcome::Later(reply) => tokio::spawn(reply)
                .await
                .map_err(|_| ApiError::new(StatusCode::INTERNAL_SERVER_ERROR, self.lang.internal_error()))??,
        };
        Ok(Json(Done { text: reply.text, go_to: None }))
    }

    /// Runs an operation as if it had been typed in the caller's chat, so that its reply stays in the talk.
    pub(super) async fn converse(&self, caller: Caller, operation: impl Into<AnyOperation>) -> ApiResult<Json<Done>> {
        let chat = caller.chat.id;
        self.store.forget_page_destination(chat)?;
        self.begin(caller, operation)?;
        self.store.synced().await;
        Ok(Json(Done { text: String::new(), go_to: self.store.page_destination(chat)? }))
    }

    /// Begins an operation whose reply is posted when it comes, in the talk that the page then shows.
    pub(super) fn begin(&self, caller: Caller, operation: impl Into<AnyOperation>) -> ApiResult<()> {
        let parts = self.inbox.clone();
        let outcome = parts.operations.run(&caller, operation)?;
        let chat =
            self.store.page_destination(caller.chat.id)?.map_or(Ok(caller.chat), |it| self.store.page_chat(it))?;
        tokio::spawn(async move {
            let reply = match outcome {
                Outcome::Now(reply) => reply,
                Outcome::Later(reply) => reply.await.unwrap_or_else(|error| error.to_string().into()),
            };
            persist(|| parts.store.atomically(|| respond(&parts, &chat, &reply, None))).await;
        });
        Ok(())
    }
}
