//! Drives Tencent's WorkBuddy desktop app, through the debugging port of its window.
//!
//! It is no `Backend`: it fetches its turns as a pull worker, and all that is done here is to make its sessions and wake
//! them. `app` starts it and checks who owns the port, `link` reaches its window, `channels` has the requests, and
//! `database` reads its list of sessions. None of this is a published interface, so any update of the app may break it.

mod app;
mod channels;
mod database;
mod link;

use std::path::{Path, PathBuf};

pub use self::app::{App, Survey};
pub use self::channels::{Activity, CREATE_PATIENCE, RECEIPT_PATIENCE, new_wake_id};
pub use self::database::{ListedSession, listed_sessions};
pub use self::link::Link;

/// Its name where an agent is chosen.
pub const NAME: &str = "workbuddy";

/// Why the app cannot be set to work. `App::explain` puts it into words.
#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// `hub.workbuddy.enabled` is not set.
    Off,
    NotInstalled,
    /// It is not running, and the caller did not ask to start it.
    Closed,
    /// It runs without the port, and the caller did not ask to restart it.
    WithoutPort,
    /// It runs without the port, and a restart would interrupt its work.
    AtWork,
    /// This other program listens on the port.
    PortTaken(PathBuf),
    CannotQuit(String),
    CannotStart(String),
    /// It was told to open the port, and has not.
    PortStaysShut,
    /// The connection broke, or no reply came in time. What was asked may have been done.
    Lost(String),
    /// It answered a request with this error.
    Refused(String),
    /// A reply, or its database, is not as we know it.
    NotUnderstood(String),
    /// Its session was woken, and is idle again without having claimed anything.
    NoClaim,
    /// Neither a receipt nor the replay shows the wakes that were sent.
    NoReceipt,
}

/// The result of something asked of the app.
pub type Result<T> = std::result::Result<T, Error>;

/// Whether two paths name one folder. The app keeps a path as it was given, with any links in it.
pub fn is_same_folder(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}

/// Runs work that reads the disk or the process table on the blocking pool.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Lost(error.to_string()))?
}
