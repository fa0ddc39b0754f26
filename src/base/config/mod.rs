//! Typed settings, and the places in the home. It has never heard of how channels or agents work.

mod agents;
pub mod edit;
mod fallback;
mod fault;
mod home;
mod http;
mod hub;
pub mod keys;
mod live;
mod load;
pub mod masking;
pub mod rules;
mod settings;
mod team;
mod wecom;
mod written;

pub use agents::*;
pub use fallback::Fallback;
pub use home::Home;
pub use http::Http;
pub use hub::Hub;
pub use live::LiveConfig;
#[cfg(test)]
pub use load::typed;
pub use load::{check, configure, language_asked_for, load, read};
pub use settings::*;
pub use team::Team;
pub use wecom::*;

/// The variables that hold the secrets of settings. No child process gets them.
pub const SECRET_VARIABLES: [&str; 1] = [wecom::SECRET_VARIABLE];
