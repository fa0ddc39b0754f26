//! The `[hub]` table.

use schemars::JsonSchema;
use serde::Deserialize;

use super::settings::at_least;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Hub {
    /// How long an attempt may take, unless its task says otherwise.
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    pub timeout_secs: u64,
    /// The program, and its arguments, that wakes an idle pull worker for whom work waits.
    pub wake: Vec<String>,
    /// How long after its last call a pull worker counts as idle.
    #[serde(deserialize_with = "at_least::<0, _, _>")]
    pub idle_secs: u64,
}

impl Default for Hub {
    fn default() -> Self {
        Hub { timeout_secs: 1800, wake: Vec::new(), idle_secs: 30 }
    }
}
