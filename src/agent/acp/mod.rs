//! The backend for any agent that speaks the Agent Client Protocol (ACP).
//!
//! `link` owns the connection and `driver` the process. `run` turns updates into events, `requests` answers what the
//! agent asks, and `handle` is what the session holds. What an agent can do is whatever it advertises, and
//! `dialect` has what must be known of it besides.

mod calls;
mod choices;
mod credentials;
mod dialect;
mod driver;
mod effects;
mod failure;
mod form;
mod handle;
mod kind;
mod known;
mod link;
mod opening;
mod requests;
mod run;
mod usage;

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use agent_client_protocol::v1::schema::{ListSessionsRequest, SessionInfo};
use async_trait::async_trait;
use tokio::time::timeout;

use self::dialect::Dialect;
use self::handle::Handle;
pub use self::kind::AcpKind;
use self::known::{Known, Record};
use super::errors::{no_answer, spawn_error, tidy};
use super::{Agent, AgentError, AgentEvents, Backend, Launch};
use crate::base::config::Program;
use crate::base::model::{Ability, ApprovalGap, ModelChoice, PastConversation, Tier, Time};
use crate::base::paths::user_home;
use crate::base::process::{Spec, Stop, Supervisor};

const START_TIMEOUT: Duration = Duration::from_secs(90);
const LIST_TIMEOUT: Duration = Duration::from_secs(30);
const MOST_PAGES: usize = 10;

/// The `Backend` that starts a configured program and speaks ACP on its stdio.
pub struct Acp {
    supervisor: Arc<Supervisor>,
    program: Program,
}

impl Acp {
    pub fn new(supervisor: Arc<Supervisor>, program: Program) -> Acp {
        Acp { supervisor, program }
    }

    /// Starts the agent, and returns once it has said what it can do.
    async fn connect(&self, spec: Spec, known: Known) -> Result<(Handle, AgentEvents), AgentError> {
        let args = self.program.args.iter().map(OsString::from).chain(spec.args).collect();
        let spec = Spec { args, stdin: Stdio::piped(), stop: Stop::CloseStdin, ..spec };
        let child = self.supervisor.spawn(spec).await.map_err(spawn_error)?;
        let (handle, events) = driver::start(child, &self.program.name, known).await?;
        opening::initialize(&handle).await.map_err(|error| handle.at_start(error))?;
        Ok((handle, events))
    }

    async fn list(&self, most: usize) -> Result<Vec<PastConversation>, AgentError> {
        let spec = Spec { cwd: Some(user_home()), ..Spec::new(self.program()) };
        let (handle, _events) = self.connect(spec, Known::default()).await?;
        if !handle.known().can_resume() || handle.known().capabilities.session_capabilities.list.is_none() {
            return Err(AgentError::Lacks(Ability::Resume));
        }
        let (mut found, dialect) = (Vec::new(), Dialect::of(&self.program));
        for folder in dialect.folders_to_list(most) {
            let (mut cursor, enough) = (None, found.len() + most);
            for _ in 0..MOST_PAGES {
                let page = handle.request(ListSessionsRequest::new().cwd(folder.clone()).cursor(cursor)).await?;
                found.extend(page.sessions.into_iter().filter(|it| !dialect.is_empty(it)).map(past_conversation));
                cursor = page.next_cursor;
                if cursor.is_none() || found.len() >= enough {
                    break;
                }
            }
        }
        handle.shut_down().await;
        found.sort_by_key(|past| Reverse(past.changed_at));
        found.truncate(most);
        Ok(found)
    }
}

#[async_trait]
impl Backend for Acp {
    fn program(&self) -> PathBuf {
        self.program.path()
    }

    fn approval_gap(&self) -> Option<ApprovalGap> {
        Dialect::of(&self.program).approval_gap(&self.program)
    }

    /// The protocol does not say, and some agents fail at it.
    fn forks_across_folders(&self) -> bool {
        false
    }

    /// Sets only the effort, as the protocol does not say which of an agent's models is the stronger.
    fn tier(&self, tier: Tier) -> ModelChoice {
        ModelChoice { model: None, effort: Some(tier.effort()) }
    }

    async fn start(&self, launch: Launch) -> Result<(Arc<dyn Agent>, AgentEvents), AgentError> {
        let start = async {
            let dialect = Dialect::of(&self.program);
            let spec = dialect.spec(&self.program, &launch, &self.supervisor).await?;
            let (handle, events) = self.connect(spec, Known::of(&launch, dialect)).await?;
            opening::open(&handle, &launch).await.map_err(|error| handle.at_start(error))?;
            Ok((Arc::new(handle) as Arc<dyn Agent>, events))
        };
        timeout(START_TIMEOUT, start).await.unwrap_or_else(|_| Err(no_answer(&self.program.name, START_TIMEOUT)))
    }

    async fn recent(&self, most: usize) -> Result<Vec<PastConversation>, AgentError> {
        let listed = timeout(LIST_TIMEOUT, self.list(most)).await;
        listed.unwrap_or_else(|_| Err(no_answer(&self.program.name, LIST_TIMEOUT)))
    }

    fn history(&self, folder: &Path) -> Option<String> {
        Record::read(folder).map(|record| record.session)
    }

    fn resume_command(&self, _history: &str) -> Result<Vec<OsString>, AgentError> {
        Err(AgentError::Lacks(Ability::Terminal))
    }
}

fn past_conversation(session: SessionInfo) -> PastConversation {
    let changed_at = session.updated_at.and_then(|time| time.parse::<jiff::Timestamp>().ok()).unwrap_or_default();
    let id = session.session_id.to_string();
    let title = tidy(session.title.as_deref().filter(|title| !title.trim().is_empty()).unwrap_or(&id));
    PastConversation { id, workspace: session.cwd, title, changed_at: Time(changed_at.as_millisecond()) }
}
