//! Ordinary replies to questions, messages that queue behind one, and lists to choose from.

use std::fs;

use regex_lite::Regex;

use crate::support::{bot::Bot, ilink::Quote, sandbox::Agent};

fn code_of(menu: &str) -> String {
    Regex::new(r"或 (\w{3}) 序号").unwrap().captures(menu).expect(menu)[1].to_owned()
}

#[test]
fn a_plain_yes_or_no_answers_and_anything_else_is_told_what_it_waits_for() {
    let bot = Bot::with(Agent::Claude).log_in();
    bot.llm.take_orders();
    let file = bot.sandbox.home.join("old_data_of_last_year");
    let order = format!("run cd {} && rm {}", bot.workspace.display(), file.display());
    fs::write(&file, "kept").unwrap();

    let code = code_of(&bot.exchange(&order, "请求批准"));
    bot.exchange("先等等", "问题还开着");
    let again = bot.exchange("say later", "还不会执行");
    assert!(again.contains("$ rm ") && again.contains("【2】拒绝") && again.contains(&code), "{again}");
    for command in ["/todo", "/pending", "/status"] {
        let line = bot.exchange(command, &format!("等你回答（{code}）· default："));
        assert!(line.contains("$ rm ") && line.contains("old_data_of_last_year"), "{line}");
    }
    bot.exchange("别删，先备份", "用户拒绝了这次调用：别删，先备份");
    bot.phone.expect("later");
    assert!(file.exists());

    for late in [format!("{code} 1"), format!("{code} 好的"), code] {
        bot.exchange(&late, "已经结束了");
    }
    bot.exchange("z8z 1", "没有编号为 z8z 的问题");
    bot.exchange("z8z 格式怎么转", "echo: z8z");

    bot.exchange(&order, "请求批准");
    bot.exchange("好的", "got: ");
    assert!(!file.exists());
    assert!(bot.llm.requests().iter().all(|request| !request.last_user_text.contains("好的")));
    bot.exchange("好的", "echo: 好的");
}

#[test]
fn a_quote_says_which_question_a_yes_is_for() {
    let bot = Bot::with(Agent::Claude).log_in();
    bot.llm.take_orders();
    bot.phone.say("say shall I go on");
    let remark = bot.phone.expect("shall I go on");
    let [(first, _), (second, menu)] = ["one", "two"].map(|name| {
        let file = bot.sandbox.home.join(name);
        fs::write(&file, "kept").unwrap();
        bot.phone.say(&format!(".{name} run rm {}", file.display()));
        (file, bot.phone.expect("请求批准"))
    });
    let both = bot.exchange("好", "不确定你在回答哪个问题");
    assert!(both.contains("· one：$ rm ") && both.contains("· two：$ rm "), "{both}");
    bot.phone.quote(Quote::Id(menu.id), "好");
    bot.phone.expect("got: ");
    bot.phone.quote(Quote::Id(remark.id), "好");
    bot.phone.expect("echo: ");
    assert!(first.exists() && !second.exists());
}

#[test]
fn every_list_takes_a_number() {
    let bot = Bot::start();
    let number_of = |list: &str, item: &str| {
        Regex::new(&format!(r"【(\d+)】{item}")).unwrap().captures(list).expect(list)[1].to_owned()
    };
    bot.exchange(&number_of(&bot.exchange("/model", "【1】"), "mock/mock-2"), "已切换到模型 mock/mock-2");
    bot.exchange(&number_of(&bot.exchange("/effort", "【1】"), "high"), "high");
    bot.exchange("/session new docs", "docs");
    bot.exchange(&number_of(&bot.exchange(".default /model", "【1】"), "mock/mock-1"), "已切换");
    bot.exchange(&number_of(&bot.exchange("/sessions", "【1】"), "default"), "已切换到会话 default");
    bot.exchange("/status", "mock/mock-1");
    bot.exchange("/sessions", "【2】");
    bot.exchange("你好", "echo: 你好");
    bot.exchange("2", "echo: 2");
}
