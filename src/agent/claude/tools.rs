//! Our agent tools, as an MCP server whose messages travel inside the control protocol. That spares a process.

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::agent::bridge::SERVER;
use crate::agent::mcp::ReadOnlyHints;
use crate::agent::{AgentEvent, ToolCall, ToolSpec};

const METHOD_NOT_FOUND: i32 = -32601;

/// A JSON-RPC request or notification for our MCP server.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Message {
    id: Value,
    method: String,
    params: Params,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params {
    protocol_version: String,
    name: String,
    arguments: serde_json::Map<String, Value>,
}

/// Whether a tool is one of ours. Those of a server that is called `wecrew__something` are not.
pub fn is_ours(tool: &str) -> bool {
    matches!(tool.split("__").collect::<Vec<_>>()[..], ["mcp", SERVER, _])
}

/// Reads which of the other servers' tools are read-only from the answer to `McpStatus`.
pub fn read_only_hints(status: &Value) -> ReadOnlyHints {
    let mut hints = ReadOnlyHints::default();
    for server in status["mcpServers"].as_array().into_iter().flatten() {
        for tool in server["tools"].as_array().into_iter().flatten() {
            if let (Some(server), Some(name)) = (server["name"].as_str(), tool["name"].as_str()) {
                hints.add(server, name, tool["annotations"]["readOnly"] == true);
            }
        }
    }
    hints
}

/// Handles one MCP message. Returns the body of the control response, which a notification gets too.
pub fn serve(
    Message { id, method, params }: Message,
    tools: &[ToolSpec],
    events: &mpsc::UnboundedSender<AgentEvent>,
) -> BoxFuture<'static, Value> {
    let is_notification = id.is_null();
    let id = if is_notification { 0.into() } else { id };
    let answer = move |key: &str, body: Value| json!({"mcp_response": {"jsonrpc": "2.0", "id": id, key: body}});
    let result = match method.as_str() {
        "initialize" => json!({
            "protocolVersion": params.protocol_version,
            "capabilities": {"tools": {}},
            "serverInfo": {"name": SERVER, "version": env!("CARGO_PKG_VERSION")},
        }),
        "tools/list" => json!({"tools": tools.iter().map(describe).collect::<Vec<_>>()}),
        "tools/call" => {
            let (reply, outcome) = oneshot::channel();
            let call = ToolCall { name: params.name, arguments: params.arguments.into(), reply };
            let _ = events.send(AgentEvent::Call(call));
            return Box::pin(async move {
                let outcome = outcome.await.unwrap_or_else(|_| Err("wecrew could not take this call.".into()));
                let (failed, Ok(text) | Err(text)) = (outcome.is_err(), outcome);
                answer("result", json!({"content": [{"type": "text", "text": text}], "isError": failed}))
            });
        }
        _ if is_notification || method == "ping" => json!({}),
        _ => return ready(answer("error", json!({"code": METHOD_NOT_FOUND, "message": "Method not found"}))).boxed(),
    };
    ready(answer("result", result)).boxed()
}

fn describe(tool: &ToolSpec) -> Value {
    json!({
        "name": tool.name,
        "description": tool.description,
        "inputSchema": tool.parameters,
        // Or the model would have to search for it first.
        "_meta": {"anthropic/alwaysLoad": true},
    })
}
