//! WorkBuddy by itself, against a stand-in app with a real Chromium and a real omp.

use std::{fs, net::TcpListener};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::{Value, json};

use super::each;
use crate::support::{
    bot::Bot,
    llm::{Part, Request, echo},
    sandbox::Agent,
    wait::Gate,
    workbuddy::{VERSION, WorkBuddy},
};

const OWN_SESSION: &str = "5a1e0000-0000-4000-8000-000000000001";

/// Plays WorkBuddy's model, which runs the very commands of its wake and reports the last line of each prompt. It waits
/// at the gate before it reports on a prompt that ends in `slowly`, and never reports on one that ends in `halfway`.
fn work(request: &Request, gate: &Gate) -> Vec<Part> {
    let command = |verb: &str| {
        request.last_user_text.lines().find(|line| line.contains(&format!(" worker {verb} "))).unwrap().to_owned()
    };
    let last = request.tool_results.first().and_then(|result| result.lines().next()?.parse::<Value>().ok());
    let lease = match last {
        Some(lease) if lease["status"] == "task" => lease,
        Some(other) if other["ok"] != true => return vec![Part::text("nothing more to do")],
        _ => return vec![Part::bash(&command("claim"))],
    };
    let asked = lease["prompt"].as_str().unwrap().lines().last().unwrap();
    let report = command("report")
        .replace("ATTEMPT", &lease["attemptId"].to_string())
        .replace("TOKEN", lease["leaseToken"].as_str().unwrap())
        .replace("the result", &format!("RESULT: did {asked}"));
    let finish = Part::bash(&format!("echo {asked} >> path && {report}"));
    match asked {
        _ if asked.ends_with("halfway") => vec![Part::text("I would rather not")],
        _ if asked.ends_with("slowly") => vec![Part::Wait(gate.clone()), finish],
        _ => vec![finish],
    }
}

/// Any other agent calls the tool that a message names, and echoes the rest.
fn set_up(config: &str) -> (Bot, WorkBuddy, Gate) {
    let (bot, app) = WorkBuddy::install(Bot::with(Agent::Omp).config("weixin.send_cap = 50\nhub.idle_secs = 0"));
    let (bot, gate) = (bot.config(config).env("SOME_API_KEY", "not for the app").log_in(), Gate::default());
    let held = gate.clone();
    bot.llm.script(move |request| match request.last_user_text.strip_prefix("call ticket ") {
        _ if request.tools.is_empty() => echo(request),
        _ if request.last_user_text.contains("wecrew-wake-") => work(request, &held),
        Some(arguments) if !request.answered => vec![request.call("ticket", arguments.parse().unwrap())],
        _ => echo(request),
    });
    (bot, app, gate)
}

/// With a default that is not installed, the daemon starts no agent of its own.
const ONLY_WORKBUDDY: &str = "agents.default = 'codex'\nhub.workbuddy.enabled = true";

impl Bot {
    /// Waits until the task has left the queue and is not being worked on, however long that takes.
    #[track_caller]
    fn settled(&self, id: &str) -> Value {
        let mut task = Value::Null;
        self.wait_until("the task to settle", || {
            task = self.hub(&["wait", id, "--wait-seconds", "10"]);
            !["queued", "working"].contains(&task["status"].as_str().unwrap())
        });
        task
    }

    #[track_caller]
    fn expect_done(&self, id: &str, objective: &str) -> Value {
        let task = self.settled(id);
        assert_eq!(
            (&task["status"], &task["report"]),
            (&json!("needs_review"), &json!(format!("RESULT: did {objective}")))
        );
        task
    }

    #[track_caller]
    fn expect_blocked(&self, id: &str, kind: &str, words: &str) {
        let task = self.settled(id);
        assert_eq!((&task["status"], each(&task["blockers"], "kind")), (&json!("blocked"), vec![kind]), "{task}");
        assert!(each(&task["blockers"], "text")[0].contains(words), "{task}");
    }

    fn workbuddy_lacks(&self) -> String {
        self.hub(&["health"])["workbuddy"]["missing"].to_string()
    }
}

