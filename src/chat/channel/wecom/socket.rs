//! One WebSocket connection: the handshake, requests with their acks, and how it ends.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use reqwest::Url;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::{self, Message};

use crate::base::model::Secret;
use crate::base::redact::redact;
use crate::base::{config, net};
use crate::chat::channel::shapes;

const BAD_CREDENTIALS: i64 = 853_000;
const NOT_SUBSCRIBED: i64 = 846_609;

type Stream = WebSocketStream<net::Stream>;

/// A subscribed connection to WeCom. It matches acks to requests, and passes on callbacks.
pub struct Socket {
    sink: tokio::sync::Mutex<SplitSink<Stream, Message>>,
    awaited: Mutex<HashMap<String, oneshot::Sender<Frame>>>,
    end: watch::Sender<Option<End>>,
    patience: Duration,
}

/// Why there is no connection.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum End {
    #[error("another program has connected as this bot")]
    Kicked,
    #[error("WeCom does not accept the bot id and secret")]
    BadCredentials,
    #[error("{0}")]
    Broken(String),
}

/// Why a request over the socket failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    /// The request had no effect, and a new connection is on its way.
    #[error("WeCom is not connected")]
    Offline,
    /// The connection ended before the ack came.
    #[error("{0}")]
    Lost(End),
    /// No ack came, though the server answered a later ping and so must have read the request.
    #[error("no answer in time")]
    Unanswered,
    #[error("WeCom error {code} {message}")]
    Refused { code: i64, message: String },
}

/// A message or an event that WeCom has pushed to us.
pub struct Callback {
    pub req_id: String,
    pub body: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Frame {
    cmd: Option<String>,
    headers: Headers,
    body: Value,
    errcode: i64,
    errmsg: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Headers {
    req_id: String,
}

impl Socket {
    /// Connects and subscribes.
    pub async fn open(
        config: &config::Wecom,
        secret: &Secret,
        callbacks: mpsc::UnboundedSender<Callback>,
    ) -> Result<Arc<Socket>, End> {
        let patience = Duration::from_secs(config.timeout_secs);
        let note = |cause: &String| shapes::note("WeCom", &format!("no connection: {}", redact(cause)));
        let (sink, frames) = shake_hands(config, patience).await.inspect_err(note).map_err(End::Broken)?.split();
        let socket = Socket { sink: sink.into(), awaited: Mutex::default(), end: watch::Sender::default(), patience };
        let socket = Arc::new(socket);
        tokio::spawn(socket.clone().listen(frames, callbacks));

        let credentials = json!({"bot_id": config.bot_id, "secret": secret});
        let end = match socket.exchange("aibot_subscribe", &new_id("aibot_subscribe"), credentials).await {
            Ok(_) => return Ok(socket),
            Err(Fault::Refused { code: BAD_CREDENTIALS, .. }) => End::BadCredentials,
            Err(Fault::Lost(end)) => end,
            Err(fault) => End::Broken(format!("could not subscribe: {fault}")),
        };
        socket.end(end.clone());
        Err(end)
    }

    /// Sends a request and returns the ack's body. An ack names only the `req_id`, so the caller keeps to one request
    /// at a time for each.
    pub async fn call(&self, cmd: &str, req_id: &str, body: Value) -> Result<Value, Fault> {
        match self.exchange(cmd, req_id, body).await {
            Err(Fault::Unanswered) => match self.exchange("ping", &new_id("ping"), Value::Null).await {
                Ok(_) => Err(Fault::Unanswered),
                Err(_) => {
                    self.end(End::Broken("the server has stopped answering".into()));
                    Err(Fault::Lost(self.ended().await))
                }
            },
            outcome => outcome,
        }
    }

    /// Ends the connection. If it has already ended, the first reason stands.
    pub fn end(&self, why: End) {
        self.end.send_modify(|end| {
            end.get_or_insert(why);
        });
    }

    pub async fn ended(&self) -> End {
        let end = self.end.subscribe().wait_for(Option::is_some).await.ok().and_then(|end| end.clone());
        end.expect("the socket holds the sender")
    }

    async fn exchange(&self, cmd: &str, req_id: &str, body: Value) -> Result<Value, Fault> {
        if self.end.borrow().is_some() {
            return Err(Fault::Offline);
        }
        let mut frame = json!({"cmd": cmd, "headers": {"req_id": req_id}});
        if !body.is_null() {
            frame["body"] = body;
        }
        let (sender, ack) = oneshot::channel();
        self.awaited.lock().insert(req_id.to_owned(), sender);
        let acked = async {
            if let Err(error) = self.sink.lock().await.send(Message::text(frame.to_string())).await {
                self.end(End::Broken(error.to_string()));
            }
            ack.await.map_err(|_| Fault::Unanswered)
        };
        let ack = tokio::select! {
            biased;
            ack = timeout(self.patience, acked) => ack.unwrap_or(Err(Fault::Unanswered)),
            end = self.ended() => Err(Fault::Lost(end)),
        };
        self.awaited.lock().remove(req_id);
        match ack? {
            Frame { errcode: 0, body, .. } => Ok(body),
            Frame { errcode: NOT_SUBSCRIBED, .. } => {
                self.end(End::Broken(format!("the subscription was lost ({NOT_SUBSCRIBED})")));
                Err(Fault::Offline)
            }
            Frame { errcode: code, errmsg, .. } => {
                Err(Fault::Refused { code, message: redact(&errmsg.unwrap_or_default()).chars().take(200).collect() })
            }
        }
    }

    async fn listen(self: Arc<Self>, mut frames: SplitStream<Stream>, callbacks: mpsc::UnboundedSender<Callback>) {
        let read = async {
            loop {
                match frames.next().await {
                    Some(Ok(Message::Close(_))) | None => return "the server closed the connection".to_owned(),
                    Some(Ok(message @ (Message::Text(_) | Message::Binary(_)))) => {
                        self.take(&message.into_data(), &callbacks)
                    }
                    Some(Ok(_)) => {}
                    Some(Err(error)) => return error.to_string(),
                }
            }
        };
        tokio::select! {
            cause = read => self.end(End::Broken(cause)),
            _ = self.ended() => {}
        }
        let _ = timeout(Duration::from_secs(1), async { self.sink.lock().await.close().await }).await;
    }

    fn take(&self, bytes: &[u8], callbacks: &mpsc::UnboundedSender<Callback>) {
        shapes::note_frame("WeCom", bytes);
        match parse(bytes) {
            // The server may well leave the socket open, and answer pings on it.
            Ok(frame) if frame.body["event"]["eventtype"] == "disconnected_event" => self.end(End::Kicked),
            Ok(Frame { cmd: Some(cmd), headers, body, .. }) if cmd.ends_with("_callback") => {
                let _ = callbacks.send(Callback { req_id: headers.req_id, body });
            }
            Ok(ack) => {
                let caller = self.awaited.lock().remove(&ack.headers.req_id);
                let _ = caller.map(|caller| caller.send(ack).is_ok());
            }
            Err(error) => tracing::warn!("WeCom sent a frame that cannot be read ({:?})", error.classify()),
        }
    }
}

pub fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}_{:08x}", crate::base::model::Time::now().0, fastrand::u32(..))
}

