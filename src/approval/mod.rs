//! The approval policy: whether a tool call runs, asks or is refused. It has never heard of which backend asked.

use std::path::Path;

use crate::model::*;

/// Where a call runs, and what has been decided before.
pub struct Scene<'a> {
    pub mode: Mode,
    pub workspace: &'a Path,
    /// The agent's `~`.
    pub user_home: &'a Path,
    pub wecrew_home: &'a Path,
    /// The parts of wecrew's home that this session is meant to read, such as its uploads.
    pub readable: &'a [std::path::PathBuf],
    /// Temporary folders and the like, which anyone may write in.
    pub scratch: &'a [std::path::PathBuf],
    pub rules: &'a [Rule],
    /// "Allow for a while" is in force.
    pub window: bool,
    /// Follows the symbolic links in an absolute path, as far as it exists. The policy's only look at the disk.
    pub resolve: &'a dyn Fn(&Path) -> std::path::PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// There was nothing to ask about.
    Harmless,
    /// It would have asked, but for the window.
    InWindow,
    /// It would have asked, but for this rule, perhaps among others.
    Allowed(Rule),
    Denied(Rule),
    Ask {
        /// The gravest first, each once. `Change` only if there is no other.
        concerns: Vec<Concern>,
        /// The narrowest rules that would let such a call pass from now on; none where no rule may.
        always: Vec<Rule>,
    },
}

pub fn judge(_call: &ToolUse, _scene: &Scene) -> Verdict {
    Verdict::Harmless
}

/// A pattern as a person types it after `/rules deny`: the beginning of one command.
pub fn pattern(text: &str) -> Option<Pattern> {
    shlex::split(text).map(Pattern::Command)
}
