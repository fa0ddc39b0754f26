//! The `[hub]` table.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use smart_default::SmartDefault;

use super::declaration::{Asks, at_once};
use super::values::at_least;

/// The `[hub]` table.
#[derive(Clone, Debug, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct Hub {
    /// How long an attempt at a hub task may take
    ///
    /// A task can have a limit of its own.
    #[schemars(extend("setting" = at_once(Asks::Never, "任务中心的任务每次尝试最多做几秒")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(1800)]
    pub timeout_secs: u64,
    /// The program and arguments that wake an idle pull worker
    #[schemars(extend("setting" = at_once(Asks::Always, "有任务等待时，用来唤醒空闲 worker 的程序和参数")))]
    pub wake: Vec<String>,
    /// A pull worker counts as idle this long after its last call
    #[schemars(extend("setting" = at_once(Asks::Never, "worker 多少秒没有动静算空闲")))]
    #[serde(deserialize_with = "at_least::<0, _, _>")]
    #[default(30)]
    pub idle_secs: u64,
    pub workbuddy: WorkBuddy,
}

/// The `[hub.workbuddy]` table.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema, SmartDefault)]
#[serde(default, deny_unknown_fields)]
pub struct WorkBuddy {
    /// Whether wecrew may drive the WorkBuddy app
    ///
    /// The app then has a debugging port, through which any program on this computer can control it.
    #[schemars(extend("setting" = at_once(Asks::IfLooser, "是否让 wecrew 驱动 WorkBuddy；它会开一个本机任何程序都能用的调试端口")))]
    pub enabled: bool,
    /// The app's program
    #[schemars(extend("setting" = at_once(Asks::Always, "WorkBuddy 的程序")))]
    #[default("/Applications/WorkBuddy.app/Contents/MacOS/Electron".into())]
    pub app: PathBuf,
    /// Its debugging port
    #[schemars(extend("setting" = at_once(Asks::Always, "WorkBuddy 的调试端口")))]
    #[serde(deserialize_with = "at_least::<1, _, _>")]
    #[default(18491)]
    pub port: u16,
}
