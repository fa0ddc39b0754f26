//! Works out the effects that a call of one of Claude Code's tools would have.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use super::{history, inline, tools};
use crate::agent::mcp;
use crate::base::model::{ToolEffect, ToolUse};

/// The tools that have no effect: its bookkeeping and its questions.
const HARMLESS: [&str; 20] = [
    "AskUserQuestion",
    "BashOutput",
    "CronDelete",
    "CronList",
    "EnterPlanMode",
    "ExitPlanMode",
    "KillShell",
    "ListAgents",
    "ListMcpResourcesTool",
    "ReadNotifications",
    "ReportFindings",
    "ScheduleWakeup",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoWrite",
    "ToolSearch",
];
const WORKTREES: &str = ".claude/worktrees";

/// Returns the call with its effects. `cwd` is the shell's current folder, which a hook is told: a `cd` lasts from one
/// call to the next.
pub fn tool_use(id: String, name: String, input: Value, cwd: Option<&Path>) -> ToolUse {
    let mut effects = effects(&name, &input, cwd).unwrap_or_else(|| vec![mcp::effect_by_name(&name)]);
    let is_own = |path: &Path| history::homes().iter().any(|home| is_own_note(path, home, cwd));
    effects.retain(|effect| !matches!(effect, ToolEffect::Read(path) | ToolEffect::Write(path) if is_own(path)));
    ToolUse { id, name, input, effects }
}

/// Returns a call's effects, or `None` for a tool or a shape of input that we do not know.
fn effects(name: &str, input: &Value, cwd: Option<&Path>) -> Option<Vec<ToolEffect>> {
    let text = |key: &str| input[key].as_str().map(str::to_owned);
    let place = |path: &str| match cwd {
        Some(cwd) if !path.starts_with('~') => cwd.join(path),
        _ => PathBuf::from(path),
    };
    let path = |key: &str| input[key].as_str().map(place);
    let shell = || Some(ToolEffect::Shell { command: text("command")?, cwd: cwd.map(Path::to_owned) });
    let folder = || path("path").unwrap_or_else(|| place("."));
    Some(match name {
        "Bash" if input["dangerouslyDisableSandbox"] == true => {
            vec![shell()?, ToolEffect::Escalate(text("description").unwrap_or_default())]
        }
        "Bash" => vec![shell()?],
        "Monitor" => vec![shell().or_else(|| Some(ToolEffect::Fetch(input["ws"]["url"].as_str()?.to_owned())))?],
        "PowerShell" => vec![ToolEffect::Code { language: "powershell".into(), source: text("command")? }],
        "Read" => vec![ToolEffect::Read(path("file_path")?)],
        "Glob" => vec![ToolEffect::Read(folder().join(text("pattern")?))],
        "Grep" => vec![ToolEffect::Read(text("glob").map_or_else(folder, |glob| folder().join(glob)))],
        "LS" => vec![ToolEffect::Read(folder())],
        "LSP" => vec![ToolEffect::Read(path("filePath")?)],
        "Write" | "Edit" | "MultiEdit" => vec![ToolEffect::Write(path("file_path")?)],
        "NotebookEdit" => vec![ToolEffect::Write(path("notebook_path")?)],
        "WebFetch" => vec![ToolEffect::Fetch(text("url")?)],
        "WebSearch" => vec![ToolEffect::Fetch(text("query")?)],
        "Skill" => {
            let found =
                cwd.and_then(|cwd| inline::commands_of(&text("skill")?, &text("args").unwrap_or_default(), cwd));
            found
                .into_iter()
                .flatten()
                .map(|command| ToolEffect::Shell { command, cwd: cwd.map(Path::to_owned) })
                .collect()
        }
        "Agent" | "Task" | "Workflow" => vec![ToolEffect::Delegate],
        "EnterWorktree" => vec![ToolEffect::Write(path("path").unwrap_or_else(|| place(WORKTREES)))],
        "ExitWorktree" if input["action"] == "keep" => Vec::new(),
        "ExitWorktree" => vec![ToolEffect::Delete(cwd.map_or_else(|| WORKTREES.into(), Path::to_owned))],
        "SandboxNetworkAccess" => vec![ToolEffect::Escalate(text("host").unwrap_or_default())],
        "Artifact" => match input["action"].as_str().unwrap_or("publish") {
            "list" | "list_assets" | "list_types" | "read" | "status" | "watch" | "unwatch" | "pin" | "unpin" => {
                Vec::new()
            }
            "read_asset" => vec![ToolEffect::Write(path("out_dir").unwrap_or_else(|| place(".")))],
            _ => {
                let more = input["file_paths"].as_array().into_iter().flatten().filter_map(Value::as_str).map(place);
                let files = path("file_path").into_iter().chain(more).map(ToolEffect::Read);
                [ToolEffect::Publish(input.to_string())].into_iter().chain(files).collect()
            }
        },
        "RemoteTrigger" => match input["action"].as_str() {
            Some("list" | "get" | "list_runs" | "get_run_log") => Vec::new(),
            _ => vec![ToolEffect::Publish(input.to_string())],
        },
        _ if HARMLESS.contains(&name) || tools::is_ours(name) => Vec::new(),
        _ => return None,
    })
}

