//! What tests stand on. Every call blocks, so tests are plain functions; every wait is on a condition.

pub mod bot;
pub mod browser;
mod care;
pub mod desk;
pub mod gateway;
pub mod http;
pub mod ilink;
pub mod llm;
pub mod picture;
mod probes;
pub mod processes;
mod project;
pub mod proxy;
pub mod sandbox;
pub mod server;
pub mod wait;
pub mod wecom;
pub mod workbuddy;
