//! What only an agent with the tools for it can do.

use std::fs;

use super::profiles::Profile;
use crate::support::llm::Part;

pub fn asks_one(profile: &Profile) {
    let bot = profile.bot().log_in();
    bot.llm.take_orders();
    bot.exchange("ask one", "想问你：Which colour?\n【1】red\n【2】green\n【3】blue\n");
    let heard = bot.exchange("3", "got: ");
    assert!(heard.contains("blue") && !heard.contains("green"), "{heard}");

    bot.exchange("ask one", "Which colour?");
    assert!(bot.exchange("紫色吧", "got: ").contains("紫色吧"));

    bot.exchange("ask one", "Which colour?");
    bot.exchange("/stop", "已停止");
    bot.exchange("1", "已经过期");
    bot.exchange("never mind", "echo: never mind");
}

pub fn asks_several(profile: &Profile) {
    let bot = profile.bot().log_in();
    bot.llm.take_orders();
    bot.exchange("ask several", "【3】blue\n可以多选");
    let heard = bot.exchange("1 3", "got: ");
    assert!(heard.contains("red, blue") && !heard.contains("green"), "{heard}");
}

pub fn wakes_after_a_job(profile: &Profile) {
    let bot = profile.bot().log_in();
    bot.llm.take_orders();
    bot.exchange("start until test -e go; do sleep 0.05; done", "got: ");
    bot.exchange("meanwhile", "echo: meanwhile");
    bot.llm.script(|_| vec![Part::text("The job is done.")]);
    fs::write(bot.workspace.join("go"), "").unwrap();
    bot.phone.expect(&format!("The job is done.\n\n{}", profile.footer()));

    bot.llm.take_orders();
    bot.exchange("start sh -c 'sleep 7003'", "got: ");
    bot.wait_until("the job to run", || bot.runs("sleep 7003"));
    bot.exchange("/stop", "已停止");
    assert!(!bot.runs("sleep 7003"));
}

pub fn holds_up_subagents(profile: &Profile) {
    let bot = profile.bot().log_in();
    bot.llm.take_orders();
    let file = bot.workspace.join("draft");
    fs::write(&file, "").unwrap();
    bot.exchange("delegate run rm draft", "$ rm draft\n原因：会删除文件");
    bot.phone.say("2 还有用");
    let is_told = || bot.llm.requests().iter().any(|request| request.tool_results.concat().contains("还有用"));
    bot.wait_until("the subagent to hear of the refusal", is_told);
    assert!(file.exists());

    bot.exchange("delegate run rm -f draft", "$ rm -f draft");
    bot.phone.say("1");
    bot.wait_until("the subagent to delete the file", || !file.exists());
    assert_eq!(bot.times_told("请求批准"), 2);
}
