//! Finds out whether an MCP tool declares itself read-only, from the list of tools that its agent keeps.

use std::collections::HashMap;
use std::time::Duration;

use crate::base::model::{ToolEffect, ToolUse};

/// How long an agent may take to list its tools. After that, the call asks.
pub const PATIENCE: Duration = Duration::from_secs(10);

/// The `readOnlyHint` of each MCP tool that an agent has.
#[derive(Default)]
pub struct ReadOnlyHints(HashMap<String, bool>);

impl ReadOnlyHints {
    /// Adds a tool. Tools whose names cannot be told apart are read-only only if all of them are.
    pub fn add(&mut self, server: &str, tool: &str, read_only: bool) {
        *self.0.entry(key(&format!("mcp{server}{tool}"))).or_insert(true) &= read_only;
    }

    pub fn knows(&self, call: &ToolUse) -> bool {
        self.0.contains_key(&key(&call.name))
    }

    /// Puts the hint into the effects of a call of an MCP tool.
    pub fn apply(&self, call: &mut ToolUse) {
        if is_call(call) {
            call.effects = vec![ToolEffect::Mcp { read_only: self.0.get(&key(&call.name)) == Some(&true) }];
        }
    }
}

/// Whether it is a call of an MCP tool other than ours.
pub fn is_call(call: &ToolUse) -> bool {
    matches!(call.effects[..], [ToolEffect::Mcp { .. }])
}

/// Returns the effect of a tool that is known only by its name, which tells whether an MCP server provides it.
pub fn effect_by_name(name: &str) -> ToolEffect {
    let is_mcp = name.starts_with("mcp_") || name.ends_with("MCP Server)");
    if is_mcp { ToolEffect::Mcp { read_only: false } } else { ToolEffect::Unknown }
}

/// Returns a name without its punctuation, which each agent replaces in its own way.
fn key(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_is_read_only_only_if_all_that_go_by_its_name_are() {
        let mut hints = ReadOnlyHints::default();
        hints.add("my.notes", "look-up", true);
        hints.add("a", "b_c", false);
        hints.add("a_b", "c", true);
        for (name, read_only) in [("mcp__my_notes__look_up", true), ("mcp__a_b__c", false), ("mcp__new__x", false)] {
            let mut call = ToolUse { name: name.into(), effects: vec![effect_by_name(name)], ..ToolUse::default() };
            hints.apply(&mut call);
            assert_eq!(call.effects, [ToolEffect::Mcp { read_only }], "{name}");
        }
    }
}
