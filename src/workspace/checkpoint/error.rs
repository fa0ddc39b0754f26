//! Why files could not be recorded or put back.

use std::io;

use super::limits::{LARGEST_WORKSPACE, LONGEST_WAIT, MOST_FILES};
use crate::base::text::{Lang, clip, file_size};

/// The result of work on checkpoints.
pub type Result<T> = std::result::Result<T, Error>;

/// A failure of work on checkpoints or worktrees.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("git is not installed")]
    NoGit,
    #[error("the workspace is too large")]
    TooLarge,
    #[error("the workspace took too long to read")]
    TooSlow,
    /// What git, the system or the database said.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub fn of_git(stderr: &[u8]) -> Error {
        Error::Failed(format!("git: {}", clip(String::from_utf8_lossy(stderr).trim(), 300)))
    }

    pub fn of_spawning(error: io::Error) -> Error {
        if error.kind() == io::ErrorKind::NotFound { Error::NoGit } else { error.into() }
    }

    /// Returns the cause and its remedy.
    pub fn explain(&self, lang: Lang) -> String {
        match self {
            Error::NoGit => lang.git_is_missing(),
            Error::TooLarge => lang.workspace_too_large(MOST_FILES, &file_size(LARGEST_WORKSPACE)),
            Error::TooSlow => lang.workspace_too_slow(&lang.span(LONGEST_WAIT)),
            Error::Failed(cause) => lang.files_failed(cause),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::Failed(error.to_string())
    }
}

impl From<crate::store::Error> for Error {
    fn from(error: crate::store::Error) -> Error {
        Error::Failed(error.to_string())
    }
}
