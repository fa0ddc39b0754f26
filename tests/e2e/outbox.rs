//! Files from the agent to the chat: the outbox, and the `send_file` tool.

use std::{fs, path::Path};

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::{
    bot::Bot,
    ilink::{Endpoint, Fault, Kind},
    llm::Part,
    sandbox::Agent,
    wait::Gate,
};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
const MP4: &[u8] = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom";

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
    let (own, day) = bot.outbox_folders();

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
    let (own, day) = bot.outbox_folders();
    let written = bot.workspace.join(&day).join("phone-loose.txt");
    bot.phone.say(&format!(
        "run mkdir -p {own}; echo x >{own}/phone.txt; echo x >{}; until test -e go; do sleep 0.05; done",
        written.display()
    ));
    bot.wait_until("the files to be written", || written.exists());

    bot.cli(&["chat"], "/session new desk\nhello\n");
    let (theirs, _) = bot.outbox_folders();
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

    let (own, _) = bot.outbox_folders();
    fs::create_dir_all(bot.workspace.join(&own)).unwrap();
    fs::write(bot.workspace.join(&own).join("once.txt"), "x").unwrap();
    send(json!({"path": format!("{own}/once.txt")}));
    bot.wait_until("the file to arrive", || files_shown(&bot).len() == 2 && bot.times_told("got: 已交给") == 4);
    bot.exchange("/ping", "pong");
    assert_eq!(files_shown(&bot), ["chart.png", "once.txt"]);
    assert!(bot.workspace.join(&own).join("once.txt").exists(), "it was there before the turn");

    // The turn's own file is sent once, though its end finds it still there, and is then removed.
    let (file, upload) = (format!("{own}/fresh.txt"), Gate::default());
    let calls =
        Mutex::new(vec![("send_file", json!({"path": file})), ("bash", json!({"command": format!("echo x >{file}")}))]);
    bot.llm.script(move |request| {
        vec![calls.lock().pop().map_or(Part::text("handed over"), |(tool, with)| request.call(tool, with))]
    });
    bot.ilink.fail(Endpoint::Upload, [Fault::Held(upload.clone())]);
    bot.phone.say("go");
    bot.wait_until("the turn to end", || bot.query::<i64>("SELECT count(*) FROM turns WHERE state = 'done'") == [10]);
    upload.open();
    bot.wait_until("the file to go", || !bot.workspace.join(&own).join("fresh.txt").exists());
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM deliveries WHERE content LIKE '%fresh.txt%'"), [1]);
}

/// Returns the names of the files that have been queued for any chat.
fn files_taken(bot: &Bot) -> Vec<String> {
    bot.query("SELECT content ->> '$.file.name' FROM deliveries WHERE content -> 'file' NOT NULL ORDER BY 1")
}

fn put(bot: &Bot, path: &str) {
    let path = bot.workspace.join(path);
    fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, "the project's")).unwrap();
}

#[test]
fn a_projects_files_stay_whatever_the_turn_does_to_them() {
    let bot = Bot::with(Agent::Omp).config("approval.mode = 'off'").log_in();
    let gates = bot.llm.take_orders();
    bot.exchange("hello", "echo: hello");
    let (own, day) = bot.outbox_folders();
    let commit = |message| {
        git(
            &bot,
            &["-c", "user.name=a", "-c", "user.email=a@example.test", "commit", "-q", "--allow-empty", "-m", message],
        )
    };
    git(&bot, &["init", "--quiet", "--initial-branch=main"]);
    commit("first");
    git(&bot, &["switch", "--quiet", "--create", "mail"]);
    let tracked = ["outbox/2026-03-01/a.eml".to_owned(), format!("{own}/tracked.txt")];
    tracked.iter().for_each(|path| put(&bot, path));
    git(&bot, &["add", "--force", &tracked[0], &tracked[1]]);
    commit("mail");
    git(&bot, &["switch", "--quiet", "main"]);
    bot.exchange("run git switch mail", "got: ");

    let untracked = ["outbox/2026-03-02/b.eml".to_owned(), format!("{day}/c.eml"), format!("{own}/d.eml")];
    untracked.iter().for_each(|path| put(&bot, path));
    assert!(git(&bot, &["status", "--porcelain", "-uall"]).contains("outbox/2026-03-02/b.eml"), "git sees it");
    bot.exchange("run chmod -R go-rwx outbox; cd outbox/2026-03-02; mv b.eml moved.eml", "got: ");
    bot.exchange(&format!("run touch {day}/c.eml; sed -i s/the/a/ {own}/d.eml"), "got: ");
    bot.wait_until("the report", || bot.times_told("d.eml 是原来就有的文件") == 1);

    // Another program writes while a turn runs no tool.
    let meanwhile = [format!("{day}/e.eml"), format!("{own}/f.eml")];
    bot.phone.say("hold thought");
    gates.wait_at("thought");
    meanwhile.iter().for_each(|path| put(&bot, path));
    gates.open("thought");
    bot.phone.expect("and finished");

    bot.exchange(&format!("run echo mine >{own}/mine.txt; git init -q {own}/repo; echo x >{own}/repo/x"), "got: ");
    bot.wait_until("the agent's file to go", || !bot.workspace.join(&own).join("mine.txt").exists());
    assert_eq!(files_taken(&bot), ["mine.txt"]);
    let moved = ["outbox/2026-03-02/moved.eml".to_owned()];
    for path in [&tracked[..], &untracked[1..], &meanwhile, &moved].concat() {
        assert!(bot.workspace.join(&path).exists(), "{path} is gone");
    }
}

