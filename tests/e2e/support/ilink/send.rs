//! What the bot sends: messages, within the allowance, and the typing indicator.

use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::{
    Acceptance, AfterWindow, Bubble, Kind, TextLimit, cdn,
    http::{Violation, field, reply, require},
    world::World,
};

/// Real refusals word the same cause in any of these ways, so a client may learn nothing from them.
const REFUSAL_WORDINGS: [Option<&str>; 4] = [Some("prepare failed"), Some("rate limited"), None, Some("unknown error")];

enum Verdict {
    Pass,
    Lose,
    Refuse(&'static str),
}

pub fn message(world: &mut World, bot: usize, body: &Value) -> Result<Response, Violation> {
    let message = &body["msg"];
    let user_id = addressee(world, bot, message, "to_user_id")?;
    require(message["from_user_id"] == "", "`from_user_id` must be empty")?;
    require(message["message_type"] == 2 && message["message_state"] == 2, "type and state must both be 2")?;
    let Some([item]) = message["item_list"].as_array().map(Vec::as_slice) else {
        return Err("`item_list` must hold exactly one item".into());
    };
    let id = world.new_id();
    let client_id = field(message, "client_id")?;
    let mut bubble = read_item(world, item, id, client_id)?;
    if let Some(new) = &bubble {
        let clash =
            |old: &Bubble| old.client_id == client_id && !(new.text.starts_with(&old.text) && old.bytes == new.bytes);
        require(!world.user(&user_id).bubbles.iter().any(clash), "a `client_id` was used again for other content")?;
    }

    let length = bubble.as_ref().map_or(0, |bubble| bubble.text.chars().count());
    match judge(world, bot, message["context_token"].as_str().filter(|token| !token.is_empty()), length) {
        Verdict::Pass => {}
        Verdict::Lose => bubble = None,
        Verdict::Refuse(cause) => return Ok(refuse(world, &user_id, cause)),
    }
    world.bindings[bot].sends_since_heard += 1;
    if let (Some(bubble), TextLimit::Cut(limit)) = (&mut bubble, world.behaviour.text_limit) {
        bubble.text = bubble.text.chars().take(limit).collect();
    }

    let acceptance = world.behaviour.acceptance;
    match bubble.filter(|_| acceptance != Acceptance::DroppedWithoutId) {
        None => {
            world.journal.note(format!("{user_id} never sees {item}"));
            world.user(&user_id).lost += 1;
        }
        Some(bubble) if acceptance == Acceptance::Late => world.user(&user_id).late.push(bubble),
        Some(bubble) => {
            world.journal.note(format!("{user_id} < {bubble}"));
            world.user(&user_id).bubbles.push(bubble);
        }
    }
    Ok(match acceptance {
        Acceptance::WithId | Acceptance::Late => reply(json!({"ret": 0, "message_id": id})),
        Acceptance::DroppedWithoutId => reply(json!({"ret": 0})),
        Acceptance::EmptyBody => ().into_response(),
    })
}

pub fn config(world: &mut World, bot: usize, body: &Value) -> Result<Response, Violation> {
    let user_id = addressee(world, bot, body, "ilink_user_id")?;
    Ok(reply(match world.bindings[bot].last_heard {
        None => json!({"ret": -4}),
        Some(_) => json!({"ret": 0, "typing_ticket": typing_ticket(&user_id)}),
    }))
}

pub fn typing(world: &mut World, bot: usize, body: &Value) -> Result<Response, Violation> {
    let user_id = addressee(world, bot, body, "ilink_user_id")?;
    require(body["typing_ticket"] == typing_ticket(&user_id), "`typing_ticket` must come from getconfig")?;
    match body["status"].as_u64() {
        Some(1) => world.user(&user_id).typing = true,
        Some(2) if world.behaviour.loses_clear_typing => {}
        Some(2) => world.user(&user_id).typing = false,
        _ => return Err("`status` must be 1 or 2".into()),
    }
    Ok(reply(json!({"ret": 0})))
}

/// A bot can only address the person who scanned.
pub fn addressee(world: &World, bot: usize, object: &Value, name: &str) -> Result<String, Violation> {
    let scanner = &world.bindings[bot].credentials.user_id;
    require(object[name] == *scanner, &format!("`{name}` must be the person who scanned"))?;
    Ok(scanner.clone())
}

fn typing_ticket(user_id: &str) -> String {
    format!("typing-ticket-{user_id}")
}

/// Nothing, for the items that phones do not show: voice and tool progress.
fn read_item(world: &World, item: &Value, id: u64, client_id: &str) -> Result<Option<Bubble>, Violation> {
    let (kind, text, bytes) = match item["type"].as_u64() {
        Some(1) => (Kind::Text, field(&item["text_item"], "text")?, Vec::new()),
        Some(2) => (Kind::Image, "", cdn::open(world, Kind::Image, &item["image_item"])?),
        Some(4) => {
            (Kind::File, field(&item["file_item"], "file_name")?, cdn::open(world, Kind::File, &item["file_item"])?)
        }
        Some(5) => (Kind::Video, "", cdn::open(world, Kind::Video, &item["video_item"])?),
        Some(3 | 11 | 12) => return Ok(None),
        _ => return Err(format!("unknown item type {}", item["type"])),
    };
    Ok(Some(Bubble { id, client_id: client_id.to_owned(), kind, text: text.to_owned(), bytes }))
}

fn judge(world: &mut World, bot: usize, token: Option<&str>, length: usize) -> Verdict {
    let now = world.now();
    let (behaviour, binding) = (&world.behaviour, &world.bindings[bot]);
    let Some(silence) = binding.last_heard.map(|heard| now - heard) else {
        return Verdict::Refuse("the user has not written yet");
    };
    if silence > behaviour.window {
        return match behaviour.after_window {
            AfterWindow::LoseSilently => Verdict::Lose,
            AfterWindow::PassWithoutToken if token.is_none() => Verdict::Pass,
            AfterWindow::Refuse | AfterWindow::PassWithoutToken => Verdict::Refuse("the window has closed"),
        };
    }
    if behaviour.checks_context_token && !token.is_some_and(|token| binding.context_tokens.contains(token)) {
        return Verdict::Refuse("the context token is not one of this bot's");
    }
    if binding.sends_since_heard >= behaviour.send_cap {
        return Verdict::Refuse("the allowance is spent");
    }
    if let Some(throttle) = behaviour.throttle.filter(|throttle| silence >= throttle.spares_replies_for) {
        let user = world.users.entry(binding.credentials.user_id.clone()).or_default();
        user.throttled_sends.retain(|sent| now - *sent < throttle.per);
        if user.blocked_until.is_some_and(|end| now < end) || user.throttled_sends.len() >= throttle.sends {
            user.blocked_until = Some(now + throttle.block);
            return Verdict::Refuse("throttled");
        }
        user.throttled_sends.push(now);
    }
    match behaviour.text_limit {
        TextLimit::Refuse(limit) if length > limit => Verdict::Refuse("the text is too long"),
        TextLimit::Lose(limit) if length > limit => Verdict::Lose,
        _ => Verdict::Pass,
    }
}

fn refuse(world: &mut World, user_id: &str, cause: &str) -> Response {
    world.journal.note(format!("a send to {user_id} is refused: {cause}"));
    let user = world.user(user_id);
    let wording = REFUSAL_WORDINGS[user.refused % REFUSAL_WORDINGS.len()];
    user.refused += 1;
    reply(wording.map_or(json!({"ret": -2}), |errmsg| json!({"ret": -2, "errmsg": errmsg})))
}
