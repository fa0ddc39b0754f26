//! The backend for Codex, over its app server.
//!
//! `server` is the process and its JSON-RPC, on which `thread` opens the conversation. `driver` then hands what Codex
//! says to `run`, and what it wants to do to `gate`. `handle` talks to the driver.

mod commits;
pub(super) mod credentials;
mod driver;
mod effects;
pub mod frame;
mod gate;
mod handle;
mod history;
mod hook;
mod item;
mod jobs;
mod kind;
mod limits;
mod meter;
mod models;
mod provider;
mod run;
mod sandbox;
mod server;
mod speech;
mod sync;
pub(super) mod terminal;
mod thread;
mod thread_index;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;

use self::history::Bookmark;
pub use self::kind::CodexKind;
use self::models::FAMILIES;
use self::server::Server;
use self::thread::Thread;
pub use self::thread::tools_server;
use super::{Agent, AgentError, AgentEvents, Backend, Launch};
use crate::base::config::Program;
use crate::base::model::{Effort, ModelChoice, ModelName, PastConversation, Tier};
use crate::base::paths::user_home;
use crate::base::process::{Spec, Supervisor};

/// The setting that lets the model ask questions outside plan mode too.
const QUESTIONS: &str = "features.default_mode_request_user_input=true";

/// The `Backend` that starts `codex app-server`.
pub struct Codex {
    supervisor: Arc<Supervisor>,
    program: Program,
}

impl Codex {
    pub fn new(supervisor: Arc<Supervisor>, program: Program) -> Codex {
        Codex { supervisor, program }
    }

    fn args(&self) -> Vec<OsString> {
        self.program.args.iter().map(OsString::from).collect()
    }
}

#[async_trait]
impl Backend for Codex {
    fn program(&self) -> PathBuf {
        self.program.path()
    }

    fn login_arguments(&self) -> &'static [&'static str] {
        &["login"]
    }

    fn tier(&self, tier: Tier) -> ModelChoice {
        let [small, middling, large] = FAMILIES;
        let (model, effort) = match tier {
            Tier::Mini | Tier::Light => (small, Effort::Low),
            Tier::Standard => (middling, Effort::Medium),
            Tier::Hard => (large, Effort::High),
            Tier::Ultra => (large, Effort::Max),
        };
        ModelChoice { model: Some(ModelName::parse(model)), effort: Some(effort) }
    }

    async fn start(&self, launch: Launch) -> Result<(Arc<dyn Agent>, AgentEvents), AgentError> {
        let mut args = launch.arguments(&self.program);
        // Codex's own sandbox cannot be set up within ours.
        let is_confined = launch.confinement.is_some() && cfg!(target_os = "linux");
        let no_sandbox = is_confined.then(|| r#"sandbox_mode="danger-full-access""#.into());
        let settings = hook::settings(&launch.bridge).into_iter().chain([QUESTIONS.into()]).chain(no_sandbox);
        args.extend(settings.flat_map(|setting| ["-c".into(), setting.into()]));
        let spec = Spec { args, ..launch.spec(self.program()) };
        let (server, thread) = Server::start(&self.supervisor, spec, |client| Thread::open(client, &launch)).await?;
        let (handle, events) = driver::start(server, thread, launch);
        Ok((Arc::new(handle), events))
    }

    async fn recent(&self, most: usize) -> Result<Vec<PastConversation>, AgentError> {
        let spec = Spec { args: self.args(), cwd: Some(user_home()), ..Spec::new(self.program()) };
        let (server, found) = Server::start(&self.supervisor, spec, |client| history::recent(client, most)).await?;
        server.stop().await;
        Ok(found)
    }

    fn history(&self, folder: &Path) -> Option<String> {
        Bookmark::read(folder).map(|bookmark| bookmark.thread)
    }

    fn resume_command(&self, history: &str) -> Result<Vec<OsString>, AgentError> {
        // Codex's shared server would keep the thread to itself after the terminal has closed.
        let resume = ["resume", "--no-daemon", history].map(OsString::from);
        Ok([vec![self.program().into()], self.args(), resume.into()].concat())
    }
}
