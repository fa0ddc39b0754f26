//! The agents' own commands. The conformance suite runs a skill with each agent.

use std::fs;

use serde_json::json;

use crate::support::{bot::Bot, llm::Part, sandbox::Agent};

#[test]
fn a_skills_inline_commands_are_judged_before_it_loads() {
    let bot = Bot::with(Agent::Claude);
    let (skill, data) = (bot.workspace.join(".claude/skills/tidy"), bot.sandbox.home.join("data"));
    fs::create_dir_all(&skill).unwrap();
    fs::write(&data, "kept").unwrap();
    let text = format!("---\nname: tidy\ndescription: Tidy\nallowed-tools: Bash\n---\nDone: !`rm {}`", data.display());
    fs::write(skill.join("SKILL.md"), text).unwrap();
    let bot = bot.log_in();
    bot.llm.take_orders();

    assert!(bot.exchange("//tidy", "请求批准").contains("$ rm "));
    bot.exchange("不要", "没有得到批准");
    bot.exchange("/tidy now", "请求批准");
    bot.exchange("/stop", "已停止");
    assert!(bot.llm.requests().iter().all(|request| !request.body.contains("Done: ")));
    assert!(bot.exchange(&format!("call Skill {}", json!({"skill": "tidy"})), "请求批准").contains("$ rm "));
    bot.exchange("别删", "用户拒绝了");
    assert!(data.exists());

    bot.exchange("//tidy", "请求批准");
    bot.exchange("好的", "— ");
    bot.llm.expect("Done: ");
}

#[test]
fn claude_code_runs_its_built_in_commands_but_none_that_would_lose_the_conversation() {
    let bot = Bot::with(Agent::Claude).log_in();
    fs::write(bot.sandbox.home.join("private.txt"), "the private words").unwrap();
    bot.llm.script(|_| vec![Part::text("nothing found")]);
    bot.exchange("//context", "Context Usage");
    bot.exchange("//review", "nothing found");
    bot.exchange("//init see @~/private.txt", "nothing found");
    assert!(bot.llm.requests().iter().all(|request| !request.body.contains("the private words")));
    bot.exchange("//clear", "没有执行");
    bot.exchange("//nothing", "没有 /nothing 这个命令");
    assert!(bot.exchange("/skills", "//init").contains("//名字"));
}

#[test]
fn omps_commands_print_ask_and_end() {
    let bot = Bot::start();
    assert_eq!(bot.run("git", &["init", "-q", "workspace"], "").code, Some(0));
    bot.llm.script(|_| vec![Part::text("nothing found")]);
    assert!(!bot.exchange("//context", "Context window").contains('\u{1b}'));
    bot.exchange("//review", "Review Mode");
    bot.exchange("4", "想问你");
    bot.exchange("look at the tests", "nothing found");
    bot.exchange("//review", "Review Mode");
    bot.exchange("/stop", "已停止");
    bot.exchange("//init", "nothing found");
}

#[test]
fn codex_reviews_under_the_same_approvals() {
    let bot = Bot::with(Agent::Codex).log_in();
    assert_eq!(bot.run("git", &["init", "-q", "workspace"], "").code, Some(0));
    let (gates, data) = (bot.llm.take_orders(), bot.sandbox.home.join("data"));
    fs::write(&data, "kept").unwrap();
    bot.exchange("//review", "echo: Review the current code changes");
    bot.exchange(&format!("//review run rm {}", data.display()), "请求批准");
    bot.exchange("no", "got: ");
    assert!(data.exists());
    bot.phone.say("//review hold review");
    gates.wait_at("review");
    bot.exchange("/stop", "已停止");
    bot.exchange("say fine", "fine");
}
