//! The operations that agents are offered as tools.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use tokio::sync::mpsc;

use super::Ops;
use crate::agent::{ToolCall, ToolSpec};
use crate::base::config::Config;
use crate::base::model::{
    Caller, ChangeSelf, Dispatch, HandOver, Notify, Operation, ReadFileText, Remember, RunPipeline, SearchFiles,
    SendFile, Spawn, UseDocuments, UseSchedule, UseSettings, UseTicket,
};
use crate::work::steward;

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
        name: "crew",
        description: "List your crew's sessions. Arguments change your own name, role or workspace.",
        schema: schema::<ChangeSelf>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::ChangeSelf),
    },
    Tool {
        name: "spawn",
        description: "Make a new session, blank or a clone.",
        schema: schema::<Spawn>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::Spawn),
    },
    Tool {
        name: "hand_over",
        description: "Give another session a task, or answer its NEED. Then end your turn; the result comes as a new one.",
        schema: schema::<HandOver>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::HandOver),
    },
    Tool {
        name: "ticket",
        description: "Fan work out to up to 5 sessions at once; close it when all are in.",
        schema: schema::<UseTicket>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::UseTicket),
    },
    Tool {
        name: "pipeline",
        description: "Run fixed steps over sessions in order, each given the last one's result, for some rounds.",
        schema: schema::<RunPipeline>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::RunPipeline),
    },
    Tool {
        name: "dispatch",
        description: "Stewards only: pass the user's request on.",
        schema: schema::<Dispatch>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::Dispatch),
    },
    Tool {
        name: "remember",
        description: "Keep a lasting fact in memory, which outlives this conversation.",
        schema: schema::<Remember>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::Remember),
    },
    Tool {
        name: "settings",
        description: "List wecrew's own settings (find: part of a key). Or preview set, {\"dotted.key\": value, or null \
                      to reset}; write saves it.",
        schema: schema::<UseSettings>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::UseSettings),
    },
    Tool {
        name: "schedule",
        description: "Do something later or repeatedly. No arguments: list. With action and id: change one.",
        schema: schema::<UseSchedule>,
        parse: |arguments| serde_json::from_value(arguments).map(Operation::Schedule),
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
            Some(Ok(operation)) => match self.brake(caller, &operation).map_err(|error| error.to_string())? {
                Some(why) => Err(why),
                None => self.run_to_end(caller, operation).await,
            },
            Some(Err(error)) => Err(format!("bad arguments for {name}: {error}")),
            None => Err(format!("there is no tool {name}")),
        }
    }

    fn brake(&self, caller: &Caller, operation: &Operation) -> crate::store::Result<Option<String>> {
        match caller.turn.filter(|_| !matches!(operation, Operation::Dispatch(_))) {
            Some(turn) => steward::brake(&self.store, &self.store.turn(turn)?, || Ok(false)),
            None => Ok(None),
        }
    }
}

fn schema<T: JsonSchema>() -> serde_json::Value {
    lean_schema(T::json_schema)
}

/// Without references and titles, which cost tokens and which some providers refuse.
pub fn lean_schema(of: fn(&mut schemars::SchemaGenerator) -> schemars::Schema) -> serde_json::Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut generator = settings.with_transform(RecursiveTransform(trim)).into_generator();
    let mut schema = of(&mut generator);
    generator.transforms_mut().for_each(|transform| transform.transform(&mut schema));
    schema.remove("title");
    schema.to_value()
}

/// An argument that is not required need not also be said to take `null`.
fn trim(schema: &mut schemars::Schema) {
    for key in ["format", "minimum"] {
        schema.remove(key);
    }
    if schema.get("additionalProperties").is_some_and(|allowed| *allowed == false) {
        schema.remove("additionalProperties");
    }
    if let Some(serde_json::Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(kind) = schema.get_mut("type").filter(|kind| kind.get(1).is_some_and(|other| other == "null")) {
        *kind = kind[0].take();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// docs/performance.md has the count by real tokenizers, which comes to over four characters a token.
    #[test]
    fn all_tools_together_stay_under_2500_tokens() {
        let chars =
            TOOLS.iter().map(|tool| tool.name.len() + tool.description.len() + (tool.schema)().to_string().len());
        assert!(chars.sum::<usize>() < 7500);
    }
}
