//! `wecrew route` on labelled messages that nothing was trained on, and with a user's own skills.

use std::{
    collections::HashSet,
    fs,
    io::{Seek, Write},
    path::Path,
    process::{Command, Output},
};

use serde_json::{Value, json};

const SESSIONS: [&str; 6] = ["ppt", "翻译", "周报", "爬虫", "論文", "infra"];
const RISKY: [&str; 7] = ["new", "stop", "restart", "clear_files", "session_rm", "undo", "redo"];

fn route(home: &Path, input: &[u8]) -> Command {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input).unwrap();
    stdin.rewind().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_wecrew"));
    command.env_clear().env("HOME", home).env("WECREW_HOME", home).env("ORT_DISABLE_TELEMETRY", "1").stdin(stdin);
    command.arg("route").args(SESSIONS.iter().flat_map(|name| ["--session", name]));
    command
}

fn decisions(command: &mut Command) -> Vec<Value> {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Messages and their intents.
fn labelled() -> Vec<(&'static str, &'static str)> {
    let (mut messages, mut intent) = (Vec::new(), "");
    for line in include_str!("routing/messages.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match line.strip_prefix('[') {
            Some(heading) => intent = heading.trim_end_matches(']'),
            None => messages.extend(line.split(" | ").map(|text| (text, intent))),
        }
    }
    messages
}

/// Checks the promised shares, and returns the decisions.
fn check_accuracy(components: &Path) -> Vec<Value> {
    let (home, messages) = (tempfile::tempdir().unwrap(), labelled());
    let input: String = messages.iter().map(|(text, _)| format!("{text}\n")).collect();
    let decided = decisions(route(home.path(), input.as_bytes()).env("WECREW_COMPONENTS", components));
    assert_eq!(decided.len(), messages.len());

    let wrong = messages.iter().zip(&decided).filter(|((_, intent), decision)| decision["intent"] != *intent);
    let (taken, missed): (Vec<_>, Vec<_>) = wrong.partition(|((_, intent), _)| *intent == "agent");
    let for_the_agent = messages.iter().filter(|(_, intent)| *intent == "agent").count();
    let commands = messages.len() - for_the_agent;
    println!("{} of {commands} commands missed; {} of {for_the_agent} others taken", missed.len(), taken.len());
    assert!(missed.len() * 100 <= commands * 10, "{missed:#?}");
    assert!(taken.len() * 1000 <= for_the_agent * 15, "{taken:#?}");
    assert!(taken.iter().all(|(_, decision)| RISKY.iter().all(|risky| decision["intent"] != *risky)), "{taken:#?}");
    decided
}

#[test]
fn words_alone_route_commands_and_leave_work_to_the_agent() {
    let decided = check_accuracy(tempfile::tempdir().unwrap().path());
    assert!(decided.iter().all(|decision| decision["stage"] != "semantic"));
    assert!(["spelling", "learned"].iter().all(|stage| decided.iter().any(|decision| decision["stage"] == *stage)));
}

#[test]
fn the_model_adds_paraphrases_and_still_leaves_work_to_the_agent() {
    let components = Path::new(env!("CARGO_MANIFEST_DIR")).join(".cache/components");
    let decided = check_accuracy(&components);
    assert!(decided.iter().any(|decision| decision["stage"] == "semantic"), "tests/run installs the model");
}

#[test]
fn none_of_these_messages_is_trained_on() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("skills/learned")).unwrap();
    let files = files.map(|entry| entry.unwrap().path()).filter(|file| file.extension() == Some("txt".as_ref()));
    let training: String = files.map(|file| fs::read_to_string(file).unwrap()).collect();
    let trained_on: HashSet<&str> = training.lines().flat_map(|line| line.split(" | ")).collect();
    let shared: Vec<_> = labelled().into_iter().filter(|(text, _)| trained_on.contains(text)).collect();
    assert!(!trained_on.is_empty() && shared.is_empty(), "{shared:?}");
}

#[test]
fn every_line_gets_one_answer() {
    let home = tempfile::tempdir().unwrap();
    let input =
        ["\u{feff}／PING\r\n/clear\n/session use ppt\n/id\n/etc/hosts 里有什么\n\n用量\n".as_bytes(), b"\xff\xfe"];
    let slash = |intent| json!({"intent": intent, "stage": "slash", "score": 1.0});
    let agent = || json!({"intent": "agent", "stage": "none", "score": 0.0});
    let usage = json!({"intent": "usage", "stage": "substring", "score": 1.0});
    assert_eq!(
        decisions(&mut route(home.path(), &input.concat())),
        [slash("ping"), slash("new"), slash("session_switch"), slash("id"), agent(), agent(), usage, agent()]
    );
}

#[test]
fn a_users_skill_is_routed_to_but_not_run_and_a_broken_one_is_named() {
    let home = tempfile::tempdir().unwrap();
    let (folder, mark) = (home.path().join("skills"), home.path().join("ran"));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("mark.toml"), format!("aliases = ['打个卡']\nrun = ['/usr/bin/touch', {mark:?}]")).unwrap();
    assert_eq!(decisions(&mut route(home.path(), "幫我打個卡\n".as_bytes()))[0]["intent"], "mark");
    assert!(!mark.exists());

    fs::write(folder.join("bad.toml"), "aliases = ['x']\ncomand = '/ping'").unwrap();
    let output = route(home.path(), b"ping\n").output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(said.contains("bad.toml, line 2: unknown key `comand`"), "{said}");
}
