//! What everything else is built on: plain types, the message catalogue, settings as read, child processes, components
//! and small helpers.

pub mod component;
pub mod config;
pub mod disk;
pub mod encoding;
#[cfg(test)]
pub mod manual;
pub mod model;
pub mod net;
pub mod paths;
pub mod process;
pub mod redact;
pub mod segment;
pub mod text;
