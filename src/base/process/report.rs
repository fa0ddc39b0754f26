//! A guardian's first message to the daemon, which says whether the child has started.
//!
//! It is an errno, 0 for success. A success may carry the gateway's listener, and a failure is followed by its reason.

use std::io::{self, IoSlice, IoSliceMut, Write};
use std::net::TcpListener;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};

use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
use tokio::io::{AsyncReadExt, Interest};

/// The flags for receiving the listener. On Linux, its descriptor is closed on exec from the moment that it arrives.
#[cfg(target_os = "linux")]
const ON_RECEIPT: MsgFlags = MsgFlags::MSG_CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
const ON_RECEIPT: MsgFlags = MsgFlags::empty();

/// Whether a guardian's child has started. A running one comes with its gateway's listener, if it has one.
pub enum Start {
    Running(Option<TcpListener>),
    Failed(io::Error),
}

/// Sends the message. That fails only if the daemon is dead, which the guardian learns by itself.
pub fn send(mut daemon: &std::os::unix::net::UnixStream, start: &Start) {
    match start {
        Start::Running(listener) => {
            let passed: Vec<RawFd> = listener.iter().map(AsRawFd::as_raw_fd).collect();
            let rights: Vec<_> = listener.iter().map(|_| ControlMessage::ScmRights(&passed)).collect();
            let _ = sendmsg::<()>(daemon.as_raw_fd(), &[IoSlice::new(&[0; 4])], &rights, MsgFlags::empty(), None);
        }
        Start::Failed(error) => {
            let errno = error.raw_os_error().unwrap_or(nix::libc::EIO);
            let _ = daemon.write_all(&[&errno.to_be_bytes(), error.to_string().as_bytes()].concat());
        }
    }
}

/// Receives the message. Returns `None` if the guardian died first.
pub async fn receive(guardian: &mut tokio::net::UnixStream) -> Option<Start> {
    let socket = guardian.as_raw_fd();
    let (errno, listener) = guardian.async_io(Interest::READABLE, || read_errno(socket)).await.ok()?;
    if errno == 0 {
        return Some(Start::Running(listener));
    }
    let mut reason = String::new();
    guardian.read_to_string(&mut reason).await.ok()?;
    Some(Start::Failed(io::Error::new(io::Error::from_raw_os_error(errno).kind(), reason)))
}

fn read_errno(socket: RawFd) -> io::Result<(i32, Option<TcpListener>)> {
    let (mut errno, mut space) = ([0; 4], nix::cmsg_space!(RawFd));
    let mut buffers = [IoSliceMut::new(&mut errno)];
    let message = recvmsg::<()>(socket, &mut buffers, Some(&mut space), ON_RECEIPT)?;
    let passed = message.cmsgs()?.find_map(|control| match control {
        ControlMessageOwned::ScmRights(passed) => passed.first().copied(),
        _ => None,
    });
    // SAFETY: the descriptor is new to this process, and the guardian passes nothing but a listener.
    let listener = passed.map(|passed| unsafe { TcpListener::from_raw_fd(passed) });
    if message.bytes < 4 {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok((i32::from_be_bytes(errno), listener))
}