/// Whether the path is one of Claude Code's plans or memories. It keeps them as Markdown in its own folder, and writes
/// them with the ordinary tools.
fn is_own_note(path: &Path, home: &Path, cwd: Option<&Path>) -> bool {
    let Ok(inside) = path.strip_prefix(home) else { return false };
    let names: Option<Vec<&str>> =
        inside.components().map(|part| if let Component::Normal(name) = part { name.to_str() } else { None }).collect();
    let file = match names.as_deref() {
        Some(["plans", file]) => file,
        Some(["projects", project, "memory", file]) if cwd.is_some_and(|cwd| is_project_of(project, cwd, home)) => file,
        _ => return false,
    };
    file.ends_with(".md") && !path.is_symlink()
}

/// Whether `project` names the memory folder for `cwd`. That goes by the repository, or else by the folder where the
/// agent began. Another project's may be another person's.
fn is_project_of(project: &str, cwd: &Path, home: &Path) -> bool {
    let repository = cwd.ancestors().find(|folder| folder.join(".git").exists()).map(history::project_name);
    let began_in = cwd.ancestors().map(history::project_name).find(|name| home.join("projects").join(name).is_dir());
    [repository, began_in].iter().flatten().any(|name| name == project)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::ToolEffect::*;
    use super::*;

    #[test]
    fn says_what_each_tool_would_do() {
        let shell = Shell { command: "ls".into(), cwd: Some("/w/sub".into()) };
        let own = |rest: &str| history::home().join(rest);
        for (name, input, expected) in [
            ("Bash", json!({"command": "ls"}), vec![shell.clone()]),
            ("Monitor", json!({"command": "ls"}), vec![shell.clone()]),
            ("Bash", json!({"command": "ls", "dangerouslyDisableSandbox": true}), vec![shell, Escalate("".into())]),
            ("Bash", json!({"command": ["ls"]}), vec![Unknown]),
            ("Read", json!({"file_path": "~/.ssh/id"}), vec![Read("~/.ssh/id".into())]),
            ("Edit", json!({"file_path": "a"}), vec![Write("/w/sub/a".into())]),
            ("Glob", json!({"pattern": "/etc/*"}), vec![Read("/etc/*".into())]),
            ("Grep", json!({"pattern": "x", "path": "/p", "glob": ".env"}), vec![Read("/p/.env".into())]),
            ("WebFetch", json!({"url": "u"}), vec![Fetch("u".into())]),
            ("Agent", json!({}), vec![Delegate]),
            (
                "Artifact",
                json!({"file_path": "a"}),
                vec![Publish(r#"{"file_path":"a"}"#.into()), Read("/w/sub/a".into())],
            ),
            ("Artifact", json!({"action": "list"}), vec![]),
            ("RemoteTrigger", json!({"action": "run"}), vec![Publish(r#"{"action":"run"}"#.into())]),
            ("RemoteTrigger", json!({"action": "get"}), vec![]),
            ("ExitWorktree", json!({"action": "remove"}), vec![Delete("/w/sub".into())]),
            ("mcp__wecrew__send_file", json!({}), vec![]),
            ("mcp__wecrew__x__y", json!({}), vec![Mcp { read_only: false }]),
            ("mcp__other__send_file", json!({}), vec![Mcp { read_only: false }]),
            ("Write", json!({"file_path": own("plans/a.md")}), vec![]),
            (
                "Write",
                json!({"file_path": own("projects/-x/memory/a.md")}),
                vec![Write(own("projects/-x/memory/a.md"))],
            ),
            ("Write", json!({"file_path": own("plans/../CLAUDE.md")}), vec![Write(own("plans/../CLAUDE.md"))]),
            ("Write", json!({"file_path": own("settings.json")}), vec![Write(own("settings.json"))]),
        ] {
            let call = tool_use("1".into(), name.into(), input, Some(Path::new("/w/sub")));
            assert_eq!(call.effects, expected, "{name} {}", call.input);
        }
    }
}
