//! Puts a tool call to whoever decides: as a plan, as questions, or as a call to permit.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::sync::{mpsc, oneshot};

use crate::agent::{AgentEvent, Ask, AskAnswer, Permission, Petition};
use crate::model::ToolUse;

type Events = mpsc::UnboundedSender<AgentEvent>;

pub enum Verdict {
    Allow,
    /// With the input that it is to run with. Only so does it open no dialog of its own.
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
    /// Dropping the future withdraws whatever is open.
    pub async fn seek(call: ToolUse, events: &Events) -> Verdict {
        let verdict = match call.name.as_str() {
            "AskUserQuestion" => answer_all(call.input, events).await.map(Verdict::Answered),
            "ExitPlanMode" => {
                let plan = call.input["plan"].as_str().unwrap_or_default().to_owned();
                petition(AgentEvent::Plan, plan, events).await.map(|()| Verdict::Answered(call.input))
            }
            _ => petition(AgentEvent::Permit, call, events).await.map(|()| Verdict::Allow),
        };
        verdict.unwrap_or_else(Verdict::Deny)
    }

    pub fn unanswered() -> Verdict {
        Verdict::Deny(UNANSWERED.into())
    }

    /// What a `PreToolUse` hook says.
    pub fn for_hook(self) -> Value {
        let mut output = match self {
            Verdict::Allow => json!({"permissionDecision": "allow"}),
            Verdict::Answered(input) => json!({"permissionDecision": "allow", "updatedInput": input}),
            Verdict::Deny(reason) => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
        };
        output["hookEventName"] = "PreToolUse".into();
        json!({"hookSpecificOutput": output})
    }

    /// The answer to `can_use_tool`.
    pub fn for_dialog(self, input: Value) -> Value {
        match self {
            Verdict::Allow => json!({"behavior": "allow", "updatedInput": input}),
            Verdict::Answered(input) => json!({"behavior": "allow", "updatedInput": input}),
            Verdict::Deny(reason) => json!({"behavior": "deny", "message": reason}),
        }
    }
}

const UNANSWERED: &str = "The user did not answer, so this was not done.";

async fn petition<T>(event: fn(Petition<T>) -> AgentEvent, subject: T, events: &Events) -> Result<(), String> {
    let (reply, permission) = oneshot::channel();
    let _ = events.send(event(Petition { subject, reply }));
    match permission.await {
        Ok(Permission::Granted) => Ok(()),
        Ok(Permission::Refused(reason)) => Err(reason),
        Err(_) => Err(UNANSWERED.into()),
    }
}

/// One after another, as a chat shows one menu at a time.
async fn answer_all(mut input: Value, events: &Events) -> Result<Value, String> {
    let questions = Vec::<Question>::deserialize(&input["questions"]).map_err(|error| format!("questions: {error}"))?;
    let mut answers = Map::new();
    for Question { question, options, multi_select } in questions {
        let show = |Choice { label, description }: &Choice| {
            if description.is_empty() || description == label {
                label.clone()
            } else {
                format!("{label} — {description}")
            }
        };
        let (reply, answer) = oneshot::channel();
        let (title, shown) = (question.clone(), options.iter().map(show).collect());
        let _ =
            events.send(AgentEvent::Ask(Ask { title, options: shown, free_text: true, several: multi_select, reply }));
        let labels = |picked: &[usize]| {
            picked.iter().filter_map(|at| Some(options.get(*at)?.label.as_str())).collect::<Vec<_>>().join(", ")
        };
        let answer = match answer.await.map_err(|_| UNANSWERED)? {
            AskAnswer::Option(at) => labels(&[at]),
            AskAnswer::Options(picked) => labels(&picked),
            AskAnswer::Text(text) => text,
        };
        answers.insert(question, answer.into());
    }
    input["answers"] = answers.into();
    Ok(input)
}
