//! The words of wecrew as plain types. Nothing here does I/O.

mod agent;
mod approval;
mod changes;
mod chat;
mod delivery;
mod document;
mod ids;
mod inbound;
mod media;
mod operation;
mod period;
mod question;
mod schedule;
mod secret;
mod session;
mod time;
mod tool;
mod usage;

pub use agent::*;
pub use approval::*;
pub use changes::*;
pub use chat::*;
pub use delivery::*;
pub use document::*;
pub use ids::*;
pub use inbound::*;
pub use media::*;
pub use operation::*;
pub use period::*;
pub use question::*;
pub use schedule::*;
pub use secret::*;
pub use session::*;
pub use time::*;
pub use tool::*;
pub use usage::*;
