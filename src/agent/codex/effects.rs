//! Works out the effects of Codex's tool calls, from the names and inputs that its PreToolUse hook is given.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::agent::bridge::SERVER;
use crate::agent::mcp;
use crate::base::model::{ToolEffect, ToolUse};

/// A hook's name for a tool may begin with its namespace, with nothing in between.
const NAMESPACES: [&str; 5] = ["collaboration", "multi_agent_v1", "message_user", "goals", "clock"];

/// The tools that have no effect: they talk to the user or to subagents, or keep notes. A request for permissions is
/// judged when Codex passes it on.
const BOOKKEEPING: [&str; 23] = [
    "close_agent",
    "create_goal",
    "curr_time",
    // A script of this tool can only call other tools, and each of those calls is judged.
    "exec",
    "followup_task",
    "get_goal",
    "interrupt_agent",
    "list_agent_models",
    "list_agents",
    "list_mcp_resource_templates",
    "list_mcp_resources",
    "request_permissions",
    "request_user_input",
    "request_user_input_async",
    "send_input",
    "send_message",
    "send_message_to_user_async",
    "sleep",
    "tool_search",
    "update_goal",
    "update_plan",
    "wait",
    "wait_agent",
];

/// The payload of a PreToolUse hook.
#[derive(Debug, Deserialize)]
pub struct HookedCall {
    tool_name: String,
    tool_input: Value,
    tool_use_id: String,
    /// Where a command would run, and what a patch's paths are taken from.
    cwd: PathBuf,
    /// A patch that was written as a command comes to the hook a second time, as a child of that command.
    pub parent_tool_use_id: Option<String>,
    pub transcript_path: Option<PathBuf>,
}

impl HookedCall {
    pub fn tool_use(self) -> ToolUse {
        let effects = of_tool(&self.tool_name, &self.tool_input, &self.cwd);
        let id = self.parent_tool_use_id.unwrap_or(self.tool_use_id);
        ToolUse { id, name: self.tool_name, input: self.tool_input, effects }
    }
}

/// Returns a call's effects. A call whose input is not as expected is `Unknown`.
pub fn of_tool(name: &str, input: &Value, cwd: &Path) -> Vec<ToolEffect> {
    let text = |key: &str| input[key].as_str();
    let effects = match NAMESPACES.iter().find_map(|space| name.strip_prefix(space)).unwrap_or(name) {
        "Bash" => text("command").map(|command| of_script(command, cwd)),
        "apply_patch" => text("command").and_then(|patch| of_patch(patch, cwd)),
        "view_image" => text("path").map(|path| vec![ToolEffect::Read(cwd.join(path))]),
        "read_mcp_resource" => text("uri").map(|uri| match uri.strip_prefix("file://") {
            Some(path) => vec![ToolEffect::Read(path.into())],
            None => vec![ToolEffect::Fetch(uri.to_owned())],
        }),
        "spawn_agent" | "resume_agent" => Some(vec![ToolEffect::Delegate]),
        name => (BOOKKEEPING.contains(&name) || name.starts_with(&format!("mcp__{SERVER}__"))).then(Vec::new),
    };
    effects.unwrap_or_else(|| vec![mcp::effect_by_name(name)])
}

/// Makes a tool use from a command as Codex shows it outside its hooks.
pub fn command(id: String, command: &str, cwd: &Path) -> ToolUse {
    let script = unwrap_shell(command);
    ToolUse { id, name: "Bash".into(), effects: of_script(&script, cwd), input: json!({"command": script}) }
}

/// Returns the script inside `bash -lc SCRIPT`, or else the command as it is.
fn unwrap_shell(command: &str) -> String {
    let is_shell = |program: &str| matches!(program.rsplit('/').next(), Some("bash" | "zsh" | "sh"));
    match shlex::split(command).as_deref() {
        Some([program, flag, script]) if is_shell(program) && matches!(flag.as_str(), "-lc" | "-c") => script.clone(),
        _ => command.to_owned(),
    }
}

pub fn of_script(script: &str, cwd: &Path) -> Vec<ToolEffect> {
    let shell = || vec![ToolEffect::Shell { command: script.to_owned(), cwd: Some(cwd.to_owned()) }];
    patch_in(script).and_then(|patch| of_patch(patch, cwd)).unwrap_or_else(shell)
}

