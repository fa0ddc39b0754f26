//! The backend for Claude Code, and for any binary that speaks its stream-json protocol.
//!
//! `driver` owns the process. It hands what the agent says to `run`, and what it wants to do to `gate`. This file
//! starts it on the right history, and `handle` talks to the driver.

pub(super) mod credentials;
mod driver;
mod effects;
pub mod frame;
mod gate;
mod handle;
mod history;
mod inline;
mod kind;
mod limits;
mod meter;
mod provider;
mod request;
mod run;
pub(super) mod terminal;
mod tools;
mod verdict;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::task::spawn_blocking;

use self::driver::Seen;
use self::handle::Handle;
pub use self::kind::ClaudeKind;
use self::request::{ClaudeRequest, Offer};
pub use self::run::sort;
use super::errors::spawn_error;
use super::exit::Exit;
use super::{Agent, AgentError, AgentEvents, Backend, Launch};
use crate::base::config::Program;
use crate::base::model::{Effort, Lineage, ModelChoice, ModelName, PastConversation, Tier};
use crate::base::process::{Spec, Supervisor};

const HEADLESS: [&str; 10] = [
    "--verbose",
    "--include-partial-messages",
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--permission-prompt-tool",
    "stdio",
    // The other modes have checks of their own that refuse without asking anyone.
    "--permission-mode",
    "default",
];

/// The `Backend` that starts Claude Code without its terminal interface.
pub struct Claude {
    supervisor: Arc<Supervisor>,
    program: Program,
}

/// The history that a process goes on from.
pub struct Past {
    pub transcript: PathBuf,
    pub args: Vec<String>,
}

impl Claude {
    pub fn new(supervisor: Arc<Supervisor>, program: Program) -> Claude {
        Claude { supervisor, program }
    }
}

impl Past {
    pub fn of(launch: &Launch) -> Result<Option<Past>, AgentError> {
        let (transcript, copied) = match (history::transcript(&launch.folder), &launch.lineage) {
            (Some(own), _) => (Some(own), false),
            (None, Some(Lineage::Fork(folder))) => (history::transcript(folder), true),
            (None, Some(Lineage::Resume(id))) => {
                let gone = || AgentError::Refused(format!("the conversation {id} is no longer on this computer"));
                let transcript = history::by_id(id).ok_or_else(gone)?;
                history::remember(&launch.folder, &transcript)
                    .map_err(|error| AgentError::Gone(format!("cannot use {}: {error}", launch.folder.display())))?;
                (Some(transcript), false)
            }
            (None, None) => (None, false),
        };
        Ok(transcript.and_then(|transcript| {
            let mut args = vec!["--resume".to_owned(), history::id_of(&transcript)?];
            args.extend(copied.then(|| "--fork-session".to_owned()));
            Some(Past { transcript, args })
        }))
    }
}

#[async_trait]
impl Backend for Claude {
    fn program(&self) -> PathBuf {
        self.program.path()
    }

    /// Only a clear no counts, since Tencent's build and older ones may not know the command.
    async fn check_login(&self) -> Result<(), AgentError> {
        let spec = Spec { args: vec!["auth".into(), "status".into()], ..Spec::new(self.program()) };
        let said = self.supervisor.capture(spec, Duration::from_secs(20), 1 << 16).await.map(|it| it.stdout);
        match serde_json::from_str::<serde_json::Value>(&said.unwrap_or_default()) {
            Ok(status) if status["loggedIn"] == false => Err(AgentError::NotSignedIn("Not logged in".into())),
            _ => Ok(()),
        }
    }

    fn login_arguments(&self) -> &'static [&'static str] {
        &["auth", "login"]
    }

    fn tier(&self, tier: Tier) -> ModelChoice {
        let (model, effort) = match tier {
            Tier::Mini | Tier::Light => ("haiku", Effort::Low),
            Tier::Standard => ("sonnet", Effort::Medium),
            Tier::Hard => ("opus", Effort::High),
            Tier::Ultra => ("opus", Effort::Max),
        };
        ModelChoice { model: Some(ModelName::parse(model)), effort: Some(effort) }
    }

    async fn start(&self, launch: Launch) -> Result<(Arc<dyn Agent>, AgentEvents), AgentError> {
        let mut args = launch.arguments(&self.program);
        // Tencent's build is reported to take another model with this option. With no terminal it is headless anyway.
        args.extend((!history::is_internal(&self.program)).then(|| "--print".into()));
        args.extend(HEADLESS.map(OsString::from));
        if !launch.provision.settings_env.is_empty() {
            args.extend([
                "--settings".into(),
                serde_json::json!({"env": launch.provision.settings_env}).to_string().into(),
            ]);
        }
        let (past, seen) = (Past::of(&launch)?, Arc::new(Seen::default()));
        args.extend(past.iter().flat_map(|past| &past.args).map(OsString::from));
        let spec = Spec { args, stdin: Stdio::piped(), ..launch.spec(self.program()) };
        let child = self.supervisor.spawn(spec).await.map_err(spawn_error)?;

        let (initialize, model_choice, resumed) =
            (ClaudeRequest::initialize(&launch), launch.model_choice.clone(), past.is_some());
        let (commands, events) = driver::start(child, launch, seen.clone());
        let count = spawn_blocking(|| past.map_or(0, |past| history::count_messages(&past.transcript)));
        let mut agent =
            Handle { name: self.program.name.clone(), commands, seen: seen.clone(), offer: Offer::default() };
        let prepared = agent.prepare(initialize, model_choice, resumed).await;
        prepared.map_err(|error| seen.exit.get().map_or(error, Exit::at_start))?;
        let messages = count.await.unwrap_or_default();
        *seen.messages.lock() += messages;
        Ok((Arc::new(agent), events))
    }

    async fn recent(&self, most: usize) -> Result<Vec<PastConversation>, AgentError> {
        let home = history::home_of(&self.program);
        let found = spawn_blocking(move || history::recent(&home, most)).await;
        found.map_err(|error| AgentError::Refused(error.to_string()))
    }

    fn history(&self, folder: &Path) -> Option<String> {
        history::id_of(&history::transcript(folder)?)
    }

    fn resume_command(&self, history: &str) -> Result<Vec<OsString>, AgentError> {
        let args = self.program.args.iter().map(String::as_str).chain(["--resume", history]).map(OsString::from);
        Ok([self.program().into()].into_iter().chain(args).collect())
    }
}
