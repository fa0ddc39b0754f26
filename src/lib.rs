//! wecrew puts the coding agents on a person's computer into WeChat. `docs/architecture.md` is the map.

mod agent;
mod channel;
mod config;
mod delivery;
mod model;
mod net;
mod process;
mod redact;
mod store;
mod text;
