//! Talking to people: the channels, the send queue and questions.

pub mod channel;
pub mod delivery;
pub mod lanes;
pub mod qr;
pub mod question;
pub mod spool;
