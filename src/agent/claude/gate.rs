//! Holds every tool call until it is decided.
//!
//! The `PreToolUse` hook is the gate, since it sees what Claude Code's own rules and modes would let through, and its
//! refusal outranks them. `can_use_tool` may follow for the same call, or come alone for a sandbox's network access.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::mpsc;

use super::effects::tool_use;
use super::frame::{AskReason, CanUseTool};
use super::verdict::Verdict;
use crate::agent::AgentEvent;
use crate::agent::errors::tidy;
use crate::base::model::{ToolEffect, ToolUse};

/// A call is refused this long before its hook would time out, so that the outcome is never left to the agent.
const MARGIN: Duration = Duration::from_secs(30);
const PLANNING: &str = "You are in plan mode. Change nothing until the user has agreed to your plan.";

/// Answers `PreToolUse` hooks and `can_use_tool` requests, and remembers the calls that it has allowed.
#[derive(Clone)]
pub struct Gate {
    pub events: mpsc::UnboundedSender<AgentEvent>,
    patience: Duration,
    /// The calls that the hook has allowed, by id, until their results come.
    passed: Arc<Mutex<HashMap<String, Passed>>>,
}

struct Passed {
    input: Value,
    answered: bool,
    cwd: Option<PathBuf>,
}

impl Gate {
    pub fn new(events: mpsc::UnboundedSender<AgentEvent>, hook_timeout: Duration) -> Gate {
        Gate { events, patience: hook_timeout.saturating_sub(MARGIN), passed: Arc::default() }
    }

    pub async fn on_hook(self, call: ToolUse, cwd: Option<PathBuf>) -> Value {
        let (id, input) = (call.id.clone(), call.input.clone());
        let verdict = self.seek(call).await;
        let passed = match &verdict {
            Verdict::Allow => Passed { input, answered: false, cwd },
            Verdict::Answered(input) => Passed { input: input.clone(), answered: true, cwd },
            Verdict::Deny(_) => return verdict.for_hook(),
        };
        self.passed.lock().insert(id, passed);
        verdict.for_hook()
    }

    pub(super) async fn on_doubt(self, doubt: CanUseTool) -> Value {
        let objection = objection(&doubt);
        let CanUseTool { tool_use_id, tool_name, input, ground, .. } = doubt;
        let passed = self.passed.lock().remove(&tool_use_id);
        let cwd = passed.as_ref().and_then(|passed| passed.cwd.as_deref());
        let mut call = tool_use(tool_use_id, tool_name, input.clone(), cwd);
        let verdict = match (passed, ground) {
            (Some(Passed { input, answered: true, .. }), _) => Verdict::Answered(input),
            (_, Some(AskReason::Mode)) if matches!(call.effects[..], [ToolEffect::Write(_)]) => {
                Verdict::Deny(PLANNING.into())
            }
            _ if let Some(objection) = objection => {
                call.effects.push(ToolEffect::Escalate(format!("Claude Code: {objection}")));
                self.seek(call).await
            }
            (Some(passed), _) if passed.input == input => Verdict::Allow,
            // We have not seen it, or not in this form.
            _ => self.seek(call).await,
        };
        verdict.for_dialog(input)
    }

    pub fn forget(&self, id: &str) {
        self.passed.lock().remove(id);
    }

    async fn seek(&self, call: ToolUse) -> Verdict {
        let verdict = tokio::time::timeout(self.patience, Verdict::seek(call, &self.events)).await;
        verdict.unwrap_or_else(|_| Verdict::unanswered())
    }
}

/// Why a person must see the call although our policy has passed it: the user's settings or a safety check say so.
fn objection(doubt: &CanUseTool) -> Option<String> {
    let safety_check = || doubt.reason.as_deref().map_or_else(|| "safety check".into(), tidy);
    match doubt.ground {
        Some(AskReason::Rule) => Some("permissions.ask".into()),
        Some(AskReason::Hook) => Some("hooks.PreToolUse".into()),
        Some(AskReason::SafetyCheck) => Some(safety_check()),
        _ if doubt.matched_ask_rule.is_some() => Some("permissions.ask".into()),
        _ => doubt.classifier_approvable.map(|_| safety_check()),
    }
}

/// Returns a refusal for a request that we cannot judge. It is valid both for a hook and for `can_use_tool`.
pub fn refusal() -> Value {
    let mut refusal = Verdict::unanswered().for_dialog(Value::Null);
    refusal["hookSpecificOutput"] = Verdict::unanswered().for_hook()["hookSpecificOutput"].take();
    refusal
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agent::Permission;

    fn bash(command: &str) -> ToolUse {
        tool_use("1".into(), "Bash".into(), json!({"command": command}), None)
    }

    #[tokio::test(start_paused = true)]
    async fn refuses_before_the_hook_times_out() {
        let (events, mut raised) = mpsc::unbounded_channel();
        let (began, hook_timeout) = (tokio::time::Instant::now(), Duration::from_secs(12 * 3600 + 120));
        let answer = Gate::new(events, hook_timeout).on_hook(bash("ls"), None).await;
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
        assert!((Duration::from_secs(12 * 3600)..hook_timeout).contains(&began.elapsed()));
        assert!(matches!(raised.recv().await, Some(AgentEvent::Permit(request)) if request.reply.is_closed()));
    }

    #[tokio::test]
    async fn asks_again_only_about_a_call_that_has_changed_or_that_it_objects_to() {
        for (command, mut doubt, expected) in [
            ("ls", json!({"decision_reason_type": "other"}), 1),
            ("rm x", json!({}), 2),
            ("ls", json!({"decision_reason_type": "other", "matched_ask_rule": {"tool_name": "Bash"}}), 2),
            ("ls", json!({"decision_reason_type": "safetyCheck", "decision_reason": "a sensitive file"}), 2),
            ("ls", json!({"decision_reason_type": "subcommandResults", "classifier_approvable": false}), 2),
        ] {
            let (events, mut raised) = mpsc::unbounded_channel();
            let asked = tokio::spawn(async move {
                let mut count = 0;
                while let Some(AgentEvent::Permit(request)) = raised.recv().await {
                    request.reply.send(Permission::Granted).unwrap();
                    count += 1;
                }
                count
            });
            let gate = Gate::new(events, Duration::from_secs(600));
            gate.clone().on_hook(bash("ls"), None).await;
            let ToolUse { id, name, input, .. } = bash(command);
            (doubt["tool_use_id"], doubt["tool_name"], doubt["input"]) = (id.into(), name.into(), input);
            let answer = gate.on_doubt(serde_json::from_value(doubt).unwrap()).await;
            assert_eq!((&answer["behavior"], asked.await.unwrap()), (&json!("allow"), expected));
        }
    }
}
