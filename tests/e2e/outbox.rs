//! Files from the agent to the chat: the outbox, and the `send_file` tool.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::support::{
    bot::Bot,
    ilink::{Endpoint, Fault, Kind},
    sandbox::Agent,
    wait::Gate,
};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
const MP4: &[u8] = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom";

/// The folder that the agent was told to write to, and the day's folder above it.
fn folders(bot: &Bot) -> (String, String) {
    let system = bot.llm.requests().pop().unwrap().system;
    let pattern = regex_lite::Regex::new(r"(outbox/\d{4}-\d\d-\d\d)/session-\d+").unwrap();
    let told = pattern.captures(&system).expect("the agent is told of its outbox");
    (told[0].to_owned(), told[1].to_owned())
}

fn files_shown(bot: &Bot) -> Vec<String> {
    bot.phone.bubbles().into_iter().filter(|bubble| bubble.kind == Kind::File).map(|bubble| bubble.text).collect()
}

fn git(bot: &Bot, arguments: &[&str]) -> String {
    let output = bot.sandbox.command("git").current_dir(&bot.workspace).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn new_files_are_sent_after_the_turn_and_then_removed() {
    let bot = Bot::with(Agent::Omp).config("files.max_send_mb = 1\napproval.mode = 'off'").log_in();
    bot.llm.take_orders();
    git(&bot, &["init", "--quiet"]);
    fs::write(bot.sandbox.home.join("picture"), PNG).unwrap();
    fs::write(bot.sandbox.home.join("film"), MP4).unwrap();
    bot.exchange("hello", "echo: hello");
    bot.exchange("/outbox", "发件箱是空的");
    let (own, day) = folders(&bot);

    bot.exchange(
        &format!("run mkdir -p {own}/deep; cp ~/picture {own}/a.png; cp ~/film {own}/b.mp4; echo 内容 >{own}/deep/报告.txt; echo loose >{day}/z.txt"),
        "got: ",
    );
    bot.wait_until("the files and their folders to go", || !bot.workspace.join(&day).exists());
    let mut sent: Vec<_> = bot.phone.unread().into_iter().map(|file| (file.text, file.kind, file.bytes)).collect();
    sent.sort_by_key(|(name, kind, _)| (*kind as u8, name.clone()));
    let expected = [
        ("", Kind::Image, PNG),
        ("", Kind::Video, MP4),
        ("z.txt", Kind::File, b"loose\n"),
        ("报告.txt", Kind::File, "内容\n".as_bytes()),
    ];
    assert_eq!(sent, expected.map(|(name, kind, bytes)| (name.to_owned(), kind, bytes.to_vec())));

    let links = format!("ln -s ~/picture {own}/link; mkdir ~/away; echo x >~/away/x; ln -s ~/away {own}/folder");
    bot.exchange(&format!("run mkdir -p {own}; head -c 2097152 /dev/zero >{own}/big.bin; {links}"), "got: ");
    for report in ["big.bin 有 2 MB，超过 1 MB 的上限", "link 是符号链接", "folder 是符号链接"] {
        bot.wait_until(report, || bot.times_told(report) == 1);
    }
    bot.exchange("another turn", "echo: another turn");
    bot.exchange("/outbox", "big.bin · 2 MB，太大，不发送");
    assert_eq!((bot.times_told("超过 1 MB"), files_shown(&bot).len()), (1, 2));
    assert_eq!(git(&bot, &["status", "--porcelain"]), "");

    // With nothing else in them, the outbox and the workspace are empty folders too.
    bot.exchange(&format!("run rm -rf outbox .git; mkdir -p {own}; echo x >{own}/last.txt"), "got: ");
    assert_eq!(bot.phone.expect_media(Kind::File).text, "last.txt");
    bot.exchange("/ping", "pong");
    assert!(!bot.workspace.join(day).exists() && bot.workspace.join("outbox").exists());
}

#[test]
fn files_go_only_to_the_chat_that_asked() {
    let bot = Bot::start();
    bot.llm.take_orders();
    bot.exchange("hello", "echo: hello");
    let (own, day) = folders(&bot);
    let written = bot.workspace.join(&day).join("phone-loose.txt");
    bot.phone.say(&format!(
        "run mkdir -p {own}; echo x >{own}/phone.txt; echo x >{}; until test -e go; do sleep 0.05; done",
        written.display()
    ));
    bot.wait_until("the files to be written", || written.exists());

    bot.cli(&["chat"], "/session new desk\nhello\n");
    let (theirs, _) = folders(&bot);
    let desk = bot.cli(&["chat"], &format!("run mkdir -p {theirs}; echo x >{theirs}/desk.txt\n"));
    assert!(desk.stdout.contains("desk.txt") && !desk.stdout.contains("phone"), "{desk:?}");
    fs::write(bot.workspace.join("go"), "").unwrap();
    bot.wait_until("the outbox to be emptied", || !bot.workspace.join(&day).exists());
    let mut shown = files_shown(&bot);
    shown.sort();
    assert_eq!(shown, ["phone-loose.txt", "phone.txt"]);
}

#[test]
fn send_file_sends_from_the_workspace_and_nowhere_else() {
    let bot = Bot::start();
    bot.llm.take_orders();
    let send = |arguments: Value| bot.phone.say(&format!("call send_file {arguments}"));
    let picture = bot.workspace.join("chart.png");
    fs::write(&picture, PNG).unwrap();

    send(json!({"path": "chart.png", "caption": "This week"}));
    bot.phone.expect("This week");
    assert_eq!(bot.phone.expect_media(Kind::Image).bytes, PNG);
    bot.phone.expect("got: 已交给");
    send(json!({"path": picture, "kind": "file"}));
    assert_eq!(bot.phone.expect_media(Kind::File).text, "chart.png");
    bot.phone.expect("got: 已交给");
    assert!(picture.exists());

    send(json!({"path": "chart.png", "chat": "terminal"}));
    bot.phone.expect("got: 已交给 terminal");
    assert!(bot.cli(&["chat"], "").stdout.contains("chart.png"));

    let private = bot.sandbox.home.join("private.txt");
    fs::write(&private, "private").unwrap();
    std::os::unix::fs::symlink(&private, bot.workspace.join("link")).unwrap();
    for path in [&private, Path::new("../private.txt"), Path::new("link")] {
        send(json!({"path": path}));
        bot.phone.expect("不在工作目录里");
    }
    send(json!({"path": "missing"}));
    bot.phone.expect("读不了 missing");
    send(json!({"path": "chart.png", "chat": "nobody"}));
    bot.phone.expect("没有叫 nobody 的聊天");

    // Were it sent and removed before the turn's end, the end would have nothing to repeat.
    let (own, _) = folders(&bot);
    fs::create_dir_all(bot.workspace.join(&own)).unwrap();
    fs::write(bot.workspace.join(&own).join("once.txt"), "x").unwrap();
    let upload = Gate::default();
    bot.ilink.fail(Endpoint::Upload, [Fault::Held(upload.clone())]);
    send(json!({"path": format!("{own}/once.txt")}));
    bot.wait_until("the turn to end", || bot.query::<i64>("SELECT count(*) FROM ledger") == [9]);
    upload.open();
    bot.phone.expect("got: 已交给");
    bot.exchange("/ping", "pong");
    assert_eq!(files_shown(&bot), ["chart.png", "once.txt"]);
}
