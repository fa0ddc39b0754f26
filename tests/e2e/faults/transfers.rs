//! Uploads that hang, and downloads that drip.

use std::fs;

use crate::support::{
    bot::Bot,
    ilink::{Endpoint, Fault, Kind},
    wait::Gate,
};

#[test]
fn texts_and_approvals_pass_a_hung_upload_and_the_person_hears_of_it() {
    let (bot, gate) = (Bot::start(), Gate::default());
    bot.llm.take_orders();
    ["大图.bin", "a"].iter().for_each(|name| fs::write(bot.workspace.join(name), name).unwrap());
    bot.ilink.fail(Endpoint::Upload, [Fault::Held(gate.clone())]);
    bot.exchange(r#"call send_file {"path": "大图.bin"}"#, "got: 已交给");
    bot.exchange("/ping", "pong");
    bot.exchange("run rm -rf a", "请求批准");
    bot.exchange("1", "got: ");
    bot.wait_until("word of the upload", || bot.times_told("大图.bin 还没传上去") == 1);
    assert!(bot.phone.bubbles().iter().all(|bubble| bubble.kind == Kind::Text));

    gate.open();
    assert_eq!(bot.phone.expect_media(Kind::File).bytes, "大图.bin".as_bytes());
    assert!(bot.phone.ask("/pending").starts_with("没有暂存"));
}

#[test]
fn a_stuck_upload_can_be_given_up() {
    let (bot, gate) = (Bot::start(), Gate::default());
    bot.llm.take_orders();
    fs::write(bot.workspace.join("大图.bin"), "x").unwrap();
    bot.ilink.fail(Endpoint::Upload, [Fault::Held(gate.clone())]);
    bot.exchange(r#"call send_file {"path": "大图.bin"}"#, "got: 已交给");
    bot.exchange("/pending", "大图.bin");
    bot.exchange("/pending clear", "已清除 1 条");
    gate.open();
    bot.exchange("/ping", "pong");
    assert!(bot.phone.bubbles().iter().all(|bubble| bubble.kind == Kind::Text));
}

#[test]
fn a_dripping_download_says_what_waits_for_it_and_stop_ends_the_wait() {
    let (bot, gate) = (Bot::start(), Gate::default());
    bot.ilink.fail(Endpoint::Download, vec![Fault::Drips(gate.clone()); 3]);
    bot.phone.file("合同.txt", "条款。".repeat(1000).as_bytes());
    bot.phone.expect("合同.txt 还在下载");
    bot.exchange("看看这份合同", "你的消息在等它");
    bot.phone.ask("/stop");
    bot.exchange("先说别的", "echo: 先说别的");
    gate.open();
    bot.wait_until("the download", || bot.query::<String>("SELECT state FROM attachments") == ["saved"]);
}
