//! Serves the messages that have not gone out to a chat, and resends or drops them.

use axum::extract::{Path, Query, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use super::Party;
use super::actions::Done;
use super::markdown::{Html, render, verbatim};
use super::paging::{PageNumber, Paged};
use crate::base::model::{
    Caller, ChatId, Delivery, DeliveryId, DeliveryState, FileKind, Outbound, Peer, Purpose, Time,
};
use crate::base::redact::redact;
use crate::chat::delivery::{Hindrance, summary};
use crate::front::http::{Api, ApiResult};
use crate::ops::held_messages::{HeldMessages, Selection};
use crate::store::{Result, Store};

const MESSAGES_IN_A_PAGE: usize = 20;
/// A longer text is folded until it is asked for.
const LONGEST_UNFOLDED: usize = 400;

pub fn for_owner() -> Router<Api> {
    Router::new()
        .route("/held/{chat}", get(list))
        .route("/held/{chat}/resend", post(resend))
        .route("/held/{chat}/drop", post(discard))
}

/// One page of a chat's held messages, and what they wait for.
#[derive(Serialize)]
struct Queue {
    chat: Party,
    hindrance: Option<Hindrance>,
    sends_left: Option<u32>,
    /// Whether any of them goes only if it is resent.
    has_stuck: bool,
    newest: Option<DeliveryId>,
    messages: Paged<HeldView>,
}

#[derive(Serialize)]
struct HeldView {
    id: DeliveryId,
    at: Time,
    state: DeliveryState,
    /// Its opening words, or the name of its file.
    summary: String,
    is_partly_sent: bool,
    #[serde(flatten)]
    content: Content,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Content {
    Text { html: Html, is_long: bool },
    File { is_picture: bool },
}

/// A request body that picks one message, or all up to one.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Which {
    Only(DeliveryId),
    Through(DeliveryId),
}

impl Which {
    fn within(self, chat: ChatId) -> Selection {
        match self {
            Which::Only(id) => Selection { chat, ids: id..=id },
            Which::Through(id) => Selection { chat, ids: DeliveryId(0)..=id },
        }
    }
}

impl From<Delivery> for HeldView {
    fn from(Delivery { id, post, state, rest, created_at, .. }: Delivery) -> HeldView {
        let content = match &post.content {
            Outbound::Text(text) => Content::Text {
                html: if post.purpose == Purpose::Answer { render(text) } else { verbatim(text) },
                is_long: text.chars().count() > LONGEST_UNFOLDED,
            },
            Outbound::File(file) => Content::File { is_picture: file.kind == FileKind::Image },
        };
        HeldView {
            id,
            at: created_at,
            state,
            summary: redact(&summary(&post)),
            is_partly_sent: rest.is_some(),
            content,
        }
    }
}

/// Returns how many of a chat's messages wait to be sent, and how many go only if they are resent.
pub fn counts(store: &Store, chat: ChatId) -> Result<(usize, usize)> {
    let count = |state| store.delivery_count(chat, state).map(|count| count as usize);
    Ok((count(DeliveryState::Waiting)?, count(DeliveryState::Unconfirmed)? + count(DeliveryState::Parked)?))
}

async fn list(
    State(api): State<Api>,
    Path(id): Path<ChatId>,
    Query(page): Query<PageNumber>,
) -> ApiResult<Json<Queue>> {
    let store = &api.store;
    let (chat, (waiting, stuck)) = (store.chat(id)?, counts(store, id)?);
    let load = |positions| store.held_deliveries(id, positions).map(|it| it.into_iter().map(HeldView::from).collect());
    Ok(Json(Queue {
        chat: api.party(Peer::Chat(id))?,
        hindrance: api.send_queue.hindrance(&chat)?,
        sends_left: api.send_queue.sends_left(&chat)?,
        has_stuck: stuck > 0,
        newest: store.held_deliveries(id, 0..1)?.first().map(|delivery| delivery.id),
        messages: page.load(MESSAGES_IN_A_PAGE, waiting + stuck, load)?,
    }))
}

async fn resend(
    State(api): State<Api>,
    caller: Caller,
    Path(chat): Path<ChatId>,
    Json(which): Json<Which>,
) -> ApiResult<Json<Done>> {
    api.run(&caller, HeldMessages::Resend(which.within(chat))).await
}

async fn discard(
    State(api): State<Api>,
    caller: Caller,
    Path(chat): Path<ChatId>,
    Json(which): Json<Which>,
) -> ApiResult<Json<Done>> {
    api.run(&caller, HeldMessages::Drop(which.within(chat))).await
}
