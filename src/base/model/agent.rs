//! Types that describe an agent: its model and effort, its abilities, and the conversations that it keeps itself.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{ModelName, Time};

// How much reasoning a model is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Low,
    Medium,
    High,
    Max,
}

/// How much thought a job is worth, whichever agent does it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    Mini,
    Light,
    Standard,
    Hard,
    Ultra,
}

impl Effort {
    pub const ALL: [Effort; 4] = [Effort::Low, Effort::Medium, Effort::High, Effort::Max];

    pub fn name(self) -> &'static str {
        ["low", "medium", "high", "max"][self as usize]
    }
}

impl Tier {
    pub const ALL: [Tier; 5] = [Tier::Mini, Tier::Light, Tier::Standard, Tier::Hard, Tier::Ultra];

    /// Returns the tier's default effort, for an agent that has no mapping of its own.
    pub fn effort(self) -> Effort {
        [Effort::Low, Effort::Low, Effort::Medium, Effort::High, Effort::Max][self as usize]
    }

    pub fn named(word: &str) -> Option<Tier> {
        Tier::ALL.into_iter().find(|tier| tier.name() == super::fold(word))
    }

    pub fn name(self) -> &'static str {
        ["mini", "light", "standard", "hard", "ultra"][self as usize]
    }
}

/// The model and effort that an agent is asked to use. Whatever is absent is left to the agent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ModelChoice {
    pub model: Option<ModelName>,
    pub effort: Option<Effort>,
}

/// Where the history of a new conversation comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lineage {
    /// A copy of the conversation that has this folder.
    Fork(PathBuf),
    /// A conversation that the user had with the agent directly, by `PastConversation::id`. It is continued, not
    /// copied.
    Resume(String),
}

/// A conversation that an agent keeps in its own folder on this computer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PastConversation {
    pub id: String,
    pub workspace: PathBuf,
    /// Its name, or how it began.
    pub title: String,
    pub changed_at: Time,
}

/// An agent that its user has started in a tmux pane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandStarted {
    /// Its pane folder, which identifies it.
    #[serde(rename = "seat")]
    pub pane_folder: PathBuf,
    pub agent: String,
    pub workspace: PathBuf,
    /// The agent's own id for the conversation, as in `PastConversation::id`.
    pub history: String,
    pub pane: String,
}

/// An optional feature, which some agents support and others lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ability {
    Resume,
    Images,
    Models,
    Effort,
    Compaction,
    Fork,
    Usage,
    /// Calling the tools that wecrew offers to agents.
    Tools,
    /// Taking a message in the middle of a turn.
    Steering,
    /// A public link to a conversation.
    Publishing,
    /// A terminal interface that wecrew can drive.
    Terminal,
}

/// The tool calls that an agent runs without asking, whatever wecrew does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ApprovalGap {
    /// Reads, and what its own rules allow.
    Reads,
    /// Also fetches, and edits in a git repository.
    ReadsAndEdits,
    /// All that its own sandbox allows.
    InSandbox,
    Unknown,
}

/// How much of a subscription's rate limit is used up in one time window.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RateWindow {
    pub window_secs: u64,
    /// The model or plan that it is for, where there are several.
    pub label: Option<String>,
    pub used_percent: f64,
    pub resets_at: Option<Time>,
}
