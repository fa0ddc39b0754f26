//! A bare git repository of wecrew's own, which holds one crew's checkpoints.
//!
//! git is only ever handed bytes, and never sees a workspace or anybody's settings. So no filter, hook or conversion of
//! line endings can come between a file and its copy. Every call blocks.

use std::fs;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};
use sha1::{Digest, Sha1};

use super::{Error, Result};
use crate::base::model::{FileEdit, FileType, ObjectId, Resolution, Time, Version};

pub const REFERENCES: &str = "refs/checkpoints";
/// Each import is one synced pack, made quickly. Names that only other systems forbid are allowed.
const SETTINGS: [&str; 6] = [
    "fastimport.unpackLimit=0",
    "core.compression=1",
    "core.fsync=committed,pack-metadata,reference",
    "core.protectNTFS=false",
    "core.protectHFS=false",
    "core.hooksPath=/dev/null",
];

/// One crew's object store.
pub struct Objects {
    pub(super) folder: PathBuf,
    /// Pruning holds it for writing, as an import relies on the objects that are there already.
    in_use: RwLock<()>,
    creating: Mutex<()>,
    /// The bytes that have been imported since the last pruning.
    pub(super) growth: AtomicU64,
}

/// A commit in the store, with its tree.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Commit {
    pub id: ObjectId,
    /// Absent if the commit has no files.
    pub tree: Option<ObjectId>,
}

/// Blobs on their way into the store. They are kept only if `commit` follows.
pub struct Import<'a> {
    objects: &'a Objects,
    process: Option<(Process, BufWriter<ChildStdin>)>,
}

/// A reader of blobs, which asks one git process for all of them.
pub struct Blobs<'a> {
    objects: &'a Objects,
    process: Option<(Process, ChildStdin, BufReader<ChildStdout>)>,
}

/// A git process that is ended when it is dropped. It also ends by itself when its input closes.
struct Process(Child);

/// Returns the name that git gives a blob with these bytes.
pub fn id_of(bytes: &[u8]) -> ObjectId {
    ObjectId(Sha1::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize().into())
}

/// Reads one answer of `git cat-file --batch`. It is `None` for an object that is missing.
pub fn read_batched(output: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut heading = Vec::new();
    output.read_until(b'\n', &mut heading)?;
    let heading = String::from_utf8_lossy(&heading);
    let Some(size) = heading.split_whitespace().last().and_then(|size| size.parse::<u64>().ok()) else {
        return Ok(None);
    };
    let mut bytes = Vec::new();
    output.take(size).read_to_end(&mut bytes)?;
    output.read_exact(&mut [0]).map(|()| Some(bytes))
}

impl Objects {
    pub fn new(folder: PathBuf) -> Objects {
        Objects { folder, in_use: RwLock::default(), creating: Mutex::default(), growth: AtomicU64::default() }
    }

    /// Keeps pruning away until the guard is dropped.
    pub fn hold(&self) -> RwLockReadGuard<'_, ()> {
        self.in_use.read_recursive()
    }

    pub(super) fn hold_alone(&self) -> RwLockWriteGuard<'_, ()> {
        self.in_use.write()
    }

    pub fn import(&self) -> Import<'_> {
        Import { objects: self, process: None }
    }

    pub fn blobs(&self) -> Blobs<'_> {
        Blobs { objects: self, process: None }
    }

    /// Stores blobs that belong to no checkpoint, and returns a commit that keeps them.
    pub fn keep<'a>(&self, blobs: impl IntoIterator<Item = &'a [u8]>) -> Result<ObjectId> {
        let (_held, mut import, mut files) = (self.hold(), self.import(), Vec::new());
        for bytes in blobs {
            let version = Version { id: id_of(bytes), mode: FileType::File as u32 };
            import.add(bytes)?;
            files.push(FileEdit::new(version.id.to_string().into(), None, Some(version)));
        }
        Ok(import.commit(None, &files, "Merged files\n")?.id)
    }

    /// Merges two texts that come from `base`. Returns the result and whether it is clean, or `None` if they are no texts.
    /// With a `choice`, that side wins wherever lines conflict.
    pub fn merge_texts(
        &self,
        [ours, base, theirs]: [&[u8]; 3],
        labels: [&str; 2],
        choice: Option<Resolution>,
    ) -> Result<Option<(Vec<u8>, bool)>> {
        const MOST_CONFLICTS: i32 = 127;
        let folder = tempfile::tempdir_in(&self.folder)?;
        let mut command = self.command(&["merge-file", "-p", "-L", labels[0], "-L", "base", "-L", labels[1]]);
        command.args(choice.map(|choice| if choice == Resolution::Keep { "--ours" } else { "--theirs" }));
        for (name, bytes) in [("ours", ours), ("base", base), ("theirs", theirs)] {
            fs::write(folder.path().join(name), bytes)?;
            command.arg(folder.path().join(name));
        }
        let output = command.output().map_err(Error::of_spawning)?;
        let conflicts = output.status.code().filter(|count| *count <= MOST_CONFLICTS);
        Ok(conflicts.map(|count| (output.stdout, count == 0)))
    }

    pub(super) fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        finish(&mut self.command(arguments))
    }

    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        let inherited = std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH");
        command.env_clear().envs(inherited).env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_DIR", &self.folder);
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        command.current_dir("/").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    fn start(&self, arguments: &[&str]) -> Result<(Process, ChildStdin)> {
        self.create()?;
        let mut child = self.command(arguments).stdin(Stdio::piped()).spawn().map_err(Error::of_spawning)?;
        let input = child.stdin.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
        Ok((Process(child), input))
    }

    fn create(&self) -> Result<()> {
        let _alone = self.creating.lock();
        if !self.folder.join("objects/pack").is_dir() {
            fs::create_dir_all(&self.folder)?;
            finish(self.command(&["init", "-q", "--bare", "--template="]).env("GIT_DEFAULT_HASH", "sha1"))?;
        }
        Ok(())
    }
}

