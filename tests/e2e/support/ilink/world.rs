//! Everything that the simulated servers know.

use std::{
    collections::{HashMap, HashSet, VecDeque},
    net::SocketAddr,
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};
use serde_json::Value;
use tokio::sync::watch;

use super::{Behaviour, Bubble, Credentials, Endpoint, Fault, Stale, behaviour::Spell, cdn::Cdn, login::Login};
use crate::support::wait::{Journal, PATIENCE};

/// The world, and the means to wait for it to change from a test's thread or from a request.
pub struct Shared {
    world: Mutex<World>,
    for_threads: Condvar,
    for_tasks: watch::Sender<()>,
}

impl Shared {
    pub fn new(world: World) -> Shared {
        Shared { world: Mutex::new(world), for_threads: Condvar::new(), for_tasks: watch::Sender::default() }
    }

    pub fn read<T>(&self, look: impl FnOnce(&World) -> T) -> T {
        look(&self.world.lock())
    }

    pub fn change<T>(&self, edit: impl FnOnce(&mut World) -> T) -> T {
        let result = edit(&mut self.world.lock());
        self.for_threads.notify_all();
        self.for_tasks.send_replace(());
        result
    }

    #[track_caller]
    pub fn wait<T>(&self, what: &str, mut probe: impl FnMut(&mut World) -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        let mut world = self.world.lock();
        loop {
            if let Some(found) = probe(&mut world) {
                return found;
            }
            assert!(!self.for_threads.wait_until(&mut world, deadline).timed_out(), "timed out waiting for {what}");
        }
    }

    /// Holds a long poll until there is something to say, or its time is up.
    pub async fn hold(&self, ready: impl Fn(&World) -> bool) {
        let mut changes = self.for_tasks.subscribe();
        let limit = self.read(|world| world.behaviour.poll_hold);
        let until_ready = async { while !self.read(&ready) && changes.changed().await.is_ok() {} };
        let _ = tokio::time::timeout(limit, until_ready).await;
    }
}

pub struct World {
    pub behaviour: Behaviour,
    pub journal: Journal,
    pub hosts: Hosts,
    pub login: Login,
    pub cdn: Cdn,
    pub bindings: Vec<Binding>,
    pub users: HashMap<String, User>,
    pub faults: HashMap<Endpoint, VecDeque<Fault>>,
    pub spells: HashMap<Endpoint, Spell>,
    pub calls: HashMap<Endpoint, usize>,
    /// The scheme and host in every address that the servers give out.
    pub origin: String,
    pub violations: Vec<String>,
    pub skipped_time: Duration,
    last_id: u64,
}

#[derive(Clone, Copy)]
pub struct Hosts {
    pub api: SocketAddr,
    /// Where a login can be redirected.
    pub other_api: SocketAddr,
    pub cdn: SocketAddr,
}

/// The result of one scan.
pub struct Binding {
    pub credentials: Credentials,
    pub host: SocketAddr,
    pub stale: Option<Stale>,
    pub inbound: Vec<Value>,
    /// How many of `inbound` have been put in a response, and how many a later cursor has vouched for.
    pub handed_out: usize,
    pub acknowledged: usize,
    pub polled: bool,
    pub context_tokens: HashSet<String>,
    pub last_heard: Option<Instant>,
    pub sends_since_heard: u32,
}

/// A WeChat account. It outlives its bindings.
#[derive(Default)]
pub struct User {
    pub bubbles: Vec<Bubble>,
    pub late: Vec<Bubble>,
    /// How many bubbles the test has read, and how far into the last of them if it stopped part way.
    pub read: usize,
    pub read_within: Option<usize>,
    pub typing: bool,
    pub refused: usize,
    pub lost: usize,
    pub throttled_sends: Vec<Instant>,
    pub blocked_until: Option<Instant>,
}

impl World {
    pub fn new(hosts: Hosts, journal: Journal) -> World {
        World {
            behaviour: Behaviour::default(),
            journal,
            hosts,
            login: Login::default(),
            cdn: Cdn::default(),
            bindings: Vec::new(),
            users: HashMap::new(),
            faults: HashMap::new(),
            spells: HashMap::new(),
            calls: HashMap::new(),
            origin: "http://127.0.0.1".into(),
            violations: Vec::new(),
            skipped_time: Duration::ZERO,
            // As large as real ids, so that neighbours collide in a client that reads them as floats.
            last_id: 7_400_000_000_000_000_000,
        }
    }

    pub fn url_of(&self, host: SocketAddr) -> String {
        format!("{}:{}", self.origin, host.port())
    }

    pub fn now(&self) -> Instant {
        Instant::now() + self.skipped_time
    }

    pub fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn user(&mut self, id: &str) -> &mut User {
        self.users.entry(id.to_owned()).or_default()
    }

    /// The user's newest binding.
    pub fn binding_of(&mut self, user_id: &str) -> Option<&mut Binding> {
        self.bindings.iter_mut().rfind(|binding| binding.credentials.user_id == user_id)
    }

    /// Every scan makes a new bot, and cuts off the one that the user had.
    pub fn bind(&mut self, user_id: &str, host: SocketAddr) -> Credentials {
        if let Some(old) = self.binding_of(user_id) {
            old.stale = Some(Stale::InErrcode);
        }
        let number = self.bindings.len() + 1;
        let credentials = Credentials {
            token: format!("bot-token-{number}-{:016x}", fastrand::u64(..)),
            bot_id: format!("b{number}@im.bot"),
            user_id: user_id.to_owned(),
            base_url: self.url_of(host),
        };
        self.journal.note(format!("{user_id} is bound to {}", credentials.bot_id));
        self.bindings.push(Binding {
            credentials: credentials.clone(),
            host,
            stale: None,
            inbound: Vec::new(),
            handed_out: 0,
            acknowledged: 0,
            polled: false,
            context_tokens: HashSet::new(),
            last_heard: None,
            sends_since_heard: 0,
        });
        credentials
    }

    pub fn violation(&mut self, what: String) {
        self.journal.note(format!("VIOLATION {what}"));
        self.violations.push(what);
    }
}
