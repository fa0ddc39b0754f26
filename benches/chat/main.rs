//! Times the daemon beside a bot on wechatbot-sdk, against one WeChat simulator: `cargo bench --bench chat`.
//!
//! After `--`, any of `daemon`, `turns`, `direct` and `crowd` runs only those parts.

mod crowd;
mod direct;
mod measure;
mod sdk;
#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/e2e/support/mod.rs"]
mod support;
mod turns;

use std::time::{Duration, Instant};

use measure::{burst, memory, report, round_trip, round_trips};
use support::bot::Bot;
use support::ilink::{Endpoint, Phone};
use support::sandbox::Agent;

const STARTS: usize = 20;
const BURSTS: usize = 5;
const SILENCES: usize = 5;
/// Until what a start sets off has died down.
const SETTLING: Duration = Duration::from_secs(8);
const POLL_CYCLE: Duration = Duration::from_secs(36);

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts: [(&str, fn()); 4] =
        [("daemon", daemon), ("turns", turns::run), ("direct", direct::run), ("crowd", crowd::run)];
    parts
        .into_iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|it| it == name))
        .for_each(|(_, run)| run());
}

fn daemon() {
    let mut bot = Bot::with(Agent::None).log_in();
    let starts = (0..STARTS).map(|_| restart(&mut bot)).collect();
    compare("wecrew", starts, bot.pid(), &bot.phone);
    report("wecrew: /ping after a silence", (0..SILENCES).map(|_| round_trip(&bot.phone, "/ping", SETTLING)).collect());
    let idle = measure::idle_cpu(bot.pid());
    println!("wecrew: CPU while idle: {idle:.2?} in {:?}", measure::IDLE_SPAN);

    let began = Instant::now();
    bot.phone.ask("有哪些会话");
    println!("wecrew: the first plain words: {:.2?}", began.elapsed());
    report("wecrew: plain words", round_trips(&bot.phone, "有哪些会话"));
    bot.phone.file("a.txt", "年终奖的总额是九万七千元。".repeat(500).as_bytes());
    bot.phone.expect("已保存");
    bot.exchange("/find 年终奖", "九万七千");
    std::thread::sleep(SETTLING);
    memory("wecrew: with jieba and the index, at rest", bot.pid());
    round_trips(&bot.phone, "有哪些会话");
    round_trips(&bot.phone, "/find 年终奖");
    memory("wecrew: with jieba and the index, in use", bot.pid());
    bot.terminate();

    // With sends to spare wecrew merges no replies, and the SDK bot never does.
    bot.ilink.behave(|server| server.send_cap = 100_000);
    bot = bot.config("weixin.send_cap = 100000");
    bot.resume();
    report("wecrew: burst of 1,000, a send for each reply", (0..BURSTS).map(|_| burst(&bot.phone)).collect());
    bot.terminate();

    let (mut yardstick, phone) = (None, bot.ilink.bind("yardstick"));
    let start = |_| {
        yardstick = None;
        until_first_poll(&mut bot, |bot| yardstick = Some(sdk::EchoBot::start(&phone, &bot.sandbox)))
    };
    let starts = (0..STARTS).map(start).collect();
    compare("SDK bot", starts, yardstick.as_ref().unwrap().pid(), &phone);
}

fn compare(who: &str, starts: Vec<Duration>, pid: i32, phone: &Phone) {
    report(&format!("{who}: start to first poll"), starts);
    // The simulator holds a poll for less than this, so the code for polling counts.
    std::thread::sleep(POLL_CYCLE);
    memory(&format!("{who}: idle"), pid);
    report(&format!("{who}: /ping"), round_trips(phone, "/ping"));
    report(&format!("{who}: burst of 1,000"), (0..BURSTS).map(|_| burst(phone)).collect());
}

fn restart(bot: &mut Bot) -> Duration {
    bot.terminate();
    until_first_poll(bot, Bot::launch)
}

fn until_first_poll(bot: &mut Bot, start: impl FnOnce(&mut Bot)) -> Duration {
    let (polls, began) = (bot.ilink.calls(Endpoint::GetUpdates), Instant::now());
    start(bot);
    bot.ilink.wait_for_calls(Endpoint::GetUpdates, polls + 1);
    began.elapsed()
}
