//! Runs the owner's own shell commands and hub tasks' acceptance commands in a session's folder, beside its agent.
//!
//! A command is judged like an agent's, and one that may write has a checkpoint on either side. It is stored first,
//! which is how `/stop` reaches it, and how the next daemon keeps the changes of one that a crash cut off.

mod approval;
mod process;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use self::process::{Ending, Output};
use super::file_jobs::for_agent;
use super::{SessionParts, Sessions, gate};
use crate::base::model::{
    Caller, ChangeSet, ChatId, Conversation, Decision, Direction, FileEdit, Person, Post, Purpose, ShellRunId, Time,
    ToolEffect, ToolUse, Turn,
};
use crate::base::process::SpawnError;
use crate::base::text::{excerpt, inline_code};
use crate::policy::approval::{CallContext, judge, only_files_written};
use crate::store::{self, ShellRun, Store, persist};
use crate::workspace::changes::CommandWatch;
use crate::workspace::checkpoint::{self, Cover};

/// How long a command runs before the chat is told that it still does.
const QUIET_WAIT: Duration = Duration::from_secs(10);

/// What came of a command.
pub enum Outcome {
    /// It did not run, by this decision.
    Refused(Decision),
    NotStarted(SpawnError),
    /// It ran. `changed` is what `/undo` would take back, or why it has no checkpoint.
    Ran {
        output: Output,
        changed: checkpoint::Result<Option<Box<ChangeSet>>>,
    },
}

/// For whom a command runs, and for how long at most.
struct Order {
    origin: Origin,
    person: Person,
    /// Where its approval is asked for.
    chat: ChatId,
    limit: Duration,
}

#[derive(PartialEq)]
enum Origin {
    /// It was typed in a chat, where someone waits for it.
    Chat,
    Acceptance,
}

/// One command, from its approval to its end.
struct Shell {
    sessions: Arc<Sessions>,
    order: Order,
    conversation: Conversation,
    run: ShellRun,
    /// The command as it runs. The stored one has its secrets masked.
    command: String,
    call: ToolUse,
}

impl Sessions {
    /// Stores a command as a part of the caller's transaction. The future runs it, and must not be polled before that
    /// is committed.
    pub fn run_shell(
        self: &Arc<Self>,
        caller: &Caller,
        command: String,
    ) -> store::Result<impl Future<Output = Outcome> + use<>> {
        let limit = Duration::from_secs(self.parts.config.get().shell.timeout_secs);
        let order = Order { origin: Origin::Chat, person: caller.person, chat: caller.chat.id, limit };
        self.store_shell_run(self.conversation(caller.session)?, command, order).map(|(_, outcome)| outcome)
    }

    /// Does the same for a hub task's acceptance command, in the folder of the turn that ended its attempt.
    pub(in crate::work) fn run_acceptance_command(
        self: &Arc<Self>,
        turn: &Turn,
        command: String,
        limit: Duration,
    ) -> store::Result<(ShellRunId, impl Future<Output = Outcome> + use<>)> {
        let order = Order { origin: Origin::Acceptance, person: turn.person, chat: turn.reply_to, limit };
        self.store_shell_run(self.parts.store.conversation(turn.conversation)?, command, order)
    }

    fn store_shell_run(
        self: &Arc<Self>,
        conversation: Conversation,
        command: String,
        order: Order,
    ) -> store::Result<(ShellRunId, impl Future<Output = Outcome> + use<>)> {
        let store = &self.parts.store;
        let run = store.shell_run(store.add_shell_run(conversation.session, &conversation.workspace, &command)?)?;
        let call = ToolUse {
            id: format!("sh-{}", run.id),
            name: if order.origin == Origin::Chat { "sh" } else { "acceptance" }.into(),
            input: serde_json::json!({"command": command}),
            effects: vec![ToolEffect::Shell { command: command.clone(), cwd: None }],
        };
        let shell = Shell { sessions: self.clone(), order, conversation, run, command, call };
        Ok((shell.run.id, async move {
            let outcome = shell.carry_out().await;
            let set = if let Outcome::Ran { changed: Ok(set), .. } = &outcome { set.as_deref() } else { None };
            persist(|| end(&shell.parts().store, &shell.run, set, Time::now())).await;
            outcome
        }))
    }

    /// Ends the commands that an earlier daemon left. What they had changed by then can be undone.
    pub(super) fn recover_shell_runs(self: &Arc<Self>) -> store::Result<()> {
        for run in self.parts.store.open_shell_runs()? {
            approval::close(&self.parts, run.question, &Decision::Withdrawn)?;
            let (sessions, crew) = (self.clone(), self.parts.store.session(run.session)?.crew);
            tokio::spawn(async move {
                let SessionParts { store, checkpoints, supervisor, .. } = &sessions.parts;
                let died_at = supervisor.last_seen_running.max(run.began_at.unwrap_or_default());
                let find = async {
                    let Some(commit) = run.commit else { return Ok(None) };
                    let workspace = checkpoints.workspace(crew, &run.folder)?;
                    CommandWatch::resume(workspace, &run, commit, died_at).await?.finish(store, &run).await
                };
                let set =
                    find.await.inspect_err(|error| tracing::warn!("command {} has no checkpoint: {error}", run.id));
                let set = set.unwrap_or_default();
                persist(|| end(store, &run, set.as_ref(), died_at)).await;
            });
        }
        Ok(())
    }
}

