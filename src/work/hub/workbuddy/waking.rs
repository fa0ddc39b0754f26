//! Wakes a native session when a turn waits for it, and watches it while it works.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::Failure;
use crate::agent::workbuddy::{Activity, Error, Link, RECEIPT_PATIENCE, new_wake_id};
use crate::base::model::{Post, Purpose, TaskProblem, Time, Trouble, Turn, TurnId, TurnState};
use crate::store::{self, NativeSession, Wake, persist};
use crate::work::hub::Hub;

/// The store is looked at no more often than this.
const TICK: Duration = Duration::from_millis(250);
/// How often the app is asked about a turn that waits, and about one that runs or waits for a restart.
const OFTEN: Duration = Duration::from_secs(1);
const SELDOM: Duration = Duration::from_secs(3);
/// How long a turn waits for a busy session before its chat is told.
const QUIET_WAIT: Duration = Duration::from_secs(60);
/// The least time that a session gets to show that it is at work.
const LEAST_GRACE: Duration = Duration::from_secs(3);
/// How many wakes may be lost, and how many connections in a row, before a turn is given up.
const MOST_WAKES: u32 = 2;
const MOST_LOSSES: u32 = 3;

/// What this daemon knows of a turn for as long as it waits or runs.
#[derive(Default)]
struct Watch {
    due: Option<Instant>,
    /// The wakes that this daemon has sent for it.
    wakes: u32,
    losses: u32,
    /// Since when the session has been busy with something else, or idle although it holds the turn.
    odd_since: Option<Instant>,
    /// What its chat was last told.
    told: String,
}

impl Hub {
    pub async fn serve_workbuddy(self) {
        let (mut changes, mut watches) = (self.store.changes(), HashMap::<(TurnId, bool), Watch>::new());
        let key = |turn: &Turn| (turn.id, turn.state == TurnState::Running);
        loop {
            changes.mark_unchanged();
            let turns = persist(|| self.turns_for_workbuddy()).await;
            watches.retain(|watched, _| turns.iter().any(|turn| key(turn) == *watched));
            if turns.is_empty() {
                *self.workbuddy.lock().await = None;
                let _ = changes.changed().await;
            }
            for turn in &turns {
                let watch = watches.entry(key(turn)).or_default();
                if watch.due.is_none_or(|due| due <= Instant::now()) && !self.attend(turn, watch).await {
                    watches.remove(&key(turn));
                }
            }
            sleep(TICK).await;
        }
    }

    /// Returns the turn that each of WorkBuddy's sessions holds, or else would get.
    fn turns_for_workbuddy(&self) -> store::Result<Vec<Turn>> {
        let mut turns = Vec::new();
        for worker in self.store.pull_workers()?.iter().filter(|worker| self.is_workbuddys(worker)) {
            turns.extend(self.store.running_turn(worker.session)?);
            turns.extend(self.tasks.sessions.next_pulled(worker.session)?.map(|(turn, _)| turn));
        }
        Ok(turns)
    }

    /// Looks after a turn once. Returns false if it has been given up.
    async fn attend(&self, turn: &Turn, watch: &mut Watch) -> bool {
        let (mut slot, is_running) = (self.workbuddy.lock().await, turn.state == TurnState::Running);
        let done = match is_running {
            true => self.watch_work(&mut slot, turn, watch).await,
            false => self.wake_if_idle(&mut slot, turn, watch).await,
        };
        watch.due = Some(Instant::now() + if is_running || done.is_err() { SELDOM } else { OFTEN });
        watch.losses = if let Err(Failure::App(Error::Lost(_))) = done { watch.losses + 1 } else { 0 };
        slot.take_if(|_| done.is_err());
        let explain = |error| self.app().explain(error, self.lang());
        let stored = match &done {
            Ok(()) => Ok(true),
            // Its deadline ends a turn that cannot be watched.
            Err(Failure::App(_)) if is_running => Ok(true),
            Err(Failure::App(Error::Lost(_))) if watch.losses < MOST_LOSSES => Ok(true),
            Err(Failure::App(error @ Error::AtWork)) => self.tell_once(turn, watch, explain(error)).map(|()| true),
            Err(Failure::App(error)) => self.store.atomically(|| self.give_up(turn, &explain(error))).map(|()| false),
            Err(Failure::Store(error)) => {
                tracing::error!("WorkBuddy: storage failed, will try again: {error}");
                Ok(true)
            }
        };
        stored
            .inspect_err(|error| tracing::error!("WorkBuddy: storage failed, will try again: {error}"))
            .unwrap_or(true)
    }

