//! Tracks running commands and subagents. Codex does not wake when one of them ends after its turn, so we wake it.

use std::collections::{HashMap, HashSet};

use super::item::{Item, Kind};

/// The commands and subagents that have started and not yet ended.
#[derive(Default)]
pub struct Jobs {
    /// The item ids of the main thread's running commands.
    commands: HashSet<String>,
    /// Each working subagent's turn, by thread.
    subagents: HashMap<String, String>,
}

impl Jobs {
    pub fn any(&self) -> bool {
        !self.commands.is_empty() || !self.subagents.is_empty()
    }

    pub fn item_started(&mut self, item: &Item) {
        if let Kind::CommandExecution { .. } = item.kind {
            self.commands.insert(item.id.clone());
        }
    }

    /// Returns what to wake Codex with. The output is left out, as it would pass for the user's words.
    pub fn item_ended(&mut self, item: &Item) -> Option<String> {
        let Kind::CommandExecution { process_id: Some(session), .. } = &item.kind else {
            self.commands.remove(&item.id);
            return None;
        };
        self.commands.remove(&item.id).then(|| news(&format!("The command in session {session}")))
    }

    pub fn subagent_started(&mut self, thread: String, turn: String) {
        self.subagents.insert(thread, turn);
    }

    pub fn subagent_ended(&mut self, thread: &str) -> Option<String> {
        self.subagents.remove(thread).map(|_| news(&format!("The subagent {thread}")))
    }

    /// Forgets all jobs, and returns the subagents' threads and turns.
    pub fn forget(&mut self) -> HashMap<String, String> {
        std::mem::take(self).subagents
    }
}

fn news(job: &str) -> String {
    format!("<background_job>{job} has ended. Collect its result, and tell the user how it went.</background_job>")
}
