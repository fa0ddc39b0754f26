//! `wecrew mcp`: the hub's operations as MCP tools, on standard input and output.

use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt};

use super::{bridge, hub};
use crate::base::config::Home;
use crate::base::text::Lang;
use crate::ops::tool::lean_schema;
use crate::work::hub::{Group, Method, VERBS, Verb};

const INSTRUCTIONS: &str = "Hands work to coding agents on this computer. Send a task, wait until it is no longer queued or \
    working, check its artifacts yourself, then accept it with evidence or continue it with feedback.";

pub async fn serve(home: Home, prefix: String, lang: Lang) -> anyhow::Result<()> {
    HubTools { home, prefix, lang }.serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

/// Validates the prefix of the tools' names. Models' providers take only short names of these characters.
pub fn prefix(typed: &str) -> Result<String, &'static str> {
    let prefix = typed.trim_end_matches('_');
    let fits =
        (1..=24).contains(&prefix.len()) && prefix.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    fits.then(|| prefix.to_owned()).ok_or("give 1 to 24 ASCII letters, digits, _ or -")
}

struct HubTools {
    home: Home,
    prefix: String,
    lang: Lang,
}

impl HubTools {
    fn tools(&self) -> impl Iterator<Item = (String, &'static Verb)> {
        let offered = VERBS.iter().filter(|verb| verb.group == Group::Hub);
        offered.map(|verb| (format!("{}_{}", self.prefix, verb.name), verb))
    }
}

impl ServerHandler for HubTools {
    fn get_info(&self) -> ServerConfig {
        bridge::tool_server().with_instructions(INSTRUCTIONS)
    }

    /// Lists the tools even while no daemon runs, so that a client need not be restarted once one does.
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |(name, verb): (String, &Verb)| {
            let mut parameters = object(lean_schema(verb.arguments));
            parameters.entry("properties").or_insert(JsonObject::new().into());
            Tool::new(name, verb.summary, parameters)
                .annotate(ToolAnnotations::new().read_only(verb.method == Method::Get))
        };
        Ok(ListToolsResult::with_all_items(self.tools().map(tool).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params(format!("there is no tool {}", call.name), None);
        let (_, verb) = self.tools().find(|(name, _)| *name == call.name).ok_or_else(unknown)?;
        Ok(bridge::tool_result(hub::ask(&self.home, verb, call.arguments.unwrap_or_default(), self.lang).await))
    }
}
