//! The hub's other callers: Claude Code over MCP, and the JavaScript client under Node.

use std::fs;

use serde_json::{Value, json};

use super::WECREW;
use crate::support::{
    bot::Bot,
    llm::{Part, echo},
    sandbox::{Agent, find_program},
};

#[test]
fn claude_code_learns_the_skill_then_delegates_waits_and_accepts_over_mcp() {
    // With a default that is not installed, no agent is started ahead of need.
    let bot = Bot::with(Agent::Claude).config("agents.default = 'codex'").env("ENABLE_TOOL_SEARCH", "false").log_in();
    let skill = bot.sandbox.home.join(".claude/skills/wecrew-hub/SKILL.md");
    bot.output_of(&["skill", "install", "claude"]);
    fs::write(&skill, "my own notes").unwrap();
    assert!(bot.output_of(&["skill", "install"]).contains("SKILL.md.1.bak"));
    assert!(!bot.output_of(&["skill", "install"]).contains(".bak"));
    assert_eq!(fs::read_to_string(skill.with_extension("md.1.bak")).unwrap(), "my own notes");

    let mut calls = [
        ("workbuddy_get_task", json!({"taskId": "report"})),
        ("workbuddy_ensure_workspace", json!({"workspace": "workspace", "agent": "claude"})),
        ("workbuddy_send_task", json!({"taskId": "report", "objective": "the sum"})),
        ("workbuddy_wait", json!({"taskId": "report", "detail": "brief"})),
        ("workbuddy_accept_task", json!({"taskId": "report", "evidence": "I added it up too"})),
    ]
    .into_iter();
    bot.llm.script(move |request| match request.last_user_text.as_str() {
        _ if request.tools.is_empty() => echo(request),
        "the sum" => vec![Part::text("RESULT: 42")],
        _ => vec![calls.next().map_or(Part::text("all done"), |(tool, arguments)| request.call(tool, arguments))],
    });
    let servers = json!({"mcpServers": {"crew": {"command": WECREW, "args": ["mcp", "--prefix", "workbuddy"]}}});
    let flags = ["--allowedTools", "mcp__crew", "--strict-mcp-config", "--mcp-config", &servers.to_string()];
    let ran = bot.run("claude", &[&["-p", "have it summed"], &flags[..]].concat(), "");
    assert_eq!(ran.stdout.trim(), "all done", "{ran:?}");

    let mut asked = bot.llm.requests();
    asked.retain(|request| request.last_user_text == "have it summed" && !request.tools.is_empty());
    assert!(asked[0].system.contains("wecrew-hub"), "it has found the skill");
    assert_eq!(asked[0].tools.iter().filter(|tool| tool.starts_with("mcp__crew__workbuddy_")).count(), 14);
    assert!(asked[1].tool_results[0].contains("没有任务 report"));
    let waited: Value = asked[4].tool_results[0].parse().unwrap();
    assert_eq!((&waited["status"], &waited["report"]), (&json!("needs_review"), &json!("RESULT: 42")));
    assert_eq!(bot.hub(&["get", "report"])["evidence"], "I added it up too");
}

#[test]
fn the_javascript_client_works_under_node() {
    let bot = Bot::start_without_agent();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/hub/client.mjs");
    let (site, token) = (bot.stranger().site, bot.output_of(&["web", "--token"]));
    let ran = bot.run(find_program("node"), &[script, &site, token.trim(), &bot.folder("shop")], "");
    assert_eq!(ran.code, Some(0), "{}", ran.stderr);
}
