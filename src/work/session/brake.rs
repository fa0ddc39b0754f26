//! Decides when a running turn must not go on: it has spent too much, or the same call keeps failing.
//!
//! A model call that is under way is paid for already, and a tool that is under way should not be left half done. So
//! the limits are looked at between the two, and a turn that has just given its answer is let finish.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::SessionParts;
use super::budget::{self, Counted};
use crate::agent::AgentEvent;
use crate::base::model::{ToolEffect, ToolUse, Turn};
use crate::base::redact::redact_known;
use crate::base::text::{Lang, clip};
use crate::store::Result;

/// After so many reports of usage with no step between them, the limits are looked at all the same. A hook can make an
/// agent answer again and again, and a subagent's steps may not be shown.
const MOST_UNCHECKED_REPORTS: u32 = 4;
/// The steps that a run may take before any counts as an unreported call, as its first usage report may come late.
const STEPS_BEFORE_GUESSING: u32 = 2;
/// Beyond so many different calls that are failing, the counts begin again.
const MOST_FAILING_CALLS: usize = 1000;
const CALL_CHARS: usize = 120;

/// Why the brake stopped a turn.
#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    /// The crew's daily budget is spent. Holds the notice that says so.
    DailyBudget(String),
    /// The turn has spent `budget.turn_usd` since it began or was last allowed to go on. Holds all that it has spent.
    Cost(Counted),
    Failures {
        call: String,
        times: u32,
    },
    /// The model was called this many times with no visible output.
    /// Some agents say nothing of a call that they cannot read.
    Fruitless {
        times: u32,
    },
    /// Its provider fails, and its session has been moved to another. It goes on there without a question.
    Moved,
}

/// Watches one run of an agent for overspending and for repeated failures.
#[derive(Default)]
pub struct Brake {
    /// Each running call's fingerprint and description, by its id.
    running: HashMap<String, (u64, String)>,
    /// How often each call has failed since any call succeeded, by fingerprint.
    failures: HashMap<u64, u32>,
    /// The one of those calls that has failed most, and how often.
    worst_failure: Option<(String, u32)>,
    /// The model has written nothing since its tools ended.
    is_after_tools: bool,
    unchecked_reports: u32,
    /// Reports of usage since the model last wrote or called anything that we could see.
    fruitless_reports: u32,
    has_reported: bool,
    steps: u32,
}

impl Brake {
    /// Takes in a sign whose cost is already stored, and returns why the turn must stop here, if it must.
    ///
    /// `has_delegated`: it has started a subagent, whose usage may be reported while its work is not shown.
    pub fn check(
        &mut self,
        sign: &Sign,
        turn: &Turn,
        has_delegated: bool,
        parts: &SessionParts,
    ) -> Result<Option<Reason>> {
        let is_fruitless =
            matches!(sign, Sign::Usage { with_words: false }) && self.running.is_empty() && !has_delegated;
        self.fruitless_reports = if is_fruitless { self.fruitless_reports + 1 } else { 0 };
        let is_between_steps = match sign {
            Sign::Request => true,
            Sign::ToolStarted { id, fingerprint, call } => {
                if self.running.is_empty() {
                    self.count_step(turn, parts)?;
                }
                self.running.insert(id.clone(), (*fingerprint, call.clone()));
                true
            }
            Sign::ToolFinished { id, failed } => {
                self.count_outcome(id, *failed);
                self.is_after_tools = self.running.is_empty();
                self.is_after_tools
            }
            Sign::Words => {
                self.is_after_tools = false;
                false
            }
            Sign::Usage { with_words } => {
                self.is_after_tools &= !with_words;
                (self.has_reported, self.unchecked_reports) = (true, self.unchecked_reports + 1);
                self.is_after_tools || self.unchecked_reports >= MOST_UNCHECKED_REPORTS
            }
        };
        if !is_between_steps {
            return Ok(None);
        }
        self.unchecked_reports = 0;
        let most = parts.config.get().budget.failed_calls;
        let failures = self.worst_failure.clone().filter(|(_, times)| most > 0 && *times >= most);
        // One report may be that of the last call that was seen.
        let fruitless = Some(self.fruitless_reports).filter(|times| most > 0 && *times > most);
        let failures = failures.map(|(call, times)| Reason::Failures { call, times });
        Ok(overspent(turn, parts)?.or(failures).or(fruitless.map(|times| Reason::Fruitless { times })))
    }