    async fn wake_if_idle(&self, slot: &mut Option<Link>, turn: &Turn, watch: &mut Watch) -> Result<(), Failure> {
        let (link, conversation, lang) =
            (self.opened(slot).await?, self.store.conversation(turn.conversation)?, self.lang());
        let mut native = self.native_for(link, &conversation).await?;
        let earlier = native.wake.clone().filter(|wake| wake.turn == turn.id);
        let hindrance = match link.activity(&native.id).await? {
            Activity::Idle => None,
            Activity::WaitingForPerson => return Ok(self.tell_once(turn, watch, lang.workbuddy_waits_for_you())?),
            Activity::Busy(status) => Some(lang.workbuddy_is_busy(&status)),
            Activity::FolderInUse => Some(lang.workbuddy_folder_in_use()),
        };
        if let Some(hindrance) = hindrance {
            let is_long = watch.odd_since.get_or_insert_with(Instant::now).elapsed() >= QUIET_WAIT;
            return if is_long { Ok(self.tell_once(turn, watch, hindrance)?) } else { Ok(()) };
        }
        match earlier {
            Some(wake) if wake.has_arrived && Time::now() < wake.at + self.grace() => Ok(()),
            // The claim of one that an earlier daemon woke may have found no daemon, so that one is woken again.
            Some(wake) if wake.has_arrived && watch.wakes > 0 => Err(Error::NoClaim.into()),
            Some(wake) if !wake.has_arrived && Time::now() < wake.at + RECEIPT_PATIENCE => Ok(()),
            Some(wake) if !wake.has_arrived => {
                if link.has_had(&native.id, &conversation.workspace, &wake.id).await? {
                    return Ok(self.note_arrival(&mut native, turn, wake)?);
                }
                // It is known to be lost. The next look sends another, once it has seen that the session is still idle.
                native.wake = None;
                self.store.save_native_session(&native)?;
                if watch.wakes < MOST_WAKES { Ok(()) } else { Err(Error::NoReceipt.into()) }
            }
            _ => self.send_wake(link, native, turn, watch).await,
        }
    }

    async fn send_wake(
        &self,
        link: &mut Link,
        mut native: NativeSession,
        turn: &Turn,
        watch: &mut Watch,
    ) -> Result<(), Failure> {
        let wake = Wake { id: new_wake_id(), turn: turn.id, at: Time::now(), has_arrived: false };
        native.wake = Some(wake.clone());
        self.store.save_native_session(&native)?;
        self.store.synced().await;
        // It may have been claimed or cancelled while the app was started or asked.
        if !self.still_waits(turn)? {
            return Ok(());
        }
        tracing::info!("session {}: waking WorkBuddy for turn {}", turn.session, turn.id);
        watch.wakes += 1;
        let text = format!("Work waits for you.\n\n{}", self.instructions(&native.id, " --wait-seconds 0"));
        if link.wake(&native.id, &wake.id, &text).await? {
            self.note_arrival(&mut native, turn, wake)?;
        }
        Ok(())
    }

