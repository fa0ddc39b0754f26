//! Has WorkBuddy work as a pull worker with nothing to paste.
//!
//! Each conversation of such a session has a native session in the app. `native` makes or selects that, and `waking`
//! wakes it when a turn waits. Whatever is asked of the app is stored first, so no crash makes a second of anything.

mod native;
mod waking;

use std::sync::Arc;

use tokio::sync::Mutex;

use super::api_types::{self, Claim, WorkBuddySession};
use super::{Hub, HubError, HubResult};
use crate::agent::workbuddy::{self, App, Link, ListedSession, Survey};
use crate::base::model::Session;
use crate::store::{self, PullWorker};

const MOST_LISTED: usize = 100;

/// The connection to the app, while there is work for it. Whoever holds its lock is the only one to start the app, make
/// a session or send a wake.
pub type Connection = Arc<Mutex<Option<Link>>>;

/// Why something could not be done with the app.
enum Failure {
    App(workbuddy::Error),
    Store(store::Error),
}

impl From<workbuddy::Error> for Failure {
    fn from(error: workbuddy::Error) -> Failure {
        Failure::App(error)
    }
}

impl From<store::Error> for Failure {
    fn from(error: store::Error) -> Failure {
        Failure::Store(error)
    }
}

impl Hub {
    /// Refuses a claim on WorkBuddy's work unless it comes from a process that the app has started.
    pub(super) fn admit_claim(&self, claim: &Claim, pid: Option<i32>) -> HubResult<()> {
        match self.is_workbuddy(&self.worker(&claim.session_id)?)?
            && !pid.is_some_and(|pid| self.app().has_started(pid))
        {
            true => Err(HubError::Forbidden(self.lang().workbuddy_claim_from_outside())),
            false => Ok(()),
        }
    }

    pub(super) async fn workbuddy_health(&self) -> HubResult<api_types::WorkBuddy> {
        let app = self.app();
        let Survey { is_running, sessions, lacks } = app.survey().await;
        let unlisted_sessions = sessions.len().saturating_sub(MOST_LISTED);
        let view = |ListedSession { id, folder, status }| {
            let session = self.user_of(&id)?.map(|session| session.name);
            Ok(WorkBuddySession { id, workspace: folder, status, session })
        };
        Ok(api_types::WorkBuddy {
            enabled: self.config.get().hub.workbuddy.enabled,
            version: app.version(),
            running: is_running,
            missing: lacks.iter().map(|lack| app.explain(lack, self.lang())).collect(),
            sessions: sessions.into_iter().take(MOST_LISTED).map(view).collect::<HubResult<_>>()?,
            unlisted_sessions,
        })
    }

    pub(super) fn is_workbuddy(&self, session: &Session) -> store::Result<bool> {
        Ok(session.agent.as_deref() == Some(workbuddy::NAME) && self.store.is_pull_worker(session.id)?)
    }

    pub(super) fn is_workbuddys(&self, worker: &PullWorker) -> bool {
        worker.agent.as_deref() == Some(workbuddy::NAME)
    }

    fn app(&self) -> App {
        App::new(&self.config.get().hub.workbuddy)
    }

    /// Returns the connection in `slot`. If there is none, it connects, and starts the app if need be.
    async fn opened<'a>(&self, slot: &'a mut Option<Link>) -> Result<&'a mut Link, Failure> {
        let app = self.app();
        let link = match slot.take().filter(|link| link.app == app) {
            Some(link) => link,
            None => app.open(&self.supervisor, &self.store.native_session_ids()?).await?,
        };
        Ok(slot.insert(link))
    }
}
