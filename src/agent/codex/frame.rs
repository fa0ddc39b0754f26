//! Parses the app server's notifications and requests, as far as we need them.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::item::Item;
use super::limits::Snapshot;
use super::meter::TokenUsage;
use crate::agent::errors::{of_model_call, tidy};
use crate::agent::{AgentError, RunEnd};
use crate::base::model::{Outage, Retry};

/// A message from Codex that is not a response to one of our requests.
pub enum Incoming {
    Notice(Place, Notice),
    /// A request, which waits for a response with this id.
    Demand(Value, Place, Demand),
}

/// The thread and turn that a message is about. Subagents have threads of their own. It is empty for a message about
/// the whole server.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Place {
    #[serde(default, rename = "threadId")]
    pub thread: String,
    #[serde(rename = "turnId")]
    pub turn: Option<String>,
}

/// A JSON-RPC notification from Codex, which needs no response.
#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Notice {
    #[serde(rename = "turn/started")]
    TurnStarted { turn: Turn },
    #[serde(rename = "turn/completed")]
    TurnEnded { turn: Turn },
    #[serde(rename = "item/started")]
    ItemStarted { item: Item },
    #[serde(rename = "item/completed")]
    ItemEnded { item: Item },
    #[serde(rename = "item/agentMessage/delta")]
    Text { delta: String },
    #[serde(rename = "item/reasoning/summaryTextDelta", alias = "item/reasoning/textDelta")]
    Thinking { delta: String },
    #[serde(rename = "thread/tokenUsage/updated")]
    Usage { token_usage: TokenUsage },
    #[serde(rename = "account/rateLimits/updated")]
    Limits { rate_limits: Snapshot },
    #[serde(rename = "error")]
    Error { will_retry: bool, error: Option<TurnError> },
    #[serde(rename = "serverRequest/resolved")]
    Withdrawn { request_id: Value },
    #[serde(skip)]
    Other,
}

/// A JSON-RPC request from Codex, for an approval or for a person's answers.
#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
pub enum Demand {
    #[serde(rename = "item/commandExecution/requestApproval")]
    Command(CommandDemand),
    #[serde(rename = "item/fileChange/requestApproval")]
    Patch { item_id: String, reason: Option<String>, grant_root: Option<PathBuf> },
    #[serde(rename = "item/permissions/requestApproval")]
    Permissions { item_id: String, reason: Option<String>, permissions: Value },
    #[serde(rename = "item/tool/requestUserInput")]
    Questions { questions: Vec<Question> },
    #[serde(rename = "mcpServer/elicitation/request")]
    Form {
        server_name: String,
        message: String,
        #[serde(default)]
        requested_schema: Value,
        #[serde(default, rename = "_meta")]
        meta: Value,
    },
    #[serde(skip)]
    Other,
}

/// A request to approve a command, or its access to the network.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CommandDemand {
    pub item_id: String,
    pub command: Option<String>,
    pub cwd: Option<PathBuf>,
    pub reason: Option<String>,
    pub network_approval_context: Option<Destination>,
    pub additional_permissions: Option<Value>,
}

/// The host that a sandboxed command wants to reach.
#[derive(Deserialize)]
pub struct Destination {
    pub protocol: String,
    pub host: String,
}

/// A question for the user, whose answer the model waits for.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub id: String,
    pub question: String,
    pub options: Option<Vec<Choice>>,
    #[serde(default)]
    pub is_secret: bool,
}

/// One option of a `Question`.
#[derive(Deserialize)]
pub struct Choice {
    pub label: String,
    #[serde(default)]
    pub description: String,
}

/// One of Codex's turns, as it is reported at its start and end.
#[derive(Deserialize)]
pub struct Turn {
    pub id: String,
    pub status: String,
    pub error: Option<TurnError>,
    #[serde(rename = "rootTurnId")]
    pub root: Option<String>,
}

/// Codex's message and code for a turn that failed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TurnError {
    message: String,
    /// A word, or an object of one key that holds an HTTP status.
    #[serde(default)]
    codex_error_info: Value,
}

impl Incoming {
    pub fn read(frame: &Value) -> Incoming {
        let place = Place::deserialize(&frame["params"]).unwrap_or_default();
        match frame.get("id") {
            Some(id) => Incoming::Demand(id.clone(), place, Demand::deserialize(frame).unwrap_or(Demand::Other)),
            None => Incoming::Notice(place, Notice::deserialize(frame).unwrap_or(Notice::Other)),
        }
    }
}

impl Turn {
    /// Returns how the turn failed or was aborted, or `None` if it has completed.
    pub(super) fn mishap(&self) -> Option<RunEnd> {
        match (self.status.as_str(), &self.error) {
            ("completed", _) => None,
            (_, Some(error)) => Some(RunEnd::Failed(error.sort())),
            (_, None) => Some(RunEnd::Aborted),
        }
    }
}

impl TurnError {
    fn status(&self) -> Option<u16> {
        self.codex_error_info.as_object()?.values().next()?["httpStatusCode"].as_u64()?.try_into().ok()
    }

    /// Describes an error after which Codex tries again. Its message counts the tries, as in `Reconnecting... 2/5`.
    pub fn retry(&self) -> Retry {
        let attempt = self.message.rsplit(' ').next().and_then(|count| count.split('/').next()?.parse().ok());
        let reason = match self.codex_error_info.as_str().unwrap_or_default() {
            kind if kind.ends_with("LimitExceeded") => Outage::RateLimit,
            "serverOverloaded" => Outage::Overload,
            _ => Outage::of_status(self.status()),
        };
        Retry { reason, attempt: attempt.unwrap_or(1), pause: None, resets_at: None }
    }

    fn sort(&self) -> AgentError {
        let (info, text) = (&self.codex_error_info, tidy(&self.message));
        match info.as_str().unwrap_or_default() {
            _ if text.contains("reason: max_output_tokens") => AgentError::AnswerCut,
            "unauthorized" => AgentError::NotSignedIn(text),
            kind if kind.ends_with("LimitExceeded") => AgentError::RateLimited(text),
            _ if text.starts_with("Missing environment variable") => AgentError::NotSignedIn(text),
            _ => of_model_call(self.status(), &self.message),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::AgentError::*;
    use super::*;

    #[test]
    fn sorts_failed_turns() {
        for (info, expected) in [
            (json!("usageLimitExceeded"), RateLimited("no".into())),
            (json!("unauthorized"), NotSignedIn("no".into())),
            (json!({"responseTooManyFailedAttempts": {"httpStatusCode": 429}}), RateLimited("no".into())),
            (json!({"httpConnectionFailed": {"httpStatusCode": null}}), Provider("no".into())),
            (json!("contextWindowExceeded"), Provider("no".into())),
        ] {
            assert_eq!(TurnError { message: "no".into(), codex_error_info: info }.sort(), expected);
        }
    }

    #[test]
    fn a_request_that_cannot_be_read_still_gets_an_answer() {
        let frame = json!({"id": 0, "method": "item/fileChange/requestApproval", "params": [1]});
        assert!(matches!(Incoming::read(&frame), Incoming::Demand(id, _, Demand::Other) if id == 0));
    }
}
