//! Shares the owner's omp models with a confined crew, through the relay. omp reaches them by the providers in its
//! `models.yml`, and by built-in ones for which it has a key.

use std::io;
use std::path::PathBuf;

use serde_json::{Map, Value, json};

use super::cli::agent_folder;
use super::stored_keys::{OmpCredential, omp_credential};
use crate::agent::claude::credentials::LOGIN_PREFIX;
use crate::base::config::Price;
use crate::base::paths::user_home;
use crate::policy::guest::credentials::{Sharing, Variables, variables};
use crate::policy::relay::{Endpoint, Key};

/// omp's built-in providers that have one address. Each line has an id, that address and the variables for its key.
const BUILT_IN: &str = include_str!("providers.txt");
/// The settings that choose and tune models, or switch off calls home. Others name the owner's files and services.
const SHARED_SETTINGS: &str = "modelRoles modelTags modelProviderOrder cycleOrder enabledModels enabledProviders \
    disabledProviders defaultThinkingLevel thinkingBudgets temperature topP topK retry compaction startup marketplace dev";
/// The provider settings that a crew gets. The others say where it is and how to sign in.
const SHARED_OF_PROVIDER: [&str; 7] =
    ["api", "compat", "authHeader", "discovery", "models", "modelOverrides", "disableStrictTools"];

type Object = Map<String, Value>;

pub fn share(sharing: &mut Sharing) -> io::Result<()> {
    let folder = agent_folder();
    let owners = variables([folder.join(".env"), folder.with_file_name(".env"), user_home().join(".env")]);
    let mut settings = read_yaml("config");
    settings.retain(|key, _| SHARED_SETTINGS.split_ascii_whitespace().any(|shared| shared == key));
    // JSON is YAML too.
    sharing.write(".omp/agent/config.yml", &Value::from(settings).to_string())?;

    let mut providers = object(read_yaml("models").remove("providers").unwrap_or_default());
    for id in BUILT_IN.lines().filter_map(|line| line.split(' ').next()) {
        providers.entry(id).or_insert(json!({}));
    }
    let usable = providers.into_iter().filter_map(|(id, provider)| {
        let (provider, source) = (object(provider), Source { id: &id, owners: &owners });
        let is_login = source.endpoint(&provider, &Object::new())?.key.is_some_and(|key| key.is_login());
        Some((id, provider, is_login))
    });
    let mut usable: Vec<_> = usable.collect();
    // A login that is not lent is listed only to have the relay say so, and only where there is no other choice.
    if !sharing.lends_logins && usable.iter().any(|(.., is_login)| !is_login) {
        usable.retain(|(.., is_login)| !is_login);
    }
    let relayed = usable.into_iter().filter_map(|(id, provider, _)| {
        let shared = Source { id: &id, owners: &owners }.relayed(sharing, provider)?;
        Some((id, shared.into()))
    });
    let models = json!({"providers": relayed.collect::<Object>()});
    sharing.write(".omp/agent/models.yml", &models.to_string())
}

/// Returns the id of the built-in provider that takes its key from this variable.
pub fn built_in_with_key_in(variable: &str) -> Option<String> {
    let line = BUILT_IN.lines().find(|line| line.split(' ').any(|word| word == variable))?;
    line.split(' ').next().map(str::to_owned)
}

/// Where one provider's address and key are looked for.
struct Source<'a> {
    id: &'a str,
    owners: &'a Variables,
}

