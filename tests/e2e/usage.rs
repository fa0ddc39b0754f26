//! Usage, budgets, and taking a conversation elsewhere.

use std::io::{Cursor, Read};
use std::process::Stdio;

use crate::support::{bot::Bot, ilink::Kind, sandbox::Agent};

fn turn(bot: &Bot, text: &str) {
    bot.phone.say(text);
    bot.phone.expect(&format!("echo: {text}"));
}

#[track_caller]
fn expect_lines(reply: &str, lines: &[&str]) {
    for line in lines {
        assert!(reply.contains(line), "{line:?} is not in\n{reply}");
    }
}

#[test]
fn usage_is_by_session_model_and_project_with_work_by_hand_counted_once() {
    let bot = Bot::with(Agent::Omp).config("footer.cny_rate = 0").log_in();
    turn(&bot, "one");
    turn(&bot, "two");
    bot.phone.ask("/session new 周报");
    bot.phone.ask("/model mock-2");
    turn(&bot, "three");
    let ours = ["480 token · $0.000432", "1. default · 320 token", "2. 周报 · 160 token", "2. mock/mock-2 · 160 token"];
    expect_lines(&bot.phone.ask("/usage"), &ours);
    expect_lines(&bot.phone.ask("/usage yesterday"), &["没有用量"]);
    expect_lines(&bot.phone.ask("/usage 2026-02-30"), &["用法"]);

    let desk = bot.sandbox.home.join("my-desk");
    std::fs::create_dir(&desk).unwrap();
    let by_hand =
        bot.sandbox.command("omp").args(["-p", "by hand"]).current_dir(&desk).stdin(Stdio::null()).output().unwrap();
    assert!(by_hand.status.success(), "{by_hand:?}");
    let today = jiff::Timestamp::now().in_tz("Asia/Shanghai").unwrap().date();
    for period in ["week", "month", &today.to_string()] {
        expect_lines(
            &bot.phone.ask(&format!("/usage {period}")),
            &["640 token · $0.000576", "（电脑上手动使用） · 160 token"],
        );
    }
    expect_lines(&bot.phone.ask("/stats"), &["1. ~/workspace · 480 token", "2. ~/my-desk · 160 token"]);
    expect_lines(&bot.phone.ask("/cost"), &["今天：640 token", "昨天：0 token", "会话 周报 累计：160 token"]);

    // omp's statistics now hold our turn too, and it must count once.
    bot.exchange("/resume", "my-desk");
    bot.exchange("1", "已接上");
    turn(&bot, "by phone");
    expect_lines(&bot.phone.ask("/usage"), &["800 token", "（电脑上手动使用） · 160 token"]);
}

#[test]
fn a_daily_budget_warns_and_then_holds_new_turns() {
    let bot = Bot::with(Agent::Omp).config("budget.daily_usd = 0.00035").log_in();
    turn(&bot, "one");
    turn(&bot, "two");
    bot.phone.expect("提醒：今天已用 $0.000288");
    turn(&bot, "three");
    bot.phone.expect("今天的预算已用完");
    expect_lines(&bot.phone.ask("four"), &["今天的预算已用完", "你的消息已保留"]);
    expect_lines(&bot.phone.ask("/usage"), &["今日预算：已用 $0.000432"]);
    assert_eq!(bot.llm.requests().len(), 3);
}

#[test]
fn a_conversation_is_shared_as_a_file_and_joined_from_a_terminal() {
    let bot = Bot::start();
    expect_lines(&bot.phone.ask("/share"), &["还没有内容"]);
    turn(&bot, "暗号是菠萝");
    bot.phone.say("/share");
    let (file, mut xml) = (bot.phone.expect_media(Kind::File), String::new());
    let mut parts = zip::ZipArchive::new(Cursor::new(file.bytes)).unwrap();
    parts.by_name("word/document.xml").unwrap().read_to_string(&mut xml).unwrap();
    assert!(file.text.ends_with(".docx") && xml.contains("echo: 暗号是菠萝"), "{xml}");
    bot.phone.expect("没有上传");
    assert_eq!(bot.llm.shares(), 0);

    expect_lines(&bot.phone.ask("/share public"), &[&format!("{}/share/", bot.llm.url())]);
    assert_eq!(bot.llm.shares(), 1);

    let reply = bot.phone.ask("/collab");
    let command = reply.lines().find(|line| line.starts_with("cd ")).unwrap();
    bot.expect_status("/sessions/0/state", "stopped");
    let joined = bot
        .sandbox
        .command("sh")
        .args(["-c", &format!("{command} -p 在电脑上说的")])
        .stdin(Stdio::null())
        .output()
        .unwrap();
    assert!(joined.status.success(), "{joined:?}");
    turn(&bot, "回到手机");
    assert_eq!(bot.llm.expect("回到手机").user_texts, ["暗号是菠萝", "在电脑上说的", "回到手机"]);
}
