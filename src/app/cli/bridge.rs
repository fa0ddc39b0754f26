//! `wecrew hook`, `wecrew tools` and the hooks of panes: the agents' end of `agent::Bridge`.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;

use crate::agent::{ToolSpec, pane};
use crate::base::config::Home;
use crate::front::control::{self, Response};

/// The exit code that Claude Code and Codex take for a refusal. Any other failure lets the call pass.
const REFUSED: u8 = 2;

pub async fn hook(home: &Home, within_secs: u64) -> ExitCode {
    relay(home, within_secs, read_payload()).await
}

pub fn notice(pane_folder: &Path) -> anyhow::Result<()> {
    Ok(pane::on_hook_in_pane(pane_folder, &read_payload()?)?)
}

pub async fn by_hand(home: &Home, within_secs: u64, agent: String) -> anyhow::Result<ExitCode> {
    let (payload, panes) = (read_payload(), home.panes());
    match payload.as_ref().ok().and_then(|payload| pane::on_hook_by_hand(&panes, agent, payload)) {
        Some(noted) => noted?,
        None if pane::is_claimed(&panes) => return Ok(relay(home, within_secs, payload).await),
        // Printing nothing leaves a call to the agent's own rules, but our extension for omp needs an answer.
        None if payload.is_ok_and(|payload| payload.get("hook_event_name").is_none()) => {
            super::print(r#"{"allow":true}"#)?
        }
        None => {}
    }
    Ok(ExitCode::SUCCESS)
}

fn read_payload() -> serde_json::Result<Value> {
    serde_json::from_reader(std::io::stdin().lock())
}

async fn relay(home: &Home, within_secs: u64, payload: serde_json::Result<Value>) -> ExitCode {
    let relay = async {
        let asked =
            tokio::time::timeout(Duration::from_secs(within_secs), ask(home, control::ControlRequest::Hook(payload?)));
        super::print(&text(asked.await.context("wecrew did not answer in time")??)?)
    };
    relay.await.map_or_else(
        |error| {
            eprintln!("The call is refused, as wecrew could not check it: {error:#}");
            REFUSED.into()
        },
        |()| ExitCode::SUCCESS,
    )
}

pub async fn serve_tools(home: Home) -> anyhow::Result<()> {
    Tools(home).serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

/// Sends one request to the daemon. Each has its own connection, so that an agent in a pane outlives a
/// restart of the daemon.
async fn ask(home: &Home, request: control::ControlRequest) -> anyhow::Result<Response> {
    let (mut reader, mut writer) = control::connect(home).await?.context("wecrew is not running")?;
    writer.send(&request).await?;
    reader.next().await?.context("wecrew went away")
}

pub fn text(response: Response) -> anyhow::Result<String> {
    match response {
        Response::Text(text) => Ok(text),
        Response::Failed(why) => bail!(why),
        _ => bail!("wecrew gave an answer of the wrong kind"),
    }
}

pub fn tool_server() -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new("wecrew", env!("CARGO_PKG_VERSION")))
}

pub fn tool_result(outcome: anyhow::Result<String>) -> CallToolResponse {
    match outcome {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]).into(),
        Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]).into(),
    }
}

struct Tools(Home);

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        tool_server()
    }

    /// Lists the daemon's tools. While no daemon runs the list is empty, so that the agent does not complain.
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let specs = match ask(&self.0, control::ControlRequest::Tools).await {
            Ok(Response::Tools(specs)) => specs,
            _ => Vec::new(),
        };
        let tool = |ToolSpec { name, description, parameters }| Tool::new(name, description, object(parameters));
        Ok(ListToolsResult::with_all_items(specs.into_iter().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, arguments) = (call.name.into_owned(), call.arguments.unwrap_or_default().into());
        Ok(tool_result(ask(&self.0, control::ControlRequest::CallTool { name, arguments }).await.and_then(text)))
    }
}
