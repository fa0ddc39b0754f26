//! A task's acceptance commands.

use std::fs;

use serde_json::{Value, json};

use super::each;
use crate::support::{bot::Bot, llm::Part, sandbox::Agent};

fn with_commands<'a>(opening: &[&'a str], commands: &[&'a str]) -> Vec<&'a str> {
    opening.iter().copied().chain(commands.iter().flat_map(|command| ["--acceptance-commands", command])).collect()
}

#[test]
fn they_run_after_each_attempt_under_the_policy_and_become_evidence() {
    let bot = Bot::with(Agent::Omp).config("weixin.send_cap = 50").log_in();
    let shop = bot.folder("shop");
    bot.exchange("/ping", "pong");
    let commands = ["[ -f a.txt ]", "cat a.txt; grep -q 2 a.txt"];
    let order = ["--id", "one", "--workspace", &shop, "run echo 1 > a.txt"];
    bot.llm.script(|request| match request.last_user_text.lines().next().and_then(|line| line.strip_prefix("run ")) {
        Some(command) if !request.answered && !request.tools.is_empty() => vec![request.run(command)],
        _ => vec![Part::text("RESULT: done")],
    });
    let (code, task) = bot.hub_run(&with_commands(&order, &commands));
    assert_eq!((code, &task["status"]), (1, &json!("needs_review")));
    assert_eq!(task["checks"][1], json!({"command": commands[1], "outcome": "failed", "exitCode": 1, "output": "1"}));
    assert_eq!(task["evidence"], "验收命令通过：[ -f a.txt ]\n验收命令未通过（退出码 1）：cat a.txt; grep -q 2 a.txt");
    bot.exchange("/tasks 1", "验收命令未通过（退出码 1）");
    bot.hub_refuses(&["accept", "one"], "evidence 不能为空");

    assert_eq!(bot.hub(&["continue", "one", "run echo 2 > a.txt"])["checks"], json!([]));
    assert_eq!(each(&bot.expect_task("one", "needs_review")["checks"], "outcome"), ["passed", "passed"]);
    assert_eq!(bot.hub_run(&with_commands(&order, &commands)).0, 0);
    let accepted = bot.hub(&["accept", "one"]);
    assert_eq!(accepted["evidence"], "验收命令通过：[ -f a.txt ]\n验收命令通过：cat a.txt; grep -q 2 a.txt");

    // The session's next task would spoil the check, so it waits.
    let kept = bot.sandbox.home.join("kept");
    fs::write(&kept, "").unwrap();
    bot.hub(&with_commands(&["send", "--id", "two", "nothing"], &["rm ../kept", "rm -f ../kept", "grep 2 a.txt"]));
    bot.hub(&["send", "--id", "three", "run echo 3 > a.txt"]);
    bot.phone.expect("$ rm ../kept");
    assert_eq!(each(&bot.hub(&["get", "two"])["blockers"], "kind"), ["approval"]);
    bot.hub_refuses(&["respond", "two", "1"], "只能由主人");
    bot.exchange("不要", "$ rm -f ../kept");
    assert!(kept.exists() && bot.hub(&["get", "three"])["status"] == "queued");
    bot.phone.say("好的");
    assert_eq!(each(&bot.expect_task("two", "needs_review")["checks"], "outcome"), ["not_run", "passed", "passed"]);
    assert!(!kept.exists());
    bot.expect_task("three", "needs_review");
}

#[test]
fn one_that_is_cut_off_is_not_run_again_and_one_that_hangs_is_ended() {
    let mut bot = Bot::with(Agent::None).env("PATH", "/usr/bin:/bin").log_in();
    let shop = bot.folder("shop");
    bot.hub(&["prepare", "--workspace", &shop]);
    let attempt = |bot: &Bot, opening: &[&str], commands: &[&str]| {
        bot.hub(&with_commands(&[&["send", "work"], opening].concat(), commands));
        assert_eq!(bot.report(&bot.claim(), "completed", "done")["status"], "working");
    };
    attempt(&bot, &["--id", "killed"], &["echo x >> runs; sleep 7101", "seq 100000"]);
    bot.wait_until("the command to run", || bot.runs("sleep 7101"));
    bot.kill();
    bot.resume();
    let task = bot.expect_task("killed", "needs_review");
    assert_eq!(each(&task["checks"], "outcome"), ["cut_off", "passed"]);
    let printed = each(&task["checks"], "output")[1];
    assert!(printed.starts_with('…') && printed.ends_with("\n100000") && printed.len() < 4100);
    assert_eq!(fs::read_to_string(format!("{shop}/runs")).unwrap(), "x\n");

    attempt(&bot, &["--id", "slow", "--timeout-seconds", "5"], &["sleep 7102"]);
    assert_eq!(each(&bot.expect_task("slow", "needs_review")["checks"], "outcome"), ["timed_out"]);

    attempt(&bot, &["--id", "unwanted"], &["sleep 7103", "touch never"]);
    bot.wait_until("the command to run", || bot.runs("sleep 7103"));
    bot.hub(&["send", "--id", "next", "more work"]);
    assert_eq!(bot.as_worker("claim", &Value::Null, &["--wait-seconds", "0"])["status"], "retry");
    bot.hub(&["cancel", "unwanted"]);
    bot.wait_until("the command to end", || bot.hub(&["get", "unwanted"])["checks"][0]["outcome"] == "cut_off");
    assert_eq!(bot.claim()["taskId"], "next");
    assert!(!bot.runs("sleep 710") && !fs::exists(format!("{shop}/never")).unwrap());
}
