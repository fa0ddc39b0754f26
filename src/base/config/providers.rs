//! The `[providers]` table: other keys and endpoints for an agent.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::declaration::{Asks, at_once};
use super::{Config, Home, secrets};
use crate::base::model::{Name, Secret, fold};
use crate::base::redact;
use crate::base::text::Lang;

/// The word that stands for an agent's own login in place of a provider's name.
pub const OWN_PROVIDER: &str = "default";
/// A shorter value in `secrets.toml` is masked only under a secret's name, as it may be an ordinary word.
const SHORTEST_SECRET: usize = 12;

/// One `[providers.NAME]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProviderEntry {
    /// The agent that the provider is for
    #[schemars(extend("setting" = at_once(Asks::Always, "这个提供方给哪个 agent 用")))]
    #[schemars(example = &"claude")]
    pub agent: String,
    /// The provider's model
    #[schemars(extend("setting" = at_once(Asks::Always, "这个提供方的模型")))]
    #[schemars(example = &"glm-5")]
    pub model: Option<String>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Variable>")]
    pub env: BTreeMap<String, String>,
}

/// A variable that the agent gets on this provider
///
/// Keys go under [providers.NAME.env] in secrets.toml.
#[derive(JsonSchema)]
#[schemars(extend("setting" = at_once(Asks::Always, "用这个提供方时给 agent 的环境变量；密钥写在 secrets.toml")))]
#[schemars(example = &"https://example.com/anthropic")]
struct Variable(#[expect(dead_code, reason = "it only describes the setting")] String);

/// Checks what providers and agents say of each other, which no single table can.
pub(super) fn check(config: &Config) -> Result<(), String> {
    let (lang, agents) = (config.language, &config.agents);
    let known = |names: Vec<&str>| if names.is_empty() { lang.setting_unset() } else { names.join(", ") };
    for (name, entry) in &config.providers {
        let is_twice = config.providers.keys().any(|other| other != name && fold(other) == fold(name));
        let is_taken =
            is_twice || fold(name) == OWN_PROVIDER || agents.named(&fold(name)).is_some_and(|it| !it.shares_name());
        if is_taken || Name::parse(name).is_none() || name.parse::<u64>().is_ok() {
            return Err(lang.bad_provider_name(name));
        }
        if agents.named(&entry.agent).is_none() {
            let names = agents.programs.iter().map(|program| program.name.as_str()).collect();
            return Err(lang.provider_of_unknown_agent(name, &known(names)));
        }
        if !entry.env.iter().all(|(variable, value)| is_variable(variable, value)) {
            return Err(lang.bad_provider_variable("config.toml", name));
        }
    }
    for program in &agents.programs {
        if let Some(name) = program.fallback.iter().find(|name| !config.providers.contains_key(*name)) {
            let names = config.providers.keys().map(String::as_str).collect();
            return Err(lang.unknown_fallback(&program.name, &redact::redact(name), &known(names)));
        }
    }
    Ok(())
}

/// Reads a provider's variables in `secrets.toml`, and registers them for masking. They are read at each use, so a new
/// key needs no reload.
pub fn provider_secrets(home: &Home, name: &str, lang: Lang) -> anyhow::Result<BTreeMap<String, Secret>> {
    let all = secrets::read(home, lang)?;
    remember(&all);
    let Some(own) = all.get("providers").and_then(|providers| providers.get(name)) else { return Ok(BTreeMap::new()) };
    let variable = |(variable, value): (&String, &toml::Value)| {
        let value = value.as_str().map(str::trim).filter(|value| is_variable(variable, value))?;
        Some((variable.clone(), Secret::new(value)))
    };
    let read = own.get("env").and_then(toml::Value::as_table).and_then(|env| env.iter().map(variable).collect());
    read.ok_or_else(|| anyhow::anyhow!(lang.bad_provider_variable("secrets.toml", name)))
}

/// Registers the providers' variables in `secrets.toml` for masking, whatever their names. A model's name is no secret.
pub(super) fn remember(secrets: &toml::Table) {
    let providers = secrets.get("providers").and_then(toml::Value::as_table).into_iter().flatten();
    for (variable, value) in providers.filter_map(|(_, provider)| provider.get("env")?.as_table()).flatten() {
        let value = value.as_str().unwrap_or_default().trim();
        if redact::is_secret_variable(variable) || (value.len() >= SHORTEST_SECRET && !variable.ends_with("_MODEL")) {
            redact::remember(&Secret::new(value));
        }
    }
}

fn is_variable(name: &str, value: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && !value.contains('\0')
}

#[cfg(test)]
mod tests {
    use super::super::check;

    #[test]
    fn a_mistake_is_named_with_its_remedy() {
        let glm = "[providers.glm]\nagent = 'claude'\n";
        check(&format!("agents.claude.fallback = ['glm']\n{glm}env.ANTHROPIC_BASE_URL = 'https://a.test'")).unwrap();
        check(&glm.replace("glm", "kimi")).unwrap();
        for (text, words) in [
            ("[providers.glm]\nmodel = 'x'".to_owned(), "`agent`"),
            ("[providers.glm]\nagent = 'cluade'".to_owned(), "providers.glm.agent must be one of omp, claude"),
            (format!("{glm}modle = 'x'"), "Did you mean `model`?"),
            (format!("{glm}env.'A B' = 'x'"), "[providers.glm.env]"),
            (format!("agents.claude.fallback = ['gml']\n{glm}"), "no [providers.gml]. The providers are: glm"),
            (glm.replace("glm", "codex"), "`codex` cannot name a provider"),
            (glm.replace("glm", "2"), "`2` cannot name a provider"),
        ] {
            let said = check(&format!("language = 'en'\n{text}")).unwrap_err().to_string();
            assert!(said.contains(words), "{said}");
        }
    }
}
