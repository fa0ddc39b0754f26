//! Works out the effects that a call of one of omp's tools would have.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use crate::agent::mcp;
use crate::base::model::ToolEffect;

/// The tools that have no effect: omp's notes, memory, questions and talk with its subagents.
const BOOKKEEPING: &str = "ask todo think goal yield checkpoint rewind context_notes new_context retain recall reflect \
    memory_edit wait vibe_send vibe_wait vibe_kill vibe_list";

/// Returns a call's effects. `elsewhere` is the folder where it runs, if that is not the workspace.
pub fn effects(name: &str, input: &Value, elsewhere: Option<&Path>) -> Vec<ToolEffect> {
    let call = Input { input, base: elsewhere.unwrap_or(Path::new("")) };
    let text = |key| call.text(key);
    match (name, [text("op"), text("action")].concat().as_str()) {
        ("bash", _) => vec![call.shell(text("command"))],
        ("ida", _) if !text("code").is_empty() => {
            vec![ToolEffect::Code { language: "python".into(), source: text("code").into() }]
        }
        ("eval", _) => {
            let language = if text("language") == "py" { "python" } else { "javascript" };
            vec![ToolEffect::Code { language: language.into(), source: text("code").into() }]
        }
        ("read" | "grep" | "glob" | "find" | "ast_grep" | "video_read", _) => {
            call.each("path").flat_map(|path| call.read(path)).collect()
        }
        ("write", _) => call.write(text("path")).into_iter().collect(),
        ("edit" | "apply_patch", _) => call.edit(),
        ("ast_edit", _) => call.each("paths").flat_map(|list| list.split(';')).filter_map(|p| call.write(p)).collect(),
        ("tts", _) => call.write(text("output_path")).into_iter().collect(),
        ("lsp", "rename_file") => ["file", "new_name"].into_iter().filter_map(|key| call.write(text(key))).collect(),
        ("lsp", "rename" | "code_actions" | "request") => call.write(text("file")).into_iter().collect(),
        ("lsp", _) => call.read(text("file")),
        ("hub", "start") => vec![call.program("application")],
        // What is typed into a process that it keeps running, which may well be a shell.
        ("hub", "send") if !text("text").is_empty() => vec![ToolEffect::Typed(text("text").into())],
        ("hub", "restart") => vec![ToolEffect::Unknown],
        ("hub", _) => Vec::new(),
        ("debug", "launch") => vec![call.program("program")],
        ("github", "pr_push") => {
            let is_forced = ["force", "forceWithLease"].iter().any(|key| input[key] == true);
            vec![call.shell(if is_forced { "git push --force" } else { "git push" })]
        }
        ("github", op) if op.starts_with("search_") || ["repo_view", "file_read", "run_watch"].contains(&op) => {
            vec![ToolEffect::Fetch(input.to_string())]
        }
        ("web_search", _) => vec![ToolEffect::Fetch(text("query").into())],
        ("task" | "vibe_spawn", _) => vec![ToolEffect::Delegate],
        _ if BOOKKEEPING.split_whitespace().any(|tool| tool == name) => Vec::new(),
        _ => vec![mcp::effect_by_name(name)],
    }
}

type Change = fn(PathBuf) -> ToolEffect;

struct Input<'a> {
    input: &'a Value,
    base: &'a Path,
}

/// A file or an address, as omp takes addresses wherever it takes paths.
enum Target<'a> {
    File(PathBuf),
    Address { scheme: String, whole: &'a str },
}

