//! A scripted LLM for real agents to talk to.
//!
//! Scripts see a [`Request`] and give [`Part`]s, neither of which belongs to one vendor. Each wire format is a module
//! that reads the one and writes the other, and has a route in [`Llm::start`].

mod chat;
mod messages;
mod orders;
mod responses;
mod tools;

use std::{io, sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::Body,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, StatusCode},
    middleware::map_request_with_state,
    response::{AppendHeaders, IntoResponse, Response},
    routing::post,
};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use regex_lite::Regex;
use serde_json::{Value, json};

pub use self::orders::Gates;
use super::{
    server::Server,
    wait::{Gate, Journal, PATIENCE, poll},
};

pub struct Llm {
    server: Server,
    shared: Arc<Shared>,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub model: String,
    /// How hard the model is asked to think, in the vendor's word.
    pub effort: Option<String>,
    /// With the reminders that agents add to messages.
    pub system: String,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// The whole conversation's, without the reminders that agents add.
    pub user_texts: Vec<String>,
    pub last_user_text: String,
    /// What wecrew added to the last of them.
    pub notes: String,
    /// Those that came after the model last spoke and the user last wrote.
    pub tool_results: Vec<String>,
    /// In the whole conversation.
    pub images: usize,
    /// The model has spoken since the user last wrote. Without tool results, that is a wake-up.
    pub answered: bool,
    /// All that was sent, as JSON.
    pub body: String,
}

impl Request {
    /// Whether it comes from a subagent of omp's.
    pub fn is_of_subagent(&self) -> bool {
        self.user_texts.iter().any(|text| text.starts_with("Complete assignment thoroughly"))
            || self.tools.iter().any(|tool| tool == "yield")
    }

    /// Takes in a text of the user's role, which may be only the agent's own reminder.
    fn hear_user(&mut self, text: &str) {
        let reminder = Regex::new("(?s)<system-reminder[^>]*>.*?</system-reminder>|<system-notice>\\nTool availability.*?</system-notice>|</?user_query>").unwrap();
        self.system.extend(reminder.find_iter(text).map(|found| found.as_str()));
        let (text, ours) = (
            reminder.replace_all(text, ""),
            Regex::new(r"(?s)(<pasted_content[^>]*>\s*)?<wecrew>.*?</wecrew>(\s*</pasted_content[^>]*>)?").unwrap(),
        );
        let typed = ours.replace_all(&text, "").trim().to_owned();
        if !text.trim().is_empty() {
            self.notes = ours.find_iter(&text).map(|found| found.as_str()).collect();
            self.tool_results.clear();
            self.answered = false;
            self.user_texts.push(typed.clone());
            self.last_user_text = typed;
        }
    }

    fn hear_model(&mut self) {
        self.tool_results.clear();
        self.answered = true;
    }
}

#[derive(Clone, Debug)]
pub enum Part {
    Text(String),
    Thinking(String),
    ToolCall {
        name: String,
        arguments: Value,
    },
    Delay(Duration),
    Wait(Gate),
    /// The whole answer, after any waits before it. Without a `Header`, it asks for no pause before a retry.
    HttpError(u16, String),
    Disconnect,
    /// The answer ends as one that has reached the limit on output.
    OutputLimit,
    /// The answer ends as one that calls a tool, though it has no call. Only Anthropic's format can say that.
    MissingToolCall,
    Usage(Usage),
    /// Of the HTTP response.
    Header(String, String),
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Without the cached ones.
    pub input: u64,
    pub output: u64,
    pub cached: u64,
}

type Script = dyn FnMut(&Request) -> Vec<Part> + Send;

struct Shared {
    journal: Journal,
    script: Mutex<Box<Script>>,
    requests: Mutex<Vec<Request>>,
    shares: Mutex<usize>,
    headers: Mutex<Vec<HeaderMap>>,
}

/// A streaming wire format. What it writes is ready-made server-sent events.
trait Api: Default + Send + 'static {
    fn read(body: &Value) -> Request;
    fn begin(&mut self, request: &Request, number: usize) -> String;
    fn text(&mut self, text: &str) -> String;
    fn thinking(&mut self, text: &str) -> String;
    fn tool_call(&mut self, name: &str, arguments: &Value) -> String;
    fn promise_tool_call(&mut self) {
        panic!("this format cannot promise a tool call");
    }
    fn end(&mut self, usage: Usage, is_cut: bool) -> String;
}

/// The default script.
pub fn echo(request: &Request) -> Vec<Part> {
    vec![Part::text(format!("echo: {}", request.last_user_text))]
}

