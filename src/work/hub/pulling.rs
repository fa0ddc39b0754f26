//! Serves pull workers: desktop agents that wecrew cannot start, and that ask for their work instead.
//!
//! Such a session has turns like any other, but no runner. A claim starts its next turn and a report ends it, so tasks,
//! clocks and the ledger see no difference.

use std::time::Duration;

use sha2::{Digest, Sha256};

use super::api_types::{
    Claim, Claimed, Lease, Noted, PrepareWorker, Progress, Report, Reported, SessionRef, Verdict, Worker,
};
use super::{Hub, HubError, HubResult, patience};
use crate::base::model::{
    Artifact, ArtifactKind, ConversationId, Session, SessionId, TaskProblem, TaskState, Time, Trouble, Turn, TurnId,
    TurnState,
};
use crate::base::process::own_copy;
use crate::base::redact::redact_known;
use crate::base::text::{clip, shell_word};
use crate::store;

/// The agent name that is shown for a pull worker's session.
const AGENT: &str = "pull";
const INSTRUCTIONS: &str = include_str!("worker.md");

impl Hub {
    pub(super) fn prepare_worker(&self, wish: PrepareWorker) -> HubResult<Worker> {
        let named = wish.session_id.as_ref().map(|named| self.worker(named)).transpose()?;
        let folder = self.folder_meant(wish.workspace.as_deref(), named.as_ref())?;
        self.store.atomically(|| {
            let session = match (named, self.chosen(&folder)?) {
                (Some(named), _) => self.working_in(named, &folder)?,
                (None, Some(chosen)) if self.store.is_pull_worker(chosen.id)? && !self.is_workbuddy(&chosen)? => chosen,
                (None, _) => {
                    let new = self.recruit("worker", &folder, Some(AGENT))?;
                    self.store.add_pull_worker(new.id).map(|()| new)?
                }
            };
            self.store.set_hub_session(&folder, session.id)?;
            let prompt = self.instructions(&session.id.to_string(), "");
            Ok(Worker { workspace: folder.clone(), session_id: session.id.0, session: session.name, prompt })
        })
    }

    /// Returns the text that sets a desktop agent going. `options` are further options for its claims.
    pub(super) fn instructions(&self, worker: &str, options: &str) -> String {
        let program = own_copy::of_this_process().unwrap_or_else(|_| "wecrew".into());
        let command = format!("WECREW_HOME={} {} worker", shell_word(self.home.root()), shell_word(program));
        INSTRUCTIONS
            .replace("{options}", options)
            .replace("{session}", &shell_word(worker))
            .replace("{command}", &command)
    }

    pub(super) async fn claim(&self, Claim { session_id, wait_seconds }: Claim) -> HubResult<Claimed> {
        let (worker, patience) = (self.worker(&session_id)?, patience(wait_seconds));
        if let Some(held) = self.store.running_turn(worker.id)? {
            return Err(HubError::Conflict(self.lang().hub_holds_attempt(held.id)));
        }
        self.expect_back(worker.id, patience)?;
        // A session of WorkBuddy's stands for one conversation, and is not given the turns of the next.
        let only = match &session_id {
            SessionRef::Name(id) => self.store.native_session(id)?.map(|native| native.conversation),
            SessionRef::Id(_) => None,
        };
        let lease = self.until(patience, || Ok(self.store.atomically(|| self.lease_next(worker.id, only))?)).await?;
        Ok(lease.map_or(Claimed::Retry, Claimed::Task))
    }

    fn lease_next(&self, worker: SessionId, only: Option<ConversationId>) -> store::Result<Option<Lease>> {
        // A claim that waits may outlast its session's being a pull worker.
        let next = self.store.is_pull_worker(worker)?.then(|| self.tasks.sessions.next_pulled(worker)).transpose()?;
        let Some((turn, prompt)) = next.flatten().filter(|(turn, _)| only.is_none_or(|it| it == turn.conversation))
        else {
            return Ok(None);
        };
        let turn = self.store.start_turn(turn.id, Time::now())?;
        let (token, task) = (uuid::Uuid::new_v4().simple().to_string(), turn.thread.task);
        self.store.add_lease(turn.id, &Sha256::digest(&token))?;
        self.expect_back(worker, Duration::ZERO)?;
        self.store.set_woken_for(worker, None)?;
        let time_left = task.map_or(Ok(self.usual_time()), |task| self.store.time_left(task))?;
        Ok(Some(Lease {
            task_id: task.map(|task| self.store.hub_task(task)).transpose()?.flatten().map(|given| given.key),
            attempt_id: turn.id.0,
            session_id: worker.0,
            lease_token: token,
            prompt,
            workspace: self.store.conversation(turn.conversation)?.workspace,
            deadline: (Time::now() + time_left).0,
        }))
    }

    pub(super) fn progress(&self, news: Progress) -> HubResult<Noted> {
        let turn = self.leased(&news.session_id, news.attempt_id, &news.lease_token)?;
        let text = redact_known(self.filled("text", &news.text)?);
        self.store.atomically(|| {
            self.expect_back(turn.session, Duration::ZERO)?;
            self.store.tell_hub(&turn, &text, Time::now())
        })?;
        Ok(Noted { ok: true, cancellation_requested: turn.state != TurnState::Running })
    }

