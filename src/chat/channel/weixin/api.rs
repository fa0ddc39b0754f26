//! The HTTP client for iLink, personal WeChat's bot API: its headers, and the ways a call can fail.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::{Value, json};

use super::json::Object;
use crate::base::config;
use crate::base::model::{Login, Secret};
use crate::base::net::{self, UseProxy};
use crate::base::redact::redact;
use crate::chat::channel::shapes;

pub const STALE_TOKEN: i64 = -14;
pub const NOT_ALLOWED: i64 = -2;
pub const SHORT_CALL: Duration = Duration::from_secs(10);

const LARGEST_REPLY: usize = 32 << 20;

/// Why a call to iLink failed, which also tells whether the request may have arrived.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    /// The request never left.
    #[error("{0}")]
    NotSent(String),
    #[error("no answer in time")]
    TimedOut,
    /// The request may have left, and no whole answer came back.
    #[error("{0}")]
    Broken(String),
    /// A whole answer came back, and it is not iLink's.
    #[error("the answer is not a JSON object")]
    Foreign,
    #[error("HTTP {0}")]
    Http(StatusCode),
    #[error("WeChat error {code} {message}")]
    Server { code: i64, message: String },
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        if error.is_connect() || error.is_builder() {
            Fault::NotSent(net::describe(error))
        } else if error.is_timeout() {
            Fault::TimedOut
        } else {
            Fault::Broken(net::describe(error))
        }
    }
}

impl Fault {
    /// Whether the same request may work later.
    pub fn is_transient(&self) -> bool {
        match self {
            Fault::NotSent(_) | Fault::TimedOut | Fault::Broken(_) | Fault::Foreign => true,
            Fault::Http(status) => net::is_transient(*status),
            Fault::Server { .. } => false,
        }
    }

    pub(super) fn is_stale_token(&self) -> bool {
        matches!(self, Fault::Server { code: STALE_TOKEN, .. })
    }
}

/// An answer that carried no error.
#[derive(Debug, Default, PartialEq)]
pub struct Reply(pub String);

impl Reply {
    pub fn fields(&self) -> Object<'_> {
        Object::parse(&self.0).unwrap_or_default()
    }

    /// Returns the body as a reply, or the error that it carries. `private` lists the request's secrets, which are
    /// masked in the server's error text.
    pub fn checked(body: String, private: &[&str]) -> Result<Reply, Fault> {
        if body.trim().is_empty() {
            return Ok(Reply::default());
        }
        let fields = Object::parse(&body).ok_or_else(|| match body.trim_start().starts_with('{') {
            true => Fault::Broken("the answer was cut short".into()),
            false => Fault::Foreign,
        })?;
        let codes =
            ["ret", "errcode"].into_iter().filter_map(|key| fields.number::<i64>(key)).filter(|&code| code != 0);
        let Some(code) = codes.min_by_key(|&code| (code != STALE_TOKEN, code != NOT_ALLOWED)) else {
            return Ok(Reply(body));
        };
        let message = fields.text("errmsg").unwrap_or_default();
        let message = private.iter().fold(message, |message, secret| message.replace(secret, "***"));
        Err(Fault::Server { code, message: redact(&message).chars().filter(|c| !c.is_control()).take(200).collect() })
    }
}

/// Makes iLink calls. It holds no login, so all bindings share it.
pub struct Api {
    base_url: String,
    channel_version: String,
    proxy: UseProxy,
}

impl Api {
    pub fn new(config: &config::Weixin) -> Self {
        Api { base_url: config.base_url.clone(), channel_version: config.channel_version.clone(), proxy: config.proxy }
    }

