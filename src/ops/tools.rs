//! The operations that agents are offered as tools.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use tokio::sync::mpsc;

use super::Ops;
use crate::agent::{ToolCall, ToolSpec};
use crate::config::Config;
use crate::model::{Caller, Notify, Operation, ReadFileText, SearchFiles, SendFile, UseDocuments};

struct Tool {
    name: &'static str,
    description: &'static str,
    schema: fn() -> serde_json::Value,
    parse: fn(serde_json::Value) -> serde_json::Result<Operation>,
}

const DOCUMENTS: &str = "wecom_docs";

const TOOLS: &[Tool] = &[
    Tool {
        name: "send_file",
        description: "Send a file from the workspace to the user's chat.",
        schema: schema::<SendFile>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::SendFile),
    },
    Tool {
        name: "notify",
        description: "Post a short text to a chat now, besides your answer.",
        schema: schema::<Notify>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::Notify),
    },
    Tool {
        name: "search_files",
        description: "Search the files that the user has uploaded, by keywords and meaning.",
        schema: schema::<SearchFiles>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::SearchFiles),
    },
    Tool {
        name: "read_file_text",
        description: "Read the text of an uploaded file (PDF, Office, scan), a part at a time.",
        schema: schema::<ReadFileText>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::ReadFileText),
    },
    Tool {
        name: DOCUMENTS,
        description: "Create, read and edit WeCom (企业微信) online documents and smart sheets, as the person who asked. \
                      Call with nothing to list its tools, with a tool for its schema, and with arguments to run it.",
        schema: schema::<UseDocuments>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::UseDocuments),
    },
];

pub fn specs(config: &Config) -> Vec<ToolSpec> {
    TOOLS
        .iter()
        .filter(|tool| tool.name != DOCUMENTS || config.wecom.is_on())
        .map(|tool| ToolSpec {
            name: tool.name.into(),
            description: tool.description.into(),
            parameters: (tool.schema)(),
        })
        .collect()
}

/// Answers agents' calls for as long as the daemon runs.
pub async fn serve(ops: Ops, mut calls: mpsc::UnboundedReceiver<(Caller, ToolCall)>) {
    while let Some((caller, ToolCall { name, arguments, reply })) = calls.recv().await {
        let ops = ops.clone();
        tokio::spawn(async move { reply.send(ops.call_tool(&caller, &name, arguments).await) });
    }
}

impl Ops {
    pub async fn call_tool(&self, caller: &Caller, name: &str, arguments: serde_json::Value) -> Result<String, String> {
        match TOOLS.iter().find(|tool| tool.name == name).map(|tool| (tool.parse)(arguments)) {
            Some(Ok(operation)) => self.run_to_end(caller, operation).await,
            Some(Err(error)) => Err(format!("bad arguments for {name}: {error}")),
            None => Err(format!("there is no tool {name}")),
        }
    }
}

/// Without references and titles, which cost tokens and which some providers refuse.
fn schema<T: JsonSchema>() -> serde_json::Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value()
}
