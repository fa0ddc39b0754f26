//! Takes a survey: a snapshot of a workspace's files at one moment.

use std::collections::BTreeMap;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use cap_std::fs::Dir;

use super::{Workspace, blocking, git};
use crate::base::paths::user_home;
use crate::base::redact::credential_files::holds_credentials;
use crate::workspace::outbox;

const MOST_FILES: usize = 50_000;
pub const LARGEST_TEXT: u64 = 512 << 10;
const MOST_BYTES_HELD: u64 = 8 << 20;
/// The most repositories for which git is started. Further ones are taken for plain folders.
const MOST_REPOSITORIES: usize = 16;
/// What git would most likely be told to ignore, besides hidden folders.
const GENERATED: [&str; 9] =
    ["node_modules", "target", "build", "dist", "venv", "__pycache__", "coverage", "Pods", "DerivedData"];

/// The files of a workspace at one moment, by their paths from it.
#[derive(Default)]
pub struct Survey(pub BTreeMap<PathBuf, File>);

/// One file in a survey: its stamp, and where its contents of that time can be had.
pub struct File {
    pub stamp: Stamp,
    pub text: Text,
}

/// A file's inode, size and modification time. Writing to the file changes it; moving the file does not.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    inode: u64,
    pub size: u64,
    modified: SystemTime,
}

/// Where a file's contents at the time of the survey can be had.
pub enum Text {
    Object {
        repository: Arc<Path>,
        id: String,
    },
    Held(Vec<u8>),
    Nowhere,
    /// It was written after the turn began, but before the survey came to it.
    Overtaken,
}

impl Survey {
    pub async fn of(workspace: &Workspace, deadline: Instant) -> Option<Survey> {
        let (mut survey, mut folders, mut repositories) = (Survey::default(), vec![PathBuf::new()], 0);
        while !folders.is_empty() {
            let place = workspace.clone();
            let asks_git = workspace.supervisor.is_some() && repositories < MOST_REPOSITORIES;
            let repository;
            (survey, folders, repository) = blocking(move || {
                let repository = survey.walk(&place, &mut folders, asks_git, deadline)?;
                Some((survey, folders, repository))
            })
            .await??;
            let Some(folder) = repository else { break };

            repositories += 1;
            // A folder that its repository ignores altogether is a plain one.
            let listed = git::files(workspace, &folder).await.filter(|files| !files.is_empty());
            let place = workspace.clone();
            (survey, folders) = blocking(move || {
                let repository: Arc<Path> = folder.as_path().into();
                let Some(listed) = listed else {
                    return survey.list(&place, &folder, &mut folders, deadline).map(|()| (survey, folders));
                };
                for (path, id) in listed {
                    let text = id.map_or(Text::Nowhere, |id| Text::Object { repository: repository.clone(), id });
                    folders.extend(survey.add(&place, path, text, deadline)?.filter(|inner| *inner != folder));
                }
                Some((survey, folders))
            })
            .await??;
        }
        Some(survey)
    }

    /// Goes through plain folders until it meets a repository, which it returns.
    fn walk(
        &mut self,
        workspace: &Workspace,
        folders: &mut Vec<PathBuf>,
        asks_git: bool,
        deadline: Instant,
    ) -> Option<Option<PathBuf>> {
        while let Some(folder) = folders.pop() {
            let levels = if folder.as_os_str().is_empty() { usize::MAX } else { 1 };
            if asks_git
                && workspace.root.join(&folder).ancestors().take(levels).any(|above| above.join(".git").exists())
            {
                return Some(Some(folder));
            }
            self.list(workspace, &folder, folders, deadline)?;
        }
        Some(None)
    }

    fn list(
        &mut self,
        workspace: &Workspace,
        folder: &Path,
        folders: &mut Vec<PathBuf>,
        deadline: Instant,
    ) -> Option<()> {
        for entry in workspace.root.join(folder).read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let matters = name == ".github" || !name.starts_with('.') && !GENERATED.contains(&&*name);
            folders.extend(
                self.add(workspace, folder.join(entry.file_name()), Text::Nowhere, deadline)?.filter(|_| matters),
            );
        }
        Some(())
    }

    /// Records a file, or returns the path if it is a folder. Returns `None` once the workspace has proved too large.
    fn add(&mut self, workspace: &Workspace, path: PathBuf, text: Text, deadline: Instant) -> Option<Option<PathBuf>> {
        if self.0.len() >= MOST_FILES || Instant::now() > deadline {
            tracing::info!("{} is too large to watch for changes", workspace.root.display());
            return None;
        }
        let whole = workspace.root.join(&path);
        let is_ours = whole.starts_with(&workspace.home) && !workspace.root.starts_with(&workspace.home);
        match whole.symlink_metadata() {
            _ if is_ours || outbox::holds(&workspace.root, &path) => {}
            Ok(about) if about.is_dir() => return Some(Some(path)),
            Ok(about) => self.0.extend(Stamp::of(&about).map(|stamp| (path, File { stamp, text }))),
            Err(_) => {}
        }
        Some(None)
    }

    /// Reads into memory the texts that git lacks, beginning with the files that were changed last. It blocks.
    pub fn with_texts(mut self, workspace: &Workspace, began: SystemTime, deadline: Instant) -> Survey {
        let mut lacking: Vec<_> = self.0.iter_mut().collect();
        lacking.sort_by_key(|(_, file)| std::cmp::Reverse(file.stamp.modified));
        let (reader, now, mut room) = (Reader::new(workspace), SystemTime::now(), MOST_BYTES_HELD);
        for (path, file) in lacking {
            if (began..=now).contains(&file.stamp.modified) {
                file.text = Text::Overtaken;
            } else if matches!(file.text, Text::Nowhere)
                && file.stamp.size <= room
                && Instant::now() < deadline
                && let Some(bytes) = reader.read(path, file.stamp)
            {
                room -= file.stamp.size;
                file.text = Text::Held(bytes);
            }
        }
        self
    }
}

impl Stamp {
    /// Returns the stamp of an ordinary file. Nothing else has one.
    pub fn of(about: &std::fs::Metadata) -> Option<Stamp> {
        let modified = about.modified().ok().filter(|_| about.is_file())?;
        Some(Stamp { inode: about.ino(), size: about.len(), modified })
    }
}

/// Reads files beneath the workspace. It follows no link out of it, and reads no credentials.
pub struct Reader {
    root: PathBuf,
    folder: Option<Dir>,
    user_home: PathBuf,
}

impl Reader {
    pub fn new(workspace: &Workspace) -> Reader {
        let folder = Dir::open_ambient_dir(&workspace.root, cap_std::ambient_authority()).ok();
        Reader { root: workspace.root.clone(), folder, user_home: user_home() }
    }

    pub fn is_secret(&self, path: &Path) -> bool {
        holds_credentials(&self.root.join(path), &self.user_home)
    }

    pub fn read(&self, path: &Path, stamp: Stamp) -> Option<Vec<u8>> {
        if stamp.size > LARGEST_TEXT || self.is_secret(path) {
            return None;
        }
        let mut bytes = Vec::new();
        self.folder.as_ref()?.open(path).ok()?.take(LARGEST_TEXT).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}
