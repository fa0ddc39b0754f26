//! Makes Qwen Code ask, and finds the folders in which it has been used.

use std::ffi::OsString;
use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::agent::{AgentError, Launch};
use crate::base::disk;
use crate::base::paths::{path_variable, user_home};

const VARIABLE: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
const USUAL_FILE: &str = match cfg!(target_os = "macos") {
    true => "/Library/Application Support/QwenCode/system-defaults.json",
    false => "/etc/qwen-code/system-defaults.json",
};
/// The tools that would run unasked, or that users allow. `Read` and `Edit` each stand for several.
const ASKED: [&str; 6] = ["Bash", "monitor", "Read", "Edit", "WebFetch", "mcp__*"];

/// Writes a file of default settings, and returns the variable that names it. Ask rules are merged from all files, and
/// beat allow rules. The file takes the place of the system's, so it begins as a copy.
pub fn asking(launch: &Launch) -> Result<(OsString, OsString), AgentError> {
    let systems = disk::read(&path_variable(VARIABLE).unwrap_or_else(|| PathBuf::from(USUAL_FILE)));
    let mut settings: Map<_, _> = systems.ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    extend(&mut settings, "permissions", "ask", ASKED.map(str::to_owned));
    // Otherwise the model has to search for each of our tools before it may call it.
    extend(&mut settings, "tools", "visible", launch.tools.iter().map(|tool| format!("mcp__wecrew__{}", tool.name)));
    // Each suggestion is a model call, and no chat shows it.
    *entry(&mut settings, "ui", "enableFollowupSuggestions") = false.into();
    let file = launch.folder.join("qwen-defaults.json");
    std::fs::create_dir_all(&launch.folder)
        .and_then(|()| disk::record(&file, &Value::from(settings).to_string()))
        .map_err(|error| AgentError::Gone(format!("cannot use {}: {error}", launch.folder.display())))?;
    Ok((VARIABLE.into(), file.into()))
}

/// Returns the folders of its latest sessions. It lists the sessions of one folder at a time, and keeps each folder's
/// transcripts under a name from which the path cannot be read back.
pub fn recent_folders(most: usize) -> Vec<PathBuf> {
    #[derive(serde::Deserialize)]
    struct Entry {
        cwd: PathBuf,
    }
    let root = ["QWEN_RUNTIME_DIR", "QWEN_HOME"].into_iter().find_map(path_variable);
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let latest = |project: PathBuf| {
        let transcripts =
            entries(project.join("chats")).filter(|file| file.extension().is_some_and(|it| it == "jsonl"));
        transcripts.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file))).max()
    };
    let projects = root.unwrap_or_else(|| user_home().join(".qwen")).join("projects");
    let mut transcripts: Vec<_> = entries(projects).filter_map(latest).collect();
    transcripts.sort();
    let folder_of = |(_, file)| {
        let mut entries = serde_json::Deserializer::from_reader(BufReader::new(File::open(file).ok()?)).into_iter();
        entries.next()?.ok().map(|Entry { cwd }| cwd)
    };
    transcripts.into_iter().rev().filter_map(folder_of).filter(|folder| folder.is_dir()).take(most).collect()
}

fn extend(settings: &mut Map<String, Value>, table: &str, key: &str, more: impl IntoIterator<Item = String>) {
    let list = entry(settings, table, key);
    *list = list.as_array().cloned().into_iter().flatten().chain(more.into_iter().map(Value::from)).collect();
}

fn entry<'a>(settings: &'a mut Map<String, Value>, table: &str, key: &str) -> &'a mut Value {
    let table = settings.entry(table).or_insert(Value::Null);
    if !table.is_object() {
        *table = Value::Null;
    }
    &mut table[key]
}
