//! What a turn cost.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelName {
    pub provider: String,
    pub id: String,
}

impl fmt::Display for ModelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.id)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Without the cached tokens.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub cost_usd: f64,
}

impl Usage {
    pub fn cached(&self) -> u64 {
        self.cache_read.saturating_add(self.cache_write)
    }

    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output).saturating_add(self.cached())
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Usage) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
        self.cache_read = self.cache_read.saturating_add(more.cache_read);
        self.cache_write = self.cache_write.saturating_add(more.cache_write);
        self.cost_usd += more.cost_usd;
    }
}

/// What an agent says about its conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AgentState {
    pub model: Option<ModelName>,
    pub messages: u64,
    pub context_tokens: u64,
    pub context_window: u64,
    pub auto_compaction: bool,
    pub sees_images: bool,
}

/// A sum of usage, and whose it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Spending {
    /// Absent for work that the owner did with an agent by hand.
    pub session: Option<String>,
    pub workspace: std::path::PathBuf,
    pub model: String,
    pub usage: Usage,
}
