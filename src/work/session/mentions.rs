//! Decides which `@file` mentions in a request the agent may read by itself, and records those reads in the audit.
//!
//! Only the owner's own mentions are read, and only where the policy would allow a read of that file without asking.
//! Any other stays text: the model can call its read tool, and that call asks or is refused like any other.

use std::path::PathBuf;

use super::{SessionParts, gate};
use crate::agent::{Agent, PromptText};
use crate::base::model::{Caller, Cause, Decision, Grant, Role, Time, ToolEffect, ToolUse, Turn};
use crate::policy::approval::Verdict;
use crate::store::Result;

/// A read that the agent will do without a tool call.
pub struct Read {
    call: ToolUse,
    decision: Decision,
}

/// Returns the text of a turn's request, and the reads that its allowed mentions lead to.
pub fn judge(parts: &SessionParts, turn: &Turn, agent: &dyn Agent) -> Result<(PromptText, Vec<Read>)> {
    if !is_typed_by_owner(turn) || !agent.reads_mentioned_files() {
        return Ok((without_files(turn), Vec::new()));
    }
    let (workspace, mut reads) = (parts.store.conversation(turn.conversation)?.workspace, Vec::new());
    let words = PromptText::with_owners_files(&turn.request.text, &workspace, |files| {
        let read = allowed_read(parts, turn, files).transpose();
        let is_allowed = matches!(read, Some(Ok(_)));
        reads.extend(read);
        is_allowed
    });
    Ok((words, reads.into_iter().collect::<Result<_>>()?))
}

/// Returns a request's text with no mention read. It suits input to a running turn, where omp reads no mentioned file.
pub fn without_files(turn: &Turn) -> PromptText {
    let text = turn.request.text.as_str();
    if is_typed_by_owner(turn) { PromptText::of_owner(text) } else { text.into() }
}

/// Records the reads in the audit. Call it in the transaction that starts the turn.
pub fn record(parts: &SessionParts, turn: &Turn, reads: &[Read]) -> Result<()> {
    let (store, now) = (&parts.store, Time::now());
    reads.iter().try_for_each(|Read { call, decision }| {
        let owner = Caller::speaking(turn.person, store.chat(turn.reply_to)?);
        let by = matches!(decision, Decision::Answered { .. }).then_some(&owner);
        store.decide(store.add_approval(turn, call, &[], now)?, decision, by, now)
    })
}

/// Whether the owner typed the request. Tasks, receipts and schedules run in the owner's name too, but a model or a
/// program may have written them.
fn is_typed_by_owner(turn: &Turn) -> bool {
    turn.person.role == Role::Owner && turn.cause == Cause::Message && turn.thread.sender.is_none()
}

fn allowed_read(parts: &SessionParts, turn: &Turn, files: &[PathBuf]) -> Result<Option<Read>> {
    let effects = files.iter().cloned().map(ToolEffect::Read).collect();
    let call = ToolUse { name: "read".into(), effects, ..ToolUse::default() };
    let decision = match gate::judge(parts, turn, &call, None)? {
        // Typing the mention counts as the owner's approval.
        Verdict::Harmless => Decision::Answered { grant: Grant::Once, reason: String::new() },
        Verdict::InWindow => Decision::InWindow,
        Verdict::Allowed(rule) => Decision::ByRule(rule),
        Verdict::Ask { .. } | Verdict::Denied(_) => return Ok(None),
    };
    Ok(Some(Read { call, decision }))
}
