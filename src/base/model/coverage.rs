//! Whether a checkpoint could bring a file back, which decides whether changing it needs a question.

/// How a path in or near the workspace stands with the running turn's checkpoint.
///
/// A folder has one of these values only if all that is beneath it has, and is otherwise `Unrecorded`. Files that the
/// turn made, and ignored caches, do not keep a folder from being `Recorded`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// Nothing is there.
    Absent,
    /// The running turn made it, in the workspace or outside.
    Made,
    /// The checkpoint has it, so `/undo` brings it back.
    Recorded,
    /// The project ignores it, so no checkpoint has it. Build output counts even before it is there.
    Ignored,
    /// The checkpoint lacks it for another reason: it is too large, part of `.git`, or outside the workspace.
    Unrecorded,
    /// It is an ordinary file of the workspace, but there is no checkpoint at all.
    Unwatched,
}
