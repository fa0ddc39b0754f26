//! Reads what Gemini CLI tells outside the protocol's fields: its tool calls come with neither a name nor an input.

use agent_client_protocol::v1::schema::{Meta, ToolCall};
use serde_json::{Value, json};

use crate::agent::acp::effects::texts_of;
use crate::base::model::ModelName;

/// Fills in a call's name, with which its id begins, and a shell call's input. The title of that is the command itself.
pub fn describe(call: &mut ToolCall) {
    let name = call.tool_call_id.0.split_once("__").map(|(name, _)| name.to_owned());
    if name.as_deref() == Some("run_shell_command") && call.raw_input.is_none() {
        // The text is `[in FOLDER] (description) [background]`, of which the last two may be missing.
        let place = texts_of(call).find_map(|text| text.strip_prefix("[in "));
        let cwd =
            place.and_then(|rest| Some(rest.split_once("] (").or(rest.split_once("] [")).or(rest.rsplit_once(']'))?.0));
        call.raw_input = Some(json!({"command": call.title, "cwd": cwd}));
    }
    call.name = call.name.take().or(name);
}

/// Returns the model that a prompt's response says has answered.
pub fn model_in(meta: Option<&Meta>) -> Option<ModelName> {
    let used: &Value = meta?.get("quota")?["model_usage"].as_array()?.last()?;
    used["model"].as_str().map(ModelName::parse)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_call_gets_its_command_and_folder() {
        for (text, cwd) in [
            ("[current working directory /w] (tidy up)", None),
            ("[in app/[id]] (tidy [up]) [background]", Some("app/[id]")),
            ("[in ../other]", Some("../other")),
        ] {
            let content = json!([{"type": "content", "content": {"type": "text", "text": text}}]);
            let id = "run_shell_command__run_shell_command_1_0";
            let sent = json!({"toolCallId": id, "title": "rm a; ls", "kind": "execute", "content": content});
            let mut call = serde_json::from_value(sent).unwrap();
            describe(&mut call);
            assert_eq!(call.raw_input, Some(json!({"command": "rm a; ls", "cwd": cwd})));
        }
    }
}
