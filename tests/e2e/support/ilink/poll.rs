//! The long poll and its cursor.

use axum::response::Response;
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{
    http::{Request, Violation, reply, stale_reply},
    world::{Binding, Shared, World},
};

pub fn start(world: &mut World, bot: usize, _body: &Value) -> Result<Response, Violation> {
    let binding = &mut world.bindings[bot];
    binding.stale = None;
    Ok(reply(json!({"ret": 0})))
}

pub async fn updates(shared: &Shared, request: &Request) -> Result<Response, Violation> {
    let (bot, position) = shared.change(|world| {
        let (bot, body) = request.authenticate(world)?;
        let binding = &mut world.bindings[bot];
        let position = match body["get_updates_buf"].as_str().ok_or("`get_updates_buf` must be a string")? {
            "" => binding.acknowledged,
            cursor => read_cursor(binding, cursor).ok_or("`get_updates_buf` was never given to this bot")?,
        };
        binding.acknowledged = binding.acknowledged.max(position);
        binding.polled = true;
        Ok::<_, Violation>((bot, position))
    })?;
    let first = |world: &World| if world.behaviour.replays { position } else { world.bindings[bot].handed_out };
    shared.hold(|world| world.bindings[bot].stale.is_some() || first(world) < world.bindings[bot].inbound.len()).await;

    Ok(shared.change(|world| {
        let first = first(world);
        let binding = &mut world.bindings[bot];
        if let Some(stale) = binding.stale {
            world.journal.note(format!("{} is told -14", binding.credentials.bot_id));
            return stale_reply(stale);
        }
        binding.handed_out = binding.inbound.len();
        reply(json!({
            "msgs": binding.inbound[first..],
            "get_updates_buf": BASE64_STANDARD.encode(format!("{}{}", binding.credentials.bot_id, binding.handed_out)),
            "longpolling_timeout_ms": 35_000,
        }))
    }))
}

fn read_cursor(binding: &Binding, cursor: &str) -> Option<usize> {
    let text = String::from_utf8(BASE64_STANDARD.decode(cursor).ok()?).ok()?;
    text.strip_prefix(&binding.credentials.bot_id)?.parse().ok().filter(|position| *position <= binding.handed_out)
}
