//! Puts our hooks and our MCP server into Codex's own settings, and takes them out again.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use serde_json::{Value, json};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::terminal;
use crate::agent::Bridge;
use crate::agent::bridge::SERVER;
use crate::agent::pane::sync::{Change, edit_json, read, set_hooks};

/// Returns the changes to its files. Codex runs a hook only if its settings trust that hook at that position.
pub fn plan(folder: &Path, command: &[String], bridge: Option<&Bridge>) -> anyhow::Result<Vec<Option<Change>>> {
    let hooks = bridge.map(|bridge| terminal::hooks(command, command, bridge));
    let groups = hooks.iter().flatten().map(|hook| (hook.event.to_owned(), json!([{"hooks": [hook.handler]}])));
    let (file, mut positions) = (folder.join("hooks.json"), Vec::new());
    let in_hooks = edit_json(file.clone(), |root| set_hooks(root, groups.collect()).map(|found| positions = found))?;

    let in_config = edit_toml(folder.join("config.toml"), |root| {
        within(root, "hooks", |table| {
            within(table, "state", |state| {
                for (event, position) in &positions {
                    let stem = format!("{}:{}:", file.display(), terminal::label(event));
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

/// Renumbers the trusted hooks after ours has gone. The user's later hooks have moved up, and stay trusted.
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

/// Edits a table, which is made if need be and goes if the edit leaves nothing in it.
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
        table.insert(name, terminal::inline(value).into());
    }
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
