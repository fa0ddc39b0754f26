//! The keys of `config.toml`, with their defaults. A new one also wants a line in `rules`, in `text::meanings` and in the docs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Agents, Http, Hub, Team, Wecom};
use crate::base::model::Mode;
use crate::base::text::Lang;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub language: Lang,
    pub workspace: PathBuf,
    pub keep_awake: bool,
    pub weixin: Weixin,
    pub wecom: Wecom,
    pub agents: Agents,
    pub approval: Approval,
    pub team: Team,
    pub tmux: Tmux,
    /// By a model's id, or the beginning of one.
    pub prices: BTreeMap<String, Price>,
    pub embedding: Embedding,
    pub budget: Budget,
    pub guests: Guests,
    pub routing: Routing,
    pub files: Files,
    pub footer: Footer,
    pub log: Log,
    pub http: Http,
    pub hub: Hub,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Weixin {
    pub enabled: bool,
    #[serde(deserialize_with = "web_address")]
    pub base_url: String,
    #[serde(deserialize_with = "web_address")]
    pub cdn_url: String,
    /// The version of Tencent's client whose behaviour we follow; the server refuses old ones.
    pub channel_version: String,
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub send_cap: u32,
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub window_secs: u64,
    #[serde(deserialize_with = "at_least::<0, _, _>")]
    pub send_gap_ms: u64,
    #[serde(deserialize_with = "at_least::<50, _, _>")]
    pub piece_chars: usize,
    pub proxy: UseProxy,
}

