//! Typed settings, and the places in the home. It has never heard of how channels or agents work.

mod agents;
pub mod edit;
mod fault;
mod home;
mod http;
mod hub;
pub mod keys;
mod legacy;
mod live;
mod load;
pub mod masking;
pub mod rules;
mod settings;
mod team;
mod wecom;
mod written;

pub use agents::*;
pub use home::Home;
pub use http::Http;
pub use hub::Hub;
pub use live::LiveConfig;
pub use load::{check, configure, language_asked_for, load, read};
pub use settings::*;
pub use team::Team;
pub use wecom::*;
