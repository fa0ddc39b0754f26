//! What the owner does on the computer with no model: shell commands, fetching files, and pictures of pages.

mod get;
mod preview;
mod shell;
