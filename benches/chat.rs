//! Times the daemon against the iLink simulator: `cargo bench --bench chat`.

#[expect(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/e2e/support/mod.rs"]
mod support;

use std::fs;
use std::time::{Duration, Instant};

use support::bot::Bot;
use support::ilink::Endpoint;

const STARTS: usize = 20;
const MESSAGES: usize = 500;

fn main() {
    let mut bot = Bot::start_without_agent();
    report("start to first poll", (0..STARTS).map(|_| restart(&mut bot)).collect());
    std::thread::sleep(Duration::from_secs(2));
    memory("idle", &bot);
    report("/ping", (0..MESSAGES).map(|_| round_trip(&bot, "/ping")).collect());
    report("first plain words", vec![round_trip(&bot, "有哪些会话")]);
    report("plain words", (0..MESSAGES).map(|_| round_trip(&bot, "有哪些会话")).collect());
    memory("after plain words", &bot);
}

fn restart(bot: &mut Bot) -> Duration {
    bot.terminate();
    let (polls, began) = (bot.ilink.calls(Endpoint::GetUpdates), Instant::now());
    bot.launch();
    bot.ilink.wait_for_calls(Endpoint::GetUpdates, polls + 1);
    began.elapsed()
}

/// From the server's having the message to its having the reply.
fn round_trip(bot: &Bot, text: &str) -> Duration {
    bot.phone.wait_until_fetched();
    let began = Instant::now();
    let reply = bot.phone.ask(text);
    let took = began.elapsed();
    assert!(reply.contains("0 token"), "{reply}");
    took
}

fn report(what: &str, mut times: Vec<Duration>) {
    times.sort();
    let at = |percent: usize| times[(times.len() - 1) * percent / 100];
    println!("{what}: p50 {:.2?}, p95 {:.2?} (n = {})", at(50), at(95), times.len());
}

fn memory(when: &str, bot: &Bot) {
    let status = fs::read_to_string(format!("/proc/{}/status", bot.pid())).unwrap();
    let mebibytes = |field: &str| {
        let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        line.split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1024.0
    };
    println!(
        "memory {when}: {:.1} MiB resident, {:.1} MiB of it anonymous",
        mebibytes("VmRSS:"),
        mebibytes("RssAnon:")
    );
}
