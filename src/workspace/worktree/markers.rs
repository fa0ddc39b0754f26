//! Finds the conflict markers that a merge has left in a worktree's files, and settles them for one side.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Opened, Work};
use crate::base::model::{Base, FileType, Resolution, Version};
use crate::workspace::checkpoint::{Result, id_of};

/// The labels of the two sides in conflict markers.
pub const SIDES: [&str; 2] = ["the project", "the worktree"];

impl Opened {
    /// Returns the files of the work that still have markers. With a `choice`, the work gets versions of them in which
    /// that side has won, though the files themselves stay as they are.
    pub fn settle_markers(&self, base: &Base, work: &mut Work, choice: Option<Resolution>) -> Result<HashSet<PathBuf>> {
        let was_marked: HashSet<_> =
            base.merged.iter().filter(|edit| edit.is_doubtful).map(|edit| &edit.path).collect();
        let (mut blobs, mut unresolved, mut made) = (self.tree.blobs(), HashSet::new(), Vec::new());
        for edit in work.edits.iter_mut().filter(|edit| was_marked.contains(&edit.path)) {
            let Some(version) = edit.new.filter(|version| version.is(FileType::File)) else { continue };
            let text = blobs.read(version.id)?;
            let settled = one_side(&text, choice.unwrap_or(Resolution::Keep));
            if settled == text {
                continue;
            }
            unresolved.insert(edit.path.clone());
            if choice.is_some() {
                edit.new = Some(Version { id: id_of(&settled), ..version });
                made.push(settled);
            }
        }
        work.commits.extend(
            (!made.is_empty()).then(|| self.tree.archive.objects.keep(made.iter().map(Vec::as_slice))).transpose()?,
        );
        Ok(unresolved)
    }
}

/// Returns a text without its markers, and with only the chosen side of each conflict.
fn one_side(text: &[u8], choice: Resolution) -> Vec<u8> {
    let (opening, closing) = (format!("<<<<<<< {}", SIDES[0]), format!(">>>>>>> {}", SIDES[1]));
    let (mut side, mut kept) = (None, Vec::new());
    for line in text.split_inclusive(|byte| *byte == b'\n') {
        match line.trim_ascii_end() {
            bare if bare == opening.as_bytes() => side = Some(Resolution::Keep),
            b"=======" if side == Some(Resolution::Keep) => side = Some(Resolution::Overwrite),
            bare if bare == closing.as_bytes() => side = None,
            _ if side.is_none_or(|side| side == choice) => kept.extend(line),
            _ => {}
        }
    }
    kept
}
