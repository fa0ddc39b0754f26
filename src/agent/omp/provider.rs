//! Puts omp on a provider, through our extension `provider.js`.
//!
//! Variables alone would not do. omp prefers a stored login to a key in a variable, and would send that login to the
//! address in `ANTHROPIC_BASE_URL`. So an address becomes a provider of its own, which has no login.

use std::io;
use std::path::Path;

use serde_json::json;

use super::credentials::built_in_with_key_in;
use super::extension;
use crate::agent::provider::{KEY_VARIABLE, Provider, Provision};
use crate::base::model::ModelName;

/// What is assumed of a model that omp does not know.
const CONTEXT_TOKENS: u64 = 128_000;
const OUTPUT_TOKENS: u64 = 8192;

pub fn provision(provider: &Provider, folder: &Path) -> io::Result<Provision> {
    let Some((variable, key)) = &provider.key else { return Ok(provider.as_variables()) };
    let (mut provision, name, config) = match provider.address.as_ref().zip(provider.model.as_ref()) {
        Some(((address, url), id)) => {
            let api = if address.starts_with("ANTHROPIC") { "anthropic-messages" } else { "openai-completions" };
            let model = json!({
                "id": id,
                "name": id,
                "reasoning": false,
                "input": ["text"],
                "cost": {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
                "contextWindow": CONTEXT_TOKENS,
                "maxTokens": OUTPUT_TOKENS,
            });
            let name = format!("wecrew-{}", provider.name);
            let model_name = Some(ModelName { provider: name.clone(), id: id.clone() });
            let provision = Provision { env: provider.others(), model: model_name, ..Provision::default() };
            (provision, name, json!({"baseUrl": url, "api": api, "apiKey": KEY_VARIABLE, "models": [model]}))
        }
        None => {
            let provision = provider.as_variables();
            let of_model = provision.model.as_ref().map(|model| model.provider.clone()).filter(|id| !id.is_empty());
            let Some(name) = of_model.or_else(|| built_in_with_key_in(variable)) else { return Ok(provision) };
            (provision, name, json!({"apiKey": KEY_VARIABLE}))
        }
    };
    std::fs::create_dir_all(folder)?;
    let (file, argument) = (std::path::absolute(folder.join("provider.js"))?, json!({"name": name, "config": config}));
    provision.args = extension::load(&file, include_str!("provider.js"), argument)?;
    provision.env.insert(KEY_VARIABLE.into(), key.expose().into());
    Ok(provision)
}
