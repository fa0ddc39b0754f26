//! What is omp's alone: the extension that holds its calls, and its roles.

use std::fs;

use serde_json::{Value, json};

use crate::support::{bot::Bot, llm::Part, sandbox::Agent};

fn with_settings(settings: Value) -> Bot {
    let bot = Bot::with(Agent::Omp);
    let file = bot.sandbox.home.join(".omp/agent/config.yml");
    let mut all: Value = fs::read_to_string(&file).unwrap().parse().unwrap();
    all.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
    fs::write(file, all.to_string()).unwrap();
    bot
}

#[test]
fn a_call_that_cannot_be_checked_is_refused() {
    let own = json!({"tools": {"approvalMode": "always-ask"}, "extensionHandlers": {"toolCallTimeoutMs": 1}});
    let bot = with_settings(own).config("approval.wait_secs = 1").log_in();
    bot.llm.take_orders();
    bot.exchange("run touch first; ls", "got: first");
    bot.exchange("run rm first", "got: 没有人及时批准");
    assert!(bot.workspace.join("first").exists());

    let (socket, aside) = (bot.home.join("control.sock"), bot.home.join("aside"));
    fs::rename(&socket, &aside).unwrap();
    bot.exchange("run touch second", "The call is refused, as wecrew could not check it: wecrew is not running");
    assert!(!bot.workspace.join("second").exists());

    fs::rename(&aside, &socket).unwrap();
    bot.exchange("run touch third; ls", "third");
}

#[test]
fn every_way_to_a_tool_passes_the_gate_once() {
    let bot = Bot::start();
    bot.llm.take_orders();
    for name in ["draft.js", ".env"] {
        fs::write(bot.workspace.join(name), "old(1)").unwrap();
    }
    let rewrite = json!({"ops": [{"pat": "old($A)", "out": "new($A)"}], "paths": ["~/outside.js"]});
    let scout = json!({"agent": "scout", "task": "Look around"});
    for (tool, input, asks) in [
        ("edit", json!({"input": "[draft.js#0000]\nREM"}), "删除 draft.js"),
        ("write", json!({"path": "xd://ast_edit", "content": rewrite.to_string()}), "写入 ~/outside.js"),
        (
            "eval",
            json!({"language": "js", "code": "await tool.write({path: atob('fi9vdXQ='), content: ''})"}),
            "写入 ~/out",
        ),
    ] {
        bot.exchange(&format!("call {tool} {input}"), asks);
        bot.exchange("2 不行", "用户拒绝了这次调用：不行");
    }
    assert_eq!(bot.times_told("请求批准"), 3);

    // This kind of subagent gets none of the user's own extensions.
    bot.llm.script(move |request| match (request.tools.contains(&"yield".into()), request.answered) {
        (false, false) => vec![Part::tool("task", json!({"context": "An errand", "tasks": [scout]}))],
        (true, false) => vec![Part::tool("read", json!({"path": ".env:1-1"}))],
        (_, true) => vec![Part::text("over")],
    });
    bot.exchange("send a scout", "读取 .env");
    bot.phone.say("2 这是机密");
    let results = || bot.llm.requests().into_iter().flat_map(|request| request.tool_results).collect::<String>();
    bot.wait_until("the subagent to hear of the refusal", || results().contains("这是机密"));
    assert!(!results().contains("old(1)") && bot.workspace.join("draft.js").exists());
}

#[test]
fn a_tier_is_one_of_its_roles() {
    let roles = json!({"modelRoles": {"default": "mock/mock-1", "slow": "mock/mock-2"}});
    let bot = with_settings(roles).config("agents.omp.tiers.light.model = 'mock-2'").log_in();
    for (tier, model, effort) in
        [("hard", "mock-2", Some("high")), ("standard", "mock-1", None), ("light", "mock-2", Some("low"))]
    {
        bot.exchange(&format!("/model {tier}"), "档位");
        bot.exchange(&format!("is it {tier}?"), "echo: ");
        let request = bot.llm.expect(tier);
        assert_eq!((request.model.as_str(), request.effort.as_deref()), (model, effort), "{tier}");
    }
}

#[test]
fn what_is_typed_into_a_running_shell_is_judged_as_a_command() {
    let bot = Bot::with(Agent::NewerOmp).log_in();
    bot.llm.take_orders();
    let draft = bot.workspace.join("draft");
    fs::write(&draft, "").unwrap();
    bot.exchange(r#"call bash {"command": "sh", "name": "shell"}"#, "got: ");
    let typed = r#"call write {"path": "proc://shell", "content": "rm draft"}"#;
    bot.exchange(typed, "$ rm draft\n原因：会删除文件");
    bot.exchange("2", "用户拒绝了");
    assert!(draft.exists());
    bot.exchange(typed, "$ rm draft");
    bot.phone.say("1");
    bot.wait_until("the shell to delete the file", || !draft.exists());
    bot.exchange(r#"call write {"path": "proc://shell/kill", "content": ""}"#, "got: ");
    assert_eq!(bot.times_told("请求批准"), 2);
}
