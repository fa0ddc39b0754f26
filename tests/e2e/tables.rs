//! A question that needs a whole table tells the agent which file and sheet to compute it from.

use std::fs;

use serde_json::{Value, json};

use crate::support::{bot::Bot, llm::Part, sandbox::Agent};
use crate::{documents::make, login::bind_as};

fn ledger(separator: &str) -> String {
    let row = |n: usize| format!("D{n:04} {} {}\n", ["张三", "李四", "王五"][n % 3], n * 7);
    ("单号 负责人 金额\n".to_owned() + &(0..250).map(row).collect::<String>()).replace(' ', separator)
}

fn brief(bot: &Bot, message: &str) -> String {
    let brief: Value = serde_json::from_str(&bot.cli(&["files", "brief"], message).stdout).unwrap();
    brief["text"].as_str().unwrap().to_owned()
}

#[test]
fn the_prompt_names_the_file_the_sheet_and_the_header() {
    let bot = Bot::with(Agent::None);
    let (book, notes) = (bot.sandbox.home.join("台账.xlsx"), bot.sandbox.home.join("notes.txt"));
    fs::write(&book, make::xlsx(&[("库存", "品名\t件数\n螺丝\t3\n螺母\t4"), ("回款", &ledger("\t"))])).unwrap();
    fs::write(&notes, "周五不发布").unwrap();
    for file in [&book, &notes] {
        bot.output_of(&["files", "add", file.to_str().unwrap()]);
    }

    for question in ["张三名下金额一共多少", "李四有几单", "金额最高的是谁", "筛出金额大于1000的"]
    {
        let text = brief(&bot, question);
        for part in
            [book.to_str().unwrap(), "工作表 回款 · 表头，其下约 250 行", "单号\t负责人\t金额", "只是表格的一部分"]
        {
            assert!(text.contains(part) && !text.contains("库存"), "{question}: {text}");
        }
    }
    for work in ["统计下代码行数", "给订单加个金额字段，按负责人排序", "跑一下测试"] {
        assert!(!brief(&bot, work).contains("台账"), "{work}");
    }

    fs::remove_file(&book).unwrap();
    let text = brief(&bot, "张三名下金额一共多少");
    assert!(text.contains("原文件已经不在了") && !text.contains(book.to_str().unwrap()), "{text}");
}

#[test]
fn a_confined_agent_can_read_the_file_that_the_search_names() {
    let bot = Bot::start();
    bot.llm.script(|request| {
        match request.tool_results.last().map(|result| (result, result.split_once("的文件在："))) {
            None => vec![request.call("search_files", json!({"query": "张三 金额"}))],
            Some((_, Some((_, rest)))) => {
                vec![request.run(&format!("grep -c 张三 '{}'", rest.split(']').next().unwrap()))]
            }
            Some((counted, None)) => vec![Part::text(format!("got: {counted}"))],
        }
    });
    let guest = bind_as(&bot, &["客人"], "guest");
    guest.file("回款.csv", ledger(",").as_bytes());
    guest.expect("已保存");
    guest.say("go on");
    guest.expect("got: 84");
}
