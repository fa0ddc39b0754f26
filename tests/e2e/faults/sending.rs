//! Sends that WeChat's server does not confirm.

use std::{fs, time::Duration};

use super::wait_until_all_is_sent;
use crate::support::{
    bot::Bot,
    ilink::{Acceptance, Endpoint, Fault, Kind},
    wait::Gate,
};

const IN_DOUBT: &str = "可能没送到";

/// Has the server take sends without an id and show nothing, until one delivery is in doubt.
pub fn lose_one(bot: &Bot, cause: impl FnOnce()) {
    bot.ilink.behave(|server| server.acceptance = Acceptance::DroppedWithoutId);
    cause();
    bot.expect_status("/chats/0/unconfirmed", 1);
    bot.ilink.behave(|server| server.acceptance = Acceptance::WithId);
}

#[test]
fn a_reply_outlasts_three_seconds_of_each_kind_of_broken_answer() {
    let bot = Bot::start_without_agent();
    for fault in [Fault::WebPage, Fault::CutJson, Fault::Dropped] {
        bot.ilink.fail_for(Endpoint::SendMessage, fault, Duration::from_secs(3));
        assert!(bot.phone.ask("/ping").starts_with("pong"));
        wait_until_all_is_sent(&bot);
    }
    assert!(bot.phone.ask("/pending").starts_with("没有暂存"));
    assert_eq!(bot.times_told("pong"), 3);
}

#[test]
fn writing_to_a_silent_bot_uses_up_no_tries_and_leaves_no_stale_list() {
    let bot = Bot::start_without_agent();
    bot.ilink.fail(Endpoint::SendMessage, vec![Fault::WebPage; 6]);
    bot.phone.say("/ping");
    for tries in 1..=6 {
        bot.ilink.wait_for_calls(Endpoint::SendMessage, tries);
        bot.phone.say("/pending");
    }
    bot.wait_until("the reply", || bot.phone.texts().iter().any(|text| text.starts_with("pong")));
    bot.exchange("/id", "聊天名");
    assert_eq!((bot.times_told("暂存"), bot.times_told(IN_DOUBT)), (1, 0));
}

#[test]
fn the_repeats_come_to_an_end_and_the_next_reply_tells_of_the_doubt_once() {
    let mut bot = Bot::start_without_agent();
    let gate = Gate::default();
    bot.ilink.fail(Endpoint::SendMessage, [Fault::Held(gate.clone()), Fault::Dropped]);
    bot.phone.say("/id");
    bot.ilink.wait_for_calls(Endpoint::SendMessage, 1);
    // The waits between the tries come to over a minute, so this skips to the last try.
    bot.kill();
    bot.database().execute("UPDATE sends SET doubts = 4", []).unwrap();
    bot.resume();
    bot.expect_status("/chats/0/unconfirmed", 1);
    assert_eq!((bot.ilink.calls(Endpoint::SendMessage), bot.phone.texts().len()), (2, 0));

    let reply = bot.phone.ask("/ping");
    assert!(reply.starts_with("pong") && reply.contains("有 1 条消息可能没送到"), "{reply}");
    assert!(!bot.phone.ask("/ping").contains(IN_DOUBT));
    let pending = bot.phone.ask("/pending");
    assert!(pending.starts_with("未确认 1 条（不知道有没有送到）") && pending.contains("聊天名"), "{pending}");
    assert!(bot.phone.ask("/pending retry").starts_with("聊天名"));
}

#[test]
fn a_lost_approval_is_put_again_to_one_who_writes_and_to_one_who_waits() {
    let mut bot = Bot::start();
    bot.llm.take_orders();
    ["a", "b"].iter().for_each(|name| fs::write(bot.workspace.join(name), "").unwrap());
    lose_one(&bot, || _ = bot.phone.say("run rm -rf a"));
    bot.exchange("/ping", "rm -rf a");
    bot.exchange("1", "got: ");
    wait_until_all_is_sent(&bot);

    lose_one(&bot, || _ = bot.phone.say("run rm -rf b"));
    bot.phone.expect("rm -rf b");
    bot.exchange("1", "got: ");
    assert!(!bot.workspace.join("a").exists() && !bot.workspace.join("b").exists());
    wait_until_all_is_sent(&bot);
    bot.restart();
    assert!(bot.phone.ask("/pending").starts_with("没有暂存"));
    assert_eq!((bot.times_told("请求批准"), bot.times_told(IN_DOUBT)), (2, 0));
}

