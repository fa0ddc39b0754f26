//! What a person is told of a turn that still runs, and of what a stop takes with it.

use std::fs;

use serde_json::json;

use crate::support::{
    bot::Bot,
    llm::{Part, Request},
    sandbox::Agent,
};

/// Returns the calls with which this agent notes three things to do, and finishes the first.
fn planning(agent: Agent, request: &Request) -> Vec<Part> {
    let steps = [("read the code", "completed"), ("mend the bug", "in_progress"), ("run the tests", "pending")];
    match agent {
        Agent::Codex => {
            vec![Part::tool(
                "update_plan",
                json!({"plan": steps.map(|(step, status)| json!({"step": step, "status": status}))}),
            )]
        }
        Agent::Claude if request.tools.iter().any(|tool| tool == "TodoWrite") => {
            let todo = |(step, status)| json!({"content": step, "activeForm": step, "status": status});
            vec![Part::tool("TodoWrite", json!({"todos": steps.map(todo)}))]
        }
        Agent::Claude => {
            let made = steps.map(|(step, _)| Part::tool("TaskCreate", json!({"subject": step, "description": step})));
            let moved =
                [1, 2].map(|id| Part::tool("TaskUpdate", json!({"taskId": id.to_string(), "status": steps[id - 1].1})));
            made.into_iter().chain(moved).collect()
        }
        _ => vec![
            Part::tool(
                "todo",
                json!({"op": "init", "list": [{"phase": "Work", "items": steps.map(|(step, _)| step)}]}),
            ),
            Part::tool("todo", json!({"op": "done", "task": steps[0].0})),
        ],
    }
}

fn tells_its_progress(agent: Agent) {
    // Claude Code and Codex keep a list only with some models, unless they are told to.
    let (bot, mut step) = (Bot::with(agent).env("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1"), 0);
    if let Agent::Codex = agent {
        let file = bot.sandbox.home.join(".codex/config.toml");
        fs::write(&file, fs::read_to_string(&file).unwrap() + "\n[tools.update_plan]\nenabled = true\n").unwrap();
    }
    let bot = bot.log_in();
    bot.llm.script(move |request| {
        let mut calls = planning(agent, request).into_iter().map(|call| vec![call]).collect::<Vec<_>>();
        calls.push(vec![request.run("echo mended > bug.txt")]);
        calls.push(vec![Part::text("The cause was a typo."), request.run("sleep 600")]);
        step += usize::from(!request.tools.is_empty());
        calls.into_iter().nth(step.wrapping_sub(1)).unwrap_or_else(|| vec![Part::text("over")])
    });
    bot.phone.say("mend it");
    bot.wait_until("the first file", || bot.workspace.join("bug.txt").exists());
    let mut status = String::new();
    bot.wait_until("the command to be reported", || {
        status = bot.exchange("/status", "会话 default：");
        status.contains("sleep 600")
    });
    let requests = bot.llm.requests().len();
    for part in [
        "正在运行：",
        "待办（完成 1/3）：\n✓ read the code\n▶ mend the bug\n○ run the tests",
        "刚才说：The cause was a typo.",
        "bug.txt",
    ] {
        assert!(status.contains(part), "{part} in {status}");
    }
    bot.exchange("咋样了", "sleep 600");
    assert_eq!(bot.llm.requests().len(), requests);
    bot.exchange("/stop", "已停止");
    assert!(bot.exchange("/diff", "bug.txt").contains("mended"));
}

#[test]
fn omp_tells_its_progress() {
    tells_its_progress(Agent::Omp);
}

#[test]
fn claude_code_tells_its_progress() {
    tells_its_progress(Agent::Claude);
}

#[test]
fn codex_tells_its_progress() {
    tells_its_progress(Agent::Codex);
}

#[test]
fn an_acp_agent_tells_its_progress() {
    tells_its_progress(Agent::Acp);
}

#[test]
fn a_lead_whose_helper_works_is_busy() {
    let bot = Bot::with(Agent::Claude).log_in();
    bot.llm.take_orders();
    bot.exchange(&format!("call spawn {}", json!({"name": "coder", "task": "run touch begun; sleep 600"})), "Spawned");
    bot.wait_until("the helper's command", || bot.workspace.join("begun").exists());
    let status = bot.exchange("好了没", "会话 default：忙碌");
    assert!(status.contains("· .coder 在做「run touch begun; sleep 600」\n  正在运行：Bash"), "{status}");
    bot.exchange("/sessions", "等其他会话");
    bot.exchange("/stop", "已");
    bot.exchange("/status", "会话 default：空闲");
}

#[test]
fn a_sign_of_life_names_its_session_and_the_stop_that_reaches_it() {
    let bot = Bot::with(Agent::Claude).config("agents.progress_secs = 1").log_in();
    bot.llm.take_orders();
    bot.phone.say(".build run sleep 600");
    let sign = bot.phone.expect("正在运行：Bash sleep 600").text;
    assert!(sign.contains("会话 build 还在处理") && sign.contains("发 .build /stop 停止"), "{sign}");
    assert!(bot.exchange("咋样了", "会话 default：空闲").contains("另外 .build 在做「run sleep 600」\n  正在运行"));
    bot.exchange("/stop", "要停它请发 .build /stop");
    bot.exchange(".build /stop", "已停止");
}

#[test]
fn a_stop_names_the_dev_server_that_went_with_it() {
    let bot = Bot::with(Agent::Claude).log_in();
    let gates = bot.llm.take_orders();
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let is_up = || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok();
    bot.exchange(&format!("run nohup python3 -m http.server {port} -b 127.0.0.1 > /dev/null 2>&1 &"), "got: ");
    bot.wait_until("the server", is_up);

    bot.phone.say("hold thinking");
    gates.wait_at("thinking");
    assert!(!bot.exchange("/stop", "已停止").contains("端口") && is_up());

    bot.phone.say("run touch begun; sleep 600");
    bot.wait_until("the command", || bot.workspace.join("begun").exists());
    let reply = bot.exchange("/stop", "已停止");
    assert!(reply.contains("http.server") && reply.contains(&format!("（端口 {port}）")) && !is_up(), "{reply}");
}
