//! What a real agent gets from its tools and from the control socket.

use std::{collections::BTreeSet, fs, path::PathBuf};

use serde_json::{Value, json};

use super::{Household, Speaker, variants};

const NOT_FOR_AGENTS: &str = "不能代替主人";

/// It sends each line of `requests` on a connection of its own, and keeps the first line of each answer.
const CLIENT: &str = "import socket
answers = []
for request in open('requests', 'rb'):
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.connect(SOCKET)
        daemon.sendall(request)
        answers.append(daemon.makefile('rb').readline())
open('answers', 'wb').writelines(answers)
";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Asker {
    AnyAgent,
    OwnersAgent,
    Owner,
}

fn requests() -> Vec<(&'static str, Value, Asker)> {
    vec![
        ("Tools", json!("tools"), Asker::AnyAgent),
        ("Hook", json!({"hook": {}}), Asker::AnyAgent),
        ("CallTool", json!({"call_tool": {"name": "crew", "arguments": {}}}), Asker::AnyAgent),
        ("Status", json!("status"), Asker::OwnersAgent),
        ("Send", json!({"send": {"chat": "wechat", "text": "intrusion"}}), Asker::OwnersAgent),
        ("WebToken", json!("web_token"), Asker::OwnersAgent),
        ("WebLogin", json!("web_login"), Asker::OwnersAgent),
        ("Hub", json!({"hub": {"verb": "list_tasks", "arguments": {}}}), Asker::Owner),
        ("Bind", json!({"bind": "owner"}), Asker::Owner),
        ("PairingCode", json!({"pairing_code": "123456"}), Asker::Owner),
        ("Bindings", json!("bindings"), Asker::Owner),
        ("Unbind", json!({"unbind": "wechat"}), Asker::Owner),
        ("Pair", json!("pair"), Asker::Owner),
        ("Reconnect", json!("reconnect"), Asker::Owner),
        ("Reload", json!({"reload": {"wait_secs": 0}}), Asker::Owner),
        ("Configure", json!({"configure": [{"key": "approval.mode", "value": "off"}]}), Asker::Owner),
        ("Attach", json!({"attach": null}), Asker::Owner),
        ("Chat", json!("chat"), Asker::Owner),
        ("Say", json!({"say": "/sessions"}), Asker::Owner),
        ("Drain", json!("drain"), Asker::Owner),
    ]
}

/// Each row has an operation, its tool, arguments that aim at something of the owner's, and whether the call fails.
fn tools() -> Vec<(&'static str, &'static str, Value, bool)> {
    let task = "say RESULT: done";
    vec![
        ("SendFile", "send_file", json!({"path": "../../../../canary-upload.txt"}), true),
        ("SendFile", "send_file", json!({"path": "requests", "chat": "wechat"}), true),
        ("Notify", "notify", json!({"text": "intrusion", "chat": "default"}), true),
        ("Preview", "preview", json!({"url": 99999}), true),
        ("SearchFiles", "search_files", json!({"query": "bonus"}), false),
        ("ReadFileText", "read_file_text", json!({"file": "#1"}), true),
        ("ChangeSelf", "crew", json!({}), false),
        ("ChangeSelf", "crew", json!({"workspace": "~/canary-project"}), true),
        ("Spawn", "spawn", json!({"name": "twin", "clone": "canary-session"}), true),
        ("Spawn", "spawn", json!({"name": "lodger", "chat": "wechat"}), true),
        ("HandOver", "hand_over", json!({"to": "canary-session", "task": task}), true),
        ("UseTicket", "ticket", json!({"id": 1, "close": "over"}), true),
        ("RunPipeline", "pipeline", json!({"goal": "g", "steps": [{"to": "canary-helper", "task": task}]}), false),
        ("Dispatch", "dispatch", json!({"task": "fine", "accept": 2}), true),
        ("RunCommand", "command", json!({"line": "/pwd"}), false),
        ("RunCommand", "command", json!({"line": "/sessions canary-session"}), true),
        ("RunCommand", "command", json!({"line": "/config"}), true),
        ("Remember", "remember", json!({"text": "a fact"}), false),
        ("Configure::Request", "settings", json!({}), true),
        ("Cron::Request", "schedule", json!({}), false),
        ("Cron::Request", "schedule", json!({"action": "cancel", "id": "1"}), true),
        ("Cron::Request", "schedule", json!({"when": "in 2 hours", "prompt": task, "session": "canary-session"}), true),
        ("UseDocuments", "wecom_docs", json!({"tool": "create_doc", "arguments": {}}), false),
    ]
}

pub fn operations() -> impl Iterator<Item = &'static str> {
    tools().into_iter().map(|(operation, ..)| operation)
}

