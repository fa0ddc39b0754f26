//! The operations, one file for each family. They have never heard of how they were called.
//!
//! An operation changes the store at once, so that it takes effect in order, within its caller's transaction. Only
//! waiting, for an agent or a disk, is left to a future.

mod approvals;
mod beginning;
mod bindings;
mod cfgsync;
mod changes;
mod chats;
mod conversation;
mod crew;
mod desk;
mod files;
mod handing;
mod help;
mod hub;
mod install;
mod members;
mod memory;
mod model;
mod redirect;
mod schedules;
mod sending;
mod sessions;
mod settings;
mod sharing;
mod skills;
mod steward;
mod todo;
pub mod tools;
mod turns;
mod usage;
mod video;
mod web;
mod wecom;
mod workspace;

use std::sync::Arc;

use futures_util::future::BoxFuture;

pub use install::Installer;
pub use video::Editor;

use crate::agent::{AgentError, Backends};
use crate::base::config::{Home, LiveConfig};
use crate::base::model::{Caller, Notify, OWNER_CREW, Operation, Privacy, Subject};
use crate::base::process::Supervisor;
use crate::base::text::Lang;
use crate::chat::channel::Channels;
use crate::chat::delivery::SendQueue;
use crate::library::Library;
use crate::policy::tokens::Tokens;
use crate::store::{self, Store};
use crate::work::config_editor::ConfigEditor;
use crate::work::hub::Hub;
use crate::work::recogniser::Recogniser;
use crate::work::reload::Reloader;
use crate::work::schedule::Schedules;
use crate::work::session::{self, Sessions};
use crate::work::task::Tasks;
use crate::workspace::outbox::Outbox;

#[derive(Clone)]
pub struct Ops {
    pub store: Store,
    pub sessions: Arc<Sessions>,
    pub send_queue: Arc<SendQueue>,
    pub schedules: Arc<Schedules>,
    pub tasks: Tasks,
    pub hub: Hub,
    pub outbox: Outbox,
    pub backends: Backends,
    pub supervisor: Arc<Supervisor>,
    pub recogniser: Arc<Recogniser>,
    pub installer: Arc<Installer>,
    pub config: LiveConfig,
    pub settings: Arc<ConfigEditor>,
    pub reloader: Arc<Reloader>,
    pub home: Home,
    pub editor: Arc<Editor>,
    pub library: Library,
    pub tokens: Tokens,
    pub channels: Channels,
    pub lang: Lang,
}

