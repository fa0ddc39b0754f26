//! The QR login, as a script of what the person with the phone does.

use std::{collections::VecDeque, net::SocketAddr};

use axum::response::Response;
use serde_json::{Value, json};

use super::{
    http::{Request, Violation, reply, require},
    user_id,
    world::{Shared, World},
};

const WRONG_TRIES_BEFORE_BLOCK: u32 = 3;

/// The answer to one status poll. With no step left, polls are held and then told to wait.
#[derive(Clone, Copy, Debug)]
pub enum LoginStep {
    Wait,
    Scanned,
    /// To the simulator's second listener, which then becomes the binding's `baseurl`.
    Redirect,
    /// Repeats until these digits come. The third wrong try blocks the code.
    NeedDigits(&'static str),
    /// The same, under the status that newer servers use.
    ConfirmedButNeedDigits(&'static str),
    Blocked,
    Expired,
    AlreadyBound,
    /// The person of this name confirms, and gets a new bot id.
    Confirm(&'static str),
}

#[derive(Default)]
pub struct Login {
    pub script: VecDeque<LoginStep>,
    pub codes: Vec<Code>,
}

pub struct Code {
    host: SocketAddr,
    offered_tokens: Vec<Value>,
    wrong_tries: u32,
    spent: bool,
}

pub fn new_code(world: &mut World, request: &Request) -> Result<Response, Violation> {
    let body = request.json()?;
    require(request.host == world.hosts.api, "a login must start on the configured host")?;
    require(request.parameter("bot_type")? == "3", "`bot_type` must be 3")?;
    require(request.header("authorization").is_none(), "the QR request must not carry Authorization")?;
    let tokens = body["local_token_list"].as_array().filter(|tokens| tokens.len() <= 10);
    let offered_tokens = tokens.ok_or("`local_token_list` must list at most 10 tokens")?.clone();

    let handle = format!("qr-{}", world.login.codes.len());
    world.login.codes.push(Code { host: request.host, offered_tokens, wrong_tries: 0, spent: false });
    world.journal.note(format!("login: {handle} is issued"));
    Ok(reply(json!({"ret": 0, "qrcode": handle, "qrcode_img_content": format!("https://scan.example.test/{handle}")})))
}

pub async fn status(shared: &Shared, request: &Request) -> Result<Response, Violation> {
    request.client_version()?;
    let code = request.parameter("qrcode")?.strip_prefix("qr-").and_then(|number| number.parse::<usize>().ok());
    let code = code.filter(|code| shared.read(|world| *code < world.login.codes.len())).ok_or("unknown `qrcode`")?;
    shared.hold(|world| world.login.codes[code].spent || !world.login.script.is_empty()).await;
    shared.change(|world| {
        let answer = play_step(world, code, request)?;
        world.journal.note(format!("login: qr-{code} is {}", answer["status"]));
        Ok(reply(answer))
    })
}

fn play_step(world: &mut World, code: usize, request: &Request) -> Result<Value, Violation> {
    let Login { script, codes } = &mut world.login;
    let code = &mut codes[code];
    require(code.host == request.host, "after a redirect, polls must go to `redirect_host`")?;
    let step = if code.spent { LoginStep::Expired } else { script.pop_front().unwrap_or(LoginStep::Wait) };
    code.spent =
        matches!(step, LoginStep::Blocked | LoginStep::Expired | LoginStep::AlreadyBound | LoginStep::Confirm(_));
    let status = match step {
        LoginStep::Wait => "wait",
        LoginStep::Scanned => "scaned",
        LoginStep::Blocked => "verify_code_blocked",
        LoginStep::Expired => "expired",
        LoginStep::Redirect => {
            code.host = world.hosts.other_api;
            return Ok(json!({"status": "scaned_but_redirect", "redirect_host": code.host.to_string()}));
        }
        LoginStep::NeedDigits(digits) | LoginStep::ConfirmedButNeedDigits(digits) => {
            let given = request.query.get("verify_code");
            code.wrong_tries += u32::from(given.is_some_and(|given| given != digits));
            if given.is_some_and(|given| given == digits) {
                "scaned"
            } else if code.wrong_tries == WRONG_TRIES_BEFORE_BLOCK {
                code.spent = true;
                "verify_code_blocked"
            } else {
                script.push_front(step);
                if matches!(step, LoginStep::NeedDigits(_)) {
                    "need_verifycode"
                } else {
                    "confirmed_but_need_verifycode"
                }
            }
        }
        LoginStep::AlreadyBound => {
            let offered = |token: &String| code.offered_tokens.iter().any(|offered| offered == token);
            let known = world.bindings.iter_mut().rfind(|binding| offered(&binding.credentials.token));
            known.ok_or("`local_token_list` must offer the stored token")?.stale = None;
            "binded_redirect"
        }
        LoginStep::Confirm(name) => {
            let bound = world.bind(&user_id(name), request.host);
            return Ok(json!({
                "status": "confirmed",
                "bot_token": bound.token,
                "ilink_bot_id": bound.bot_id,
                "ilink_user_id": bound.user_id,
                "baseurl": bound.base_url,
            }));
        }
    };
    Ok(json!({"status": status}))
}
