//! The homes in `tests/homes`, each written by one release, which every later one must open whole.
//!
//! To add one at a release, run these tests with `WECREW_TEST_KEEP_HOME=1`. A kept home is never changed.

use std::{
    fs,
    path::{Path, PathBuf},
};

use rusqlite::Connection;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    components::cache,
    login::bind_as,
    support::{
        bot::Bot,
        sandbox::{Agent, find_program},
        wecom::{Office, SECRET, Wecom},
    },
};

const PAST_THE_ALLOWANCE: usize = 12;

/// What a home names outside itself, and differs from one test to the next.
#[derive(Serialize, Deserialize)]
struct Surroundings([String; 4]);

impl Surroundings {
    const FILE: &str = "surroundings.json";

    fn of(bot: &Bot, wecom: &Wecom) -> Surroundings {
        Surroundings([bot.sandbox.home.display().to_string(), bot.ilink.cdn_url(), bot.ilink.base_url(), wecom.url()])
    }
}

fn homes() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/homes")
}

fn sandboxed() -> Bot {
    Bot::with(Agent::Omp).env("WECREW_COMPONENTS", cache("components")).env("WECREW_WECOM_SECRET", SECRET)
}

#[test]
fn every_released_home_opens_whole() {
    if std::env::var_os("WECREW_TEST_KEEP_HOME").is_some() {
        let archive = homes().join(concat!(env!("CARGO_PKG_VERSION"), ".tar.gz"));
        assert!(!archive.exists(), "this version has its home; raise the version first");
        pack(&lived_in(), &archive);
    }
    let archives: Vec<_> = fs::read_dir(homes()).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!archives.is_empty());
    for archive in archives {
        let office = unpack(&archive);
        assert_eq!(schema(&office.bot), schema(&Bot::start_without_agent()), "a released migration was edited");
        finds_everything(&office);
        if archive.ends_with("0.1.0.tar.gz") {
            tells_that_members_are_confined(&office);
        } else {
            office.bot.exchange("/undo", "notes.txt");
            assert!(!office.bot.workspace.join("notes.txt").exists());
        }
    }
}

/// Ends with a kill, so that the write-ahead log and a running turn are part of it.
fn lived_in() -> Office {
    let mut bot = sandboxed().log_in();
    let (gates, home) = (bot.llm.take_orders(), bot.home.clone());
    bot.exchange("/config set footer.cny_rate 6.5", "6.5");
    bot.exchange("say 暗号是菠萝", "暗号是菠萝");
    bot.terminate();
    let mut office = Office::open(bot);
    let Office { owner, bot, wecom } = &office;
    let call = |tool: &str, arguments, reply: &str| bot.exchange(&format!("/agent call {tool} {arguments}"), reply);

    call("remember", json!({"text": "周五不发布"}), "Remembered");
    bot.exchange("write notes.txt hello", "改了 1 个文件");
    bot.exchange("run rm -rf gone", "请求批准");
    bot.exchange("2 先备份", "先备份");
    let members = json!([{"to": "coder", "task": "say RESULT: 写好了"}]);
    call("ticket", json!({"title": "问候语", "members": members}), "echo: RESULT: 写好了");
    bot.exchange("/rules deny git push", "禁止 git push");
    bot.exchange("/cron 每天早上9点 --remind 喝水", "喝水");
    bot.phone.file("合同.txt", "逾期交货的违约金为每日千分之三。".as_bytes());
    bot.phone.expect("已保存 合同.txt");
    bot.wait_until("the vectors", || bot.query::<i64>("SELECT count(*) FROM vectors") != [0]);
    bot.exchange("say 看过了", "看过了");
    fs::create_dir_all(home.join("skills")).unwrap();
    fs::write(home.join("skills/heat.toml"), "aliases = ['机房温度']\nrun = ['sh', '-c', 'echo 21 度']").unwrap();
    bot.output_of(&["hub", "workspace", bot.workspace.to_str().unwrap()]);
    bot.output_of(&["hub", "send", "--id", "one", "--workspace", "workspace", "say 做完了"]);
    bot.output_of(&["hub", "wait", "one"]);

    owner.ask("/allow mei");
    wecom.private("mei").ask("/session new 周报 每周汇总");
    wecom.group("wrAbC", "lin").ask("/name 研发群");
    bind_as(bot, &["客人"], "guest").ask("/session new 作业");

    owner.say(".coder hold last");
    gates.wait_at("last");
    // Too long to be merged.
    (1..=PAST_THE_ALLOWANCE).for_each(|number| drop(bot.push(&format!("{} 第 {number} 封。", "信".repeat(1500)))));
    let spent = "SELECT id FROM chats WHERE used = 10 AND id NOT IN (SELECT chat FROM sends WHERE taken_at IS NULL)";
    bot.wait_until("the allowance to run out", || bot.query::<i64>(spent).len() == 1);
    office.bot.kill();
    office.bot.expect_no_process();
    office
}

