//! The front door: finds the endpoint, checks what every request must have, and plays faults.

use std::{collections::HashMap, future::pending, net::SocketAddr, sync::Arc};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{Query, State},
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{Html, IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::{
    Endpoint, Fault, Stale, cdn, login, poll, send,
    world::{Shared, World},
};
use crate::support::server::{drip, hang_up};

/// How the request broke the protocol.
pub type Violation = String;

pub struct Request {
    pub host: SocketAddr,
    pub headers: HeaderMap,
    pub query: HashMap<String, String>,
    pub body: Bytes,
}

pub fn router(shared: Arc<Shared>, host: SocketAddr) -> Router {
    Router::new().fallback(handle).with_state((shared, host))
}

pub fn require(kept: bool, rule: &str) -> Result<(), Violation> {
    if kept { Ok(()) } else { Err(rule.to_owned()) }
}

/// A string field that must be there and not empty.
pub fn field<'a>(object: &'a Value, name: &str) -> Result<&'a str, Violation> {
    object[name].as_str().filter(|text| !text.is_empty()).ok_or_else(|| format!("`{name}` must be a non-empty string"))
}

pub fn reply(body: Value) -> Response {
    Json(body).into_response()
}

pub fn stale_reply(stale: Stale) -> Response {
    reply(match stale {
        Stale::InRet => json!({"ret": -14, "errcode": 0}),
        Stale::InErrcode | Stale::UntilNotifyStart => json!({"errcode": -14, "errmsg": "session timeout"}),
    })
}

