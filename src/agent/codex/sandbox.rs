//! Codex's own sandbox, which stays on beneath our approvals.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::base::model::ToolEffect;
use crate::base::paths::without_dots;

const TRANSCRIPT_TAIL: u64 = 1 << 20;

/// A thread's sandbox policy, which says where Codex may write without asking.
#[derive(Deserialize, Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Sandbox {
    ReadOnly,
    WorkspaceWrite(SandboxAllowance),
    #[serde(other)]
    None,
}

/// What the workspace-write sandbox allows besides the workspace. Codex's settings spell these fields in snake case.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SandboxAllowance {
    #[serde(alias = "writable_roots")]
    writable_roots: Vec<PathBuf>,
    #[serde(alias = "network_access")]
    network_access: bool,
    #[serde(alias = "exclude_slash_tmp")]
    exclude_slash_tmp: bool,
    #[serde(alias = "exclude_tmpdir_env_var")]
    exclude_tmpdir_env_var: bool,
}

impl SandboxAllowance {
    /// Returns the permission profile that allows the same.
    pub fn as_profile(&self) -> Value {
        let closed = [(":slash_tmp", self.exclude_slash_tmp), (":tmpdir", self.exclude_tmpdir_env_var)];
        let closed = closed.into_iter().filter(|(_, is_closed)| *is_closed).map(|(name, _)| (name.into(), "read"));
        let open = self.writable_roots.iter().map(|root| (root.to_string_lossy(), "write"));
        let filesystem: Value = closed.chain(open).collect();
        json!({"extends": ":workspace", "filesystem": filesystem, "network": {"enabled": self.network_access}})
    }
}

impl Sandbox {
    /// Whether Codex is going to ask about this part of a patch. A guess: if it is wrong, Codex still asks.
    pub fn forbids(&self, effect: &ToolEffect, workspace: &Path) -> bool {
        let (ToolEffect::Write(path) | ToolEffect::Delete(path)) = effect else { return false };
        let Sandbox::WorkspaceWrite(leeway) = self else { return matches!(self, Sandbox::ReadOnly) };
        let mut roots = [&leeway.writable_roots[..], &[workspace.to_owned()]].concat();
        roots.extend(workspace.canonicalize());
        roots.extend((!leeway.exclude_slash_tmp).then(|| "/tmp".into()));
        roots.extend(std::env::var_os("TMPDIR").filter(|_| !leeway.exclude_tmpdir_env_var).map(PathBuf::from));
        let path = without_dots(path);
        !roots.iter().any(|root| path.starts_with(root))
    }
}

/// Whether the transcript shows that a call does not ask to leave the sandbox. Codex asks about `rm -f`, which then
/// runs in the sandbox, in the very words that it uses for leaving the sandbox without a reason. Only the model's call
/// tells them apart, and only the transcript has that.
pub fn stays_inside(transcript: &Path, call: &str) -> bool {
    let read_tail = || {
        let (mut file, mut tail) = (File::open(transcript)?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TRANSCRIPT_TAIL)))?;
        file.read_to_end(&mut tail).map(|_| tail)
    };
    read_tail().is_ok_and(|tail| asks_for_nothing(&String::from_utf8_lossy(&tail), call))
}

/// Whether the call's source is in the transcript and asks for no permissions. A call from a script has no record of
/// its own, so every script of the turn counts.
fn asks_for_nothing(transcript: &str, call: &str) -> bool {
    let is_plain = |source: &Value| source.as_str().is_some_and(|text| !text.contains("_permissions"));
    let mut has_scripts = false;
    for record in transcript.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
        let payload = &record["payload"];
        match payload["type"].as_str() {
            Some("function_call") if payload["call_id"] == call => return is_plain(&payload["arguments"]),
            Some("custom_tool_call") if payload["name"] == "exec" && call.starts_with("exec-") => {
                has_scripts = true;
                if !is_plain(&payload["input"]) {
                    return false;
                }
            }
            Some("task_started") => break,
            _ => {}
        }
    }
    has_scripts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_stays_inside_only_if_its_source_is_found_and_asks_for_nothing() {
        let direct = |arguments| json!({"type": "function_call", "call_id": "call_1", "arguments": arguments});
        let script = |input| json!({"type": "custom_tool_call", "name": "exec", "input": input});
        let (start, leaving) = (json!({"type": "task_started"}), "sandbox_permissions: 'require_escalated'");
        for (records, call, expected) in [
            (vec![direct("rm -f x")], "call_1", true),
            (vec![direct(leaving)], "call_1", false),
            (vec![direct("rm -f x"), script("rm -f x")], "call_2", false),
            (vec![script(leaving), start.clone(), script("rm -f x")], "exec-1", true),
            (vec![script(leaving), script("rm -f x")], "exec-1", false),
            (vec![script("rm -f x"), start], "exec-1", false),
        ] {
            let lines: Vec<_> = records.iter().map(|payload| json!({"payload": payload}).to_string()).collect();
            assert_eq!(asks_for_nothing(&lines.join("\n"), call), expected, "{records:?}");
        }
    }
}
