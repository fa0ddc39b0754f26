//! What becomes of messages and answers when the daemon dies or its storage fails.

mod busy_kills;
mod file_kills;
mod random_kills;

use std::{env, fs};

use serde_json::json;

use crate::support::{
    bot::Bot,
    ilink::{Endpoint, Fault},
    llm::Part,
    wait::Gate,
};

/// `WECREW_TEST_SEED` repeats a run's choices, though not its timing. `WECREW_TEST_KILLS` makes it longer.
fn seed_and_kills(usual_kills: u64) -> (u64, usize) {
    let setting = |name| env::var(name).ok().map(|value| value.parse::<u64>().expect("a number"));
    let seed = setting("WECREW_TEST_SEED").unwrap_or_else(|| fastrand::u64(..1_000_000));
    let kills = setting("WECREW_TEST_KILLS").unwrap_or(usual_kills);
    println!("WECREW_TEST_SEED={seed} WECREW_TEST_KILLS={kills}");
    (seed, kills as usize)
}

#[test]
fn a_cut_off_turn_is_reported_and_those_behind_it_run() {
    let mut bot = Bot::start();
    let gates = bot.llm.take_orders();
    bot.exchange("remember this", "echo: remember this");
    bot.phone.say("hold work");
    gates.wait_at("work");
    bot.exchange("/now and this", "已插进当前任务");
    bot.exchange("not begun", "已排队");
    bot.kill();
    bot.phone.say("sent while it was down");
    bot.resume();
    bot.phone.expect("会话 default 的任务「hold work」被中断，没有自动重做。要继续吗？\n【1】继续\n【2】不用");
    bot.phone.expect("echo: not begun");
    bot.phone.expect("echo: sent while it was down");
    assert_eq!(bot.llm.requests().iter().filter(|request| request.last_user_text == "hold work").count(), 1);

    bot.exchange("1", "原来的请求：]\n\nhold work\n\nand this");
    assert_eq!(bot.llm.expect("原来的请求").user_texts[0], "remember this");
    bot.exchange("1", "echo: 1");
}

#[test]
fn an_answer_that_had_not_gone_out_goes_after_a_crash() {
    let mut bot = Bot::start();
    let gates = bot.llm.take_orders();
    bot.phone.say("hold work");
    gates.wait_at("work");
    bot.ilink.begin_outage();
    gates.open("work");
    bot.wait_until("the turn to end", || bot.query::<String>("SELECT state FROM turns") == ["done"]);
    bot.kill();
    bot.ilink.end_outage();
    bot.resume();
    bot.phone.expect("work begun and finished");
    bot.exchange("/ping", "pong");
    assert_eq!((bot.times_told("work begun"), bot.times_told("被中断"), bot.llm.requests().len()), (1, 0, 1));
}

#[test]
fn a_send_that_a_crash_cut_off_is_repeated_under_the_same_id() {
    let mut bot = Bot::start_without_agent();
    bot.ilink.fail(Endpoint::SendMessage, [Fault::TakenThenHangs]);
    bot.phone.say("/ping");
    let first = bot.phone.receive();
    bot.kill();
    bot.resume();
    let second = bot.phone.receive();
    assert_eq!((first.client_id, first.text), (second.client_id, second.text));
}

#[test]
fn a_message_that_crashed_the_daemon_twice_is_set_aside() {
    let mut bot = Bot::start_without_agent();
    bot.exchange("/ping", "pong");
    bot.terminate();
    for (text, attempts) in [("/session new poison", 2), ("/session new unlucky", 1)] {
        let sql = "INSERT INTO messages (chat, written_at, text, attempts)
                   SELECT chat, written_at, ?, ? FROM messages WHERE id = 1";
        bot.database().execute(sql, (text, attempts)).unwrap();
    }
    bot.resume();
    bot.phone.expect("处理「/session new poison」时 wecrew 两次崩溃");
    bot.phone.expect("已新建并切换到会话 unlucky");
    bot.exchange("/sessions", "共 2 个会话");
}

#[test]
fn a_locked_database_loses_nothing() {
    let bot = Bot::start();
    // Each failure is waited for, so that the lock is known to have been in the way.
    let while_locked = |happen: &dyn Fn()| {
        bot.exchange("/ping", "pong");
        bot.wait_until("the send to be marked", || {
            bot.query::<i64>("SELECT 1 FROM sends WHERE taken_at IS NULL").is_empty()
        });
        let lock = bot.database();
        lock.execute_batch("BEGIN IMMEDIATE").unwrap();
        let failures = || bot.log().matches("database is locked").count();
        let before = failures();
        happen();
        bot.wait_until("the daemon to meet the lock", || failures() > before + 1);
    };
    let gates = bot.llm.take_orders();
    bot.phone.say("hold work");
    gates.wait_at("work");
    while_locked(&|| {
        gates.open("work");
        bot.phone.say("meanwhile");
    });
    bot.phone.expect("work begun and finished");
    bot.phone.expect("echo: meanwhile");

    bot.exchange(r#"call bash {"command": "until test -e go; do sleep 0.05; done", "async": true}"#, "got: ");
    bot.llm.script(|_| vec![Part::text("The job is done.")]);
    while_locked(&|| fs::write(bot.workspace.join("go"), "").unwrap());
    bot.phone.expect("The job is done.");

    let gate = Gate::default();
    let (held, options) = (gate.clone(), json!([{"label": "red"}, {"label": "blue"}]));
    let ask = Part::tool("ask", json!({"questions": [{"id": "q", "question": "Which colour?", "options": options}]}));
    bot.llm.script(move |request| match request.tool_results.first() {
        None => vec![Part::Wait(held.clone()), ask.clone()],
        Some(result) => vec![Part::text(format!("got: {result}"))],
    });
    bot.phone.say("paint it");
    bot.wait_until("the model to be asked", || gate.is_reached());
    while_locked(&|| gate.open());
    bot.phone.expect("Which colour?");
    assert!(bot.exchange("2", "got: ").contains("blue"));
    assert_eq!(["work begun", "echo: meanwhile", "The job is done."].map(|words| bot.times_told(words)), [1; 3]);
}
