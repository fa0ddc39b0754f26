//! Waiting for things to happen, and explaining a wait that failed.

use std::{
    fs,
    path::PathBuf,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::sync::watch;

/// Long enough for an agent to start on a busy machine, and for a WeCom chat that has used its 30 frames to get its
/// next one, a little over a minute later. Only a failing test ever waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Polls what cannot announce its own changes, such as files and processes.
pub fn poll<T>(limit: Duration, mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let deadline = Instant::now() + limit;
    loop {
        let found = probe();
        if found.is_some() || Instant::now() >= deadline {
            return found;
        }
        thread::sleep(Duration::from_millis(5));
    }
}

/// Holds a simulated server at a chosen point until the test opens it. It then stays open.
#[derive(Clone, Debug, Default)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    pub fn open(&self) {
        self.0.send_replace(true);
    }

    /// Whether a server is being held here now.
    pub fn is_reached(&self) -> bool {
        self.0.receiver_count() > 0
    }

    pub(super) async fn pass(&self) {
        self.0.subscribe().wait_for(|open| *open).await.expect("this gate holds the sender");
    }
}

/// One test's story, shared by its servers so that a failure shows everything in the order it happened.
#[derive(Clone)]
pub struct Journal {
    began: Instant,
    lines: Arc<Mutex<Vec<String>>>,
    logs: Arc<Mutex<Vec<PathBuf>>>,
}

impl Default for Journal {
    fn default() -> Self {
        Journal { began: Instant::now(), lines: Arc::default(), logs: Arc::default() }
    }
}

impl Journal {
    pub fn note(&self, line: impl AsRef<str>) {
        let line: String = line.as_ref().chars().take(1000).collect();
        let seconds = self.began.elapsed().as_secs_f64();
        self.lines.lock().push(format!("{seconds:7.3} {}", line.replace('\n', "\n        | ")));
    }

    /// Adds a file to what a failure prints.
    pub fn attach(&self, log: PathBuf) {
        self.logs.lock().push(log);
    }

    pub fn report(&self) -> String {
        let mut report = format!("--- transcript\n{}\n", self.lines.lock().join("\n"));
        for path in self.logs.lock().iter() {
            if let Ok(bytes) = fs::read(path) {
                report += &format!("--- {}\n{}\n", path.display(), String::from_utf8_lossy(&bytes));
            }
        }
        report
    }
}