    /// The model calls of a completed run that are neither reported nor yet counted as unreported.
    pub fn calls_left_to_guess(&self) -> u32 {
        if self.has_reported { 0 } else { self.steps.min(STEPS_BEFORE_GUESSING) + 1 }
    }

    fn count_step(&mut self, turn: &Turn, parts: &SessionParts) -> Result<()> {
        self.steps += 1;
        if !self.has_reported && self.steps > STEPS_BEFORE_GUESSING {
            parts.store.add_unreported_calls(turn.id, 1)?;
        }
        Ok(())
    }

    fn count_outcome(&mut self, id: &str, failed: bool) {
        let Some((fingerprint, call)) = self.running.remove(id) else { return };
        if !failed || self.failures.len() >= MOST_FAILING_CALLS {
            (self.failures, self.worst_failure) = Default::default();
        }
        if failed {
            let times = self.failures.entry(fingerprint).or_default();
            *times += 1;
            if self.worst_failure.as_ref().is_none_or(|(_, most)| *most <= *times) {
                self.worst_failure = Some((call, *times));
            }
        }
    }
}

/// What a [`Brake`] needs to know of an [`AgentEvent`].
pub enum Sign {
    /// The agent waits for permission to run a call, or for one of our tools.
    Request,
    ToolStarted {
        id: String,
        fingerprint: u64,
        call: String,
    },
    ToolFinished {
        id: String,
        failed: bool,
    },
    Words,
    Usage {
        with_words: bool,
    },
}

impl Sign {
    pub fn of(event: &AgentEvent, lang: Lang) -> Option<Sign> {
        Some(match event {
            AgentEvent::Permit(_) | AgentEvent::Call(_) => Sign::Request,
            AgentEvent::ToolStarted(call) => Sign::ToolStarted {
                id: call.id.clone(),
                fingerprint: fingerprint(call),
                call: clip(&redact_known(&lang.call(call)), CALL_CHARS),
            },
            AgentEvent::ToolFinished { id, failed, .. } => Sign::ToolFinished { id: id.clone(), failed: *failed },
            AgentEvent::Message(message) if !message.usage.is_empty() => {
                Sign::Usage { with_words: !message.text.is_empty() }
            }
            AgentEvent::Spent(spent) if !spent.usage.is_empty() => Sign::Usage { with_words: false },
            AgentEvent::Message(message) if !message.text.is_empty() => Sign::Words,
            AgentEvent::Text(_) => Sign::Words,
            _ => return None,
        })
    }
}

/// Returns a hash that is equal for calls that do the same. A shell command goes by its text and folder alone, as
/// models reword its description.
fn fingerprint(call: &ToolUse) -> u64 {
    let mut hasher = DefaultHasher::new();
    match &call.effects[..] {
        [ToolEffect::Shell { command, cwd }] => (command, cwd).hash(&mut hasher),
        _ => (&call.name, call.input.to_string()).hash(&mut hasher),
    }
    hasher.finish()
}

/// The limit on spending that the turn has reached, if any.
pub fn overspent(turn: &Turn, parts: &SessionParts) -> Result<Option<Reason>> {
    if let Some(notice) = budget::objection(parts, turn.session)? {
        return Ok(Some(Reason::DailyBudget(notice)));
    }
    let (limit, counted) = (parts.config.get().budget.turn_usd, counted(turn, parts)?);
    Ok((limit > 0.0 && counted.total() - turn.work.counted_from_usd >= limit).then_some(Reason::Cost(counted)))
}

/// What the turn has spent.
pub fn counted(turn: &Turn, parts: &SessionParts) -> Result<Counted> {
    let usages = turn.work.spent.iter().map(|spent| spent.usage);
    Ok(Counted::of(usages, parts.store.unreported_calls(turn.id)?, parts))
}
