//! Everything that the simulated servers know.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{BOT_ID, web::Documents};
use crate::support::wait::{Journal, PATIENCE, poll};

pub type Shared = Arc<Mutex<World>>;

/// Takes the frames for one connection. `None` cuts it.
pub type Line = mpsc::UnboundedSender<Option<String>>;

pub struct World {
    pub journal: Journal,
    pub web: SocketAddr,
    pub subscriber: Option<Line>,
    pub subscriptions: usize,
    pub hung_handshakes: usize,
    pub faults: HashMap<&'static str, VecDeque<Fault>>,
    /// By `req_id`.
    pub callbacks: HashMap<String, Callback>,
    /// By `chatid`, or by `userid` for a private chat.
    pub rooms: HashMap<String, Room>,
    /// Each is known by its place here, as an `upload_id` and then as a `media_id`.
    pub uploads: Vec<Upload>,
    pub downloads: Vec<Download>,
    pub documents: Documents,
    pub violations: Vec<String>,
    pub skipped_time: Duration,
    last_id: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Refuse(i64),
    /// It takes effect, and no ack comes.
    NoAck,
    /// It has no effect, and no ack comes.
    Dropped,
    /// The connection is cut before it takes effect.
    Cut,
}

pub struct Callback {
    pub room: String,
    /// For a click, the card's `task_id`.
    pub clicked: Option<String>,
    pub at: Instant,
}

#[derive(Default)]
pub struct Room {
    pub is_group: bool,
    pub has_written: bool,
    /// The bot has been taken out of it.
    pub is_closed: bool,
    pub bubbles: Vec<Bubble>,
    /// Of every frame that counts against the rate limit.
    pub frames: Vec<Instant>,
    pub last_message: String,
}

/// Something from the bot that the chat shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bubble {
    /// A `msgtype`.
    pub kind: String,
    /// The words, or a file's name.
    pub text: String,
    pub bytes: Vec<u8>,
    pub card: Value,
    /// What particular users see in the card's place.
    pub cards_for: HashMap<String, Value>,
    /// It is a stream that has not been finished.
    pub is_open: bool,
    pub(super) stream: Option<(String, Instant)>,
    pub(super) is_read: bool,
}

pub struct Upload {
    pub opening: Value,
    pub chunks: BTreeMap<u64, Vec<u8>>,
    pub finished: Option<Vec<u8>>,
}

pub struct Download {
    pub name: Option<String>,
    pub ciphertext: Vec<u8>,
    pub at: Instant,
}

impl World {
    pub fn new(journal: Journal, web: SocketAddr) -> World {
        World {
            journal,
            web,
            subscriber: None,
            subscriptions: 0,
            hung_handshakes: 0,
            faults: HashMap::new(),
            callbacks: HashMap::new(),
            rooms: HashMap::new(),
            uploads: Vec::new(),
            downloads: Vec::new(),
            documents: Documents::default(),
            violations: Vec::new(),
            skipped_time: Duration::ZERO,
            last_id: 0,
        }
    }

    pub fn now(&self) -> Instant {
        Instant::now() + self.skipped_time
    }

    pub fn new_id(&mut self, prefix: &str) -> String {
        self.last_id += 1;
        format!("{prefix}{}", self.last_id)
    }

    /// With nobody subscribed it is lost.
    pub fn deliver(&mut self, frame: String) {
        self.journal.note(format!("wecom > {frame}"));
        let _ = self.subscriber.as_ref().map(|line| line.send(Some(frame)));
    }

    pub fn cut(&mut self) {
        self.journal.note("wecom: the connection is cut");
        let _ = self.subscriber.take().map(|line| line.send(None));
    }

    pub fn kick(&mut self) {
        let event = json!({"eventtype": "disconnected_event"});
        let body = json!({"msgid": self.new_id("m"), "aibotid": BOT_ID, "msgtype": "event", "event": event});
        let frame = json!({"cmd": "aibot_event_callback", "headers": {"req_id": self.new_id("r")}, "body": body});
        self.deliver(frame.to_string());
        self.subscriber = None;
    }
}

#[track_caller]
pub fn wait<T>(shared: &Shared, what: &str, mut probe: impl FnMut(&mut World) -> Option<T>) -> T {
    let Some(found) = poll(PATIENCE, || probe(&mut shared.lock())) else { panic!("timed out waiting for {what}") };
    found
}
