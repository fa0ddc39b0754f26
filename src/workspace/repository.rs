//! Runs git in a project's own repository, in such a way that git runs none of the project's programs.
//!
//! Hooks, the file system monitor and the network are always off, and filters are off for the commands that could run
//! one. For a crew other than the owner's, git is confined as well. Every call blocks.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;

use super::checkpoint::{Error, Result};
use crate::base::model::Head;
use crate::base::paths::user_home;
use crate::base::process::{Confinement, SpawnError, Spec, Supervisor};

const HARMLESS: [&str; 9] = [
    "--no-optional-locks",
    "-c",
    "core.fsmonitor=false",
    "-c",
    "core.hooksPath=/dev/null",
    "-c",
    "log.showSignature=false",
    "-c",
    "submodule.recurse=false",
];
const OFFLINE: [(&str, &str); 3] = [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none"), ("LC_ALL", "C")];
/// The variables that would lead git to another repository than the folder's.
const MISLEADING: [&str; 5] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"];
/// The time limit of a confined git, whose repository may have been made to hang it.
const PATIENCE: Duration = Duration::from_secs(60);
const MOST_OUTPUT_BYTES: u64 = 64 << 20;
const LARGEST_SETTINGS_FILE: u64 = 1 << 20;

/// How git is run for a crew: plainly for the owner, and confined for anybody else.
#[derive(Clone, Default)]
pub struct Git(Option<Arc<(Arc<Supervisor>, Confinement, Handle)>>);

/// A project's repository, by the top folder of its working tree.
#[derive(Clone)]
pub struct Repository {
    pub top: PathBuf,
    git: Git,
    variables: Vec<(OsString, OsString)>,
}

/// Returns the top folder of the repository that a folder is in. One of dotfiles, which holds the user's home or
/// wecrew's, does not count for the folders beneath it.
pub fn top_of<'a>(folder: &'a Path, wecrew_home: &Path) -> Option<&'a Path> {
    let user_home = user_home();
    let is_within_reach = |above: &&Path| *above == folder || *above != wecrew_home && !user_home.starts_with(above);
    folder.ancestors().take_while(is_within_reach).find(|above| is_top(above))
}

/// Whether a folder is the top of a repository. Codex's sandbox leaves empty `.git` folders behind, which are none.
pub fn is_top(folder: &Path) -> bool {
    folder.join(".git").is_file() || folder.join(".git/HEAD").exists()
}

impl Git {
    pub fn confined(supervisor: Arc<Supervisor>, confinement: Confinement) -> Git {
        Git(Some(Arc::new((supervisor, confinement, Handle::current()))))
    }

    pub fn at(&self, top: &Path) -> Repository {
        Repository { top: top.to_owned(), git: self.clone(), variables: Vec::new() }
    }

    pub fn is_confined(&self) -> bool {
        self.0.is_some()
    }

    /// Whether git may read what is at this path, so that we may too.
    pub fn may_read(&self, path: &Path) -> bool {
        self.0.as_ref().is_none_or(|confined| path.canonicalize().is_ok_and(|real| confined.1.shows(&real)))
    }

    /// Reads one of a project's settings files. One that is missing, or out of git's reach, counts as empty.
    pub fn read_settings(&self, path: &Path) -> Vec<u8> {
        let mut bytes = Vec::new();
        let file =
            self.may_read(path).then(|| File::options().read(true).custom_flags(nix::libc::O_NONBLOCK).open(path));
        if let Some(Ok(file)) = file {
            let _ = file.take(LARGEST_SETTINGS_FILE).read_to_end(&mut bytes);
        }
        bytes
    }
}

