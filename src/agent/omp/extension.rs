//! Writes out our JavaScript extensions for omp to load.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use serde_json::{Value, json};

use crate::agent::Bridge;

pub const GATE: &str = include_str!("gate.js");
pub const LITERAL: &str = include_str!("literal.js");
/// A longer timer fires at once in JavaScript.
const LONGEST_TIMER_MS: u128 = i32::MAX as u128;

/// Returns the arguments with which omp, in any of its modes, sends every tool call to `Gate` and does not start
/// otherwise. They also load the other half of [`PromptText::for_omp`](crate::agent::PromptText::for_omp), and have
/// failed model calls reported.
pub fn gate_arguments(folder: &Path, bridge: &Bridge) -> io::Result<Vec<OsString>> {
    let mut arguments = load(&folder.join("gate.js"), GATE, json!(bridge.hook_command()))?;
    arguments.extend(load(&folder.join("literal.js"), LITERAL, Value::Null)?);
    arguments.extend(load(&folder.join("retry.js"), super::retry::SOURCE, json!(bridge.hook_command()))?);
    // JSON is YAML too. By itself omp gives a handler 30 s, and may ask again about what we have allowed.
    let settings = json!({
        "extensionHandlers": {"toolCallTimeoutMs": patience_ms(bridge)},
        "tools": {"approvalMode": "yolo"},
    });
    let overlay = folder.join("gate.yml");
    std::fs::write(&overlay, settings.to_string())?;
    arguments.extend(["--wecrew-gate".into(), "--config".into(), overlay.into()]);
    Ok(arguments)
}

/// Returns the arguments that start omp on the model of a role such as `@smol`.
pub fn role_arguments(folder: &Path, role: &str) -> io::Result<Vec<OsString>> {
    load(&folder.join("role.js"), include_str!("role.js"), role.into())
}

/// How long omp is to let a tool call wait for us.
pub fn patience_ms(bridge: &Bridge) -> u64 {
    bridge.hook_timeout().as_millis().min(LONGEST_TIMER_MS) as u64
}

pub fn load(file: &Path, source: &str, argument: Value) -> io::Result<Vec<OsString>> {
    std::fs::write(file, format!("{source}\nexport default extension({argument});\n"))?;
    Ok(vec!["--extension".into(), file.into()])
}
