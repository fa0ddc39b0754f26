//! Holds every tool call until it is decided.
//!
//! The hook is the gate. Codex's own approvals are not enough: `on-request` lets whatever fits the sandbox run unseen,
//! and `untrusted` runs whatever is approved outside the sandbox. So they are left to ask about the sandbox alone.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;
use tokio::time::timeout;

use super::effects::{self, HookedCall};
use super::frame::{CommandDemand, Demand, Place, Question};
use super::hook;
use super::sandbox::{Sandbox, stays_inside};
use super::server::Client;
use crate::agent::mcp::{self, ReadOnlyHints};
use crate::agent::permission::{Events, Menu, UNANSWERED, request_permission};
use crate::agent::{AgentError, AgentEvent, HookCall, Permission};
use crate::base::model::{ToolEffect, ToolUse};

/// How many recent calls are remembered. Few are needed, as Codex's request about a call follows the hook at once.
const CALLS_KEPT: usize = 64;
const BEYOND_SANDBOX: &str = "(Codex sandbox)";

/// Answers Codex's `PreToolUse` hooks and approval requests, and remembers the recent verdicts.
pub struct Gate {
    pub events: Events,
    sandbox: Sandbox,
    workspace: PathBuf,
    calls: Mutex<VecDeque<Arc<Call>>>,
    hints: Mutex<ReadOnlyHints>,
}

struct Call {
    subject: ToolUse,
    transcript: Option<PathBuf>,
    /// Whether it is a patch that is presented as leaving the sandbox, so that a person is asked once rather than
    /// twice.
    leaves_sandbox: bool,
    /// The decision. It is shared between hook calls, as the user's own settings may have our hook too.
    verdict: OnceCell<Permission>,
}

impl Gate {
    pub fn new(events: Events, sandbox: Sandbox, workspace: PathBuf) -> Gate {
        Gate { events, sandbox, workspace, calls: Mutex::default(), hints: Mutex::default() }
    }

    /// Decides a hook call and replies to it. Dropping the future blocks the call. `hints` is awaited only for an MCP
    /// tool that is not yet known.
    pub async fn on_hook(
        self: Arc<Self>,
        HookCall { payload, mut reply }: HookCall,
        hints: impl Future<Output = Result<ReadOnlyHints, AgentError>>,
    ) {
        if payload["hook_event_name"] != "PreToolUse" {
            return drop(reply.send(json!({})));
        }
        let Ok(hooked) = HookedCall::deserialize(&payload) else { return };
        let call = self.enter(hooked);
        let mut subject = call.subject.clone();
        if mcp::is_call(&subject) && !self.hints.lock().knows(&subject) {
            match timeout(mcp::PATIENCE, hints).await {
                Ok(Ok(hints)) => *self.hints.lock() = hints,
                _ => tracing::warn!("Codex does not list its MCP tools, so none counts as read-only"),
            }
        }
        self.hints.lock().apply(&mut subject);
        subject.effects.extend(call.leaves_sandbox.then(|| ToolEffect::Escalate(BEYOND_SANDBOX.into())));
        tokio::select! {
            verdict = call.verdict.get_or_init(|| self.permit(subject)) => drop(reply.send(hook::output(verdict))),
            () = reply.closed() => {}
        }
    }

    /// Decides a request from Codex, and returns the result for the response.
    pub async fn on_demand(self: Arc<Self>, client: Client, place: Place, demand: Demand) -> Option<Value> {
        let decision = |granted| json!({"decision": if granted { "accept" } else { "decline" }});
        let escalate = async |call, why| self.escalate(&client, &place, call, why).await;
        Some(match demand {
            Demand::Command(command) if self.is_only_a_doubt(&command).await => decision(true),
            Demand::Command(demand) => {
                let place = demand.network_approval_context.map(|to| format!("{}://{}", to.protocol, to.host));
                let more = demand.additional_permissions.map(|more| more.to_string());
                let cwd = demand.cwd.unwrap_or_else(|| self.workspace.clone());
                let call = demand.command.map(|command| effects::command(demand.item_id.clone(), &command, &cwd));
                let call = call.unwrap_or(ToolUse { id: demand.item_id, name: "network".into(), ..ToolUse::default() });
                decision(escalate(call, vec![place, more, demand.reason]).await)
            }
            Demand::Patch { item_id, reason, grant_root } => match self.granted(&item_id) {
                Some(call) if call.leaves_sandbox && grant_root.is_none() => decision(true),
                Some(call) => {
                    let root = grant_root.map(|root| root.display().to_string());
                    decision(escalate(call.subject.clone(), vec![root, reason]).await)
                }
                None => decision(false),
            },
            Demand::Permissions { item_id, reason, permissions } => {
                let call = ToolUse { id: item_id, name: "request_permissions".into(), ..ToolUse::default() };
                let granted = escalate(call, vec![Some(permissions.to_string()), reason]).await;
                json!({"permissions": if granted { permissions } else { json!({}) }, "scope": "turn"})
            }
            Demand::Questions { questions } => json!({"answers": self.answer_all(questions).await}),
            // It has just passed the hook.
            Demand::Form { meta, .. } if meta["codex_approval_kind"] == "mcp_tool_call" => {
                json!({"action": "accept", "content": {}})
            }
            Demand::Form { server_name, message, requested_schema, .. } => {
                let is_yes_or_no = requested_schema["properties"].as_object().is_some_and(Map::is_empty);
                let call = ToolUse { name: server_name, ..ToolUse::default() };
                match is_yes_or_no && escalate(call, vec![Some(message)]).await {
                    true => json!({"action": "accept", "content": {}}),
                    false => json!({"action": "decline"}),
                }
            }
            Demand::Other => return None,
        })
    }

