//! Builds an isolated tree's file system: an empty root, in which each of its places is mounted at its usual path.
//!
//! What is not mounted does not exist for the tree. So it cannot connect to a socket there or change a file's mode,
//! which Landlock alone allows on most kernels.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::fs::{FileTypeExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::Context;
use nix::errno::Errno;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};
use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{chdir, pivot_root};
use nix::{NixPath, libc};

use super::namespaces::Mappings;
use super::places::{Access, Places};

pub const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
/// The temporary folders. The tree gets empty ones, which are kept in memory and go with it.
pub const TEMPORARY: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
const LINKS: [(&str, &str); 5] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "fd/0"),
    ("/dev/stdout", "fd/1"),
    ("/dev/stderr", "fd/2"),
    ("/dev/ptmx", "pts/ptmx"),
];
const NOTHING: Option<&str> = None;

/// A copy of a file or a folder with its mounts, which is not attached anywhere yet.
struct Detached {
    mount: File,
    destination: PathBuf,
}

/// Replaces the root of the caller, which is alone in a new mount namespace and first in a new process namespace.
pub fn build(places: &Places, mappings: &Mappings, temporary_bytes: u64) -> anyhow::Result<()> {
    umask(Mode::from_bits_truncate(0o022));
    mount(NOTHING, "/", NOTHING, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NOTHING).context("cannot make mounts")?;
    let (mut copies, plugs) = (copy_places(places, mappings)?, plug_sockets(places)?);
    for device in DEVICES.iter().chain(&["/dev/tty"]).map(Path::new).filter(|device| device.exists()) {
        copies.push(Detached::of(device, device)?);
    }
    enter_empty_root().context("cannot make a root folder")?;
    let options = format!("size={temporary_bytes},mode=1777");
    TEMPORARY.iter().try_for_each(|folder| mount_new("tmpfs", folder, MsFlags::MS_NODEV, &options))?;
    mount_new("devpts", "/dev/pts", MsFlags::MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620")?;

    // All of these are made before anything is attached, so nothing is written to a real folder.
    let links = places.links.iter().map(|(link, target)| (link.as_path(), target.as_path()));
    for (link, target) in links.chain(LINKS.map(|(link, target)| (Path::new(link), Path::new(target)))) {
        // It fails where the tree has a folder of its own instead, as at `/var/tmp`.
        let _ = fs::create_dir_all(link.with_file_name("")).and_then(|()| symlink(target, link));
    }
    copies.iter().try_for_each(Detached::make_mount_point)?;
    copies.iter().try_for_each(Detached::attach)?;
    // A socket may have gone in the meantime.
    plugs.iter().for_each(|plug| drop(plug.attach()));
    Ok(())
}

fn copy_places(places: &Places, mappings: &Mappings) -> anyhow::Result<Vec<Detached>> {
    let mut copies: Vec<(Detached, Access)> = Vec::new();
    for (place, access) in places.real.iter().filter(|(_, access)| *access != Access::List) {
        if copies.iter().any(|(outer, wider)| place.starts_with(&outer.destination) && *wider == Access::Write) {
            continue;
        }
        let is_writable = matches!(access, Access::Write | Access::WritePlainly);
        let copy = match Detached::of(place, place) {
            Err(_) if !is_writable => continue,
            copy => copy?,
        };
        let read_only = if is_writable { 0 } else { libc::MOUNT_ATTR_RDONLY };
        copy.change(libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV | read_only, 0)?;
        if let Some(mapping) = mappings.for_files_of(&copy.mount.metadata()?).filter(|_| *access != Access::System) {
            let mapped = copy.change(libc::MOUNT_ATTR_IDMAP, mapping.as_raw_fd());
            // Without the mapping, most files can still be read.
            if is_writable {
                mapped.context("as root, wecrew needs a file system with ID-mapped mounts, such as ext4 or XFS")?;
            }
        }
        copies.push((copy, *access));
    }
    Ok(copies.into_iter().map(|(copy, _)| copy).collect())
}

/// Returns something to cover each socket that lies among the system's folders, such as a database's in `/opt`.
fn plug_sockets(places: &Places) -> anyhow::Result<Vec<Detached>> {
    let is_in = |socket: &Path, wanted: [Access; 2]| {
        places.real.iter().any(|(place, access)| wanted.contains(access) && socket.starts_with(place))
    };
    let is_exposed = |socket: &&PathBuf| {
        is_in(socket, [Access::System, Access::Read])
            && !is_in(socket, [Access::Write, Access::Connect])
            && socket.metadata().is_ok_and(|about| about.file_type().is_socket())
    };
    sockets_in_use().iter().filter(is_exposed).map(|socket| Detached::of("/dev/null".as_ref(), socket)).collect()
}

/// Returns the real paths of the Unix sockets in the caller's network.
fn sockets_in_use() -> BTreeSet<PathBuf> {
    let table = fs::read("/proc/self/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let named: BTreeSet<_> = table.lines().filter_map(|line| Some(&line[line.find(" /")? + 1..])).collect();
    named.into_iter().filter_map(|path| Path::new(path).canonicalize().ok()).collect()
}

fn enter_empty_root() -> anyhow::Result<()> {
    // Any folder that is sure to exist would do, as the places have been copied.
    mount_new("tmpfs", "/dev", MsFlags::MS_NODEV, "size=8m,mode=755")?;
    chdir("/dev")?;
    // The kernel allows this only while the old one can be seen.
    mount_new("proc", "proc", MsFlags::MS_NODEV | MsFlags::MS_NOEXEC, "")?;
    pivot_root(".", ".")?;
    umount2(".", MntFlags::MNT_DETACH)?;
    Ok(chdir("/")?)
}

fn mount_new(kind: &str, folder: &str, flags: MsFlags, options: &str) -> anyhow::Result<()> {
    fs::create_dir_all(folder)?;
    let mounted = mount(Some(kind), folder, Some(kind), flags | MsFlags::MS_NOSUID, Some(options));
    mounted.with_context(|| format!("cannot mount {kind}"))
}

impl Detached {
    /// Copies the mount of `source`. No link is followed: the path was real when the daemon chose it, and another agent
    /// may have changed it since.
    fn of(source: &Path, destination: &Path) -> anyhow::Result<Detached> {
        let how = OpenHow::new().flags(OFlag::O_PATH | OFlag::O_CLOEXEC).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
        let copy = openat2(AT_FDCWD, source, how).and_then(|source| {
            let flags = libc::OPEN_TREE_CLONE | (libc::O_CLOEXEC | libc::AT_RECURSIVE | libc::AT_EMPTY_PATH) as u32;
            // SAFETY: the arguments outlive the call.
            Errno::result(unsafe { libc::syscall(libc::SYS_open_tree, source.as_raw_fd(), c"".as_ptr(), flags) })
        });
        let copy = copy.with_context(|| format!("cannot mount {}", source.display()))?;
        // SAFETY: the call returned a new descriptor, which nothing else owns.
        Ok(Detached { mount: unsafe { OwnedFd::from_raw_fd(copy as RawFd) }.into(), destination: destination.into() })
    }

    fn change(&self, attr_set: u64, user_namespace: RawFd) -> anyhow::Result<()> {
        let change = libc::mount_attr { attr_set, attr_clr: 0, propagation: 0, userns_fd: user_namespace as u64 };
        let (mount, flags) = (self.mount.as_raw_fd(), libc::AT_RECURSIVE | libc::AT_EMPTY_PATH);
        // SAFETY: the arguments outlive the call, and the size is that of `change`.
        let outcome = unsafe {
            libc::syscall(libc::SYS_mount_setattr, mount, c"".as_ptr(), flags, &raw const change, size_of_val(&change))
        };
        Errno::result(outcome).map(drop).with_context(|| self.failure())
    }

    fn make_mount_point(&self) -> anyhow::Result<()> {
        let made = match self.mount.metadata()?.is_dir() {
            true => fs::create_dir_all(&self.destination),
            false => {
                fs::create_dir_all(self.destination.with_file_name("")).and_then(|()| fs::write(&self.destination, ""))
            }
        };
        made.with_context(|| self.failure())
    }

    fn attach(&self) -> anyhow::Result<()> {
        let (mount, flags) = (self.mount.as_raw_fd(), libc::MOVE_MOUNT_F_EMPTY_PATH);
        // SAFETY: the arguments outlive the call.
        let outcome = self.destination.with_nix_path(|to| unsafe {
            libc::syscall(libc::SYS_move_mount, mount, c"".as_ptr(), libc::AT_FDCWD, to.as_ptr(), flags)
        });
        outcome.and_then(Errno::result).map(drop).with_context(|| self.failure())
    }

    fn failure(&self) -> String {
        format!("cannot mount {}", self.destination.display())
    }
}
