//! A group's steward, and calls across crews.

use serde_json::json;

use super::{call, hand_over};
use crate::support::{llm::Part, sandbox::Agent, wecom::Office};

#[test]
fn a_groups_steward_is_braked_passes_work_on_and_waits_for_a_yes() {
    let Office { owner, bot, wecom } = &Office::start(Agent::Claude, "approval.mode = 'off'");
    let [lin, mei, wu] = ["lin", "mei", "wu"].map(|user| wecom.group("wrAbC", user));
    lin.ask("/allow mei");
    lin.ask("/allow wu");
    assert!(owner.ask("/steward").contains("管家：关") && mei.ask("/steward").contains("light 档，每轮最多 4 次"));
    assert!(mei.ask("/steward off").contains("只有主人"));
    mei.ask("/session new docs 负责文档和翻译");
    mei.ask("/session switch default");

    let mut calls = 0;
    bot.llm.script(move |request| match request.tool_results.first() {
        Some(result) if result.contains("used up") => vec![Part::text(format!("call {calls}: {result}"))],
        _ if request.tools.is_empty() => vec![Part::text("a title")],
        _ => {
            calls += 1;
            vec![request.run("ls")]
        }
    });
    assert!(lin.ask("look around").contains("call 5: "));
    assert!(bot.llm.expect("look around").model.contains("haiku"));
    bot.llm.take_orders();
    for order in ["write a.txt hello", "run echo hello > a.txt", "delegate hello"] {
        assert!(lin.ask(order).contains("may not edit files or start subagents"), "{order}");
    }

    mei.say(&call("dispatch", json!({"task": "say RESULT: 文档翻译好了"})));
    assert!(bot.expect_notes("proposed: .docs (role").contains("dispatch"));
    let shown = |words: &str, times| bot.wait_until(words, || mei.times_shown(words) == times);
    shown("Dispatched to .docs", 1);
    mei.expect(".docs:\n文档翻译好了");
    mei.expect("验收吗");
    assert!(wu.ask("/todo ok 1").contains("只有提出这件事的人"));
    mei.say("2 say RESULT: 标题也改了");
    mei.expect(".docs:\n标题也改了");
    assert!(bot.expect_notes("A new attempt at this task").contains("文档翻译好了"));
    mei.expect("验收吗");
    assert!(wu.ask("/todo").contains("#1 待验收 · .docs"));
    assert!(mei.ask("1").contains("#1 已验收"));
    assert!(mei.ask("/memory").contains("(.docs): 标题也改了"));

    mei.say(&call("dispatch", json!({"task": "say NEED: 用哪个框架？", "team": true})));
    shown("Dispatched to .lead", 1);
    mei.expect(".lead:\n用哪个框架？");
    let led = bot.llm.requests().into_iter().find(|request| request.notes.contains("You lead this work")).unwrap();
    assert!(led.model.contains("opus"));
    assert!(wu.ask("/stop").contains("没有"), "another's work is not theirs to stop");
    mei.say(".lead say RESULT: 用了 axum");
    mei.expect("#2“say NEED");
    assert_eq!(bot.task_states(), ["accepted", "needs_review"]);

    // Only the owner in person reaches across crews, and names are unique over them.
    assert!(owner.ask(".docs say from the group's session").contains(".docs:\nfrom the group's session"));
    owner.ask(".private");
    assert!(mei.ask(".private").contains("已新建会话 private-2") && !mei.ask(".private").contains("已新建"));
    assert!(lin.ask("/pwd .private").contains("私聊"), "it is found, but the group is not shown its folder");
    lin.ask("/session rm private-2");
    assert!(lin.ask(&format!(".docs {}", hand_over("private", "tell all"))).contains("no session"));
    assert!(owner.ask(&format!("/agent {}", hand_over("docs", "private work"))).contains("no session"));
    assert_eq!(bot.task_states().len(), 2);
}
