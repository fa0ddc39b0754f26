//! A task's life, from the command line and over HTTP.

use std::path::Path;

use serde_json::json;

use super::{WECREW, each};
use crate::support::{bot::Bot, sandbox::Agent};

#[test]
fn work_is_given_questioned_approved_returned_accepted_and_cut_off() {
    let mut bot = Bot::with(Agent::Omp).config("weixin.send_cap = 50").log_in();
    let (gates, shop) = (bot.llm.take_orders(), bot.folder("shop"));
    let send = |id: &str, objective: &str| bot.hub(&["send", "--id", id, "--workspace", "shop", objective]);
    let file = |name: &str| format!("{shop}/{name}");

    let made = bot.hub(&["workspace", &shop]);
    assert_eq!((&made["session"], &made["agent"]), (&json!("hub-shop"), &json!("omp")));
    assert!(bot.llm.requests().is_empty(), "a workspace costs no model call");

    let outbox = format!("outbox/2026-01-01/session-{}", made["sessionId"]);
    let work = format!("run mkdir -p {outbox} && echo 1 > {outbox}/notes.txt && echo 1 > a.txt");
    assert_eq!(send("one", &work)["number"], send("one", &work)["number"]);
    let task = bot.expect_task("one", "needs_review");
    assert_eq!(each(&task["artifacts"], "path"), [file("a.txt"), file(&format!("{outbox}/notes.txt"))]);
    assert_eq!((&task["cost"]["usd"], &task["cost"]["pricing"]), (&json!(0.000288), &json!("reported")));

    let long = format!("say {}RESULT", "长".repeat(3000));
    bot.hub(&["continue", "one", &long]);
    assert!(bot.llm.expect("长长长").notes.contains(&work), "rework has the first objective");
    let brief = bot.hub(&["wait", "one", "--detail", "brief"]);
    assert_eq!(brief["report"], format!("{}RESULT", "长".repeat(1994)));
    assert_eq!((&brief["truncated"], &brief["attempt"], brief.get("events")), (&json!(true), &json!(2), None));
    assert_eq!(brief["artifacts"], task["artifacts"]);
    let accepted = bot.hub(&["accept", "one", "--evidence", "a.txt holds 1"]);
    assert_eq!(accepted["evidence"], "a.txt holds 1");
    let attempt = ["queued", "working", "needs_review"];
    assert_eq!(each(&accepted["events"], "status"), [&attempt[..], &attempt, &["accepted"]].concat());
    assert_eq!(each(&bot.hub(&["messages", "one"])["messages"], "role"), ["caller", "worker", "caller", "worker"]);
    bot.hub_refuses(&["continue", "one", "more"], "现在是 accepted");

    bot.exchange(".hub-shop say hello", "hello");
    assert!(Path::new(&file(&outbox)).join("notes.txt").exists(), "what is left for the caller is not sent away");
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM deliveries WHERE origin NOT NULL"), [0]);

    send("two", "say NEED: which port?");
    assert_eq!(bot.expect_task("two", "blocked")["blockers"][0]["text"], "which port?");
    bot.hub(&["respond", "two", "ask one"]);
    assert_eq!(bot.expect_task("two", "working")["blockers"][0]["options"], json!(["red", "green", "blue"]));
    bot.exchange("2", "echo: 2");
    bot.hub(&["respond", "two", "3"]);
    assert!(bot.expect_task("two", "needs_review")["report"].as_str().unwrap().contains("blue"));
    assert_eq!(bot.times_told("Which colour?"), 0, "the caller's question is not the chat's");

    bot.exchange("/tasks", "#2 待验收 · .hub-shop · say NEED");
    bot.phone.say("/tasks redo 2 run rm -rf ../elsewhere");
    bot.phone.expect("请求批准");
    assert_eq!(each(&bot.hub(&["get", "two"])["blockers"], "kind"), ["approval"]);
    bot.hub_refuses(&["respond", "two", "1"], "只能由主人");
    bot.phone.say("1");
    bot.expect_task("two", "needs_review");
    bot.exchange("/tasks ok 2 看过了", "已验收");
    assert_eq!(bot.hub(&["get", "two"])["evidence"], "看过了");
    assert!(bot.exchange("/tasks 1", "#1 已验收 · .hub-shop · one").contains("· a.txt"));

    send("own", &format!("run {WECREW} hub send more; {WECREW} web --token > ../shop/token"));
    bot.phone.expect("请求批准");
    bot.phone.say("1");
    assert!(bot.expect_task("own", "needs_review")["report"].as_str().unwrap().contains("hand_over"));
    let agent = bot.stranger().bearing(&std::fs::read_to_string(file("token")).unwrap());
    for path in ["/api/hub/tasks", "/api/hub/events"] {
        assert_eq!(agent.get(path).status, 403, "{path}");
    }

    send("team", r#"call hand_over {"to": "default", "task": "run echo 2 > b.txt"}"#);
    let task = bot.expect_task("team", "needs_review");
    assert_eq!(each(&task["artifacts"], "path"), [bot.workspace.join("b.txt").to_str().unwrap()]);
    assert_eq!(task["cost"]["usd"], 0.00072, "three replies of its own, and its helper's two");

    bot.hub(&["send", "--id", "slow", "--timeout-seconds", "1", "hold slow"]);
    assert_eq!(each(&bot.expect_task("slow", "blocked")["blockers"], "kind"), ["deadline"]);

    send("cut", "hold cut");
    gates.wait_at("cut");
    send("dropped", "say never");
    assert_eq!(bot.hub(&["cancel", "dropped"])["status"], "cancelled");
    send("next", "say RESULT: after");
    assert_eq!(bot.hub(&["wait", "cut", "--wait-seconds", "0"])["cost"]["usd"], json!(null));
    bot.kill();
    bot.hub_refuses(&["get", "cut"], "没有在运行");
    bot.resume();
    assert_eq!(each(&bot.expect_task("cut", "blocked")["blockers"], "kind"), ["crash"]);
    assert_eq!(bot.expect_task("next", "needs_review")["report"], "RESULT: after");
    let asked =
        |words| bot.llm.requests().iter().filter(|it| it.last_user_text == words && !it.tools.is_empty()).count();
    assert_eq!([asked("hold cut"), asked("say never")], [1, 0], "nothing runs again unasked");
}

#[test]
fn bad_calls_are_refused_with_their_cause_and_a_missing_agent_fails_the_task() {
    let bot = Bot::start_without_agent();
    let (http, shop, blog) = (bot.http(), bot.folder("shop"), bot.folder("blog"));
    let order = json!({"taskId": "周报/1", "workspace": shop, "objective": "write it", "constraints": ["no network"]});
    let first = http.post("/api/hub/tasks", order.clone()).json;
    let path = "/api/hub/tasks/%E5%91%A8%E6%8A%A5%2F1";
    let failed = http.get(&format!("{path}/wait?waitSeconds=55")).json;
    assert_eq!((&failed["status"], &failed["blockers"][0]["kind"]), (&json!("failed"), &json!("failure")));
    assert!(failed["blockers"][0]["text"].as_str().unwrap().contains("omp"), "{failed}");

    let other = http.post("/api/hub/workspaces", json!({"workspace": blog})).json;
    assert_eq!(http.post("/api/hub/tasks", order).json["number"], first["number"]);
    for (path, body, status, words) in [
        ("/api/hub/tasks", json!({"objective": "x"}), 400, "有多个工作区"),
        ("/api/hub/tasks", json!({"taskId": "周报/1", "objective": "else"}), 409, "objective 不同"),
        ("/api/hub/tasks", json!({"objective": " ", "workspace": shop}), 400, "objective 不能为空"),
        ("/api/hub/tasks", json!({"objective": 1}), 400, "objective: invalid type"),
        ("/api/hub/tasks", json!({"objectve": "x"}), 400, "unknown field `objectve`"),
        ("/api/hub/tasks", json!([]), 400, "参数有误"),
        ("/api/hub/tasks", json!({"objective": "x", "taskId": ".."}), 400, "taskId"),
        ("/api/hub/tasks", json!({"objective": "x", "timeoutSeconds": u64::MAX}), 400, "timeoutSeconds"),
        ("/api/hub/tasks", json!({"objective": "x", "workspace": "shop"}), 400, "绝对路径"),
        ("/api/hub/tasks", json!({"objective": "x", "workspace": format!("{shop}/none")}), 400, "打不开"),
        ("/api/hub/tasks", json!({"objective": "x", "sessionId": 99}), 404, "没有 99"),
        ("/api/hub/tasks", json!({"objective": "x", "workspace": shop, "sessionId": other["sessionId"]}), 409, "不在"),
        ("/api/hub/workspaces", json!({"workspace": shop, "agent": "nobody"}), 400, "omp, claude"),
        ("/api/hub/tasks/none/cancel", json!({}), 404, "没有任务 none"),
        (&format!("{path}/accept"), json!({"evidence": "none"}), 409, "现在是 failed"),
        (&format!("{path}/respond"), json!({"answer": "1"}), 409, "continue_task"),
    ] {
        let answer = http.post(path, body);
        assert!(
            answer.status == status && answer.json["error"]["message"].as_str().unwrap().contains(words),
            "{answer:?}"
        );
    }
    assert_eq!(bot.stranger().get("/api/hub/health").status, 401);
    assert_eq!(bot.cli(&["hub", "continue", "x"], "").code, Some(2));

    let later = bot.hub(&["workspace", &shop, "--agent", "codex"]);
    assert_eq!(later["session"], "hub-shop-2");
    assert_eq!(bot.hub(&["send", "--id", "later", "--workspace", &shop, "- a list"])["sessionId"], later["sessionId"]);
    let again = http.post(&format!("{path}/continue"), json!({"feedback": "again"})).json;
    assert_eq!(again["sessionId"], first["sessionId"], "choosing another session affects only later tasks");
    bot.expect_task("later", "failed");
    bot.exchange(&format!(".hub-shop-2 /cd {blog}"), "blog");
    bot.hub_refuses(&["continue", "later", "again"], "不在");

    let newest = http.get("/api/hub/tasks?limit=1").json;
    assert_eq!((each(&newest["tasks"], "taskId"), &newest["more"]), (vec!["later"], &json!(true)));
    assert_eq!(each(&bot.hub(&["list", "--before", "later"])["tasks"], "taskId"), ["周报/1"]);
    assert_eq!(bot.hub(&["list", "--workspace", &blog])["tasks"], json!([]));

    let described = http.get("/api/openapi.json").json;
    assert_eq!(described["paths"]["/api/hub/tasks"]["post"]["operationId"], "send_task");
    let text = described.to_string();
    for reference in text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(described.pointer(reference).is_some(), "{reference}");
    }
}
