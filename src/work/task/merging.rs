//! Has a cheap session merge what was proposed into a shared memory.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use cap_std::fs::Dir;

use super::{Tasks, frames, report};
use crate::base::model::{Memory, Name, ProposalId, Task, TaskKind, Tier, Time};
use crate::store::{NewTask, Proposal, Result};
use crate::work::memory::MOST_CHARS;

/// After so many merges that came to nothing, the proposals are added as they are.
const MOST_ATTEMPTS: u32 = 3;
const INSTRUCTIONS: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const INSTRUCTION_BYTES: u64 = 12_000;

impl Tasks {
    /// Starts the next merge if it is due and no other is running. If it is not yet due, returns when it will be.
    pub(super) fn merge_memories(&self, now: Time) -> Result<Option<Time>> {
        let Some((memory, due)) = self.store.next_merge()? else { return Ok(None) };
        if due > now {
            return Ok(Some(due));
        }
        if self.store.open_tasks()?.iter().any(|task| matches!(task.kind, TaskKind::Merge { .. })) {
            return Ok(None);
        }
        let proposals = self.store.proposals(&memory)?;
        let (Some(first), Some(last)) = (proposals.first(), proposals.last()) else { return Ok(None) };
        self.store.attempt_merge(&memory, now + Duration::from_secs(self.config.get().team.merge_secs))?;
        let done = match self.memories.read(&memory) {
            // A very long memory is only added to: an agent that saw a part of it would write only a part back.
            Ok(base) if first.attempts < MOST_ATTEMPTS && base.chars().count() <= 4 * MOST_CHARS => {
                return self.start_merge(memory, base, &proposals, last).map(|()| None);
            }
            Ok(_) => proposals.iter().try_for_each(|proposal| self.memories.add(&memory, &proposal.text)),
            Err(error) => Err(error),
        };
        self.note_merged(&memory, last.id, done).map(|()| None)
    }

    fn start_merge(&self, memory: Memory, base: String, proposals: &[Proposal], last: &Proposal) -> Result<()> {
        let turn = self.store.turn(last.turn)?;
        let (proposer, conversation) = (self.store.session(turn.session)?, self.store.conversation(turn.conversation)?);
        let scribe = self.team.errand(proposer.crew, &Name::fixed("scribe"), &conversation.workspace)?;
        let agent = self.sessions.agent_name(&conversation);
        self.store.set_agent(scribe.id, &agent, Time::now())?;
        self.store.set_model_choice(scribe.id, &self.sessions.tier_choice(&agent, Tier::Mini).unwrap_or_default())?;
        let texts: Vec<_> = proposals.iter().map(|proposal| proposal.text.as_str()).collect();
        let objective = frames::merge(&base, &texts, &instructions(&conversation.workspace), MOST_CHARS);
        let kind = TaskKind::Merge { memory, base, last: last.id };
        let order = self.order(&turn, scribe.id, &crate::base::redact::redact_known(&objective))?;
        self.give(&NewTask { kind, giver: None, parent: None, ..order }, "", None).map(drop)
    }

    /// Saves the result of a merge as the memory. If a person has edited the file meanwhile, their text stands and the
    /// proposals wait for the next merge.
    pub(super) fn take_merged(&self, task: &Task, memory: &Memory, base: &str, last: ProposalId) -> Result<()> {
        let keeps_enough = |text: &str| text.chars().count() >= base.chars().count().min(MOST_CHARS) / 4;
        let merged = report::document(&task.report).filter(|text| task.problem.is_none() && keeps_enough(text));
        match merged.filter(|_| self.memories.read(memory).is_ok_and(|now| now == base)) {
            Some(text) => self.note_merged(memory, last, self.memories.replace(memory, text)),
            None => Ok(()),
        }
    }

    fn note_merged(&self, memory: &Memory, last: ProposalId, written: std::io::Result<()>) -> Result<()> {
        match written {
            Ok(()) => self.store.remove_proposals(memory, last),
            Err(error) => {
                tracing::warn!("cannot update {}: {error}", self.memories.path(memory).display());
                Ok(())
            }
        }
    }
}

/// Reads the workspace's instruction files.
/// They are opened beneath the workspace, as a guest could replace them with links.
fn instructions(workspace: &Path) -> String {
    let read = |name: &str| {
        let folder =
            Dir::open_ambient_dir(workspace, cap_std::ambient_authority()).ok().filter(|it| it.is_file(name))?;
        let mut bytes = Vec::new();
        folder.open(name).ok()?.take(INSTRUCTION_BYTES).read_to_end(&mut bytes).ok()?;
        Some(crate::base::encoding::decode(&bytes, None).text.into_owned())
    };
    let mut texts: Vec<_> = INSTRUCTIONS.into_iter().filter_map(read).collect();
    texts.dedup();
    texts.join("\n\n")
}
