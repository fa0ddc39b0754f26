//! A provider of the settings, and what an agent needs in order to run on it.
//!
//! A provider with an address must have a key of its own. Without one an agent falls back on its owner's login, and
//! would send that to the provider.

use std::collections::BTreeMap;
use std::ffi::OsString;

use super::kind_of;
use crate::base::config::{Config, Home, Protocol, provider_secrets};
use crate::base::model::{ModelName, Secret};
use crate::base::paths::tidy_path;
use crate::base::redact::{is_secret_variable, remember, secrets_in_setting};
use crate::policy::guest::credentials::{Sharing, Variables};
use crate::policy::relay::{Endpoint, Key};

/// The variable that holds the key for an agent that is told its name. No `.env` file of the agent's overrides it.
pub(super) const KEY_VARIABLE: &str = "WECREW_PROVIDER_KEY";
const ADDRESS_ENDING: &str = "_BASE_URL";
const KEY_ENDINGS: [&str; 3] = ["_AUTH_TOKEN", "_API_KEY", "_OAUTH_TOKEN"];

/// A provider with its secrets, checked against its agent.
#[derive(Clone)]
pub struct Provider {
    pub name: String,
    protocol: Protocol,
    pub(super) model: Option<String>,
    /// The variable for its address, and that address. If it names none, that is the agent's own where we know it.
    pub(super) address: Option<(String, String)>,
    /// Whether the settings name the address.
    pub(super) is_elsewhere: bool,
    /// The variable for its key, and that key.
    pub(super) key: Option<(String, Secret)>,
    /// Its other variables, which may stand on a command line.
    pub(super) plain: Variables,
    /// Its other variables, which may not.
    pub(super) secret: BTreeMap<String, Secret>,
}

/// The variables and arguments that put an agent on a provider. The default leaves it on its own.
#[derive(Clone, Default)]
pub struct Provision {
    /// These replace the daemon's. An empty one counts as unset.
    pub env: Variables,
    pub args: Vec<OsString>,
    /// The provider's model, as the agent names it.
    pub model: Option<ModelName>,
    /// Variables for the agent's own settings, where those would win over `env`.
    pub settings_env: Variables,
}

impl Provider {
    /// Reads a provider. The error says what to write where.
    pub fn named(name: &str, config: &Config, home: &Home) -> Result<Provider, String> {
        let lang = config.language;
        let found = config.providers.get(name).and_then(|entry| Some((entry, config.agents.named(&entry.agent)?)));
        let (entry, program) = found.ok_or_else(|| lang.provider_is_gone(name))?;
        let mut secret = provider_secrets(home, name, lang).map_err(|error| format!("{error:#}"))?;
        secret.retain(|_, value| !value.expose().is_empty());
        let mut plain = entry.env.clone();
        plain.retain(|variable, _| !secret.contains_key(variable));
        let is_secret = |variable: &String, value: &mut String| {
            is_secret_variable(variable) || !secrets_in_setting(value).is_empty()
        };
        secret.extend(plain.extract_if(.., is_secret).map(|(variable, value)| (variable, Secret::new(value))));
        secret.retain(|_, value| !value.expose().is_empty());

        let kind = kind_of(program.protocol);
        let addresses = plain.keys().chain(secret.keys()).filter(|it| it.ends_with(ADDRESS_ENDING));
        let addresses: Vec<_> = addresses.cloned().collect();
        let variable = match kind.address_variable() {
            Some(own) if addresses.iter().any(|it| it == own) => Some(own.to_owned()),
            Some(own) if addresses.iter().any(|it| !it.starts_with(own.trim_end_matches("BASE_URL"))) => {
                return Err(lang.wrong_address_variable(name, &program.name, own));
            }
            Some(_) => None,
            None if addresses.len() > 1 => return Err(lang.several_addresses(name)),
            None => addresses.into_iter().next(),
        };
        let mut address = variable.and_then(|variable| {
            let url = plain.remove(&variable).or_else(|| Some(secret.remove(&variable)?.expose().to_owned()))?;
            Some((variable, url.trim().to_owned()))
        });
        let family = address.as_ref().map_or("", |(variable, _)| variable.trim_end_matches(ADDRESS_ENDING));
        let keys = KEY_ENDINGS.iter().flat_map(|ending| secret.keys().filter(move |it| it.ends_with(ending)));
        let key = keys.min_by_key(|it| !it.starts_with(family)).cloned().and_then(|it| secret.remove_entry(&it));
        key.iter().for_each(|(_, key)| remember(key));

        if let Some((variable, url)) = &address {
            if Endpoint::new(name, "", url, None).is_none() {
                return Err(lang.bad_provider_address(name, variable));
            }
            if key.is_none() {
                let ending = if family == "ANTHROPIC" { "_AUTH_TOKEN" } else { "_API_KEY" };
                let file = tidy_path(&home.secrets_file());
                return Err(lang.provider_lacks_key(name, &file, &table_name(name), &format!("{family}{ending}")));
            }
            if entry.model.is_none() && program.protocol == Protocol::Omp {
                return Err(lang.provider_lacks_model(name));
            }
        } else if key.is_none() && entry.model.is_none() && plain.is_empty() && secret.is_empty() {
            let (file, variable) = (tidy_path(&home.secrets_file()), usual_variables(program.protocol).1);
            return Err(lang.provider_lacks_key(name, &file, &table_name(name), variable));
        }
        let is_elsewhere = address.is_some();
        if key.is_some() && !is_elsewhere {
            address = kind.address_variable().map(str::to_owned).zip(kind.own_address());
        }
        let (name, protocol, model) = (name.to_owned(), program.protocol, entry.model.clone());
        Ok(Provider { name, protocol, model, address, is_elsewhere, key, plain, secret })
    }

