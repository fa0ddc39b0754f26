//! `wecrew hub run`, and the output that a task can ask for.

use std::{fs, process::Stdio};

use serde_json::{Value, json};

use super::{WECREW, each};
use crate::support::{
    bot::Bot,
    llm::{Part, echo},
    sandbox::Agent,
};

impl Bot {
    /// Returns the exit status of `wecrew hub run`, and the task that it printed.
    #[track_caller]
    pub(super) fn hub_run(&self, arguments: &[&str]) -> (i32, Value) {
        let ran = self.cli(&[&["hub", "run"], arguments].concat(), "");
        (ran.code.unwrap(), ran.stdout.parse().unwrap_or_else(|_| panic!("{ran:?}")))
    }
}

#[test]
fn output_that_does_not_fit_is_sent_back_once_and_then_fails_with_the_reason() {
    let bot = Bot::start();
    let mut answers = [
        "RESULT: ```json\n{\"总数\": 3}\n```",
        "RESULT: 一共 3 个",
        "抱歉\nRESULT: {\"总数\": 3}",
        "RESULT: {\"总数\": \"3\"}",
        "{}",
        "RESULT: []",
        "RESULT: {\"总数\": 4}",
        "查过了\nRESULT: 2*3",
        "RESULT: 好了",
        "NEED: which folder?",
    ]
    .into_iter();
    bot.llm.script(
        move |request| if request.tools.is_empty() { echo(request) } else { vec![Part::text(answers.next().unwrap())] },
    );
    let (code, task) = bot.hub_run(&["--output", "json", "count"]);
    assert_eq!((code, &task["result"]), (0, &json!({"总数": 3})));

    let schema = json!({"type": "object", "properties": {"总数": {"type": "integer"}}, "required": ["总数"]});
    fs::write(bot.sandbox.home.join("schema.json"), format!("\u{feff}{schema:#}\r\n")).unwrap();
    let (code, task) = bot.hub_run(&["--output-schema", "schema.json", "count again"]);
    assert_eq!((code, &task["result"], &task["attempt"]), (0, &json!({"总数": 3}), &json!(1)));
    assert!(bot.llm.expect("count again").last_user_text.contains(&schema.to_string()));
    assert_eq!(bot.llm.requests().iter().filter(|it| it.notes.contains("does not fit: it is not JSON")).count(), 1);

    let (code, task) = bot.hub_run(&["--id", "bad", "--output-schema", &schema.to_string(), "count badly"]);
    assert_eq!((code, &task["status"], &task["result"]), (1, &json!("failed"), &Value::Null));
    assert_eq!(each(&task["blockers"], "text"), [r#"退回一次后输出仍不合要求："总数" is a required property"#]);
    bot.hub_refuses(&["run", "--id", "bad", "--output", "json", "count badly"], "outputSchema 不同");
    bot.hub(&["continue", "bad", "a new attempt may be sent back too"]);
    assert_eq!(bot.expect_task("bad", "needs_review")["result"], json!({"总数": 4}));

    assert_eq!(bot.hub_run(&["--output", "text", "--detail", "brief", "multiply"]).1["result"], "2*3");
    assert_eq!(bot.hub_run(&["plain"]).1["result"], Value::Null);
    let (code, task) = bot.hub_run(&["--output", "json", "ask"]);
    assert_eq!((code, each(&task["blockers"], "text")), (1, vec!["which folder?"]));

    bot.hub_refuses(&["run", "--output-schema", r#"{"type": "text"}"#, "x"], "不是可用的 JSON Schema");
    let missing = bot.cli(&["hub", "run", "--output-schema", "nowhere.json", "x"], "");
    assert!(missing.code == Some(2) && missing.stderr.contains("nowhere.json"), "{missing:?}");
}

#[test]
fn run_waits_through_a_restart_of_the_daemon() {
    let mut bot = Bot::with(Agent::None).log_in();
    bot.hub(&["prepare", "--workspace", &bot.folder("shop")]);
    let run = bot
        .sandbox
        .command(WECREW)
        .args(["hub", "run", "--output", "json", "sum"])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let lease = bot.claim();
    bot.kill();
    bot.resume();
    assert_eq!(bot.report(&lease, "completed", "forty-two")["status"], "working");
    let lease = bot.claim();
    assert!(lease["prompt"].as_str().unwrap().contains("does not fit"));
    bot.report(&lease, "completed", "42");
    let ran = run.wait_with_output().unwrap();
    let task: Value = serde_json::from_slice(&ran.stdout).unwrap();
    assert_eq!((ran.status.code(), &task["result"]), (Some(0), &json!(42)));
}
