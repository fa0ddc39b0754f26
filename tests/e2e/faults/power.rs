//! A power cut takes whatever has not been synced, so these tests watch the order of the daemon's system calls.

use std::fs;

use crate::support::{
    bot::Bot,
    ilink::{Endpoint, text_item},
    sandbox::find_program,
};

/// Starts the daemon again under strace, which does `injection` to each of its syncs.
fn traced(mut bot: Bot, injection: &str) -> Bot {
    bot.terminate();
    let (strace, output) = (find_program("strace"), bot.sandbox.path("calls"));
    let (polls, injection) = (bot.ilink.calls(Endpoint::GetUpdates), format!("--inject=fdatasync:{injection}"));
    let options = ["-Dfy", "-bexecve", "-s5000", "--trace=pwrite64,write,writev,sendto,fdatasync", &injection];
    bot.launch_under(&[&[strace.to_str().unwrap(), "-o", output.to_str().unwrap()], &options[..]].concat());
    bot.ilink.wait_for_calls(Endpoint::GetUpdates, polls + 1);
    bot
}

/// The lines of strace's output.
struct Calls(Vec<String>);

impl Calls {
    fn of(bot: &Bot) -> Calls {
        Calls(fs::read_to_string(bot.sandbox.path("calls")).unwrap().lines().map(str::to_owned).collect())
    }

    /// Returns the number of the first line, from `start` on, that has all these words.
    #[track_caller]
    fn find(&self, start: usize, words: &[&str]) -> usize {
        let found = self.0[start..].iter().position(|line| words.iter().all(|word| line.contains(word)));
        start + found.unwrap_or_else(|| panic!("no call from line {start} on has {words:?}"))
    }

    /// Returns the number of the line in which the first sync of the log that began after that line has ended.
    #[track_caller]
    fn synced(&self, written: usize) -> usize {
        self.find(self.find(written, &["fdatasync(", "wecrew.db-wal"]), &["fdatasync", "= 0"])
    }
}

#[test]
fn a_message_is_on_the_disk_before_it_is_acknowledged_and_a_turn_before_its_agent_hears_of_it() {
    // The disk is slow, so that whatever does not wait for it gets ahead.
    let bot = traced(Bot::start(), "delay_enter=300ms");
    let gates = bot.llm.take_orders();
    bot.phone.say("hold quince");
    gates.wait_at("quince");
    bot.exchange("/now medlar", "已插进");
    gates.open("quince");
    bot.phone.expect("echo: medlar");

    let calls = Calls::of(&bot);
    let stored = calls.find(0, &["pwrite64(", "wecrew.db-wal", "hold quince"]);
    assert!(calls.synced(stored) < calls.find(stored, &["POST /ilink/bot/getupdates"]));
    for (words, state) in [("hold quince", "running"), ("medlar", "merged")] {
        let begun = calls.find(stored, &["pwrite64(", "wecrew.db-wal", words, state]);
        assert!(calls.synced(begun) < calls.find(stored, &["write(", "<pipe:", words]), "{words}");
    }
}

#[test]
fn a_burst_shares_its_syncs() {
    let bot = traced(Bot::start_without_agent(), "delay_enter=1ms");
    bot.phone.send_batch((0..50).map(|_| bot.phone.compose(text_item("/ping"))));
    bot.wait_until("the replies", || bot.times_told("pong") == 50);
    let syncs = Calls::of(&bot).0.iter().filter(|line| line.contains("fdatasync(")).count();
    assert!((2..=4).contains(&syncs), "{syncs}");
}

#[test]
fn a_sync_that_fails_is_tried_again() {
    let bot = traced(Bot::start_without_agent(), "error=EIO:when=1");
    bot.exchange("/ping", "pong");
    let calls = Calls::of(&bot);
    assert!(calls.synced(calls.find(0, &["fdatasync", "EIO"])) < calls.find(0, &["POST /ilink/bot/getupdates"]));
}
