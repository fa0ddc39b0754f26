//! Collects what a tool call would do, before the mode and the rules are applied.

use std::path::PathBuf;

use super::steps::{StepId, Steps};
use crate::base::model::{Concern, Pattern, Rule};

/// All that the analysis of one tool call has found: its concerns, its changes and the commands that it runs.
#[derive(Default)]
pub struct Findings {
    /// The first concern of each kind. `steps` has them all.
    pub concerns: Vec<Concern>,
    pub steps: Steps,
    /// For each time that a concern was raised, the rule that would lift it, if any may.
    pub remedies: Vec<Option<Rule>>,
    pub changes: Vec<Change>,
    /// Every simple command, once for each wrapper around it and once bare.
    pub commands: Vec<Vec<String>>,
    /// Shell text that could not be followed.
    pub unread: Vec<String>,
    /// Whether it writes in the workspace, by whatever means.
    pub edits: bool,
    /// The files that redirections and the like write, each absent if it cannot be told.
    pub written: Vec<Option<PathBuf>>,
    /// A rule that has lifted a concern.
    pub trusted: Option<Rule>,
}

/// An action that needs approval in the mode `all`, unless a rule covers it.
pub struct Change {
    /// The command's words, or empty if the change is no command.
    pub words: Vec<String>,
    pub proposal: Option<Pattern>,
    pub step: StepId,
}

impl Findings {
    pub fn raise(&mut self, concern: Concern, remedy: Option<Rule>) {
        self.remedies.push(remedy);
        self.steps.note(|step| step.concerns.push(concern.clone()));
        if !self.concerns.iter().any(|old| rank(old) == rank(&concern)) {
            self.concerns.push(concern);
        }
    }

    /// Raises a concern that `remedy` lifts, unless that is among the rules.
    pub fn raise_unless_allowed(&mut self, concern: Concern, remedy: Rule, rules: &[Rule]) {
        if rules.contains(&remedy) { self.trusted = Some(remedy) } else { self.raise(concern, Some(remedy)) }
    }

    pub fn change(&mut self, proposal: Option<Pattern>, words: Vec<String>) {
        let step = self.steps.note(|step| {
            step.changes = true;
            step.id
        });
        self.changes.push(Change { words, proposal, step });
    }
}

/// Ranks a concern by how grave it is. The gravest is lowest.
pub fn rank(concern: &Concern) -> u8 {
    match concern {
        Concern::RunsDownload => 0,
        Concern::Elevates => 1,
        Concern::DestroysData => 2,
        Concern::Deletes => 3,
        Concern::DiscardsHistory => 4,
        Concern::Credentials(_) => 5,
        Concern::Overwrites(_) => 6,
        Concern::Moves(_) => 7,
        Concern::DrivesWecrew => 8,
        Concern::OwnHome => 9,
        Concern::ChangesSystem => 10,
        Concern::ReachesWindows => 11,
        Concern::Publishes => 12,
        Concern::LeavesSandbox => 13,
        Concern::WritesOutside(_) => 14,
        Concern::ReadsOutside(_) => 15,
        Concern::McpTool => 16,
        Concern::Unreadable => 17,
        Concern::AskRule(_) => 18,
        Concern::Change => 19,
    }
}
