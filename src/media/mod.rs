//! Work on the video and audio that users send. Nothing here knows about chats.

pub mod instruction;
