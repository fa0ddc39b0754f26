//! The real reranker, wherever files are searched.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use super::{bare, cache, entry};
use crate::support::{bot::Bot, llm::Part};

/// The first stage prefers the first file, which has the question's words. Only the second answers it.
const FILES: [(&str, &str); 2] = [
    ("index.txt", "Frequent questions: how many times does the gateway retry a request? Who runs the gateway?"),
    ("manual.txt", "When a request fails, the gateway will retry it three times, and then it reports a timeout."),
];
const QUESTION: &str = "How many times does the gateway retry a request?";

fn link(bot: &Bot, packages: &[&str]) {
    let folder = bot.home.join("components");
    fs::create_dir_all(&folder).unwrap();
    for package in packages.iter().map(|name| entry(&cache("components"), name)) {
        symlink(&package, folder.join(package.file_name().unwrap())).unwrap();
    }
}

fn add(bot: &Bot, files: &[(&str, &str)]) {
    for (name, text) in files {
        fs::write(bot.sandbox.home.join(name), text).unwrap();
        bot.output_of(&["files", "add", name]);
    }
}

fn best_file(bot: &Bot, question: &str) -> Value {
    let found: Value = serde_json::from_str(&bot.output_of(&["files", "search", "--json", question])).unwrap();
    found[0]["file"].clone()
}

#[test]
fn it_works_without_the_embedding_model() {
    let bot = bare();
    add(&bot, &FILES);
    assert_eq!(best_file(&bot, QUESTION), "index.txt");
    link(&bot, &["onnxruntime", "reranker"]);
    assert_eq!(best_file(&bot, QUESTION), "manual.txt");
    assert!(bot.cli(&["doctor"], "").stdout.contains("The reranker runs"));
}

#[test]
fn a_chinese_question_gets_the_english_passage_that_answers_it() {
    let bot = bare();
    link(&bot, &["onnxruntime", "minilm"]);
    add(&bot, &FILES);
    assert_eq!(best_file(&bot, "网关会把请求重试几次？"), "index.txt");
    link(&bot, &["reranker"]);
    assert_eq!(best_file(&bot, "网关会把请求重试几次？"), "manual.txt");
}

#[test]
fn a_damaged_one_is_named_and_search_goes_on() {
    let bot = bare();
    link(&bot, &["onnxruntime", "minilm"]);
    add(&bot, &FILES);
    let whole = entry(&cache("components"), "reranker");
    let damaged = bot.home.join("components").join(whole.file_name().unwrap());
    fs::create_dir(&damaged).unwrap();
    for file in whole.read_dir().unwrap().flatten() {
        fs::File::create(damaged.join(file.file_name())).unwrap().set_len(file.metadata().unwrap().len()).unwrap();
    }
    let ran = bot.cli(&["files", "search", "网关会把请求重试几次？"], "");
    assert!(ran.stdout.contains("three times") && ran.stderr.contains("wecrew install rerank"), "{ran:?}");
    assert!(bot.cli(&["doctor"], "").stdout.contains("✗ The reranker failed"));
}

#[test]
fn find_the_agents_tool_and_prompts_use_it_as_soon_as_it_is_there() {
    let bot = Bot::start();
    add(&bot, &FILES);
    let find = || bot.phone.ask(&format!("/find {QUESTION}"));
    assert!(find().starts_with("1. index.txt"));
    link(&bot, &["onnxruntime", "reranker"]);
    // Loading may take longer than a search waits.
    bot.wait_until("the reranker to decide", || find().starts_with("1. manual.txt"));

    bot.llm.script(|request| match request.tool_results.last() {
        None => vec![Part::tool("search_files", json!({"query": QUESTION}))],
        Some(_) => vec![Part::text("好的")],
    });
    bot.phone.say(QUESTION);
    bot.phone.expect("好的");
    let requests = bot.llm.requests();
    for text in [&requests[0].last_user_text, requests.last().unwrap().tool_results.last().unwrap()] {
        assert!(text.find("manual.txt").unwrap() < text.find("index.txt").unwrap(), "{text}");
    }
}

#[test]
fn it_decides_whether_a_doubtful_question_is_about_the_files() {
    let bot = bare();
    link(&bot, &["onnxruntime", "minilm"]);
    let terms = "Either party may terminate this agreement with sixty days written notice. \
        Early termination incurs a penalty of two months fees.";
    add(&bot, &[("terms.txt", terms)]);
    let is_given = |question: &str| bot.cli(&["files", "brief"], &format!("{question}\n")).stdout.contains("penalty");
    assert!(!is_given("中途退出要罚多少钱"));
    link(&bot, &["reranker"]);
    bot.wait_until("the reranker to load in time", || is_given("中途退出要罚多少钱"));
    assert!(!is_given("怎么终止这个进程"));
}
