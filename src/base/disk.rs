//! Atomic file writes, and reads of text files that a person may have saved in any encoding.

use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::base::encoding::decode;
use crate::base::paths::tidy_path;
use crate::base::text::Lang;

/// Replaces a file atomically. It writes through a symlink, and keeps the file's mode.
pub fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let new = draft(&path, text)?;
    if let Ok(old) = path.metadata() {
        new.as_file().set_permissions(old.permissions())?;
    }
    Ok(new.persist(path).map(drop)?)
}

/// Writes a file atomically and syncs it, so that it outlasts a power cut. It replaces a symlink instead of following
/// it, so it suits our own records in a folder that an agent may write to.
pub fn record(path: &Path, text: &str) -> io::Result<()> {
    let new = draft(path, text)?;
    new.as_file().sync_all()?;
    Ok(new.persist(path).map(drop)?)
}

/// Reads a file that a person may have saved, in whatever encoding.
pub fn read(path: &Path) -> io::Result<String> {
    Ok(decode(&std::fs::read(path)?, None).text.into_owned())
}

/// Replaces a file that came through `read`, in UTF-8.
///
/// A file that was not faultless UTF-8 may have been misread, so it is first copied into a `before-utf8` folder beside
/// it. The copy keeps its name, by which `secrets.toml` is known to be secret.
pub fn rewrite(path: &Path, text: &str) -> io::Result<()> {
    let old = match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    if let Some(name) = path.file_name().filter(|_| !decode(&old, None).caveats.is_empty()) {
        let mut folder = path.with_file_name("before-utf8");
        for number in 2.. {
            if !folder.join(name).exists() {
                break;
            }
            folder.set_file_name(format!("before-utf8-{number}"));
        }
        std::fs::create_dir_all(&folder)?;
        std::fs::copy(path, folder.join(name))?;
    }
    replace(path, text)
}

/// Returns a line that names a file and its encoding, unless it is faultless UTF-8 or cannot be read at all.
pub fn encoding_note(path: &Path, lang: Lang) -> Option<String> {
    let bytes = path.is_file().then(|| std::fs::read(path).ok())??;
    let said: Vec<_> = decode(&bytes, None).caveats.iter().map(|caveat| caveat.explain(lang)).collect();
    (!said.is_empty()).then(|| lang.labelled(&tidy_path(path), &said.join(" ")))
}

/// Returns the `encoding_note` of each file with this ending in a folder.
pub fn encoding_notes(folder: &Path, ending: &str, lang: Lang) -> Vec<String> {
    let mut files: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    files.retain(|file| file.extension().is_some_and(|found| found == ending));
    files.sort();
    files.iter().filter_map(|file| encoding_note(file, lang)).collect()
}

fn draft(path: &Path, text: &str) -> io::Result<NamedTempFile> {
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    std::fs::create_dir_all(folder)?;
    let mut new = NamedTempFile::new_in(folder)?;
    new.write_all(text.as_bytes()).map(|()| new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewrite_keeps_each_original_that_was_not_faultless_utf8() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("notes.md");
        let (gbk, cut) = (encoding_rs::GBK.encode("周五不发布").0, &"周五不发布".as_bytes()[..14]);
        for old in [&gbk, cut, "周五不发布".as_bytes()] {
            std::fs::write(&path, old).unwrap();
            rewrite(&path, "新的").unwrap();
            assert_eq!(std::fs::read_to_string(&path).unwrap(), "新的");
        }
        let kept = |name: &str| std::fs::read(folder.path().join(name).join("notes.md")).ok();
        assert_eq!(
            ["before-utf8", "before-utf8-2", "before-utf8-3"].map(kept),
            [Some(gbk.into()), Some(cut.into()), None]
        );
    }
}
