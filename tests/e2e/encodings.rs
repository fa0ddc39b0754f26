//! The files that people edit in the home, as editors on Windows save them.

use std::fs;

use encoding_rs::GBK;

use crate::documents::assert_has;
use crate::support::bot::Bot;

#[test]
fn each_is_read_has_its_encoding_named_and_outlasts_a_rewrite() {
    let bot = Bot::start_without_agent();
    let save = |name: &str, bytes: &[u8]| {
        fs::create_dir_all(bot.home.join(name).parent().unwrap()).unwrap();
        let draft = bot.home.join("draft");
        fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, bot.home.join(name))).unwrap();
    };

    let skill = format!("\u{feff}{}", include_str!("../../skills/compact.toml"));
    save("skills/compact.toml", &skill.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_has(&bot.phone.ask("/reload"), &["compact.toml：文字不是 UTF-8 编码，已按 UTF-16LE"]);

    let schedule = GBK.encode("when = \"每天9点\"\r\nremind = \"开会\"\r\n").0;
    save("schedules/早会.toml", &schedule);
    bot.phone.expect("早会.toml：文字不是 UTF-8 编码，已按 GBK");

    let settings = format!("# 我的设置，请勿删除\n{}", fs::read_to_string(bot.home.join("config.toml")).unwrap());
    let saved = GBK.encode(&settings).0;
    save("config.toml", &saved);
    save("memory/chats/1.md", &GBK.encode("- 周五不发布").0);
    let report = bot.cli(&["doctor"], "").stdout;
    assert_has(&report, &["config.toml：文字不是", "compact.toml：文字不是", "早会.toml：文字不是", "1.md：文字不是"]);

    bot.phone.say("/config set budget.turn_usd 1");
    let is_rewritten =
        || fs::read_to_string(bot.home.join("config.toml")).is_ok_and(|text| text.contains("我的设置，请勿删除"));
    bot.wait_until("the settings to be rewritten", is_rewritten);
    assert_eq!(fs::read(bot.home.join("before-utf8/config.toml")).unwrap(), *saved);
}
