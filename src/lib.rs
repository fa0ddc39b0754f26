//! wecrew puts the coding agents on a person's computer into WeChat. `docs/architecture.md` is the map.

mod agent;
mod approval;
mod awake;
mod backup;
mod briefing;
mod cfgsync;
mod changes;
mod channel;
mod cli;
mod component;
mod config;
mod control;
mod daemon;
mod delivery;
mod disk;
mod embed;
mod encoding;
mod extract;
mod footprint;
mod guest;
mod http;
mod hub;
mod inbox;
mod janitor;
mod lanes;
mod library;
mod logging;
mod media;
mod memory;
mod model;
mod narrator;
mod net;
mod ops;
mod outbox;
mod passes;
mod paths;
mod process;
#[cfg(test)]
mod properties;
#[cfg(fuzzing)]
pub mod properties;
mod question;
mod recogniser;
mod redact;
mod relay;
mod reload;
mod relocation;
mod router;
mod schedule;
mod service;
mod session;
mod settings;
mod skill;
mod spool;
mod steward;
mod store;
mod task;
mod team;
mod text;
mod words;

/// Runs wecrew with this process's arguments. It must be all that `main` does, as wecrew starts itself as a helper.
pub fn main() -> std::process::ExitCode {
    process::run_guardian_if_asked()
        .or_else(embed::run_worker_if_asked)
        .or_else(extract::run_worker_if_asked)
        .unwrap_or_else(cli::main)
}
