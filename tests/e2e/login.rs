//! Signing in to WeChat, signing in again, and binding further accounts.

use std::fs;

use serde_json::json;

use crate::support::{
    bot::{Bot, OWNER, Ran},
    ilink::{Endpoint, Fault, LoginStep, Phone, Stale},
    sandbox::Agent,
};

fn at_the_qr_code() -> Bot {
    let mut bot = Bot::with(Agent::None);
    bot.launch();
    bot.expect_output("https://scan.example.test/qr-0");
    bot
}

/// Runs `wecrew wx bind` while its QR code meets these steps.
fn bind<const N: usize>(bot: &Bot, arguments: &[&str], steps: [LoginStep; N]) -> Ran {
    bot.ilink.script_login(steps);
    bot.cli(&[&["wx", "bind"], arguments].concat(), "")
}

pub fn bind_as(bot: &Bot, arguments: &[&str], person: &'static str) -> Phone {
    let ran = bind(bot, arguments, [LoginStep::Confirm(person)]);
    assert!(ran.code == Some(0) && ran.stdout.contains("https://scan.example.test/"), "{ran:?}");
    bot.ilink.phone(person)
}

#[test]
fn a_scan_connects_and_the_login_outlives_a_restart() {
    let mut bot = at_the_qr_code();
    for words in ["█", "先给机器人发一条消息", "断开这个微信上已连接的其他", "VPN"] {
        bot.expect_output(words);
    }
    bot.expect_status("/channels/0/state", "waiting_for_scan");
    bot.expect_status("/channels/0/qr_url", "https://scan.example.test/qr-0");

    bot.ilink.script_login([LoginStep::Wait, LoginStep::Scanned]);
    bot.expect_output("已扫码，请在手机上确认");
    bot.ilink.scan(OWNER);
    bot.expect_output("微信已连接（owner@im.wechat）");
    assert_eq!(bot.phone.ask("/ping"), "pong\n\n— 本地回复 · 0 token");

    bot.restart();
    bot.phone.say("/id");
    bot.phone.expect("聊天名：workspace\nid：owner@im.wechat");
    let calls = [Endpoint::QrCode, Endpoint::NotifyStart, Endpoint::NotifyStop].map(|call| bot.ilink.calls(call));
    assert_eq!(calls, [1, 2, 1]);
}

#[test]
fn an_expired_code_is_replaced_and_a_redirect_is_followed() {
    let bot = at_the_qr_code();
    bot.ilink.script_login([LoginStep::Expired]);
    bot.expect_output("二维码已过期");
    bot.expect_output("https://scan.example.test/qr-1");
    bot.ilink.script_login([LoginStep::Redirect, LoginStep::Confirm(OWNER)]);
    assert_ne!(bot.phone.credentials().base_url, bot.ilink.base_url());
    bot.phone.say("/ping");
    bot.phone.expect("pong");
}

#[test]
fn a_pairing_code_is_taken_from_the_terminal_or_the_command_line() {
    let bot = at_the_qr_code();
    assert!(bot.cli(&["wx", "code", "1"], "").stderr.contains("没有在等配对码"));
    bot.ilink.script_login([LoginStep::NeedDigits("4821"), LoginStep::Confirm(OWNER)]);
    bot.expect_output("请输入手机上显示的配对码");
    bot.type_line("1111");
    bot.expect_output("配对码不对");
    bot.expect_status("/channels/0/state", "waiting_for_code");
    bot.output_of(&["wx", "code", "４８２１"]);
    bot.phone.say("/ping");
    bot.phone.expect("pong");
}

#[test]
fn a_blocked_pairing_code_brings_a_new_qr_code() {
    let bot = at_the_qr_code();
    bot.ilink.script_login([LoginStep::Blocked, LoginStep::ConfirmedButNeedDigits("77"), LoginStep::Confirm(OWNER)]);
    bot.expect_output("错误次数太多");
    bot.expect_output("请输入手机上显示的配对码");
    bot.type_line("77");
    bot.expect_output("微信已连接");
    assert_eq!(bot.ilink.calls(Endpoint::QrCode), 2);
}

#[test]
fn a_server_that_gives_no_code_is_reported_and_asked_again() {
    let bot = Bot::with(Agent::None);
    bot.ilink.fail(Endpoint::QrCode, [Fault::Http(502)]);
    let bot = bot.log_in();
    bot.expect_output("无法从微信获取二维码（HTTP 502");
    bot.expect_status("/channels/0/state", "connected");
}