impl Shell {
    fn parts(&self) -> &SessionParts {
        &self.sessions.parts
    }

    async fn carry_out(&self) -> Outcome {
        let store = &self.parts().store;
        let only_reads = persist(|| self.files_written(None)).await.is_some_and(|files| files.is_empty());
        let mut watch = self.checkpoint_unless(only_reads).await;
        let verdict = persist(|| self.weigh(taken(&watch), judge)).await;
        match self.decide(verdict).await {
            Some(decision) if !decision.allows() => return Outcome::Refused(decision),
            // The files may have changed while the question was open.
            Some(Decision::Answered { .. }) => watch = self.checkpoint_unless(only_reads).await,
            _ => {}
        }
        if persist(|| store.is_shell_run_stopped(self.run.id)).await {
            return Outcome::Refused(Decision::Withdrawn);
        }
        let _counted = self.parts().workload.count();
        if !only_reads {
            let before = taken(&watch).map(CommandWatch::before);
            persist(|| store.begin_shell_run(self.run.id, before.clone(), Time::now())).await;
        }
        // After a power cut, the message must not look as if it had never been acted on.
        store.synced().await;
        if let Ok(Some(watch)) = &mut watch {
            let written = self.files_written(Some(watch)).unwrap_or_default();
            watch.note_start(&self.call, written.as_deref());
        }
        let output = match self.execute().await {
            Ok(output) => output,
            Err(error) => return Outcome::NotStarted(error),
        };
        let changed = async {
            let Some(mut watch) = watch? else { return Ok(None) };
            watch.note_end(&self.call);
            watch.finish(store, &self.run).await
        };
        Outcome::Ran { output, changed: changed.await.map(|set| set.map(Box::new)) }
    }

    async fn checkpoint_unless(&self, only_reads: bool) -> checkpoint::Result<Option<CommandWatch>> {
        if only_reads {
            return Ok(None);
        }
        let SessionParts { store, checkpoints, .. } = self.parts();
        let workspace = checkpoints.workspace(store.session(self.run.session)?.crew, &self.run.folder)?;
        CommandWatch::new(workspace).await.map(Some)
    }

    fn files_written(&self, watch: Option<&CommandWatch>) -> store::Result<Option<Vec<PathBuf>>> {
        self.weigh(watch, only_files_written)
    }

    /// Puts the command to the approval policy. Without a `watch`, no checkpoint covers it.
    fn weigh<T>(&self, watch: Option<&CommandWatch>, ask: fn(&ToolUse, &CallContext) -> T) -> store::Result<T> {
        let cover = watch.map_or_else(|| Cover::new(&self.run.folder, None, |_, _| false), CommandWatch::cover);
        gate::in_context(self.parts(), &self.conversation, self.order.person, &cover, |it| ask(&self.call, it))
    }

    async fn execute(&self) -> Result<Output, SpawnError> {
        let SessionParts { config, supervisor, send_queue, .. } = self.parts();
        let (lang, limit) = (config.get().language, self.order.limit);
        let stop = async {
            if self.order.origin == Origin::Chat && tokio::time::timeout(QUIET_WAIT, self.stopped()).await.is_err() {
                let shown = inline_code(&excerpt(&self.run.command));
                let note = Post::text(Purpose::Notice, lang.command_still_runs(&shown, &lang.span(limit)));
                // The note is of no use later, so it is not tried again if storage fails.
                let _ = send_queue.post(self.order.chat, &note);
            }
            self.stopped().await;
        };
        process::run(supervisor, &self.run, &self.command, limit, stop).await
    }

    /// Returns when `/stop` has asked for the command to end.
    async fn stopped(&self) {
        self.until(|store| store.is_shell_run_stopped(self.run.id)).await
    }

    async fn until(&self, holds: impl Fn(&Store) -> store::Result<bool>) {
        let store = &self.parts().store;
        let mut changes = store.changes();
        while !persist(|| holds(store)).await && changes.changed().await.is_ok() {}
    }
}

fn taken(watch: &checkpoint::Result<Option<CommandWatch>>) -> Option<&CommandWatch> {
    watch.as_ref().ok()?.as_ref()
}

/// Stores a command's end with what it changed, of which the session's agent is told at its next turn.
fn end(store: &Store, run: &ShellRun, set: Option<&ChangeSet>, at: Time) -> store::Result<()> {
    store.atomically(|| {
        if let Some(set) = set {
            store.add_change_set(set, Direction::Undo, Time::now())?;
            let (folder, names) = (run.folder.display(), for_agent(set.edits.of_files().map(FileEdit::name)));
            if !names.is_empty() {
                let note = format!("The user ran a shell command in {folder}, which changed these files: {names}.");
                store.add_file_note(run.session, &note)?;
            }
        }
        store.end_shell_run(run.id, at)
    })
}
