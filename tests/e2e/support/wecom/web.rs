//! What WeCom serves over HTTP: people's files, and the documents' MCP server.

use std::net::SocketAddr;

use aes::{
    Aes256,
    cipher::{Array, BlockModeEncrypt, KeyIvInit},
};
use axum::{
    Json, Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::world::{Download, Shared, World};

#[derive(Default)]
pub struct Documents {
    pub grant: Grant,
    pub calls: Vec<(String, String)>,
    /// Part of the address. An older one is refused.
    key: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Grant {
    #[default]
    Given,
    Missing,
    Lapsed,
    /// Given, but the address that is handed out next has gone stale by the time it is called.
    Moving,
}

impl Documents {
    pub fn url(&self, web: SocketAddr) -> String {
        format!("http://{web}/mcp/{}", self.key)
    }
}

pub fn router(shared: Shared) -> Router {
    Router::new().route("/media/{number}", get(download)).route("/mcp/{key}", post(mcp)).with_state(shared)
}

/// Gives a message's payload. The key has no `=` and is URL-safe, and the padding is to 32 bytes.
pub fn publish(world: &mut World, name: Option<&str>, bytes: &[u8]) -> Value {
    let number = world.downloads.len();
    let key: [u8; 32] = std::array::from_fn(|index| (0xe0 + index + number) as u8);
    let pad = 32 - bytes.len() % 32;
    let mut ciphertext = [bytes, &vec![pad as u8; pad]].concat();
    cbc::Encryptor::<Aes256>::new(&key.into(), &Array::from_fn(|index| key[index]))
        .encrypt_blocks(Array::slice_as_chunks_mut(&mut ciphertext).0);
    world.downloads.push(Download { name: name.map(str::to_owned), ciphertext, at: world.now() });
    json!({"url": format!("http://{}/media/{number}", world.web), "aeskey": BASE64_URL_SAFE_NO_PAD.encode(key)})
}

async fn download(State(shared): State<Shared>, Path(number): Path<usize>) -> Response {
    let world = shared.lock();
    let Some(file) = world.downloads.get(number).filter(|file| (world.now() - file.at).as_secs() < 300) else {
        return StatusCode::FORBIDDEN.into_response();
    };
    let named = |name| format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(name, NON_ALPHANUMERIC));
    ([("content-disposition", file.name.as_deref().map_or("inline".into(), named))], file.ciphertext.clone())
        .into_response()
}

async fn mcp(
    State(shared): State<Shared>,
    Path(key): Path<u32>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let (mut world, method) = (shared.lock(), request["method"].as_str().unwrap_or_default());
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let user = header("x-openclaw-wecom-userid");
    world.journal.note(format!("documents: {user} {request}"));
    if user.is_empty() || (method != "initialize" && header("mcp-session-id") != user) {
        world.violations.push(format!("{method} needs the asker's id, and their own session"));
    }
    let documents = &mut world.documents;
    if documents.grant == Grant::Moving {
        (documents.grant, documents.key) = (Grant::Given, documents.key + 1);
    }
    let error =
        |code: i64| Json(json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": code, "message": "no"}}));
    let result = match method {
        _ if request["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
        _ if key != documents.key => return error(-32_001).into_response(),
        "initialize" => {
            let server = json!({"name": "documents", "version": "1"});
            let result = json!({"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}, "serverInfo": server});
            let answer = Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
            return ([("mcp-session-id", user)], answer).into_response();
        }
        "tools/list" => {
            let tool = |name, description, argument: &str| {
                let schema = json!({"type": "object", "properties": {argument: {"type": "string"}}});
                json!({"name": name, "description": description, "inputSchema": schema})
            };
            json!({"tools": [tool("create_doc", "新建文档", "doc_name"), tool("smartsheet_get_sheet", "查询子表", "docid")]})
        }
        "tools/call" => {
            let call = &request["params"];
            let outcome = match documents.grant {
                Grant::Missing => json!({"errcode": 851_013, "errmsg": "no authority"}),
                Grant::Lapsed => json!({"errcode": 851_014, "errmsg": "authorization expired"}),
                _ => {
                    documents.calls.push((user.to_owned(), call["name"].as_str().unwrap_or_default().to_owned()));
                    json!({"errcode": 0, "errmsg": "ok", "docid": "doc-1", "doc_name": call["arguments"]["doc_name"]})
                }
            };
            json!({"content": [{"type": "text", "text": outcome.to_string()}]})
        }
        _ => return error(-32_601).into_response(),
    };
    let event =
        format!("event: message\ndata: {}\n\n", json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
    ([("content-type", "text/event-stream")], event).into_response()
}