    pub async fn call(&self, login: &Login, path: &str, mut body: Value, limit: Duration) -> Result<Reply, Fault> {
        let agent = concat!("wecrew/", env!("CARGO_PKG_VERSION"));
        body["base_info"] = json!({ "channel_version": self.channel_version, "bot_agent": agent });
        let base_url = login.base_url.as_deref().unwrap_or(&self.base_url);
        let request = self.post(base_url, path, &body)?.bearer_auth(login.token.expose());
        let private = [&body["context_token"], &body["msg"]["context_token"], &body["typing_ticket"], &body["aeskey"]];
        let private = private.into_iter().filter_map(Value::as_str).chain([login.token.expose()]);
        self.exchange(request.timeout(limit), &private.filter(|secret| !secret.is_empty()).collect::<Vec<_>>()).await
    }

    /// Tells the server that we begin or cease to listen. Nothing depends on its answer.
    pub async fn notify(&self, login: &Login, path: &str) {
        if let Err(fault) = self.call(login, path, json!({}), SHORT_CALL).await {
            tracing::debug!("WeChat {path} failed: {fault}");
        }
    }

    pub(super) async fn new_qr_code(&self, known: &[Secret]) -> Result<Reply, Fault> {
        let request = self.post(&self.base_url, "get_bot_qrcode?bot_type=3", &json!({ "local_token_list": known }))?;
        self.exchange(request.timeout(Duration::from_secs(15)), &[]).await
    }

    pub(super) async fn qr_status(&self, base_url: &str, handle: &str, digits: Option<&str>) -> Result<Reply, Fault> {
        let request = self.request(Method::GET, base_url, "get_qrcode_status")?;
        let request = request.query(&[("qrcode", Some(handle)), ("verify_code", digits)]);
        self.exchange(request.timeout(Duration::from_secs(40)), &[]).await
    }

    fn post(&self, base_url: &str, path: &str, body: &Value) -> Result<RequestBuilder, Fault> {
        let request = self.request(Method::POST, base_url, path)?.header("AuthorizationType", "ilink_bot_token");
        Ok(request.header("X-WECHAT-UIN", BASE64_STANDARD.encode(fastrand::u32(..).to_string())).json(body))
    }

    fn request(&self, method: Method, base_url: &str, path: &str) -> Result<RequestBuilder, Fault> {
        let url = format!("{}/ilink/bot/{path}", base_url.trim_end_matches('/'));
        let request = net::request(method, &url).map_err(Fault::NotSent)?;
        Ok(request.header("iLink-App-Id", "bot").header("iLink-App-ClientVersion", packed(&self.channel_version)))
    }

    async fn exchange(&self, request: RequestBuilder, private: &[&str]) -> Result<Reply, Fault> {
        let mut response = net::send(request, self.proxy).await.map_err(Fault::from).inspect_err(|fault| {
            shapes::note("WeChat", &format!("no answer: {}", redact(&fault.to_string())));
        })?;
        let source = format!("WeChat {}", response.url().path().rsplit('/').next().unwrap_or_default());
        if !response.status().is_success() {
            shapes::note(&source, &format!("HTTP {}", response.status()));
            return Err(Fault::Http(response.status()));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > LARGEST_REPLY {
                return Err(Fault::Broken(format!("the answer is over {} MiB", LARGEST_REPLY >> 20)));
            }
        }
        shapes::note_frame(&source, &body);
        Reply::checked(String::from_utf8_lossy(&body).into_owned(), private)
    }
}

/// Packs the leading `x.y.z` of a version into a number, a byte each.
fn packed(version: &str) -> u32 {
    let mut parts = version.split(|letter: char| !letter.is_ascii_digit()).map(|part| part.parse().unwrap_or(0));
    u32::from_be_bytes([0, parts.next().unwrap_or(0), parts.next().unwrap_or(0), parts.next().unwrap_or(0)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packs_the_leading_version() {
        assert_eq!([packed("2.4.9"), packed("3.0.1/name-1.2.0")], [132_105, 196_609]);
    }

    #[test]
    fn an_error_does_not_repeat_a_secret() {
        let fault = Reply::checked(r#"{"ret":-3,"errmsg":"bad ctx-7\n"}"#.into(), &["ctx-7"]).unwrap_err();
        assert_eq!(fault.to_string(), "WeChat error -3 bad ***");
    }
}
