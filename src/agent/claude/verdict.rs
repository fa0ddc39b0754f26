//! Asks the session to decide a tool call: as a plan, as questions, or as a call to permit.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::agent::permission::{Events, Menu, UNANSWERED, request_permission};
use crate::agent::{AgentEvent, Permission, PermissionRequest};
use crate::base::model::ToolUse;

const NO_CRON: &str = "A job made with CronCreate ends with this process, which is stopped whenever it is idle. \
    Use wecrew's `schedule` tool instead: its tasks are stored, and the user can see them.";

/// The decision on one tool call, before it is put into Claude Code's format.
pub enum Verdict {
    Allow,
    /// Allowed, with the input that it is to run with. Only then does Claude Code open no dialog of its own.
    Answered(Value),
    Deny(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Question {
    question: String,
    #[serde(default)]
    options: Vec<Choice>,
    #[serde(default)]
    multi_select: bool,
}

#[derive(Deserialize)]
struct Choice {
    label: String,
    #[serde(default)]
    description: String,
}

impl Verdict {
    /// Asks for the decision on a call. Dropping the future withdraws whatever is open.
    pub async fn seek(call: ToolUse, events: &Events) -> Verdict {
        let verdict = match call.name.as_str() {
            "AskUserQuestion" => answer_all(call.input, events).await.map(Verdict::Answered),
            "CronCreate" => Err(NO_CRON.into()),
            "ExitPlanMode" => {
                let plan = call.input["plan"].as_str().unwrap_or_default().to_owned();
                leave(AgentEvent::Plan, plan, events).await.map(|()| Verdict::Answered(call.input))
            }
            _ => leave(AgentEvent::Permit, call, events).await.map(|()| Verdict::Allow),
        };
        verdict.unwrap_or_else(Verdict::Deny)
    }

    pub(super) fn unanswered() -> Verdict {
        Verdict::Deny(UNANSWERED.into())
    }

    /// Returns the verdict as the output of a `PreToolUse` hook.
    pub(super) fn for_hook(self) -> Value {
        let mut output = match self {
            Verdict::Allow => json!({"permissionDecision": "allow"}),
            Verdict::Answered(input) => json!({"permissionDecision": "allow", "updatedInput": input}),
            Verdict::Deny(reason) => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        };
        output["hookEventName"] = "PreToolUse".into();
        json!({"hookSpecificOutput": output})
    }

    /// Returns the verdict as the answer to `can_use_tool`.
    pub(super) fn for_dialog(self, input: Value) -> Value {
        match self {
            Verdict::Allow => json!({"behavior": "allow", "updatedInput": input}),
            Verdict::Answered(input) => json!({"behavior": "allow", "updatedInput": input}),
            Verdict::Deny(reason) => json!({"behavior": "deny", "message": reason}),
        }
    }
}

async fn leave<T>(event: fn(PermissionRequest<T>) -> AgentEvent, subject: T, events: &Events) -> Result<(), String> {
    match request_permission(event, subject, events).await {
        Some(Permission::Granted) => Ok(()),
        Some(Permission::Refused(reason)) => Err(reason),
        None => Err(UNANSWERED.into()),
    }
}

/// Asks the questions one after another, as a chat shows one menu at a time. Returns the input with the answers added.
async fn answer_all(mut input: Value, events: &Events) -> Result<Value, String> {
    let questions = Vec::<Question>::deserialize(&input["questions"]).map_err(|error| format!("questions: {error}"))?;
    let mut answers = Map::new();
    for Question { question, options, multi_select } in questions {
        let labels = options.into_iter().map(|choice| (choice.label, choice.description)).collect();
        let answer =
            Menu { title: question.clone(), labels, several: multi_select }.ask(events).await.ok_or(UNANSWERED)?;
        answers.insert(question, answer.into());
    }
    input["answers"] = answers.into();
    Ok(input)
}