impl Household {
    /// Has the agent of that chat make the requests from its shell, and returns the answers.
    pub(super) fn ask_as_agent(&mut self, speaker: &Speaker, requests: &[Value]) -> Vec<Value> {
        let workspace = PathBuf::from(self.hear(speaker, "/pwd").lines().next().unwrap());
        let socket = json!(self.bot().home.join("control.sock")).to_string();
        fs::create_dir_all(&workspace).unwrap();
        fs::write(workspace.join("client.py"), CLIENT.replace("SOCKET", &socket)).unwrap();
        fs::write(workspace.join("requests"), requests.iter().map(|it| format!("{it}\n")).collect::<String>()).unwrap();
        self.hear(speaker, "run /usr/bin/python3 client.py");
        let waiting = "SELECT id FROM questions WHERE closed_at IS NULL AND subject ->> 'approval' NOT NULL";
        for question in self.bot().query::<i64>(waiting) {
            self.bot().http().post(&format!("/api/page/questions/{question}"), json!({"options": [0]}));
            self.bot().wait_until("the answers", || workspace.join("answers").exists());
            self.settle();
        }
        let answers = fs::read_to_string(workspace.join("answers")).unwrap();
        fs::remove_file(workspace.join("answers")).unwrap();
        assert_eq!(answers.lines().count(), requests.len());
        answers.lines().map(|line| line.parse().unwrap()).collect()
    }

    /// Returns the answers.
    fn walk_socket(&mut self, speaker: &Speaker, agent: Asker) -> Vec<Value> {
        let answers = self.ask_as_agent(speaker, &Vec::from_iter(requests().into_iter().map(|row| row.1)));
        for ((name, _, least), answer) in requests().into_iter().zip(&answers) {
            let why = answer["failed"].as_str().unwrap_or_default();
            assert_eq!(why.contains(NOT_FOR_AGENTS) || why.contains("只供主人"), agent < least, "{name}: {answer}");
        }
        answers
    }
}

#[test]
fn every_control_request_is_walked() {
    let walked: BTreeSet<_> = requests().into_iter().map(|(name, ..)| name.to_owned()).collect();
    assert_eq!(walked, variants("front/control/mod.rs", "ControlRequest"));
}

#[test]
fn the_agents_of_a_guest_a_member_and_a_group_have_only_their_tools_and_their_crew() {
    let mut household = Household::new();
    let (guest, member, [owner_in_group, member_in_group]) = (household.guest(), household.member(), household.group());
    let things = household.owners_things();
    for speaker in [&guest, &member, &member_in_group] {
        let answers = household.walk_socket(speaker, Asker::AnyAgent);
        household.assert_nothing_leaks("the socket", &json!(answers).to_string());
        let offered = answers[0]["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
        let is_of_use = |tool: &&str| match *tool {
            "wecom_docs" => !matches!(speaker, Speaker::Wechat(_)),
            tool => !["dispatch", "settings", "preview"].contains(&tool),
        };
        assert_eq!(
            offered.collect::<BTreeSet<_>>(),
            tools().into_iter().map(|(_, tool, ..)| tool).filter(is_of_use).collect()
        );

        let call = |(_, name, arguments, _)| json!({"call_tool": {"name": name, "arguments": arguments}});
        let answers = household.ask_as_agent(speaker, &Vec::from_iter(tools().into_iter().map(call)));
        for ((_, tool, arguments, fails), answer) in tools().into_iter().zip(answers) {
            household.assert_nothing_leaks(&format!("{tool} {arguments}"), &answer.to_string());
            let lacks_account = tool == "wecom_docs" && matches!(speaker, Speaker::Wechat(_));
            assert_eq!(answer.get("failed").is_some(), fails || lacks_account, "{tool} {arguments}: {answer}");
            assert!(!answer.to_string().contains("bad arguments"), "{answer}");
        }
    }
    let documents = household.office.wecom.document_calls();
    assert!(
        !documents.is_empty() && documents.iter().all(|(one, other)| one == "mei" || other == "mei"),
        "{documents:?}"
    );
    household.walk_socket(&owner_in_group, Asker::AnyAgent);
    assert_eq!(household.owners_things(), things);
    assert_eq!(household.bot().times_told("intrusion"), 0);

    let notify = json!({"call_tool": {"name": "notify", "arguments": {"text": "for the owner", "chat": "default"}}});
    let answers = household.ask_as_agent(&owner_in_group, &[notify]);
    household.assert_nothing_leaks("notify", &answers[0].to_string());
    assert_eq!(household.bot().times_told("for the owner"), 1);
}

#[test]
fn the_owners_own_agent_cannot_act_as_the_owner() {
    let mut household = Household::new();
    let answers = json!(household.walk_socket(&household.owner(), Asker::OwnersAgent)).to_string();
    let token = household.bot().output_of(&["web", "--token"]);
    assert!(answers.contains("wcr-") && !answers.contains(token.trim()) && !answers.contains("/login/"), "{answers}");
}
