//! The approval menus, rules and audit. The conformance suite shows that every backend leads to them.

use std::fs;

use crate::support::{bot::Bot, llm::Part, sandbox::Agent, wait::Gate};

fn with_files(bot: Bot, names: &[&str]) -> Bot {
    bot.llm.take_orders();
    names.iter().for_each(|name| fs::write(bot.workspace.join(name), "").unwrap());
    bot.log_in()
}

#[test]
fn a_dangerous_call_asks_every_time_and_everyday_work_never() {
    let bot = with_files(Bot::with(Agent::Claude), &["a", "b"]);
    let (phone, exists) = (&bot.phone, |name| bot.workspace.join(name).exists());
    assert!(phone.ask("run mkdir src && echo hi > src/x && cat src/x").starts_with("got: hi"));

    let menu = phone.ask("run ls && rm -rf a");
    assert!(
        menu.starts_with(
            "会话 default 请求批准：\n~/workspace $ ls && rm -rf a\n原因：会删除文件\n【1】允许一次\n【2】拒绝\n回复"
        ),
        "{menu}"
    );
    assert!(phone.ask("/status").contains("等你"));
    assert!(phone.ask("3").contains("1 到 2"));
    assert!(phone.ask("2 先备份").contains("用户拒绝了这次调用：先备份") && exists("a"));
    phone.ask("run rm -rf a");
    assert!(phone.ask("1").starts_with("got:") && !exists("a"));
    assert!(phone.ask("1").starts_with("echo: 1"), "an approval is answered once");

    phone.ask("/rules allow rm");
    assert!(phone.ask("run rm -rf b").contains("请求批准"));
    phone.say("/stop");
    phone.expect("已停止");
    assert!(phone.ask("1").contains("已经过期") && exists("b"));

    assert!(phone.ask("/rules deny git push").contains("禁止 git push"));
    assert!(phone.ask("run sh -c 'git push origin'").contains("用户的规则拒绝了这次调用（禁止 git push）"));
    let audit = phone.ask("/audit");
    let outcomes: Vec<_> = audit.lines().filter_map(|line| line.strip_prefix("  ")).collect();
    assert_eq!(
        outcomes,
        [
            "按规则：禁止 git push",
            "任务中断，没有执行",
            "允许一次 — 主人，在 workspace",
            "拒绝：先备份 — 主人，在 workspace"
        ]
    );
}

#[test]
fn asking_for_every_change_is_eased_by_rules_and_a_window_but_not_for_danger() {
    let mut bot = with_files(Bot::with(Agent::Claude).config("approval.mode = \"all\""), &["a"]);
    assert!(bot.phone.ask("run ls").starts_with("got: a"));
    let menu = bot.phone.ask("run git init -q");
    assert!(menu.contains("【3】10 小时内不再问") && menu.contains("【4】以后都这样：允许 git init"), "{menu}");
    assert!(bot.phone.ask("4").starts_with("got:"));
    bot.restart();

    let phone = &bot.phone;
    assert!(phone.ask("run git init -q").starts_with("got:"));
    assert!(phone.ask("run git init -q; touch b").contains("请求批准"));
    assert!(phone.ask("3").starts_with("got:"));
    assert!(phone.ask("run touch c").starts_with("got:"));
    assert!(phone.ask("run git init -q; rm -rf a").contains("会删除文件"));
    phone.ask("拒绝");
    let rules = phone.ask("/rules");
    assert!(rules.contains("1. 允许 git init") && rules.contains("会话 default 到"), "{rules}");
    assert!(phone.ask("/rules rm 1").contains("已删除"));
    phone.ask("/rules clear");
    assert!(phone.ask("run git init -q").contains("请求批准"));
}

#[test]
fn a_write_outside_the_workspace_offers_to_trust_that_folder() {
    let bot = with_files(Bot::with(Agent::Claude), &[]);
    let notes = bot.sandbox.home.join("notes");
    fs::create_dir(&notes).unwrap();
    let menu = bot.phone.ask(&format!("write {}/a.txt one", notes.display()));
    assert!(menu.contains("写到工作目录之外") && menu.contains("【3】以后都这样：信任目录 ~/notes"), "{menu}");
    assert!(bot.phone.ask("3").starts_with("got:"));
    assert!(bot.phone.ask("run echo two > ~/notes/b.txt").starts_with("got:"));
    assert_eq!(fs::read_dir(notes).unwrap().count(), 2);
    assert!(bot.phone.ask("run cat $WECREW_HOME/config.toml ~/state/config.toml").contains("wecrew 自己的目录"));
}

#[test]
fn silence_and_a_crash_both_refuse() {
    let mut bot = with_files(Bot::with(Agent::Claude), &["a"]);
    assert!(bot.phone.ask("run rm -rf a").contains("请求批准"));
    bot.kill();
    bot = bot.config("approval.wait_secs = 1");
    bot.resume();
    bot.phone.expect("中断");
    assert!(bot.phone.ask("/audit").contains("任务中断，没有执行"));

    bot.phone.say("run rm -rf a");
    bot.phone.expect("一直没有得到批准，已拒绝");
    bot.phone.expect("没有人及时批准");
    assert!(bot.workspace.join("a").exists());
}

#[test]
fn an_approval_that_never_went_out_is_reported_as_such() {
    let bot = with_files(Bot::with(Agent::Claude).config("approval.wait_secs = 1\nweixin.window_secs = 1"), &["a"]);
    let gate = Gate::default();
    let held = gate.clone();
    bot.llm.script(move |request| match request.tool_results.first() {
        None => vec![Part::Wait(held.clone()), Part::tool("Bash", serde_json::json!({"command": "rm -rf a"}))],
        Some(_) => vec![Part::text("done")],
    });
    bot.phone.say("go");
    bot.wait_until("the window to close", || bot.cli(&["send", "wechat", "."], "").stdout.contains("微信现在不允许"));
    gate.open();
    bot.wait_until("the refusal", || bot.llm.requests().iter().any(|request| !request.tool_results.is_empty()));
    bot.phone.say("/more");
    bot.phone.expect("直到过期都没能发给你");
}

#[test]
fn with_several_open_a_bare_number_asks_which() {
    let bot = with_files(Bot::with(Agent::Claude), &["a", "b"]);
    let code = |menu: String| menu.split("（或 ").nth(1).unwrap()[..3].to_owned();
    let first = code(bot.phone.ask("run rm -rf a"));
    bot.phone.ask("/session new other");
    let second = code(bot.phone.ask("run rm -rf b"));
    let which = bot.phone.ask("1");
    assert!(
        which.contains("不确定你在回答哪个问题") && which.contains("rm -rf a") && which.contains("rm -rf b"),
        "{which}"
    );
    assert!(bot.phone.ask(&format!("{first} 1")).starts_with(".default:\ngot:"));
    assert!(bot.phone.ask(&format!("{second} 2")).contains("用户拒绝"));
    assert_eq!(["a", "b"].map(|name| bot.workspace.join(name).exists()), [false, true]);
}
