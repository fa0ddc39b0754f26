//! A running `codex app-server`, and the JSON-RPC that it speaks.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tokio::process::ChildStdout;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::frame::Incoming;
use crate::agent::AgentError;
use crate::agent::errors::{no_answer, spawn_error, tidy};
use crate::agent::exit::{DRAIN_TIMEOUT, Exit, Stderr};
use crate::agent::lines::{Lines, listen, write_lines};
use crate::base::process::{Child, Spec, Stop, Supervisor};

/// How long to wait for a response. It is long, as opening a thread waits for the user's MCP servers.
const PATIENCE: Duration = Duration::from_secs(90);
const LONGEST_LINE: usize = 64 << 20;
/// How many messages may be queued. It is far more than Codex sends while a thread is being opened, when nobody takes
/// them.
const MOST_UNREAD: usize = 1024;
const METHOD_NOT_FOUND: i32 = -32601;

/// The app server's process, with the tasks that read and write its pipes.
pub struct Server {
    pub client: Client,
    incoming: mpsc::Receiver<Incoming>,
    child: Child,
    writer: JoinHandle<()>,
    reader: JoinHandle<()>,
    stderr: Stderr,
}

/// A handle for sending JSON-RPC requests and responses to a `Server`.
#[derive(Clone)]
pub struct Client {
    lines: mpsc::UnboundedSender<Vec<u8>>,
    open: Arc<Mutex<Open>>,
}

/// Our requests that have no response yet.
#[derive(Default)]
struct Open {
    last_id: u64,
    replies: HashMap<u64, oneshot::Sender<Result<Value, String>>>,
    hung_up: bool,
}

/// One page of the answer to a list request.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    pub data: Vec<T>,
    next_cursor: Option<String>,
}

impl Server {
    /// Starts the server and runs `prepare` on it. `spec` ends with the arguments that come before `app-server`. A
    /// server on which `prepare` fails is stopped.
    pub async fn start<T, F: Future<Output = Result<T, AgentError>>>(
        supervisor: &Arc<Supervisor>,
        mut spec: Spec,
        prepare: impl FnOnce(Client) -> F,
    ) -> Result<(Server, T), AgentError> {
        spec.args.push("app-server".into());
        let spec = Spec { stdin: Stdio::piped(), stop: Stop::CloseStdin, ..spec };
        let server = Server::new(supervisor.spawn(spec).await.map_err(spawn_error)?);
        let prepared = match server.client.greet().await {
            Ok(()) => prepare(server.client.clone()).await,
            Err(error) => Err(error),
        };
        match prepared {
            Ok(prepared) => Ok((server, prepared)),
            Err(error) => {
                let has_died = server.client.open.lock().hung_up;
                let (exit, _) = server.stop().await;
                Err(if has_died { exit.at_start() } else { error })
            }
        }
    }

    fn new(mut child: Child) -> Server {
        let ((lines, unwritten), (arrivals, incoming)) = (mpsc::unbounded_channel(), mpsc::channel(MOST_UNREAD));
        let (stdout, stderr) = listen(&mut child, LONGEST_LINE);
        let open = Arc::<Mutex<Open>>::default();
        Server {
            writer: tokio::spawn(write_lines(child.stdin.take().expect("stdin is piped"), unwritten)),
            reader: tokio::spawn(read(stdout, open.clone(), arrivals)),
            stderr,
            client: Client { lines, open },
            incoming,
            child,
        }
    }

    /// Returns the next message, or `None` once the process has gone. Safe to cancel.
    pub async fn next(&mut self) -> Option<Incoming> {
        tokio::select! {
            biased;
            incoming = self.incoming.recv() => incoming,
            _ = self.child.wait() => None,
        }
    }

