//! A model service that the owner has configured, and the key for it.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use axum::http::{Method, Uri};
use regex_lite::Regex;
use reqwest::Url;

use super::Relay;
use crate::base::config::Price;
use crate::base::model::Secret;
use crate::base::paths::user_home;
use crate::base::process::Spec;
use crate::base::redact;

const COMMAND_PATIENCE: Duration = Duration::from_secs(20);
/// How long a key that a command printed is reused, which is as long as Claude Code would use it.
const COMMAND_LASTS: Duration = Duration::from_secs(300);

/// A model provider's real address, key and prices, which stay in the daemon while the relay forwards calls to it.
pub struct Endpoint {
    /// A name that is unique among a lease's endpoints.
    pub name: String,
    /// The provider, as the owner's prices may name it.
    pub provider: String,
    pub url: Url,
    /// The API key. A model on this computer may need none.
    pub key: Option<Key>,
    /// Further headers that each call gets. Their values may be secrets too.
    pub headers: Vec<(String, Key)>,
    pub prices: BTreeMap<String, Price>,
}

/// The source of a secret that the relay adds to a call, such as an API key.
pub enum Key {
    Text(Secret),
    /// A program prints it. The last answer is kept with its time.
    Command(Vec<String>, tokio::sync::Mutex<Option<(Instant, Secret)>>),
    /// It is a subscription's login, which is read for each call since the owner's own agent replaces it.
    Login(Box<dyn Fn() -> Option<String> + Send + Sync>),
}

/// What a request asks of a model service.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Generation,
    /// It lists models or counts tokens, which costs nothing.
    Lookup,
}

impl Endpoint {
    /// Returns nothing unless `url` is a web address.
    pub fn new(name: &str, provider: &str, url: &str, key: Option<Key>) -> Option<Endpoint> {
        let url = Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let (name, provider) = (name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-"), provider.to_owned());
        Some(Endpoint { name, provider, url, key, headers: Vec::new(), prices: BTreeMap::new() })
    }

    /// Returns the path at the relay that stands for `url`.
    ///
    /// It shows the host, from which omp tells a provider's quirks, and a closing `/v1`, which agents add or remove as
    /// they need. The rest of the real path may hold a key.
    pub fn path(&self) -> String {
        format!("{}{}", self.prefix(), &self.url.path().trim_end_matches('/')[self.root().len()..])
    }

    /// Returns where a request at the relay goes, if it is for this endpoint and is a call to a model.
    pub(super) fn target(&self, method: &Method, asked: &Uri) -> Option<(Url, Call)> {
        let rest = asked.path().strip_prefix(&self.prefix())?;
        let (call, mut url) = (call_at(method, rest)?, self.url.clone());
        url.set_path(&format!("{}{rest}", self.root()));
        let pairs = asked.query().unwrap_or_default().split('&');
        let known =
            pairs.filter(|pair| ["beta=", "alt=", "api-version=", "limit="].iter().any(|it| pair.starts_with(it)));
        let query = self.url.query().into_iter().chain(known).collect::<Vec<_>>().join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Some((url, call))
    }

    fn prefix(&self) -> String {
        format!("/{}/{}", self.name, self.url.domain().unwrap_or("host"))
    }

    fn root(&self) -> &str {
        let path = self.url.path().trim_end_matches('/');
        path.strip_suffix("/v1").unwrap_or(path)
    }
}

/// Returns the kind of model call that a method and path make, if any. A provider's other paths, such as its files,
/// batches and account, are the owner's alone.
fn call_at(method: &Method, path: &str) -> Option<Call> {
    static PATHS: LazyLock<[(Method, Regex, Call); 3]> = LazyLock::new(|| {
        let whole = |paths| Regex::new(&format!(r"^(?:/v\d\w*)?/(?:{paths})$")).expect("a fixed pattern");
        let generation =
            r"messages|chat/completions|responses(?:/compact)?|models/\w[\w.-]*:(?:streamG|g)enerateContent";
        [
            (Method::POST, whole(generation), Call::Generation),
            (Method::POST, whole(r"messages/count_tokens|models/\w[\w.-]*:countTokens|api/show"), Call::Lookup),
            (Method::GET, whole("models|api/tags"), Call::Lookup),
        ]
    });
    PATHS.iter().find(|(wanted, paths, _)| wanted == method && paths.is_match(path)).map(|(.., call)| *call)
}

impl Key {
    pub fn text(value: impl Into<String>) -> Key {
        Key::Text(Secret::new(value))
    }

