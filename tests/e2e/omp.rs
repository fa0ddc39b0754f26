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

#[test]
fn the_newer_omp_edits_freely_and_asks_for_what_its_cells_would_do() {
    let bot = Bot::with(Agent::NewerOmp).log_in();
    bot.sh("echo old >notes; echo old >../outside; mkdir ../.ssh; echo key >../.ssh/id_ed25519");
    // omp alters an edit's marks in a prompt, so the script writes them.
    bot.llm.script(|request| match (request.tool_results.first(), &request.last_user_text) {
        (Some(result), _) => vec![Part::text(format!("got: {result}"))],
        (_, file) => vec![Part::tool("edit", json!({"input": format!("@@:open {file}\n@@:find\nold\n@@:rep\nnew")}))],
    });
    bot.exchange("/agent notes", "got: ");
    assert_eq!((bot.sh("cat notes").trim(), bot.times_told("请求批准")), ("new", 0));
    bot.exchange("/agent ~/outside", "请求批准");
    bot.exchange("2", "got: ");

    bot.llm.take_orders();
    let cells =
        ["await sh`rm notes`", "await tool.bash({command: 'rm notes'})", "print(await read('~/.ssh/id_ed25519'))"];
    let cells = cells.map(|code| format!("call eval {}", json!({"language": "js", "code": code})));
    let server = "run o2ctl mcp mount x -- rm notes".to_owned();
    for order in cells.into_iter().chain([server]) {
        bot.exchange(&order, "请求批准");
        bot.exchange("2", "got: ");
    }
    assert_eq!(bot.sh("cat notes ../outside"), "new\nold\n");

    let form = "<p>叫什么？</p><input name=n><p>哪种？</p><select name=k><option>甲<option>乙</select>";
    bot.exchange(&format!("call ask {}", json!({"html": format!("<form>{form}</form>")})), "叫什么？");
    bot.exchange("小林", "哪种？\n【1】甲\n【2】乙");
    let heard = bot.exchange("2", "got: ");
    assert!(heard.contains("小林") && heard.contains('乙'), "{heard}");
}

/// It moves a command to the background only after a minute, so the job here is a subagent.
#[test]
fn the_newer_omp_wakes_after_a_job_and_a_stop_ends_one() {
    let bot = Bot::with(Agent::NewerOmp).log_in();
    bot.llm.take_orders();
    bot.exchange("delegate run until test -e go; do sleep 0.05; done", "got: ");
    bot.exchange("meanwhile", "echo: meanwhile");
    fs::write(bot.workspace.join("go"), "").unwrap();
    bot.phone.expect("has completed");

    bot.exchange("delegate run /bin/sleep 7003", "got: ");
    bot.wait_until("the job to run", || bot.runs("/bin/sleep 7003"));
    bot.exchange("/stop", "已停止");
    assert!(!bot.runs("/bin/sleep 7003"));
}
