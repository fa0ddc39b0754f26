//! Takes the messages and files that the owner sends from the page. They go through the inbox, as a chat's do.

use std::time::Duration;

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use tokio::io::AsyncWriteExt;

use crate::base::model::{
    Chat, FileKind, Inbound, OWNER_CREW, QuestionId, RemoteFile, Screen, Secret, SessionId, Time,
};
use crate::base::text::{excerpt, file_size};
use crate::chat::channel::UPLOAD_PREFIX;
use crate::chat::spool::kind_of;
use crate::front::http::{Api, ApiError, ApiParts, ApiResult};
use crate::front::inbox::MOST_BYTES;
use crate::ops::command;

/// How long a response waits for its message to be taken up. The message is stored either way.
const PATIENCE: Duration = Duration::from_secs(5);

pub fn for_owner() -> Router<Api> {
    Router::new()
        .route("/sessions/{session}/messages", post(send))
        .route("/uploads", post(upload))
        .route("/commands", get(commands))
}

/// A message as the page sends it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sent {
    /// The page's own id for it. A second message with the same id is dropped, so that a retry is safe.
    id: String,
    text: String,
    #[serde(default)]
    files: Vec<Upload>,
    /// The open questions that were on the screen.
    #[serde(default)]
    seen: Vec<QuestionId>,
}

/// A file that has been uploaded, and waits for its message.
#[derive(Deserialize, Serialize)]
struct Upload {
    locator: String,
    name: String,
    kind: FileKind,
}

#[derive(Deserialize)]
struct Announced {
    name: String,
    size: u64,
}

/// The response to a message.
#[derive(Serialize)]
struct Taken {
    /// The session that the message has named or switched to.
    go_to: Option<SessionId>,
}

/// A slash command, for completion.
#[derive(Serialize)]
struct CommandView {
    names: &'static [&'static str],
    /// It has a line for each form.
    help: String,
}

async fn send(
    State(api): State<Api>,
    Path(session): Path<SessionId>,
    Json(Sent { id, text, files, seen }): Json<Sent>,
) -> ApiResult<Json<Taken>> {
    let (store, page, refusal) = (&api.store, api.channels.page(), |why| ApiError::new(StatusCode::BAD_REQUEST, why));
    let chat = api.own_chat(session)?;
    if store.message_with_id(chat.id, &id)?.is_none() {
        let attach = |Upload { locator, name, kind }| match page.upload_named(&locator) {
            Some(_) => Ok(RemoteFile { kind, name: Some(name), size: None, locator: Secret::new(locator) }),
            None => Err(refusal(api.lang.upload_is_gone(&excerpt(&name)))),
        };
        let attachments = files.into_iter().map(attach).collect::<ApiResult<Vec<_>>>()?;
        if text.trim().is_empty() && attachments.is_empty() {
            return Err(refusal(api.lang.nothing_to_send()));
        }
        let (external_id, written_at) = (Some(id.clone()), Time::now());
        // An answer cannot carry files, so a message that has any is for the agent.
        let screen =
            Some(Screen { language: api.lang, questions: if attachments.is_empty() { seen } else { Vec::new() } });
        page.receive(chat.id, Inbound { external_id, written_at, text, attachments, screen, ..Inbound::default() })?;
    }
    store.synced().await;
    let (mut changes, end) = (store.changes(), tokio::time::Instant::now() + PATIENCE);
    while store.message_with_id(chat.id, &id)?.map_or(Ok(false), |message| store.is_message_new(message))? {
        if tokio::time::timeout_at(end, changes.changed()).await.is_err() {
            return Ok(Json(Taken { go_to: None }));
        }
    }
    Ok(Json(Taken { go_to: store.page_destination(chat.id)? }))
}

/// Saves the request's body in the spool.
async fn upload(
    State(api): State<Api>,
    Query(Announced { name, size }): Query<Announced>,
    body: Body,
) -> ApiResult<Json<Upload>> {
    let shown = excerpt(&name);
    if size > MOST_BYTES {
        return Err(ApiError::new(StatusCode::BAD_REQUEST, api.lang.file_too_large(&shown, &file_size(MOST_BYTES))));
    }
    let save = async {
        tokio::fs::create_dir_all(api.home.spool()).await?;
        let (file, path) =
            tempfile::Builder::new().prefix(UPLOAD_PREFIX).rand_bytes(16).tempfile_in(api.home.spool())?.into_parts();
        let (mut file, mut chunks, mut received) = (tokio::fs::File::from_std(file), body.into_data_stream(), 0);
        while let Some(chunk) = chunks.next().await.transpose()?.filter(|_| received <= size) {
            received += chunk.len() as u64;
            file.write_all(&chunk).await?;
        }
        anyhow::ensure!(received == size, "{} / {}", file_size(received), file_size(size));
        file.flush().await?;
        file.sync_all().await?;
        let (kind, path) = (kind_of(&path)?, path.keep()?);
        Ok(Upload { locator: path.file_name().unwrap_or_default().to_string_lossy().into_owned(), name, kind })
    };
    let failed = |error: anyhow::Error| api.lang.upload_failed(&shown, &error.to_string());
    save.await.map(Json).map_err(|error| ApiError::new(StatusCode::BAD_REQUEST, failed(error)))
}

async fn commands(State(api): State<Api>) -> Json<Vec<CommandView>> {
    Json(command::all().map(|command| CommandView { names: command.names, help: command.help.say(api.lang) }).collect())
}

impl ApiParts {
    /// Whether the owner can write to the session from the page.
    pub(super) fn takes_messages(&self, session: SessionId) -> crate::store::Result<bool> {
        Ok(self.store.session(session)?.crew == OWNER_CREW && !self.store.is_removed(session)?)
    }

    /// Returns the page's chat with a session, which must be one that takes messages.
    pub(super) fn own_chat(&self, session: SessionId) -> ApiResult<Chat> {
        if !self.takes_messages(session)? {
            return Err(ApiError::new(StatusCode::BAD_REQUEST, self.lang.only_own_sessions()));
        }
        Ok(self.store.page_chat(session)?)
    }
}
