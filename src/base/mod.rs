//! The bottom layer, which everything else builds on: plain types, the message catalogue, settings, child processes,
//! optional components, HTTP clients, secret masking and small helpers.

pub mod component;
pub mod config;
pub mod disk;
pub mod encoding;
pub mod generated;
#[cfg(test)]
pub mod manual;
pub mod model;
pub mod net;
pub mod paths;
pub mod process;
pub mod redact;
pub mod segment;
pub mod system_folders;
pub mod text;
