//! Choosing a session's agent, model and tier, and sharing a project's set-up among agents.

use std::fs;

use crate::support::{bot::Bot, sandbox::Agent};

#[test]
fn a_session_stays_with_the_agent_and_model_that_new_gave_it() {
    let mut bot = Bot::with(Agent::All).config("prices.mock-1 = {input = 10, output = 20}").log_in();
    let model_of = |bot: &Bot, words| bot.llm.expect(words).model;
    bot.phone.say("/new claude haiku 第一句");
    bot.phone.expect("agent：claude");
    bot.phone.expect("echo: 第一句");
    assert!(model_of(&bot, "第一句").contains("haiku"));
    bot.phone.ask("/clear");
    bot.restart();
    assert!(bot.phone.ask("/kill").contains("进程已结束"));
    bot.wait_until("the agent to be gone", || bot.processes().len() == 1);
    bot.phone.ask("第二句");
    assert!(model_of(&bot, "第二句").contains("haiku"));

    assert!(bot.phone.ask("/model hard").contains("opus high"));
    bot.phone.ask("第三句");
    assert!(model_of(&bot, "第三句").contains("opus"));

    bot.phone.say("/new codex fix the bug");
    let answer = bot.phone.expect("echo: fix the bug").text;
    assert!(answer.ends_with("$0.0014 ≈ ¥0.0098（估算）"), "{answer}");
    assert!(bot.phone.ask("/usage").contains("（估算）"));

    assert!(bot.phone.ask("/new dsh hello").contains("没有找到 dsh"));
    assert!(bot.phone.ask("/status").contains("agent：codex"), "a refused /new changes nothing");
    assert!(bot.phone.ask("/new omp mock-2").contains("mock/mock-2"));
    assert!(bot.phone.ask("你好").contains("— mock/mock-2"));
}

#[test]
fn cfgsync_previews_and_then_gives_one_agent_the_others_instructions() {
    let bot = Bot::with(Agent::All).config("agents.default = \"claude\"").log_in();
    fs::write(bot.workspace.join("AGENTS.md"), "Sign off as Marmot.").unwrap();
    assert!(bot.phone.ask("/cfgsync").contains("AGENTS.md → CLAUDE.md\n这是预览"));
    assert!(!bot.workspace.join("CLAUDE.md").exists());
    assert!(bot.phone.ask("/cfgsync apply").contains("已复制"));
    assert!(fs::read_to_string(bot.workspace.join("CLAUDE.md")).unwrap().contains("Sign off as Marmot."));
    assert!(bot.phone.ask("/cfgsync").starts_with("没有要复制的"));
}
