//! A task's life, from the command line and over HTTP.

use serde_json::json;

use super::each;
use crate::support::bot::Bot;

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
    assert_eq!(bot.cli(&["hub", "accept", "x"], "").code, Some(2));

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
