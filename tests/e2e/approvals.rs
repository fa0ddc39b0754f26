//! The approval menus, rules and audit. The conformance suite shows that every backend leads to them.

mod losses;
mod mcp;
mod rules;

use std::fs;

use crate::support::{bot::Bot, llm::Part, sandbox::Agent, wait::Gate, wecom::Office};

fn with_files(bot: Bot, names: &[&str]) -> Bot {
    bot.llm.take_orders();
    names.iter().for_each(|name| fs::write(bot.workspace.join(name), "").unwrap());
    bot.log_in()
}

/// Makes the workspace a git project with sources, ignored data, build output and caches.
fn project(bot: Bot) -> Bot {
    for name in
        ["notes.txt", "build/by-hand.txt", "local.db", ".env", "target/app", "src/a.py", "src/__pycache__/a.pyc"]
    {
        fs::create_dir_all(bot.workspace.join(name).parent().unwrap()).unwrap();
        fs::write(bot.workspace.join(name), "kept").unwrap();
    }
    fs::write(bot.workspace.join(".gitignore"), "*.db\n*.log\n.env\n/target\n").unwrap();
    assert_eq!(bot.run("git", &["init", "-q", "workspace"], "").code, Some(0));
    bot
}

#[test]
fn a_dangerous_call_asks_every_time_and_everyday_work_never() {
    let bot = with_files(Bot::with(Agent::Claude), &["a", "b"]);
    let (phone, exists) = (&bot.phone, |name| bot.workspace.join(name).exists());
    assert!(phone.ask("run mkdir src && echo hi > src/x && cat src/x").starts_with("got: hi"));

    let menu = phone.ask("run ls && rm -rf a");
    assert!(
        menu.starts_with(
            "```\n会话 default 请求批准：\n$ rm -rf a\n原因：会删除文件\n· 删除 ~/workspace/a\n/undo 可以找回\n整个调用（批准后全部执行）：\n\
             ~/workspace $ ls && rm -rf a\n```\n【1】允许一次\n【2】拒绝\n回复"
        ),
        "{menu}"
    );
    assert!(phone.ask("/status").contains("等你"));
    assert!(phone.ask("3").contains("1 到 2"));
    assert!(phone.ask("2 先备份").contains("用户拒绝了这次调用：先备份") && exists("a"));
    phone.ask("run rm -rf a");
    assert!(phone.ask("1").starts_with("got:") && !exists("a"));
    assert!(phone.ask("1").starts_with("echo: 1"), "an approval is answered once");

    assert!(phone.ask("/rules allow rm").contains("没有添加：删除每次都要问"));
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

/// A long call with one deletion in its middle and another at its end.
fn long_call() -> String {
    let padding = format!("echo {} > /dev/null", "x".repeat(1100));
    format!("run {padding}; rm -rf data __old__ *a*; {padding}; rm old.tmp")
}

const LEAD: &str = "$ rm -rf data __old__ *a*\n原因：会删除文件\n· 删除 ~/workspace/data\n· 删除 ~/workspace/__old__\n\
    · 删除 ~/workspace/*a*\n/undo 可以找回\n$ rm old.tmp\n原因：会删除文件\n· 删除 ~/workspace/old.tmp\n/undo 可以找回";

#[test]
fn a_long_call_leads_with_all_that_asks_in_wechat_on_the_page_at_its_link_and_in_the_audit() {
    let bot =
        with_files(Bot::with(Agent::Claude).config("http.public_url = 'https://crew.test'"), &["data", "old.tmp"]);
    let menu = bot.phone.ask(&long_call());
    assert!(menu.starts_with(&format!("```\n会话 default 请求批准：\n{LEAD}\n整个调用")), "{menu}");
    assert!(menu.contains("中间省略") && menu.contains("\n```\n【1】"), "{menu}");

    let (mut page, site) = (bot.browser(), bot.stranger().site);
    let link = menu.split("https://crew.test").nth(1).unwrap().split_whitespace().next().unwrap();
    let login = bot.output_of(&["web"]);
    for address in [&format!("{site}{link}"), login.lines().next().unwrap()] {
        page.open(address);
        page.see(".approval .whole-call", "/dev/null; rm -rf data __old__ *a*; echo xxx");
        assert_eq!(page.evaluate("document.querySelector('.approval pre').textContent"), LEAD);
    }
    bot.exchange("2", "用户拒绝");
    let audit = bot.phone.ask("/audit");
    assert!(audit.contains("：\n```\n") && audit.contains(LEAD) && bot.workspace.join("data").exists(), "{audit}");
}

#[test]
fn a_long_call_leads_with_all_that_asks_in_wecom_and_the_terminal_and_no_card_shows_a_part() {
    let Office { owner, bot, .. } = &Office::start(Agent::Claude, "");
    bot.llm.take_orders();
    ["data", "old.tmp"].iter().for_each(|name| fs::write(bot.workspace.join(name), "").unwrap());
    owner.say(&long_call());
    assert!(owner.expect("【1】允许一次").text.starts_with(&format!("```\n会话 default 请求批准：\n{LEAD}")));
    let card = owner.expect_kind("template_card").card;
    assert_eq!(card["sub_title_text"], "内容较长，请先看完上面的消息再选。");
    owner.click(&card, &[1]);
    owner.expect("用户拒绝");

    let shown = bot.cli(&["chat"], &format!("{}\n", long_call())).stdout;
    assert!(shown.contains(&format!("会话 default 请求批准：\n{LEAD}")), "{shown}");
}

#[test]
fn a_command_of_several_messages_is_all_shown_before_it_can_be_allowed() {
    let bot = with_files(Bot::with(Agent::Claude).config("weixin.send_cap = 2"), &["data"]);
    bot.exchange(&format!("run rm -f data '```' \u{202e}a --{}", "长".repeat(4500)), "/more");
    assert_eq!(bot.times_told("【1】"), 0);
    bot.exchange("1", "【1】允许一次");
    assert!(bot.workspace.join("data").exists(), "that answer was written before the end had been shown");
    let pieces: Vec<_> = bot.phone.texts().into_iter().filter(|text| text.contains("长长")).collect();
    assert_eq!(pieces.concat().matches('长').count(), 4500);
    assert!(pieces.iter().all(|text| text.starts_with("```\n") && text.matches("```").count() == 2), "{pieces:?}");
    assert!(pieces[0].contains(r"$ rm -f data '\`\`\`' \u{202e}a"), "{}", pieces[0]);
    bot.exchange("2", "用户拒绝");
}

#[test]
fn a_command_that_is_too_long_to_show_is_refused_unasked() {
    let bot = with_files(Bot::with(Agent::Claude), &["data"]);
    bot.exchange(&format!("run rm -f data {}", "长".repeat(13_000)), "把它拆成几次较短的调用");
    bot.wait_until("the notice", || bot.times_told("没法完整给你看，已拒绝") == 1);
    bot.exchange("/audit", "太长，没法完整显示，已拒绝");
    assert!(bot.workspace.join("data").exists() && bot.times_told("【1】") == 0);
}

#[test]
fn wechat_hides_nothing_of_an_answer_a_question_or_a_rule() {
    let bot = with_files(Bot::with(Agent::Claude), &[]);
    bot.exchange("say a < b, Vec<String>, __init__, `*a* < __b__`", "a ＜ b, Vec＜String>, `__init__`, `*a* < __b__`");
    bot.exchange(r#"call notify {"text": "CPU<80%"}"#, "CPU＜80%");
    bot.phone.expect("got: ");
    bot.exchange("/rules deny rm *a* __old__", "禁止 `rm *a* __old__`");
    bot.exchange("/cron 每天9点 查原因 --check test *a* -nt __old__ < in", "test *a* -nt __old__ < in`");
}
