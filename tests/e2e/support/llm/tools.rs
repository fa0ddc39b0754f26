//! Tool calls in the name and shape that the asking agent offers.

use serde_json::{Value, json};

use super::{Part, Request, list};

impl Request {
    pub fn run(&self, command: &str) -> Part {
        if self.offers("Bash") {
            Part::tool("Bash", json!({"command": command}))
        } else if self.offers("run_shell_command") {
            Part::tool("run_shell_command", json!({"command": command, "is_background": false}))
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
        } else if self.offers("run_shell_command") {
            Part::tool("agent", json!({"description": "An errand", "prompt": order, "run_in_background": false}))
        } else if self.offers("task") {
            Part::tool("task", json!({"context": "An errand", "tasks": [{"task": order, "solutionSpace": "any"}]}))
        } else {
            Part::tool("Agent", json!({"description": "An errand", "prompt": order}))
        }
    }

    pub fn ask(&self, question: &str, options: &[&str], several: bool) -> Part {
        let options: Vec<_> = options.iter().map(|label| json!({"label": label, "description": label})).collect();
        if let Some(tool) = ["AskUserQuestion", "ask_user_question"].into_iter().find(|tool| self.offers(tool)) {
            let key = if self.takes(tool, "multi_select") { "multi_select" } else { "multiSelect" };
            let question = json!({"question": question, "header": "Pick", "options": options, key: several});
            Part::tool(tool, json!({"questions": [question]}))
        } else if let Some(tool) = self.tools.iter().find(|tool| tool.ends_with("__request_user_input")) {
            let question = json!({"id": "q", "question": question, "header": "Pick", "options": options});
            Part::tool(tool, json!({"questions": [question]}))
        } else if self.takes("ask", "html") {
            let kind = if several { "checkbox" } else { "radio" };
            let input = |label: &str| format!("<label><input type={kind} name=q value={label}> {label}</label>");
            let inputs: String = options.iter().filter_map(|option| option["label"].as_str()).map(input).collect();
            Part::tool("ask", json!({"html": format!("<form><p>{question}</p>{inputs}</form>")}))
        } else {
            let question = json!({"id": "q", "question": question, "options": options, "multi": several});
            Part::tool("ask", json!({"questions": [question]}))
        }
    }

    /// Codex ends the file with a line break, and the others do not.
    pub fn write(&self, path: &str, text: &str) -> Part {
        if self.takes("Write", "path") {
            Part::tool("Write", json!({"path": path, "content": text}))
        } else if let Some(tool) = ["Write", "write_file"].into_iter().find(|tool| self.offers(tool)) {
            Part::tool(tool, json!({"file_path": path, "content": text}))
        } else if self.takes("write", "filePath") {
            Part::tool("write", json!({"filePath": path, "content": text}))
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

    pub fn read(&self, path: &str) -> Part {
        let tool = ["Read", "read_file"].into_iter().find(|tool| self.offers(tool)).unwrap_or("read");
        let key = ["path", "filePath"].into_iter().find(|key| self.takes(tool, key)).unwrap_or("file_path");
        Part::tool(tool, json!({key: path}))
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
        let is_served = |tool: &&String| tool.starts_with("mcp_") || tool.starts_with("wecrew_");
        let longer = self.tools.iter().filter(is_served).find(|tool| tool.ends_with(&ending));
        // CodeBuddy has one tool through which it calls those of MCP servers.
        if self.offers("DeferExecuteTool") && longer.is_none() && !self.offers(name) {
            let call = json!({"toolName": format!("mcp__wecrew__{name}"), "params": arguments});
            return Part::tool("DeferExecuteTool", call);
        }
        Part::tool(longer.filter(|_| !self.offers(name)).map_or(name, String::as_str), arguments)
    }

    /// Whether this is a Codex model that calls its tools from a script.
    fn scripts(&self) -> bool {
        self.offers("functions__exec")
    }

    /// Whether a tool has a parameter of this name, at any depth. Only chat completions are looked into.
    fn takes(&self, tool: &str, parameter: &str) -> bool {
        let body: Value = self.body.parse().unwrap();
        let function = list(&body["tools"]).map(|it| &it["function"]).find(|function| function["name"] == tool);
        function.is_some_and(|function| function["parameters"].to_string().contains(&format!("\"{parameter}\":")))
    }

    fn offers(&self, name: &str) -> bool {
        self.tools.iter().any(|tool| tool == name)
    }
}

/// A script that makes one call and shows its result, or the given `field` of that.
fn script(tool: &str, arguments: &Value, field: &str) -> Part {
    Part::tool("exec", format!("text((await tools.{tool}({arguments})){field})").into())
}
