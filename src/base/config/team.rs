//! The `[team]` table.

use serde::Deserialize;
use smart_default::SmartDefault;

use super::declaration::{Asks, at_once};
use super::values::at_least;

/// The `[team]` table.
#[derive(Clone, Debug, Deserialize, schemars::JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Team {
    /// How long a hand-over may take
    ///
    /// Its waits for a person or for other sessions do not count.
    #[schemars(extend("setting" = at_once(Asks::Never, "交给别的会话的任务最多做几秒")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(3600)]
    pub timeout_secs: u64,
    /// An idle session is asked for its result after this
    #[schemars(extend("setting" = at_once(Asks::Never, "接了任务的会话空闲几秒后被催问结果")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(300)]
    pub remind_secs: u64,
    /// How many hand-overs may follow from one message
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "一条消息最多引出几次交接")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(30)]
    pub max_hand_overs: u32,
    /// How long proposals for a shared memory gather
    #[schemars(extend("setting" = at_once(Asks::Never, "共享记忆的提议每隔几秒合并一次")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(1800)]
    pub merge_secs: u64,
    /// Past this context, a session writes a brief and goes on fresh
    #[schemars(extend("setting" = at_once(Asks::Never, "上下文超过多少 token 就写交接说明并重新开始")))]
    #[serde(deserialize_with = "at_least::<1000, _, _>")]
    #[default(200_000)]
    pub max_context_tokens: u64,
}
