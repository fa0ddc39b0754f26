//! Messages of every kind, files both ways, and online documents.

use std::{fs, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use crate::support::{
    sandbox::Agent,
    wecom::{Fault, Grant, Office},
};

const PNG: &str = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

#[test]
fn every_kind_of_message_reaches_the_agent() {
    let Office { owner, bot, wecom } = &Office::start(Agent::Omp, "");
    owner.send(json!({"msgtype": "voice", "voice": {"content": "说\u{1}出来的"}}));
    owner.repeat_last();
    owner.expect("echo: 说出来的");

    let mut quoting = owner.text("为什么");
    quoting["quote"] = owner.text("3 个测试失败");
    owner.send(quoting);
    assert!(owner.expect("为什么").text.contains("> 3 个测试失败"));

    let picture = owner.media("image", None, &BASE64_STANDARD.decode(PNG).unwrap());
    owner.send(json!({"msgtype": "mixed", "mixed": {"msg_item": [owner.text("看这个"), picture]}}));
    assert!(owner.expect("看这个").text.contains("image.png"));
    assert_eq!(bot.llm.expect("看这个").images, 1);

    wecom.skip_time(Duration::from_secs(60));
    owner.send(json!({"msgtype": "location"}));
    owner.expect("读不了");
    for quick in ["一", "二", "三"] {
        owner.say(quick);
    }
    owner.expect("echo: 三");
    let said = bot.llm.expect("三").user_texts;
    assert_eq!((said.len(), &said[3..]), (6, &["一", "二", "三"].map(String::from)[..]));
}

#[test]
fn files_are_fetched_on_arrival_for_the_library_and_the_media_inbox() {
    let Office { owner, bot, wecom } = &Office::start(Agent::None, "");
    // Its padding is 17 bytes, more than one block.
    owner.send(owner.media("file", Some("../季度 报告.txt"), "营收增长了".as_bytes()));
    owner.expect("已保存 季度 报告.txt（15 B）");
    assert!(owner.ask("/find 营收").contains("营收增长了"));

    owner.send(owner.media("video", None, &[7; 300_000]));
    owner.expect("video.mp4");
    owner.send(owner.media("file", Some("录音.mp3"), b"sound"));
    owner.expect("录音.mp3");
    let clips = owner.ask("/video");
    assert!(clips.contains("video.mp4") && clips.contains("录音.mp3"), "{clips}");
    let video = bot.query::<String>("SELECT path FROM attachments WHERE size = 300000");
    assert_eq!(fs::read(&video[0]).unwrap(), [7; 300_000]);

    let late = owner.media("file", Some("late.txt"), b"late");
    wecom.skip_time(Duration::from_secs(301));
    owner.send(late);
    owner.expect("请再发一次");
}

#[test]
fn files_go_up_in_chunks_as_the_type_that_their_size_allows() {
    let Office { owner, bot, wecom } = &Office::start(Agent::Omp, "files.max_send_mb = 30");
    bot.llm.take_orders();
    let send = |name: &str, size: usize| {
        let mut bytes = BASE64_STANDARD.decode(PNG).unwrap();
        bytes.extend((bytes.len()..size).map(|at| (at % 251) as u8));
        fs::write(bot.workspace.join(name), &bytes).unwrap();
        owner.say(&format!(r#"call send_file {{"path": "{name}"}}"#));
        owner.expect("got: ");
        bytes
    };
    wecom.fail("aibot_upload_media_chunk", [Fault::Refuse(-1)]);
    let bytes = send("图.png", 1_200_000);
    let shown = owner.expect_kind("image");
    assert!(shown.text == "图.png" && shown.bytes == bytes);
    let bytes = send("large.png", (10 << 20) + 1);
    assert!(owner.expect_kind("file").bytes == bytes);
    send("huge.png", (20 << 20) + 1);
    owner.expect("请让 agent 压缩或拆分");
}

#[test]
fn documents_are_used_in_the_name_of_whoever_asked() {
    let Office { bot, wecom, .. } = &Office::start(Agent::Omp, "");
    bot.llm.take_orders();
    let (lin, mei) = (wecom.group("wrAbC", "lin"), wecom.group("wrAbC", "mei"));
    lin.ask("/allow mei");
    assert!(lin.ask("call wecom_docs {}").contains("create_doc: 新建文档\nsmartsheet_get_sheet: 查询子表"));
    assert!(lin.ask(r#"call wecom_docs {"tool": "create_doc"}"#).contains("doc_name"));

    let create = r#"call wecom_docs {"tool": "create_doc", "arguments": {"doc_name": "周报"}}"#;
    assert!(lin.ask(create).contains("周报"));
    wecom.set_grant(Grant::Moving);
    assert!(mei.ask(create).contains("doc-1"));
    for grant in [Grant::Missing, Grant::Lapsed] {
        wecom.set_grant(grant);
        assert!(mei.ask(create).contains("授权卡片已发到企业微信"));
        assert_eq!(mei.expect_kind("grant").text, "mei");
    }
    assert_eq!(wecom.document_calls(), ["lin", "mei"].map(|user| (user.to_owned(), "create_doc".to_owned())));
}
