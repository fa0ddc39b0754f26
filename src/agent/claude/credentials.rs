//! Shares the owner's Claude Code model with a confined crew, through the relay. Claude Code reaches it by variables,
//! which its `settings.json` can set too.

use std::io;

use serde_json::{Value, json};

use super::history;
use crate::base::paths::{path_variable, user_home};
use crate::base::redact::is_secret_variable;
use crate::policy::guest::credentials::{Sharing, Variables, read_json, variables};
use crate::policy::relay::{Endpoint, Key};

pub const URL: &str = "https://api.anthropic.com";
/// The prefix of a subscription's token.
pub const LOGIN_PREFIX: &str = "sk-ant-oat";
const CREDENTIALS: &str = ".credentials.json";
pub const LOGIN: &str = "CLAUDE_CODE_OAUTH_TOKEN";
/// The beginnings of the variables that choose models and tune calls.
const SHARED: [&str; 5] = ["ANTHROPIC_", "CLAUDE_CODE_", "API_TIMEOUT_MS", "DISABLE_", "MAX_THINKING_TOKENS"];
/// Variables with these words in their names say where and how to call, and may hold a key under any name.
const KEPT_BACK: [&str; 6] = ["URL", "HEADERS", "BODY", "KEY", "OAUTH", "TMPDIR"];

pub(super) fn settings() -> Value {
    read_json(&history::home().join("settings.json"))
}

/// Returns the variables that the owner's Claude Code has: the daemon's, and over them those of its settings.
pub(super) fn owners_variables() -> Variables {
    let mut owners = variables([]);
    for (name, value) in settings()["env"].as_object().into_iter().flatten() {
        owners.insert(name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    }
    owners.retain(|_, value| !value.is_empty());
    owners
}

pub fn share(sharing: &mut Sharing) -> io::Result<Variables> {
    let (settings, owners) = (settings(), owners_variables());
    let model = settings.get("model").map_or_else(|| json!({}), |model| json!({"model": model}));
    sharing.write(".claude/settings.json", &model.to_string())?;

    let mut shared = owners.clone();
    shared.retain(|name, _| {
        let is_kept_back = is_secret_variable(name) || KEPT_BACK.iter().any(|word| name.contains(word));
        SHARED.iter().any(|start| name.starts_with(start)) && !is_kept_back
    });
    let has_own_login = sharing.has_in_file(&format!(".claude/{CREDENTIALS}"), "accessToken");
    let url = owners.get("ANTHROPIC_BASE_URL").map_or(URL, String::as_str);
    if let Some((variable, key)) = key(&owners, &settings).filter(|(_, key)| !(key.is_login() && has_own_login))
        && let Some(mut endpoint) = Endpoint::new("claude", "anthropic", url, Some(key))
    {
        let headers = owners.get("ANTHROPIC_CUSTOM_HEADERS").into_iter().flat_map(|headers| headers.lines());
        let headers = headers.filter_map(|line| line.split_once(':'));
        endpoint.headers = headers.map(|(name, value)| (name.trim().to_owned(), Key::text(value.trim()))).collect();
        shared.extend([("ANTHROPIC_BASE_URL".into(), sharing.relay(endpoint)), (variable.into(), sharing.token())]);
    }
    Ok(shared)
}

/// Returns the key that Claude Code would choose, and the variable that makes it send a token the same way.
fn key(owners: &Variables, settings: &Value) -> Option<(&'static str, Key)> {
    let named = |name: &'static str| {
        let value = owners.get(name)?.clone();
        Some(match name == LOGIN || value.starts_with(LOGIN_PREFIX) {
            true => (LOGIN, Key::login(move || Some(value.clone()))),
            false => (name, Key::text(value)),
        })
    };
    let from_helper = || Some(("ANTHROPIC_AUTH_TOKEN", Key::shell(settings["apiKeyHelper"].as_str()?)));
    let from_console = || {
        let state = read_json(&path_variable("CLAUDE_CONFIG_DIR").unwrap_or_else(user_home).join(".claude.json"));
        Some(("ANTHROPIC_API_KEY", Key::text(state["primaryApiKey"].as_str()?)))
    };
    let keys = named("ANTHROPIC_AUTH_TOKEN").or_else(|| named("ANTHROPIC_API_KEY")).or_else(from_helper);
    keys.or_else(|| named(LOGIN))
        .or_else(|| stored_login().map(|_| (LOGIN, Key::login(stored_login))))
        .or_else(from_console)
}

fn stored_login() -> Option<String> {
    read_json(&history::home().join(CREDENTIALS))["claudeAiOauth"]["accessToken"].as_str().map(str::to_owned)
}
