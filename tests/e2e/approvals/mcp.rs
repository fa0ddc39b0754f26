//! Tools of MCP servers, which ask unless they declare themselves read-only.

use std::fs;

use serde_json::{Value, json};

use crate::support::{bot::Bot, llm::Part, sandbox::Agent};

const SERVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/support/mcp_server.py");

fn with_server(agent: Agent) -> Bot {
    let bot = Bot::with(agent);
    let (home, server) = (&bot.sandbox.home, json!({"command": "python3", "args": [SERVER]}));
    match agent {
        Agent::Claude => {
            let mut state: Value = serde_json::from_slice(&fs::read(home.join(".claude.json")).unwrap()).unwrap();
            state["mcpServers"] = json!({"notes": server});
            fs::write(home.join(".claude.json"), state.to_string())
        }
        Agent::Codex => {
            let settings = fs::read_to_string(home.join(".codex/config.toml")).unwrap();
            let entry = format!("[mcp_servers.notes]\ncommand = 'python3'\nargs = [{SERVER:?}]\nrequired = true");
            fs::write(home.join(".codex/config.toml"), format!("{settings}\n{entry}\nomit_tools_from = ['deferred']"))
        }
        _ => fs::write(home.join(".omp/agent/mcp.json"), json!({"mcpServers": {"notes": server}}).to_string()),
    }
    .unwrap();
    bot.llm.script(move |request| match (request.tool_results.first(), request.last_user_text.strip_prefix("use ")) {
        (Some(result), _) => vec![Part::text(format!("got: {result}"))],
        (_, Some(tool)) if agent == Agent::NewerOmp => {
            let code = format!(
                "try {{ print((await tool.mcp__notes_{tool}({{}})).text) }} catch (error) {{ print(error.message) }}"
            );
            vec![Part::tool("eval", json!({"language": "js", "code": code}))]
        }
        (_, Some(tool)) if agent == Agent::Omp => {
            vec![Part::tool("write", json!({"path": format!("xd://mcp__notes_{tool}"), "content": "{}"}))]
        }
        (_, Some(tool)) => vec![Part::tool(&format!("mcp__notes__{tool}"), json!({}))],
        _ => vec![Part::text("ready")],
    });
    bot.log_in()
}

fn only_a_tool_that_may_change_things_asks_until_it_is_allowed_for_good(agent: Agent) {
    let bot = with_server(agent);
    bot.exchange("hello", "ready");
    bot.exchange("use look", "look has run");
    let menu = bot.phone.ask("use wipe");
    assert!(
        menu.contains("这个 MCP 工具可能会改动东西") && menu.contains("【3】以后都这样：允许 `mcp__notes_"),
        "{menu}"
    );
    bot.exchange("2", "用户拒绝");
    bot.exchange("use wipe", "请求批准");
    bot.exchange("3", "wipe has run");
    bot.exchange("use wipe", "wipe has run");
    assert_eq!((bot.times_told("请求批准"), bot.times_told("wipe has run")), (2, 2));
}

#[test]
fn with_omp() {
    only_a_tool_that_may_change_things_asks_until_it_is_allowed_for_good(Agent::Omp);
}

#[test]
fn with_the_newer_omp() {
    only_a_tool_that_may_change_things_asks_until_it_is_allowed_for_good(Agent::NewerOmp);
}

#[test]
fn with_claude() {
    only_a_tool_that_may_change_things_asks_until_it_is_allowed_for_good(Agent::Claude);
}

#[test]
fn with_codex() {
    only_a_tool_that_may_change_things_asks_until_it_is_allowed_for_good(Agent::Codex);
}
