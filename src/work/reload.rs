//! Gets the daemon ready to be restarted gently. `wecrew run` then stops it, and becomes a new one.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::base::config::{self, Home};
use crate::base::model::{ChatId, Post, Purpose, Time};
use crate::base::process::find_program;
use crate::base::process::own_copy::OwnCopy;
use crate::base::text::Lang;
use crate::chat::delivery::SendQueue;
use crate::store::persist;
use crate::store::{self, Store};
use crate::work::session::Sessions;

pub const USUAL_WAIT_SECS: u32 = 120;
/// How long a reload waits for sends that are under way. A send that is cut off is repeated, so this only spares the
/// person a possible duplicate.
const WAIT_FOR_SENDS: Duration = Duration::from_secs(5);

/// Carries out a reload: it holds new turns, waits for running turns and sends, and then signals the daemon to stop.
pub struct Reloader {
    pub home: Home,
    pub store: Store,
    pub sessions: Arc<Sessions>,
    pub send_queue: Arc<SendQueue>,
    pub lang: Lang,
    pub state: State,
}

/// Whether a reload is possible or under way, and the signal that the daemon may stop.
#[derive(Default)]
pub struct State {
    /// The executable that runs. It is unset in a daemon that cannot be restarted.
    program: OnceLock<PathBuf>,
    under_way: Mutex<Option<Asker>>,
    ready: Notify,
}

/// Who asked for a reload, and so is told how it went.
pub enum Asker {
    Chat(ChatId),
    CommandLine,
}

impl Reloader {
    /// Makes reloading possible. The future ends when it is time to stop.
    pub fn wanted(&self, program: PathBuf) -> impl Future<Output = ()> {
        self.state.program.get_or_init(|| program);
        self.state.ready.notified()
    }

    /// Begins a reload.
    /// Returns the text to reply with, and the task that waits, which fails if the reload is called off.
    pub fn begin(
        self: &Arc<Self>,
        asker: Asker,
        limit: Duration,
    ) -> anyhow::Result<(String, JoinHandle<anyhow::Result<()>>)> {
        let lang = self.lang;
        self.check()?;
        let mut under_way = self.state.under_way.lock();
        ensure!(under_way.is_none(), lang.reload_refused(&lang.reload_under_way()));
        *under_way = Some(asker);
        self.sessions.pause();
        let turns = *self.sessions.running_turns().borrow();
        let text = if turns == 0 { lang.reload_begins() } else { lang.reload_waits(turns, &lang.span(limit)) };
        Ok((text, tokio::spawn(self.clone().wind_down(limit))))
    }

    /// Stores the notice that the reload is done, for the next daemon to send to the chat that asked.
    pub fn leave_word(&self) -> store::Result<()> {
        let Some(Asker::Chat(chat)) = *self.state.under_way.lock() else { return Ok(()) };
        self.store.add_delivery(chat, &Post::text(Purpose::Reply, self.lang.reloaded()), Time::now()).map(drop)
    }

    /// Returns the executable to restart as: the installed one if that has changed, and else the one that runs.
    pub fn program(&self) -> Option<PathBuf> {
        self.state.program.get().map(|running| OwnCopy::of(&self.home).upgrade().unwrap_or(running.clone()))
    }

    fn check(&self) -> anyhow::Result<()> {
        let lang = self.lang;
        let check = || {
            let program = self.program().context(lang.reload_needs_daemon())?;
            find_program(&program).context(lang.own_program_gone(&program.to_string_lossy()))?;
            let log = config::load(&self.home)?.log.path(&self.home);
            ensure!(log.parent().is_some_and(|folder| folder.is_dir()), lang.file_unwritable(&log.to_string_lossy()));
            Ok(())
        };
        check().map_err(|why| anyhow!(lang.reload_refused(&format!("{why:#}"))))
    }

    async fn wind_down(self: Arc<Self>, limit: Duration) -> anyhow::Result<()> {
        let _ = timeout(limit, self.sessions.running_turns().wait_for(|turns| *turns == 0)).await.map(drop);
        let _ = timeout(WAIT_FOR_SENDS, self.sends_finished()).await;
        // The settings file may have been broken meanwhile.
        let Err(why) = self.check() else {
            self.state.ready.notify_one();
            return Ok(());
        };
        let asker = self.state.under_way.lock().take();
        persist(|| self.sessions.unpause()).await;
        if let Some(Asker::Chat(chat)) = asker {
            persist(|| self.send_queue.post(chat, &Post::text(Purpose::Reply, why.to_string()))).await;
        }
        Err(why)
    }

    async fn sends_finished(&self) -> store::Result<()> {
        loop {
            sleep(Duration::from_millis(50)).await;
            if !self.store.has_stored_sends()? {
                return Ok(());
            }
        }
    }
}