impl Repository {
    pub fn with_variable(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Repository {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Switches off every filter that the settings define. Any command that may look at files' contents needs this.
    pub fn without_filters(self) -> Repository {
        let names = self.run(["config", "-z", "--name-only", "--get-regexp", r"^filter\."]).unwrap_or_default();
        let names: Vec<_> = names.split(|byte| *byte == 0).filter(|name| !name.is_empty()).collect();
        let counted = self.with_variable("GIT_CONFIG_COUNT", names.len().to_string());
        names.into_iter().enumerate().fold(counted, |repository, (at, name)| {
            let repository = repository.with_variable(format!("GIT_CONFIG_KEY_{at}"), OsStr::from_bytes(name));
            repository.with_variable(format!("GIT_CONFIG_VALUE_{at}"), "")
        })
    }

    /// Returns what is checked out, unless there is no commit yet.
    pub fn head(&self) -> Option<Head> {
        let text = self.text(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"]).ok()?;
        let mut lines = text.lines();
        Some(Head {
            commit: lines.next()?.to_owned(),
            branch: lines.next()?.strip_prefix("refs/heads/").map(str::to_owned),
        })
    }

    pub fn commit_of(&self, name: &str) -> Option<String> {
        self.text(["rev-parse", "-q", "--verify", &format!("{name}^{{commit}}")]).ok()
    }

    pub fn is_ancestor(&self, earlier: &str, later: &str) -> bool {
        self.run(["merge-base", "--is-ancestor", earlier, later]).is_ok()
    }

    /// Returns where git keeps one of its own files, such as `index`.
    pub fn path_of(&self, name: &str) -> Result<PathBuf> {
        Ok(self.top.join(OsStr::from_bytes(self.run(["rev-parse", "--git-path", name])?.trim_ascii_end())))
    }

    pub fn text(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        Ok(String::from_utf8_lossy(self.run(arguments)?.trim_ascii_end()).into_owned())
    }

    pub fn run(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<u8>> {
        self.feed(arguments, &[])
    }

    /// Runs git with this input, and returns its output.
    pub fn feed(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>, input: &[u8]) -> Result<Vec<u8>> {
        // Files take the place of pipes, so that neither side can wait for the other.
        let (mut stdin, mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        stdin.write_all(input).and_then(|()| stdin.rewind())?;
        let own = arguments.into_iter().map(|word| word.as_ref().to_owned());
        let spec = Spec {
            args: HARMLESS.map(OsString::from).into_iter().chain(own).collect(),
            env: OFFLINE
                .iter()
                .map(|(name, value)| (name.into(), value.into()))
                .chain(self.variables.clone())
                .collect(),
            cwd: Some(self.top.clone()),
            stdin: Stdio::from(stdin),
            stdout: Stdio::from(stdout.try_clone()?),
            stderr: Stdio::from(stderr.try_clone()?),
            ..Spec::new("git")
        };
        let succeeded = match self.git.0.as_deref() {
            Some((supervisor, confinement, runtime)) => {
                runtime.block_on(run_confined(spec, supervisor, confinement))?
            }
            None => run_plainly(spec)?,
        };
        let (file, mut bytes) = (if succeeded { &mut stdout } else { &mut stderr }, Vec::new());
        file.rewind().and_then(|()| file.take(MOST_OUTPUT_BYTES).read_to_end(&mut bytes))?;
        if succeeded { Ok(bytes) } else { Err(Error::of_git(&bytes)) }
    }
}

fn run_plainly(Spec { program, args, env, cwd, stdin, stdout, stderr, .. }: Spec) -> Result<bool> {
    let mut command = Command::new(program);
    for name in MISLEADING {
        command.env_remove(name);
    }
    command.arg("-C").arg(cwd.unwrap_or_default()).args(args).envs(env).stdin(stdin).stdout(stdout).stderr(stderr);
    Ok(command.status().map_err(Error::of_spawning)?.success())
}

async fn run_confined(mut spec: Spec, supervisor: &Arc<Supervisor>, confinement: &Confinement) -> Result<bool> {
    spec.confinement = Some(confinement.clone());
    spec.env.push(("GIT_CONFIG_GLOBAL".into(), "/dev/null".into()));
    match supervisor.capture(spec, PATIENCE, 0).await {
        Ok(ran) => ran.status.map(|status| status.success()).ok_or(Error::TooSlow),
        Err(SpawnError::NotFound(_)) => Err(Error::NoGit),
        Err(error) => Err(io::Error::other(error).into()),
    }
}
