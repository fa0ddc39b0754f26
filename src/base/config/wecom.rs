//! The `[wecom]` table, and its secret.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use smart_default::SmartDefault;

use super::declaration::{Asks, on_reload};
use super::values::at_least;
use super::{Home, UseProxy};
use crate::base::model::Secret;
use crate::base::text::Lang;

pub const SECRET_VARIABLE: &str = "WECREW_WECOM_SECRET";

/// The `[wecom]` table.
#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Wecom {
    /// The WeCom bot's id; empty is off
    #[schemars(extend("setting" = on_reload(Asks::Always, "企业微信机器人的 ID，留空即关闭")))]
    pub bot_id: String,
    /// The bot's name, as groups show it
    ///
    /// It is needed if it has a space.
    #[schemars(extend("setting" = on_reload(Asks::Never, "机器人在群里显示的名字")))]
    pub name: String,
    /// WeCom's WebSocket address
    #[schemars(extend("setting" = on_reload(Asks::Always, "企业微信长连接的地址")))]
    #[serde(deserialize_with = "checked_address")]
    #[default("wss://openws.work.weixin.qq.com")]
    pub url: String,
    /// The time between heartbeats
    #[schemars(extend("setting" = on_reload(Asks::Never, "心跳间隔的秒数")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(30)]
    pub heartbeat_secs: u64,
    /// The wait for the handshake and for each ack
    #[schemars(extend("setting" = on_reload(Asks::Never, "握手和每次确认最多等几秒")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(10)]
    pub timeout_secs: u64,
    /// How long one bubble is written to
    #[schemars(extend("setting" = on_reload(Asks::Never, "一个气泡最多连续写几秒")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(330)]
    pub stream_secs: u64,
    /// When the system's proxy is used; fallback goes direct first
    #[schemars(extend("setting" = on_reload(Asks::Always, "何时走系统代理：fallback 是直连不通才走")))]
    #[default(UseProxy::Fallback)]
    pub proxy: UseProxy,
    #[serde(skip)]
    pub secret: Option<Secret>,
}

impl Wecom {
    pub fn is_on(&self) -> bool {
        !self.bot_id.is_empty()
    }
}

/// Reads the bot's secret from the environment, or else from `secrets.toml`.
pub fn wecom_secret(home: &Home, lang: Lang) -> anyhow::Result<Option<Secret>> {
    let usable = |text: &str| Some(text.trim()).filter(|text| !text.is_empty()).map(Secret::new);
    if let Some(secret) = std::env::var(SECRET_VARIABLE).ok().as_deref().and_then(usable) {
        return Ok(Some(secret));
    }
    let table = super::secrets::read(home, lang)?;
    Ok(table.get("wecom").and_then(|wecom| wecom.get("secret")?.as_str()).and_then(usable))
}

pub fn socket_address(text: &str) -> Result<String, &'static str> {
    let url = reqwest::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "ws" | "wss"));
    url.map(String::from).ok_or("must be a ws:// or wss:// address")
}

fn checked_address<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    socket_address(&String::deserialize(input)?).map_err(Error::custom)
}
