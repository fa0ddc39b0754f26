//! Guests: binding them from the chat, their budget and their rights. `confinement` has what their agents can reach.

use std::{fs, os::unix::fs::symlink, path::Path};

use crate::{
    login::bind_as,
    support::{
        bot::Bot,
        ilink::{Kind, LoginStep},
        sandbox::Agent,
    },
};

#[test]
fn neither_an_approval_nor_a_tool_takes_a_guest_beyond_their_own() {
    let bot = Bot::start();
    bot.llm.take_orders();
    let owner = &bot.sandbox.home;
    fs::write(owner.join("diary.txt"), "the owner's secret").unwrap();
    bot.phone.ask("你好");
    let guest = bind_as(&bot, &["客人"], "guest");
    assert_eq!(guest.ask("hello"), "echo: hello", "and no footer");
    symlink(owner.join("diary.txt"), Path::new(&guest.ask("/pwd")).join("link.txt")).unwrap();

    // The owner's word lets a call run, and lifts no confinement.
    guest.say(&format!("run cat {}/state/config.toml", owner.display()));
    let menu = bot.phone.expect("请求批准").text;
    assert!(menu.contains("客人"), "{menu}");
    bot.phone.say("1");
    guest.expect("No such file");

    let outside = format!(r#"call send_file {{"path": "{}/diary.txt"}}"#, owner.display());
    for order in
        [&outside, r#"call send_file {"path": "link.txt"}"#, r#"call notify {"chat": "wechat", "text": "boo"}"#]
    {
        assert!(guest.ask(order).starts_with("got:"));
    }
    assert!(guest.bubbles().iter().all(|bubble| bubble.kind == Kind::Text && !bubble.text.contains("owner's secret")));
    assert!(!bot.phone.texts().concat().contains("boo"));
}

#[test]
fn a_guest_has_a_budget_by_default_and_none_of_the_owners_commands() {
    let bot = Bot::with(Agent::Omp).config("guests.daily_usd = 0.0001").log_in();
    let guest = bind_as(&bot, &[], "guest");
    for command in ["/cd /", "/install ocr", "/rules", "/reload", "/wx", "/wx bind", "/name x", "/default", "/resume"] {
        assert!(guest.ask(command).contains("主人"), "{command}");
    }
    assert_eq!(guest.ask("/chats").lines().count(), 2);
    guest.say("one");
    guest.expect("预算");
    assert!(guest.ask("two").contains("预算") && guest.ask("/compact").contains("预算"));
    assert!(bot.phone.ask("three").starts_with("echo: three"));
    assert_eq!(bot.llm.requests().len(), 2);
}

#[test]
fn the_owner_binds_and_unbinds_from_the_chat_and_history_is_kept() {
    let mut bot = Bot::start_without_agent();
    bot.ilink.script_login([LoginStep::Expired]);
    bot.phone.say("/wx bind 小王");
    let codes = [(); 2].map(|()| bot.phone.expect_media(Kind::Image).bytes);
    assert!(codes[0].starts_with(b"\x89PNG") && codes[0] != codes[1]);
    bot.ilink.script_login([LoginStep::NeedDigits("246810"), LoginStep::Confirm("guest")]);
    bot.phone.expect("/wx code");
    bot.phone.say("/wx code ２４６８１０");
    bot.phone.expect("新绑定的聊天叫 小王（访客）");

    let guest = bot.ilink.phone("guest");
    guest.ask("/session new 作业");
    assert!(bot.phone.ask("/wx").contains("小王（访客 · 已连接 · 今天 $0"));
    assert!(bot.phone.ask("/wx unbind wechat").contains("不能在这个微信里解绑它自己"));
    assert!(bot.phone.ask("/wx unbind").contains("已解绑 小王"));
    bot.restart();
    assert!(bot.output_of(&["wx", "list"]).contains("小王（访客 · 已解绑"));
    assert_eq!(bot.status_json()["channels"].as_array().unwrap().len(), 1);
    assert!(bind_as(&bot, &[], "guest").ask("/sessions").contains("作业"));
}
