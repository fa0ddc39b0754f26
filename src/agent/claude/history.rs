//! Claude Code's transcripts. They stay in its own folder; a conversation's folder only says which one is its own.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::frame::{Block, Content};
use crate::agent::errors::tidy;
use crate::base::config::{CLAUDE_INTERNAL, Program};
use crate::base::model::{PastConversation, Time};
use crate::base::paths::{Move, user_home};

const POINTER: &str = "claude-transcript";
/// How far into a transcript the first prompt is looked for. It may come with an image, and follow long notes.
const HEAD_BYTES: u64 = 8 << 20;
/// How much of a transcript's end is searched for its name, which Claude Code repeats there for its own list.
const TAIL_BYTES: u64 = 64 << 10;

pub fn home() -> PathBuf {
    let chosen = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty());
    chosen.map_or_else(|| user_home().join(".claude"), PathBuf::from)
}

/// Returns the home of this program, as far as its name tells.
pub fn home_of(program: &Program) -> PathBuf {
    if is_internal(program) { internal_home() } else { home() }
}

pub fn is_internal(program: &Program) -> bool {
    program.name == CLAUDE_INTERNAL || program.path().ends_with(CLAUDE_INTERNAL)
}

/// Returns the homes of all the builds that wecrew knows.
pub fn homes() -> [PathBuf; 2] {
    [home(), internal_home()]
}

fn internal_home() -> PathBuf {
    user_home().join(format!(".{CLAUDE_INTERNAL}"))
}

/// Records which transcript is a conversation's. It keeps the whole path, as hooks are told it: another binary, or a
/// wrapper, may have a home that we cannot know.
pub fn remember(folder: &Path, transcript: &Path) -> io::Result<()> {
    let path = transcript.to_string_lossy();
    if fs::read_to_string(folder.join(POINTER)).is_ok_and(|known| known == path) {
        return Ok(());
    }
    crate::base::disk::record(&folder.join(POINTER), &path)
}

/// Updates the recorded path after wecrew's home has moved, as a guest's transcripts move with it.
pub fn follow_move(folder: &Path, moved: &Move) -> io::Result<()> {
    let pointer = Some(folder.join(POINTER)).filter(|file| file.is_file() && !file.is_symlink());
    let known = pointer.and_then(|file| fs::read_to_string(file).ok());
    known.and_then(|path| moved.of_path(path.as_ref())).map_or(Ok(()), |path| remember(folder, &path))
}

/// Returns the transcript of a conversation's folder, if it has been written and not yet cleaned away.
pub fn transcript(folder: &Path) -> Option<PathBuf> {
    let path = PathBuf::from(fs::read_to_string(folder.join(POINTER)).ok()?);
    // It moves to another project's folder when the agent enters a worktree.
    if path.is_file() { Some(path) } else { find(path.parent()?.parent()?, &id_of(&path)?) }
}

/// Returns Claude Code's name for a workspace's folder in `projects`. It differs if the path is very long.
pub fn project_name(workspace: &Path) -> String {
    let letter = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    workspace.to_string_lossy().encode_utf16().map(letter).collect()
}

pub fn by_id(id: &str) -> Option<PathBuf> {
    homes().iter().find_map(|home| find(&home.join("projects"), id))
}

/// Returns the conversation's id, if the file is named as a transcript is.
pub fn id_of(transcript: &Path) -> Option<String> {
    let id = transcript.file_name()?.to_str()?.strip_suffix(".jsonl")?;
    uuid::Uuid::try_parse(id).is_ok().then(|| id.to_owned())
}

fn find(projects: &Path, id: &str) -> Option<PathBuf> {
    let mut files = children(projects).map(|project| project.join(format!("{id}.jsonl")));
    files.find(|file| file.is_file() && id_of(file).is_some_and(|found| found == id))
}

/// Lists the newest conversations. It opens only as many files as it lists, and reads only their two ends.
pub fn recent(home: &Path, most: usize) -> Vec<PastConversation> {
    let mut files: Vec<(Time, String, PathBuf)> = children(&home.join("projects"))
        .flat_map(|project| children(&project))
        .filter_map(|file| Some((file.metadata().ok()?.modified().ok()?.into(), id_of(&file)?, file)))
        .collect();
    files.sort_by_key(|(changed_at, ..)| Reverse(*changed_at));
    let describe = |(changed_at, id, file): (Time, String, PathBuf)| {
        let mut file = File::open(file).ok()?;
        let (workspace, opening) = records((&file).take(HEAD_BYTES)).find_map(Record::into_prompt)?;
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
        let (given, made) = records(file)
            .fold((None, None), |(given, made), record| (record.custom_title.or(given), record.ai_title.or(made)));
        Some(PastConversation { id, workspace, title: tidy(&given.or(made).unwrap_or(opening)), changed_at })
    };
    files.into_iter().filter_map(describe).take(most).collect()
}