impl Llm {
    pub fn start(journal: Journal) -> Llm {
        let shared = Arc::new(Shared {
            journal,
            script: Mutex::new(Box::new(echo)),
            requests: Mutex::default(),
            shares: Mutex::default(),
            headers: Mutex::default(),
        });
        let server = Server::reserve();
        let routes = Router::new()
            .route("/v1/chat/completions", post(answer::<chat::Chat>))
            .route("/v1/messages", post(messages::answer))
            .route("/v1/responses", post(answer::<responses::Responses>))
            .route_layer(map_request_with_state(shared.clone(), note_headers))
            .route("/share", post(share))
            .layer(DefaultBodyLimit::disable());
        server.serve(routes.with_state(shared.clone()));
        Llm { server, shared }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.address())
    }

    /// Replaces the script. It must not block: [`Part::Wait`] does that.
    pub fn script(&self, script: impl FnMut(&Request) -> Vec<Part> + Send + 'static) {
        *self.shared.script.lock() = Box::new(script);
    }

    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().clone()
    }

    /// Returns that header of the latest call to a model, or an empty text.
    pub fn last_header(&self, name: &str) -> String {
        let value = self.shared.headers.lock().last().and_then(|headers| headers.get(name).cloned());
        value.map(|value| value.to_str().unwrap().to_owned()).unwrap_or_default()
    }

    /// Returns the headers of all calls to a model, as one text.
    pub fn all_headers(&self) -> String {
        format!("{:?}", self.shared.headers.lock())
    }

    /// How many conversations omp has uploaded. This server stands in for its share service too.
    pub fn shares(&self) -> usize {
        *self.shared.shares.lock()
    }

    /// Waits for the first request whose last user text holds these words.
    #[track_caller]
    pub fn expect(&self, words: &str) -> Request {
        let find = || self.requests().into_iter().find(|request| request.last_user_text.contains(words));
        let Some(request) = poll(PATIENCE, find) else { panic!("timed out waiting for the LLM to be asked {words:?}") };
        request
    }
}

async fn note_headers(State(shared): State<Arc<Shared>>, request: axum::extract::Request) -> axum::extract::Request {
    shared.headers.lock().push(request.headers().clone());
    request
}

async fn share(State(shared): State<Arc<Shared>>, _sealed: axum::body::Bytes) -> axum::Json<Value> {
    *shared.shares.lock() += 1;
    axum::Json(json!({"id": "a-shared-conversation"}))
}

impl Part {
    pub fn text(text: impl Into<String>) -> Part {
        Part::Text(text.into())
    }

    pub fn tool(name: &str, arguments: Value) -> Part {
        Part::ToolCall { name: name.to_owned(), arguments }
    }

    pub fn bash(command: &str) -> Part {
        Part::tool("bash", json!({"command": command}))
    }

    async fn pause(&self) {
        match self {
            Part::Delay(delay) => tokio::time::sleep(*delay).await,
            Part::Wait(gate) => gate.pass().await,
            // What was written before must leave the buffer, or it is lost with the connection.
            Part::Disconnect => tokio::time::sleep(Duration::from_millis(100)).await,
            _ => {}
        }
    }
}

impl Default for Usage {
    fn default() -> Self {
        Usage { input: 100, output: 20, cached: 40 }
    }
}

async fn answer<A: Api>(State(shared): State<Arc<Shared>>, Json(body): Json<Value>) -> Response {
    let request = Request { body: body.to_string(), ..A::read(&body) };
    // CodeBuddy asks for a title beside each message until it has one, which no script should have to tell apart.
    let is_for_title = request.tools.is_empty() && request.last_user_text.starts_with("<session>");
    let request = if is_for_title { Request::default() } else { request };
    let parts = if is_for_title { vec![Part::text("A title")] } else { shared.script.lock()(&request) };
    shared
        .journal
        .note(format!("llm: {}{:?} {:?} gets {parts:?}", request.notes, request.last_user_text, request.tool_results));
    let number = {
        let mut requests = shared.requests.lock();
        requests.push(request.clone());
        requests.len()
    };

    if let Some(Part::HttpError(status, message)) = parts.last() {
        for part in &parts {
            part.pause().await;
        }
        let error = Json(json!({"error": {"type": "scripted", "message": message}}));
        let mut headers = std::collections::BTreeMap::from([("retry-after".to_owned(), "0".to_owned())]);
        for part in &parts {
            if let Part::Header(name, value) = part {
                headers.insert(name.clone(), value.clone());
            }
        }
        return (StatusCode::from_u16(*status).unwrap(), AppendHeaders(headers), error).into_response();
    }

    let mut api = A::default();
    let (mut usage, mut is_cut) = (Usage::default(), false);
    let mut headers = vec![("content-type".to_owned(), "text/event-stream".to_owned())];
    let mut events = vec![(None, Ok(api.begin(&request, number)))];
    for part in parts {
        match &part {
            Part::Text(text) => events.push((None, Ok(api.text(text)))),
            Part::Thinking(text) => events.push((None, Ok(api.thinking(text)))),
            Part::ToolCall { name, arguments } => events.push((None, Ok(api.tool_call(name, arguments)))),
            Part::Delay(_) | Part::Wait(_) => events.push((Some(part), Ok(String::new()))),
            Part::Disconnect => events.push((Some(part), Err(io::Error::other("scripted disconnect")))),
            Part::MissingToolCall => api.promise_tool_call(),
            Part::OutputLimit => is_cut = true,
            Part::Usage(scripted) => usage = *scripted,
            Part::Header(name, value) => headers.push((name.clone(), value.clone())),
            Part::HttpError(..) => panic!("an HTTP error must be a script's last part"),
        }
    }
    events.push((None, Ok(api.end(usage, is_cut))));
    let body = Body::from_stream(stream::iter(events).then(|(pause, event)| async move {
        if let Some(part) = pause {
            part.pause().await;
        }
        event
    }));
    (AppendHeaders(headers), body).into_response()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Content is a string, or a list of blocks.
fn text_of(content: &Value) -> String {
    let blocks = list(content).filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
}
