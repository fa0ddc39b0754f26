//! One piece of work by the real omp, which meets one fault after another.

use std::{fs, time::Duration};

use super::{proxies::with_proxy, sending::lose_one, storage::limit_files, wait_until_all_is_sent};
use crate::support::{
    bot::Bot,
    ilink::{Endpoint, Fault, Kind},
    llm::{Part, Usage},
    proxy::FAR_HOST,
    sandbox::Agent,
    wait::Gate,
};

const THEIR_FILE: &str = "outbox/2026-03-01/a.eml";

/// Makes the workspace a repository whose branch `mail` tracks a file in an `outbox/` of its own.
fn make_project(bot: &Bot) {
    let script = format!(
        "cd workspace && git init -qb main && git config user.name a && git config user.email a@example.test &&
         git commit -qm first --allow-empty && git switch -qc mail && mkdir -p $(dirname {THEIR_FILE}) &&
         echo theirs >{THEIR_FILE} && git add . && git commit -qm mail && git switch -q main && touch draft"
    );
    assert_eq!(bot.run("/bin/sh", &["-c", &script], "").code, Some(0));
}

#[test]
fn a_message_is_answered_through_every_fault() {
    let bot = Bot::with(Agent::NewerOmp).config("budget.turn_usd = 0.1");
    let (bot, _proxy) = with_proxy(bot, "ALL_PROXY", "socks5", &format!("https://{FAR_HOST}"));
    make_project(&bot);
    let bot = bot.log_in();
    let [download, upload, thinking, answering] = [(); 4].map(|()| Gate::default());
    let (mut step, gates) = (0, [thinking.clone(), answering.clone()]);
    bot.llm.script(move |request| {
        let outbox = regex_lite::Regex::new(r"outbox/[\d-]+/session-\d+").unwrap();
        let Some(outbox) = outbox.find(&request.system).map(|found| found.as_str()) else { return Vec::new() };
        step += 1;
        match step {
            1 => vec![Part::text("违约金是千分之三。"), request.run("git switch mail")],
            2 => vec![Part::Wait(gates[0].clone()), request.run("rm draft")],
            3 => vec![request.run(&format!("mkdir -p {outbox}; echo 摘要 >{outbox}/摘要.txt"))],
            4 => vec![request.run("true"), Part::Usage(Usage { input: 110_000, output: 0, cached: 0 })],
            _ => vec![Part::Wait(gates[1].clone()), Part::text("摘要写好了。")],
        }
    });

    bot.ilink.fail(Endpoint::Download, [Fault::Drips(download.clone())]);
    bot.phone.file("合同.txt", "违约金为每日千分之三。".repeat(100).as_bytes());
    bot.phone.expect("合同.txt 还在下载");
    bot.exchange("总结这份合同，删掉草稿", "你的消息在等它");
    download.open();
    bot.phone.expect("已保存 合同.txt");
    wait_until_all_is_sent(&bot);

    lose_one(&bot, || thinking.open());
    bot.exchange("/ping", "$ rm draft");
    bot.exchange("1", "先暂停了。要继续吗？");
    bot.phone.say("1");
    bot.wait_until("the turn to go on", || bot.query::<i64>("SELECT id FROM turns WHERE state = 'running'").len() == 1);
    wait_until_all_is_sent(&bot);

    limit_files(&bot, "0");
    answering.open();
    bot.phone.expect("磁盘满了");
    bot.ilink.fail_for(Endpoint::SendMessage, Fault::WebPage, Duration::from_secs(3));
    bot.ilink.fail(Endpoint::Upload, [Fault::Held(upload.clone())]);
    limit_files(&bot, "unlimited");
    bot.phone.expect("摘要写好了。");
    bot.exchange("/ping", "pong");
    upload.open();
    assert_eq!(bot.phone.expect_media(Kind::File).bytes, "摘要\n".as_bytes());

    wait_until_all_is_sent(&bot);
    assert_eq!((bot.times_told("违约金是千分之三。"), bot.times_told("摘要写好了")), (1, 1));
    assert_eq!(bot.phone.bubbles().iter().filter(|bubble| bubble.kind == Kind::File).count(), 1);
    assert_eq!(fs::read_to_string(bot.workspace.join(THEIR_FILE)).unwrap(), "theirs\n");
    assert!(!bot.workspace.join("draft").exists());
    assert!(bot.phone.ask("/pending").starts_with("没有暂存"));
}