#[test]
fn it_is_off_until_asked_for_and_is_then_started_given_a_session_and_woken_once() {
    let (bot, app, gate) = set_up("agents.default = 'codex'");
    let (shop, docs) = (bot.folder("shop"), bot.folder("docs"));
    bot.hub_refuses(&["workspace", &shop, "--agent", "workbuddy"], "hub.workbuddy.enabled");
    bot.exchange("/new workbuddy", "调试端口");
    assert!(
        bot.workbuddy_lacks().contains("没有启用") && bot.cli(&["doctor"], "").stdout.contains("· WorkBuddy 没有启用")
    );
    bot.exchange("/config set hub.workbuddy.enabled true", "【1】");
    bot.exchange("1", "hub.workbuddy.enabled");
    assert!(bot.workbuddy_lacks().contains("没有在运行"));

    let squatter = TcpListener::bind(("127.0.0.1", app.port)).unwrap();
    bot.hub_refuses(&["workspace", &shop, "--agent", "workbuddy"], "它不是 WorkBuddy");
    assert!(bot.cli(&["doctor"], "").stdout.contains(&format!("✗ 端口 {} 被", app.port)));
    squatter.set_nonblocking(true).unwrap();
    assert!(squatter.accept().is_err(), "it is not even connected to");
    drop(squatter);
    assert_eq!(app.count("start "), 0);

    let made = bot.hub(&["workspace", &shop, "--agent", "workbuddy"]);
    let native = made["nativeSessionId"].as_str().unwrap();
    assert_eq!((&made["session"], &made["agent"]), (&json!("workbuddy-shop"), &json!("workbuddy")));
    bot.hub(&["workspace", &shop, "--agent", "omp"]);
    assert_eq!(bot.hub(&["workspace", &shop, "--agent", "workbuddy"]), made);
    assert_eq!((app.logged("create "), app.count("wake "), bot.llm.requests().len()), (vec![native.into()], 0, 0));
    assert!(!app.logged("start ")[0].contains("SOME_API_KEY"));
    let listed = json!([{"id": native, "workspace": shop, "status": "pending", "session": "workbuddy-shop"}]);
    let health = json!({"enabled": true, "version": VERSION, "running": true, "missing": [], "sessions": listed, "unlistedSessions": 0});
    assert_eq!(bot.hub(&["health"])["workbuddy"], health);
    let doctor = bot.cli(&["doctor"], "").stdout;
    assert!(
        doctor.contains(&format!("✓ WorkBuddy {VERSION} 可以连上，有 1 个会话\n  {native} · pending · ~/shop")),
        "{doctor}"
    );

    app.set("hold-run", true);
    bot.hub(&["send", "--id", "one", "first slowly"]);
    app.wait_for("held at run", 1);
    for named in [native, "workbuddy-shop"] {
        let claim = bot.cli(&["worker", "claim", "--session-id", named], "");
        assert!(claim.stdout.contains("只能由 WorkBuddy 自己启动的进程"), "{claim:?}");
    }
    assert_eq!(bot.http().post("/api/hub/worker/claim", json!({"sessionId": native})).status, 403);
    app.set("hold-run", false);
    bot.wait_until("the work to begin", || gate.is_reached());
    bot.hub(&["send", "--id", "two", "second"]);
    app.set("asks", true);
    bot.phone.expect(".workbuddy-shop:\nWorkBuddy 在它自己的窗口里等你");
    app.set("asks", false);
    gate.open();
    let task = bot.expect_done("one", "first slowly");
    assert!(each(&task["events"], "note")[1].starts_with("已唤醒 WorkBuddy，回执 wecrew-wake-"), "{task}");
    bot.expect_done("two", "second");
    app.wait_for("idle ", 1);

    app.sql(&format!("INSERT INTO sessions (id, cwd, status) VALUES ('{OWN_SESSION}', '{docs}', 'Completed')"));
    bot.hub_refuses(&["workspace", &shop, "--session-id", OWN_SESSION], &format!("在 {docs} 工作"));
    bot.hub_refuses(&["workspace", &docs, "--session-id", &OWN_SESSION.replace('1', "2")], "WorkBuddy 里没有会话");
    let selected = bot.hub(&["workspace", &docs, "--session-id", OWN_SESSION]);
    assert_eq!(bot.hub(&["workspace", &docs, "--session-id", OWN_SESSION, "--agent", "workbuddy"]), selected);
    bot.hub(&["send", "--id", "three", "--workspace", &docs, "third"]);
    bot.expect_done("three", "third");
    assert_eq!(app.logged("wake "), [native, OWN_SESSION], "none while it is busy, and none for an empty queue");
    assert_eq!((app.count("start "), app.count("create "), app.count("load ")), (1, 1, 0));
}

