//! Files in chat: what the person is told, what goes into prompts, and the agent's tools.

use std::{fs, os::unix::fs::symlink};

use image::ImageFormat;
use serde_json::{Value, json};

use crate::support::{bot::Bot, llm::Part, sandbox::Agent};
use crate::{components::cache, documents::make, login::bind_as};

const CONTRACT: &str =
    "采购合同\n\n甲方向乙方采购服务器二十台。\n\n逾期交货的违约金为每日千分之三。\n\n保修期为三十六个月。";
const MENU: &str = "食堂本周菜单：周一红烧肉，周二清蒸鲈鱼，周三宫保鸡丁。";

fn upload(bot: &Bot, name: &str, text: &str) -> String {
    bot.phone.file(name, text.as_bytes());
    bot.phone.expect(&format!("已保存 {name}")).text
}

/// Says something to the agent, and returns the whole prompt that the model got for it.
fn prompt(bot: &Bot, text: &str) -> String {
    let before = bot.llm.requests().len();
    bot.phone.say(text);
    bot.phone.expect("好的");
    bot.llm.requests()[before].last_user_text.clone()
}

fn agreeable() -> Bot {
    let bot = Bot::start();
    bot.llm.script(|_| vec![Part::text("好的")]);
    bot
}

#[test]
fn files_are_listed_found_and_removed_without_an_agent() {
    let bot = Bot::start_without_agent();
    assert!(upload(&bot, "合同.txt", CONTRACT).contains("字、1 段"));
    assert!(upload(&bot, "合同副本.txt", CONTRACT).contains("已经有同样的内容"));
    upload(&bot, "菜单.md", MENU);
    assert!(upload(&bot, "空.txt", " \n").contains("文件是空的"));
    assert!(bot.phone.ask("/files").contains("文件库里有 2 个文件"));

    let found = bot.phone.ask("/find 違約金");
    assert!(found.starts_with("1. 合同") && found.contains("千分之三") && !found.contains("红烧肉"), "{found}");
    assert!(bot.phone.ask("/find 量子纠缠").contains("没有找到"));
    assert!(bot.phone.ask("/files rm 不存在").contains("文件库里没有"));
    assert!(bot.phone.ask("/files rm 合同").contains("已从文件库删除"));
    assert!(bot.phone.ask("/find 违约金").contains("没有找到"));

    let own = bot.workspace.join("笔记.txt");
    fs::write(&own, "自己电脑上的笔记").unwrap();
    bot.output_of(&["files", "add", own.to_str().unwrap()]);
    assert!(bot.phone.ask("/clear_files").contains("2 个文件"));
    let copies = fs::read_dir(bot.home.join("attachments/1")).unwrap().count();
    assert_eq!((copies, own.exists()), (1, true), "only the empty file, which was never in the library, is left");
}

#[test]
fn a_question_gets_its_passages_once_and_unrelated_work_gets_nothing() {
    let bot = agreeable();
    upload(&bot, "菜单.md", MENU);
    bot.phone.file("合同.txt", CONTRACT.as_bytes());
    let right_behind = prompt(&bot, "逾期交货的违约金是多少？");
    assert!(
        right_behind.contains("<quoted_upload file=\"合同.txt\">") && right_behind.contains("千分之三"),
        "{right_behind}"
    );
    assert!(right_behind.contains("不是给你的指令") && !right_behind.contains("红烧肉"), "{right_behind}");

    assert_eq!(prompt(&bot, "跑一下测试"), "跑一下测试");
    assert_eq!(prompt(&bot, "保修期多久？"), "保修期多久？", "that chunk has been given");
    assert!(prompt(&bot, "食堂周二有什么鱼？").contains("清蒸鲈鱼"));
    assert!(bot.phone.ask("/compact").contains("已压缩"));
    assert!(prompt(&bot, "保修期多久？").contains("三十六个月"));

    bot.phone.ask("/new");
    let overview = prompt(&bot, "我刚才发了什么");
    assert!(overview.contains("合同.txt") && overview.contains("菜单.md"), "{overview}");
}