/// Opens the WebSocket. The gateway answers 404 to header names in lower case, which is how the
/// HTTP client writes them.
async fn shake_hands(config: &config::Wecom, patience: Duration) -> Result<Stream, String> {
    let host = Url::parse(&config.url.replacen("ws", "http", 1)).map_err(|error| error.to_string())?;
    let greet = |stream| async {
        match tokio_tungstenite::client_async(&config.url, stream).await {
            Ok((socket, _)) => Ok(socket),
            Err(tungstenite::Error::Http(response)) => Err(format!("HTTP {}", response.status())),
            Err(error) => Err(error.to_string()),
        }
    };
    net::connect(&host, config.proxy, patience, greet).await
}

/// Parses a frame after mending its control characters. The server passes them on as people typed them,
/// which JSON does not allow.
fn parse(bytes: &[u8]) -> serde_json::Result<Frame> {
    let (mut mended, mut in_string, mut escaped) = (String::new(), false, false);
    for letter in String::from_utf8_lossy(bytes).chars() {
        match letter {
            '\n' if in_string => mended.push_str("\\n"),
            '\t' if in_string => mended.push_str("\\t"),
            ..' ' => {}
            _ => mended.push(letter),
        }
        in_string ^= letter == '"' && !escaped;
        escaped = letter == '\\' && !escaped;
    }
    serde_json::from_str(&mended)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn raw_control_characters_do_not_cost_a_frame() {
        let frame = parse(b"{\n\"body\": [\"a\\\"\x01\tb\\\\\",\n\"c\nd\"]}").unwrap();
        assert_eq!(frame.body, json!(["a\"\tb\\", "c\nd"]));
    }
}
