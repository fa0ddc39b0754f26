//! The keys of `config.toml`, with their defaults.

use std::path::PathBuf;

use serde::Deserialize;

use crate::text::Lang;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub language: Lang,
    pub workspace: PathBuf,
    pub weixin: Weixin,
    pub agents: Agents,
    pub approval: Approval,
    pub files: Files,
    pub footer: Footer,
    pub log: Log,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Weixin {
    pub enabled: bool,
    pub base_url: String,
    pub cdn_url: String,
    /// The version of Tencent's client whose behaviour we follow; the server refuses old ones.
    pub channel_version: String,
    pub send_cap: u32,
    pub window_secs: u64,
    pub send_gap_ms: u64,
    pub piece_chars: usize,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Agents {
    pub default: AgentKind,
    pub max_live: usize,
    pub idle_secs: u64,
    pub stall_secs: u64,
    /// When a long turn first gives a sign of life. Later ones come further and further apart.
    pub progress_secs: u64,
    pub busy: Busy,
    pub omp: Program,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum AgentKind {
    Omp,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Busy {
    Queue,
    Steer,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Program {
    /// Absent: the agent's own name, looked up on PATH.
    pub bin: Option<PathBuf>,
    pub args: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Approval {
    pub wait_secs: u64,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    pub max_send_mb: u64,
    /// How long a photo waits for its caption.
    pub caption_secs: u64,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Footer {
    /// Yuan to the dollar; zero shows dollars only.
    pub cny_rate: f64,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    pub level: LogLevel,
    /// Absent: `wecrew.log` in the home.
    pub file: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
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
            weixin: Weixin::default(),
            agents: Agents::default(),
            approval: Approval::default(),
            files: Files::default(),
            footer: Footer::default(),
            log: Log::default(),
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
        }
    }
}

impl Default for Agents {
    fn default() -> Self {
        Agents {
            default: AgentKind::Omp,
            max_live: 8,
            idle_secs: 900,
            stall_secs: 600,
            progress_secs: 90,
            busy: Busy::Queue,
            omp: Program::default(),
        }
    }
}

impl Default for Approval {
    fn default() -> Self {
        Approval { wait_secs: 43_200 }
    }
}

impl Default for Files {
    fn default() -> Self {
        Files { max_send_mb: 20, caption_secs: 60 }
    }
}
