//! Shares the owner's Codex models with a confined crew, through the relay. Codex reaches them by the providers in its
//! `config.toml`, or by the account in its `auth.json`.

use std::io;

use serde_json::json;
use toml::{Table, Value};

use super::history::home;
use crate::policy::guest::credentials::{Sharing, Variables, read_json, variables};
use crate::policy::relay::{Endpoint, Key};

pub const URL: &str = "https://api.openai.com/v1";
const SUBSCRIPTION_URL: &str = "https://chatgpt.com/backend-api/codex";
const TOKEN_VARIABLE: &str = "WECREW_MODEL_TOKEN";
const AUTH_FILE: &str = ".codex/auth.json";
/// The provider settings that a crew gets. The others say where it is and how to sign in.
const SHARED_OF_PROVIDER: [&str; 5] =
    ["name", "wire_api", "request_max_retries", "stream_max_retries", "stream_idle_timeout_ms"];

pub fn share(sharing: &mut Sharing) -> io::Result<Variables> {
    let owners = variables([home().join(".env")]);
    let text = std::fs::read_to_string(home().join("config.toml")).unwrap_or_default();
    let mut settings: Table = text.parse().unwrap_or_default();
    let own_url = settings.remove("openai_base_url").and_then(|url| url.as_str().map(str::to_owned));
    let own_url = own_url.or_else(|| owners.get("OPENAI_BASE_URL").cloned());
    // Settings with these endings are the paths of files in the owner's home.
    let names_file = |key: &str| key.ends_with("_file") || key.ends_with("_json");
    settings.retain(|key, _| key.starts_with("model") && !names_file(key) || ["analytics", "feedback"].contains(&key));

    let providers = settings.get_mut("model_providers").and_then(Value::as_table_mut).into_iter().flatten();
    for (name, provider) in providers.filter_map(|(name, provider)| Some((name, provider.as_table_mut()?))) {
        let endpoint = endpoint_of(name, provider, &owners);
        provider.retain(|key, _| SHARED_OF_PROVIDER.contains(&key));
        if let Some(endpoint) = endpoint {
            provider.insert("base_url".into(), sharing.relay(endpoint).into());
            provider.insert("env_key".into(), TOKEN_VARIABLE.into());
        }
    }

    let has_own_login = sharing.has_in_file(AUTH_FILE, "refresh_token");
    match account("openai", own_url.as_deref(), &owners).filter(|_| !has_own_login) {
        Some(endpoint) => {
            settings.insert("openai_base_url".into(), sharing.relay(endpoint).into());
            sharing.write(AUTH_FILE, &json!({"OPENAI_API_KEY": sharing.token()}).to_string())?;
        }
        None if has_own_login => {}
        // There may be none.
        None => drop(sharing.home.remove_file(AUTH_FILE)),
    }
    sharing.write(".codex/config.toml", &settings.to_string())?;
    Ok([(TOKEN_VARIABLE.to_owned(), sharing.token())].into())
}

fn endpoint_of(name: &str, provider: &Table, owners: &Variables) -> Option<Endpoint> {
    let text = |key| provider.get(key).and_then(Value::as_str);
    let pairs = |key| {
        let table = provider.get(key).and_then(Value::as_table).into_iter().flatten();
        table.filter_map(|(name, value)| Some((name.clone(), value.as_str()?)))
    };
    let from_command = || {
        let auth = provider.get("auth")?;
        let args = auth.get("args").and_then(Value::as_array).into_iter().flatten();
        let words = [auth.get("command")?].into_iter().chain(args).filter_map(Value::as_str);
        Some(Key::command(words.map(str::to_owned).collect()))
    };
    let in_variable = text("env_key").and_then(|variable| owners.get(variable)).map(String::as_str);
    let key = in_variable.or(text("experimental_bearer_token")).map(Key::text).or_else(from_command);
    let mut endpoint = match key {
        None if provider.get("requires_openai_auth") == Some(&true.into()) => account(name, text("base_url"), owners)?,
        key => Endpoint::new(&format!("codex-{name}"), name, text("base_url").unwrap_or(URL), key)?,
    };
    let named = pairs("env_http_headers").filter_map(|(name, variable)| Some((name, owners.get(variable)?.as_str())));
    endpoint.headers.extend(pairs("http_headers").chain(named).map(|(name, value)| (name, Key::text(value))));
    for (name, value) in pairs("query_params") {
        endpoint.url.query_pairs_mut().append_pair(&name, value);
    }
    Some(endpoint)
}

/// Returns the endpoint for the account with which the owner is signed in to Codex.
fn account(provider: &str, url: Option<&str>, owners: &Variables) -> Option<Endpoint> {
    let (name, auth) = (format!("codex-{provider}"), read_json(&home().join("auth.json")));
    let stored = auth["OPENAI_API_KEY"].as_str().filter(|_| auth["auth_mode"] != "chatgpt");
    if stored.is_none() && of_login("access_token").is_some() {
        let key = Key::login(|| of_login("access_token"));
        let mut endpoint = Endpoint::new(&name, provider, url.unwrap_or(SUBSCRIPTION_URL), Some(key))?;
        endpoint.headers.extend(of_login("account_id").map(|id| ("chatgpt-account-id".to_owned(), Key::text(id))));
        return Some(endpoint);
    }
    let key = stored.or_else(|| owners.get("CODEX_API_KEY").or(owners.get("OPENAI_API_KEY")).map(String::as_str))?;
    Endpoint::new(&name, provider, url.unwrap_or(URL), Some(Key::text(key)))
}

fn of_login(field: &str) -> Option<String> {
    read_json(&home().join("auth.json"))["tokens"][field].as_str().map(str::to_owned)
}
