//! Records a turn's tool calls: when each ran, and how the files that it names looked just before and after.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cap_std::fs::Metadata;

use crate::base::model::{FileType, Time, ToolEffect, ToolUse};
use crate::base::paths::{expand_tilde, without_dots};
use crate::store::PastCall;
use crate::workspace::checkpoint::Stamp;

/// The most calls that are recorded. What later ones change is taken for someone else's.
const MOST_CALLS: usize = 5000;
/// How many of one command's words are taken for paths.
const MOST_WORDS: usize = 200;
const MOST_COMMAND_BYTES: usize = 16 << 10;
/// How long before we heard of it a call that did not wait for permission may have begun.
const LATEST_NEWS: Duration = Duration::from_secs(2);
/// How long before it was stored a call may have begun.
pub const STORING: Duration = Duration::from_millis(300);

/// A counter that rises at each look at files. It orders a look and a call's start or end exactly; the clock cannot.
pub type Step = usize;

/// The record of one turn's tool calls, and of the states that the files they name were seen in.
#[derive(Clone)]
pub struct Calls {
    pub(super) root: PathBuf,
    pub(super) began: Time,
    /// When the turn's processes ended, if the daemon did not see that.
    pub(super) died_at: Option<Time>,
    /// Nobody reports when the calls end.
    pub(super) lacks_ends: bool,
    step: Step,
    pub(super) all: Vec<Call>,
    /// The states that each named file was seen in, oldest first.
    pub(super) sightings: HashMap<PathBuf, Vec<Sighting>>,
}

/// One tool call: what it may write, and when it ran.
#[derive(Clone)]
pub struct Call {
    /// The agent's id for it.
    pub key: String,
    pub reach: Reach,
    pub began: (Step, Time),
    pub ended: Option<(Step, Time)>,
    /// The names of all the files that it writes, if its command shows that. Their folders may be mistaken.
    only_names: Option<BTreeSet<OsString>>,
    is_permitted: bool,
    is_reported: bool,
}

/// The files that a call may write.
#[derive(Clone, Default)]
pub struct Reach {
    /// The files that it names, by their paths from the workspace.
    pub named: BTreeSet<PathBuf>,
    /// It runs a program, which may write any other too.
    pub is_open: bool,
    /// It writes somewhere, if only outside the workspace.
    pub writes: bool,
}

/// One state that a file was seen in, with the first and the last step at which it was seen so.
#[derive(Clone, Copy)]
pub struct Sighting {
    /// The file's stamp, or `None` if there was no such file.
    pub stamp: Option<Stamp>,
    /// The earliest and the latest time at which it can have come to be so.
    pub changed: (Time, Time),
    pub first: Step,
    pub last: Step,
}

impl Calls {
    pub(super) fn new(root: PathBuf) -> Calls {
        Calls {
            root,
            began: Time::now(),
            died_at: None,
            lacks_ends: false,
            step: 0,
            all: Vec::new(),
            sightings: HashMap::new(),
        }
    }

    /// Takes up the calls that an earlier daemon stored. It knows only their times, and not how the files looked.
    pub(super) fn restore(&mut self, began: Time, past: Vec<PastCall>, died_at: Option<Time>) {
        let last_heard = past.iter().map(|call| call.ended.unwrap_or(call.began)).max();
        (self.began, self.died_at) = (began, died_at.map(|died_at| died_at.max(last_heard.unwrap_or(began))));
        self.all.extend(past.into_iter().take(MOST_CALLS).map(|PastCall { key, effects, began, ended, .. }| Call {
            key,
            reach: Reach::of(&effects, &self.root, &self.root),
            began: (0, began - STORING),
            ended: ended.map(|at| (Step::MAX, at)),
            only_names: None,
            is_permitted: true,
            is_reported: false,
        }));
    }

    /// Lists the files that a call names and that are there, each with its stamp.
    pub(super) fn files_named_by(&self, call: &ToolUse) -> Vec<(PathBuf, Stamp)> {
        let stamp_of = |path: &Path| Sighting::of(&self.root, path, self.began, self.step).stamp;
        let named = Reach::of(&call.effects, &self.root, &self.root).named.into_iter();
        named
            .filter_map(|path| stamp_of(&path).filter(|stamp| stamp.is(FileType::File)).map(|stamp| (path, stamp)))
            .collect()
    }

    pub(super) fn may_have_written(&self) -> bool {
        self.all.iter().any(|call| call.reach.writes)
    }

    /// Notes a call that waits for permission, and so has not yet written anything.
    pub fn note_request(&mut self, call: &ToolUse) {
        let at = self.all.iter().rposition(|known| known.key == call.id && known.ended.is_none());
        let Some(at) = self.note(at, call) else { return };
        // Some providers give every call the same id.
        self.all[at].only_names = None;
        if !std::mem::replace(&mut self.all[at].is_permitted, true) {
            self.all[at].began = (self.step, Time::now());
        }
    }

    /// Notes that the call which has just asked writes no files but these.
    pub fn narrow(&mut self, key: &str, files: &[PathBuf]) {
        if let Some(call) = self.all.iter_mut().rfind(|known| known.key == key) {
            call.only_names = Some(files.iter().filter_map(|file| Some(file.file_name()?.to_owned())).collect());
        }
    }

    /// Notes a call that the agent says it has begun.
    pub fn note_start(&mut self, call: &ToolUse) {
        let at = self.all.iter().rposition(|known| known.key == call.id && !known.is_reported);
        let Some(at) = self.note(at, call) else { return };
        (self.all[at].is_reported, self.all[at].ended) = (true, None);
    }