    pub(super) fn report(&self, report: Report) -> HubResult<Reported> {
        let text = redact_known(self.filled("text", &report.text)?);
        let leased = self.leased(&report.session_id, report.attempt_id, &report.lease_token);
        let mut turn = leased.or_else(|stale| self.keep_late_report(&report, &text).and(Err(stale)))?;
        let artifacts = self.reported_files(&turn, &report.artifacts)?;
        self.store.atomically(|| {
            self.store.remove_lease(turn.id)?;
            self.expect_back(turn.session, Duration::ZERO)?;
            self.store.hub_task_of(&turn)?.map(|task| self.store.add_artifacts(task, &artifacts, 0)).transpose()?;
            if turn.state != TurnState::Running {
                self.store.tell_hub(&turn, &text, Time::now())?;
                turn.thread.task.map(|task| self.store.save_report(task, &text)).transpose()?;
                return Ok(Reported { ok: true, status: TaskState::Cancelled });
            }
            turn.work.add_text(&text, false);
            let (ended, without_task) = match report.status {
                Verdict::Completed | Verdict::Blocked => (TurnState::Done, TaskState::Returned),
                Verdict::Failed => (TurnState::Failed, TaskState::Failed),
                Verdict::Cancelled => (TurnState::Stopped, TaskState::Cancelled),
            };
            turn.work.trouble = (ended == TurnState::Failed).then(|| Trouble::Failed(text.clone()));
            self.tasks.sessions.end_pulled(&turn, ended)?;
            let Some(task) = turn.thread.task else { return Ok(Reported { ok: true, status: without_task }) };
            if let Verdict::Blocked = report.status {
                self.store.settle_turn(task, turn.id)?;
                self.store.save_report(task, &text)?;
                self.tasks.finish(&self.store.task(task)?, Some(TaskProblem::Need(text.clone())))?;
            } else {
                self.tasks.settle(task, turn.id)?;
            }
            Ok(Reported { ok: true, status: self.store.task(task)?.state })
        })
    }

    /// Logs a report that came after its attempt had ended as an event of the task. It changes no state, but whoever
    /// would have the work done again should know of it.
    fn keep_late_report(&self, report: &Report, text: &str) -> HubResult<()> {
        let attempt = TurnId(report.attempt_id);
        if !self.store.is_lease(attempt, &Sha256::digest(&report.lease_token))? {
            return Ok(());
        }
        let turn = self.store.turn(attempt)?;
        if turn.state != TurnState::Running {
            let note = self.lang().hub_late_report(text);
            self.store
                .atomically(|| self.store.remove_lease(attempt).and(self.store.tell_hub(&turn, &note, Time::now())))?;
        }
        Ok(())
    }

    fn reported_files(&self, turn: &Turn, paths: &[String]) -> HubResult<Vec<Artifact>> {
        let workspace = self.store.conversation(turn.conversation)?.workspace;
        let found = |named: &String| match workspace.join(named).canonicalize() {
            Ok(path) => Ok(Artifact { path, kind: ArtifactKind::Reported }),
            Err(_) => Err(HubError::Invalid(self.lang().hub_no_such_artifact(&clip(named, 200)))),
        };
        paths.iter().map(found).collect()
    }

    /// Checks a lease and returns its turn.
    /// The turn still runs, or else it was cancelled and the worker has yet to hear of that.
    fn leased(&self, worker: &SessionRef, attempt: i64, token: &str) -> HubResult<Turn> {
        let (worker, id) = (self.worker(worker)?, TurnId(attempt));
        let stale = || HubError::Conflict(self.lang().hub_stale_lease(id));
        if !self.store.is_lease(id, &Sha256::digest(token))? {
            return Err(stale());
        }
        let turn = self.store.turn(id)?;
        let task = turn.thread.task.map(|task| self.store.task(task)).transpose()?;
        let holds = turn.state == TurnState::Running || task.is_none_or(|task| task.state == TaskState::Cancelled);
        if holds && turn.session == worker.id { Ok(turn) } else { Err(stale()) }
    }

    pub(super) fn worker(&self, named: &SessionRef) -> HubResult<Session> {
        let session = self.session(named)?;
        match self.store.is_pull_worker(session.id)? {
            true => Ok(session),
            false => Err(HubError::Invalid(self.lang().hub_not_a_worker(&session.name))),
        }
    }

    /// Keeps a worker from being woken for `after` and then `hub.idle_secs`, so that it has time to call again.
    pub(super) fn expect_back(&self, worker: SessionId, after: Duration) -> store::Result<()> {
        self.store.set_awake_until(worker, Time::now() + after + Duration::from_secs(self.config.get().hub.idle_secs))
    }

    pub(super) fn usual_time(&self) -> Duration {
        Duration::from_secs(self.config.get().hub.timeout_secs)
    }
}
