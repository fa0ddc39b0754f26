//! Watches over pull workers: runs the wake command for one that is idle while work waits.

use std::process::Stdio;
use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::Hub;
use crate::base::model::{Post, Purpose, TaskProblem, Time, Turn, TurnState};
use crate::base::paths::expand_tilde;
use crate::base::process::Spec;
use crate::base::redact::redact;
use crate::base::text::clip;
use crate::store::STORE_RETRY;
use crate::store::{PullWorker, Result};

/// Workers are looked at no more often than this, however busy the store is.
const BATCH_WINDOW: Duration = Duration::from_millis(200);
/// The time limit of the wake command. The command may be the worker itself, so this only ends a forgotten one.
const LONGEST_RUN: Duration = Duration::from_hours(24);
/// The longest wait for a deadline before looking again, as a timer stands still while the computer sleeps.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const KEPT_BYTES: u64 = 4096;

impl Hub {
    pub async fn serve(self) {
        let mut changes = self.store.changes();
        loop {
            changes.mark_unchanged();
            match self.make_round(Time::now()) {
                Ok(Some(due)) => drop(timeout(due.since(Time::now()).min(LONGEST_WAIT), changes.changed()).await),
                Ok(None) => drop(changes.changed().await),
                Err(error) => {
                    tracing::error!("pull workers: storage failed, will try again: {error}");
                    sleep(STORE_RETRY).await;
                }
            }
            sleep(BATCH_WINDOW).await;
        }
    }

    /// Looks at every pull worker, and returns when there is next something to do.
    fn make_round(&self, now: Time) -> Result<Option<Time>> {
        let workers = self.store.pull_workers()?;
        let due = workers.iter().map(|worker| self.watch(worker, now)).collect::<Result<Vec<_>>>()?;
        Ok(due.into_iter().flatten().min())
    }

    fn watch(&self, worker: &PullWorker, now: Time) -> Result<Option<Time>> {
        if let Some(running) = self.store.running_turn(worker.session)? {
            return self.watch_clock(running, now);
        }
        if self.is_workbuddys(worker) || self.store.awaits_checks(worker.session)? {
            return Ok(None);
        }
        // The newest waiting turn counts, so that each further task makes up for a wake that came to nothing.
        let waiting =
            self.store.turns_in(worker.session, TurnState::Queued)?.pop().or(self.store.next_turn(worker.session)?);
        let waiting = waiting.filter(|turn| Some(turn.id) > worker.woken_for);
        let config = self.config.get();
        let (Some(turn), [program, arguments @ ..]) = (waiting, config.hub.wake.as_slice()) else {
            return Ok(None);
        };
        if worker.awake_until > now {
            return Ok(Some(worker.awake_until));
        }
        let session = self.store.session(worker.session)?;
        let workspace = self.store.conversation(turn.conversation)?.workspace;
        let told = [
            ("WECREW_SESSION_ID", session.id.to_string().into()),
            ("WECREW_SESSION", session.name.into()),
            ("WECREW_WORKSPACE", workspace.clone().into()),
            ("WECREW_PROMPT", self.instructions(&session.id.to_string(), "").into()),
        ];
        let spec = Spec {
            args: arguments.iter().map(Into::into).collect(),
            cwd: Some(workspace),
            env: told.into_iter().map(|(name, value)| (name.into(), value)).collect(),
            stdout: Stdio::null(),
            ..Spec::new(expand_tilde(program.as_ref()))
        };
        // Noted first, so that a crash cannot have it run twice.
        self.store.set_woken_for(turn.session, Some(turn.id))?;
        self.expect_back(turn.session, Duration::ZERO)?;
        tokio::spawn(self.clone().wake(spec, turn));
        Ok(None)
    }

    /// Stops a claimed turn that has no task once it is overdue, or returns its deadline. A task has a deadline of its
    /// own, but a chat's message would hold the worker for ever.
    fn watch_clock(&self, mut turn: Turn, now: Time) -> Result<Option<Time>> {
        let deadline = turn.started_at.filter(|_| turn.thread.task.is_none()).map(|began| began + self.usual_time());
        if deadline.is_none_or(|deadline| deadline > now) {
            return Ok(deadline);
        }
        turn.work.add_text(&self.lang().problem(&TaskProblem::TimedOut), false);
        self.store.atomically(|| self.tasks.sessions.end_pulled(&turn, TurnState::Stopped)).map(|()| None)
    }

    /// Whether the turn still waits, with no claim and no later wake since the wake for it.
    fn is_unclaimed(&self, turn: &Turn) -> Result<bool> {
        let is_still_expected = self.store.pull_workers()?.iter().any(|worker| worker.woken_for == Some(turn.id));
        Ok(is_still_expected && matches!(self.store.turn(turn.id)?.state, TurnState::Queued | TurnState::Urgent))
    }

    async fn wake(self, spec: Spec, turn: Turn) {
        tracing::info!("session {}: running the wake command for turn {}", turn.session, turn.id);
        let failed = |cause: String| self.lang().hub_wake_failed(&clip(&redact(&cause), 300));
        let text = match self.supervisor.capture(spec, LONGEST_RUN, KEPT_BYTES).await {
            Ok(ran) if ran.succeeded() => {
                // It may only have told an app, which needs time to come.
                sleep(Duration::from_secs(self.config.get().hub.idle_secs)).await;
                if !self.is_unclaimed(&turn).unwrap_or_default() {
                    return;
                }
                self.lang().hub_woken_in_vain()
            }
            Ok(ran) => {
                failed(format!("{} {}", ran.status.map(|status| status.to_string()).unwrap_or_default(), ran.stderr))
            }
            Err(error) => failed(error.to_string()),
        };
        tracing::warn!("session {}: {text}", turn.session);
        let told = self.store.tell_hub(&turn, &text, Time::now());
        if let Err(error) = told.and(self.tasks.send_queue.post(turn.reply_to, &Post::text(Purpose::Notice, text))) {
            tracing::error!("pull workers: storage failed: {error}");
        }
    }
}
