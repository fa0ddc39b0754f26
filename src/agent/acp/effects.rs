//! Works out the effects that an ACP tool call would have. The protocol gives its kind and locations; the rest is read
//! from the names that inputs usually have.

use std::path::PathBuf;

use agent_client_protocol::v1::schema::{ContentBlock, ToolCall, ToolCallContent, ToolKind};
use serde_json::Value;

use super::dialect::Dialect;
use super::known::Known;
use crate::agent::mcp;
use crate::base::model::{ToolEffect, ToolUse};

const PATH_KEYS: [&str; 8] =
    ["path", "file_path", "filePath", "filepath", "absolute_path", "notebook_path", "image_path", "destination"];

/// The kinds of the tools that agents send as `other`, by their names in lower case and without underscores. `Think`
/// stands for those that touch nothing on the computer.
const KINDS: [(ToolKind, &str); 6] = [
    (ToolKind::Read, "read readfile readimage readmediafile viewimage"),
    (ToolKind::Search, "glob grep grepsearch listdirectory"),
    (ToolKind::Edit, "edit multiedit notebookedit write writefile"),
    (ToolKind::Execute, "bash powershell pwsh"),
    (ToolKind::Fetch, "fetchurl webfetch websearch"),
    (
        ToolKind::Think,
        "askuserquestion enterplanmode skill taskcreate taskget tasklist taskoutput taskstop taskupdate todolist \
         todowrite toolsearch waitformcpservers",
    ),
];
const SUBAGENT_TOOLS: [&str; 4] = ["agent", "agentswarm", "subagent", "task"];
/// The tools through which agents call others, each with the keys for that other's name and input.
const BRIDGES: [(&str, &str, &str); 2] =
    [("DeferExecuteTool", "toolName", "params"), ("tool_call", "name", "arguments")];

pub fn tool_use(call: &ToolCall, known: &Known) -> ToolUse {
    let kind = || format!("{:?}", call.kind).to_lowercase();
    // A title is a name only where there is nothing else to call it by.
    let title = Some(call.title.clone()).filter(|title| call.kind == ToolKind::Other && !title.is_empty());
    let name = call.name.clone().or(title).unwrap_or_else(kind);
    let input = call.raw_input.clone().unwrap_or_default();
    let bridge = BRIDGES.iter().find(|(bridge, ..)| *bridge == name);
    let inner =
        bridge.and_then(|(_, name, arguments)| Some((input[name].as_str()?.to_owned(), input[arguments].clone())));
    let (name, input) = inner.unwrap_or((name, input));
    // A title may be the model's own words, so it tells nothing of the kind.
    let plain = call.name.as_ref().map(|_| name.to_lowercase().replace('_', "")).unwrap_or_default();
    let by_name = KINDS.iter().find(|(_, names)| names.split(' ').any(|known| known == plain)).map(|(kind, _)| *kind);
    let kind = by_name.filter(|_| call.kind == ToolKind::Other).unwrap_or(call.kind);
    // OpenCode names a server's tool `server_tool`.
    let by_name = match known.dialect == Dialect::OpenCode && kind == ToolKind::Other && name.contains('_') {
        true => ToolEffect::Mcp { read_only: false },
        false => mcp::effect_by_name(&name),
    };
    let effects = match by_name {
        _ if is_ours(&name, &known.our_tools) => Vec::new(),
        _ if SUBAGENT_TOOLS.contains(&&*plain) => vec![ToolEffect::Delegate],
        // The protocol has no place for a tool's `readOnlyHint`.
        mcp @ ToolEffect::Mcp { .. } => {
            let known = effects(call, kind, &input).into_iter().filter(|effect| *effect != ToolEffect::Unknown);
            std::iter::once(mcp).chain(known).collect()
        }
        _ => effects(call, kind, &input),
    };
    ToolUse { id: call.tool_call_id.to_string(), name, input, effects }
}

pub fn text_of(call: &ToolCall) -> String {
    texts_of(call).collect::<Vec<_>>().join("\n")
}

pub fn texts_of(call: &ToolCall) -> impl Iterator<Item = &str> {
    call.content.iter().filter_map(|content| match content {
        ToolCallContent::Content(inner) => match &inner.content {
            ContentBlock::Text(text) => Some(text.text.as_str()),
            _ => None,
        },
        _ => None,
    })
}

/// Whether the name is that of one of our tools. Each agent joins the names of a server and its tool in its own way.
fn is_ours(name: &str, tools: &[String]) -> bool {
    let words = |text: &str| text.split(|letter: char| !letter.is_alphanumeric()).collect::<String>().to_lowercase();
    let name = words(name);
    let name = name.trim_start_matches("mcp").trim_end_matches("mcpserver");
    tools.iter().map(|tool| words(tool)).any(|tool| name == format!("wecrew{tool}") || name == format!("{tool}wecrew"))
}