impl<'a> Input<'a> {
    fn text(&self, key: &str) -> &'a str {
        self.input[key].as_str().unwrap_or_default()
    }

    /// Returns a field's one text or list of texts. A missing field gives an empty text, which omp takes for its
    /// working folder.
    fn each(&self, key: &str) -> impl Iterator<Item = &'a str> {
        let list = self.input[key].as_array();
        list.into_iter().flatten().filter_map(Value::as_str).chain(list.is_none().then(|| self.text(key)))
    }

    fn shell(&self, command: &str) -> ToolEffect {
        let variables = self.input["env"].as_object().into_iter().flatten();
        let export = |(name, value): (&String, &Value)| {
            format!("export {}={}; ", quote(name), quote(value.as_str().unwrap_or_default()))
        };
        let cwd = match self.target(self.text("cwd")) {
            Target::File(folder) => Some(folder).filter(|folder| folder != Path::new(".")),
            Target::Address { .. } => None,
        };
        ToolEffect::Shell { command: variables.map(export).collect::<String>() + command, cwd }
    }

    fn program(&self, key: &str) -> ToolEffect {
        let words = self.each(key).chain(self.each("args")).filter(|word| !word.is_empty());
        self.shell(&words.map(quote).collect::<Vec<_>>().join(" "))
    }

    /// Returns the effects of reading `text`. It may be a list, and a path may end in a selector such as `:10-20`. Only
    /// the disk can tell, so every interpretation counts.
    fn read(&self, text: &str) -> Vec<ToolEffect> {
        let (mut effects, is_address) = (Vec::new(), matches!(self.target(text), Target::Address { .. }));
        let parts = text.split([';', ',', ' ', '"']).filter(|part| !part.is_empty() && !is_address);
        let bare = |part| str::split_once(part, ':').map(|(path, _)| path).filter(|_| !part.contains(":/"));
        for reading in [text].into_iter().chain(parts).flat_map(|part| [Some(part), bare(part)]).flatten() {
            let effect = match self.target(reading) {
                Target::File(path) => ToolEffect::Read(path),
                Target::Address { scheme, whole } if ["http", "https", "ssh"].contains(&&*scheme) => {
                    ToolEffect::Fetch(whole.into())
                }
                Target::Address { .. } => continue,
            };
            if !effects.contains(&effect) {
                effects.push(effect);
            }
        }
        effects
    }

    fn write(&self, text: &str) -> Option<ToolEffect> {
        self.change(text, ToolEffect::Write)
    }

    fn change(&self, text: &str, effect: Change) -> Option<ToolEffect> {
        match self.target(text) {
            Target::File(path) => Some(effect(path)),
            Target::Address { scheme, whole } => match &*scheme {
                // Its own scratch files, and a way to call another tool, which then comes by its own name.
                "local" | "xd" => None,
                // A message to one of its subagents.
                "agent" => None,
                "proc" => self.to_process(whole),
                // One side of a merge conflict in a file that it has read.
                "conflict" => Some(ToolEffect::Write(self.base.join("."))),
                "cfg" | "ssh" | "vault" => Some(ToolEffect::Escalate(whole.into())),
                _ => Some(ToolEffect::Unknown),
            },
        }
    }

    /// Returns the effect of a write to a process. `proc://ID` types into a process that omp keeps running, which may
    /// well be a shell. `proc://ID/mode` can make that process outlive the agent.
    fn to_process(&self, address: &str) -> Option<ToolEffect> {
        let (typed, rest) = (self.text("content"), address.split_once("://").map_or("", |(_, rest)| rest));
        match rest.split_once('/').map(|(_, action)| action) {
            Some("kill") => None,
            Some("mode") if typed.trim() == "session" => None,
            Some("mode") => Some(ToolEffect::Escalate(format!("{address} {typed}"))),
            _ => Some(ToolEffect::Typed(typed.into())),
        }
    }

    /// Returns the files that an edit changes. omp has eight ways to write an edit, and picks one by the model.
    fn edit(&self) -> Vec<ToolEffect> {
        static HEADING: LazyLock<Regex> = LazyLock::new(|| {
            let file = r#"\[(.+)\]|@@:open\s+(.+)|# +(?<described>.+)|¶+(.+)|\*\*\* (?:Add|Update) File: (.+)|\*\*\* Edit File:\s*(\S.*?)(?:\s+all)?|.*<SM:EDIT [^>]*path=["']([^"']+).*"#;
            let others = r"MV (.+)|\*\*\* Move to: (.+)|\*\*\* Delete File: (?<deleted>.+)|(?<removal>REM)";
            Regex::new(&format!("^(?:{file}|{others})$")).expect("a fixed pattern")
        });
        let mut changes: Vec<(Cow<str>, Change)> = Vec::new();
        let patch = [self.text("input"), self.text("_input")].into_iter().find(|patch| !patch.is_empty());
        let has = |mark: &str| patch.is_some_and(|patch| patch.contains(mark));
        let is_tagged = ["<SM:EDIT", "*** Edit File:", "@@:open"].into_iter().any(has);
        // An edit that is described in words has a heading for each file. In any other, such a line is a comment.
        let is_described = patch.is_some_and(|patch| patch.trim_start().starts_with("# "));
        for line in patch.unwrap_or_default().trim_start_matches('\u{feff}').lines() {
            let Some(found) = HEADING.captures(line.trim()) else { continue };
            let named = found.iter().skip(1).flatten().next().map_or("", |path| path.as_str());
            // A path may be a JSON string, whose escapes could hide where it leads.
            let named = serde_json::from_str::<String>(named).map_or(Cow::from(named), Cow::from);
            match (found.name("deleted"), found.name("removal"), changes.last_mut()) {
                // Such an edit quotes the file's lines with nothing before them.
                _ if is_tagged && line.trim_start().starts_with('[') && !line.contains('#') => {}
                _ if found.name("described").is_some() && !is_described => {}
                (Some(_), ..) => changes.push((named, ToolEffect::Delete)),
                (_, Some(_), Some((_, effect))) => *effect = ToolEffect::Delete,
                (_, Some(_), None) => {}
                _ => changes.push((named, ToolEffect::Write)),
            }
        }
        if let (None, Some(path)) = (patch, self.input["path"].as_str()) {
            let edits = || self.input["edits"].as_array().into_iter().flatten();
            changes.push((
                path.into(),
                if edits().any(|edit| edit["op"] == "delete") { ToolEffect::Delete } else { ToolEffect::Write },
            ));
            changes.extend(
                edits().filter_map(|edit| Some((edit["rename"].as_str()?.into(), ToolEffect::Write as Change))),
            );
        }
        if changes.is_empty() {
            return vec![ToolEffect::Escalate(self.input.to_string())];
        }
        changes.into_iter().filter_map(|(path, effect)| self.change(&path, effect)).collect()
    }

    /// Parses a path or an address, with the mistakes that omp forgives: quotes, a heading's brackets and tag, a stray
    /// `@` or `:`.
    fn target<'t>(&self, text: &'t str) -> Target<'t> {
        static DRESS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r#"(?s)^(?:\[(.*?)(?:#[[:xdigit:]]{4})?\]|(.*)#[[:xdigit:]]{4}|"(.*)"|'(.*)'|[@:]([/~].*|\.\.?/.*))$"#,
            )
            .expect("a fixed pattern")
        });
        let mut text = text.trim();
        while let Some(bare) = DRESS.captures(text).and_then(|found| found.iter().skip(1).flatten().next()) {
            text = bare.as_str().trim();
        }
        let scheme = text.split_once("://").or(text.split_once(":/").filter(|(scheme, _)| *scheme == "local"));
        let scheme = scheme.map(|(scheme, _)| scheme.to_lowercase());
        let path = match (scheme.filter(|scheme| scheme.chars().all(char::is_alphanumeric)), text.strip_prefix('~')) {
            (Some(scheme), _) if scheme == "file" => {
                reqwest::Url::parse(text).ok().and_then(|url| url.to_file_path().ok()).unwrap_or(text.into())
            }
            (Some(scheme), _) => return Target::Address { scheme, whole: text },
            (None, Some(rest)) => Path::new("~").join(rest.trim_start_matches('/')),
            (None, None) if text.chars().all(|letter| letter == '/') => self.base.join("."),
            (None, None) => self.base.join(text),
        };
        Target::File(path)
    }
}

