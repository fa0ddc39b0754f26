//! What a subscribed client can ask for, and the rules for each.

use std::{collections::HashSet, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::world::{Bubble, Room, Upload, World};
use crate::support::ilink::cdn::md5_hex;

const STREAM_LIFE: Duration = Duration::from_secs(360);
const MOST_BYTES: usize = 20_480;
/// For what the real server refuses with a code that is not known.
const INVALID: i64 = 40_058;

#[derive(Debug)]
pub enum Refusal {
    /// A client that keeps every rule can meet it.
    Code(i64),
    Violation(i64, &'static str),
}

type Outcome<T = Value> = Result<T, Refusal>;

pub fn carry_out(world: &mut World, cmd: &str, req_id: &str, body: &Value) -> Outcome {
    match cmd {
        "aibot_respond_msg" => respond(world, req_id, body),
        "aibot_respond_update_msg" => update_card(world, req_id, body),
        "aibot_send_msg" => {
            let address = addressed(world, &body["chatid"], &body["chat_type"])?;
            show(world, &address, body)
        }
        "aibot_upload_media_init" => begin_upload(world, body),
        "aibot_upload_media_chunk" => take_chunk(upload(world, &body["upload_id"])?, body),
        "aibot_upload_media_finish" => finish_upload(upload(world, &body["upload_id"])?, &body["upload_id"]),
        "aibot_get_mcp_config" if body["biz_type"] == "doc" => Ok(json!({"url": world.documents.url(world.web)})),
        "aibot_get_mcp_config" => Err(Refusal::Code(846_610)),
        "aibot_send_biz_msg" => {
            require(body["biz_type"] == 1, "`biz_type` must be 1")?;
            let address = addressed(world, &body["chat_id"], &body["chat_type"])?;
            let prompt = Bubble { kind: "grant".into(), text: text(&body["userid"])?.into(), ..Bubble::default() };
            count_frame(world, &address)?.bubbles.push(prompt);
            Ok(Value::Null)
        }
        _ => Err(Refusal::Violation(INVALID, "unknown `cmd`")),
    }
}

fn addressed(world: &World, address: &Value, kind: &Value) -> Outcome<String> {
    let room = world.rooms.get(text(address)?).ok_or(Refusal::Violation(93_006, "no chat has this id"))?;
    require(kind.is_null() || *kind == 1 + i64::from(room.is_group), "`chat_type` is not this chat's")?;
    if room.has_written { text(address).map(str::to_owned) } else { Err(Refusal::Code(846_607)) }
}

fn count_frame<'a>(world: &'a mut World, address: &str) -> Outcome<&'a mut Room> {
    let (now, room) = (world.now(), world.rooms.get_mut(address).unwrap());
    let within = |seconds| room.frames.iter().filter(|at| (now - **at).as_secs() < seconds).count();
    if room.is_closed {
        return Err(Refusal::Code(93_006));
    } else if within(60) >= 30 || within(3600) >= 1000 {
        return Err(Refusal::Violation(846_607, "a chat takes 30 frames a minute and 1000 an hour"));
    }
    room.frames.push(now);
    Ok(room)
}

fn respond(world: &mut World, req_id: &str, body: &Value) -> Outcome {
    let callback = world.callbacks.get(req_id).filter(|callback| callback.clicked.is_none());
    let address = callback.ok_or(Refusal::Violation(846_605, "a reply needs a message's `req_id`"))?.room.clone();
    if body["msgtype"] != "stream" {
        return show(world, &address, body);
    }
    let (id, content, now) = (text(&body["stream"]["id"])?, words(&body["stream"])?, world.now());
    let bubbles = &mut count_frame(world, &address)?.bubbles;
    let at = bubbles.iter().position(|bubble| bubble.stream.as_ref().is_some_and(|(known, _)| known == id));
    let at = at.unwrap_or_else(|| {
        bubbles.push(Bubble {
            kind: "stream".into(),
            is_open: true,
            stream: Some((id.into(), now)),
            ..Bubble::default()
        });
        bubbles.len() - 1
    });
    let bubble = &mut bubbles[at];
    if !bubble.is_open || bubble.stream.as_ref().is_some_and(|(_, began)| now - *began > STREAM_LIFE) {
        return Err(Refusal::Code(846_608));
    }
    (bubble.text, bubble.is_open) = (content, body["stream"]["finish"] != true);
    Ok(Value::Null)
}

fn show(world: &mut World, address: &str, body: &Value) -> Outcome {
    let kind = text(&body["msgtype"])?;
    let (payload, mut bubble) = (&body[kind], Bubble { kind: kind.into(), ..Bubble::default() });
    match kind {
        "markdown" => bubble.text = words(payload)?,
        "template_card" => {
            check_card(payload)?;
            let mut shown = world.rooms.values().flat_map(|room| &room.bubbles);
            require(shown.all(|old| old.card["task_id"] != payload["task_id"]), "a `task_id` is never used again")?;
            bubble.card = payload.clone();
        }
        "file" | "image" | "video" | "voice" => {
            let Upload { opening, finished, .. } = upload(world, &payload["media_id"])?;
            require(opening["type"] == kind && finished.is_some(), "it must have been uploaded as this type")?;
            (bubble.text, bubble.bytes) = (text(&opening["filename"])?.into(), finished.clone().unwrap());
        }
        _ => return Err(Refusal::Violation(INVALID, "this `msgtype` cannot be sent")),
    }
    count_frame(world, address)?.bubbles.push(bubble);
    Ok(Value::Null)
}

