//! The `[weixin]` table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::declaration::{Asks, at_once, on_reload};
use super::values::{at_least, web_address};

/// The `[weixin]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Weixin {
    /// Whether personal WeChat is used
    #[schemars(extend("setting" = on_reload(Asks::Always, "是否使用个人微信")))]
    #[default(true)]
    pub enabled: bool,
    /// The address of WeChat's API
    #[schemars(extend("setting" = on_reload(Asks::Always, "微信接口的地址")))]
    #[serde(deserialize_with = "web_address")]
    #[default("https://ilinkai.weixin.qq.com")]
    pub base_url: String,
    /// The address for WeChat's files
    #[schemars(extend("setting" = on_reload(Asks::Always, "微信收发文件的地址")))]
    #[serde(deserialize_with = "web_address")]
    #[default("https://novac2c.cdn.weixin.qq.com/c2c")]
    pub cdn_url: String,
    /// The client version that is announced
    ///
    /// It is that of Tencent's own client, and the server refuses old ones.
    #[schemars(extend("setting" = on_reload(Asks::Never, "向微信声明的客户端版本")))]
    #[default("2.4.9")]
    pub channel_version: String,
    /// Sends for each message of the user's
    #[schemars(extend("setting" = at_once(Asks::Never, "你每发一条消息，最多能回几条")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(10)]
    pub send_cap: u32,
    /// For how long after a message we may send
    #[schemars(extend("setting" = at_once(Asks::Never, "你发消息后多少秒内能回复")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(86_400)]
    pub window_secs: u64,
    /// The least spacing of sends
    ///
    /// The first reply is never delayed.
    #[schemars(extend("setting" = at_once(Asks::Never, "两条消息至少间隔多少毫秒")))]
    #[serde(deserialize_with = "at_least::<0, _, _>")]
    #[default(1000)]
    pub send_gap_ms: u64,
    /// The longest text in one send
    #[schemars(extend("setting" = at_once(Asks::Never, "一条消息最多多少字")))]
    #[serde(deserialize_with = "at_least::<50, _, _>")]
    #[default(1800)]
    pub piece_chars: usize,
    /// When the system's proxy is used; fallback goes direct first
    ///
    /// The others are "never" and "always".
    #[schemars(extend("setting" = on_reload(Asks::Always, "何时走系统代理：fallback 是直连不通才走")))]
    #[default(UseProxy::Fallback)]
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