impl Source<'_> {
    /// Returns the provider's settings as the crew gets them.
    fn relayed(&self, sharing: &mut Sharing, provider: Object) -> Option<Object> {
        let (endpoint, mut shared) = (self.endpoint(&provider, &Object::new())?, provider.clone());
        // The token's prefix tells omp to call as a subscriber.
        let is_subscriber = self.id == "anthropic" && endpoint.key.as_ref().is_some_and(Key::is_login);
        shared.retain(|key, _| SHARED_OF_PROVIDER.contains(&key.as_str()));
        shared.extend(provider.get("auth").filter(|auth| *auth == "oauth").map(|auth| ("auth".into(), auth.clone())));
        shared.insert(
            "apiKey".into(),
            format!("{}{}", if is_subscriber { LOGIN_PREFIX } else { "" }, sharing.token()).into(),
        );
        shared.insert("baseUrl".into(), sharing.relay(endpoint).into());
        let models = shared.values_mut().flat_map(|value| match value {
            Value::Array(models) => models.iter_mut().collect(),
            Value::Object(overrides) => overrides.values_mut().collect(),
            _ => Vec::new(),
        });
        for model in models.filter_map(Value::as_object_mut) {
            let is_apart = model.contains_key("id") && (model.contains_key("baseUrl") || model.contains_key("headers"));
            let own = is_apart.then(|| self.endpoint(&provider, model)).flatten();
            model.retain(|key, _| !["baseUrl", "headers", "remoteCompaction"].contains(&key.as_str()));
            model.extend(own.map(|endpoint| ("baseUrl".into(), sharing.relay(endpoint).into())));
        }
        Some(shared)
    }

    /// Returns where and how to call the provider. Returns `None` for a built-in provider that has no key, and for any
    /// whose address is not known.
    fn endpoint(&self, provider: &Object, model: &Object) -> Option<Endpoint> {
        let mut built_in = BUILT_IN
            .lines()
            .map(|line| line.split(' '))
            .find_map(|mut words| (words.next()? == self.id).then_some(words));
        let usual_url = built_in.as_mut().and_then(Iterator::next);
        let in_variable = || built_in?.find_map(|variable| self.owners.get(variable)).map(Key::text);
        let configured = provider.get("apiKey").and_then(Value::as_str).map(|key| self.value(key));
        let (stored, stored_url) = self.stored().unzip();
        let key = match stored {
            Some(login) if login.is_login() && configured.is_none() => in_variable().or(Some(login)),
            stored => configured.or(stored).or_else(in_variable),
        };
        let own_url = [model, provider].into_iter().find_map(|settings| settings.get("baseUrl")?.as_str());
        let moved =
            ["anthropic", "moonshot"].contains(&self.id).then(|| format!("{}_BASE_URL", self.id.to_uppercase()));
        let other_url = stored_url.flatten().or_else(|| self.owners.get(&moved?).cloned());
        let url = own_url.or(other_url.as_deref().or(usual_url).filter(|_| key.is_some()))?;

        let mut endpoint = Endpoint::new(&format!("omp-{}", self.id), self.id, url, key)?;
        let headers =
            [provider, model].into_iter().filter_map(|settings| settings.get("headers")?.as_object()).flatten();
        endpoint.headers =
            headers.filter_map(|(name, value)| Some((name.clone(), self.value(value.as_str()?)))).collect();
        endpoint.prices =
            provider.get("models").and_then(Value::as_array).into_iter().flatten().filter_map(price).collect();
        Some(endpoint)
    }

    /// Returns what `/login` has stored, with the address that came with it.
    fn stored(&self) -> Option<(Key, Option<String>)> {
        let OmpCredential { secret, is_login, url } = omp_credential(&database(), self.id)?;
        let id = self.id.to_owned();
        let key = match is_login {
            true => Key::login(move || Some(omp_credential(&database(), &id)?.secret.expose().to_owned())),
            false => self.value(secret.expose()),
        };
        Some((key, url))
    }

    /// Resolves a value as omp does: as a command if it begins with `!`, else as a variable's name if there is one,
    /// else as it is.
    fn value(&self, written: &str) -> Key {
        let plain = || Key::text(self.owners.get(written).map_or(written, String::as_str));
        written.strip_prefix('!').map_or_else(plain, Key::shell)
    }
}

fn price(model: &Value) -> Option<(String, Price)> {
    let rate = |name| model["cost"][name].as_f64().unwrap_or_default();
    let (input, output) = (rate("input"), rate("output"));
    let price = Price { input, output, cache_read: rate("cacheRead"), cache_write: rate("cacheWrite") };
    (input + output > 0.0).then_some((model["id"].as_str()?.to_owned(), price))
}

fn database() -> PathBuf {
    agent_folder().join("agent.db")
}

fn read_yaml(name: &str) -> Object {
    let files = ["yml", "yaml"].map(|ending| agent_folder().join(format!("{name}.{ending}")));
    let Some(text) = files.iter().find_map(|file| std::fs::read_to_string(file).ok()) else { return Object::new() };
    // omp reads YAML 1.2, in which `off` is a word.
    let parsed = serde_saphyr::from_str_with_options(&text, serde_saphyr::options! { strict_booleans: true });
    // The error would quote the file, which may hold a key.
    object(parsed.inspect_err(|_| tracing::warn!("omp's {name}.yml is not valid YAML")).unwrap_or_default())
}

fn object(value: Value) -> Object {
    if let Value::Object(object) = value { object } else { Object::new() }
}
