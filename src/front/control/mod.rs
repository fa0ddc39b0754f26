//! The Unix socket through which the command line reaches the daemon: one JSON object a line, each way.

mod rights;
mod server;
mod socket_path;
mod status;

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{UnixListener, UnixStream};

pub use server::Server;
pub use status::{Activity, Status};

use self::socket_path::SocketPath;
use crate::agent::ToolSpec;
use crate::agent::pane::Place;
use crate::base::config::Home;
use crate::base::model::Newcomer;

pub const LONGEST_LINE: u64 = 16 << 20;

/// A message from a client to the daemon. The first one on a connection says what the connection is for.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ControlRequest {
    Status,
    Send {
        chat: String,
        text: String,
    },
    Bind(Newcomer),
    PairingCode(String),
    Bindings,
    Unbind(Option<String>),
    /// Asks for a code with which to become the owner in WeCom.
    Pair,
    Reconnect,
    /// Asks for a `Text` that is a token for the HTTP server.
    WebToken,
    /// Asks for a link that logs a browser in. An agent gets a token instead.
    WebLogin,
    /// Restarts the daemon gently. It is answered by `Text`, and then by the end of the connection.
    Reload {
        wait_secs: u32,
    },
    /// Changes settings. The owner made these edits at the computer, so they need no confirmation.
    Configure(Vec<crate::base::model::SettingEdit>),
    /// Moves a session into a tmux pane: the named one, or else the current one of the default chat. `Pane` answers it.
    Attach(Option<String>),
    /// Opens the terminal chat. `Say` and `Drain` may follow.
    Chat,
    Say(String),
    /// Asks for `Done` once everything has been answered.
    Drain,
    /// Passes on a call from an agent's hook. The `Text` that answers it is JSON.
    Hook(serde_json::Value),
    Tools,
    CallTool {
        name: String,
        arguments: serde_json::Value,
    },
    /// Calls one of the hub's operations. The `Text` that answers it is JSON.
    Hub {
        verb: String,
        arguments: serde_json::Value,
    },
}

/// A message from the daemon to a client. A request may get several, and `Done` or `Failed` is the last.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Response {
    Text(String),
    Status(Status),
    Tools(Vec<ToolSpec>),
    Pane(Place),
    Done,
    Failed(String),
}

/// The receiving half of a connection, which parses each line as JSON.
pub struct Reader {
    stream: BufReader<OwnedReadHalf>,
    line: Vec<u8>,
}

/// The sending half of a connection, which writes each message as a line of JSON.
pub struct Writer(OwnedWriteHalf);

/// Connects to the home's daemon. Returns `None` if none is listening.
pub async fn connect(home: &Home) -> io::Result<Option<(Reader, Writer)>> {
    let connected = async { UnixStream::connect(&SocketPath::to(home.control_socket())?.path).await }.await;
    match connected {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused) => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            let socket = home.control_socket();
            let remedy = "if this runs in an agent's sandbox, run it outside that";
            Err(io::Error::new(
                error.kind(),
                format!("cannot reach the daemon at {} ({error}); {remedy}", socket.display()),
            ))
        }
        connected => Ok(Some(split(connected?))),
    }
}

/// Binds the control socket. Only the holder of the home's lock may call it, since it replaces whatever socket is
/// there.
pub fn listen(home: &Home) -> io::Result<UnixListener> {
    let socket = SocketPath::to(home.control_socket())?;
    let _ = std::fs::remove_file(&socket.path);
    UnixListener::bind(&socket.path)
}

fn split(stream: UnixStream) -> (Reader, Writer) {
    let (reader, writer) = stream.into_split();
    (Reader { stream: BufReader::new(reader), line: Vec::new() }, Writer(writer))
}

impl Reader {
    /// Returns the next message, or `None` at the end of the stream. It is safe to cancel.
    pub async fn next<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        let room = LONGEST_LINE.saturating_sub(self.line.len() as u64);
        (&mut self.stream).take(room).read_until(b'\n', &mut self.line).await?;
        let line = std::mem::take(&mut self.line);
        Ok(if line.is_empty() { None } else { Some(serde_json::from_slice(&line)?) })
    }
}

impl Writer {
    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        self.0.write_all(&line).await
    }
}
