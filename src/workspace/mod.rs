//! The files that agents work on: what a turn changed, the outbox, and edits of video and audio.

pub mod changes;
pub mod media;
pub mod outbox;
