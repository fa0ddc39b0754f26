//! The `[wecom]` table, and its secret.

use std::io::ErrorKind;

use anyhow::{Context, anyhow};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::Home;
use super::settings::{UseProxy, at_least};
use crate::base::model::Secret;
use crate::base::text::Lang;

pub const SECRET_VARIABLE: &str = "WECREW_WECOM_SECRET";

#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Wecom {
    pub bot_id: String,
    /// As groups show it. WeCom does not tell us.
    pub name: String,
    #[serde(deserialize_with = "checked_address")]
    pub url: String,
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub heartbeat_secs: u64,
    /// For the handshake, and for each ack.
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub timeout_secs: u64,
    /// How long one bubble is written to.
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub stream_secs: u64,
    pub proxy: UseProxy,
    #[serde(skip)]
    pub secret: Option<Secret>,
}

impl Wecom {
    pub fn is_on(&self) -> bool {
        !self.bot_id.is_empty()
    }
}

impl Default for Wecom {
    fn default() -> Self {
        Wecom {
            bot_id: String::new(),
            name: String::new(),
            url: "wss://openws.work.weixin.qq.com".into(),
            heartbeat_secs: 30,
            timeout_secs: 10,
            stream_secs: 330,
            proxy: UseProxy::Fallback,
            secret: None,
        }
    }
}

/// The environment wins over `secrets.toml`.
pub fn wecom_secret(home: &Home, lang: Lang) -> anyhow::Result<Option<Secret>> {
    let usable = |text: &str| Some(text.trim()).filter(|text| !text.is_empty()).map(Secret::new);
    if let Some(secret) = std::env::var(SECRET_VARIABLE).ok().as_deref().and_then(usable) {
        return Ok(Some(secret));
    }
    let path = home.secrets_file();
    let text = match crate::base::disk::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        read => read.with_context(|| lang.file_unreadable(&path.to_string_lossy()))?,
    };
    // The parser's own message would quote the line.
    let table: toml::Table = text.parse().map_err(|error| match lang.toml_hint(&text, &error) {
        Some(hint) => anyhow!(lang.labelled("secrets.toml", &hint)),
        None => anyhow!(lang.secrets_damaged()),
    })?;
    Ok(table.get("wecom").and_then(|wecom| wecom.get("secret")?.as_str()).and_then(usable))
}

pub fn socket_address(text: &str) -> Result<String, &'static str> {
    let url = reqwest::Url::parse(text).ok().filter(|url| matches!(url.scheme(), "ws" | "wss"));
    url.map(String::from).ok_or("must be a ws:// or wss:// address")
}

fn checked_address<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    socket_address(&String::deserialize(input)?).map_err(Error::custom)
}
