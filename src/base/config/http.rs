//! The keys under `[http]`.

use std::net::{Ipv4Addr, SocketAddr};

use reqwest::Url;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use smart_default::SmartDefault;

use super::declaration::{Asks, on_reload};

/// The `[http]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Http {
    /// Where the web page and the API listen
    ///
    /// Port 0 picks a free one.
    #[schemars(extend("setting" = on_reload(Asks::Always, "网页和 API 监听的地址")))]
    #[serde(deserialize_with = "socket_address")]
    #[schemars(with = "String")]
    #[default((Ipv4Addr::LOCALHOST, 18492).into())]
    pub listen: SocketAddr,
    /// Where a phone reaches the web page
    ///
    /// It has no path. Chat messages then link to the page.
    #[schemars(extend("setting" = on_reload(Asks::Always, "手机访问网页用的地址")))]
    #[schemars(example = &"https://crew.example.com")]
    #[serde(deserialize_with = "origin")]
    pub public_url: Option<String>,
}

fn socket_address<'de, D: Deserializer<'de>>(input: D) -> Result<SocketAddr, D::Error> {
    let address = String::deserialize(input)?.replacen("localhost:", "127.0.0.1:", 1);
    address.parse().map_err(|_| Error::custom("must be an IP address and a port, such as \"127.0.0.1:18492\""))
}

fn origin<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let text = String::deserialize(input)?;
    if text.is_empty() {
        return Ok(None);
    }
    let bare = Url::parse(&text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .and_then(|url| Some(url.origin().ascii_serialization()).filter(|origin| url.as_str() == format!("{origin}/")));
    bare.map(Some).ok_or(Error::custom("must be an http:// or https:// address with no path"))
}