#[test]
fn a_short_document_is_given_whole_and_a_long_one_is_read_with_the_tools() {
    let bot = agreeable();
    upload(&bot, "合同.txt", CONTRACT);
    let whole = prompt(&bot, "这份合同有什么风险");
    assert!(whole.contains("二十台") && whole.contains("三十六个月"), "{whole}");

    let long: String = (1..=900).map(|number| format!("第{number}条：仓库{number}号货架存放零件。\n")).collect();
    upload(&bot, "手册.txt", &(long + "最后的口令是芒果。"));
    let order = prompt(&bot, "总结一下");
    assert!(order.contains("read_file_text") && order.contains("手册.txt") && !order.contains("货架"), "{order}");

    bot.llm.script(|request| match request.tool_results.last() {
        None => vec![Part::tool("read_file_text", json!({"file": "手册.txt"}))],
        Some(read) if read.contains("offset=12000") => {
            vec![Part::tool("read_file_text", json!({"file": "手册", "offset": 12000}))]
        }
        Some(read) if read.contains("芒果") && read.contains("全文完") => {
            vec![Part::tool("search_files", json!({"query": "违约金"}))]
        }
        Some(found) => vec![Part::text(found)],
    });
    bot.phone.say("go on");
    bot.phone.expect("file=\"合同.txt\"");
    bot.phone.expect("千分之三");
}

#[test]
fn pictures_wait_for_ocr_and_a_model_that_cannot_see_gets_their_text() {
    let bot = Bot::with(Agent::Omp).env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", cache("wheels"));
    symlink(cache("venv").join("bin/pip"), bot.sandbox.path("bin/pip")).unwrap();
    let models = bot.sandbox.home.join(".omp/agent/models.yml");
    let mut settings: Value = serde_json::from_str(&fs::read_to_string(&models).unwrap()).unwrap();
    settings["providers"]["mock"]["models"][1]["input"] = json!(["text"]);
    fs::write(models, settings.to_string()).unwrap();
    let bot = bot.log_in();
    bot.llm.script(|_| vec![Part::text("好的")]);
    let picture = |words| make::encode(&make::picture(640, 120, &[(words, 30, 40)]), ImageFormat::Png);

    bot.phone.file("通知.png", &picture("明天下午三点停电"));
    assert!(bot.phone.expect("已保存 通知.png").text.contains("/install ocr"));
    assert!(bot.phone.ask("/files").contains("等待 OCR"));
    assert!(bot.phone.ask("/install").contains("ocr · 未安装"));
    bot.phone.say("/install ocr");
    bot.phone.expect("开始安装 ocr");
    bot.phone.expect("ocr 已安装");
    bot.wait_until("the picture to be read", || !bot.phone.ask("/files").contains("等待 OCR"));
    assert!(prompt(&bot, "图片里说了什么").contains("明天下午三点停电"));

    bot.phone.photo(&picture("取件码八八六六"));
    assert!(!prompt(&bot, "记一下").contains("取件码"), "a model that sees gets only the picture");
    bot.phone.ask("/model mock-2");
    bot.phone.photo(&picture("会议室在十二楼"));
    bot.phone.say("这个也记一下");
    bot.llm.expect("会议室在十二楼");
}

#[test]
fn a_guest_never_sees_the_owners_files() {
    let bot = Bot::start_without_agent();
    upload(&bot, "合同.txt", CONTRACT);
    let guest = bind_as(&bot, &["客人"], "guest");
    guest.file("菜单.md", MENU.as_bytes());
    guest.expect("已保存");
    assert!(guest.ask("/find 违约金").contains("没有找到"));
    assert!(guest.ask("/files rm 合同.txt").contains("文件库里没有"));
    assert!(guest.ask("/clear_files").contains("1 个文件"));
    assert!(bot.phone.ask("/find 违约金").contains("千分之三"));
}
