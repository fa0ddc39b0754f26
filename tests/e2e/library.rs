//! The file library, through `wecrew files add` and `wecrew files search`.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
};

use rusqlite::Connection;
use serde::Deserialize;

use crate::support::{
    bot::{Bot, Ran},
    sandbox::Agent,
};

const LEASE: &str = "仓库的租金是每月八千元，押金为两个月的租金。";
const RECIPE: &str = "做番茄炒蛋，先把鸡蛋打散，再用大火翻炒。";
const MANUAL: &str = "The gateway retries failed requests three times. error: timeout means that all of them failed.";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Passage {
    file: String,
    text: String,
    score: f32,
}

fn installed() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(".cache/components")
}

fn with_three_files(bot: Bot) -> Bot {
    for (name, text) in [("lease.txt", LEASE), ("食谱.md", RECIPE), ("deep/manual.txt", MANUAL)] {
        write(&bot, &format!("docs/{name}"), text);
    }
    assert!(add(&bot, "docs").contains("已添加 3 个文件"));
    bot
}

fn write(bot: &Bot, name: &str, content: impl AsRef<[u8]>) {
    let path = bot.sandbox.home.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

#[track_caller]
fn succeeded(ran: Ran) -> String {
    assert!(ran.code == Some(0) && ran.stderr.is_empty(), "{ran:?}");
    ran.stdout
}

#[track_caller]
fn add(bot: &Bot, path: &str) -> String {
    succeeded(bot.cli(&["files", "add", path], ""))
}

#[track_caller]
fn search(bot: &Bot, questions: &[&str]) -> Vec<Vec<Passage>> {
    let answers = succeeded(bot.cli(&["files", "search", "-k", "2", "--json"], &(questions.join("\n") + "\n")));
    answers.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// For each question the name of the best file, or "" if there is none.
#[track_caller]
fn best_files(bot: &Bot, questions: &[&str]) -> Vec<String> {
    search(bot, questions).iter().map(|found| found.first().map(|best| best.file.clone()).unwrap_or_default()).collect()
}

fn count(bot: &Bot, rows: &str) -> i64 {
    let database = Connection::open(bot.home.join("wecrew.db")).unwrap();
    database.query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get(0)).unwrap()
}

#[test]
fn every_line_gets_its_answer_whatever_is_in_it() {
    let bot = Bot::with(Agent::None);
    assert_eq!(best_files(&bot, &["租金"]), [""]);
    let bot = with_three_files(bot);
    let long = "番茄".repeat(200_000);
    let questions = ["倉庫的租金是多少？", "", "error: \"timeouts AND (", "*", "zebra", &long];
    assert_eq!(best_files(&bot, &questions), ["lease.txt", "", "manual.txt", "", "", "食谱.md"]);

    let found = search(&bot, &["仓库租金 鸡蛋 gateway"]).remove(0);
    assert!(found.len() == 2 && found[0].text == LEASE && found[0].score > found[1].score, "{found:?}");
    assert_eq!(succeeded(bot.cli(&["files", "search", "押金"], "")), format!("【1】lease.txt\n{LEASE}\n\n"));
}

#[test]
fn the_same_content_is_stored_once_and_a_changed_file_replaces_the_old() {
    let bot = with_three_files(Bot::with(Agent::None));
    write(&bot, "copy.txt", LEASE);
    assert!(add(&bot, "copy.txt").contains("另有 1 个已在文件库里"));
    assert_eq!((best_files(&bot, &["押金"]), count(&bot, "chunks")), (vec!["copy.txt".to_owned()], 3));

    write(&bot, "copy.txt", "zebra");
    write(&bot, "docs/食谱.md", "giraffe");
    add(&bot, "copy.txt");
    add(&bot, "docs/食谱.md");
    assert_eq!(best_files(&bot, &["押金", "zebra", "giraffe", "番茄"]), ["lease.txt", "copy.txt", "食谱.md", ""]);
    assert_eq!(count(&bot, "chunks"), 4);
}

#[test]
fn each_file_that_fails_is_named_and_the_rest_are_added() {
    let bot = Bot::with(Agent::None);
    for (name, text) in [("docs/empty.txt", ""), ("docs/lease.txt", LEASE), ("docs/.git/config", "zebra")] {
        write(&bot, name, text);
    }
    std::os::unix::fs::symlink("..", bot.sandbox.home.join("docs/loop")).unwrap();
    nix::unistd::mkfifo(&bot.sandbox.home.join("docs/pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    let ran = bot.cli(&["files", "add", "docs", "missing.pdf"], "");
    let named: Vec<_> = ran.stderr.lines().filter_map(|line| Some(line.split_once('：')?.0)).collect();
    assert_eq!((ran.code, named), (Some(1), vec!["docs/empty.txt", "docs/pipe", "missing.pdf"]), "{ran:?}");
    assert_eq!(best_files(&bot, &["押金", "zebra"]), ["lease.txt", ""]);
}

#[test]
fn a_lost_damaged_or_stale_index_is_built_again() {
    let bot = with_three_files(Bot::with(Agent::None));
    let index = bot.home.join("index/1");
    let file = |ending: &str| {
        index
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .find(|path| path.to_string_lossy().ends_with(ending))
            .unwrap()
    };
    let flip_a_byte = |path: PathBuf| {
        let mut bytes = fs::read(&path).unwrap();
        bytes[9] ^= 0xff;
        fs::write(path, bytes).unwrap();
    };
    let harms: [&dyn Fn(); 5] = [
        &|| fs::remove_dir_all(bot.home.join("index")).unwrap(),
        &|| fs::write(index.join("meta.json"), "{").unwrap(),
        &|| fs::write(file(".term"), "").unwrap(),
        &|| fs::remove_file(file(".idx")).unwrap(),
        &|| flip_a_byte(file(".idx")),
    ];
    for harm in harms {
        harm();
        assert_eq!(best_files(&bot, &["押金"]), ["lease.txt"]);
    }

    // Another database gives the same ids to other documents.
    let other = Bot::with(Agent::None);
    write(&other, "zoo.txt", "zebra");
    add(&other, "zoo.txt");
    fs::copy(other.home.join("wecrew.db"), bot.home.join("wecrew.db")).unwrap();
    assert_eq!(best_files(&bot, &["gateway", "zebra"]), ["", "zoo.txt"]);
}

#[test]
fn several_commands_add_at_once_beside_the_daemon() {
    let bot = Bot::start_without_agent();
    let animals = ["zebra", "giraffe", "walrus"];
    thread::scope(|scope| {
        for animal in animals {
            write(&bot, animal, format!("{animal} ").repeat(2000));
            scope.spawn(|| add(&bot, animal));
        }
    });
    assert_eq!(best_files(&bot, &animals), animals);
    bot.phone.say("/ping");
    bot.phone.expect("pong");
}

#[test]
fn the_model_finds_by_meaning_and_a_changed_one_makes_new_vectors() {
    let bot = with_three_files(Bot::with(Agent::None).env("WECREW_COMPONENTS", installed()));
    assert_eq!(count(&bot, "vectors"), 3);
    let questions = ["How much does the warehouse cost?", "网关会重试几次", "cooking eggs"];
    assert_eq!(best_files(&bot, &questions), ["lease.txt", "manual.txt", "食谱.md"]);

    Connection::open(bot.home.join("wecrew.db"))
        .unwrap()
        .execute_batch("CREATE TABLE old AS SELECT * FROM vectors")
        .unwrap();
    let bot = bot.config("embedding.passage_prefix = 'passage: '");
    assert_eq!(best_files(&bot, &questions), ["lease.txt", "manual.txt", "食谱.md"]);
    assert_eq!(count(&bot, "vectors JOIN old USING (chunk) WHERE vectors.pieces != old.pieces"), 3);
}

#[test]
fn the_daemon_does_what_waited_for_the_components() {
    let bot = with_three_files(Bot::with(Agent::None));
    let draw = "drawtext=font=Noto Sans CJK SC:text=发票号码 20481:fontsize=48:x=30:y=30";
    let mut ffmpeg = std::process::Command::new("ffmpeg");
    ffmpeg.args(["-v", "error", "-f", "lavfi", "-i", "color=white:480x120", "-vf", draw, "-frames:v", "1"]);
    assert!(ffmpeg.arg(bot.sandbox.home.join("bill.png")).status().unwrap().success());
    let ran = bot.cli(&["files", "add", "bill.png"], "");
    assert!(ran.code == Some(1) && ran.stderr.contains("wecrew install ocr"), "{ran:?}");
    assert_eq!(count(&bot, "vectors"), 0);

    let bot = bot.env("WECREW_COMPONENTS", installed()).log_in();
    bot.wait_until("the picture is read and all chunks have vectors", || count(&bot, "vectors") == 4);
    assert_eq!(best_files(&bot, &["20481"]), ["bill.png"]);
}
