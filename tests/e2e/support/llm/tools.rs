//! Tool calls in the name and shape that the asking agent offers.

use serde_json::{Value, json};

use super::{Part, Request};

impl Request {
    pub fn run(&self, command: &str) -> Part {
        if self.offers("Bash") {
            Part::tool("Bash", json!({"command": command}))
        } else if self.offers("exec_command") {
            Part::tool("exec_command", json!({"cmd": command}))
        } else if self.scripts() {
            script("exec_command", &json!({"cmd": command}), ".output")
        } else {
            Part::bash(command)
        }
    }

    /// As a background job.
    pub fn start(&self, command: &str) -> Part {
        if self.offers("Bash") {
            Part::tool("Bash", json!({"command": command, "run_in_background": true}))
        } else if self.offers("exec_command") {
            Part::tool("exec_command", json!({"cmd": command, "yield_time_ms": 250}))
        } else if self.scripts() {
            script("exec_command", &json!({"cmd": command, "yield_time_ms": 250}), "")
        } else {
            Part::tool("bash", json!({"command": command, "async": true}))
        }
    }

    pub fn delegate(&self, order: &str) -> Part {
        if self.offers("exec_command") {
            Part::tool("multi_agent_v1__spawn_agent", json!({"message": order}))
        } else if self.scripts() {
            let name = format!("errand_{}", self.user_texts.len());
            Part::tool("collaboration__spawn_agent", json!({"task_name": name, "message": order, "fork_turns": "none"}))
        } else if self.offers("task") {
            Part::tool("task", json!({"context": "An errand", "tasks": [{"task": order}]}))
        } else {
            Part::tool("Agent", json!({"description": "An errand", "prompt": order}))
        }
    }

    pub fn ask(&self, question: &str, options: &[&str], several: bool) -> Part {
        let options: Vec<_> = options.iter().map(|label| json!({"label": label, "description": label})).collect();
        if self.offers("AskUserQuestion") {
            let question = json!({"question": question, "header": "Pick", "options": options, "multiSelect": several});
            Part::tool("AskUserQuestion", json!({"questions": [question]}))
        } else if let Some(tool) = self.tools.iter().find(|tool| tool.ends_with("__request_user_input")) {
            let question = json!({"id": "q", "question": question, "header": "Pick", "options": options});
            Part::tool(tool, json!({"questions": [question]}))
        } else {
            let question = json!({"id": "q", "question": question, "options": options, "multi": several});
            Part::tool("ask", json!({"questions": [question]}))
        }
    }

    /// Codex ends the file with a line break, and the others do not.
    pub fn write(&self, path: &str, text: &str) -> Part {
        if self.offers("Write") {
            Part::tool("Write", json!({"file_path": path, "content": text}))
        } else if self.offers("exec_command") {
            let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
            self.run(&format!("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\nEOF"))
        } else if self.scripts() {
            let lines: String = text.lines().map(|line| format!("+{line}\n")).collect();
            script("apply_patch", &format!("*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch").into(), "")
        } else {
            Part::tool("write", json!({"path": path, "content": text}))
        }
    }

    /// `send_file` also finds `mcp__wecrew__send_file`. A tool that is not on offer is called all the same.
    pub fn call(&self, name: &str, arguments: Value) -> Part {
        // omp keeps MCP tools off its list, and has them called by writing to an address.
        let device = format!("xd://mcp__wecrew_{name}");
        if self.system.contains(&device) {
            return Part::tool("write", json!({"path": device, "content": arguments.to_string()}));
        }
        if self.scripts() && name != "exec" && !self.tools.iter().any(|tool| tool.ends_with(&format!("__{name}"))) {
            return script(&format!("mcp__wecrew__{name}"), &arguments, ".content[0].text");
        }
        let ending = format!("_{name}");
        let longer = self.tools.iter().find(|tool| tool.starts_with("mcp_") && tool.ends_with(&ending));
        Part::tool(longer.filter(|_| !self.offers(name)).map_or(name, String::as_str), arguments)
    }

    /// Whether this is a Codex model that calls its tools from a script.
    fn scripts(&self) -> bool {
        self.offers("functions__exec")
    }

    fn offers(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool == name)
    }
}

/// A script that makes one call and shows its result, or the given `field` of that.
fn script(tool: &str, arguments: &Value, field: &str) -> Part {
    Part::tool("exec", format!("text((await tools.{tool}({arguments})){field})").into())
}
