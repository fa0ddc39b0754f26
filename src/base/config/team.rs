//! The `[team]` table.

use serde::Deserialize;

use super::settings::at_least;

#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Team {
    /// How long a hand-over may take, not counting its waits for a person or for other sessions.
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub timeout_secs: u64,
    /// How long a session may be idle without a result before it is asked for one.
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub remind_secs: u64,
    /// How many hand-overs may follow from one message.
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub max_hand_overs: u32,
    /// How long proposals for a shared memory gather before they are merged.
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub merge_secs: u64,
    /// Past this many tokens of context, a session writes a brief and goes on fresh.
    #[serde(deserialize_with = "at_least::<1000, _, _>")]
    pub max_context_tokens: u64,
}

impl Default for Team {
    fn default() -> Self {
        Team { timeout_secs: 3600, remind_secs: 300, max_hand_overs: 30, merge_secs: 1800, max_context_tokens: 200_000 }
    }
}