/// When a channel's traffic goes by the system's proxy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UseProxy {
    /// Only when the server cannot be reached directly.
    #[default]
    Fallback,
    Never,
    Always,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Approval {
    pub mode: Mode,
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub wait_secs: u64,
    /// How long "allow for a while" lasts.
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub window_secs: u64,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tmux {
    /// The owner's sessions run in panes unless they have been detached.
    pub always: bool,
    /// Absent: the user's usual server.
    pub socket: Option<PathBuf>,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    #[serde(deserialize_with = "rate")]
    pub input: f64,
    #[serde(deserialize_with = "rate")]
    pub output: f64,
    #[serde(default, deserialize_with = "rate")]
    pub cache_read: f64,
    #[serde(default, deserialize_with = "rate")]
    pub cache_write: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Embedding {
    /// Holds `tokenizer.json`. Absent: the model of the `semantic` component.
    pub folder: Option<PathBuf>,
    /// Within `folder`.
    pub onnx_file: PathBuf,
    pub pooling: Pooling,
    #[serde(deserialize_with = "at_least::<16, _, _>")]
    pub max_tokens: usize,
    pub query_prefix: String,
    pub passage_prefix: String,
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub idle_secs: u64,
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub threads: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    Mean,
    Cls,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// For each crew; zero is no limit.
    #[serde(deserialize_with = "rate")]
    pub daily_usd: f64,
    /// A turn pauses and asks each time it has spent this much; zero is no limit.
    #[serde(deserialize_with = "rate")]
    pub turn_usd: f64,
    /// So many tokens of a model with no known price count as a dollar toward every budget.
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub tokens_per_usd: u64,
    /// A turn pauses and asks when the same call has failed so often in a row; zero is no limit.
    #[serde(deserialize_with = "at_least::<0, _, _>")]
    pub failed_calls: u32,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Guests {
    /// For each guest, in place of `budget.daily_usd`; zero is no limit.
    #[serde(deserialize_with = "rate")]
    pub daily_usd: f64,
    /// Further variables that confined agents get. Members and groups are confined too, so this and the rest hold for them.
    pub env: Vec<String>,
    /// Further places that their programs may read.
    pub readable: Vec<PathBuf>,
    /// Hosts of the local network that they may reach, each a name or an address, with or without a port.
    pub hosts: Vec<String>,
    pub lend_subscription: bool,
    /// For an agent and all that it starts.
    #[serde(deserialize_with = "at_least::<512, _, _>")]
    pub memory_mb: u64,
    #[serde(deserialize_with = "at_least::<128, _, _>")]
    pub max_processes: u64,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Routing {
    /// How long "do it in that session?" waits before the message runs in the current one.
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub ask_secs: u64,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub max_send_mb: u64,
    /// How long a photo waits for its caption.
    #[serde(deserialize_with = "at_least::<0, _, _>")]
    pub caption_secs: u64,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Footer {
    /// Yuan to the dollar; zero shows dollars only.
    #[serde(deserialize_with = "rate")]
    pub cny_rate: f64,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    pub level: LogLevel,
    /// Absent: `wecrew.log` in the home.
    pub file: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Error,
    Warn,
    #[default]
    Info,
    Debug,
}

impl Default for Config {
    fn default() -> Self {
        Config {
            language: Lang::default(),
            workspace: "~/wecrew".into(),
            keep_awake: true,
            weixin: Weixin::default(),
            wecom: Wecom::default(),
            agents: Agents::default(),
            approval: Approval::default(),
            team: Team::default(),
            tmux: Tmux::default(),
            prices: BTreeMap::new(),
            embedding: Embedding::default(),
            budget: Budget::default(),
            guests: Guests::default(),
            routing: Routing::default(),
            files: Files::default(),
            footer: Footer::default(),
            log: Log::default(),
            http: Http::default(),
            hub: Hub::default(),
        }
    }
}

impl Default for Weixin {
    fn default() -> Self {
        Weixin {
            enabled: true,
            base_url: "https://ilinkai.weixin.qq.com".into(),
            cdn_url: "https://novac2c.cdn.weixin.qq.com/c2c".into(),
            channel_version: "2.4.9".into(),
            send_cap: 10,
            window_secs: 86_400,
            send_gap_ms: 1000,
            piece_chars: 1800,
            proxy: UseProxy::Fallback,
        }
    }
}

impl Default for Approval {
    fn default() -> Self {
        Approval { wait_secs: 43_200, mode: Mode::Danger, window_secs: 36_000 }
    }
}

impl Default for Embedding {
    fn default() -> Self {
        Embedding {
            folder: None,
            onnx_file: "model.onnx".into(),
            pooling: Pooling::Mean,
            max_tokens: 128,
            query_prefix: String::new(),
            passage_prefix: String::new(),
            idle_secs: 600,
            threads: 2,
        }
    }
}

impl Default for Budget {
    fn default() -> Self {
        Budget { daily_usd: 0.0, turn_usd: 10.0, tokens_per_usd: 500_000, failed_calls: 10 }
    }
}

impl Default for Guests {
    fn default() -> Self {
        Guests {
            daily_usd: 1.0,
            env: Vec::new(),
            readable: Vec::new(),
            hosts: Vec::new(),
            lend_subscription: false,
            memory_mb: 4096,
            max_processes: 1024,
        }
    }
}

impl Default for Routing {
    fn default() -> Self {
        Routing { ask_secs: 600 }
    }
}

impl Log {
    pub fn path(&self, home: &super::Home) -> PathBuf {
        self.file.clone().unwrap_or_else(|| home.log_file())
    }
}

impl Files {
    pub fn max_bytes(&self) -> u64 {
        self.max_send_mb << 20
    }

    pub fn caption_wait(&self) -> std::time::Duration {
        std::time::Duration::from_secs(self.caption_secs)
    }
}

impl Default for Files {
    fn default() -> Self {
        Files { max_send_mb: 20, caption_secs: 60 }
    }
}

impl Default for Footer {
    fn default() -> Self {
        Footer { cny_rate: 7.0 }
    }
}

/// The upper bound keeps any sum of times from overflowing.
pub(super) fn at_least<'de, const LEAST: i64, D: Deserializer<'de>, T: TryFrom<i64>>(input: D) -> Result<T, D::Error> {
    const MOST: i64 = 1_000_000_000;
    match i64::deserialize(input).map_err(|_| D::Error::custom("must be a whole number, without quotes"))? {
        number if number < LEAST => Err(Error::custom(format!("must be at least {LEAST}"))),
        number => {
            T::try_from(number).ok().filter(|_| number <= MOST).ok_or(Error::custom(format!("must be at most {MOST}")))
        }
    }
}

fn rate<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    Some(f64::deserialize(input)?)
        .filter(|rate| rate.is_finite() && *rate >= 0.0)
        .ok_or(Error::custom("must be 0 or more"))
}

fn web_address<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let text = String::deserialize(input)?;
    let usable = reqwest::Url::parse(&text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    if usable { Ok(text) } else { Err(Error::custom("must be an http:// or https:// address")) }
}
