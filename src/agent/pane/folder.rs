//! The folder in the home that stands for one agent in one pane. It is all that a new daemon needs to adopt that agent.
//!
//! Each file has one writer: the agent's hooks write the `Sighting` and the `Whereabouts`, even while no daemon runs,
//! and the daemon writes the `Claim`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::runs::Mark;
use super::tmux::Place;
use crate::base::model::{ConversationId, ModelChoice, SessionId, Time, TurnId};
use crate::base::process::PaneProcess;

/// The path of the folder that holds the records of one agent in one pane.
#[derive(Clone, Debug)]
pub struct PaneFolder(pub PathBuf);

/// A record that is stored as one JSON file in a pane folder.
pub trait Note: Serialize + DeserializeOwned {
    const FILE: &str;
}

/// The record of an agent that its user started by hand. Other agents have none.
#[derive(Serialize, Deserialize)]
pub struct Sighting {
    pub agent: String,
    pub workspace: PathBuf,
}

/// The conversation that the agent is in. That changes with `/clear` and the like.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Whereabouts {
    /// The history's id, as in `PastConversation::id`.
    pub history: String,
    pub bookmark: Bookmark,
    pub context_window: Option<u64>,
    /// Its current folder, which in Claude Code follows a `cd`.
    pub folder: Option<PathBuf>,
}

/// A read position in a transcript. What comes before it is not read again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub transcript: PathBuf,
    pub offset: u64,
    /// Records from before this time are old too, as a fork copies them in later.
    pub since: Time,
}

/// The record of which session has the agent, and how far its transcript has been dealt with.
#[derive(Serialize, Deserialize)]
pub struct Claim {
    pub session: SessionId,
    pub conversation: ConversationId,
    pub agent: String,
    /// The model and effort that the agent was started with.
    #[serde(rename = "setting")]
    pub model_choice: ModelChoice,
    pub read: Bookmark,
    /// The chat's latest turn. Absent once somebody has typed in the terminal.
    pub last_chat: Option<ChatTurn>,
}

/// Where a chat's turn begins in the transcript and what was entered, so that the next daemon can read it again.
#[derive(Serialize, Deserialize)]
pub struct ChatTurn {
    pub id: TurnId,
    pub offset: u64,
    pub inputs: Vec<Mark>,
}

/// The fields that every hook's payload has.
#[derive(Deserialize)]
pub struct Hook {
    pub hook_event_name: String,
    session_id: String,
    transcript_path: Option<PathBuf>,
    pub cwd: PathBuf,
    /// Present for a subagent.
    agent_id: Option<String>,
    context_window: Option<Window>,
}

#[derive(Deserialize)]
struct Window {
    context_window_size: Option<u64>,
}

impl Note for Place {
    const FILE: &str = "place.json";
}

impl Note for Sighting {
    const FILE: &str = "sighting.json";
}

impl Note for Whereabouts {
    const FILE: &str = "whereabouts.json";
}

impl Note for Claim {
    const FILE: &str = "claim.json";
}

impl PaneFolder {
    pub(super) fn all_in(folder: &Path) -> impl Iterator<Item = PaneFolder> + use<> {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| PaneFolder(entry.path()))
    }

    pub fn read<T: Note>(&self) -> Option<T> {
        serde_json::from_slice(&fs::read(self.0.join(T::FILE)).ok()?).ok()
    }

    pub fn write<T: Note>(&self, note: &T) -> io::Result<()> {
        crate::base::disk::replace(&self.0.join(T::FILE), &serde_json::to_string(note)?)
    }

    pub fn has<T: Note>(&self) -> bool {
        self.0.join(T::FILE).exists()
    }

    /// Removes a note, and returns whether it was there.
    pub fn remove<T: Note>(&self) -> bool {
        fs::remove_file(self.0.join(T::FILE)).is_ok()
    }

    pub(super) fn occupant(&self) -> Option<PaneProcess> {
        PaneProcess::recorded_in(&self.0).filter(PaneProcess::is_alive)
    }

    pub(super) fn make_anew(&self) -> io::Result<()> {
        self.clear();
        fs::create_dir_all(&self.0)
    }

    /// Removes the folder. It first kills whatever its last agent left running when the pane guardian was killed,
    /// unless that agent was started by hand.
    pub fn clear(&self) {
        PaneProcess::recorded_in(&self.0).filter(|_| !self.has::<Sighting>()).inspect(|left| left.kill());
        let _ = fs::remove_dir_all(&self.0);
    }

    pub(super) fn note_whereabouts(&self, hook: Hook) -> io::Result<()> {
        let Some(transcript) = hook.transcript_path.filter(|_| hook.agent_id.is_none()) else { return Ok(()) };
        let known = self.read::<Whereabouts>();
        let same = known.clone().filter(|known| known.bookmark.transcript == transcript);
        let window = hook.context_window.and_then(|window| window.context_window_size);
        let now = Whereabouts {
            history: hook.session_id,
            folder: Some(hook.cwd),
            context_window: window.or(known.as_ref().and_then(|known| known.context_window)),
            bookmark: same.map_or_else(|| Bookmark::at_end_of(transcript), |same| same.bookmark),
        };
        if known.as_ref() == Some(&now) { Ok(()) } else { self.write(&now) }
    }
}

impl Bookmark {
    pub fn at_end_of(transcript: PathBuf) -> Bookmark {
        Bookmark { offset: transcript.metadata().map_or(0, |about| about.len()), since: Time::now(), transcript }
    }

    /// Returns the next whole line, if there is one yet, and moves past it.
    pub fn next_line(&mut self, reader: &mut impl io::BufRead) -> Option<Vec<u8>> {
        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line).ok().filter(|_| line.ends_with(b"\n"))?;
        self.offset += line.len() as u64;
        Some(line)
    }

    /// Opens the transcript at the bookmark. Returns `None` unless there is something new.
    pub fn open(&mut self) -> Option<impl io::BufRead + use<>> {
        let length = self.transcript.metadata().ok()?.len();
        // A shorter file has been rewritten, and its content is not new.
        self.offset = self.offset.min(length);
        let mut file = (self.offset < length).then(|| fs::File::open(&self.transcript))?.ok()?;
        io::Seek::seek(&mut file, io::SeekFrom::Start(self.offset)).ok()?;
        Some(io::BufReader::new(file))
    }
}
