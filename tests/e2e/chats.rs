//! Chats' names, the default chat, and posting to a chat by name.

use std::fs;

use crate::{
    login::bind_as,
    support::{bot::Bot, ilink::LoginStep, sandbox::Agent, wecom::Office},
};

#[test]
fn a_chat_goes_by_its_workspace_until_it_is_named() {
    let mut bot = Bot::start_without_agent();
    fs::create_dir(bot.sandbox.home.join("my.app")).unwrap();
    assert!(bot.phone.ask("/name").contains("现在叫 workspace。"));
    let work = bind_as(&bot, &["--own"], "work");
    assert!(work.ask("/name").contains("现在叫 workspace-2。"));
    bot.phone.ask("/cd ~/my.app");
    assert!(bot.phone.ask("/name").contains("现在叫 my.app"));

    assert!(work.ask("/name Büro 1").contains("叫 Büro 1。"));
    assert!(bot.phone.ask("/name BÜRO 1").contains("已经有聊天在用"));
    assert!(bot.phone.ask(&format!("/name {}", "长".repeat(33))).contains("1 到 32"));
    bot.restart();
    bot.output_of(&["send", "büro 1", "到公司"]);
    work.expect("到公司");
    assert!(work.ask("/name my.app").contains("叫 my.app。"));
    assert!(bot.phone.ask("/chats").contains("▶ my.app-2（你的微信 · default · ~/my.app"));
    assert!(work.ask("/name -").contains("跟随工作目录"));
}

#[test]
fn the_default_chat_gets_what_has_no_chat_and_an_agent_posts_by_name() {
    let bot = Bot::start();
    bot.llm.take_orders();
    let (work, guest) = (bind_as(&bot, &["--own"], "work"), bind_as(&bot, &["客人"], "guest"));
    work.ask("/name 公司");
    guest.ask("/ping");
    assert!(bot.phone.ask("/default 客人").contains("必须是你自己的私聊"));
    assert!(bot.phone.ask("/default 公司").contains("发到 公司"));
    bot.output_of(&["send", "default", "提醒"]);
    work.expect("提醒");
    guest.say("run rm -rf old");
    work.expect("请求批准");

    assert!(bot.phone.ask(r#"call notify {"chat": "公司", "text": "部署好了"}"#).contains("已交给 公司"));
    work.expect("部署好了");
    assert!(bot.phone.ask(r#"call notify {"chat": "家", "text": "x"}"#).contains("没有叫 家 的聊天"));
}

#[test]
fn wecom_hears_once_that_wechat_is_holding_and_keeps_private_things_from_a_group() {
    let mut office = Office::start(Agent::None, "weixin.enabled = true\nweixin.send_cap = 1");
    office.bot.terminate();
    office.resume();
    let Office { owner, bot, wecom } = &office;
    assert_eq!(bot.status_json()["channels"].as_array().unwrap().len(), 1, "with an owner, no QR code waits");
    bot.ilink.script_login([LoginStep::Confirm("owner")]);
    owner.say("/wx bind —own");
    owner.expect_kind("image");
    owner.expect("（你的微信）");
    bot.phone.ask("/name 手机");
    for text in ["一", "二"] {
        bot.output_of(&["send", "手机", text]);
    }
    owner.expect("微信（手机）有消息");
    owner.ask("/ping");
    assert_eq!(owner.times_shown("有消息因条数限制"), 1);

    let group = wecom.group("wrAbC", "lin");
    for command in ["/wx bind", "/default", "/resume", "/projects"] {
        assert!(group.ask(command).contains("私聊"), "{command}");
    }
    owner.ask("/rules deny ssh private-host");
    assert!(!group.ask("/chats").contains("手机") && !group.ask("/rules").contains("private-host"));
}
