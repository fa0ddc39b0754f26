//! Puts our hooks and our MCP server into the agents' own settings, and takes them out again. All else there stays.
//!
//! Ours are known by their command lines, whichever home wrote them.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde_json::{Map, Value, json};

use crate::agent::bridge::SERVER;
use crate::agent::{Bridge, kind_of};
use crate::base::config::Program;

const SUBCOMMAND: &str = "by-hand";

/// A new text for one of an agent's files. Without a text, the file is removed.
pub struct Change {
    pub file: PathBuf,
    pub(in crate::agent) text: Option<String>,
}

/// The bridge and the folder of panes that our entries point to, when they are to be installed.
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

/// Returns what would have to change in an agent's settings. With nothing wanted, our entries are taken out.
pub fn plan(program: &Program, wanted: Option<&Wanted>) -> anyhow::Result<Vec<Change>> {
    let Some(terminal) = kind_of(program.protocol).terminal() else { return Ok(Vec::new()) };
    let command = wanted.map(|wanted| command(wanted.bridge, &program.name)).unwrap_or_default();
    Ok(terminal.plan_sync(&command, wanted)?.into_iter().flatten().collect())
}

fn command(bridge: &Bridge, agent: &str) -> Vec<String> {
    let mut words = bridge.hook_command();
    words[1] = SUBCOMMAND.into();
    words.extend(["--agent".into(), agent.into()]);
    words
}

/// Sets or removes our hooks. Returns the position of our group under each event, or where it was.
pub(in crate::agent) fn set_hooks(
    root: &mut Map<String, Value>,
    mut ours: Map<String, Value>,
) -> anyhow::Result<Vec<(String, usize)>> {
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

/// Sets or removes our MCP server. An entry of that name that is not ours stays.
pub(in crate::agent) fn set_server(root: &mut Map<String, Value>, wanted: Option<&Wanted>) -> anyhow::Result<()> {
    let ours = wanted.map(|wanted| wanted.bridge.mcp_server());
    within_object(root, "mcpServers", |servers| {
        match ours {
            _ if servers.get(SERVER).is_some_and(|server| server["args"][0] != "tools") => {}
            Some(ours) => drop(servers.insert(SERVER.into(), ours)),
            None => servers.retain(|name, _| name != SERVER),
        }
        Ok(())
    })
}

/// Edits an object, which is made if need be and goes if the edit leaves nothing in it.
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

pub(in crate::agent) fn edit_json(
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

pub(in crate::agent) fn read(file: &Path) -> anyhow::Result<Option<String>> {
    match std::fs::read_to_string(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).with_context(|| format!("cannot read {}", file.display())),
    }
}
