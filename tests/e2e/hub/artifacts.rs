//! Listing and downloading a task's artifacts.

use std::fs;

use serde_json::json;

use super::each;
use crate::support::{bot::Bot, sandbox::Agent};

#[test]
fn all_of_a_tasks_files_can_be_listed_and_downloaded_and_no_other() {
    let bot = Bot::with(Agent::Omp).config("approval.mode = 'off'").log_in();
    let (shop, http) = (bot.folder("shop"), bot.http());
    bot.llm.take_orders();
    for (name, text) in [("../secret", "not its work"), ("old", ""), ("untouched", "")] {
        fs::write(format!("{shop}/{name}"), text).unwrap();
    }
    let work = r"run for n in $(seq 100 349); do echo $n > f$n; done; printf '\0\377' > '报告 a&b.bin'; rm old; ln -s ../secret out; ln -s f100 within";
    let (_, task) = bot.hub_run(&["--id", "many", "--workspace", &shop, work]);
    assert_eq!((each(&task["artifacts"], "path").len(), &task["unlistedArtifacts"]), (200, &json!(54)));
    assert_eq!(bot.hub(&["artifacts", "many"]), json!({"artifacts": task["artifacts"], "more": true}));
    let rest = bot.hub(&["artifacts", "many", "--after", each(&task["artifacts"], "path")[199]]);
    assert_eq!((each(&rest["artifacts"], "path").len(), &rest["more"]), (54, &json!(false)));
    assert_eq!(
        each(&bot.hub(&["artifacts", "many", "--after", "f348"])["artifacts"], "path")[0],
        format!("{shop}/f349")
    );
    bot.hub_refuses(&["artifacts", "many", "--after", "untouched"], "untouched");
    bot.hub_run(&["--id", "other", "run echo 1 > theirs"]);

    let download = |task: &str, path: &str| {
        let query = reqwest::Url::parse_with_params("http://query", [("path", path)]).unwrap();
        http.get(&format!("/api/hub/tasks/{task}/artifact?{}", query.query().unwrap()))
    };
    assert_eq!(download("many", &format!("{shop}/报告 a&b.bin")).bytes, [0, 255]);
    assert_eq!([download("many", "f349").bytes, download("many", "./within").bytes], [b"349\n", b"100\n"]);
    for (task, path, status, words) in [
        ("many", "theirs", 404, "不是任务 many 的产物"),
        ("other", "f100", 404, "不是任务 other 的产物"),
        ("many", "untouched", 404, "不是任务"),
        ("many", "f100/../../secret", 404, "不是任务"),
        ("many", "", 404, "不是任务"),
        ("many", "old", 404, "已被删除"),
        ("many", "out", 403, "工作区之外的链接"),
        ("none", "f100", 404, "没有任务"),
    ] {
        let refused = download(task, path);
        assert!(
            refused.status == status && refused.json["error"]["message"].as_str().unwrap().contains(words),
            "{refused:?}"
        );
    }
}
