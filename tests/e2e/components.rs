//! Installing the components, and the embedding worker with the real model.

mod embedding;
pub mod hub;
mod reranking;

use std::{
    fs::{self, File},
    io::Write,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Stdio,
    thread,
};

use self::hub::{Fault, Hub};
use crate::support::{
    bot::{Bot, Ran},
    sandbox::Agent,
};

const BINARY: &str = env!("CARGO_BIN_EXE_wecrew");
const CUT: u64 = 3_000_000;

pub fn cache(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(".cache").join(name);
    path.canonicalize().unwrap_or_else(|_| panic!("{} is missing; tests/run installs it", path.display()))
}

fn entry(folder: &Path, prefix: &str) -> PathBuf {
    let found =
        folder.read_dir().unwrap().flatten().find(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    found.unwrap_or_else(|| panic!("no {prefix}* in {}", folder.display())).path()
}

pub fn real_model() -> PathBuf {
    entry(&cache("components"), "minilm")
}

/// No agent, no pip and no npm.
fn bare() -> Bot {
    Bot::with(Agent::None).config("language = 'en'")
}

/// The real pip, with a folder for its index.
pub fn with_pip(wheels: &Path) -> Bot {
    let bot = bare().env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", wheels);
    symlink(cache("venv").join("bin/pip"), bot.sandbox.path("bin/pip")).unwrap();
    bot
}

/// It has the runtime already, so only the model is to come.
fn with_hub(hub: &Hub) -> Bot {
    let (bot, runtime) = (bare().env("HF_ENDPOINT", &hub.url), entry(&cache("components"), "onnxruntime"));
    fs::create_dir(bot.home.join("components")).unwrap();
    symlink(&runtime, bot.home.join("components").join(runtime.file_name().unwrap())).unwrap();
    bot
}

fn install(bot: &Bot, arguments: &[&str]) -> Ran {
    bot.cli(&[&["install"], arguments].concat(), "")
}

pub fn installed(bot: &Bot) -> Vec<String> {
    let listing = install(bot, &[]).stdout;
    listing.lines().filter_map(|line| Some(line.split_once(" · installed")?.0.to_owned())).collect()
}

#[track_caller]
fn assert_fails(ran: Ran, words: &[&str]) {
    assert!(ran.code == Some(1) && words.iter().all(|words| ran.stderr.contains(words)), "{ran:?}");
}

#[track_caller]
fn assert_works(ran: Ran) {
    assert!(ran.code == Some(0) && ran.stdout.contains("is installed"), "{ran:?}");
}

#[test]
fn lists_what_there_is_and_refuses_other_names() {
    let bot = bare();
    let listing = install(&bot, &[]).stdout;
    for name in ["semantic", "rerank", "ocr", "omp"] {
        assert!(listing.contains(&format!("{name} · not installed")), "{listing}");
    }
    assert_eq!(install(&bot, &["orc"]).code, Some(2));
    assert!(bot.cli(&["doctor"], "").stdout.contains("wecrew install semantic"));
}

#[test]
fn says_how_to_get_pip_and_npm() {
    let bot = bare();
    assert_fails(install(&bot, &["ocr"]), &["pip was not found", "apt install python3-pip", "--from"]);
    assert_fails(install(&bot, &["omp"]), &["npm was not found", "apt install npm"]);
    assert_fails(install(&bot.config("language = 'zh'"), &["ocr"]), &["没有找到 pip"]);
}

#[test]
fn two_installs_at_once_fetch_the_wheels_with_pip_once() {
    let bot = with_pip(&cache("wheels"));
    let runs = thread::scope(|scope| {
        let run = || bot.sandbox.command(BINARY).args(["install", "ocr"]).output().unwrap();
        [scope.spawn(run), scope.spawn(run)].map(|run| run.join().unwrap())
    });
    assert!(runs.iter().all(|run| run.status.success()), "{runs:?}");
    let fetches = runs.iter().map(|run| String::from_utf8_lossy(&run.stderr).matches("with pip").count());
    assert_eq!(fetches.sum::<usize>(), 2, "one for the runtime and one for the models: {runs:?}");
    assert_eq!(installed(&bot), ["ocr"]);
}

#[test]
fn passes_on_what_pip_complains_of() {
    let empty = tempfile::tempdir().unwrap();
    assert_fails(install(&with_pip(empty.path()), &["ocr"]), &["No matching distribution", "pip config list"]);
}

#[test]
fn installs_from_a_folder_and_mends_damage() {
    let (bot, wheels) = (bare(), cache("wheels"));
    let from_wheels = ["ocr", "--from", wheels.to_str().unwrap()];
    assert_works(install(&bot, &from_wheels));
    let model = entry(&entry(&bot.home.join("components"), "ppocr"), "PP-OCRv6_det");
    let whole = fs::read(&model).unwrap();
    File::options().write(true).open(&model).unwrap().write_all(b"rot").unwrap();
    assert_works(install(&bot, &from_wheels));
    assert!(fs::read(&model).unwrap() == whole);
    fs::remove_file(&model).unwrap();
    assert_eq!(installed(&bot), [""; 0]);
}

#[test]
fn a_folder_with_missing_or_wrong_files_is_refused() {
    let bot = bare();
    let folder = bot.sandbox.path("下载 的文件");
    let from_folder = |name| install(&bot, &[name, "--from", folder.to_str().unwrap()]);
    assert_fails(from_folder("ocr"), &["is not a folder"]);
    fs::create_dir(&folder).unwrap();
    assert_fails(from_folder("semantic"), &["lacks onnxruntime-", "tokenizer.json, model.safetensors"]);
    for name in ["onnxruntime", "rapidocr"] {
        let wheel = entry(&cache("wheels"), name);
        let zeros = File::create(folder.join(wheel.file_name().unwrap())).unwrap();
        zeros.set_len(wheel.metadata().unwrap().len()).unwrap();
    }
    assert_fails(from_folder("ocr"), &["SHA-256"]);
    assert_eq!(installed(&bot), [""; 0]);
}

#[test]
fn a_download_is_resumed_after_a_cut_and_after_a_kill() {
    let hub = Hub::serve(real_model(), [Fault::CutAfter(CUT), Fault::StallAfter(CUT)]);
    let bot = with_hub(&hub);
    let mut first = bot.sandbox.command(BINARY).args(["install", "semantic"]).stderr(Stdio::null()).spawn().unwrap();
    let partial = bot.home.join("components/.partial").join(real_model().file_name().unwrap());
    let length = || partial.join("downloads/tokenizer.json").metadata().map_or(0, |file| file.len());
    bot.wait_until("the second part", || length() == 2 * CUT);
    first.kill().unwrap();
    first.wait().unwrap();
    assert_eq!(installed(&bot), [""; 0]);

    assert_works(install(&bot, &["semantic"]));
    let expected =
        [("tokenizer.json", 0), ("tokenizer.json", CUT), ("tokenizer.json", 2 * CUT), ("model.safetensors", 0)];
    assert_eq!(hub.requests(), expected.map(|(file, start)| (file.to_owned(), start)));
    assert_eq!(installed(&bot), ["semantic"]);
    assert!(!partial.exists());
}

#[test]
fn a_wrong_download_is_refused_and_not_built_upon() {
    let faults = [Fault::Corrupt, Fault::CutAfter(CUT), Fault::IgnoreRange, Fault::Forbid];
    let hub = Hub::serve(real_model(), faults);
    let bot = with_hub(&hub);
    assert_fails(install(&bot, &["semantic"]), &["tokenizer.json does not have the pinned SHA-256"]);
    // The tokenizer then passes its check, although the server sent it from the start when asked for the rest.
    assert_fails(install(&bot, &["semantic"]), &["model.safetensors could not", "403", "HF_ENDPOINT"]);
    assert_eq!(hub.requests().iter().map(|(_, start)| *start).collect::<Vec<_>>(), [0, 0, CUT, 0]);
    assert_eq!(installed(&bot), [""; 0]);
}

/// With no registry in reach, a script stands in for npm. The omp and bun that it lays out are real.
pub fn put_npm(bot: &Bot, script: &str) {
    bot.sandbox.put_script("npm", &format!("PATH=/usr/bin:/bin\n{script}"));
}

/// Returns the script that lays out the omp which `wecrew install` would fetch.
pub fn link_omp() -> String {
    format!("rmdir node_modules 2>/dev/null; ln -s {:?} node_modules", cache("newer-omp/node_modules"))
}

#[test]
fn the_installed_omp_is_used_without_a_restart() {
    let bot = Bot::with(Agent::Omp).config("language = 'en'");
    let path = bot.sandbox.path("bin");
    fs::remove_file(path.join("omp")).unwrap();
    let bot = bot.env("PATH", path).log_in();
    bot.expect_output("wecrew install omp");
    bot.phone.say("hello");
    bot.phone.expect("/install omp");

    put_npm(&bot, "true");
    assert_fails(install(&bot, &["omp"]), &["does not run"]);
    put_npm(&bot, &link_omp());
    assert_works(install(&bot, &["omp"]));
    bot.phone.say("/continue");
    bot.phone.expect("mock-1");

    // What an earlier release has installed goes on working.
    let components = bot.home.join("components");
    fs::rename(entry(&components, "omp-"), components.join("omp-18.2.3-bun-1.5.0")).unwrap();
    bot.exchange("/restart", "restarted");
    bot.exchange("again", "echo: again");
}