    /// Records a call, or finds the same one among those recorded. Some providers give every call the same id, so a
    /// verdict that has been used counts only for that call's child.
    fn enter(&self, mut hooked: HookedCall) -> Arc<Call> {
        let is_child = hooked.parent_tool_use_id.is_some();
        let (transcript, subject) = (hooked.transcript_path.take(), hooked.tool_use());
        let mut calls = self.calls.lock();
        let is_same = |call: &&Arc<Call>| call.subject.id == subject.id && call.subject.effects == subject.effects;
        if let Some(known) = calls.iter().find(is_same).filter(|known| is_child || !known.verdict.initialized()) {
            return known.clone();
        }
        let leaves_sandbox = subject.effects.iter().any(|effect| self.sandbox.forbids(effect, &self.workspace));
        let call = Arc::new(Call { subject, transcript, leaves_sandbox, verdict: OnceCell::new() });
        calls.push_front(call.clone());
        calls.truncate(CALLS_KEPT);
        call
    }

    fn granted(&self, id: &str) -> Option<Arc<Call>> {
        let call = self.calls.lock().iter().find(|call| call.subject.id == id).cloned();
        call.filter(|call| call.verdict.get() == Some(&Permission::Granted))
    }

    /// Whether Codex merely asks again about a command that has passed the hook, and that will run in the sandbox.
    async fn is_only_a_doubt(&self, demand: &CommandDemand) -> bool {
        let wants_more = demand.network_approval_context.is_some() || demand.additional_permissions.is_some();
        let Some(call) = self.granted(&demand.item_id).filter(|_| demand.reason.is_none() && !wants_more) else {
            return false;
        };
        let look = move || call.transcript.as_ref().is_some_and(|file| stays_inside(file, &call.subject.id));
        matches!(self.sandbox, Sandbox::None) || tokio::task::spawn_blocking(look).await.unwrap_or_default()
    }

    async fn escalate(&self, client: &Client, place: &Place, mut call: ToolUse, why: Vec<Option<String>>) -> bool {
        let why = why.into_iter().flatten().reduce(|all, more| format!("{all} {more}"));
        call.effects.push(ToolEffect::Escalate(why.unwrap_or_else(|| BEYOND_SANDBOX.into())));
        let Permission::Refused(reason) = self.permit(call).await else { return true };
        // A response has no room for a reason.
        let input = json!([{"type": "text", "text": reason}]);
        let steer = json!({"threadId": place.thread, "expectedTurnId": place.turn, "input": input});
        let _ = client.request::<IgnoredAny>("turn/steer", steer).await;
        false
    }

    async fn permit(&self, call: ToolUse) -> Permission {
        request_permission(AgentEvent::Permit, call, &self.events)
            .await
            .unwrap_or(Permission::Refused(UNANSWERED.into()))
    }

    /// Asks the questions one after another, as a chat shows one menu at a time. Nobody is asked to type a secret into
    /// a chat.
    async fn answer_all(&self, questions: Vec<Question>) -> Map<String, Value> {
        let mut answers = Map::new();
        for Question { id, question, options, .. } in questions.into_iter().filter(|question| !question.is_secret) {
            let labels = options.into_iter().flatten().map(|choice| (choice.label, choice.description)).collect();
            let Some(answer) = Menu { title: question, labels, several: false }.ask(&self.events).await else { break };
            answers.insert(id, json!({"answers": [answer]}));
        }
        answers
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::{mpsc, oneshot};

    use super::*;

    #[tokio::test]
    async fn a_call_that_comes_by_two_hooks_is_put_once_and_refused_if_nobody_answers() {
        let (events, mut raised) = mpsc::unbounded_channel();
        let gate = Arc::new(Gate::new(events, Sandbox::None, "/w".into()));
        let payload = json!({
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_input": {"command": "ls"},
            "tool_use_id": "call_1",
            "cwd": "/w",
        });
        let run_hook = || {
            let (reply, output) = oneshot::channel();
            tokio::spawn(gate.clone().on_hook(HookCall { payload: payload.clone(), reply }, std::future::pending()));
            output
        };
        let outputs = [run_hook(), run_hook()];
        assert!(matches!(raised.recv().await, Some(AgentEvent::Permit(_))));
        for output in outputs {
            assert_eq!(output.await.unwrap()["hookSpecificOutput"]["permissionDecision"], "deny");
        }
        assert!(raised.is_empty());
        let _later = run_hook();
        assert!(matches!(raised.recv().await, Some(AgentEvent::Permit(_))), "an id may be used again");
    }
}
