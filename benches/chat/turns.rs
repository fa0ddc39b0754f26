//! What the daemon adds to the real omp's turns, and to a hand-over between two.

use std::time::Duration;

use crate::measure::{memory, report};
use crate::support::bot::Bot;

const TURNS: usize = 100;
const HAND_OVERS: usize = 30;

pub fn run() {
    let bot = Bot::start();
    bot.llm.take_orders();
    bot.exchange(".peer hello", "echo: hello");
    bot.exchange("hello", "echo: hello");
    let millis = |sql: &str| {
        bot.query::<i64>(sql).into_iter().map(|span| Duration::from_millis(span as u64)).collect::<Vec<_>>()
    };
    let whole = (0..TURNS).map(|number| {
        bot.phone.wait_until_fetched();
        std::thread::sleep(Duration::from_millis(50));
        let began = std::time::Instant::now();
        bot.exchange(&format!("turn {number}"), "echo: turn");
        began.elapsed()
    });
    let whole: Vec<_> = whole.collect();
    let inside = millis("SELECT ended_at - started_at FROM turns WHERE id > 2 ORDER BY id");
    report(
        "wecrew: added to a warm turn",
        whole.iter().zip(inside).map(|(whole, inside)| whole.saturating_sub(inside)).collect(),
    );
    memory("a guardian", bot.guardians()[0].pid);

    for _ in 0..HAND_OVERS {
        bot.exchange(r#"/agent call hand_over {"to": "peer", "task": "say RESULT: done"}"#, "echo: RESULT: done");
    }
    // A receipt can begin only once its session's own turn has ended.
    let sql = "SELECT receipt.started_at - max(work.ended_at, asked.ended_at) FROM tasks JOIN turns AS work ON work.task = tasks.id
        JOIN turns AS asked ON asked.id = given_in JOIN turns AS receipt ON receipt.cause = json_object('receipt', tasks.id)";
    report("wecrew: from a result to its receipt's turn", millis(sql));
}