#[test]
fn a_dead_token_brings_a_fresh_code_that_only_the_same_person_may_scan() {
    let mut bot = Bot::start_without_agent();
    bot.phone.ask("/session new 周报 每周汇总");
    let old = bot.phone.credentials();
    bot.phone.expire_token(Stale::InRet);
    bot.expect_output("微信登录已失效。请用原来的微信（owner@im.wechat）");
    bot.expect_status("/channels/0/state", "expired");
    let status = bot.output_of(&["status"]);
    assert!(status.contains("登录已失效") && status.contains("https://scan.example.test/qr-1"), "{status}");
    bot.push("失效期间的消息");

    let stranger = bot.ilink.scan("stranger");
    bot.expect_output("已拒绝：扫码的不是原来的微信");
    stranger.say("/ping");
    bot.terminate();
    bot.launch();
    bot.ilink.scan(OWNER);
    assert_ne!(bot.phone.credentials().bot_id, old.bot_id);

    bot.phone.say("/sessions");
    bot.phone.expect("失效期间的消息");
    bot.phone.expect("▶ 周报（当前） · 每周汇总");
    assert_eq!(bot.phone.refused(), 0, "a new bot may send nothing until it is written to");
    assert_eq!(stranger.bubbles(), []);
    assert_eq!(bot.status_json()["channels"].as_array().unwrap().len(), 1);
}

#[test]
fn a_login_that_the_server_still_knows_is_kept() {
    let bot = Bot::start_without_agent();
    bot.phone.expire_token(Stale::InErrcode);
    bot.ilink.script_login([LoginStep::AlreadyBound]);
    bot.expect_output("微信登录已恢复");
    bot.phone.say("/ping");
    bot.phone.expect("pong");
    assert_eq!(bot.phone.credentials().bot_id, "b1@im.bot");
}

#[test]
fn a_token_that_only_slept_works_again_after_a_restart() {
    let mut bot = Bot::start_without_agent();
    bot.phone.expire_token(Stale::UntilNotifyStart);
    bot.expect_status("/channels/0/state", "expired");
    bot.restart();
    bot.phone.say("/ping");
    bot.phone.expect("pong");
    bot.expect_status("/channels/0/state", "connected");
}

#[test]
fn a_second_account_shares_the_sessions_and_a_guest_has_their_own() {
    let mut bot = Bot::start_without_agent();
    bot.phone.ask("/session new 私事");
    let work = bind_as(&bot, &["--own"], "work");
    let guest = bind_as(&bot, &["客人"], "guest");
    bot.restart();

    assert!(work.ask("/sessions").contains("私事"));
    assert!(!guest.ask("/sessions").contains("私事"));
    assert!(guest.ask("/session switch 私事").contains("没有叫 私事 的会话"));
    assert!(guest.ask("/session new 作业").contains("已新建"));
    assert!(guest.ask("/pwd").starts_with(bot.home.join("guests").to_str().unwrap()));
    assert!(guest.ask("/id").contains("聊天名：客人"));
    assert!(!bot.phone.ask("/sessions").contains("作业"));

    guest.expire_token(Stale::InRet);
    bot.expect_status("/channels/2/state", "expired");
    assert!(work.ask("/ping").starts_with("pong"));
    assert_eq!(bot.phone.bubbles().len(), 2);
}

#[test]
fn a_guest_cannot_be_given_a_name_that_would_draw_the_owners_messages() {
    let bot = Bot::start_without_agent();
    bot.phone.ask("/ping");
    let guest = bind_as(&bot, &["ＷeChat"], "guest");
    assert!(guest.ask("/id").contains("-2\n"));
    bot.push("只给主人");
    bot.phone.expect("只给主人");
}

#[test]
fn a_binding_that_fails_says_why() {
    let bot = Bot::start_without_agent();
    assert_eq!(bind(&bot, &["客人", "--own"], []).code, Some(2));
    let again = bind(&bot, &["--own"], [LoginStep::AlreadyBound]);
    assert!(again.code == Some(1) && again.stderr.contains("已经绑定过了"), "{again:?}");
    let nobody = bind(&bot, &["--own"], [LoginStep::Expired; 3]);
    assert!(nobody.code == Some(1) && nobody.stderr.contains("试了 3 次"), "{nobody:?}");
    assert!(bot.phone.ask("/ping").starts_with("pong"));
}

#[test]
fn the_login_of_wechatbot_is_taken_over() {
    let mut bot = Bot::with(Agent::None);
    let old = bot.ilink.bind(OWNER).credentials();
    let stored = json!({"token": old.token, "baseUrl": old.base_url, "accountId": old.bot_id, "userId": old.user_id});
    fs::create_dir(bot.sandbox.home.join(".wechatbot")).unwrap();
    fs::write(bot.sandbox.home.join(".wechatbot/credentials.json"), stored.to_string()).unwrap();
    bot.resume();
    bot.expect_output("已接管 ~/.wechatbot");
    assert!(bot.phone.ask("/ping").starts_with("pong"));
    assert_eq!(bot.ilink.calls(Endpoint::QrCode), 0);
}

#[test]
fn a_damaged_login_of_wechatbot_leads_to_the_qr_code() {
    let bot = Bot::with(Agent::None);
    fs::create_dir(bot.sandbox.home.join(".wechatbot")).unwrap();
    fs::write(bot.sandbox.home.join(".wechatbot/credentials.json"), "{").unwrap();
    let bot = bot.log_in();
    bot.expect_output("~/.wechatbot 里的登录无法使用");
    assert!(bot.phone.ask("/ping").starts_with("pong"));
}
