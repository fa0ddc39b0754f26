//! Types for token usage and cost, and for what an agent reports about its conversation.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::{Ability, Effort, RateWindow, Time};

/// A model's id with its provider, written `provider/id`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModelName {
    /// Empty when only an id or an alias was given.
    pub provider: String,
    pub id: String,
}

impl ModelName {
    /// Parses `provider/id`, or an id alone.
    pub fn parse(text: &str) -> ModelName {
        let (provider, id) = text.split_once('/').unwrap_or(("", text));
        ModelName { provider: provider.to_owned(), id: id.to_owned() }
    }
}

impl fmt::Display for ModelName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.provider.is_empty() { f.write_str(&self.id) } else { write!(f, "{}/{}", self.provider, self.id) }
    }
}

/// The token counts and the cost of one or more model calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// Input tokens, without the cached ones.
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub cost_usd: f64,
    pub pricing: Pricing,
}

/// Where a cost comes from. A sum is as doubtful as its most doubtful part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pricing {
    #[default]
    Reported,
    /// From the price table.
    Estimated,
    /// The agent gave no cost, and the price table has not supplied one so far.
    Unknown,
}

impl Usage {
    pub fn cached(&self) -> u64 {
        self.cache_read.saturating_add(self.cache_write)
    }

    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output).saturating_add(self.cached())
    }

    pub fn is_empty(&self) -> bool {
        self.total() == 0 && self.cost_usd == 0.0
    }

    /// Returns the tokens that count toward a budget because they have no price. One read from the cache counts a
    /// tenth, about as providers charge it. An agent reports a cost of zero for a model that it has no price for.
    pub fn unpriced_tokens(&self) -> u64 {
        match self.pricing {
            Pricing::Estimated => 0,
            Pricing::Reported if self.cost_usd > 0.0 => 0,
            Pricing::Reported | Pricing::Unknown => Usage { cache_read: self.cache_read / 10, ..*self }.total(),
        }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Usage) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
        self.cache_read = self.cache_read.saturating_add(more.cache_read);
        self.cache_write = self.cache_write.saturating_add(more.cache_write);
        self.cost_usd += more.cost_usd;
        self.pricing = self.pricing.max(more.pricing);
    }
}

/// What an agent says about its conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AgentState {
    pub model: Option<ModelName>,
    pub effort: Option<Effort>,
    pub messages: u64,
    pub context_tokens: u64,
    pub context_window: u64,
    /// Absent where the agent does not say.
    pub auto_compaction: Option<bool>,
    pub sees_images: bool,
    pub lacks: Vec<Ability>,
    pub limits: Vec<RateWindow>,
}

/// A sum of usage, and whose it is.
#[derive(Clone, Debug, PartialEq)]
pub struct Spending {
    /// The session's name. Absent for work that the owner did with an agent by hand.
    pub session: Option<String>,
    pub workspace: std::path::PathBuf,
    pub model: String,
    pub usage: Usage,
}

/// The time span of a wecrew turn in one of the user's own conversations, which the agent counts as work done by hand.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BorrowedTurn {
    /// The agent's own id for the conversation, as in `PastConversation::id`.
    pub history: String,
    pub from: Time,
    pub to: Time,
}
