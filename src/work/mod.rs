//! The long-running services that get work done: sessions, tasks, teams, the hub, schedules and live settings.

pub mod config_editor;
pub mod drafts;
pub mod hub;
pub mod memory;
pub mod recogniser;
pub mod reload;
pub mod schedule;
pub mod session;
pub mod steward;
pub mod task;
pub mod team;
