//! Puts Codex on a provider, by defining one more `model_providers` table. Such a table never gets Codex's own login.
//!
//! A thread keeps the table that it began with. So a conversation goes onto a provider, and back, as a fork.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use serde_json::json;

use super::credentials::URL;
use super::history::home;
use super::terminal::inline;
use crate::agent::provider::{KEY_VARIABLE, Provider, Provision};
use crate::base::model::ModelName;
use crate::policy::guest::credentials::variables;

pub const ADDRESS: &str = "OPENAI_BASE_URL";
/// The name of our table, whichever provider it leads to.
pub const ID: &str = "wecrew";

/// Whether Codex is started with our table.
pub fn is_defined(provision: &Provision) -> bool {
    provision.env.contains_key(KEY_VARIABLE)
}

/// Whether Codex refused to resume a thread because that belongs to another table than the one that is wanted.
pub fn needs_fork(refusal: &str) -> bool {
    refusal.contains("model provider") && refusal.contains(ID)
}

/// Whether the thread of this rollout file began with our table.
pub fn is_used_by(rollout: &Path) -> bool {
    let first = File::open(rollout).ok().and_then(|file| BufReader::new(file).lines().next()?.ok());
    let record = first.and_then(|line| serde_json::from_str::<serde_json::Value>(&line).ok());
    record.is_some_and(|record| record["payload"]["model_provider"] == ID)
}

pub fn provision(provider: &Provider) -> Provision {
    let model = provider.model.as_deref().map(ModelName::parse);
    let mut provision = Provision { env: provider.others(), model, ..Provision::default() };
    let mut settings = Vec::from_iter(provider.model.iter().map(|model| ("model".to_owned(), json!(model))));
    if let Some(((_, url), (_, key))) = provider.address.as_ref().zip(provider.key.as_ref()) {
        let table = json!({"name": provider.name, "base_url": url, "wire_api": "responses", "env_key": KEY_VARIABLE});
        settings.extend([(format!("model_providers.{ID}"), table), ("model_provider".into(), ID.into())]);
        provision.env.insert(KEY_VARIABLE.into(), key.expose().into());
    }
    let argument = |(key, value)| ["-c".into(), format!("{key}={}", inline(&value)).into()];
    Provision { args: settings.into_iter().flat_map(argument).collect(), ..provision }
}

pub fn own_address() -> String {
    let text = std::fs::read_to_string(home().join("config.toml")).unwrap_or_default();
    let settings: toml::Table = text.parse().unwrap_or_default();
    let of_provider =
        || settings.get("model_providers")?.get(settings.get("model_provider")?.as_str()?)?.get("base_url");
    let written = of_provider().or(settings.get("openai_base_url")).and_then(toml::Value::as_str).map(str::to_owned);
    written.or_else(|| variables([home().join(".env")]).remove(ADDRESS)).unwrap_or_else(|| URL.to_owned())
}