fn effects(call: &ToolCall, kind: ToolKind, input: &Value) -> Vec<ToolEffect> {
    let text = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str()).map(str::to_owned);
    let each = |effect: fn(PathBuf) -> ToolEffect| paths(call, input).into_iter().map(effect).collect::<Vec<_>>();
    let mut effects = match (kind, command(input), text(&["code"])) {
        (ToolKind::Think | ToolKind::SwitchMode, ..) => return Vec::new(),
        (ToolKind::Execute | ToolKind::Other, Some(command), _) => {
            vec![ToolEffect::Shell {
                command,
                cwd: text(&["cwd", "workdir", "dir_path", "directory"]).map(PathBuf::from),
            }]
        }
        (ToolKind::Execute, None, Some(source)) => {
            vec![ToolEffect::Code { language: text(&["language"]).unwrap_or_default(), source }]
        }
        (ToolKind::Execute, None, None) => Vec::new(),
        (ToolKind::Read, ..) if input.as_object().is_some_and(|input| input.is_empty()) => each(ToolEffect::Read),
        (ToolKind::Read | ToolKind::Search, ..) => return each(ToolEffect::Read),
        (ToolKind::Fetch, ..) => vec![ToolEffect::Fetch(text(&["url", "query"]).unwrap_or_else(|| call.title.clone()))],
        (ToolKind::Delete, ..) => each(ToolEffect::Delete),
        _ if call.title.starts_with("Delete ") => each(ToolEffect::Delete),
        (ToolKind::Edit | ToolKind::Move, ..) => each(ToolEffect::Write),
        _ if call.title.is_empty() && call.name.is_none() => each(ToolEffect::Write),
        _ => [vec![ToolEffect::Unknown], each(ToolEffect::Write)].concat(),
    };
    // What the agent asks about and does not describe is for a person to judge.
    if effects.is_empty() || !input["sandbox_permissions"].is_null() {
        let input = Some(input).filter(|input| !input.is_null()).map(Value::to_string).unwrap_or_default();
        let why = text(&["justification"]).unwrap_or_else(|| format!("{} {input}", call.title).trim().to_owned());
        effects.push(ToolEffect::Escalate(why));
    }
    effects
}

/// Returns the input's command as a line for a shell. It may be given as a line, or as a program with its arguments.
fn command(input: &Value) -> Option<String> {
    match [&input["command"], &input["cmd"]].into_iter().find(|value| !value.is_null())? {
        Value::String(line) => Some(line.clone()),
        Value::Array(words) => shlex::try_join(words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?).ok(),
        _ => None,
    }
}

fn paths(call: &ToolCall, input: &Value) -> Vec<PathBuf> {
    let changed = call.content.iter().filter_map(|content| match content {
        ToolCallContent::Diff(diff) => Some(diff.path.clone()),
        _ => None,
    });
    let mut paths: Vec<PathBuf> = call.locations.iter().map(|place| place.path.clone()).chain(changed).collect();
    for named in PATH_KEYS.iter().filter_map(|key| input[key].as_str()) {
        if !paths.iter().any(|path| path.ends_with(named)) {
            paths.push(named.into());
        }
    }
    paths.sort();
    paths.dedup();
    paths
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_not_described_is_left_to_a_person() {
        let known = Known { our_tools: vec!["send_file".into()], ..Known::default() };
        for (kind, title, input, expected) in [
            ("execute", "x", json!({"command": ["sh", "-c", "rm a"]}), "Shell { command: sh -c 'rm a', cwd: None }"),
            ("execute", "rm a…", json!(null), "Escalate(rm a…)"),
            ("edit", "Write a", json!({"file_path": "/a"}), "Write(/a)"),
            ("edit", "Delete a", json!({"path": "a"}), "Delete(a)"),
            ("edit", "Patch", json!(null), "Escalate(Patch)"),
            ("read", "Read", json!({"path": ".env"}), "Read(.env)"),
            ("other", "", json!(null), "Escalate()"),
            ("other", "db/query", json!({}), "Unknown"),
            ("other", "mcp__wecrew__send_file", json!({"path": "/a"}), ""),
            ("other", "send_file (wecrew MCP Server)", json!({}), ""),
            (
                "other",
                "bash",
                json!({"command": "ls", "sandbox_permissions": "all", "justification": "why"}),
                "Shell { command: ls, cwd: None }, Escalate(why)",
            ),
        ] {
            let call = json!({"toolCallId": "1", "kind": kind, "title": title, "rawInput": input});
            let effects = tool_use(&serde_json::from_value(call).unwrap(), &known).effects;
            assert_eq!(format!("{effects:?}").replace('"', ""), format!("[{expected}]"), "{title}");
        }
    }
}
