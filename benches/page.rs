//! Times the web page in Chromium over a long history: `cargo bench --bench page`.

#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/e2e/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use support::bot::Bot;

const MESSAGES: usize = 100_000;
const RUNS: usize = 11;
const ANSWER: &str = "原因在 `src/auth.ts`：两个请求同时刷新令牌，后一个会让前一个**立刻失效**。\n\n- 共用一次刷新\n- 失败后重试\n\n\
                      ```ts\npending ??= renew(token).finally(() => (pending = null));\nreturn await pending;\n```";

/// The page's clock in the frame after the one in which messages are first there.
const UNTIL_PAINTED: &str = "new Promise((done) => (function look() {
    requestAnimationFrame(document.querySelector('.line') ? () => done(performance.now()) : look);
})())";

fn main() -> anyhow::Result<()> {
    let mut bot = Bot::start_without_agent();
    bot.terminate();
    write_history(&bot)?;
    bot.resume();
    let (http, mut page) = (bot.http(), bot.browser());
    page.open(&bot.output_of(&["web"]));
    let millis = |value: Value| Duration::from_secs_f64(value.as_f64().expect("a time") / 1000.0);
    for (what, place) in [("the newest messages", "s/1/c2".into()), ("the middle", format!("s/1/c2/{}", MESSAGES / 2))]
    {
        report(&format!("load the page at {what}"), || {
            page.open(&format!("{}/?{}#/{place}", http.site, fastrand::u64(..)));
            millis(page.evaluate(UNTIL_PAINTED))
        });
        report(&format!("go to {what} in the open page"), || {
            page.open(&format!("{}/?{}#/tasks", http.site, fastrand::u64(..)));
            page.see(".empty", "");
            let go = format!(
                "location.hash = '/{place}'; const began = performance.now(); return await {UNTIL_PAINTED} - began"
            );
            millis(page.evaluate(&format!("(async () => {{ {go} }})()")))
        });
    }
    drop(page);
    for path in ["crew", "sessions/1", "sessions/1/talks/c2", "search?q=令", "search?q=没有这个词"] {
        report(&format!("GET {path}"), || {
            let began = Instant::now();
            assert_eq!(http.get(&format!("/api/page/{path}")).status, 200);
            began.elapsed()
        });
    }
    Ok(())
}

/// One talk, in which each turn is a request and an answer.
fn write_history(bot: &Bot) -> anyhow::Result<()> {
    let mut database = rusqlite::Connection::open(bot.home.join("wecrew.db"))?;
    let writing = database.transaction()?;
    writing.execute("INSERT INTO conversations (id, session, workspace, created_at) VALUES (9, 1, '/', 0)", [])?;
    let mut begin = writing.prepare(
        "INSERT INTO turns (session, conversation, person, reply_to, cause, request, state, created_at, started_at)
         VALUES (1, 9, 1, 2, '\"message\"', ?1, 'done', ?2, ?2)",
    )?;
    let mut end = writing.prepare("UPDATE turns SET work = ?, ended_at = started_at + 9000 WHERE id = ?")?;
    let work = json!({"answers": [ANSWER], "remark": null, "spent": []}).to_string();
    for number in 0..MESSAGES as i64 / 2 {
        let request = json!({"text": format!("第 {number} 个问题：登录为什么会掉线？"), "quoted": null}).to_string();
        end.execute((&work, begin.insert((request, 1_700_000_000_000 + number * 600_000))?))?;
    }
    drop((begin, end));
    Ok(writing.commit()?)
}

fn report(what: &str, run: impl FnMut() -> Duration) {
    let mut times: Vec<Duration> = std::iter::repeat_with(run).take(RUNS).collect();
    times.sort();
    println!(
        "{what}: least {:.1?}, median {:.1?}, most {:.1?} (n = {RUNS})",
        times[0],
        times[RUNS / 2],
        times[RUNS - 1]
    );
}
