//! Finds the secrets that people put into settings, wecrew's own and their agents'.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;
use serde::Deserialize;
use toml::Value;

use super::Home;
use crate::base::paths::{path_variable, user_home};
use crate::base::redact::{self, MASK};

const LARGEST_FILE: u64 = 16 << 20;
/// Claude Code keeps its state in this file, beside the MCP servers.
const CLAUDE_STATE: &str = ".claude.json";

/// The parts of that file which are settings.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClaudeState {
    primary_api_key: serde_json::Value,
    mcp_servers: serde_json::Value,
    projects: BTreeMap<String, ClaudeState>,
}

/// Registers the secrets in the owner's settings, so that they are masked from then on. A file is read again only if it
/// has changed.
///
/// A workspace's files are left out: an agent writes those freely, and could so have any word hidden from an approval.
pub fn remember_secrets(home: &Home) {
    static READ: Mutex<BTreeMap<PathBuf, SystemTime>> = Mutex::new(BTreeMap::new());
    for file in settings_files(home) {
        let about = file.metadata().ok().filter(|about| about.is_file() && about.len() <= LARGEST_FILE);
        let Some(changed_at) = about.and_then(|about| about.modified().ok()) else { continue };
        if READ.lock().insert(file.clone(), changed_at) != Some(changed_at) {
            redact::remember_within(&settings_in(&file).unwrap_or_default());
            if file == home.secrets_file() {
                super::providers::remember(&super::secrets::read(home, Default::default()).unwrap_or_default());
            }
        }
    }
}

fn settings_files(home: &Home) -> Vec<PathBuf> {
    let folder = |variable, usual| path_variable(variable).unwrap_or_else(|| user_home().join(usual));
    let mut files = vec![home.config_file(), home.secrets_file(), folder("CLAUDE_CONFIG_DIR", "").join(CLAUDE_STATE)];
    for (folder, names) in [
        (folder("CLAUDE_CONFIG_DIR", ".claude"), "settings.json .credentials.json"),
        (folder("CODEX_HOME", ".codex"), "config.toml auth.json .env"),
        (folder("PI_CODING_AGENT_DIR", ".omp/agent"), "models.yml mcp.json .env"),
        (folder("QWEN_HOME", ".qwen"), "settings.json .env"),
        (folder("KIMI_CODE_HOME", ".kimi-code"), "config.toml"),
        (folder("CODEBUDDY_CONFIG_DIR", ".codebuddy"), "settings.json models.json"),
        (user_home().join(".gemini"), "settings.json .env"),
        (user_home().join(".config/opencode"), "opencode.json opencode.jsonc"),
        (user_home().join(".local/share/opencode"), "auth.json"),
    ] {
        files.extend(names.split(' ').map(|name| folder.join(name)));
    }
    files
}

fn settings_in(file: &Path) -> Option<String> {
    let text = crate::base::disk::read(file).ok()?;
    if !file.ends_with(CLAUDE_STATE) {
        // A comment such as "token: see below" names no secret.
        return Some(text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with('#')).collect());
    }
    let state: ClaudeState = serde_json::from_str(&text).ok()?;
    let servers: Vec<_> = state.projects.values().chain([&state]).map(|part| &part.mcp_servers).collect();
    Some(serde_json::json!({"key": state.primary_api_key, "servers": servers}).to_string())
}

/// Whether the last part of a setting's key says that its value is secret.
pub fn is_secret_name(key: &str) -> bool {
    redact::is_secret_name(key.rsplit('.').next().unwrap_or(key))
}

/// Returns a setting's value with its secrets masked. Only the secret word itself is hidden, since the owner must see
/// whatever else they are asked to allow.
pub fn masked(key: &str, value: &Value) -> Value {
    match value {
        Value::String(text) if is_secret_name(key) && !text.is_empty() => MASK.into(),
        Value::String(text) => redact::mask(text, redact::secrets_in_setting(text)).into(),
        Value::Array(items) => {
            let flags = items.iter().map(|item| item.as_str().filter(|it| it.starts_with('-') && !it.contains('=')));
            let before = std::iter::once(None).chain(flags);
            Value::Array(items.iter().zip(before).map(|(item, flag)| masked(flag.unwrap_or_default(), item)).collect())
        }
        Value::Table(table) => Value::Table(table.iter().map(|(name, it)| (name.clone(), masked(name, it))).collect()),
        other => other.clone(),
    }
}

/// Returns whether a setting's value has a secret in it. A mask counts too: written back, it would destroy the secret
/// that it stood for.
pub fn holds_secret(key: &str, value: &Value) -> bool {
    masked(key, value).to_string().contains(MASK)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden_and_the_rest_is_not() {
        let shown =
            |words: &[&str]| masked("agents.omp.args", &words.to_vec().into()).try_into::<Vec<String>>().unwrap();
        assert_eq!(shown(&["--api-key", "hunter2", "-v"]), ["--api-key", "***", "-v"]);
        for (word, expected) in [
            ("--token=hunter2", "--token=***"),
            ("API_KEY=hunter2 run --password hunter2; rm x", "API_KEY=*** run --password ***; rm x"),
            (r#"{"env": {"ANTHROPIC_AUTH_TOKEN": "hunter2"}}"#, r#"{"env": {"ANTHROPIC_AUTH_TOKEN": "***"}}"#),
            ("Authorization: Basic hunter2", "Authorization: Basic ***"),
            ("https://me:hunter2@a.test/?key=hunter2&b=1", "https://me:***@a.test/?key=***&b=1"),
            ("sk-0123456789abcdefghij", "***"),
        ] {
            assert_eq!(shown(&[word]), [expected]);
        }
        assert!(!holds_secret("args", &vec!["--max-tokens", "9", "--profile", "acp"].into()));
        assert!(!holds_secret("guests.env", &vec!["MY_KEY", "OTHER"].into()));
        assert!(holds_secret("args", &vec!["***"].into()) && holds_secret("hub.token", &"x".into()));
    }
}
