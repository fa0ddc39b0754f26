//! The keys under `[http]`.

use std::net::{Ipv4Addr, SocketAddr};

use reqwest::Url;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Http {
    #[serde(deserialize_with = "socket_address")]
    #[schemars(with = "String")]
    pub listen: SocketAddr,
    /// Where a phone reaches the server: a scheme, a host and perhaps a port, with no slash at the end.
    #[serde(deserialize_with = "origin")]
    pub public_url: Option<String>,
}

impl Default for Http {
    fn default() -> Self {
        Http { listen: (Ipv4Addr::LOCALHOST, 18492).into(), public_url: None }
    }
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