pub(super) fn finish(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().map_err(Error::of_spawning)?;
    if output.status.success() { Ok(output.stdout) } else { Err(Error::of_git(&output.stderr)) }
}

impl Import<'_> {
    pub fn add(&mut self, bytes: &[u8]) -> Result<()> {
        self.objects.growth.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        self.write(&[format!("blob\ndata {}\n", bytes.len()).as_bytes(), bytes])
    }

    /// Makes a commit of the tree `from` with these edits. It has no parent, so that older ones can be pruned.
    pub fn commit(mut self, from: Option<ObjectId>, edits: &[FileEdit], message: &str) -> Result<Commit> {
        let (name, seconds, length) = (uuid::Uuid::new_v4(), Time::now().0 / 1000, message.len());
        let mut script = format!(
            "commit {REFERENCES}/{name}\nmark :1\ncommitter wecrew <> {seconds} +0000\ndata {length}\n{message}"
        );
        script.extend(from.map(|tree| format!("M 040000 {tree} \"\"\n")));
        let blob = |version: Option<Version>| version.filter(|version| !version.is(FileType::Folder));
        let removed = edits.iter().filter(|edit| blob(edit.old).is_some() && blob(edit.new).is_none());
        script.extend(removed.map(|edit| format!("D {}\n", quoted(&edit.path))));
        for (edit, new) in edits.iter().filter_map(|edit| Some((edit, blob(edit.new)?))) {
            script += &format!("M {:o} {} {}\n", git_mode(new.mode), new.id, quoted(&edit.path));
        }
        self.write(&[script.as_bytes(), b"\nget-mark :1\nls :1 \"\"\ndone\n"])?;
        let output = self.end()?;
        // `COMMIT`, and then `040000 tree TREE` or `missing`.
        let mut ids = output.split_whitespace().filter_map(|word| ObjectId::try_from(word.to_owned()).ok());
        Ok(Commit { id: ids.next().ok_or_else(|| Error::of_git(output.as_bytes()))?, tree: ids.next() })
    }

    fn write(&mut self, parts: &[&[u8]]) -> Result<()> {
        let (_, input) = match &mut self.process {
            Some(process) => process,
            none => {
                let (process, input) = self.objects.start(&["fast-import", "--quiet", "--done", "--depth=0"])?;
                none.insert((process, BufWriter::with_capacity(64 << 10, input)))
            }
        };
        let written = parts.iter().try_for_each(|part| input.write_all(part));
        // What git said before it died tells more than a broken pipe does.
        written.or_else(|error| self.end().and(Err(error.into())))
    }

    fn end(&mut self) -> Result<String> {
        let Some((mut process, input)) = self.process.take() else { return Ok(String::new()) };
        drop(input);
        let child = &mut process.0;
        let output = child.stdout.take().map(io::read_to_string).transpose()?.unwrap_or_default();
        let errors = child.stderr.take().map(io::read_to_string).and_then(io::Result::ok).unwrap_or_default();
        if child.wait()?.success() { Ok(output) } else { Err(Error::of_git(errors.as_bytes())) }
    }
}

impl Blobs<'_> {
    pub fn read(&mut self, id: ObjectId) -> Result<Vec<u8>> {
        let (_, input, output) = match &mut self.process {
            Some(process) => process,
            none => {
                let (mut process, input) = self.objects.start(&["cat-file", "--batch"])?;
                let output = process.0.stdout.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?;
                none.insert((process, input, BufReader::new(output)))
            }
        };
        input.write_all(format!("{id}\n").as_bytes())?;
        let bytes = read_batched(output)?.filter(|bytes| id_of(bytes) == id);
        bytes.ok_or_else(|| Error::Failed(format!("the checkpoints lack the object {id}")))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// Returns the nearest mode that a git tree can hold.
pub fn git_mode(mode: u32) -> u32 {
    match FileType::of(mode) {
        FileType::File if mode & 0o100 == 0 => 0o100_644,
        FileType::File => 0o100_755,
        other => other as u32,
    }
}

fn quoted(path: &Path) -> String {
    let mut text = String::from('"');
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b' '..=b'~' if byte != b'"' && byte != b'\\' => text.push(byte.into()),
            _ => text += &format!("\\{byte:03o}"),
        }
    }
    text + "\""
}
