//! The embedder, through `wecrew embed`.

use std::{
    fs,
    io::{BufRead, BufReader, Lines, Write},
    os::unix::fs::symlink,
    process::{Child, ChildStdout, Stdio},
};

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::{BINARY, bare, cache, entry, real_model};
use crate::support::{bot::Bot, processes::Process};

struct Embedding {
    bot: Bot,
    child: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Embedding {
    fn start(config: &str) -> Embedding {
        let bot = bare().config(config);
        let mut child =
            bot.sandbox.command(BINARY).arg("embed").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Embedding { bot, answers: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    /// By links, so that the vectors that are cached are this test's own.
    fn install(self) -> Embedding {
        let folder = self.bot.home.join("components");
        fs::create_dir(&folder).unwrap();
        for package in [entry(&cache("components"), "onnxruntime"), real_model()] {
            symlink(&package, folder.join(package.file_name().unwrap())).unwrap();
        }
        self
    }

    fn send(&mut self, request: Value) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{request}").unwrap();
    }

    fn answer(&mut self) -> Value {
        serde_json::from_str(&self.answers.next().unwrap().unwrap()).unwrap()
    }

    #[track_caller]
    fn ask<T: serde::de::DeserializeOwned>(&mut self, kind: &str, texts: &[&str]) -> Vec<T> {
        self.send(json!({kind: texts}));
        let answer = self.answer();
        serde_json::from_value(answer[kind].clone()).unwrap_or_else(|_| panic!("{answer}"))
    }

    #[track_caller]
    fn queries(&mut self, texts: &[&str]) -> Vec<Vec<f32>> {
        self.ask("queries", texts)
    }

    fn error(&mut self) -> String {
        self.send(json!({"queries": ["hello"]}));
        self.answer()["error"].as_str().expect("an error").to_owned()
    }

    fn worker(&self) -> Option<Process> {
        let is_worker = |command: &str| command.ends_with("--embedding-worker") && !command.contains("--guardian");
        self.bot.processes().into_iter().find(|process| is_worker(&process.command))
    }
}

impl Drop for Embedding {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn the_real_model_scores_as_sentence_transformers_does() {
    let mut embedding = Embedding::start("");
    assert!(embedding.error().contains("wecrew install semantic"));
    let mut embedding = embedding.install();
    let facts =
        [("这个月的开销是多少", 0.9727), ("How much did I spend this month?", 0.8892), ("帮我写一个排序算法", 0.1607)];
    let question = embedding.queries(&["这个月花了多少钱"]).remove(0);
    for (text, expected) in facts {
        let score = cosine(&question, &embedding.queries(&[text])[0]);
        assert!((score - expected).abs() < 0.002, "{text}: {score}");
    }
    for vector in embedding.queries(&["", " \n", "\0", "🙂<s></s>", &"长".repeat(1_000_000)]) {
        assert_eq!(vector.len(), 384);
        assert!((cosine(&vector, &vector) - 1.0).abs() < 1e-4);
    }
}

#[test]
fn a_long_passage_is_read_to_its_end_and_queries_overtake_it() {
    let mut embedding = Embedding::start("").install();
    let rain = "今天一直在下雨，路上的行人都打着伞，街边的小店早早就关了门。".repeat(5);
    let servers = "数据库服务器的内存不足，导致查询超时，运维人员连夜扩容并重启了服务。".repeat(4);
    let passages: Vec<Vec<Vec<f32>>> = embedding.ask("passages", &["你好", " \n", &format!("{rain}{servers}")]);
    assert_eq!(passages.iter().map(Vec::len).collect::<Vec<_>>(), [1, 0, 2]);
    let questions = embedding.queries(&["rainy weather", "the database ran out of memory"]);
    let [weather, outage] = [0, 1].map(|asked| [0, 1].map(|piece| cosine(&questions[asked], &passages[2][piece])));
    assert!(weather[0] > weather[1] && outage[1] > outage[0], "{weather:?} {outage:?}");

    embedding.send(json!({"passages": [rain.repeat(1000)]}));
    assert_eq!(embedding.queries(&["rainy weather", "the database ran out of memory"]), questions);
}

#[test]
fn the_worker_exits_when_idle_and_cached_vectors_do_not_wake_it() {
    let mut embedding = Embedding::start("embedding.idle_secs = 1").install();
    let first: Vec<Vec<f32>> = embedding.ask("cached", &["看看用量", "stop"]);
    embedding.bot.wait_until("the worker to exit", || embedding.worker().is_none());
    assert_eq!(embedding.ask::<Vec<f32>>("cached", &["看看用量", "stop"]), first);
    assert_eq!(embedding.worker(), None);
    assert_eq!(embedding.queries(&["看看用量", "stop"]), first);
}

#[test]
fn a_killed_worker_fails_its_request_and_is_started_again() {
    let mut embedding = Embedding::start("").install();
    embedding.send(json!({"passages": ["word ".repeat(100_000)]}));
    embedding.bot.wait_until("the worker", || embedding.worker().is_some());
    embedding.worker().unwrap().signal(Signal::SIGKILL);
    let answer = embedding.answer();
    assert!(answer["error"].as_str().is_some_and(|error| error.contains("SIGKILL")), "{answer}");
    assert_eq!(embedding.queries(&["hello"]).len(), 1);

    embedding.child.kill().unwrap();
    embedding.bot.wait_until("the worker to follow its parent", || embedding.worker().is_none());
}

#[test]
fn a_broken_model_is_named_and_not_tried_in_a_loop() {
    let mut embedding = Embedding::start("embedding.folder = 'mine'").install();
    assert!(embedding.error().contains("mine/model.onnx"));
    let (folder, doctor) = (embedding.bot.home.join("mine"), embedding.bot.cli(&["doctor"], ""));
    assert!(doctor.stdout.contains("✗ The semantic model failed"), "{doctor:?}");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("model.onnx"), "not a model").unwrap();
    let second = embedding.error();
    assert!(second.contains("[embedding]") && !second.contains("mine/model.onnx"), "{second}");
    // A third start would find the file missing again.
    fs::remove_dir_all(folder).unwrap();
    assert_eq!(embedding.error(), second);
}

#[test]
fn a_model_of_ones_own_gets_its_prefixes_and_length() {
    let folder = tempfile::tempdir_in(cache("")).unwrap();
    for file in ["tokenizer.json", "model.safetensors"] {
        fs::hard_link(real_model().join(file), folder.path().join(file)).unwrap();
    }
    fs::write(folder.path().join("own.onnx"), include_bytes!("../../../vendor/graphs/minilm.onnx")).unwrap();
    let settings = "onnx_file = 'own.onnx'\nmax_tokens = 16\nquery_prefix = 'The cat '\npassage_prefix = 'The '";
    let mut embedding = Embedding::start(&format!("[embedding]\nfolder = {:?}\n{settings}", folder.path())).install();
    let passage = "cat sleeps on the warm mat. Prices rose sharply in the last quarter of the year.";
    let pieces = embedding.ask::<Vec<Vec<f32>>>("passages", &[passage]).remove(0);
    assert_eq!(pieces.len(), 2);
    assert!(cosine(&pieces[0], &embedding.queries(&["sleeps on the warm mat."])[0]) > 0.9999);
}
