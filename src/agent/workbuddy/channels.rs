//! The requests that wecrew makes of WorkBuddy, and the replies that it understands.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::{Error, Link, Result, is_same_folder};

const PATIENCE: Duration = Duration::from_secs(15);
/// How long the app may take to make a session.
pub const CREATE_PATIENCE: Duration = Duration::from_secs(45);
/// How long after a wake its receipt may come.
pub const RECEIPT_PATIENCE: Duration = Duration::from_secs(8);
/// How long after the reply to `session:load` the replay may go on.
const REPLAY_PATIENCE: Duration = Duration::from_secs(3);
const IDLE: [&str; 6] = ["completed", "failed", "cancelled", "idle", "stopped", "pending"];

/// What a session of the app is doing.
#[derive(Debug, PartialEq)]
pub enum Activity {
    Idle,
    /// It waits for a permission or an answer, in the app's own window.
    WaitingForPerson,
    /// It is at work, or has this status, which is not known to be idle.
    Busy(String),
    /// It is idle, and another session works in its folder.
    FolderInUse,
}

/// An entry of `daemon:getActiveSessions`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Active {
    session_id: Option<String>,
    id: Option<String>,
    cwd: Option<PathBuf>,
}

/// The reply to `session:get`. Only its folder and status are always there.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Session {
    cwd: PathBuf,
    status: String,
    pending_input_kind: Option<String>,
    pending_permissions: Option<Vec<IgnoredAny>>,
    pending_questions: Option<Vec<IgnoredAny>>,
    pending_elicitations: Option<Vec<IgnoredAny>>,
    is_processing: Option<bool>,
    stop_requested: Option<bool>,
    has_active_team_members: Option<bool>,
    has_active_tool_calls: Option<bool>,
}

#[derive(Deserialize)]
struct Initialized {
    success: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Created {
    session_id: Option<String>,
    id: Option<String>,
    cwd: PathBuf,
}

/// Returns an id for a wake, in the form that `window.js` looks for.
pub fn new_wake_id() -> String {
    format!("wecrew-wake-{}", uuid::Uuid::new_v4().simple())
}

impl Link {
    /// Tells the app of a folder, which must come before a session is made there.
    pub async fn initialize(&mut self, folder: &Path) -> Result<()> {
        match self.request("workspace:initialize", json!([{"cwd": folder.to_string_lossy()}]), PATIENCE).await? {
            Initialized { success: true } => Ok(()),
            Initialized { success: false } => Err(Error::Refused("workspace:initialize".into())),
        }
    }

    /// Makes a session under an id of our choosing. This calls no model.
    pub async fn create(&mut self, id: &str, folder: &Path) -> Result<()> {
        let wish = json!([{"cwd": folder.to_string_lossy(), "sessionId": id, "isPlayground": false}]);
        let made: Created = self.request("session:create", wish, CREATE_PATIENCE).await?;
        match made.session_id.or(made.id).as_deref() == Some(id) && is_same_folder(&made.cwd, folder) {
            true => Ok(()),
            false => Err(Error::NotUnderstood("session:create: it names another session or folder".into())),
        }
    }

    pub async fn rename(&mut self, id: &str, title: &str) -> Result<()> {
        self.request::<IgnoredAny>("session:rename", json!([id, title]), PATIENCE).await.map(drop)
    }

    pub async fn active_sessions(&mut self) -> Result<Vec<Active>> {
        self.request("daemon:getActiveSessions", json!([]), PATIENCE).await
    }

    pub async fn activity(&mut self, id: &str) -> Result<Activity> {
        let is_sending =
            self.order("session:sendMessage", json!({"do": "is_sending", "session": id}), PATIENCE).await?;
        let active = self.active_sessions().await?;
        let session: Session = self.request("session:get", json!([id]), PATIENCE).await?;
        Ok(session.activity(id, &active, is_sending))
    }

    /// Sends a wake, and returns whether its receipt came. The app takes a message even while it is busy.
    pub async fn wake(&mut self, id: &str, wake: &str, text: &str) -> Result<bool> {
        let marks = json!({
            "requestId": wake,
            "userMessageId": wake,
            "messageRequestId": wake,
            "emitSyntheticUserPromptLive": true,
        });
        let args = json!([id, [{"type": "text", "text": format!("[{wake}]\n{text}")}], {"codebuddy.ai": marks}]);
        let order = json!({"do": "wake", "session": id, "args": args, "wake": wake});
        self.order("session:sendMessage", order, RECEIPT_PATIENCE).await
    }

    /// Has a session's history replayed, and returns whether the wake is in it.
    pub async fn has_had(&mut self, id: &str, folder: &Path, wake: &str) -> Result<bool> {
        let how = json!({"cwd": folder.to_string_lossy(), "forceRendererHistoryReplay": true});
        self.request::<IgnoredAny>("session:load", json!([id, how]), CREATE_PATIENCE).await?;
        self.order("session:load", json!({"do": "await_receipt", "wake": wake}), REPLAY_PATIENCE).await
    }

    async fn request<T: DeserializeOwned>(&mut self, channel: &str, args: Value, patience: Duration) -> Result<T> {
        self.order(channel, json!({"do": "request", "channel": channel, "args": args}), patience).await
    }
}

impl Session {
    fn activity(self, id: &str, active: &[Active], is_sending: bool) -> Activity {
        let asked = [self.pending_permissions, self.pending_questions, self.pending_elicitations];
        let at_work =
            [self.is_processing, self.stop_requested, self.has_active_team_members, self.has_active_tool_calls];
        let is_listed = active.iter().any(|it| it.session_id.as_ref().or(it.id.as_ref()).is_some_and(|it| it == id));
        if self.pending_input_kind.is_some_and(|kind| !kind.is_empty())
            || asked.iter().flatten().any(|it| !it.is_empty())
        {
            Activity::WaitingForPerson
        } else if is_sending
            || is_listed
            || at_work.contains(&Some(true))
            || !IDLE.contains(&&*self.status.to_lowercase())
        {
            Activity::Busy(self.status)
        } else if active.iter().filter_map(|it| it.cwd.as_ref()).any(|folder| is_same_folder(folder, &self.cwd)) {
            Activity::FolderInUse
        } else {
            Activity::Idle
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_is_idle_only_if_nothing_says_otherwise() {
        let busy = || Activity::Busy("completed".into());
        for (more, active, expected) in [
            (
                json!({"pendingPermissions": [], "pendingInputKind": null}),
                json!([{"id": "b", "cwd": "/b"}]),
                Activity::Idle,
            ),
            (json!({"status": "Pending"}), json!([]), Activity::Idle),
            (json!({"status": "dreaming"}), json!([]), Activity::Busy("dreaming".into())),
            (json!({"hasActiveTeamMembers": true}), json!([]), busy()),
            (json!({}), json!([{"sessionId": "a"}]), busy()),
            (json!({}), json!([{"sessionId": "b", "cwd": "/a"}]), Activity::FolderInUse),
            (json!({"pendingQuestions": [{}], "isProcessing": true}), json!([]), Activity::WaitingForPerson),
        ] {
            let mut session = json!({"cwd": "/a", "status": "completed"});
            session.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
            let active: Vec<Active> = serde_json::from_value(active).unwrap();
            assert_eq!(
                serde_json::from_value::<Session>(session).unwrap().activity("a", &active, false),
                expected,
                "{more}"
            );
        }
    }
}