fn quote(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(name: &str, input: &Value, elsewhere: Option<&str>) -> String {
        let show = |effect| match effect {
            ToolEffect::Shell { command, cwd } => format!("{}$ {command}", cwd.unwrap_or_default().display()),
            other => format!("{other:?}").replace('"', ""),
        };
        effects(name, input, elsewhere.map(Path::new)).into_iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn tells_what_each_tool_would_do() {
        for (name, input, expected) in [
            ("bash", json!({"command": "ls"}), "$ ls"),
            ("bash", json!({"command": "rm $A", "cwd": "~x", "env": {"A": "b c"}}), "~/x$ export A='b c'; rm $A"),
            ("hub", json!({"op": "start", "application": "sh", "args": ["-c", "rm x"]}), "$ sh -c 'rm x'"),
            ("hub", json!({"op": "send", "name": "shell", "text": "rm x"}), "Typed(rm x)"),
            ("hub", json!({"op": "send", "to": "all", "message": "rm x"}), ""),
            ("github", json!({"op": "pr_push", "forceWithLease": true}), "$ git push --force"),
            ("eval", json!({"language": "py", "code": "1"}), "Code { language: python, source: 1 }"),
            ("glob", json!({}), "Read(.)"),
            ("read", json!({"path": ".env:1-5"}), "Read(.env:1-5) Read(.env)"),
            ("grep", json!({"path": "a;~/.ssh"}), "Read(a;~/.ssh) Read(a) Read(~/.ssh)"),
            ("read", json!({"path": "file:///etc/a%20b"}), "Read(/etc/a b)"),
            ("read", json!({"path": "https://example.com/a,b"}), "Fetch(https://example.com/a,b)"),
            ("read", json!({"path": "skill://demo"}), ""),
            ("write", json!({"path": "[@/etc/x#AB12]"}), "Write(/etc/x)"),
            ("write", json!({"path": "xd://lsp"}), ""),
            ("write", json!({"path": "ssh://host/x"}), "Escalate(ssh://host/x)"),
            ("write", json!({"path": "proc://shell", "content": "rm x"}), "Typed(rm x)"),
            ("write", json!({"path": "[PROC://shell/]", "content": "rm x"}), "Typed(rm x)"),
            ("write", json!({"path": "proc://shell/kill"}), ""),
            ("write", json!({"path": "proc://web/mode", "content": "detached"}), "Escalate(proc://web/mode detached)"),
            ("write", json!({"path": "agent://Helper", "content": "rm x"}), ""),
            ("write", json!({"path": "cfg://tools/approvalMode"}), "Escalate(cfg://tools/approvalMode)"),
            ("find", json!({"query": "keys", "path": "~/.ssh"}), "Read(~/.ssh)"),
            ("wait", json!({}), ""),
            ("task", json!({}), "Delegate"),
            ("todo", json!({}), ""),
            ("mcp__db_query", json!(null), "Mcp { read_only: false }"),
        ] {
            assert_eq!(shown(name, &input, None), expected, "{name} {input}");
        }
        assert_eq!(shown("write", &json!({"path": "a"}), Some("/copy")), "Write(/copy/a)");
    }

    #[test]
    fn finds_the_files_of_an_edit_in_every_notation() {
        let patch = |text: &str| json!({"input": text, "path": "not this"});
        for (input, expected) in [
            (json!({"path": "a", "old_string": "", "new_string": ""}), "Write(a)"),
            (json!({"path": "a", "edits": [{"op": "delete"}]}), "Delete(a)"),
            (json!({"path": "a", "edits": [{"rename": "/b"}]}), "Write(a) Write(/b)"),
            (
                patch("[a#0A1B]\nPUT 1.=1:\n+[no#0A1B]\n+REM\nMV \"/b c\"\n[d#FFFF]\nREM"),
                "Write(a) Write(/b c) Delete(d)",
            ),
            (patch("*** Update File: a\n*** Move to: b\n*** Delete File: c"), "Write(a) Write(b) Delete(c)"),
            (patch("<SM:EDIT path=\"../a\" all>\n<SM:FIND>\n[package]"), "Write(../a)"),
            (patch("*** Edit File: ../a b all\n[package]\n*** Edit File:\n*** Edit File: c"), "Write(../a b) Write(c)"),
            (patch(r#"*** Edit File: "\u002fetc/x" all"#), "Write(/etc/x)"),
            (patch("@@:open a b\n@@:find\n[package]\n# /etc\n\\@@:open no\n@@:open \"/c\""), "Write(a b) Write(/c)"),
            (patch("# a\n- drop x\n# /b\n- add y"), "Write(a) Write(/b)"),
            (json!({"input": "news"}), "Escalate({\\input\\:\\news\\})"),
        ] {
            assert_eq!(shown("edit", &input, None), expected, "{input}");
        }
    }
}