/// Returns the patch if the script is `apply_patch` with a quoted here-document and nothing else, so that no shell can
/// do more.
fn patch_in(script: &str) -> Option<&str> {
    let (first, rest) = script.trim().split_once('\n')?;
    let quoted = first.strip_prefix("apply_patch")?.trim().strip_prefix("<<")?.trim();
    let end = ['\'', '"'].iter().find_map(|quote| quoted.strip_prefix(*quote)?.strip_suffix(*quote))?;
    let (patch, last) = rest.rsplit_once('\n')?;
    let is_word = end.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    (is_word && last == end && patch.lines().all(|line| line != end)).then_some(patch)
}

/// Returns the files that a patch changes. Codex forgives spaces around a heading, so a line of context that looks like
/// one counts too.
fn of_patch(patch: &str, cwd: &Path) -> Option<Vec<ToolEffect>> {
    let mut effects = Vec::new();
    let headings = patch.lines().filter_map(|line| line.trim().strip_prefix("*** ")?.split_once(": "));
    for (heading, path) in headings {
        let path = cwd.join(path.trim());
        match heading {
            "Add File" | "Update File" => effects.push(ToolEffect::Write(path)),
            "Delete File" => effects.push(ToolEffect::Delete(path)),
            "Move to" => match effects.pop()? {
                ToolEffect::Write(from) => effects.extend(of_move(from, path)),
                _ => return None,
            },
            _ => return None,
        }
    }
    Some(effects).filter(|effects| !effects.is_empty())
}

pub fn of_move(from: PathBuf, to: PathBuf) -> [ToolEffect; 2] {
    [ToolEffect::Delete(from), ToolEffect::Write(to)]
}

#[cfg(test)]
mod tests {
    use super::ToolEffect::*;
    use super::*;

    const PATCH: &str = "*** Begin Patch\n*** Add File: a b\n+*** Delete File: no\n  *** Delete File: /etc/x \n\
        *** Update File: old\n*** Move to: ../new\n@@\n-1\n+2\n*** End Patch";

    fn effects(name: &str, input: Value) -> Vec<ToolEffect> {
        of_tool(name, &input, Path::new("/w"))
    }

    #[test]
    fn a_patch_is_its_files_however_it_is_given() {
        let files =
            [Write("/w/a b".into()), Delete("/etc/x".into()), Delete("/w/old".into()), Write("/w/../new".into())];
        assert_eq!(effects("apply_patch", json!({"command": PATCH})), files);
        assert_eq!(effects("Bash", json!({"command": format!("apply_patch <<'EOF'\n{PATCH}\nEOF\n")})), files);
    }

    #[test]
    fn a_script_that_does_more_than_patch_is_a_command() {
        for command in [
            format!("apply_patch <<EOF\n{PATCH}\nEOF"),
            format!("apply_patch <<'EOF'; rm 'x'\n{PATCH}\nEOF"),
            format!("apply_patch <<'EOF'\n{PATCH}\nEOF\nrm x"),
            format!("apply_patch <<'EOF'\n{PATCH}\nEOF\nrm x\nEOF"),
        ] {
            assert_eq!(effects("Bash", json!({"command": command})), [Shell { command, cwd: Some("/w".into()) }]);
        }
    }

    #[test]
    fn knows_the_other_tools_or_says_that_it_does_not() {
        for (name, input, expected) in [
            ("view_image", json!({"path": "a.png"}), vec![Read("/w/a.png".into())]),
            ("collaborationspawn_agent", json!({}), vec![Delegate]),
            ("request_user_input", json!({}), vec![]),
            ("mcp__wecrew__send_file", json!({}), vec![]),
            ("mcp__wecrew2__send_file", json!({}), vec![Mcp { read_only: false }]),
            ("Bash", json!({"command": ["ls"]}), vec![Unknown]),
            ("apply_patch", json!({"command": "*** Rename File: a"}), vec![Unknown]),
        ] {
            assert_eq!(effects(name, input), expected, "{name}");
        }
    }

    #[test]
    fn unwraps_only_a_plain_shell() {
        assert_eq!(unwrap_shell(r#"/bin/bash -lc "echo 'a b'; ls""#), "echo 'a b'; ls");
        assert_eq!(unwrap_shell("python3 -c 'print(1)'"), "python3 -c 'print(1)'");
    }
}
