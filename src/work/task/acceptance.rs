//! Holds a hub task's finished attempt to its caller's terms: its output must fit, and its acceptance commands are run.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::{Tasks, frames, output, report};
use crate::base::model::{Check, CheckOutcome, HubTask, ShellRunId, Task, TaskId, TaskProblem, Time};
use crate::base::redact::redact;
use crate::base::text::last_bytes;
use crate::store::{Result, persist};
use crate::work::session::shell::{Ending, Outcome};

/// How much is kept of the end of a command's output.
const KEPT_BYTES: usize = 4000;

/// The tasks whose acceptance commands this daemon is running.
#[derive(Clone, Default)]
pub struct Checking(Arc<Mutex<HashSet<TaskId>>>);

impl Tasks {
    /// Takes the report that ends a hub task's attempt. `said` is the part of it that came last.
    pub(super) fn hold_to_terms(&self, task: &Task, HubTask { terms, .. }: &HubTask, said: &str) -> Result<()> {
        if let Some(kind) = terms.output {
            let is_afterword = task.reminders == 0 && report::after(said, "RESULT").is_none();
            match output::read(if is_afterword || said.is_empty() { &task.report } else { said }, kind, terms) {
                Ok(result) => self.store.save_result(task.id, &result)?,
                Err(why) if self.was_sent_back(task)? => {
                    return self.finish(task, Some(TaskProblem::Misfit(why))).map(drop);
                }
                Err(why) => return self.remind(task, &frames::misfit(&why, kind)),
            }
        }
        if terms.acceptance.is_empty() { self.finish(task, None).map(drop) } else { self.store.begin_checking(task.id) }
    }

    fn was_sent_back(&self, task: &Task) -> Result<bool> {
        let turns = self.store.turns_of_task(task.id)?;
        Ok(turns.iter().any(|(turn, at, _)| *at >= task.changed_at && frames::is_sent_back(&turn.request.frame)))
    }

    /// Starts on the acceptance commands of each task that waits for them.
    pub(super) fn start_checks(&self) -> Result<()> {
        for task in self.store.tasks_being_checked()? {
            if self.checking.0.lock().insert(task) {
                tokio::spawn(self.clone().run_checks(task));
            }
        }
        Ok(())
    }

    async fn run_checks(self, id: TaskId) {
        while let Some((run, outcome)) = persist(|| self.store.atomically(|| self.begin_next_check(id))).await {
            tokio::pin!(outcome);
            let outcome = tokio::select! {
                outcome = &mut outcome => outcome,
                () = self.checking_ends(id) => {
                    persist(|| self.store.stop_shell_run(run)).await;
                    outcome.await
                }
            };
            let (outcome, exit_code, output) = self.read_outcome(outcome);
            let end = || self.end_check(id, |check| Check { outcome, exit_code, output: output.clone(), ..check });
            persist(|| self.store.atomically(end)).await;
        }
        self.checking.0.lock().remove(&id);
    }

    /// Stores the next command as begun, and returns what runs it. With none left, it ends the attempt.
    fn begin_next_check(&self, id: TaskId) -> Result<Option<(ShellRunId, impl Future<Output = Outcome> + use<>)>> {
        // One that an earlier daemon began may have had its effects, so it is not run again.
        self.end_check(id, |check| Check { outcome: CheckOutcome::CutOff, ..check })?;
        let (task, given, turn) = (self.store.task(id)?, self.store.hub_task(id)?, self.store.latest_turn_of(id)?);
        self.sessions.look(task.worker);
        let (Some(HubTask { terms, mut checks, .. }), Some(turn), true) = (given, turn, self.is_checking(id)?) else {
            return Ok(None);
        };
        let Some(command) = terms.acceptance.get(checks.len()) else { return self.finish(&task, None).map(|_| None) };
        let limit = Duration::from_secs(terms.timeout_secs.unwrap_or(self.config.get().hub.timeout_secs));
        let (run, outcome) = self.sessions.run_acceptance_command(&turn, command.clone(), limit)?;
        let outcome_so_far = CheckOutcome::Running;
        checks.push(Check {
            command: redact(command),
            outcome: outcome_so_far,
            exit_code: None,
            output: String::new(),
        });
        self.store.save_checks(id, &checks, Some(run)).map(|()| Some((run, outcome)))
    }

    /// Gives the command that is stored as running its end, and adds that to the task's events.
    fn end_check(&self, id: TaskId, ended: impl FnOnce(Check) -> Check) -> Result<()> {
        let mut checks = self.store.hub_task(id)?.map(|given| given.checks).unwrap_or_default();
        let Some(check) = checks.pop_if(|last| last.outcome == CheckOutcome::Running).map(ended) else { return Ok(()) };
        let note = format!("{}\n{}", self.config.get().language.check(&check), check.output);
        self.store.add_task_event(id, note.trim_end(), Time::now())?;
        checks.push(check);
        self.store.save_checks(id, &checks, None)
    }

    fn read_outcome(&self, outcome: Outcome) -> (CheckOutcome, Option<i32>, String) {
        let lang = self.config.get().language;
        let output = match outcome {
            Outcome::Refused(decision) => return (CheckOutcome::NotRun, None, lang.why_not_run(&decision)),
            Outcome::NotStarted(error) => return (CheckOutcome::NotRun, None, error.to_string()),
            Outcome::Ran { output, .. } => output,
        };
        let (outcome, exit_code) = match output.ending {
            Ending::Exited(status) if status.success() => (CheckOutcome::Passed, status.code()),
            Ending::Exited(status) => (CheckOutcome::Failed, status.code()),
            Ending::TimedOut(_) => (CheckOutcome::TimedOut, None),
            Ending::Stopped => (CheckOutcome::CutOff, None),
        };
        let text = output.text(lang);
        let end = last_bytes(&text, KEPT_BYTES);
        (outcome, exit_code, if end.len() < text.len() { format!("…{end}") } else { text })
    }

    fn is_checking(&self, id: TaskId) -> Result<bool> {
        Ok(self.store.tasks_being_checked()?.contains(&id))
    }

    /// Returns when the task has been cancelled.
    async fn checking_ends(&self, id: TaskId) {
        let mut changes = self.store.changes();
        while persist(|| self.is_checking(id)).await && changes.changed().await.is_ok() {}
    }
}
