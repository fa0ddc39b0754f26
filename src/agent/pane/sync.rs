//! Puts our hooks and our MCP server into the agents' own settings, and takes them out again. All else there stays.
//!
//! Ours are known by their command lines, whichever home wrote them.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde_json::{Map, Value, json};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::{claude, codex, omp};
use crate::agent::claude::SERVER;
use crate::agent::omp::extension::{GATE, LITERAL};
use crate::agent::{self, Bridge};
use crate::base::config::{Program, Protocol};
use crate::base::paths::{path_variable, user_home};
use crate::base::process::MARKER_PREFIX;

const SUBCOMMAND: &str = "by-hand";

/// Without `text`, the file is to go.
pub struct Change {
    pub file: PathBuf,
    text: Option<String>,
}

pub struct Wanted<'a> {
    pub bridge: &'a Bridge,
    pub panes: &'a Path,
}

impl Change {
    pub fn apply(&self) -> anyhow::Result<()> {
        let done = match &self.text {
            Some(text) => crate::base::disk::replace(&self.file, text),
            None => std::fs::remove_file(&self.file),
        };
        done.with_context(|| format!("cannot write {}", self.file.display()))
    }
}

/// Where it keeps its settings.
pub fn folder_of(protocol: Protocol) -> Option<PathBuf> {
    match protocol {
        Protocol::Claude => Some(agent::claude::history::home()),
        Protocol::Codex => Some(crate::agent::codex::history::home()),
        Protocol::Omp => Some(agent::omp::cli::agent_folder()),
        Protocol::Acp => None,
    }
}

/// What would have to change. With nothing wanted, ours are taken out.
pub fn plan(program: &Program, wanted: Option<&Wanted>) -> anyhow::Result<Vec<Change>> {
    let Some(folder) = folder_of(program.protocol) else { return Ok(Vec::new()) };
    let (bridge, server) = (wanted.map(|it| it.bridge), wanted.map(|it| claude::tools_server(it.bridge)));
    let command = bridge.map(|bridge| command(bridge, &program.name)).unwrap_or_default();
    let changes = match program.protocol {
        Protocol::Claude => {
            let hooks = bridge.map(|bridge| claude::hooks(&command, &command, bridge)).unwrap_or_default();
            let state = path_variable("CLAUDE_CONFIG_DIR").unwrap_or_else(user_home).join(".claude.json");
            vec![
                edit_json(folder.join("settings.json"), |root| set_hooks(root, hooks).map(drop))?,
                edit_json(state, |root| set_server(root, server))?,
            ]
        }
        Protocol::Codex => plan_for_codex(&folder, &command, bridge)?,
        Protocol::Omp | Protocol::Acp => {
            let setup = wanted.map(|it| json!(omp::Setup::by_hand(it.panes, &command, it.bridge)));
            vec![
                extension(folder.join("extensions/wecrew-gate.js"), GATE, wanted.map(|_| json!(command)))?,
                extension(folder.join("extensions/wecrew-literal.js"), LITERAL, wanted.map(|it| json!(it.panes)))?,
                extension(folder.join("extensions/wecrew-pane.js"), omp::SOURCE, setup)?,
                edit_json(folder.join("mcp.json"), |root| set_server(root, server))?,
            ]
        }
    };
    Ok(changes.into_iter().flatten().collect())
}

fn command(bridge: &Bridge, agent: &str) -> Vec<String> {
    let mut words = bridge.hook_command();
    words[1] = SUBCOMMAND.into();
    words.extend(["--agent".into(), agent.into()]);
    words
}

/// Codex runs a hook only if its settings trust that hook at that position.
fn plan_for_codex(folder: &Path, command: &[String], bridge: Option<&Bridge>) -> anyhow::Result<Vec<Option<Change>>> {
    let hooks = bridge.map(|bridge| codex::hooks(command, command, bridge));
    let groups = hooks.iter().flatten().map(|hook| (hook.event.to_owned(), json!([{"hooks": [hook.handler]}])));
    let (file, mut positions) = (folder.join("hooks.json"), Vec::new());
    let in_hooks = edit_json(file.clone(), |root| set_hooks(root, groups.collect()).map(|found| positions = found))?;

    let in_config = edit_toml(folder.join("config.toml"), |root| {
        within(root, "hooks", |table| {
            within(table, "state", |state| {
                for (event, position) in &positions {
                    let stem = format!("{}:{}:", file.display(), codex::label(event));
                    match hooks.iter().flatten().find(|hook| hook.event == event) {
                        Some(hook) => set_table(state, &format!("{stem}{position}:0"), &hook.trust()),
                        None => close_gap(state, &stem, *position),
                    }
                }
                Ok(())
            })
        })?;
        within(root, "mcp_servers", |servers| {
            let verb = servers.get(SERVER).map(|server| server.get("args")?.get(0)?.as_str());
            match (verb, bridge.map(Bridge::tools_command)) {
                (None | Some(Some("tools")), Some(words)) => {
                    set_table(servers, SERVER, &json!({"command": words[0], "args": words[1..]}))
                }
                (Some(Some("tools")), None) => drop(servers.remove(SERVER)),
                _ => {}
            }
            Ok(())
        })
    })?;
    Ok(vec![in_config, in_hooks])
}

