//! The top of `config.toml`, and its small tables. `declaration` says how a setting is declared.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::declaration::{Asks, at_once, on_reload};
use super::values::at_least;
use super::{Agents, Budget, Embedding, Footer, Guests, Http, Hub, Price, Team, Wecom, Weixin};
use crate::base::model::Mode;
use crate::base::text::Lang;

/// All settings, with their types.
#[derive(Clone, Debug, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The language of chats and the command line
    ///
    /// It is "zh" or "en".
    #[schemars(extend("setting" = on_reload(Asks::Never, "聊天和命令行的语言")))]
    pub language: Lang,
    /// Where sessions work until /cd
    #[schemars(extend("setting" = at_once(Asks::Always, "会话默认的工作目录")))]
    #[default("~/wecrew")]
    pub workspace: PathBuf,
    /// Whether the computer is kept awake while a turn runs
    #[schemars(extend("setting" = at_once(Asks::Never, "有任务在运行时不让电脑休眠")))]
    #[default(true)]
    pub keep_awake: bool,
    pub weixin: Weixin,
    pub wecom: Wecom,
    #[serde(deserialize_with = "super::agents::with_programs")]
    pub agents: Agents,
    pub providers: BTreeMap<String, super::providers::ProviderEntry>,
    pub approval: Approval,
    pub team: Team,
    pub shell: Shell,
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

/// The `[approval]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Approval {
    /// Which calls ask first: none, dangerous ones, or every change
    ///
    /// They are "off", "danger" and "all".
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "哪些操作要先批准：都不用、危险的、所有改动")))]
    #[default(Mode::Danger)]
    pub mode: Mode,
    /// How long a question stays open
    #[schemars(extend("setting" = on_reload(Asks::Never, "一个问题最多等几秒")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(43_200)]
    pub wait_secs: u64,
    /// How long allowing for a while lasts
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "“一段时间内允许”持续几秒")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(36_000)]
    pub window_secs: u64,
}

/// The `[shell]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Shell {
    /// How long a /sh command may run
    #[schemars(extend("setting" = at_once(Asks::Never, "一条 /sh 命令最多运行几秒")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(120)]
    pub timeout_secs: u64,
}

/// The `[tmux]` table.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tmux {
    /// Whether the owner's sessions run in tmux panes
    ///
    /// A session that was detached stays out.
    #[schemars(extend("setting" = at_once(Asks::Always, "主人的会话是否默认在 tmux 里运行")))]
    pub always: bool,
    /// tmux's socket; unset, your usual one
    #[schemars(extend("setting" = at_once(Asks::Always, "tmux 的 socket；不设则用你平时的")))]
    #[schemars(example = &"tmux.sock")]
    pub socket: Option<PathBuf>,
}

/// The `[routing]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Routing {
    /// How long the question about another session waits
    #[schemars(extend("setting" = at_once(Asks::Never, "“要切到那个会话吗”最多等几秒")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(600)]
    pub ask_secs: u64,
}

/// The `[files]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Files {
    /// The largest file that is sent
    #[schemars(extend("setting" = at_once(Asks::Never, "发出的文件最大多少 MB")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(20)]
    pub max_send_mb: u64,
    /// How long a photo waits for its caption
    #[schemars(extend("setting" = at_once(Asks::Never, "图片等待文字说明的秒数")))]
    #[serde(deserialize_with = "at_least::<0, _, _>")]
    #[default(60)]
    pub caption_secs: u64,
}

/// The `[log]` table.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    /// How much is logged
    ///
    /// It is "error", "warn", "info" or "debug".
    #[schemars(extend("setting" = at_once(Asks::Never, "日志的详细程度")))]
    pub level: LogLevel,
    /// The log; unset, wecrew.log in the home
    ///
    /// It is rotated at 5 MB, and one older file is kept.
    #[schemars(extend("setting" = on_reload(Asks::Always, "日志文件；不设则是数据目录里的 wecrew.log")))]
    #[schemars(example = &"wecrew.log")]
    pub file: Option<PathBuf>,
}

/// The least severe kind of message that is written to the log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Error,
    Warn,
    #[default]
    Info,
    Debug,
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