    /// Returns what puts its agent on it, for the conversation with this folder.
    pub fn provision(&self, folder: &std::path::Path) -> std::io::Result<Provision> {
        kind_of(self.protocol).provision(self, folder)
    }

    /// Whether a confined agent can use it. The relay must know where its key is to go.
    pub fn can_be_relayed(&self) -> bool {
        self.key.is_none() || self.address.is_some()
    }

    /// Whether it brings its own models, so that a model chosen for the agent's own provider does not apply.
    pub fn has_own_models(&self) -> bool {
        self.model.is_some() || self.is_elsewhere
    }

    /// Gives its address and key to the relay, and keeps the relay's in their place. Other secrets are dropped.
    pub(super) fn relay(&mut self, sharing: &mut Sharing) {
        self.secret.clear();
        let own_key = self.key.take();
        if let (Some((_, url)), Some((variable, key))) = (&mut self.address, own_key)
            && let Some(mut endpoint) =
                Endpoint::new(&format!("provider-{}", self.name), "", url, Some(Key::Text(key.clone())))
        {
            // The relay answers a bearer token with one, and a key of this name belongs in a header of its own.
            endpoint.headers.extend((variable == "ANTHROPIC_API_KEY").then(|| ("x-api-key".into(), Key::Text(key))));
            *url = sharing.relay(endpoint);
            self.key = Some((variable, Secret::new(sharing.token())));
        }
    }

    /// Returns its variables, less its address and key.
    pub(super) fn others(&self) -> Variables {
        let secret = self.secret.iter().map(|(variable, value)| (variable.clone(), value.expose().to_owned()));
        self.plain.clone().into_iter().chain(secret).collect()
    }

    /// Returns its variables as they are written, with every key of the daemon's for the same service emptied.
    pub(super) fn as_variables(&self) -> Provision {
        let mut env = Variables::new();
        if let Some((variable, url)) = &self.address {
            let family = variable.trim_end_matches(ADDRESS_ENDING);
            env.extend(KEY_ENDINGS.map(|ending| (format!("{family}{ending}"), String::new())));
            env.insert(variable.clone(), url.clone());
        }
        env.extend(self.others());
        env.extend(self.key.iter().map(|(variable, key)| (variable.clone(), key.expose().to_owned())));
        Provision { env, model: self.model.as_deref().map(ModelName::parse), ..Provision::default() }
    }
}

/// Returns the variables for an address and a key that an example for this kind of agent shows.
pub fn usual_variables(protocol: Protocol) -> (&'static str, &'static str) {
    match protocol {
        Protocol::Claude => ("ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN"),
        Protocol::Omp | Protocol::Codex | Protocol::Acp => ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
    }
}

/// Returns a provider's name as TOML needs it in a table's heading.
fn table_name(name: &str) -> String {
    crate::base::config::keys::join(&[name.to_owned()])
}