/// The user's later hooks have moved up, and stay trusted.
fn close_gap(state: &mut dyn TableLike, stem: &str, gone: usize) {
    let split = |key: &str| {
        let (group, handler) = key.strip_prefix(stem)?.split_once(':')?;
        Some((group.parse::<usize>().ok().filter(|group| *group >= gone)?, handler.to_owned()))
    };
    let mut later: Vec<_> = state.iter().filter_map(|(key, _)| split(key)).collect();
    later.sort();
    for (group, handler) in later {
        if let Some(entry) = state.remove(&format!("{stem}{group}:{handler}")).filter(|_| group > gone) {
            state.insert(&format!("{stem}{}:{handler}", group - 1), entry);
        }
    }
}

/// Returns the position of our group under each event, or where it was.
fn set_hooks(root: &mut Map<String, Value>, mut ours: Map<String, Value>) -> anyhow::Result<Vec<(String, usize)>> {
    let is_ours = |group: &Value| match group["hooks"].as_array().map(Vec::as_slice) {
        Some([hook]) => hook["command"].as_str().is_some_and(|line| line.contains(&format!(" {SUBCOMMAND} --home "))),
        _ => false,
    };
    let mut positions = Vec::new();
    within_object(root, "hooks", |events| {
        for event in ours.keys() {
            events.entry(event).or_insert(json!([]));
        }
        for (event, groups) in events.iter_mut() {
            let Some(groups) = groups.as_array_mut() else { bail!("`hooks.{event}` is no list") };
            let (found, group) = (groups.iter().position(is_ours), ours.get_mut(event).map(|list| list[0].take()));
            let place = found.map_or(groups.len()..groups.len(), |at| at..at + 1);
            positions.extend((found.is_some() || group.is_some()).then(|| (event.clone(), place.start)));
            groups.splice(place, group);
        }
        events.retain(|event, groups| *groups != json!([]) || positions.iter().all(|(ours, _)| ours != event));
        Ok(())
    })?;
    Ok(positions)
}

/// An entry of that name that is not ours stays.
fn set_server(root: &mut Map<String, Value>, ours: Option<Value>) -> anyhow::Result<()> {
    within_object(root, "mcpServers", |servers| {
        match ours {
            _ if servers.get(SERVER).is_some_and(|server| server["args"][0] != "tools") => {}
            Some(ours) => drop(servers.insert(SERVER.into(), ours)),
            None => servers.retain(|name, _| name != SERVER),
        }
        Ok(())
    })
}

/// The object is made if need be, and goes if the edit leaves nothing in it.
fn within_object(
    parent: &mut Map<String, Value>,
    key: &str,
    edit: impl FnOnce(&mut Map<String, Value>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let was_empty = parent.get(key) == Some(&json!({}));
    edit(parent.entry(key).or_insert(json!({})).as_object_mut().with_context(|| format!("`{key}` is no object"))?)?;
    parent.retain(|name, value| name != key || was_empty || *value != json!({}));
    Ok(())
}

/// Likewise for TOML.
fn within(
    parent: &mut dyn TableLike,
    key: &str,
    edit: impl FnOnce(&mut dyn TableLike) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let was_empty = parent.get(key).and_then(Item::as_table_like).is_some_and(TableLike::is_empty);
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, table.into());
    }
    let table =
        parent.get_mut(key).and_then(Item::as_table_like_mut).with_context(|| format!("`{key}` is no table"))?;
    edit(table)?;
    if table.is_empty() && !was_empty {
        parent.remove(key);
    }
    Ok(())
}

fn set_table(parent: &mut dyn TableLike, key: &str, fields: &Value) {
    if !parent.contains_key(key) {
        parent.insert(key, Table::new().into());
    }
    let Some(table) = parent.get_mut(key).and_then(Item::as_table_like_mut) else { return };
    for (name, value) in fields.as_object().into_iter().flatten() {
        table.insert(name, codex::inline(value).into());
    }
}

fn edit_json(
    file: PathBuf,
    edit: impl FnOnce(&mut Map<String, Value>) -> anyhow::Result<()>,
) -> anyhow::Result<Option<Change>> {
    let text = read(&file)?.filter(|text| !text.trim().is_empty()).unwrap_or("{}".into());
    // A parser's own message may quote a secret.
    let old: Map<String, Value> = serde_json::from_str(&text)
        .or_else(|error| bail!("{} is not a JSON object (line {})", file.display(), error.line()))?;
    let mut new = old.clone();
    edit(&mut new).with_context(|| file.display().to_string())?;
    Ok((new != old).then(|| Change { text: Some(format!("{:#}\n", Value::Object(new))), file }))
}

fn edit_toml(
    file: PathBuf,
    edit: impl FnOnce(&mut dyn TableLike) -> anyhow::Result<()>,
) -> anyhow::Result<Option<Change>> {
    let text = read(&file)?.unwrap_or_default();
    let mut document: DocumentMut = text.parse().or_else(|_| bail!("{} is not valid TOML", file.display()))?;
    let old = document.to_string();
    edit(document.as_table_mut()).with_context(|| file.display().to_string())?;
    Ok(Some(document.to_string()).filter(|new| *new != old).map(|new| Change { file, text: Some(new) }))
}

/// It does nothing in an omp that wecrew has started, which has its own.
fn extension(file: PathBuf, source: &str, argument: Option<Value>) -> anyhow::Result<Option<Change>> {
    let is_within = format!("Object.keys(process.env).some((name) => name.startsWith({MARKER_PREFIX:?}))");
    let text = argument
        .map(|argument| format!("{source}\nexport default {is_within} ? () => {{}} : extension({argument});\n"));
    Ok((read(&file)? != text).then_some(Change { file, text }))
}

fn read(file: &Path) -> anyhow::Result<Option<String>> {
    match std::fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot read {}", file.display())),
    }
}
