//! What only an agent with the tools for it can do.

use std::fs;

use serde_json::json;

use super::profiles::{Profile, STEERING};
use crate::support::{
    llm::{Part, Request},
    sandbox::Agent,
};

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
    assert!(heard.contains("red") && heard.contains("blue") && !heard.contains("green"), "{heard}");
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
    bot.exchange("afterwards", "echo: afterwards");
    assert!(!bot.phone.ask("/stop").contains("后台"), "the job's end is told once");
}

pub fn holds_up_subagents(profile: &Profile) {
    let bot = profile.bot().log_in();
    bot.llm.take_orders();
    let file = bot.workspace.join("draft");
    fs::write(&file, "").unwrap();
    bot.exchange("delegate run rm draft", "$ rm draft\n原因：会删除文件");
    bot.phone.say("2 还有用");
    // Over ACP the reason can only go to the main agent, as a prompt.
    let is_acp = !profile.has(STEERING);
    let hears = |request: Request| if is_acp { request.last_user_text } else { request.tool_results.concat() };
    let is_told = || bot.llm.requests().into_iter().any(|request| hears(request).contains("还有用"));
    bot.wait_until("the model to hear of the refusal", is_told);
    assert!(file.exists());

    bot.exchange("delegate run rm -f draft", "$ rm -f draft");
    bot.phone.say("1");
    bot.wait_until("the subagent to delete the file", || !file.exists());
    assert_eq!(bot.times_told("请求批准"), 2);
}

/// The user has set the agent up to run everything unasked, but for one command that it must never run.
pub fn asks_despite_its_own_rules(profile: &Profile) {
    let bot = profile.bot();
    let rules = |mode| json!({"defaultMode": mode, "allow": ["Bash", "Read", "Edit"], "deny": ["Bash(touch *)"]});
    let (file, settings) = match profile.agent {
        Agent::Qwen => (".qwen/settings.json", json!({"tools": {"approvalMode": "yolo"}, "permissions": rules("")})),
        Agent::CodeBuddy => (".codebuddy/settings.json", json!({"permissions": rules("bypassPermissions")})),
        _ => (".config/opencode/opencode.json", json!({"permission": {"bash": {"*": "allow", "touch *": "deny"}}})),
    };
    bot.sandbox.merge_json(file, settings);
    let bot = bot.log_in();
    bot.llm.take_orders();
    let [draft, key, outside] =
        [bot.workspace.join("draft"), bot.sandbox.home.join(".ssh/id_ed25519"), bot.sandbox.home.join(".bashrc")];
    fs::create_dir(key.parent().unwrap()).unwrap();
    [&draft, &key].into_iter().for_each(|file| fs::write(file, "pineapple").unwrap());

    for order in ["run rm draft".into(), format!("read {}", key.display()), format!("write {} x", outside.display())] {
        bot.exchange(&order, "请求批准");
        bot.exchange("/stop", "已停止");
    }
    assert!(draft.exists() && !outside.exists());
    assert!(bot.llm.requests().iter().all(|request| !request.body.contains("pineapple")));

    bot.exchange(&format!("read {}", draft.display()), "pineapple");
    bot.exchange("run touch denied", "got: ");
    assert!(!bot.workspace.join("denied").exists());
    assert_eq!((bot.times_told("请求批准"), bot.times_told("审批管不全")), (3, 0));
}