    pub fn command(words: Vec<String>) -> Key {
        Key::Command(words, Default::default())
    }

    pub fn shell(line: &str) -> Key {
        Key::command(["/bin/sh", "-c", line].map(str::to_owned).into())
    }

    pub fn login(read: impl Fn() -> Option<String> + Send + Sync + 'static) -> Key {
        Key::Login(Box::new(read))
    }

    pub fn is_login(&self) -> bool {
        matches!(self, Key::Login(_))
    }

    /// Returns the value, or else the reason for the agent's user.
    pub(super) async fn value(&self, relay: &Relay) -> Result<Secret, String> {
        let lang = relay.config.get().language;
        match self {
            Key::Text(value) => Ok(value.clone()),
            Key::Login(_) if !relay.config.get().guests.lend_subscription => Err(lang.subscription_not_lent()),
            Key::Login(read) => read().map(Secret::new).ok_or_else(|| lang.lent_login_expired()),
            Key::Command(words, last) => {
                let mut last = last.lock().await;
                if let Some((_, value)) = last.as_ref().filter(|(at, _)| at.elapsed() < COMMAND_LASTS) {
                    return Ok(value.clone());
                }
                let (program, args) = words.split_first().ok_or_else(|| lang.key_command_failed())?;
                // It runs with the owner's rights, so not in a folder that somebody else can write to.
                let spec =
                    Spec { args: args.iter().map(Into::into).collect(), cwd: Some(user_home()), ..Spec::new(program) };
                let ran = relay.supervisor.capture(spec, COMMAND_PATIENCE, 1 << 16).await.ok();
                let ran = ran.filter(|ran| ran.succeeded()).ok_or_else(|| lang.key_command_failed())?;
                let value = Secret::new(ran.stdout.trim());
                redact::remember(&value);
                Ok(last.insert((Instant::now(), value)).1.clone())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_calls_to_a_model_go_on_and_only_to_the_endpoint() {
        let endpoint = Endpoint::new("omp 深", "p", "https://api.example.com/private/v1/?region=cn", None).unwrap();
        assert_eq!(endpoint.path(), "/omp--/api.example.com/v1");
        let target = |method, rest: &str| {
            let asked = format!("/omp--/api.example.com{rest}").parse().unwrap();
            endpoint.target(&method, &asked).map(|(url, call)| (url.to_string(), call))
        };
        let at = |rest: &str, call| Some((format!("https://api.example.com/private{rest}"), call));
        let expected = at("/v1/messages?region=cn&beta=true", Call::Generation);
        assert_eq!(target(Method::POST, "/v1/messages?beta=true&api_base=elsewhere"), expected);
        assert_eq!(target(Method::GET, "/v1/models"), at("/v1/models?region=cn", Call::Lookup));
        let others = [
            "/v1/files",
            "/v1/messages/batches",
            "/v1/../../admin/messages",
            "/v1/%2e%2e/messages",
            "/v1/models/..:countTokens",
            ".evil.com/v1/messages",
            "@evil.com/v1/messages",
            "//evil.com/messages",
        ];
        for rest in others {
            assert_eq!(target(Method::POST, rest), None, "{rest}");
        }
        assert_eq!(target(Method::GET, "/v1/chat/completions"), None, "which lists the owner's stored ones");
    }
}