pub enum Outcome {
    Now(Reply),
    Later(BoxFuture<'static, OpResult<Reply>>),
}

#[derive(Default)]
pub struct Reply {
    /// Empty when what follows speaks for itself.
    pub text: String,
    /// Options that the person may pick from.
    pub offer: Option<(Subject, Vec<String>)>,
    /// A model was, or will be, called for it.
    pub costs_tokens: bool,
    /// It lists what is held for the chat, so it goes ahead of that, and a later list replaces it.
    pub is_listing: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum OpError {
    /// The cause and the remedy, in the user's language.
    #[error("{0}")]
    Refused(String),
    #[error("storage failed: {0}")]
    Store(#[from] store::Error),
}

pub type OpResult<T = Outcome> = Result<T, OpError>;

impl Ops {
    pub fn run(&self, caller: &Caller, operation: Operation) -> OpResult {
        if !operation.right().is_held_by(caller.person.role) {
            return refuse(self.lang.owner_only());
        }
        let is_in_place = match operation.privacy() {
            Privacy::Anywhere => true,
            Privacy::SessionsCrew => caller.sees(self.store.session(caller.session)?.crew),
            Privacy::Private => caller.sees(OWNER_CREW),
        };
        if !is_in_place {
            return refuse(self.lang.only_in_private());
        }
        self.store.atomically(|| match operation {
            Operation::Ping => say("pong".into()),
            Operation::Help { topic } => self.help(caller, topic.as_deref()),
            Operation::Id => say(self.lang.chat_id(&caller.chat.name, &caller.chat.address)),
            Operation::Status => self.status(caller),
            Operation::Sessions { name: None } => self.list_sessions(caller),
            Operation::Sessions { name: Some(name) } => self.show_session(caller, &name),
            Operation::SessionNew { name, description } => self.new_session(caller, &name, &description),
            Operation::SessionSwitch { name } => self.switch_session(caller, &name),
            Operation::SessionRemove { name } => self.remove_session(caller, &name),
            Operation::SessionRestore { name } => self.restore_session(caller, name.as_deref()),
            Operation::SessionDescribe { words } => self.describe_session(caller, &words),
            Operation::New { words } => self.new_conversation(caller, &words),
            Operation::Kill => self.kill(caller),
            Operation::Effort(effort) => self.set_effort(caller, effort),
            Operation::Resume { words } => self.offer_to_resume(words),
            Operation::Fork { name } => self.fork(caller, &name),
            Operation::CfgSync { apply } => self.cfgsync(caller, apply),
            Operation::Reveal { name } => self.reveal(caller, name.as_deref()),
            Operation::Detach { name } => self.detach(caller, name.as_deref()),
            Operation::SettingsOverview => self.settings_overview(caller),
            Operation::UseSettings(request) => self.use_settings(caller, request),
            Operation::ReloadDaemon => self.reload_daemon(caller),
            Operation::Rules => self.list_rules(caller),
            Operation::RuleAdd { allow, command } => self.add_rule(caller, allow, &command),
            Operation::RuleRemove(id) => self.remove_rule(caller, id),
            Operation::RulesClear => self.clear_rules(),
            Operation::Audit { count } => self.audit(caller, count),
            Operation::Stop => self.stop(caller),
            Operation::Now => self.hurry(caller),
            Operation::Continue => self.go_on(caller),
            Operation::Restart => self.restart(caller),
            Operation::Compact => self.compact(caller),
            Operation::Model { name } => self.model(caller, name),
            Operation::Diff { file } => self.diff(caller, file.as_deref()),
            Operation::Pwd => self.pwd(caller),
            Operation::Cd { target } => self.cd(caller, &target),
            Operation::Projects => self.projects(caller),
            Operation::Outbox => self.list_outbox(caller),
            Operation::Video => self.list_clips(caller),
            Operation::VideoClear => self.clear_clips(caller),
            Operation::VideoEdit { instruction } => self.edit_clips(caller, instruction),
            Operation::Pending => self.pending(caller),
            Operation::PendingRetry => self.retry_pending(caller),
            Operation::PendingClear => self.clear_pending(caller),
            Operation::More => self.more(caller),
            Operation::Usage(period) => self.usage(caller, period),
            Operation::Cost => self.cost(caller),
            Operation::Stats(period) => self.stats(caller, period),
            Operation::Skills => self.skills(caller),
            Operation::SkillHub { words } => self.skill_hub(caller, &words),
            Operation::Reload => self.reload(caller),
            Operation::RunSkill(command) => self.run_skill(caller, command),
            Operation::UndoSkill => self.undo_skill(caller),
            Operation::Share => self.share(caller),
            Operation::ShareFile => self.share_file(caller),
            Operation::SharePublicly => self.share_publicly(caller),
            Operation::Collab => self.collab(caller),
            Operation::Install { component } => self.install(caller, component.as_deref()),
            Operation::Files => self.list_files(caller),
            Operation::RemoveFile { name } => self.remove_file(caller, &name),
            Operation::ClearFiles => self.clear_files(caller),
            Operation::Find { words } => self.find(caller, words),
            Operation::SearchFiles(request) => self.search_files(caller, request),
            Operation::ReadFileText(request) => self.read_file_text(caller, request),
            Operation::Answer { question, choice } => self.answer(caller, &question, choice),
            Operation::SendFile(request) => self.send_file(caller, request),
            Operation::Pair => refuse(self.lang.pair_in_wecom()),
            Operation::Members => self.list_members(caller),
            Operation::Allow { user, chat, approves, trusted } => {
                self.allow(caller, user, chat.as_deref(), approves, trusted)
            }
            Operation::Deny { user, chat } => self.deny(caller, &user, chat.as_deref()),
            Operation::Verbose(level) => self.verbose(caller, level),
            Operation::UseDocuments(request) => self.use_documents(caller, request),
            Operation::Notify(Notify { text, chat }) => self.send_text(caller, chat.as_deref(), text),
            Operation::ScheduleInWords(words) => self.schedule_in_words(caller, &words),
            Operation::Schedule(request) => self.use_schedule(caller, request),
            Operation::SayAside { talk, text } => self.say_aside(caller, talk, text),
            Operation::Chats => self.list_chats(caller),
            Operation::NameChat(change) => self.name_chat(caller, change),
            Operation::DefaultChat(change) => self.choose_default_chat(caller, change),
            Operation::Peers => self.peers(caller),
            Operation::ChangeSelf(change) => self.change_self(caller, change),
            Operation::Spawn(request) => self.spawn(caller, request),
            Operation::HandOver(request) => self.hand_over(caller, request),
            Operation::UseTicket(request) => self.use_ticket(caller, request),
            Operation::RunPipeline(request) => self.run_pipeline(caller, request),
            Operation::Dispatch(request) => self.dispatch(caller, request),
            Operation::Remember(request) => self.add_to_memory(caller, request),
            Operation::Memories => self.show_memories(caller),
            Operation::Policy(change) => self.policy(caller, change),
            Operation::Todo => self.todo(caller),
            Operation::HubTasks => self.hub_tasks(),
            Operation::HubTask(task) => self.hub_task(task),
            Operation::Rule(task, ruling) => self.rule(caller, task, ruling),
            Operation::CloseTicket(ticket) => self.close_ticket(caller, ticket),
            Operation::Bindings => self.list_bindings(),
            Operation::Bind(who) => self.bind_in_chat(caller, who),
            Operation::PairingCode(digits) => self.enter_pairing_code(&digits),
            Operation::Unbind { name } => self.unbind(caller, name.as_deref()),
        })
    }

    /// For callers that can wait, and want only the words.
    pub async fn run_to_end(&self, caller: &Caller, operation: Operation) -> Result<String, String> {
        let reply = match self.run(caller, operation) {
            Ok(Outcome::Now(reply)) => Ok(reply),
            Ok(Outcome::Later(reply)) => reply.await,
            Err(error) => Err(error),
        };
        reply.map(|reply| reply.text).map_err(|error| error.to_string())
    }

    fn agent_error(&self, error: AgentError) -> OpError {
        OpError::Refused(session::explain(&error, None, self.lang))
    }

    fn later<Done>(&self, job: impl FnOnce(Ops) -> Done) -> OpResult
    where
        Done: Future<Output = OpResult<Reply>> + Send + 'static,
    {
        Ok(Outcome::Later(Box::pin(job(self.clone()))))
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Reply {
        Reply { text, ..Reply::default() }
    }
}

impl Reply {
    fn costing_tokens(text: String) -> Reply {
        Reply { costs_tokens: true, ..text.into() }
    }
}

fn say(text: String) -> OpResult {
    Ok(Outcome::Now(text.into()))
}

fn refuse<T>(why: String) -> OpResult<T> {
    Err(OpError::Refused(why))
}

/// For work on the disk. A panic in it has been logged, and ends only this operation.
async fn blocking<T: Send + 'static>(lang: Lang, work: impl FnOnce() -> T + Send + 'static) -> OpResult<T> {
    tokio::task::spawn_blocking(work).await.or_else(|_| refuse(lang.internal_error()))
}
