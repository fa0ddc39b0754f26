//! `/sh` and `!COMMAND`.

use std::fs;

use crate::{
    login::bind_as,
    support::{bot::Bot, ilink::Kind, sandbox::Agent},
};

const KEY: &str = "a-value-that-must-not-show";

#[test]
fn a_command_runs_as_typed_and_its_output_fits_a_chat() {
    let bot = Bot::with(Agent::Omp).env("SHOP_API_KEY", KEY).env("WECREW_WECOM_SECRET", "the-bots-own-secret").log_in();
    bot.sh("git init -q; echo text >Notes.txt");
    bot.exchange("!git status --short", "?? Notes.txt");
    bot.exchange("！pwd", bot.workspace.to_str().unwrap());
    bot.exchange("／SH echo Ａb，你好", "Ａb，你好");
    bot.exchange("!printf '<%s>' “two words” 他说“好”", "<two words><他说“好”>");
    bot.exchange(r"!printf '\033[31mred\033[0m\n'; echo bad >&2; cat; echo end; exit 3", "red\nbad\nend");
    bot.phone.expect("退出码 3");
    bot.exchange("/sh true", "没有输出");
    bot.exchange("/sh no-such-program", "退出码 127");
    bot.exchange("/sh", "/sh 命令");
    bot.exchange("!echo \"key=$SHOP_API_KEY own=${WECREW_WECOM_SECRET:-unset}\"", "涉及凭据");
    bot.exchange("1", "key=*** own=unset");

    bot.sh(&format!("echo {KEY} >run.log"));
    bot.phone.say("!seq 5000; cat run.log");
    let file = String::from_utf8(bot.phone.expect_media(Kind::File).bytes).unwrap();
    assert!(file.starts_with("1\n2\n") && file.ends_with("\n5000\n***\n") && file.lines().count() == 5001);
    bot.phone.expect("5001 行");
    assert_eq!((bot.llm.requests().len(), bot.times_told(KEY)), (0, 0));

    // A session's name is an address only before the command.
    bot.exchange("/session new docs", "docs");
    bot.exchange("!echo listed .default", "listed .default");
    bot.exchange(".default !echo there", ".default:");
    for remark in ["！！！报错了", "!!", "！这个不对", "!important 不生效", "！git 提交失败了"] {
        bot.exchange(remark, &format!("echo: {remark}"));
    }
    let guest = bind_as(&bot, &["客人", "--unconfined"], "guest");
    assert!(guest.ask("!touch ran").contains("echo: !touch ran"));
    assert!(!bot.workspace.join("ran").exists());
}

#[test]
fn a_command_is_judged_like_an_agents_and_can_be_undone() {
    let bot = Bot::with(Agent::Omp).log_in();
    let _gates = bot.llm.take_orders();
    bot.sh("git init -q; echo data.db >.gitignore; echo kept >notes; echo rows >data.db");
    bot.exchange("!echo lost >notes", "改了 notes");
    bot.exchange("/undo", "命令「echo lost >notes」");
    assert_eq!(bot.sh("cat notes"), "kept\n");

    // What is saved while the question is open is not lost either.
    bot.exchange("!rm notes", "/undo 可以找回");
    bot.sh("echo more >>notes");
    bot.exchange("好", "改了 notes");
    assert!(!bot.workspace.join("notes").exists());
    bot.exchange("/undo", "命令「rm notes」");
    assert_eq!(bot.sh("cat notes"), "kept\nmore\n");

    // The question outlasts a turn of the agent's.
    bot.exchange("!rm data.db", "请求批准");
    bot.exchange("/agent hello", "echo: hello");
    let approval = bot.query::<i64>("SELECT max(id) FROM approvals")[0];
    assert_eq!(bot.http().get(&format!("/api/page/approvals/{approval}")).status, 200);
    bot.exchange("2", "没有运行");
    bot.exchange("!rm data.db; echo stopped-first", "请求批准");
    bot.exchange("/stop", "没有运行");
    assert!(bot.workspace.join("data.db").exists());
    bot.exchange("!rm data.db", "请求批准");
    let code = bot.query::<String>("SELECT code FROM questions ORDER BY id DESC LIMIT 1").remove(0);
    bot.exchange(&format!("{code} 1"), "找不回的 data.db");
    assert!(!bot.workspace.join("data.db").exists());

    bot.exchange("/rules deny touch", "touch");
    bot.exchange("!touch made", "被规则拒绝");
    let audit = bot.exchange("/audit", "$ touch made");
    assert_eq!(audit.matches("$ rm data.db").count(), 3, "{audit}");
    assert!(!bot.workspace.join("made").exists());

    // Input that ends with a question open does not keep the terminal chat waiting.
    assert!(bot.cli(&["chat"], "!git push --force\n").stdout.contains("请求批准"));
}

