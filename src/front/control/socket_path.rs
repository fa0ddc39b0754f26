//! Shortens the path of a socket, which may have only 104 bytes on macOS and 108 on Linux.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

const LONGEST: usize = 100;

/// A path to a socket that is short enough. It leads there for as long as this value lives.
pub struct SocketPath {
    pub path: PathBuf,
    _descriptor: Option<OwnedFd>,
    _link: Option<TempDir>,
}

impl SocketPath {
    pub fn to(socket: PathBuf) -> io::Result<SocketPath> {
        match (socket.parent(), socket.file_name()) {
            (Some(folder), Some(name)) if socket.as_os_str().len() > LONGEST => match open(folder)? {
                Some(descriptor) => {
                    let path = Path::new("/proc/self/fd").join(descriptor.as_raw_fd().to_string()).join(name);
                    Ok(SocketPath { path, _descriptor: Some(descriptor), _link: None })
                }
                None => SocketPath::by_link(folder, name.as_ref()),
            },
            _ => Ok(SocketPath { path: socket, _descriptor: None, _link: None }),
        }
    }

    /// Goes through a link in a private folder under `/tmp`. `TMPDIR` will not do, as it may be long too.
    fn by_link(folder: &Path, name: &Path) -> io::Result<SocketPath> {
        let private = tempfile::tempdir_in("/tmp")?;
        let link = private.path().join("home");
        std::os::unix::fs::symlink(folder, &link)?;
        Ok(SocketPath { path: link.join(name), _descriptor: None, _link: Some(private) })
    }
}

/// Opens a folder to be named through `/proc`. It is not opened for reading, which a guest's hook may not do.
#[cfg(target_os = "linux")]
fn open(folder: &Path) -> io::Result<Option<OwnedFd>> {
    use nix::fcntl::OFlag;
    Ok(Some(nix::fcntl::open(folder, OFlag::O_PATH | OFlag::O_CLOEXEC, nix::sys::stat::Mode::empty())?))
}

#[cfg(not(target_os = "linux"))]
fn open(_: &Path) -> io::Result<Option<OwnedFd>> {
    Ok(None)
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::{UnixListener, UnixStream};

    use super::*;

    #[test]
    fn a_link_reaches_a_socket_with_a_long_path_and_leaves_nothing_behind() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("很长的名字".repeat(10));
        std::fs::create_dir(&folder).unwrap();
        let short = || SocketPath::by_link(&folder, "control.sock".as_ref()).unwrap();
        let _listener = UnixListener::bind(&short().path).unwrap();
        let used = short();
        UnixStream::connect(&used.path).unwrap();
        let path = { used }.path;
        assert!(!path.exists() && folder.join("control.sock").exists());
    }
}