async fn handle(
    State((shared, host)): State<(Arc<Shared>, SocketAddr)>,
    method: Method,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let reject = |status: StatusCode, violation: Violation| {
        shared.change(|world| world.violation(format!("{method} {}: {violation}", uri.path())));
        (status, [("x-error-message", "protocol violation")]).into_response()
    };
    let on_cdn = shared.read(|world| world.hosts.cdn == host);
    let Some(endpoint) = endpoint(on_cdn, &method, uri.path()) else {
        return reject(StatusCode::NOT_FOUND, "no such endpoint".into());
    };
    let fault = shared.change(|world| {
        *world.calls.entry(endpoint).or_default() += 1;
        let queued = world.faults.get_mut(&endpoint).and_then(|faults| faults.pop_front());
        let fault = queued.or_else(|| world.spells.get_mut(&endpoint)?.meet())?;
        world.journal.note(format!("{endpoint:?} meets {fault:?}"));
        Some(fault)
    });
    match &fault {
        Some(Fault::Http(status)) => return StatusCode::from_u16(*status).unwrap().into_response(),
        Some(Fault::Ret(ret)) => return reply(json!({"ret": ret})),
        Some(Fault::WebPage) => {
            return Html("<html><body>Please sign in to this network</body></html>").into_response();
        }
        Some(Fault::CutJson) => return ([("content-type", "application/json")], r#"{"ret":0,"mess"#).into_response(),
        Some(Fault::Dropped) => return hang_up(),
        Some(Fault::Slow(delay)) => tokio::time::sleep(*delay).await,
        Some(Fault::Held(gate)) => gate.pass().await,
        Some(Fault::Drips(_) | Fault::TakenThenHangs | Fault::TakenThenDropped) | None => {}
    }
    let response = act(&shared, endpoint, &Request { host, headers, query, body })
        .await
        .unwrap_or_else(|violation| reject(StatusCode::BAD_REQUEST, violation));
    match fault {
        Some(Fault::TakenThenHangs) => pending().await,
        Some(Fault::TakenThenDropped) => hang_up(),
        Some(Fault::Drips(gate)) => drip(response, gate).await,
        _ => response,
    }
}

fn endpoint(on_cdn: bool, method: &Method, path: &str) -> Option<Endpoint> {
    Some(match (on_cdn, method.as_str(), path) {
        (false, "POST", "/ilink/bot/get_bot_qrcode") => Endpoint::QrCode,
        (false, "GET", "/ilink/bot/get_qrcode_status") => Endpoint::QrStatus,
        (false, "POST", "/ilink/bot/getupdates") => Endpoint::GetUpdates,
        (false, "POST", "/ilink/bot/sendmessage") => Endpoint::SendMessage,
        (false, "POST", "/ilink/bot/getuploadurl") => Endpoint::GetUploadUrl,
        (false, "POST", "/ilink/bot/getconfig") => Endpoint::GetConfig,
        (false, "POST", "/ilink/bot/sendtyping") => Endpoint::SendTyping,
        (false, "POST", "/ilink/bot/msg/notifystart") => Endpoint::NotifyStart,
        (false, "POST", "/ilink/bot/msg/notifystop") => Endpoint::NotifyStop,
        (true, "POST", "/c2c/upload") => Endpoint::Upload,
        (true, "GET", "/c2c/download") => Endpoint::Download,
        _ => return None,
    })
}

async fn act(shared: &Shared, endpoint: Endpoint, request: &Request) -> Result<Response, Violation> {
    let as_bot = |action: fn(&mut World, usize, &Value) -> Result<Response, Violation>| {
        shared.change(|world| {
            let (bot, body) = request.authenticate(world)?;
            match world.bindings[bot].stale {
                Some(Stale::UntilNotifyStart) if endpoint == Endpoint::NotifyStart => action(world, bot, &body),
                Some(stale) => Ok(stale_reply(stale)),
                None => action(world, bot, &body),
            }
        })
    };
    match endpoint {
        Endpoint::QrCode => shared.change(|world| login::new_code(world, request)),
        Endpoint::QrStatus => login::status(shared, request).await,
        Endpoint::GetUpdates => poll::updates(shared, request).await,
        Endpoint::NotifyStart => as_bot(poll::start),
        Endpoint::NotifyStop => as_bot(|_, _, _| Ok(reply(json!({"ret": 0})))),
        Endpoint::SendMessage => as_bot(send::message),
        Endpoint::GetConfig => as_bot(send::config),
        Endpoint::SendTyping => as_bot(send::typing),
        Endpoint::GetUploadUrl => as_bot(cdn::grant_upload),
        Endpoint::Upload => shared.change(|world| cdn::upload(world, request)),
        Endpoint::Download => shared.read(|world| cdn::download(world, request)),
    }
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn parameter(&self, name: &str) -> Result<&str, Violation> {
        self.query.get(name).map(String::as_str).ok_or_else(|| format!("the query lacks `{name}`"))
    }

    /// Checks the headers of every API call, and gives the client version that they claim.
    pub fn client_version(&self) -> Result<u32, Violation> {
        require(self.header("ilink-app-id") == Some("bot"), "iLink-App-Id must be `bot`")?;
        let version = self.header("ilink-app-clientversion").and_then(|text| text.parse().ok());
        version.ok_or_else(|| "iLink-App-ClientVersion must be a decimal number".into())
    }

    /// Checks the headers of every API POST, and gives its body.
    pub fn json(&self) -> Result<Value, Violation> {
        self.client_version()?;
        require(self.header("content-type") == Some("application/json"), "Content-Type must be application/json")?;
        require(self.header("authorizationtype") == Some("ilink_bot_token"), "AuthorizationType is wrong")?;
        let uin = self.header("x-wechat-uin").and_then(|text| BASE64_STANDARD.decode(text).ok());
        let uin = uin.and_then(|bytes| String::from_utf8(bytes).ok()?.parse::<u32>().ok());
        require(uin.is_some(), "X-WECHAT-UIN must be base64 of a decimal u32")?;
        serde_json::from_slice(&self.body).map_err(|error| format!("the body is not JSON: {error}"))
    }

    /// Gives the caller's place among the bindings, and the body.
    pub fn authenticate(&self, world: &World) -> Result<(usize, Value), Violation> {
        let body = self.json()?;
        let token = self.header("authorization").and_then(|value| value.strip_prefix("Bearer "));
        let bot = world.bindings.iter().position(|binding| Some(binding.credentials.token.as_str()) == token);
        let bot = bot.ok_or("Authorization must be `Bearer` and a token that a login gave")?;
        require(world.bindings[bot].host == self.host, "calls must go to the `baseurl` that the login gave")?;

        let version = packed_version(field(&body["base_info"], "channel_version")?);
        require(version >= packed_version("2.0.0"), "`channel_version` must begin with a version of Tencent's client")?;
        require(version == Some(self.client_version()?), "iLink-App-ClientVersion must match `channel_version`")?;
        let agent = field(&body["base_info"], "bot_agent")?;
        require(agent.is_ascii() && (1..=256).contains(&agent.len()), "`bot_agent` must be 1 to 256 ASCII bytes")?;
        Ok((bot, body))
    }
}

fn packed_version(text: &str) -> Option<u32> {
    let parts: Option<Vec<u8>> = text.split('/').next()?.split('.').map(|part| part.parse().ok()).collect();
    let [major, minor, patch] = parts?.try_into().ok()?;
    Some(u32::from_be_bytes([0, major, minor, patch]))
}
