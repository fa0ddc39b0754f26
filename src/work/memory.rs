//! Keeps memories as Markdown files that a person can edit.

use std::io::{self, Read};
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::base::config::Home;
use crate::base::disk;
use crate::base::model::Memory;

/// The most characters of one memory that go into a prompt. The end is the newest, so the beginning is cut.
pub const MOST_CHARS: usize = 8000;
const LARGEST_FILE: u64 = 4 << 20;

/// Returns how many characters a person's edit of this text may have. Additions can take a memory past [`MOST_CHARS`],
/// and it must still be possible to correct it.
pub fn room_for_edit(text: &str) -> usize {
    text.chars().count().max(MOST_CHARS)
}

/// Reads and writes the memory files of sessions, chats and workspaces in a home.
#[derive(Clone)]
pub struct Memories(pub Home);

impl Memories {
    /// The folders that `path` uses.
    pub const FOLDERS: [&str; 3] = ["sessions", "chats", "workspaces"];

    pub fn path(&self, memory: &Memory) -> PathBuf {
        self.0.memories().join(match memory {
            Memory::Session(id) => format!("sessions/{id}.md"),
            Memory::Chat(id) => format!("chats/{id}.md"),
            Memory::Workspace(crew, folder) => {
                let digest = hex::encode(&Sha256::digest(folder.as_os_str().as_encoded_bytes())[..4]);
                let name: String = folder.file_name().unwrap_or_default().to_string_lossy().chars().take(40).collect();
                format!("workspaces/{name}-{crew}-{digest}.md")
            }
        })
    }

    /// Returns a memory's text, which is empty if it has no file.
    pub fn read(&self, memory: &Memory) -> io::Result<String> {
        let mut bytes = Vec::new();
        match std::fs::File::open(self.path(memory)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            file => drop(file?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)?),
        }
        if bytes.len() as u64 > LARGEST_FILE {
            return Err(io::Error::other("it is larger than 4 MB"));
        }
        Ok(crate::base::encoding::decode(&bytes, None).text.replace("\r\n", "\n").trim().to_owned())
    }

    /// Returns a digest of a memory's place and its text, by which an edit shows what it began from.
    pub fn revision(&self, memory: &Memory, text: &str) -> String {
        hex::encode(
            Sha256::new_with_prefix(self.path(memory).as_os_str().as_encoded_bytes()).chain_update(text).finalize(),
        )
    }

    /// Appends a list item to a memory. The same item is not added twice, so this can be repeated after a crash.
    pub fn add(&self, memory: &Memory, item: &str) -> io::Result<()> {
        let (old, item) =
            (self.read(memory)?, format!("- {}", item.trim().trim_start_matches("- ").replace('\n', "\n  ")));
        if format!("\n{old}\n").contains(&format!("\n{item}\n")) {
            return Ok(());
        }
        disk::rewrite(&self.path(memory), format!("{old}\n{item}\n").trim_start())
    }

    /// Replaces a memory's text. The old text is kept beside it, in a `.previous.md` file.
    pub fn replace(&self, memory: &Memory, text: &str) -> io::Result<()> {
        let (path, old) = (self.path(memory), self.read(memory)?);
        if !old.is_empty() && old != text.trim() {
            disk::replace(&path.with_extension("previous.md"), &format!("{old}\n"))?;
        }
        disk::rewrite(&path, &format!("{}\n", text.trim()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::ChatId;

    #[test]
    fn a_file_saved_on_chinese_windows_is_added_to_once_and_its_old_text_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let (memories, memory) = (Memories(Home::at(folder.path())), Memory::Chat(ChatId(2)));
        memories.add(&memory, "first").unwrap();
        let saved = "# 约定\r\n- 提交信息一律使用中文，周五不发布\r\n";
        std::fs::write(memories.path(&memory), encoding_rs::GBK.encode(saved).0).unwrap();
        (0..2).for_each(|_| memories.add(&memory, "用 pnpm\n不用 npm").unwrap());
        let all = "# 约定\n- 提交信息一律使用中文，周五不发布\n- 用 pnpm\n  不用 npm";
        assert_eq!(memories.read(&memory).unwrap(), all);
        memories.replace(&memory, "short").unwrap();
        assert_eq!(std::fs::read_to_string(folder.path().join("memory/chats/2.previous.md")).unwrap().trim(), all);
    }
}