fn finds_everything(Office { owner, bot, wecom }: &Office) {
    bot.llm.take_orders();
    bot.phone.say("/more");
    bot.wait_until("what was held", || bot.times_told(&format!("第 {PAST_THE_ALLOWANCE} 封")) == 1);
    assert_eq!(bot.times_told("第 1 封"), 0, "what was sent is not sent again");
    for (command, words) in [
        ("/config footer.cny_rate", "6.5"),
        ("/sessions", "coder"),
        ("/memory", "周五不发布"),
        ("/audit", "拒绝：先备份"),
        ("/todo", "问候语"),
        ("/rules", "禁止 git push"),
        ("/cron", "喝水"),
        ("/find 违约金", "每日千分之三"),
        ("/usage all", "mock/mock-1"),
        ("/chats", "研发群"),
        ("机房温度", "21 度"),
    ] {
        bot.exchange(command, words);
    }
    bot.wait_until("the files to be read again", || {
        bot.query::<i64>("SELECT id FROM documents WHERE reader = 0") == [0; 0]
    });
    assert_eq!(bot.query::<i64>("SELECT document FROM uploads"), [1], "an unchanged text stays the same document");
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM vectors"), [1]);
    assert!(!bot.exchange("/find 违约金", "每日千分之三").contains("旧版本"));
    assert_eq!(bot.context_at("还记得吗")[0], "say 暗号是菠萝");
    assert!(bot.output_of(&["hub", "get", "one"]).contains(r#""report":"做完了""#));
    assert_eq!(bot.http().get("/api/page/search?q=%E8%8F%A0%E8%90%9D").json["lines"].as_array().unwrap().len(), 2);
    let crew = bot.http().get("/api/page/crew").json;
    let worker = crew.as_array().unwrap().iter().find(|session| session["preview"] == "做完了").unwrap();
    assert_eq!([&worker["talks"][0]["peer"], &worker["talks"][1]], [&"hub".into(), &serde_json::Value::Null]);

    owner.say("/allow");
    owner.expect("被中断");
    owner.expect("mei");
    let (mei, guest) = (wecom.private("mei"), bot.ilink.phone("guest"));
    mei.say("/sessions");
    mei.expect("每周汇总");
    guest.say("/sessions");
    guest.expect("作业");
    assert_eq!(bot.query::<String>("PRAGMA integrity_check"), ["ok"]);
    assert_eq!(bot.query::<String>("PRAGMA foreign_key_check"), [""; 0]);
}

fn tells_that_members_are_confined(Office { owner, bot, .. }: &Office) {
    let notices = || owner.times_shown("/allow ID [群名] trusted") + bot.times_told("成员和群的 agent 会被隔离");
    bot.wait_until("word that members are now confined", || notices() == 1);
    assert_eq!(bot.query::<i64>("SELECT owes_confinement_notice FROM home"), [0]);
}

fn schema(bot: &Bot) -> Vec<String> {
    bot.query("SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name")
}

fn tar(bot: &Bot, arguments: &[&str]) {
    let ran = bot.run(find_program("tar"), arguments, "");
    assert_eq!(ran.code, Some(0), "{ran:?}");
}

fn pack(Office { bot, wecom, .. }: &Office, archive: &Path) {
    fs::write(bot.sandbox.home.join(Surroundings::FILE), json!(Surroundings::of(bot, wecom)).to_string()).unwrap();
    // Guests' agents fill their homes with caches. Two extensions name this binary's path, and are written at each start.
    let left_out = [
        "--exclude=control.sock",
        "--exclude=state/bin",
        "--exclude=gate.js",
        "--exclude=retry.js",
        "--exclude=state/guests/*/home/.*",
    ];
    let what = ["--numeric-owner", "-czf", archive.to_str().unwrap(), Surroundings::FILE, "state", "workspace"];
    tar(bot, &[&left_out[..], &what].concat());
}

fn unpack(archive: &Path) -> Office {
    let bot = sandboxed();
    let wecom = Wecom::start(bot.journal());
    tar(&bot, &["--no-same-owner", "-xzf", archive.to_str().unwrap()]);
    let then: Surroundings =
        serde_json::from_slice(&fs::read(bot.sandbox.home.join(Surroundings::FILE)).unwrap()).unwrap();
    let database = bot.database();
    for (old, new) in then.0.iter().zip(&Surroundings::of(&bot, &wecom).0) {
        replace_in_files(&bot.home, old, new);
        replace_in_rows(&database, old, new);
    }
    // These simulators know none of the old logins, and count their ids from the start again.
    for name in ["owner", "guest"] {
        let login = bot.ilink.bind(name).credentials();
        let sql = "UPDATE bindings SET bot_id = ?, token = ?, cursor = '' WHERE chat IN (SELECT id FROM chats WHERE address = ?)";
        assert_eq!(database.execute(sql, [login.bot_id, login.token, login.user_id]), Ok(1));
    }
    database.execute("UPDATE messages SET external_id = 'old' || external_id", []).unwrap();
    drop(database);
    let mut office = Office { owner: wecom.private("lin"), bot, wecom };
    office.resume();
    office
}

fn replace_in_files(folder: &Path, old: &str, new: &str) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        match path.extension().and_then(|ending| ending.to_str()) {
            Some("toml" | "json" | "jsonl") => {
                fs::write(&path, fs::read_to_string(&path).unwrap().replace(old, new)).unwrap()
            }
            _ if path.is_dir() => replace_in_files(&path, old, new),
            _ => {}
        }
    }
}

fn replace_in_rows(database: &Connection, old: &str, new: &str) {
    let sql = "SELECT tables.name, columns.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
        WHERE tables.type = 'table' AND columns.type = 'TEXT'";
    let mut columns = database.prepare(sql).unwrap();
    let columns: Vec<(String, String)> =
        columns.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
    for (table, column) in columns {
        let sql = format!("UPDATE {table} SET `{column}` = replace(`{column}`, ?1, ?2) WHERE instr(`{column}`, ?1)");
        database.execute(&sql, [old, new]).unwrap();
    }
}
