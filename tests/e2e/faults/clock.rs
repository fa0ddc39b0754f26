//! A wall clock that jumps, by libfaketime. Timers go on as they were, just as when a clock is set or a computer wakes.

use std::{fs, path::PathBuf};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};

use super::{on_both_channels, wait_until_all_is_sent};
use crate::support::{bot::Bot, picture::png, sandbox::Agent, wecom::Office};

fn with_settable_clock(bot: Bot) -> Bot {
    let within = |folder: PathBuf| Some(folder.join("faketime/libfaketimeMT.so.1")).filter(|library| library.exists());
    let library = fs::read_dir("/usr/lib").unwrap().find_map(|entry| within(entry.unwrap().path()));
    let file = bot.sandbox.path("clock");
    set_clock(&bot, 0);
    bot.env("LD_PRELOAD", library.expect("libfaketime is missing; tests/run installs it"))
        .env("FAKETIME_TIMESTAMP_FILE", file)
        .env("FAKETIME_NO_CACHE", "1")
        .env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
        .env("NO_FAKE_STAT", "1")
}

/// To so many minutes ahead of the true time.
fn set_clock(bot: &Bot, minutes: i32) {
    fs::write(bot.sandbox.path("clock.new"), format!("{minutes:+}m")).unwrap();
    fs::rename(bot.sandbox.path("clock.new"), bot.sandbox.path("clock")).unwrap();
}

/// The timer looks at the clock twice a minute, and at once when there is a new schedule.
fn ring(bot: &Bot, words: &str) {
    bot.exchange(&format!("/cron 1秒后 --remind {words}"), &format!("⏰ {words}"));
    wait_until_all_is_sent(bot);
}

#[test]
fn after_a_sleep_both_channels_say_so_and_each_schedule_runs_once_however_the_clock_is_then_set() {
    let bot = with_settable_clock(Bot::with(Agent::None)).config("files.caption_secs = 2\nwecom.heartbeat_secs = 300");
    let Office { owner, bot, wecom } = &on_both_channels(bot);
    bot.exchange("/cron 每61分钟 --remind hourly", "已安排");
    bot.exchange("/cron 30分钟后 --remind single", "已安排");
    bot.exchange("/cron 40分钟后 check the build", "已安排");
    wait_until_all_is_sent(bot);
    let rung = || ["⏰ hourly", "⏰ single"].map(|words| bot.times_told(words));

    let daemon = Pid::from_raw(bot.pid());
    kill(daemon, Signal::SIGSTOP).unwrap();
    set_clock(bot, 330);
    wecom.cut();
    kill(daemon, Signal::SIGCONT).unwrap();
    owner.expect("之间不在线");
    ring(bot, "awake");
    assert_eq!((rung(), bot.times_told("之间不在线")), ([1, 1], 1));
    assert_eq!(["⏰ single（原定", "现在补上吗"].map(|words| bot.times_told(words)), [1, 1]);

    // It must not wait for its caption until the clock has caught up.
    bot.phone.photo(&png());
    bot.phone.expect("收到图片");
    set_clock(bot, 0);
    bot.phone.expect("没有找到 omp");
    ring(bot, "back");
    set_clock(bot, 330);
    ring(bot, "ahead");
    assert_eq!(rung(), [1, 1]);
    set_clock(bot, 390);
    ring(bot, "later");
    assert_eq!(rung(), [2, 1]);
}