#[test]
fn a_command_runs_beside_a_turn_and_neither_is_credited_with_the_others_files() {
    let bot = Bot::with(Agent::Omp).log_in();
    let _gates = bot.llm.take_orders();
    let go = bot.sandbox.home.join("go");
    bot.sh(&format!("echo 'echo a >agents; until test -e {}; do sleep 0.1; done' >work.sh", go.display()));
    bot.phone.say("run sh work.sh");
    bot.wait_until("the agent's command", || bot.workspace.join("agents").exists());
    bot.exchange("!sleep 0.1; echo b >owners", "改了 owners。");
    fs::write(go, "").unwrap();
    let answer = bot.phone.expect("改了 1 个文件").text;
    assert!(answer.contains("agents") && !answer.contains("owners"), "{answer}");

    bot.phone.say("next");
    bot.expect_notes("ran a shell command");
    bot.phone.expect("echo: next");
    bot.exchange("/undo", "run sh work.sh");
    assert_eq!(["agents", "owners"].map(|name| bot.workspace.join(name).exists()), [false, true]);
    bot.exchange("/undo", "echo b");
    assert!(!bot.workspace.join("owners").exists());
}

#[test]
fn a_slow_command_holds_up_nothing_and_ends_with_all_that_it_started() {
    let mut bot = Bot::with(Agent::Omp).config("approval.mode = 'off'").log_in();
    let start = |bot: &Bot, first: &str| {
        bot.phone.say(&format!("!{first}; setsid -f sleep 7001; sleep 7002"));
        bot.wait_until("the command to run", || bot.runs("sleep 7001") && bot.runs("sleep 7002"));
    };
    let is_gone = |bot: &Bot| !bot.runs("sleep 7001") && !bot.runs("sleep 7002");
    start(&bot, "echo so-far; touch made");
    bot.exchange("!echo quick", "quick");
    bot.phone.expect("还在运行");
    bot.exchange("/undo", "还在工作");
    assert!(bot.exchange("/stop", "被中止了").contains("```\nso-far\n```"));
    bot.wait_until("the reply to /stop", || bot.times_told("已停止") == 1);
    assert!(is_gone(&bot));

    // After a crash it is not run again, and what it had done can be undone.
    bot.sh("echo first >log");
    start(&bot, "echo ran >>log");
    bot.kill();
    bot.wait_until("the command to end", || is_gone(&bot));
    bot.resume();
    bot.phone.expect("执行到一半");
    assert_eq!(bot.sh("cat log"), "first\nran\n");
    bot.wait_until("its changes", || bot.query::<i64>("SELECT count(*) FROM shell_runs WHERE ended_at IS NULL") == [0]);
    // It asks first if the command ran for long, as somebody else may have written the file meanwhile.
    if !bot.exchange("/undo", "log").contains("命令「") {
        bot.exchange("2", "命令「");
    }
    assert_eq!(bot.sh("cat log"), "first\n");

    bot.exchange("/config set shell.timeout_secs 1", "timeout_secs");
    bot.exchange("!setsid -f sleep 7001; sleep 7002", "超时");
    assert!(is_gone(&bot));
}
