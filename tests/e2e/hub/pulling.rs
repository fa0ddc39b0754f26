//! Pull workers.

use std::fs;

use serde_json::{Value, json};

use super::each;
use crate::support::{
    bot::Bot,
    llm::{Part, Request, echo},
    sandbox::Agent,
};

/// A model that does as the pasted text says, with the very commands that are in it.
fn follow_instructions() -> impl FnMut(&Request) -> Vec<Part> {
    let (mut step, mut lease) = (0, Value::Null);
    move |request| {
        if request.tools.is_empty() {
            return echo(request);
        }
        step += 1;
        if step == 2 {
            lease = request.tool_results[0].lines().next().unwrap().parse().unwrap();
        }
        let field = |name: &str| lease[name].as_str().map_or(lease[name].to_string(), str::to_owned);
        let command = |verb: &str| {
            let line = request.last_user_text.lines().find(|line| line.contains(&format!(" worker {verb} "))).unwrap();
            line.replace("ATTEMPT", &field("attemptId")).replace("TOKEN", &field("leaseToken"))
        };
        vec![match step {
            1 => Part::bash(&command("claim")),
            2 => Part::bash(&format!("echo made > {}/path && {}", field("workspace"), command("progress"))),
            3 => Part::bash(&command("report")),
            _ => Part::text("the queue is served"),
        }]
    }
}

impl Bot {
    /// `wecrew worker`, under a lease if there is one.
    #[track_caller]
    pub(super) fn as_worker(&self, verb: &str, lease: &Value, more: &[&str]) -> Value {
        let attempt = lease["attemptId"].to_string();
        let leased = lease["leaseToken"].as_str().map(|token| ["--attempt-id", &attempt, "--lease-token", token]);
        let named = ["worker", verb, "--session-id", "worker-shop"];
        let ran = self.cli(&[&named[..], leased.as_ref().map_or(&[][..], |it| it), more].concat(), "");
        let said: Value = ran.stdout.parse().expect("one JSON object");
        assert_eq!(ran.code, Some((said["ok"] == false).into()));
        said
    }

    #[track_caller]
    pub(super) fn claim(&self) -> Value {
        self.as_worker("claim", &Value::Null, &[])
    }

    #[track_caller]
    pub(super) fn report(&self, lease: &Value, status: &str, text: &str) -> Value {
        self.as_worker("report", lease, &["--status", status, "--text", text])
    }
}

#[track_caller]
fn refused(said: Value, words: &str) {
    assert!(said["error"].as_str().is_some_and(|error| error.contains(words)), "{said}");
}

#[test]
fn a_desktop_agent_is_woken_claims_and_reports_and_a_stale_lease_is_refused() {
    // With a default that is not installed, the daemon starts no agent.
    let wake = r#"['sh', '-c', 'echo "$WECREW_SESSION" >> ../woken; test ! -e ../broken']"#;
    let mut bot = Bot::with(Agent::Omp)
        .config(&format!("agents.default = 'codex'\n[hub]\nwake = {wake}\nidle_secs = 0"))
        .log_in();
    let (shop, home) = (bot.folder("shop"), bot.sandbox.home.clone());
    let woken = || fs::read_to_string(home.join("woken")).unwrap_or_default();
    let prepared = bot.hub(&["prepare", "--workspace", &shop]);
    assert_eq!(bot.hub(&["prepare"]), prepared);
    assert_eq!(bot.as_worker("claim", &Value::Null, &["--wait-seconds", "0"]), json!({"status": "retry"}));
    assert_eq!(woken(), "", "never for an empty queue");

    bot.exchange("/ping", "pong");
    bot.hub(&["send", "--id", "one", "make the file"]);
    bot.wait_until("the wake command", || woken() == "worker-shop\n");
    bot.phone.expect("没有来领任务");
    assert_eq!(bot.hub(&["get", "one"])["status"], "queued");
    bot.llm.script(follow_instructions());
    let ran = bot.run("omp", &["-p", prepared["prompt"].as_str().unwrap()], "");
    assert!(ran.stdout.contains("the queue is served"), "{ran:?}");
    let task = bot.expect_task("one", "needs_review");
    assert_eq!(task["artifacts"], json!([{"path": format!("{shop}/path"), "kind": "reported"}]));
    let mut notes = each(&task["events"], "note");
    assert!(notes.remove(1).contains("没有来领任务"), "{task}");
    assert_eq!(notes, ["", "", "what is done", "the result"]);
    assert_eq!(woken(), "worker-shop\n", "once, and not again when the queue is empty");

    bot.exchange("/tasks", "#1 待验收 · .worker-shop");
    fs::write(home.join("broken"), "").unwrap();
    bot.hub(&["send", "--id", "late", "--timeout-seconds", "1", "take long"]);
    bot.phone.expect("唤醒 worker 的命令失败了");
    fs::remove_file(home.join("broken")).unwrap();
    let late = bot.claim();
    assert_eq!(each(&bot.expect_task("late", "blocked")["blockers"], "kind"), ["deadline"]);
    refused(bot.report(&late, "completed", "too late"), "stale");
    let kept = bot.query::<String>("SELECT note FROM task_events WHERE note LIKE '%too late'");
    assert_eq!(kept, ["worker 在期限之后才报告：too late"]);
    assert_eq!(bot.cli(&["hub", "send", "--id", "slip", "--dry-run"], "").code, Some(2));

    bot.hub(&["continue", "one", "once more"]);
    let lease = bot.claim();
    refused(bot.claim(), "还拿着");
    refused(
        bot.report(&json!({"attemptId": lease["attemptId"], "leaseToken": late["leaseToken"]}), "failed", "x"),
        "stale",
    );
    refused(bot.report(&lease, "completed", " "), "text 不能为空");
    refused(
        bot.as_worker("report", &lease, &["--status", "completed", "--text", "x", "--artifacts", "none"]),
        "找不到产物",
    );
    bot.kill();
    refused(bot.report(&lease, "failed", "no disk"), "没有在运行");
    bot.resume();
    assert_eq!(bot.report(&lease, "failed", "no disk")["status"], "failed", "a lease outlives the daemon");
    refused(bot.report(&lease, "completed", "twice"), "stale");

    bot.hub(&["continue", "one", "and again"]);
    let lease = bot.claim();
    bot.hub(&["cancel", "one"]);
    assert_eq!(bot.as_worker("progress", &lease, &["--text", "going"])["cancellationRequested"], true);
    assert_eq!(bot.report(&lease, "completed", "done anyway")["status"], "cancelled");

    bot.exchange(".worker-shop /model", "在它自己的应用里");
    bot.phone.say(".worker-shop 你好");
    let lease = bot.claim();
    assert_eq!((&lease["prompt"], &lease["taskId"]), (&json!("你好"), &Value::Null));
    bot.report(&lease, "completed", "在的");
    bot.phone.expect(".worker-shop:\n在的");
}
