//! Typed settings, and the places in the home. It has never heard of how channels or agents work.

mod agents;
mod home;
mod http;
mod legacy;
mod live;
mod load;
mod settings;
mod team;
mod wecom;

pub use agents::*;
pub use home::{Home, expand_tilde, path_variable, tidy_path, user_home};
pub use http::Http;
pub use live::LiveConfig;
pub use load::load;
pub use settings::*;
pub use team::Team;
pub use wecom::*;
