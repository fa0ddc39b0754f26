//! What a call would do, before the mode and the rules have their say.

use crate::model::*;

/// More than a menu can show.
const MOST_CONCERNS_OF_A_KIND: usize = 8;

#[derive(Default)]
pub struct Findings {
    pub concerns: Vec<Concern>,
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

/// Something that asks in the mode `all`, unless a rule covers it.
pub struct Change {
    /// Empty unless it is a command.
    pub words: Vec<String>,
    pub proposal: Option<Pattern>,
}

impl Findings {
    pub fn raise(&mut self, concern: Concern, remedy: Option<Rule>) {
        self.remedies.push(remedy);
        let alike = self.concerns.iter().filter(|old| rank(old) == rank(&concern)).count();
        if alike < MOST_CONCERNS_OF_A_KIND && !self.concerns.contains(&concern) {
            self.concerns.push(concern);
        }
    }

    pub fn change(&mut self, proposal: Option<Pattern>, words: Vec<String>) {
        self.changes.push(Change { words, proposal });
    }
}

/// The gravest is lowest.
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
