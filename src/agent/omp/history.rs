//! omp's transcripts: which one a conversation has, and those that its user made by hand.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::frame::Content;
use crate::agent::errors::tidy;
use crate::base::model::{Lineage, PastConversation, Time};
use crate::base::paths::Move;

/// In a conversation's folder, a link to the transcript in omp's own folder that it continues.
const ADOPTED: &str = "adopted";
/// How far into a transcript its first message is looked for.
const HEAD_BYTES: u64 = 1 << 20;

/// Returns the newest transcript of a conversation's folder.
pub fn transcript(folder: &Path) -> Option<PathBuf> {
    transcripts(folder).max().or_else(|| folder.join(ADOPTED).read_link().ok().filter(|file| file.is_file()))
}

/// Makes a transcript that lies elsewhere the history of a folder that has none of its own.
pub fn adopt(folder: &Path, transcript: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    // There may be none yet.
    let _ = fs::remove_file(folder.join(ADOPTED));
    std::os::unix::fs::symlink(transcript, folder.join(ADOPTED))
}

/// Updates the transcripts of a workspace that has moved, as omp goes back to the workspace that a transcript names.
pub fn follow_move(folder: &Path, moved: &Move) -> io::Result<()> {
    // A guest's agent may have left a link here, which could lead to anybody's file.
    for file in transcripts(folder).filter(|file| file.is_file() && !file.is_symlink()) {
        if workspace_of(&file).is_some_and(|workspace| moved.of_path(&workspace).is_some())
            && let Some(text) = fs::read_to_string(&file).ok().and_then(|text| moved.of_text(&text))
        {
            crate::base::disk::record(&file, &text)?;
        }
    }
    Ok(())
}

/// Returns the arguments that open a conversation's history, in any of omp's modes. The folder must exist.
pub fn history_arguments(folder: &Path, lineage: Option<&Lineage>) -> io::Result<Vec<OsString>> {
    let mut arguments = vec!["--session-dir".into(), folder.into()];
    let lost = || io::Error::other("the conversation that it was to continue is gone; /new begins another");
    match (transcript(folder), lineage) {
        // Told to continue in an empty folder, omp may adopt the terminal's last session instead.
        // A resumed session goes back to the workspace where it began, even against --cwd.
        (Some(own), _) if own.starts_with(folder) => arguments.push("-c".into()),
        (Some(adopted), _) => arguments.extend(["--resume".into(), adopted.into()]),
        (None, Some(Lineage::Fork(source))) => {
            arguments.extend(["--fork".into(), transcript(source).ok_or_else(lost)?.into()]);
        }
        (None, Some(Lineage::Resume(file))) if Path::new(file).is_file() => {
            adopt(folder, file.as_ref())?;
            arguments.extend(["--resume".into(), file.into()]);
        }
        (None, Some(Lineage::Resume(_))) => return Err(lost()),
        (None, None) => {}
    }
    Ok(arguments)
}

/// Lists the newest conversations. It opens only as many files as it lists. Subagents' transcripts lie a level deeper,
/// and are left out.
pub fn recent(sessions: &Path, most: usize) -> Vec<PastConversation> {
    let projects = fs::read_dir(sessions).into_iter().flatten().flatten();
    let mut files: Vec<(Time, PathBuf)> = projects
        .flat_map(|project| transcripts(&project.path()))
        .filter_map(|file| Some((file.metadata().ok()?.modified().ok()?.into(), file)))
        .collect();
    files.sort_by_key(|(changed_at, _)| Reverse(*changed_at));
    let describe = |(changed_at, file): (Time, PathBuf)| {
        let (mut workspace, mut name) = (None, None);
        let opening = entries(&file).find_map(|Entry { cwd, title, message }| {
            workspace = workspace.take().or(cwd);
            name = name.take().or(title.filter(|title| !title.is_empty()));
            message.filter(|message| message.role == "user").map(|message| message.content.text())
        })?;
        let title = tidy(&name.unwrap_or(opening));
        Some(PastConversation { id: file.to_str()?.to_owned(), workspace: workspace?, title, changed_at })
    };
    files.into_iter().filter_map(describe).take(most).collect()
}

pub fn workspace_of(transcript: &Path) -> Option<PathBuf> {
    entries(transcript).take(3).find_map(|entry| entry.cwd)
}

fn transcripts(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|path| path.extension().is_some_and(|ending| ending == "jsonl"))
}

#[derive(Deserialize)]
struct Entry {
    cwd: Option<PathBuf>,
    title: Option<String>,
    message: Option<Said>,
}

#[derive(Deserialize)]
struct Said {
    role: String,
    content: Content,
}

fn entries(transcript: &Path) -> impl Iterator<Item = Entry> {
    let lines = |file: File| BufReader::new(file.take(HEAD_BYTES)).split(b'\n').map_while(Result::ok);
    File::open(transcript).into_iter().flat_map(lines).filter_map(|line| serde_json::from_slice(&line).ok())
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn lists_the_newest_by_their_name_or_first_words() {
        let sessions = tempfile::tempdir().unwrap();
        fs::create_dir(sessions.path().join("-w")).unwrap();
        let said = r#"{"type":"message","message":{"role":"user","content":[{"type":"text","text":"你好"}]}}"#;
        for (age, title, rest) in [(1, "too old", said), (2, "", said), (3, "named", said), (4, "empty", "{\"cut")] {
            let file = sessions.path().join(format!("-w/{age}.jsonl"));
            fs::write(&file, format!("{{\"title\":\"{title}\"}}\n{{\"cwd\":\"/w\"}}\n{rest}")).unwrap();
            File::open(file).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(age)).unwrap();
        }
        let found = recent(sessions.path(), 2).into_iter().map(|past| (past.title, past.workspace));
        assert_eq!(found.collect::<Vec<_>>(), [("named".into(), "/w".into()), ("你好".into(), "/w".into())]);
    }
}
