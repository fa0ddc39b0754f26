//! One session giving another a task.

use nix::sys::signal::Signal;
use serde_json::json;

use super::{call, hand_over};
use crate::support::{bot::Bot, sandbox::Agent};

#[test]
fn a_result_a_question_silence_and_every_bad_end_come_back_as_turns() {
    let bot = Bot::with(Agent::Omp).config("team.remind_secs = 1\nweixin.send_cap = 50").log_in();
    let gates = bot.llm.take_orders();
    bot.exchange("hello", "echo: hello");
    let own = bot.agents();
    bot.exchange(".api", "已新建");
    bot.order(&hand_over("api", "say RESULT: 200 OK"), "Handed to .api");
    bot.phone.expect("echo: RESULT: 200 OK");
    assert!(bot.expect_notes("A task from .default").contains("NEED"));
    assert_eq!(bot.times_told(".api:\nRESULT"), 0, "the chat hears only its own session");

    bot.exchange("/toponly off", "显示");
    bot.order(&hand_over("api", "say NEED: which port?"), ".api → .default\nNEED: which port?");
    bot.phone.expect("echo: NEED: which port?");
    assert!(bot.phone.ask("/todo").contains("#2 受阻 · .api"));
    bot.order(&hand_over("api", "say RESULT: port 80"), ".default → .api\nsay RESULT: port 80");
    bot.phone.expect("echo: RESULT: port 80");
    assert_eq!(bot.task_states(), ["returned", "returned"], "the answer stays within the task");
    bot.exchange("/toponly on", "不显示");

    bot.order(&hand_over("api", "say QUIET"), "Handed");
    bot.expect_notes("You still owe the result");
    bot.phone.expect("echo: echo:");

    let urgent = |how: &str, task: &str| call("hand_over", json!({"to": "api", "task": task, "urgent": how}));
    bot.order(&hand_over("api", "hold first"), "Handed");
    gates.wait_at("first");
    bot.order(&urgent("steer", "say RESULT: steered"), "Handed");
    bot.wait_until("the words to go in", || bot.query::<i64>("SELECT id FROM turns WHERE state = 'merged'").len() == 1);
    gates.open("first");
    bot.phone.expect("RESULT: steered");
    bot.phone.say(".api hold mine");
    gates.wait_at("mine");
    bot.order(&urgent("interrupt", "say RESULT: at once"), "紧急任务打断");
    bot.phone.expect("echo: RESULT: at once");

    bot.order(&hand_over("api", "hold second"), "Handed");
    gates.wait_at("second");
    bot.order(&hand_over("api", "say RESULT: never"), "busy and will take it next");
    bot.order(&call("hand_over", json!({"to": "api", "withdraw": true})), "Withdrawn");
    bot.expect_notes("(say RESULT: never) was withdrawn");
    bot.rest();

    bot.order(&hand_over("api", "hold third"), "Handed");
    gates.wait_at("third");
    bot.database().execute("UPDATE tasks SET clock_from = 0 WHERE state = 'working'", []).unwrap();
    bot.exchange("/ping", "pong");
    bot.expect_notes("(hold third) timed out");
    bot.rest();

    bot.order(&hand_over("api", "hold fourth"), "Handed");
    gates.wait_at("fourth");
    bot.agents().iter().find(|agent| !own.contains(agent)).unwrap().signal(Signal::SIGKILL);
    bot.expect_notes("(hold fourth) ended when its agent died");
    bot.rest();
    assert_eq!(
        bot.task_states()[2..],
        ["returned", "returned", "returned", "cancelled", "cancelled", "failed", "failed"]
    );
    bot.exchange("/todo", "没有未了结的事");

    bot.order(&call("spawn", json!({"name": "odd", "model": "gpt-0", "task": "say RESULT: done"})), "没有模型 gpt-0");
    bot.phone.expect("echo: RESULT: done");
}

#[test]
fn a_tree_runs_on_one_agent_within_its_levels_and_budget_and_stops_as_a_whole() {
    let config = "agents.max_live = 1\nteam.max_hand_overs = 4\nagents.default = 'codex'";
    let bot = Bot::with(Agent::Codex).config(config).log_in();
    let gates = bot.llm.take_orders();
    bot.exchange(".a", "已新建");
    bot.exchange(".b", "已新建");
    bot.exchange(".d", "已新建");
    let too_deep = hand_over("a", "say never");
    let chain = hand_over("a", &hand_over("b", &hand_over("d", &too_deep)));
    assert!(bot.order(&chain, "at most 3 levels").contains("echo: echo: echo: got: "));

    let steps = json!([{"to": "a", "task": "x"}, {"to": "b", "task": "y"}]);
    bot.order(&call("pipeline", json!({"goal": "talk", "steps": steps, "rounds": 3})), "budget of 4 hand-overs");
    let members: Vec<_> = (0..6).map(|_| json!({"to": "a", "task": "x"})).collect();
    bot.order(&call("ticket", json!({"title": "many", "members": members})), "budget of 4 hand-overs");
    assert_eq!(bot.task_states().len(), 3, "a refused ticket hands over nothing");

    bot.order(&hand_over("a", &hand_over("b", "hold leaf")), "Handed to .a");
    gates.wait_at("leaf");
    assert!(bot.phone.ask("/peers").contains("· .a · 等其他会话"));
    bot.exchange("/stop", "2 个交接的任务也已停止");
    bot.rest();
    assert_eq!(bot.task_states()[3..], ["cancelled", "cancelled"]);
    assert_eq!(
        bot.query::<String>("SELECT state FROM turns ORDER BY id DESC LIMIT 1"),
        ["stopped"],
        "and no receipt follows"
    );

    bot.order(&hand_over("a", &hand_over("default", "my report")), "gets your final message");
    bot.order(&hand_over("a", "say NEED: which port?"), "echo: NEED: which port?");
    bot.exchange(".a say RESULT: port 8080", "echo: RESULT: port 8080");
    assert_eq!(bot.task_states()[5..], ["returned", "returned"], "the person may answer the worker themselves");

    bot.order(&hand_over("a", "say NEED: which host?"), "echo: NEED: which host?");
    bot.rest();
    let old = "INSERT INTO messages (chat, written_at, text) VALUES (2, 0, '.a say RESULT: this one')";
    bot.database().execute(old, []).unwrap();
    bot.exchange("/ping", "pong");
    bot.wait_until("the question", || bot.times_told("等了一个多小时") == 1);
    assert_eq!(bot.task_states()[7..], ["blocked"], "an old answer counts only once it is confirmed");
    bot.exchange(".a /continue", "echo: RESULT: this one");
    assert_eq!(bot.task_states()[7..], ["returned"]);
}
