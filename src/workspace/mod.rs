//! The files that agents work on: checkpoints, what a turn changed, worktrees, the outbox, previews of pages, and edits of video and audio.

pub mod changes;
pub mod checkpoint;
pub mod history;
pub mod media;
pub mod outbox;
pub mod preview;
pub mod repository;
pub mod worktree;
