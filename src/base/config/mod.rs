//! The settings of `config.toml` as types, and the layout of the home folder.

mod agents;
mod declaration;
pub mod edit;
mod embedding;
mod fallback;
mod fault;
mod home;
mod http;
mod hub;
pub mod keys;
mod live;
mod load;
#[cfg(test)]
mod manual;
pub mod masking;
mod providers;
pub mod rules;
mod secrets;
mod settings;
mod spending;
mod team;
mod values;
mod wecom;
mod weixin;
mod written;

pub use agents::{Agents, Busy, CLAUDE_INTERNAL, Program, Protocol};
pub use embedding::Embedding;
#[cfg(feature = "embedding")]
pub use embedding::Pooling;
pub use fallback::Fallback;
pub use home::Home;
pub use http::Http;
pub use hub::{Hub, WorkBuddy};
pub use live::LiveConfig;
#[cfg(test)]
pub use load::typed;
pub use load::{check, configure, language_asked_for, load, read};
pub use providers::{OWN_PROVIDER, provider_secrets};
pub use settings::{Config, LogLevel};
pub use spending::{Budget, Footer, FooterStyle, Guests, Price};
pub use team::Team;
pub use wecom::{Wecom, socket_address, wecom_secret};
pub use weixin::{UseProxy, Weixin};

/// The variables that hold the secrets of settings. No child process gets them.
pub const SECRET_VARIABLES: [&str; 1] = [wecom::SECRET_VARIABLE];
