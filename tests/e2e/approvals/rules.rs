//! `/rules`, and `wecrew rules check`.

use std::fs;

use serde_json::Value;

use super::project;
use crate::support::{bot::Bot, sandbox::Agent, wecom::Office};

#[test]
fn an_ask_rule_adds_a_question_and_a_rule_that_would_do_nothing_is_refused() {
    let bot = Bot::with(Agent::Claude).log_in();
    bot.llm.take_orders();
    bot.exchange("/rules allow rm -rf __pycache__", "没有添加：在 danger 模式下这条命令本来就不问");
    bot.exchange("/rules allow npm publish", "没有添加：这条命令每次都要问（会把内容发布到网上）");
    bot.exchange("/rules", "还没有规则");

    bot.exchange("/rules ask git push", "已添加规则：先问 git push");
    bot.exchange("/rules allow git push origin", "已有规则「先问 git push」");
    bot.exchange("/rules clear", "先问和禁止的规则还在");
    bot.exchange("run ls; git push", "$ git push\n原因：按规则：先问 git push");
    bot.exchange("1", "not a git repository");
}

#[test]
fn clearing_in_a_group_leaves_the_rules_of_other_chats() {
    let Office { owner, wecom, .. } = &Office::start(Agent::None, "approval.mode = 'all'");
    let [one, other] = ["wrOne", "wrOther"].map(|group| wecom.group(group, "lin"));
    for (seat, program) in [(owner, "make"), (&one, "cargo"), (&other, "npm")] {
        assert!(seat.ask(&format!("/rules allow {program}")).contains("已添加"));
    }
    one.ask("/rules clear");
    let left = owner.ask("/rules");
    assert_eq!(["make", "cargo", "npm"].map(|program| left.contains(program)), [true, false, true], "{left}");
}

fn verdicts(bot: &Bot, commands: &[&str]) -> Vec<String> {
    let ran = bot.cli(&["rules", "check", "--workspace", "workspace"], &commands.join("\n"));
    assert_eq!(ran.code, Some(0), "{ran:?}");
    let answers = ran.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    answers.map(|it| format!("{}: {}", it["verdict"].as_str().unwrap(), it["why"].as_str().unwrap())).collect()
}

#[test]
fn commands_are_checked_without_a_daemon_and_no_home_is_made() {
    let bot = project(Bot::with(Agent::None));
    fs::remove_dir_all(&bot.home).unwrap();
    let cases = [
        ("rm -rf target */__pycache__", "run: "),
        ("find . -name '*.pyc' -delete", "run: "),
        (": > notes.txt", "run: "),
        ("", "run: "),
        ("rm -rf build", "ask: 会删除文件 · /undo 可以找回"),
        ("rm *.db", "ask: 会删除文件 · /undo 找不回来"),
        ("cp notes.txt local.db", "ask: 会覆盖 /undo 找不回的文件：~/workspace/local.db"),
        ("mv .git /tmp/elsewhere", "ask: 会移走"),
        ("git add -f .", "ask: 涉及凭据：~/workspace/.env"),
        ("kill 1", "ask: "),
    ];
    let answers = verdicts(&bot, &cases.map(|(command, _)| command));
    assert!(
        answers.len() == cases.len() && answers.iter().zip(cases).all(|(it, (_, start))| it.starts_with(start)),
        "{answers:#?}"
    );
    assert!(!bot.home.exists() && bot.workspace.join("target").exists());
    let ran = bot.cli(&["rules", "check", "--workspace", "missing"], "");
    assert!(ran.code == Some(1) && ran.stderr.contains("missing 不是目录"), "{ran:?}");
}

#[test]
fn checking_goes_by_the_owners_mode_and_rules() {
    let mut bot = Bot::with(Agent::None).config("approval.mode = 'all'").log_in();
    for rule in ["deny git push", "ask ls", "allow make"] {
        bot.exchange(&format!("/rules {rule}"), "已添加");
    }
    let commands = ["git push", "ls", "make", "npm test"];
    let expected =
        ["refuse: 按规则：禁止 git push", "ask: 按规则：先问 ls", "run: 按规则：允许 make", "ask: 每次改动都要问"];
    assert_eq!(verdicts(&bot, &commands), expected);
    bot.terminate();
    assert_eq!(verdicts(&bot, &commands), expected);
}