    /// Notes that a call has ended. One that asked but was never reported, such as a subagent's, ends
    /// with the last one that was.
    pub fn note_end(&mut self, key: &str) {
        self.look();
        let end = Some((self.step, Time::now()));
        let is_last = self.all.iter().all(|call| call.ended.is_some() || !call.is_reported || call.key == key);
        for call in self.all.iter_mut().filter(|call| call.ended.is_none() && (is_last || call.key == key)) {
            call.ended = end;
        }
    }

    /// Looks at the files that the open calls name. After a wait for a person, this finds what was edited meanwhile.
    pub fn look(&mut self) {
        self.step += 1;
        for path in self.all.iter().filter(|call| call.ended.is_none()).flat_map(|call| &call.reach.named) {
            let (now, seen) =
                (Sighting::of(&self.root, path, self.began, self.step), self.sightings.entry(path.clone()));
            let seen = seen.or_default();
            match seen.last_mut() {
                Some(last) if last.stamp == now.stamp => last.last = self.step,
                _ => seen.push(now),
            }
        }
    }

    fn note(&mut self, known: Option<usize>, call: &ToolUse) -> Option<usize> {
        if known.is_none() {
            (self.all.len() < MOST_CALLS).then_some(())?;
            let (key, began) = (call.id.clone(), (0, Time::now() - LATEST_NEWS));
            self.all.push(Call {
                key,
                reach: Reach::default(),
                began,
                ended: None,
                only_names: None,
                is_permitted: false,
                is_reported: false,
            });
        }
        let (at, more) = (known.unwrap_or(self.all.len() - 1), Reach::of(&call.effects, &self.root, &self.root));
        self.all[at].reach.named.extend(more.named);
        self.all[at].reach.is_open |= more.is_open;
        self.all[at].reach.writes |= more.writes;
        self.look();
        Some(at)
    }
}

impl Call {
    /// Whether it may write this file without naming it.
    pub fn may_write(&self, path: &Path) -> bool {
        let is_among = |names: &BTreeSet<OsString>| path.file_name().is_some_and(|name| names.contains(name));
        self.reach.is_open && self.only_names.as_ref().is_none_or(is_among)
    }

    /// Whether it names this file, and does not just read it.
    pub fn names(&self, path: &Path) -> bool {
        self.reach.named.contains(path) && (self.only_names.is_none() || self.may_write(path))
    }
}

impl Reach {
    /// Returns what a call that runs in `folder` may write beneath `root`.
    pub fn of(effects: &[ToolEffect], folder: &Path, root: &Path) -> Reach {
        let (mut paths, mut is_open) = (Vec::new(), false);
        for effect in effects {
            match effect {
                ToolEffect::Write(path) | ToolEffect::Delete(path) => {
                    let path = folder.join(expand_tilde(path));
                    is_open |= path.is_dir() || path.to_string_lossy().contains('*');
                    paths.push(path.canonicalize().unwrap_or(path));
                }
                ToolEffect::Shell { command, cwd } => {
                    let folder = folder.join(expand_tilde(cwd.as_deref().unwrap_or(Path::new(""))));
                    paths.extend(words(command).iter().map(|word| folder.join(expand_tilde(word.as_ref()))));
                    is_open = true;
                }
                ToolEffect::Code { source, .. } | ToolEffect::Typed(source) => {
                    paths.extend(words(source).iter().map(|word| folder.join(word)));
                    is_open = true;
                }
                ToolEffect::Delegate | ToolEffect::Mcp { .. } | ToolEffect::Unknown | ToolEffect::Escalate(_) => {
                    is_open = true
                }
                ToolEffect::Read(_) | ToolEffect::Fetch(_) | ToolEffect::Publish(_) => {}
            }
        }
        let roots = [root.to_owned(), root.canonicalize().unwrap_or_else(|_| root.to_owned())];
        let within = |path: PathBuf| roots.iter().find_map(|root| path.strip_prefix(root).ok().map(Path::to_owned));
        let named = paths.iter().map(|path| without_dots(path)).filter_map(within).collect();
        Reach { named, is_open, writes: is_open || !paths.is_empty() }
    }
}

impl Sighting {
    /// Looks at a file. One that has gone, or moved with its folder, takes its time from the nearest changed folder.
    pub fn of(root: &Path, path: &Path, since: Time, step: Step) -> Sighting {
        let span = |stamp: Stamp| (stamp.changed, stamp.changed_by());
        let about =
            |path| Some(Stamp::of(&Metadata::from_just_metadata(root.join::<&Path>(path).symlink_metadata().ok()?)));
        let spans = || path.ancestors().filter_map(about).map(span);
        // What is saved just after `since` can bear a time from just before it.
        let changed = spans().find(|(_, latest)| *latest > since).or_else(|| spans().next());
        let stamp = about(path);
        Sighting { stamp, changed: changed.unwrap_or_default(), first: step, last: step }
    }
}

/// Returns the words of a command that may be paths. One in quotes may have spaces.
fn words(text: &str) -> Vec<String> {
    let text = &text[..text.floor_char_boundary(MOST_COMMAND_BYTES)];
    let bare = text.split(|letter: char| letter.is_whitespace() || ";&|<>()'\"`=,".contains(letter));
    let quoted = ['"', '\''].into_iter().flat_map(|quote| text.split(quote).skip(1).step_by(2).take(MOST_WORDS));
    bare.filter(|word| !word.is_empty()).take(MOST_WORDS).chain(quoted).map(str::to_owned).collect()
}
