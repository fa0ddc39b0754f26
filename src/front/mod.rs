//! The ways in: messages from chats, the control socket and the HTTP server.

pub mod callers;
pub mod control;
pub mod http;
pub mod inbox;
