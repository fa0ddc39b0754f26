//! Serves the status page: the channels' health, what is held for each chat, and the libraries.

use axum::extract::{Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Serialize;

use super::Party;
use crate::base::model::{Chat, DeliveryState, DocumentState, OWNER_CREW, Peer, TERMINAL_CHAT, Time};
use crate::base::redact::redact;
use crate::chat::channel::Health;
use crate::chat::delivery::summary;
use crate::chat::qr;
use crate::front::http::{Api, ApiError, ApiParts, ApiResult};
use crate::store::Result;

const MOST_HELD: u32 = 20;
const MOST_DOCUMENTS: usize = 200;

pub fn for_owner() -> Router<Api> {
    Router::new()
        .route("/status", get(status))
        .route("/status/qr/{row}", get(login_code))
        .route("/status/code", post(super::actions::enter_code))
}

/// All that the status page shows, for every crew.
#[derive(Serialize)]
pub struct Status {
    version: &'static str,
    channels: Vec<Health>,
    chats: Vec<ChatView>,
    documents: Vec<DocumentView>,
    document_count: usize,
}

#[derive(Serialize)]
struct ChatView {
    #[serde(flatten)]
    chat: Party,
    session: Party,
    sends_left: Option<u32>,
    held_count: u32,
    held: Vec<Held>,
}

#[derive(Serialize)]
struct Held {
    at: Time,
    state: DeliveryState,
    summary: String,
}

#[derive(Serialize)]
struct DocumentView {
    name: String,
    added_at: Time,
    state: DocumentState,
    chars: usize,
    /// The name of the chat that it belongs to, unless it is the owner's own.
    belongs_to: Option<String>,
}

pub async fn status(State(api): State<Api>) -> ApiResult<Json<Status>> {
    let (chats, mut documents) = (api.store.chats()?, Vec::new());
    for chat in chats.iter().filter(|chat| chat.id == TERMINAL_CHAT || chat.crew != OWNER_CREW) {
        documents.extend(api.library.documents(chat.crew)?.into_iter().map(|it| DocumentView {
            name: it.name,
            added_at: it.added_at,
            state: it.state,
            chars: it.chars,
            belongs_to: (chat.crew != OWNER_CREW).then(|| chat.name.clone()),
        }));
    }
    let document_count = documents.len();
    documents.sort_by_key(|it| std::cmp::Reverse(it.added_at));
    documents.truncate(MOST_DOCUMENTS);
    let chats = chats.iter().map(|chat| api.chat_view(chat)).collect::<Result<_>>()?;
    Ok(Json(Status {
        version: env!("CARGO_PKG_VERSION"),
        channels: api.channels.health(),
        chats,
        documents,
        document_count,
    }))
}

/// Serves the sign-in QR code of that row of `channels`, as a PNG.
pub async fn login_code(State(api): State<Api>, Path(row): Path<usize>) -> ApiResult<impl IntoResponse> {
    let picture = api.channels.health().get(row).and_then(|health| qr::png(health.qr_url.as_ref()?).ok());
    Ok(([(CONTENT_TYPE, "image/png")], picture.ok_or_else(|| ApiError::not_found(api.lang.nothing_here()))?))
}

impl ApiParts {
    fn chat_view(&self, chat: &Chat) -> Result<ChatView> {
        let (mut held, mut held_count) = (Vec::new(), 0);
        for state in [DeliveryState::Waiting, DeliveryState::Unconfirmed, DeliveryState::Parked] {
            held_count += self.store.delivery_count(chat.id, state)?;
            let newest = self.store.newest_deliveries(chat.id, state, MOST_HELD)?;
            held.extend(newest.iter().rev().map(|it| Held {
                at: it.created_at,
                state,
                summary: redact(&summary(&it.post)),
            }));
        }
        let (party, session) = (self.party(Peer::Chat(chat.id))?, self.party(Peer::Session(chat.session))?);
        Ok(ChatView { chat: party, session, sends_left: self.send_queue.sends_left(chat)?, held_count, held })
    }
}