    fn note_arrival(&self, native: &mut NativeSession, turn: &Turn, wake: Wake) -> store::Result<()> {
        let note = self.lang().workbuddy_was_woken(&wake.id);
        native.wake = Some(Wake { at: Time::now(), has_arrived: true, ..wake });
        self.store
            .atomically(|| self.store.save_native_session(native).and(self.store.tell_hub(turn, &note, Time::now())))
    }

    /// Ends a turn whose session has stopped, or whose app has been closed, without a report. The app is not started.
    async fn watch_work(&self, slot: &mut Option<Link>, turn: &Turn, watch: &mut Watch) -> Result<(), Failure> {
        let Some(native) = self.store.native_session_of(turn.conversation)? else { return Ok(()) };
        let activity = async {
            let link = match slot.take() {
                Some(link) => link,
                None => self.app().attach().await?,
            };
            slot.insert(link).activity(&native.id).await
        };
        match activity.await {
            Ok(Activity::Idle | Activity::FolderInUse) | Err(Error::Closed | Error::WithoutPort) => {
                if watch.odd_since.get_or_insert_with(Instant::now).elapsed() >= self.grace() {
                    self.store.atomically(|| self.end_unreported(turn.id))?;
                }
            }
            Ok(Activity::WaitingForPerson) => {
                watch.odd_since = None;
                self.tell_once(turn, watch, self.lang().workbuddy_waits_for_you())?;
            }
            Ok(Activity::Busy(_)) => (watch.odd_since, watch.told) = (None, String::new()),
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    fn end_unreported(&self, turn: TurnId) -> store::Result<()> {
        let (mut turn, why) = (self.store.turn(turn)?, self.lang().workbuddy_stopped_short());
        if turn.state != TurnState::Running {
            return Ok(());
        }
        turn.work.trouble = Some(Trouble::Died(why.clone()));
        self.tasks.sessions.end_pulled(&turn, TurnState::Failed)?;
        self.notify(&turn, &why)
    }

    /// Blocks the tasks that wait for a turn's session, holds its messages, and tells their chats why.
    fn give_up(&self, turn: &Turn, why: &str) -> store::Result<()> {
        if !self.still_waits(turn)? {
            return Ok(());
        }
        tracing::warn!("session {}: {why}", turn.session);
        let waiting = [TurnState::Urgent, TurnState::Queued].map(|state| self.store.turns_in(turn.session, state));
        let mut chats = BTreeSet::new();
        for waiting in waiting.into_iter().collect::<store::Result<Vec<_>>>()?.concat() {
            let task = waiting.thread.task.map(|task| self.store.task(task)).transpose()?;
            if let Some(task) = task.filter(|task| task.state.is_active()) {
                self.tasks.finish(&task, Some(TaskProblem::Unreachable(why.to_owned())))?;
                if task.giver.is_none() && chats.insert(task.chat) {
                    self.notify(&waiting, why)?;
                }
            }
        }
        self.tasks.sessions.hold_because(turn.session, why)
    }

    fn tell_once(&self, turn: &Turn, watch: &mut Watch, text: String) -> store::Result<()> {
        if watch.told != text {
            self.store.atomically(|| self.store.tell_hub(turn, &text, Time::now()).and(self.notify(turn, &text)))?;
            watch.told = text;
        }
        Ok(())
    }

    fn notify(&self, turn: &Turn, text: &str) -> store::Result<()> {
        let signed = format!(".{}:\n{text}", self.store.session(turn.session)?.name);
        self.tasks.send_queue.post(turn.reply_to, &Post::text(Purpose::Notice, signed)).map(drop)
    }

    fn still_waits(&self, turn: &Turn) -> store::Result<bool> {
        Ok(self.tasks.sessions.next_pulled(turn.session)?.is_some_and(|(next, _)| next.id == turn.id))
    }

    /// Returns how long a session may seem idle before it is taken to have stopped.
    fn grace(&self) -> Duration {
        Duration::from_secs(self.config.get().hub.idle_secs).max(LEAST_GRACE)
    }
}
