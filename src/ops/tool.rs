//! Agent tools: how an operation declares its tool, and how agents' calls are answered.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;

use super::{AnyOperation, ENTRIES, Operations};
use crate::agent::{ToolCall, ToolSpec};
use crate::base::model::Caller;
use crate::store::{self, Store};
use crate::work::session::ToolScope;
use crate::work::steward;

/// An operation's agent tool.
#[derive(Clone, Copy)]
pub(super) struct Tool {
    name: &'static str,
    description: &'static str,
    schema: fn() -> serde_json::Value,
    parse: fn(serde_json::Value) -> serde_json::Result<AnyOperation>,
    is_offered: fn(&ToolScope) -> bool,
    /// Whether a steward's call counts toward its limit on tool calls.
    counts_toward_limit: bool,
}

impl Tool {
    /// Makes the tool whose arguments are a `T`. The description and the doc comments of `T` go into every prompt.
    pub(super) const fn of<T: JsonSchema + DeserializeOwned + Into<AnyOperation>>(
        name: &'static str,
        description: &'static str,
    ) -> Tool {
        Tool {
            name,
            description,
            schema: || lean_schema(T::json_schema),
            parse: |arguments| serde_json::from_value(arguments).map(T::into),
            is_offered: |_| true,
            counts_toward_limit: true,
        }
    }

    pub(super) const fn offered_if(self, is_offered: fn(&ToolScope) -> bool) -> Tool {
        Tool { is_offered, ..self }
    }

    /// Lets a steward call it after its other calls are used up.
    pub(super) const fn exempt_from_call_limit(self) -> Tool {
        Tool { counts_toward_limit: false, ..self }
    }

    fn spec(&self) -> ToolSpec {
        ToolSpec { name: self.name.into(), description: self.description.into(), parameters: (self.schema)() }
    }
}

fn all() -> impl Iterator<Item = &'static Tool> {
    ENTRIES.iter().filter_map(|entry| entry.tool.as_ref())
}

/// Returns the tools that a session's agent is offered.
pub fn specs(scope: &ToolScope) -> Vec<ToolSpec> {
    all().filter(|tool| (tool.is_offered)(scope)).map(Tool::spec).collect()
}

uses! {
    /// Runs agents' tool calls.
    pub struct Tools {
        store: Store,
        operations: Operations,
    }
}

impl Tools {
    /// Answers agents' calls for as long as the daemon runs.
    pub async fn serve(self, mut calls: mpsc::UnboundedReceiver<(Caller, ToolCall)>) {
        while let Some((caller, ToolCall { name, arguments, reply })) = calls.recv().await {
            let tools = self.clone();
            tokio::spawn(async move { reply.send(tools.call(&caller, &name, arguments).await) });
        }
    }

    pub async fn call(&self, caller: &Caller, name: &str, arguments: serde_json::Value) -> Result<String, String> {
        let tool = all().find(|tool| tool.name == name).ok_or_else(|| format!("there is no tool {name}"))?;
        let operation = (tool.parse)(arguments).map_err(|error| format!("bad arguments for {name}: {error}"))?;
        match self.call_limit_refusal(caller, tool).map_err(|error| error.to_string())? {
            Some(why) => Err(why),
            None => self.operations.run_to_end(caller, operation).await,
        }
    }

    fn call_limit_refusal(&self, caller: &Caller, tool: &Tool) -> store::Result<Option<String>> {
        match caller.turn.filter(|_| tool.counts_toward_limit) {
            Some(turn) => steward::brake(&self.store, &self.store.turn(turn)?, || Ok(false)),
            None => Ok(None),
        }
    }
}

/// Returns a schema without references and titles, which cost tokens and which some providers refuse.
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

/// Removes what a model does not need. An argument that is not required need not also be said to take `null`.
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

    fn definitions() -> Vec<ToolSpec> {
        all().map(Tool::spec).collect()
    }

    #[test]
    fn all_tools_together_stay_under_2500_tokens() {
        let json = serde_json::to_string(&definitions()).unwrap();
        let tokens = tiktoken_rs::o200k_base().unwrap().encode_ordinary(&json).len();
        println!("{} tools, {tokens} tokens", definitions().len());
        assert!(tokens < 2500, "{tokens}");
    }

    #[test]
    fn every_argument_is_described() {
        fn check(place: &str, schema: &serde_json::Value) {
            for (name, argument) in schema["properties"].as_object().into_iter().flatten() {
                assert!(argument["description"].is_string(), "{place}.{name}");
                check(name, &argument["items"]);
            }
        }
        definitions().iter().for_each(|tool| check(&tool.name, &tool.parameters));
    }

    #[test]
    fn what_agents_are_offered() {
        insta::assert_snapshot!(serde_json::to_string_pretty(&definitions()).unwrap());
    }
}