#[test]
fn a_refusal_is_put_to_the_test_once_an_hour_has_passed() {
    let mut bot = Bot::start_without_agent();
    let let_an_hour_pass = |bot: &mut Bot| {
        bot.terminate();
        bot.database().execute("UPDATE chats SET retry_at = retry_at - 66 * 60 * 1000", []).unwrap();
        bot.resume();
    };
    let be_refused = |bot: &Bot, text: &str| {
        bot.ilink.fail(Endpoint::SendMessage, [Fault::Ret(-2)]);
        bot.push(text);
        bot.expect_status("/chats/0/sends_left", 0);
    };
    bot.phone.ask("/ping");
    be_refused(&bot, "一小时后到");
    let_an_hour_pass(&mut bot);
    assert_eq!(bot.phone.receive().text, "一小时后到");

    be_refused(&bot, "等你说话才到");
    bot.ilink.fail(Endpoint::SendMessage, [Fault::Ret(-2)]);
    let_an_hour_pass(&mut bot);
    bot.wait_until("the second refusal", || bot.query::<i64>("SELECT id FROM chats WHERE retry_at").is_empty());
    let_an_hour_pass(&mut bot);
    bot.expect_status("/chats/0/sends_left", 0);
    assert_eq!(bot.ilink.calls(Endpoint::SendMessage), 5);
    bot.exchange("/more", "等你说话才到");
}

#[test]
fn a_file_keeps_its_copies_until_it_has_arrived_and_one_for_a_week_after() {
    let mut bot = Bot::start();
    bot.llm.take_orders();
    bot.exchange("hello", "echo: hello");
    let (folder, _) = bot.outbox_folders();
    let (original, sent) = (bot.workspace.join(&folder).join("报告.txt"), bot.home.join("spool/sent"));
    wait_until_all_is_sent(&bot);
    bot.ilink.behave(|server| server.acceptance = Acceptance::DroppedWithoutId);
    bot.phone.say(&format!("run mkdir -p {folder}; echo 内容 >{folder}/报告.txt"));
    bot.expect_status("/chats/0/unconfirmed", 2);
    bot.ilink.behave(|server| server.acceptance = Acceptance::WithId);
    bot.exchange("/ping", "有 2 条消息可能没送到");
    wait_until_all_is_sent(&bot);
    assert!(original.exists());

    // A month passes, in which the workspace loses its copy too.
    bot.terminate();
    let content = fs::read(&original).unwrap();
    fs::remove_file(&original).unwrap();
    bot.database().execute("UPDATE deliveries SET sent_at = 1, created_at = 1, doubted_at = 1", []).unwrap();
    for copy in fs::read_dir(bot.home.join("spool")).unwrap() {
        fs::File::open(copy.unwrap().path()).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    let today = jiff::Timestamp::now().in_tz("Asia/Shanghai").unwrap().date();
    let days_ago = |days: i64| sent.join((today - jiff::Span::new().days(days)).to_string());
    [5, 9].into_iter().for_each(|days| fs::create_dir_all(days_ago(days).join("1")).unwrap());
    bot.resume();
    bot.expect_status("/chats/0/unconfirmed", 1);
    bot.wait_until("the janitor", || !days_ago(9).exists());
    fs::remove_dir_all(days_ago(5)).expect("what was sent this week is kept");

    bot.exchange("/pending", "报告.txt");
    bot.phone.say("/pending retry");
    assert_eq!(bot.phone.expect_media(Kind::File).bytes, content);
    bot.phone.expect("已安排重发 1 条");
    let only_entry = |folder: std::path::PathBuf| fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    assert_eq!(fs::read(only_entry(only_entry(sent)).join("报告.txt")).unwrap(), content);
}
