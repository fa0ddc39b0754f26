//! Works on WeCom's online documents and smart sheets through the bot's own MCP server, in one person's name.

use std::collections::HashMap;
use std::time::Duration;

use reqwest::Url;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{
    CallToolRequestParams, ClientCapabilities, ClientConfig, Implementation, JsonObject, ProtocolVersion, Tool,
};
use rmcp::service::ClientInitializeError;
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ServiceError, ServiceExt};
use serde_json::{Value, json};

use super::Wecom;
use super::meter::Need;
use super::send::chat_type;
use crate::base::model::{ChannelKind, Chat, UseDocuments};
use crate::base::net::{self, UseProxy};
use crate::base::redact::redact;
use crate::base::text::clip;

/// The version of Tencent's plugin whose behaviour we follow.
const PLUGIN_VERSION: &str = "2026.7.2";
const IDENTITY: HeaderName = HeaderName::from_static("x-openclaw-wecom-userid");
const PATIENCE: Duration = Duration::from_secs(60);
/// The error codes that mean the grant has run out or was reset, and the server's address with it.
const GRANT_LAPSED: [i64; 2] = [850_001, 851_014];
const NO_GRANT: [i64; 2] = [851_008, 851_013];

enum Failure {
    /// The server wants a new address to be fetched.
    StaleAddress(String),
    /// An `errcode` in the tool's own result.
    Refused(i64, String),
    Other(String),
}

impl Wecom {
    /// Makes the call, and once more if its address or its grant had gone stale.
    pub(super) async fn call_documents(
        &self,
        user: &str,
        chat: &Chat,
        request: &UseDocuments,
    ) -> Result<String, String> {
        let outcome = match self.try_documents(user, request).await {
            Err(Failure::StaleAddress(_)) => self.try_documents(user, request).await,
            Err(Failure::Refused(code, _)) if GRANT_LAPSED.contains(&code) => self.try_documents(user, request).await,
            outcome => outcome,
        };
        match outcome {
            Ok(text) => Ok(text),
            Err(Failure::Refused(code, _)) if GRANT_LAPSED.contains(&code) || NO_GRANT.contains(&code) => {
                Err(self.ask_for_grant(user, chat, code).await)
            }
            Err(Failure::StaleAddress(text) | Failure::Refused(_, text) | Failure::Other(text)) => Err(text),
        }
    }

    async fn ask_for_grant(&self, user: &str, chat: &Chat, code: i64) -> String {
        let (address, kind) =
            if chat.channel == ChannelKind::WECOM { (chat.address.as_str(), chat_type(chat)) } else { (user, 1) };
        self.meter.take(address, Need::Essential).await;
        let prompt = json!({"biz_type": 1, "chat_id": address, "userid": user, "chat_type": kind});
        match self.call("aibot_send_biz_msg", prompt).await {
            Ok(_) => self.lang.grant_asked_for(code),
            Err(fault) => self.lang.grant_missing(code, &fault.to_string()),
        }
    }

    /// Makes the call once. Each call gets a new address and MCP session, so nothing of one person's can
    /// reach another's.
    async fn try_documents(&self, user: &str, request: &UseDocuments) -> Result<String, Failure> {
        let config = self.call("aibot_get_mcp_config", json!({"biz_type": "doc", "plugin_version": PLUGIN_VERSION}));
        let config =
            config.await.map_err(|fault| Failure::Other(self.lang.documents_unavailable(&fault.to_string())))?;
        let url = config["url"].as_str().and_then(|url| Url::parse(url).ok());
        let url = url.ok_or_else(|| Failure::Other(self.lang.documents_unavailable("no address")))?;
        let done = tokio::time::timeout(PATIENCE, converse(&url, self.config.proxy, user, request)).await;
        // The address is itself the credential, and the HTTP client quotes it in its errors.
        let hide = |text: String| redact(&text.replace(url.as_str(), "the documents server"));
        done.unwrap_or(Err(Failure::Other(self.lang.documents_timed_out()))).map_err(|failure| match failure {
            Failure::StaleAddress(text) => Failure::StaleAddress(hide(text)),
            Failure::Refused(code, text) => Failure::Refused(code, hide(text)),
            Failure::Other(text) => Failure::Other(hide(text)),
        })
    }
}

async fn converse(url: &Url, proxy: UseProxy, user: &str, request: &UseDocuments) -> Result<String, Failure> {
    let identity = HeaderValue::from_bytes(user.as_bytes()).map_err(|error| Failure::Other(error.to_string()))?;
    let settings = StreamableHttpClientTransportConfig::with_uri(url.as_str())
        .custom_headers(HashMap::from([(IDENTITY, identity)]));
    let client = net::client_reaching(url, proxy).await.map_err(Failure::Other)?;
    let transport = StreamableHttpClientTransport::with_client(client, settings);
    let us = ClientConfig::new(ClientCapabilities::default(), Implementation::new("wecrew", env!("CARGO_PKG_VERSION")));
    let server = us.with_protocol_version(ProtocolVersion::V_2025_03_26).serve(transport).await?;
    match (request.tool.as_deref().filter(|name| !name.is_empty()), &request.arguments) {
        (Some(name), Some(arguments)) => {
            let arguments = JsonObject::clone(arguments);
            let result =
                server.call_tool(CallToolRequestParams::new(name.to_owned()).with_arguments(arguments)).await?;
            let texts = result.content.iter().filter_map(|part| part.as_text()).map(|part| part.text.as_str());
            let code = texts.clone().find_map(|text| serde_json::from_str::<Value>(text).ok()?["errcode"].as_i64());
            let text = texts.collect::<Vec<_>>().join("\n");
            match code.filter(|code| *code != 0) {
                Some(code) => Err(Failure::Refused(code, text)),
                None if result.is_error == Some(true) => Err(Failure::Other(text)),
                None => Ok(text),
            }
        }
        (name, _) => Ok(describe(&server.list_all_tools().await?, name)),
    }
}

/// Describes the named tool in full, or else each tool in a line. All the schemas would cost thousands of tokens.
fn describe(tools: &[Tool], name: Option<&str>) -> String {
    let purpose = |tool: &Tool| tool.description.as_deref().unwrap_or_default().to_owned();
    match tools.iter().find(|tool| Some(&*tool.name) == name) {
        Some(tool) => format!("{}\nArguments: {}", purpose(tool), json!(tool.input_schema)),
        None => {
            Vec::from_iter(tools.iter().map(|tool| format!("{}: {}", tool.name, clip(&purpose(tool), 80)))).join("\n")
        }
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Failure {
        match &error {
            ServiceError::McpError(data) if (-32003..=-32001).contains(&data.code.0) => {
                Failure::StaleAddress(error.to_string())
            }
            _ => Failure::Other(error.to_string()),
        }
    }
}

impl From<ClientInitializeError> for Failure {
    fn from(error: ClientInitializeError) -> Failure {
        match error {
            ClientInitializeError::JsonRpcError(data) => ServiceError::McpError(data).into(),
            error => Failure::Other(error.to_string()),
        }
    }
}
