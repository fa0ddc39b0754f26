//! The DevTools connection to WorkBuddy's window, on which the functions of `window.js` are called.

use std::net::SocketAddr;
use std::time::Duration;

use futures_util::{SinkExt, StreamExt};
use reqwest::{Method, Url};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

use super::{App, Error, Result};
use crate::agent::errors::tidy;
use crate::base::net;

/// A module whose default export is the function that runs in the window.
const SCRIPT: &str = include_str!("window.js");
const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
/// How much longer than the script's own limit its result may take.
const SLACK: Duration = Duration::from_secs(15);

/// An open connection to the window of an app that owns its port.
pub struct Link {
    pub app: App,
    socket: WebSocketStream<TcpStream>,
    last_id: u64,
}

/// An entry of the port's list of pages.
#[derive(Deserialize)]
struct Target {
    #[serde(rename = "type")]
    kind: String,
    url: String,
    #[serde(rename = "webSocketDebuggerUrl")]
    socket: Option<String>,
}

/// What the script returns.
#[derive(Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
enum Outcome {
    Done {
        #[serde(default)]
        value: Value,
    },
    Refused {
        why: String,
    },
    Lost {
        why: String,
    },
    Strange {
        why: String,
    },
}

impl Link {
    pub(super) async fn open(app: &App, address: SocketAddr) -> Result<Link> {
        let connect = async {
            let url = window_of(app, address).await?;
            let stream = TcpStream::connect(address).await.map_err(lost)?;
            tokio_tungstenite::client_async(url.as_str(), stream).await.map_err(lost)
        };
        let (socket, _) = timeout(CONNECT_PATIENCE, connect).await.map_err(lost)??;
        Ok(Link { app: app.clone(), socket, last_id: 0 })
    }

    /// Has the window carry out an order of the script's. `subject` names it in an error.
    pub(super) async fn order<T: DeserializeOwned>(
        &mut self,
        subject: &str,
        mut order: Value,
        patience: Duration,
    ) -> Result<T> {
        order["millis"] = json!(patience.as_millis() as u64);
        let function = SCRIPT.split_once("export default ").map_or(SCRIPT, |(_, function)| function);
        let reply =
            timeout(patience + SLACK, self.evaluate(format!("({function})({order})"))).await.map_err(lost)??;
        let about = |why: &str| format!("{subject}: {}", tidy(why));
        let (result, error) = (&reply["result"], reply["error"]["message"].as_str());
        let outcome = match (error, result["exceptionDetails"]["exception"]["description"].as_str()) {
            // The window has been closed or loaded anew.
            (Some(why), _) => return Err(Error::Lost(about(why))),
            (None, Some(thrown)) => return Err(Error::NotUnderstood(about(thrown))),
            (None, None) => Outcome::deserialize(&result["result"]["value"]),
        };
        let strange = |error: &dyn std::fmt::Display| Error::NotUnderstood(about(&error.to_string()));
        match outcome.map_err(|error| strange(&error))? {
            Outcome::Done { value } => serde_path_to_error::deserialize(value).map_err(|error| strange(&error)),
            Outcome::Refused { why } => Err(Error::Refused(about(&why))),
            Outcome::Lost { why } => Err(Error::Lost(about(&why))),
            Outcome::Strange { why } => Err(strange(&why)),
        }
    }

    async fn evaluate(&mut self, expression: String) -> Result<Value> {
        self.last_id += 1;
        let params = json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        let request = json!({"id": self.last_id, "method": "Runtime.evaluate", "params": params});
        self.socket.send(Message::text(request.to_string())).await.map_err(lost)?;
        loop {
            let message = self.socket.next().await.ok_or_else(|| lost("the window closed"))?.map_err(lost)?;
            let reply: Value = serde_json::from_slice(&message.into_data()).unwrap_or_default();
            if reply["id"] == self.last_id {
                return Ok(reply);
            }
        }
    }
}

/// Returns the DevTools address of the app's main window. Its other pages are a splash screen and other people's sites.
async fn window_of(app: &App, address: SocketAddr) -> Result<Url> {
    let list = Url::parse(&format!("http://{address}/json/list")).map_err(lost)?;
    let response = net::client_without_redirects(&list).map_err(lost)?.request(Method::GET, list).send().await;
    let listed = response.map_err(|error| lost(net::describe(error)))?.bytes().await.map_err(lost)?;
    let strange = |what: &str| Error::NotUnderstood(format!("/json/list: {}", tidy(what)));
    let targets: Vec<Target> = serde_json::from_slice(&listed).map_err(|error| strange(&error.to_string()))?;
    let is_window = |target: &&Target| {
        let url = Url::parse(&target.url).ok().filter(|url| url.scheme() == "file" && target.kind == "page");
        let page = url.and_then(|url| Some(url.to_file_path().ok()?.strip_prefix(app.pages()).ok()?.to_owned()));
        page.is_some_and(|page| !page.to_string_lossy().contains("splash"))
    };
    let socket = targets.iter().filter(is_window).find_map(|target| Url::parse(target.socket.as_ref()?).ok());
    // Only its path is taken, since only this address is known to be the app's.
    let socket = socket.ok_or_else(|| strange("it has no main window"))?;
    Url::parse(&format!("ws://{address}{}", socket.path())).map_err(lost)
}

fn lost(cause: impl ToString) -> Error {
    Error::Lost(tidy(&cause.to_string()))
}