    /// Stops the server and waits until its whole process tree is gone. Also returns its last messages, which may hold
    /// an answer or what a run cost.
    pub async fn stop(mut self) -> (Exit, Vec<Incoming>) {
        self.writer.abort();
        self.child.stop();
        let status = self.child.wait().await;
        let _ = timeout(DRAIN_TIMEOUT, &mut self.reader).await;
        self.reader.abort();
        self.client.open.lock().hang_up();
        let stderr = self.stderr.last_words().await;
        (Exit { status, stderr }, std::iter::from_fn(|| self.incoming.try_recv().ok()).collect())
    }
}

impl Client {
    /// Sends a request at once, so requests keep the order of these calls whenever they are awaited.
    pub fn request<T: DeserializeOwned>(
        &self,
        method: &'static str,
        params: Value,
    ) -> impl Future<Output = Result<T, AgentError>> + use<T> {
        let (reply, response) = oneshot::channel();
        let mut open = self.open.lock();
        if !open.hung_up {
            open.last_id += 1;
            let id = open.last_id;
            open.replies.insert(id, reply);
            self.write(json!({"id": id, "method": method, "params": params}));
        }
        async move {
            let response = timeout(PATIENCE, response).await.map_err(|_| no_answer("Codex", PATIENCE))?;
            let result = response.map_err(|_| AgentError::Gone("Codex has exited".into()))?;
            serde_json::from_value(result.map_err(|message| AgentError::Refused(tidy(&message)))?)
                .map_err(|error| AgentError::Refused(tidy(&format!("Codex's answer to {method} is odd: {error}"))))
        }
    }

    /// Sends a request and ignores the response.
    pub fn tell(&self, method: &'static str, params: Value) {
        drop(self.request::<IgnoredAny>(method, params));
    }

    /// Collects up to `most` entries of a list, page after page.
    pub async fn list<T: DeserializeOwned>(
        &self,
        method: &'static str,
        mut params: Value,
        most: usize,
    ) -> Result<Vec<T>, AgentError> {
        let mut all = Vec::new();
        params["limit"] = most.min(100).into();
        while all.len() < most {
            let page: Page<T> = self.request(method, params.clone()).await?;
            let cursor = page.next_cursor.filter(|_| !page.data.is_empty());
            all.extend(page.data);
            let Some(cursor) = cursor else { break };
            params["cursor"] = cursor.into();
        }
        all.truncate(most);
        Ok(all)
    }

    /// Answers one of Codex's requests. Without a result it sends an error, which Codex takes for a refusal.
    pub fn respond(&self, id: &Value, result: Option<Value>) {
        self.write(match result {
            Some(result) => json!({"id": id, "result": result}),
            None => json!({"id": id, "error": {"code": METHOD_NOT_FOUND, "message": "wecrew cannot answer this"}}),
        });
    }

    async fn greet(&self) -> Result<(), AgentError> {
        let client = json!({"name": "wecrew", "version": env!("CARGO_PKG_VERSION")});
        let params = json!({"clientInfo": client, "capabilities": {"experimentalApi": true}});
        self.request::<IgnoredAny>("initialize", params).await?;
        self.write(json!({"method": "initialized"}));
        Ok(())
    }

    fn write(&self, frame: Value) {
        let _ = self.lines.send(format!("{frame}\n").into_bytes());
    }
}

impl Open {
    fn hang_up(&mut self) {
        self.hung_up = true;
        self.replies.clear();
    }
}

async fn read(mut lines: Lines<ChildStdout>, open: Arc<Mutex<Open>>, arrivals: mpsc::Sender<Incoming>) {
    while let Some(line) = lines.next().await {
        let Ok(mut frame @ Value::Object(_)) = serde_json::from_str(&line) else { continue };
        if frame["method"].is_string() {
            let _ = arrivals.send(Incoming::read(&frame)).await;
        } else if let Some(reply) = frame["id"].as_u64().and_then(|id| open.lock().replies.remove(&id)) {
            let complaint = frame["error"]["message"].as_str().map(str::to_owned);
            let _ = reply.send(complaint.map_or_else(|| Ok(frame["result"].take()), Err));
        }
    }
    open.lock().hang_up();
}