#[test]
fn in_a_projects_own_outbox_only_the_sessions_folder_is_ours() {
    let bot = Bot::with(Agent::Omp);
    put(&bot, "outbox/2026-03-01/a.eml");
    let released = "/.gitignore\n/README.md\n/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]/\n";
    fs::write(bot.workspace.join("outbox/.gitignore"), released).unwrap();
    git(&bot, &["init", "--quiet"]);
    let bot = bot.log_in();
    bot.llm.take_orders();
    bot.exchange("hello", "echo: hello");
    let (own, day) = bot.outbox_folders();
    bot.exchange(
        &format!("run mkdir -p {own}; echo x >{day}/b.eml; echo x >{own}/mine.txt; : >{own}/empty"),
        "改了 1 个文件",
    );
    assert_eq!(files_taken(&bot), ["mine.txt"]);
    assert_eq!(git(&bot, &["status", "--porcelain", "-uall"]), format!("?? outbox/2026-03-01/a.eml\n?? {day}/b.eml\n"));

    // What the agent left there itself counts again once it is written again.
    bot.exchange(&format!("run touch {own}/empty"), "got: ");
    bot.exchange(&format!("run echo full >{own}/empty"), "got: ");
    assert_eq!(files_taken(&bot), ["empty", "mine.txt"]);

    let workspace = bot.workspace.to_str().unwrap();
    let session =
        serde_json::from_str::<Value>(&bot.output_of(&["hub", "workspace", workspace])).unwrap()["sessionId"].clone();
    let hubs = format!("{day}/session-{session}");
    put(&bot, &format!("{hubs}/before.txt"));
    let work = format!("run touch outbox/2026-03-01/a.eml {hubs}/before.txt; echo x >{hubs}/result.txt");
    bot.output_of(&["hub", "send", "--id", "one", "--workspace", workspace, &work]);
    let task: Value = serde_json::from_str(&bot.output_of(&["hub", "wait", "one"])).unwrap();
    assert_eq!(task["artifacts"], json!([{"path": format!("{workspace}/{hubs}/result.txt"), "kind": "outbox"}]));
}

#[test]
fn what_a_background_job_or_a_cut_off_turn_wrote_goes_with_the_next_answer() {
    let mut bot = Bot::start();
    bot.llm.take_orders();
    bot.exchange("hello", "echo: hello");
    let (own, _) = bot.outbox_folders();
    bot.exchange(
        &format!("start until test -e go; do sleep 0.05; done; mkdir -p {own}; echo x >{own}/job.txt"),
        "got: ",
    );
    fs::write(bot.workspace.join("go"), "").unwrap();
    bot.wait_until("the job's file to go", || files_shown(&bot) == ["job.txt"] && !bot.workspace.join(&own).exists());

    bot.phone.say(&format!("run mkdir -p {own}; echo x >{own}/half.txt; sh -c 'sleep 7003'"));
    bot.wait_until("the file to be written", || bot.runs("sleep 7003"));
    bot.wait_until("the call to be stored", || {
        bot.query::<i64>("SELECT id FROM calls WHERE gist LIKE '%half%'").len() == 1
    });
    bot.kill();
    bot.resume();
    bot.phone.expect("被中断");
    put(&bot, &format!("{own}/theirs.txt"));
    bot.exchange("go on", "echo: go on");
    assert_eq!(files_taken(&bot), ["half.txt", "job.txt"]);
}

#[test]
fn a_file_that_was_given_up_is_sent_when_the_agent_writes_the_same_again() {
    let bot = Bot::start();
    bot.llm.take_orders();
    bot.exchange("hello", "echo: hello");
    let write = format!("write {}/b.txt same", bot.outbox_folders().0);
    bot.ilink.fail(Endpoint::Upload, [Fault::Http(403)]);
    bot.phone.say(&write);
    bot.phone.expect("403");
    bot.exchange("/pending clear", "已清除");
    bot.phone.say(&write);
    assert_eq!(bot.phone.expect_media(Kind::File).bytes, b"same");
}