/// Counts the messages since the last compaction.
pub fn count_messages(transcript: &Path) -> u64 {
    let (mut count, mut last_id) = (0, None);
    for record in File::open(transcript).into_iter().flat_map(records) {
        match (record.kind.as_str(), record.message) {
            _ if record.is_sidechain || record.is_meta => {}
            ("system", _) if record.subtype == "compact_boundary" => count = 0,
            ("user", Some(message)) => count += u64::from(!message.content.text().starts_with('<')),
            // There is a record for each block of a message.
            ("assistant", Some(message)) if message.id != last_id => (count, last_id) = (count + 1, message.id),
            _ => {}
        }
    }
    count
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    #[serde(rename = "type")]
    kind: String,
    subtype: String,
    is_sidechain: bool,
    is_meta: bool,
    cwd: Option<PathBuf>,
    message: Option<Said>,
    custom_title: Option<String>,
    ai_title: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Said {
    id: Option<String>,
    content: Content,
}

impl Record {
    /// Returns the folder and the text of a prompt that a person typed. Commands and their output are recorded as the
    /// user's too, but in tags.
    fn into_prompt(self) -> Option<(PathBuf, String)> {
        let message = self.message.filter(|_| self.kind == "user" && !self.is_meta && !self.is_sidechain)?;
        let typed = message.content.into_blocks().into_iter().find_map(|block| match block {
            Block::Text { text } if !text.trim().is_empty() => typed_part(&text),
            _ => None,
        });
        Some((self.cwd?, typed?))
    }
}

fn typed_part(text: &str) -> Option<String> {
    let is_tagged =
        ["<command-", "<local-command-", "<bash-", "<ide_", "<system-reminder"].map(|tag| text.starts_with(tag));
    // A skill's call opens with this tag, and a built-in command's with its name.
    let skill = text.strip_prefix("<command-message>").and_then(|rest| rest.split_once('<'));
    skill.map(|(name, _)| format!("/{name}")).or_else(|| (!is_tagged.contains(&true)).then(|| text.to_owned()))
}

fn records(input: impl Read) -> impl Iterator<Item = Record> {
    BufReader::new(input).split(b'\n').map_while(Result::ok).filter_map(|line| serde_json::from_slice(&line).ok())
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use serde_json::{Value, json};

    use super::*;

    fn user(text: &str) -> Value {
        json!({"type": "user", "cwd": "/w", "message": {"content": text}})
    }

    fn write(home: &Path, number: u64, records: &[Value]) -> PathBuf {
        let file = home.join(format!("projects/-w/{}.jsonl", uuid::Uuid::from_u128(number.into())));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(&file, records.iter().map(|record| format!("{record}\n")).collect::<String>() + "{\"cut").unwrap();
        File::open(&file).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(number)).unwrap();
        file
    }

    #[test]
    fn lists_the_newest_by_their_name_or_first_words() {
        let home = tempfile::tempdir().unwrap();
        write(home.path(), 1, &[user("too old")]);
        write(home.path(), 2, &[user("<command-name>/model</command-name>"), user("你好"), user("more")]);
        write(home.path(), 3, &[user("hi"), json!({"customTitle": "mine"}), json!({"aiTitle": "made up"})]);
        write(home.path(), 4, &[user("<command-message>tidy</command-message>")]);
        write(home.path(), 5, &[json!({"type": "mode"}), json!([1])]);
        let titles: Vec<String> = recent(home.path(), 3).into_iter().map(|past| past.title).collect();
        assert_eq!(titles, ["/tidy", "mine", "你好"]);
    }

    #[test]
    fn follows_a_transcript_that_has_moved() {
        let home = tempfile::tempdir().unwrap();
        let (folder, file) = (home.path().join("conversation"), write(home.path(), 1, &[user("hi")]));
        remember(&folder, &home.path().join("projects/-old").join(file.file_name().unwrap())).unwrap();
        assert_eq!(transcript(&folder), Some(file.clone()));
        fs::remove_file(file).unwrap();
        assert_eq!(transcript(&folder), None);
    }
}
