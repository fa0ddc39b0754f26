//! Puts Claude Code on a provider.

use super::credentials::{LOGIN, URL, owners_variables, settings};
use crate::agent::provider::{Provider, Provision};
use crate::base::model::ModelName;

pub const ADDRESS: &str = "ANTHROPIC_BASE_URL";
/// With this, Claude Code takes its endpoint, key and models from its environment alone. It then ignores those in the
/// `env` of any `settings.json`, and `apiKeyHelper`.
const MANAGED_BY_HOST: &str = "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST";
const TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";
const API_KEY: &str = "ANTHROPIC_API_KEY";
const HEADERS: &str = "ANTHROPIC_CUSTOM_HEADERS";
/// The variables for the models of its aliases, which its subagents and its small calls use.
const MODELS: [&str; 4] = [
    "ANTHROPIC_MODEL",
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
];

pub fn provision(provider: &Provider) -> Provision {
    let mut provision = Provision { settings_env: provider.plain.clone(), ..Provision::default() };
    let (env, mut others) = (&mut provision.env, provider.others());
    let model = provider.model.as_ref().or(others.get(MODELS[0])).cloned();
    if let Some(((_, url), (variable, key))) = provider.address.as_ref().zip(provider.key.as_ref()) {
        let mut owners = owners_variables();
        owners.retain(|name, _| name.starts_with("ANTHROPIC_") || name.starts_with("CLAUDE_CODE_USE_"));
        // At the owner's own address, the owner's choice of models still holds.
        let keeps = |name: &str| !provider.is_elsewhere && name.ends_with("_MODEL");
        env.extend(
            owners.into_iter().map(|(name, value)| (name.clone(), if keeps(&name) { value } else { String::new() })),
        );
        env.extend([TOKEN, API_KEY, LOGIN].map(|name| (name.to_owned(), String::new())));
        if let Some(model) = model.as_ref().filter(|_| provider.is_elsewhere) {
            env.extend(MODELS.map(|name| (name.to_owned(), model.clone())));
        }
        // For an API key, its terminal would ask whether to use it, show its end, and take the owner's login on a no. So
        // that key is sent as `apiKeyHelper` would have it sent, in both headers.
        if variable == API_KEY {
            let headers = others.remove(HEADERS).into_iter().chain([format!("x-api-key: {}", key.expose())]);
            env.insert(HEADERS.into(), headers.collect::<Vec<_>>().join("\n"));
        }
        let variable = if variable == LOGIN { LOGIN } else { TOKEN };
        let access = [(ADDRESS, url.as_str()), (variable, key.expose()), (MANAGED_BY_HOST, "1")];
        env.extend(access.map(|(name, value)| (name.to_owned(), value.to_owned())));
    }
    env.extend(others);
    Provision { model: model.as_deref().map(ModelName::parse), ..provision }
}

pub fn own_address() -> String {
    owners_variables().remove(ADDRESS).unwrap_or_else(|| URL.to_owned())
}

/// Returns the model that it would begin a new conversation with.
pub fn usual_model() -> ModelName {
    let chosen = owners_variables().remove(MODELS[0]).or_else(|| Some(settings()["model"].as_str()?.to_owned()));
    ModelName::parse(chosen.as_deref().unwrap_or("default"))
}
