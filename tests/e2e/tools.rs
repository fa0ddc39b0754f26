//! What agents are offered and told, and the tool that runs a chat command.

use regex_lite::Regex;
use serde_json::json;

use crate::support::{bot::Bot, sandbox::Agent};

fn command(line: &str) -> String {
    format!("/agent call command {}", json!({"line": line}))
}

#[test]
fn an_agent_runs_a_chat_command_and_asks_first_where_a_skill_would() {
    let bot = Bot::with(Agent::Claude).log_in();
    bot.llm.take_orders();
    bot.exchange(&command("pwd"), &format!("got: {}", bot.workspace.display()));
    bot.exchange(&command("/stop"), "not for agents");
    bot.exchange(&command("/usage never"), "got: ");
    bot.exchange(&command("/session new docs"), "已新建并切换到会话 docs");
    bot.exchange("/session switch default", "default");

    assert!(bot.exchange(&command("/session rm docs"), "想替你执行").contains("/session rm docs"));
    bot.phone.expect("has not run yet");
    bot.exchange("不用", "没有执行");
    for risky in ["/rules allow git push", "/config set approval.mode off", "/session rm docs"] {
        bot.exchange(&command(risky), "想替你执行");
        bot.phone.expect("has not run yet");
    }
    bot.exchange("好", "已删除会话 docs");
    assert!(!bot.exchange("/rules", "审批模式：danger").contains("git push"));
}

#[test]
fn only_tools_that_work_are_offered_and_their_errors_name_no_slash_command() {
    let bot = Bot::with(Agent::Claude).log_in();
    bot.llm.take_orders();
    let is_offered = |said: &str, tool: &str| {
        bot.exchange(said, "echo: ");
        bot.llm.expect(said).tools.iter().any(|name| name.ends_with(&format!("__{tool}")))
    };
    assert!(is_offered("one", "spawn") && !is_offered("two", "dispatch") && !is_offered("three", "wecom_docs"));

    let slash_command = Regex::new(r"(^|[\s，。：；])/[a-z]+($|[\s。，])").unwrap();
    for (tool, arguments) in [
        ("hand_over", json!({"to": "nobody", "task": "x"})),
        ("spawn", json!({"name": "a", "workspace": "nowhere"})),
        ("spawn", json!({"name": "a", "workspace": "~"})),
        ("spawn", json!({"name": "a", "agent": "nothing"})),
        ("spawn", json!({"name": "a", "agent": "codex"})),
        ("spawn", json!({"name": "a b"})),
        ("notify", json!({"text": "x", "chat": "nowhere"})),
        ("read_file_text", json!({"file": "nothing.pdf"})),
        ("schedule", json!({})),
        ("schedule", json!({"action": "cancel", "id": "7"})),
        ("schedule", json!({"when": "sometime", "prompt": "x"})),
        ("schedule", json!({"when": "in 2 hours", "prompt": "x", "session": "nobody"})),
        ("settings", json!({"set": {"no.such": 1}})),
    ] {
        let result = bot.exchange(&format!("/agent call {tool} {arguments}"), "got: ");
        assert!(!slash_command.is_match(&result), "{tool} {arguments}: {result}");
    }

    bot.exchange("/steward on", "default");
    assert!(is_offered("four", "dispatch"));
}
