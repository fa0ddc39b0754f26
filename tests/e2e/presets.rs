//! Agents that are found on PATH with no settings, and those that are newer than wecrew.

use std::fs;

use crate::support::{
    bot::Bot,
    sandbox::{Agent, pinned},
};

#[test]
fn claude_internal_is_found_and_keeps_its_conversations_in_its_own_home() {
    let bot = Bot::with(Agent::Claude);
    fs::remove_file(bot.sandbox.path("bin/claude")).unwrap();
    let script = format!("CLAUDE_CONFIG_DIR=$HOME/.claude-internal exec {:?} \"$@\"", pinned("claude"));
    bot.sandbox.put_script("claude-internal", &script);
    let mut bot = bot.log_in();
    bot.llm.take_orders();
    bot.exchange("apples", "echo: apples");
    bot.exchange("/status", "agent：claude-internal");
    bot.restart();
    assert_eq!(bot.context_at("pears"), ["apples"]);
    fs::write(bot.workspace.join("draft"), "").unwrap();
    bot.exchange("run rm draft", "请求批准");
    bot.exchange("/stop", "已停止");

    assert_eq!(bot.run("claude-internal", &["-p", "at the desk"], "").code, Some(0));
    bot.exchange("/resume", "【1】claude-internal · ");
    assert!(!bot.sandbox.home.join(".claude/projects").exists());
}

#[test]
fn doctor_warns_of_an_agent_that_is_newer_than_any_tested() {
    let bot = Bot::with(Agent::Omp);
    assert!(!bot.cli(&["doctor"], "").stdout.contains("测试过"));
    bot.sandbox
        .put_script("omp", &format!("[ \"$1\" = --version ] && echo omp/99.1.0 || exec {:?} \"$@\"", pinned("omp")));
    let said = bot.cli(&["doctor"], "").stdout;
    assert!(said.contains("· omp 99.1.0 比 wecrew 测试过的最新版本") && said.contains("✓ omp 可以运行"), "{said}");
}

#[test]
fn a_tool_that_wecrew_does_not_know_is_logged_once() {
    let bot = Bot::start();
    bot.llm.take_orders();
    for order in ["call teleport {}", "run ls", "call teleport {\"to\": 1}"] {
        bot.exchange(order, "got: ");
    }
    assert_eq!(bot.log().matches("whose effects wecrew does not know").count(), 1, "{}", bot.log());
    assert!(bot.log().contains("omp called the tool \"teleport\""));
}

#[test]
fn a_preset_that_is_not_installed_is_no_message_for_the_model() {
    let bot = Bot::start();
    bot.exchange("/new Gemini", "没有找到 gemini");
    assert_eq!(bot.context_at("hello"), [""; 0]);
}