fn update_card(world: &mut World, req_id: &str, body: &Value) -> Outcome {
    let card = &body["template_card"];
    let click = world
        .callbacks
        .get(req_id)
        .filter(|click| click.clicked.as_deref() == Some(card["task_id"].as_str().unwrap_or_default()));
    let click = click.ok_or(Refusal::Violation(846_605, "an update needs the click's `req_id` and `task_id`"))?;
    require(body["response_type"] == "update_template_card", "`response_type` is wrong")?;
    check_card(card)?;
    if (world.now() - click.at).as_secs() >= 5 {
        return Err(Refusal::Code(846_604));
    }
    let address = click.room.clone();
    let bubbles = &mut count_frame(world, &address)?.bubbles;
    let bubble = bubbles.iter_mut().find(|bubble| bubble.card["task_id"] == card["task_id"]).unwrap();
    require(card["card_type"] == bubble.card["card_type"], "an update keeps the card's type")?;
    match body["userids"].as_array() {
        Some(users) => bubble.cards_for.extend(users.iter().flat_map(text).map(|user| (user.into(), card.clone()))),
        None => (bubble.card, bubble.cards_for) = (card.clone(), Default::default()),
    }
    Ok(Value::Null)
}

fn check_card(card: &Value) -> Outcome<()> {
    let id = text(&card["task_id"])?;
    require(id.len() <= 128 && id.chars().all(|c| c.is_ascii_alphanumeric() || "_-@".contains(c)), "bad `task_id`")?;
    let fits = |value: &Value, most| value.as_str().unwrap_or_default().chars().count() <= most;
    let title = &card["main_title"];
    require(
        fits(&title["title"], 26) && fits(&title["desc"], 30) && fits(&card["sub_title_text"], 112),
        "a title is too long",
    )?;
    let (items, key, most, longest) = match text(&card["card_type"])? {
        "button_interaction" => (&card["button_list"], "key", 6, 10),
        "vote_interaction" => {
            text(&card["submit_button"]["key"]).and(text(&card["checkbox"]["question_key"]))?;
            (&card["checkbox"]["option_list"], "id", 20, 11)
        }
        _ if card["card_action"].is_object() => return Ok(()),
        _ => return Err(Refusal::Violation(42_045, "a notice needs `card_action`")),
    };
    let items = items.as_array().filter(|items| (1..=most).contains(&items.len()));
    let items = items.ok_or(Refusal::Violation(40_016, "no buttons or options, or too many"))?;
    let keys = items.iter().map(|item| text(&item[key])).collect::<Outcome<HashSet<_>>>()?;
    require(keys.len() == items.len(), "keys must differ")?;
    require(items.iter().all(|item| fits(&item["text"], longest)), "a label is too long")
}

fn begin_upload(world: &mut World, body: &Value) -> Outcome {
    let most: u64 = match text(&body["type"])? {
        "file" => 20 << 20,
        "image" | "video" => 10 << 20,
        _ => 2 << 20,
    };
    require(body["total_size"].as_u64().is_some_and(|size| (1..=most).contains(&size)), "too large for its type")?;
    require(body["total_chunks"].as_u64().is_some_and(|count| count <= 100), "at most 100 chunks")?;
    world.uploads.push(Upload { opening: body.clone(), chunks: Default::default(), finished: None });
    Ok(json!({"upload_id": (world.uploads.len() - 1).to_string()}))
}

fn take_chunk(upload: &mut Upload, body: &Value) -> Outcome {
    let (index, bytes) =
        (body["chunk_index"].as_u64(), BASE64_STANDARD.decode(text(&body["base64_data"])?).unwrap_or_default());
    require(index.is_some() && index < upload.opening["total_chunks"].as_u64(), "chunks count from 0")?;
    require((1..=512 << 10).contains(&bytes.len()), "a chunk is base64 of at most 512 KiB")?;
    upload.chunks.entry(index.unwrap()).or_insert(bytes);
    Ok(Value::Null)
}

fn finish_upload(upload: &mut Upload, id: &Value) -> Outcome {
    let (bytes, opening) = (Vec::from_iter(upload.chunks.values().map(Vec::as_slice)).concat(), &upload.opening);
    require(opening["total_size"] == bytes.len(), "the size is not the one announced")?;
    require(opening["md5"].is_null() || opening["md5"] == md5_hex(&bytes), "the MD5 is not the one announced")?;
    upload.finished = Some(bytes);
    Ok(json!({"type": opening["type"], "media_id": id, "created_at": "1790000000"}))
}

fn upload<'a>(world: &'a mut World, id: &Value) -> Outcome<&'a mut Upload> {
    let found = text(id)?.parse::<usize>().ok().and_then(|at| world.uploads.get_mut(at));
    found.ok_or(Refusal::Violation(INVALID, "no upload has this id"))
}

fn words(payload: &Value) -> Outcome<String> {
    let content = text(&payload["content"])?;
    require(content.len() <= MOST_BYTES, "`content` has at most 20480 bytes")?;
    require(!content.trim().is_empty(), "blank `content` is ignored, and leaves the spinner")?;
    Ok(content.to_owned())
}

fn text(value: &Value) -> Outcome<&str> {
    value.as_str().filter(|text| !text.is_empty()).ok_or(Refusal::Violation(INVALID, "a text field is missing"))
}

fn require(kept: bool, rule: &'static str) -> Outcome<()> {
    if kept { Ok(()) } else { Err(Refusal::Violation(INVALID, rule)) }
}
