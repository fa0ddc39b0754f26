//! A home that is moved, or restored from a backup at another path.

use std::{
    fs,
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};

use crate::{
    login::bind_as,
    support::{bot::Bot, sandbox::Agent},
};

/// Points the stopped daemon's next start at another home.
fn use_home(mut bot: Bot, home: &Path) -> Bot {
    bot.home = home.to_owned();
    bot.env("WECREW_HOME", home)
}

#[test]
fn a_backup_works_at_another_path_and_asks_before_it_runs_its_queue() {
    let mut bot = Bot::start();
    let gates = bot.llm.take_orders();
    bot.phone.file("合同.txt", "违约金为每日千分之三。".as_bytes());
    bot.phone.expect("已保存 合同.txt");
    bot.exchange("say 看过了", "看过了");
    let guest = bind_as(&bot, &["客人"], "guest");
    guest.say("write draft.txt 暗号是菠萝");
    guest.expect("got: ");
    let digest = hex::encode(&Sha256::digest(bot.home.join("guests/2/chat-2").to_str().unwrap())[..4]);
    fs::create_dir_all(bot.home.join("memory/workspaces")).unwrap();
    fs::write(bot.home.join(format!("memory/workspaces/chat-2-2-{digest}.md")), "周五不发布").unwrap();

    bot.phone.say("hold first");
    gates.wait_at("first");
    bot.exchange("run echo once >> ran.txt", "已排队");
    let copy = PathBuf::from(bot.output_of(&["backup", "another place"]).trim_end());
    gates.open("first");
    bot.phone.expect("got: ");
    bot.exchange("/session new 周报", "已新建");
    bot.terminate();
    // A backup from the first release has nothing that says where its home was.
    let database = rusqlite::Connection::open(copy.join("wecrew.db")).unwrap();
    database.execute("UPDATE home SET site = NULL", []).unwrap();
    drop(database);

    let mut bot = use_home(bot, &copy);
    bot.resume();
    bot.wait_until("the question", || bot.times_told("从备份恢复的") == 1);
    bot.wait_until("word of the command", || bot.times_told("「/session new 周报」是恢复备份之前发的") == 1);
    assert_eq!(fs::read_to_string(bot.workspace.join("ran.txt")).unwrap(), "once\n");
    for path in bot.query::<String>("SELECT path FROM uploads UNION SELECT path FROM attachments") {
        assert!(Path::new(&path).starts_with(&copy) && Path::new(&path).is_file(), "{path}");
    }

    guest.say("run pwd; cat draft.txt");
    assert!(guest.expect("暗号是菠萝").text.contains("another place"));
    assert_eq!(bot.llm.expect("run pwd").user_texts[0], "write draft.txt 暗号是菠萝");
    assert!(bot.llm.expect("run pwd").notes.contains(&format!("/state is now {}", copy.display())));
    guest.say("/memory");
    guest.expect("周五不发布");

    let code = bot.query::<String>("SELECT code FROM questions WHERE title LIKE '%从备份恢复%'").remove(0);
    bot.phone.say(&format!("{code} 1"));
    bot.wait_until("the held turn", || fs::read_to_string(bot.workspace.join("ran.txt")).unwrap() == "once\nonce\n");
}

#[test]
fn a_moved_home_keeps_a_guests_conversation_with_any_agent_and_asks_nothing() {
    for (agent, name) in [(Agent::Omp, "omp"), (Agent::Claude, "claude"), (Agent::Codex, "codex")] {
        let mut bot = Bot::with(agent).config(&format!("agents.default = {name:?}")).log_in();
        bot.llm.take_orders();
        let guest = bind_as(&bot, &["客人"], "guest");
        guest.say("say 暗号是菠萝");
        guest.expect("暗号是菠萝");
        bot.terminate();
        let moved = bot.sandbox.home.join("新家");
        fs::rename(&bot.home, &moved).unwrap();

        let mut bot = use_home(bot, &moved);
        guest.say("say 暗号呢");
        bot.resume();
        guest.expect("暗号呢");
        assert_eq!(bot.llm.expect("暗号呢").user_texts[0], "say 暗号是菠萝", "{name}");
    }
}