#[test]
fn a_kill_at_each_step_makes_no_second_session_restart_or_attempt() {
    let (mut bot, app, gate) = set_up(ONLY_WORKBUDDY);
    app.sql(&format!("INSERT INTO sessions (id, cwd, status) VALUES ('{OWN_SESSION}', '/', 'working')"));
    let mut by_hand = app.open_by_hand(&bot);
    assert!(bot.workbuddy_lacks().contains("没有开调试端口"));
    let shop = bot.folder("shop");
    bot.hub_refuses(&["workspace", &shop, "--agent", "workbuddy"], "还有没结束的会话");
    bot.exchange("/ping", "pong");
    bot.hub(&["send", "--id", "one", "first slowly"]);
    bot.phone.expect("还有没结束的会话");
    assert_eq!((&bot.hub(&["get", "one"])["status"], app.count("quit")), (&json!("queued"), 0));

    let steps = ["quit", "port", "create", "receipt", "run"];
    steps.iter().for_each(|step| app.set(&format!("hold-{step}"), true));
    app.sql("UPDATE sessions SET status = 'completed'");
    for step in steps {
        app.wait_for(&format!("held at {step}"), 1);
        bot.kill();
        bot.resume();
        // The new daemon meets the step unfinished.
        bot.hub(&["wait", "one", "--wait-seconds", "1"]);
        app.set(&format!("hold-{step}"), false);
    }
    assert!(by_hand.wait().unwrap().success());
    bot.wait_until("the work to begin", || gate.is_reached());
    bot.kill();
    bot.resume();
    gate.open();
    assert_eq!(bot.expect_done("one", "first slowly")["attempt"], 1);
    assert_eq!(["start ", "create ", "wake "].map(|event| app.count(event)), [2, 1, 1]);

    // A claim that finds no daemon has taken nothing, so the next daemon wakes it again.
    app.wait_for("idle ", 1);
    app.set("hold-run", true);
    bot.hub(&["send", "--id", "two", "second"]);
    app.wait_for("held at run", 2);
    bot.kill();
    app.set("hold-run", false);
    app.wait_for("idle ", 2);
    bot.resume();
    bot.expect_done("two", "second");
    assert_eq!(["start ", "create ", "wake "].map(|event| app.count(event)), [2, 1, 3]);
    assert_eq!(fs::read_to_string(format!("{shop}/path")).unwrap(), "first slowly\nsecond\n");
}

#[test]
fn an_uncertain_wake_is_settled_by_the_replay_and_what_goes_wrong_blocks_the_task() {
    let (bot, app, gate) = set_up(ONLY_WORKBUDDY);
    let first = bot.hub(&["workspace", &bot.folder("shop"), "--agent", "workbuddy"])["nativeSessionId"].clone();
    bot.exchange("/ping", "pong");

    app.set("strange", true);
    bot.hub(&["send", "--id", "one", "first"]);
    bot.expect_blocked("one", "unreachable", &format!("很可能是版本的原因：装的是 {VERSION}"));
    bot.phone.expect("看不懂 WorkBuddy 的回复（session:get");
    app.set("strange", false);

    // It has the wake, gives no receipt and does nothing.
    ["mute", "lazy"].into_iter().for_each(|quirk| app.set(quirk, true));
    bot.hub(&["continue", "one", "again"]);
    bot.expect_blocked("one", "unreachable", "没有领任务就停下了");
    assert_eq!((app.count("wake "), app.count("load ")), (1, 1));
    ["mute", "lazy"].into_iter().for_each(|quirk| app.set(quirk, false));

    app.set("loses", true);
    bot.hub(&["continue", "one", "stop halfway"]);
    bot.expect_blocked("one", "crash", "没有报告就停下了");
    assert_eq!((app.count("wake "), app.count("load ")), (2, 2), "the replay showed that one was lost");

    bot.hub(&["continue", "one", "slowly"]);
    bot.wait_until("the work to begin", || gate.is_reached());
    let pid = app.logged("start ")[0].split(' ').next().unwrap().parse().unwrap();
    kill(Pid::from_raw(pid), Signal::SIGHUP).unwrap();
    bot.expect_blocked("one", "crash", "没有报告就停下了");
    assert_eq!(app.count("start "), 1, "the owner has quit it, and nothing waits");

    app.sql("UPDATE sessions SET deleted_at = 1");
    bot.hub(&["continue", "one", "at last"]);
    bot.expect_done("one", "at last");
    assert_ne!(bot.hub(&["workspaces"])["workspaces"][0]["nativeSessionId"], first);
}

#[test]
fn it_is_a_session_in_a_chat_and_a_member_of_a_ticket() {
    let (bot, app, gate) = set_up("hub.workbuddy.enabled = true");
    bot.exchange("hello", "echo: hello");
    let members = json!([{"to": "desk", "agent": "workbuddy", "task": "the sums"}]);
    bot.phone.say(&format!("call ticket {}", json!({"title": "sums", "members": members})));
    bot.phone.expect("echo: RESULT: did the sums");
    bot.exchange("/kill .desk", "");

    bot.exchange("/new workbuddy 你好", "wecrew 的审批和 /undo 管不到它");
    bot.phone.expect("RESULT: did 你好");
    bot.wait_until("the session's old agent to end", || bot.guardians().is_empty());
    bot.exchange("/model hard", "在它自己的应用里");
    assert!(bot.exchange("/status", "agent：workbuddy\n它在自己的应用里工作").contains("空闲\n"));

    bot.phone.say("think slowly");
    bot.wait_until("the work to begin", || gate.is_reached());
    bot.exchange("/new omp", "还有没做完的事");
    bot.exchange("/new afresh", "新对话");
    gate.open();
    bot.phone.expect("RESULT: did think slowly");
    bot.phone.expect("RESULT: did afresh");
    let (made, woken) = (app.logged("create "), app.logged("wake "));
    assert_eq!((made.len(), woken.last()), (3, made.last()), "a fresh conversation has a session of its own");

    bot.exchange("/provider omp", "omp");
    bot.exchange("back", "echo: back");
    assert!(bot.llm.requests().iter().any(|request| request.notes.contains("did afresh")), "it is told what was said");
}
