//! The connection state that each channel reports.

use serde::{Deserialize, Serialize};

use crate::base::model::ChannelKind;
use crate::base::text::Lang;

/// The state of one channel account: a row of `wecrew status`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub channel: ChannelKind,
    /// The chat's address; absent while nobody is bound.
    pub account: Option<String>,
    pub state: Link,
    /// Failed tries since it was last connected, where they are counted.
    pub attempts: Option<u32>,
    pub last_error: Option<String>,
    /// The address in the QR code that is waiting to be scanned.
    pub qr_url: Option<String>,
}

/// The state of one connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Link {
    WaitingForScan,
    WaitingForCode,
    Connecting,
    Connected,
    Retrying,
    Expired,
    /// The credentials are wrong or missing.
    Refused,
    /// Another program has taken the connection, and we stay off until told.
    Kicked,
}

impl Link {
    pub fn describe(self, lang: Lang) -> String {
        match self {
            Link::Connected => lang.link_connected(),
            Link::WaitingForScan => lang.link_waiting_for_scan(),
            Link::WaitingForCode => lang.pairing_digits_wanted(),
            Link::Retrying => lang.link_retrying(),
            Link::Expired => lang.link_expired(),
            Link::Connecting => lang.link_connecting(),
            Link::Refused => lang.link_refused(),
            Link::Kicked => lang.link_kicked(),
        }
    }
}
