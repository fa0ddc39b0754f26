//! What asks and what does not, given the turn's checkpoint and the session's processes.

use std::{fs, process::Stdio};

use super::project;
use crate::support::{bot::Bot, llm::Part, sandbox::Agent};

#[test]
fn only_what_is_worth_keeping_asks_and_the_question_says_whether_undo_helps() {
    let bot = project(Bot::with(Agent::Claude)).log_in();
    bot.llm.script(|request| match request.last_user_text.as_str() {
        "tidy" if !request.answered && request.tool_results.is_empty() => {
            vec![request.run("echo 1 > scratch.db; echo made")]
        }
        _ if request.tool_results.iter().any(|result| result.contains("made")) => {
            vec![request.run("echo 2 > scratch.db; rm -rf scratch.db target src/__pycache__; echo gone")]
        }
        _ => vec![Part::text(format!("got: {}", request.tool_results.concat()))],
    });
    bot.exchange("tidy", "got: gone");
    assert!(["scratch.db", "target", "src/__pycache__"].iter().all(|name| !bot.workspace.join(name).exists()));

    bot.llm.take_orders();
    for _ in 0..2 {
        bot.exchange("run git status > out.log; : > notes.txt; echo fine", "got: fine");
    }
    assert_eq!(bot.times_told("请求批准"), 0);
    for (order, why) in [
        ("run rm -r build", "· 删除 ~/workspace/build\n/undo 可以找回"),
        ("run rm local.db", "· 删除 ~/workspace/local.db\n/undo 找不回来"),
        ("run mv .git old", "会移走 /undo 放不回的文件"),
        ("write local.db gone", "会覆盖 /undo 找不回的文件"),
    ] {
        bot.exchange(order, why);
        bot.exchange("2", "用户拒绝");
    }
    assert_eq!(fs::read_to_string(bot.workspace.join("local.db")).unwrap(), "kept");
    bot.exchange("run echo 1 > local.db", "【3】以后都这样：允许 覆盖 ~/workspace/local.db");
    bot.exchange("3", "got: ");
    bot.exchange("run echo 2 > local.db; cat local.db", "got: 2");
}

#[test]
fn a_session_ends_its_own_processes_unasked_and_no_others() {
    let bot = Bot::with(Agent::Claude).log_in();
    bot.llm.take_orders();
    let mut stranger = bot.sandbox.command("sleep").arg("600").stdin(Stdio::null()).spawn().unwrap();
    bot.exchange(&format!("run kill {}", stranger.id()), "会改动系统或别的进程");
    bot.exchange("2", "用户拒绝");
    assert!(stranger.try_wait().unwrap().is_none());
    stranger.kill().and_then(|()| stranger.wait()).unwrap();

    bot.exchange("run nohup sleep 600 >/dev/null 2>&1 & echo $! > job.pid; echo begun", "got: begun");
    let job: i32 = fs::read_to_string(bot.workspace.join("job.pid")).unwrap().trim().parse().unwrap();
    bot.exchange("run kill $(cat job.pid) && echo ended", "got: ended");
    bot.wait_until("the job to end", || bot.processes().iter().all(|process| process.pid != job));

    let agent = bot.phone.ask("run echo $PPID").lines().next().unwrap().replace("got: ", "");
    bot.exchange(&format!("run kill {agent}"), "会改动系统或别的进程");
}
