//! Collects what a tool call would do, before the mode and the rules are applied.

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
    /// A rule that let it write outside the workspace.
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
        Concern::DrivesWecrew => 6,
        Concern::OwnHome => 7,
        Concern::ChangesSystem => 8,
        Concern::Publishes => 9,
        Concern::LeavesSandbox => 10,
        Concern::WritesOutside(_) => 11,
        Concern::ReadsOutside(_) => 12,
        Concern::Unreadable => 13,
        Concern::Change => 14,
    }
}
