//! The tables about money, and about what confined agents may use.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::declaration::{Asks, at_once};
use super::values::{at_least, rate};
use crate::base::text::Lang;

/// A model's prices, in dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// A model's dollars for a million input tokens
    ///
    /// NAME is the model's id, or the beginning of one.
    #[schemars(extend("setting" = at_once(Asks::Always, "某个模型每百万输入 token 的美元价格")))]
    #[schemars(example = &0.2)]
    #[serde(deserialize_with = "rate")]
    pub input: f64,
    /// For a million output tokens
    #[schemars(extend("setting" = at_once(Asks::Always, "每百万输出 token 的价格")))]
    #[schemars(example = &1.2)]
    #[serde(deserialize_with = "rate")]
    pub output: f64,
    /// For a million tokens read from the cache
    #[schemars(extend("setting" = at_once(Asks::Always, "每百万缓存读取 token 的价格")))]
    #[serde(default, deserialize_with = "rate")]
    pub cache_read: f64,
    /// For a million tokens written to the cache
    #[schemars(extend("setting" = at_once(Asks::Always, "每百万缓存写入 token 的价格")))]
    #[serde(default, deserialize_with = "rate")]
    pub cache_write: f64,
}

/// The `[budget]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Dollars a day for each crew; 0 is no limit
    ///
    /// It warns at 80%, and at the limit stops turns and holds new ones.
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "每天最多花多少美元，0 为不限")))]
    #[serde(deserialize_with = "rate")]
    pub daily_usd: f64,
    /// A turn pauses and asks each time it has spent this; 0 is no limit
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "一个任务每花多少美元就暂停并询问，0 为不限")))]
    #[serde(deserialize_with = "rate")]
    #[default(10.0)]
    pub turn_usd: f64,
    /// Tokens of a model with no known price that count as a dollar
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "价格未知的模型，多少 token 在预算里算一美元")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(500_000)]
    pub tokens_per_usd: u64,
    /// A turn pauses when the same call has failed so often in a row; 0 is no limit
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "同一个调用连续失败几次就暂停并询问，0 为不限")))]
    #[serde(deserialize_with = "at_least::<0, _, _>")]
    #[default(10)]
    pub failed_calls: u32,
}

/// The `[guests]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Guests {
    /// Dollars a day for each guest; 0 is no limit
    ///
    /// It takes the place of `budget.daily_usd`.
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "每位访客每天最多花多少美元，0 为不限")))]
    #[serde(deserialize_with = "rate")]
    #[default(1.0)]
    pub daily_usd: f64,
    /// Further variables for the confined agents of guests, members and groups
    ///
    /// "NAME_*" is a prefix.
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "另外传给隔离的 agent（访客、成员、群）的环境变量")))]
    pub env: Vec<String>,
    /// Further folders that confined agents may read
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "隔离的 agent 另外可以读的目录")))]
    pub readable: Vec<PathBuf>,
    /// Hosts on the local network that confined agents may reach
    ///
    /// Each is a name or an address, with or without a port.
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "隔离的 agent 可以访问的内网主机")))]
    pub hosts: Vec<String>,
    /// Whether confined agents may use your subscriptions
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "把你的订阅借给隔离的 agent 用")))]
    pub lend_subscription: bool,
    /// Megabytes of memory for each confined agent
    ///
    /// All that it starts counts too.
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "每个隔离的 agent 最多用多少 MB 内存")))]
    #[serde(deserialize_with = "at_least::<512, _, _>")]
    #[default(4096)]
    pub memory_mb: u64,
    /// Processes and threads for each confined agent
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "每个隔离的 agent 最多多少个进程和线程")))]
    #[serde(deserialize_with = "at_least::<128, _, _>")]
    #[default(1024)]
    pub max_processes: u64,
}

/// The `[footer]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Footer {
    /// How much the line under a reply says
    ///
    /// It is "full", "short" or "off". The changed files and links to details are always shown.
    #[schemars(extend("setting" = at_once(Asks::Never, "回复下面那行小字的详略")))]
    pub style: FooterStyle,
    /// Yuan to the dollar; 0 shows dollars only
    #[schemars(extend("setting" = at_once(Asks::Never, "一美元折合多少人民币，0 为只显示美元")))]
    #[serde(deserialize_with = "rate")]
    #[default(7.0)]
    pub cny_rate: f64,
}

/// How much the line under a reply says about who answered and what that cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FooterStyle {
    #[default]
    Full,
    Short,
    Off,
}

impl FooterStyle {
    /// Returns the wording of a footer that this style calls for, if any.
    pub fn choose(self, full: String, short: String) -> Option<String> {
        match self {
            FooterStyle::Full => Some(full),
            FooterStyle::Short => Some(short),
            FooterStyle::Off => None,
        }
    }

    /// Returns the footer of a reply for which no model was called.
    pub fn local(self, lang: Lang) -> Option<String> {
        self.choose(lang.local_footer(), lang.short_local_footer())
    }
}
