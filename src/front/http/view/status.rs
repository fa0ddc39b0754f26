//! Serves the status page: the channels' health, and how much is held for each chat.

use axum::extract::{Path, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Serialize;

use super::{Party, held};
use crate::base::model::{Chat, ChatId, Peer};
use crate::base::text::Lang;
use crate::chat::channel::Health;
use crate::chat::qr;
use crate::front::http::{Api, ApiError, ApiParts, ApiResult};
use crate::store::Result;

pub fn for_owner() -> Router<Api> {
    Router::new()
        .route("/status", get(status))
        .route("/status/qr/{row}", get(login_code))
        .route("/status/code", post(super::actions::enter_code))
}

/// All that the status page shows, for every crew.
#[derive(Serialize)]
struct Status {
    version: &'static str,
    channels: Vec<Connection>,
    chats: Vec<ChatView>,
}

#[derive(Serialize)]
struct Connection {
    #[serde(flatten)]
    health: Health,
    /// The chat that it serves, if it is one account's.
    chat: Option<Party>,
}

#[derive(Serialize)]
struct ChatView {
    id: ChatId,
    #[serde(flatten)]
    chat: Party,
    session: Party,
    sends_left: Option<u32>,
    held_count: usize,
}

async fn status(State(api): State<Api>, lang: Lang) -> ApiResult<Json<Status>> {
    let chats = api.store.chats()?;
    let connection = |mut health: Health| {
        // This is the one cause that a channel puts into words of its own, which are in the daemon's language.
        if health.last_error == Some(api.lang.wecom_secret_missing()) {
            health.last_error = Some(lang.wecom_secret_missing());
        }
        let chat = chats.iter().find(|it| it.channel == health.channel && health.account.as_ref() == Some(&it.address));
        Ok(Connection { chat: chat.map(|chat| api.party(Peer::Chat(chat.id))).transpose()?, health })
    };
    Ok(Json(Status {
        version: env!("CARGO_PKG_VERSION"),
        channels: api.channels.health().into_iter().map(connection).collect::<Result<_>>()?,
        chats: chats.iter().map(|chat| api.chat_view(chat)).collect::<Result<_>>()?,
    }))
}

/// Serves the sign-in QR code of that row of `channels`, as a PNG.
async fn login_code(State(api): State<Api>, lang: Lang, Path(row): Path<usize>) -> ApiResult<impl IntoResponse> {
    let picture = api.channels.health().get(row).and_then(|health| qr::png(health.qr_url.as_ref()?).ok());
    Ok(([(CONTENT_TYPE, "image/png")], picture.ok_or_else(|| ApiError::not_found(lang.nothing_here()))?))
}

impl ApiParts {
    fn chat_view(&self, chat: &Chat) -> Result<ChatView> {
        let (waiting, stuck) = held::counts(&self.store, chat.id)?;
        Ok(ChatView {
            id: chat.id,
            chat: self.party(Peer::Chat(chat.id))?,
            session: self.party(Peer::Session(chat.session))?,
            sends_left: self.send_queue.sends_left(chat)?,
            held_count: waiting + stuck,
        })
    }
}
