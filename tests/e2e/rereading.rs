//! Stored files are read again by a newer reader, and what is doubtful about a reading is told.

use std::fs;

use image::ImageFormat;

use crate::support::{bot::Bot, sandbox::Agent};
use crate::{components::cache, documents::make};

const UPLOADS: &str = "SELECT id || name || added_at FROM uploads ORDER BY id";

/// Makes the library one that an older reader wrote, which read every 9:00 as 0.375.
fn misread(bot: &Bot) {
    let sql = "UPDATE documents SET reader = 0, stamp = random(); UPDATE attachments SET reader = 0;
        UPDATE chunks SET text = replace(text, '9:00', '0.375'); UPDATE libraries SET revision = random();
        UPDATE documents SET chars = (SELECT coalesce(sum(length(text)), 0) FROM chunks WHERE document = documents.id)";
    bot.database().execute_batch(sql).unwrap();
}

fn upload(bot: &Bot, name: &str, text: &str) -> String {
    bot.phone.file(name, text.as_bytes());
    bot.phone.expect(&format!("已保存 {name}")).text
}

fn add(bot: &Bot, name: &str, content: impl AsRef<[u8]>) -> String {
    fs::write(bot.sandbox.home.join(name), content).unwrap();
    let ran = bot.cli(&["files", "add", name], "");
    assert_eq!(ran.code, Some(0), "{ran:?}");
    ran.stdout + &ran.stderr
}

fn search(bot: &Bot, words: &str) -> String {
    let ran = bot.cli(&["files", "search", "-k", "1", words], "");
    ran.stdout + &ran.stderr
}

#[test]
fn the_daemon_replaces_misreadings_and_takes_in_what_was_refused() {
    let mut bot = Bot::start_without_agent();
    for (name, text) in [("班次.txt", "早班 9:00 开始"), ("拒收.txt", "仓库在三楼"), ("菜单.txt", "红烧肉")]
    {
        upload(&bot, name, text);
    }
    bot.terminate();
    misread(&bot);
    bot.database().execute("DELETE FROM uploads WHERE name = '拒收.txt'", []).unwrap();
    let before: Vec<String> = bot.query(UPLOADS);
    bot.resume();

    bot.wait_until("the refused file", || bot.query::<String>(UPLOADS).len() == 3);
    assert_eq!(bot.query::<String>(UPLOADS)[..2], before);
    assert_eq!(bot.phone.ask("/find 早班").lines().take(2).collect::<Vec<_>>(), ["1. 班次.txt", "早班 9:00 开始"]);
    let listed = bot.phone.ask("/files");
    assert!(["菜单", "拒收", "班次"].map(|name| listed.find(name).unwrap()).is_sorted(), "{listed}");
    let ids: Vec<i64> = bot.query("SELECT document FROM uploads ORDER BY id");
    assert_eq!(ids[..2], [4, 3], "only the text that has changed is a new document");
}

#[test]
fn a_file_that_is_gone_or_changed_keeps_its_text_with_a_warning_until_it_is_added_again() {
    let bot = Bot::with(Agent::None);
    for (name, text) in [("gone.txt", "早班 9:00"), ("changed.txt", "会议 9:00"), ("kept.txt", "发车 9:00")] {
        add(&bot, name, text);
    }
    misread(&bot);
    fs::remove_file(bot.sandbox.home.join("gone.txt")).unwrap();
    fs::write(bot.sandbox.home.join("changed.txt"), "别的内容").unwrap();

    assert_eq!(search(&bot, "发车").trim(), "【1】kept.txt\n发车 9:00");
    for words in ["早班", "会议", "早班", "会议"] {
        let found = search(&bot, words);
        assert!(found.contains(&format!("{words} 0.375")) && found.contains("旧版本"), "{found}");
    }
    assert_eq!(bot.query::<i64>("SELECT failures FROM documents WHERE reader = 0"), [3, 3], "the tries come to an end");

    assert!(add(&bot, "again.txt", "早班 9:00").contains("已添加 1 个文件"));
    assert_eq!(search(&bot, "早班").trim(), "【1】again.txt\n早班 9:00");
}

#[test]
fn what_ocr_has_read_outlasts_its_removal() {
    let bot = Bot::with(Agent::None).env("WECREW_COMPONENTS", cache("components"));
    let notice = make::encode(&make::picture(640, 120, &[("明天下午三点停电", 30, 40)]), ImageFormat::Png);
    add(&bot, "notice.png", &notice);
    misread(&bot);

    let nothing = bot.sandbox.home.join("no-components");
    let bot = bot.env("WECREW_COMPONENTS", nothing);
    assert!(add(&bot, "copy.png", &notice).contains("旧版本"));
    for _ in 0..3 {
        assert!(search(&bot, "停电").contains("明天下午三点停电"));
    }
    let bot = bot.env("WECREW_COMPONENTS", cache("components"));
    assert_eq!(search(&bot, "停电").trim(), "【1】copy.png\n明天下午三点停电");
}

#[test]
fn a_caveat_is_told_wherever_the_file_is_met() {
    let bot = Bot::start();
    bot.llm.take_orders();
    let text = "逾期交货的违约金为每日千分之三。";
    upload(&bot, "合同.txt", text);
    bot.database().execute(r#"UPDATE documents SET caveats = '[{"Encoding":"Big5"}]'"#, []).unwrap();

    assert!(upload(&bot, "副本.txt", text).contains("Big5"));
    assert!(add(&bot, "copy.txt", text).contains("copy.txt：文字不是 UTF-8"));
    assert!(search(&bot, "违约金").contains("Big5"));
    assert!(bot.phone.ask("/find 违约金").contains("Big5"));
    for question in ["逾期交货的违约金是多少？", "总结一下这份文件", "我发了什么"] {
        assert!(bot.cli(&["files", "brief"], question).stdout.contains("Big5"), "{question}");
    }
    bot.exchange("say 收到", "收到");
    assert!(bot.llm.requests().iter().any(|request| request.last_user_text.contains("Big5")));
    bot.exchange(r#"/agent call search_files {"query":"违约金"}"#, "Big5");
    bot.exchange(r#"/agent call read_file_text {"file":"copy"}"#, "Big5");
}
