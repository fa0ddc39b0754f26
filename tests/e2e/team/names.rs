//! Calling a session by its name.

use serde_json::json;

use super::call;
use crate::support::{bot::Bot, ilink::Quote};

#[test]
fn a_name_reaches_its_session_and_the_crew_hears_of_changes() {
    let bot = Bot::start();
    let gates = bot.llm.take_orders();
    bot.exchange(".docs 补一下目录", "已新建会话 docs");
    let answer = bot.phone.expect(".docs:\necho: 补一下目录");
    bot.exchange("看下这个报错 .DOCS", ".docs:\necho: 看下这个报错\n");
    assert_eq!(bot.llm.expect("看下这个报错").user_texts, ["补一下目录", "看下这个报错"]);
    bot.phone.quote(Quote::Id(answer.id), "再细一点");
    bot.phone.expect(".docs:\necho: ");
    bot.phone.quote(Quote::Inline(".docs:\n很久以前的话"), "这句呢");
    bot.phone.expect(".docs:\necho: ");

    std::fs::write(bot.workspace.join(".secretsrc"), "").unwrap();
    for words in [".env 里有什么", ".secretsrc 是什么", "./run", "a.ts"] {
        assert!(bot.phone.ask(words).starts_with(&format!("echo: {words}")));
    }
    assert!(bot.llm.expect(".env").notes.contains("new or have changed:\n- .docs"));
    assert_eq!(bot.llm.expect(".secretsrc").notes, "", "news is told once");

    bot.phone.say(".docs hold long");
    gates.wait_at("long");
    assert!(bot.phone.ask("/wizards").contains("· .docs · 工作中"));
    bot.exchange("/stop .docs", ".docs:\n已停止");
    bot.exchange(&format!(".docs {}", call("crew", json!({"name": "手册", "role": "写文档"}))), "▶ .手册 · 写文档");
    let turns = bot.query::<i64>("SELECT count(*) FROM turns WHERE session = 1");
    bot.exchange("hello", "echo: hello");
    assert!(bot.llm.expect("hello").notes.contains("- .手册 (or docs) — 写文档"));
    assert_eq!(bot.query::<i64>("SELECT count(*) - 1 FROM turns WHERE session = 1"), turns, "news is no turn");

    let spawn = call("spawn", json!({"name": "Kit", "role": "打杂"}));
    bot.exchange(&spawn, "Spawned .Kit.");
    bot.exchange(&spawn, "Spawned .Kit-2.");
    assert!(bot.phone.ask("/peers").contains("· .Kit-2 · 打杂 · 空闲 · 上级 .default"));
    bot.database().execute("UPDATE sessions SET active_at = active_at - 86400001", []).unwrap();
    bot.exchange(&spawn, "Spawned .Kit.");
    bot.order(&call("spawn", json!({"name": "手册"})), "Spawned .手册-2.");

    std::fs::create_dir(bot.workspace.join("site")).unwrap();
    bot.order(&call("crew", json!({"workspace": "~"})), "no project's folder");
    bot.order(&call("crew", json!({"workspace": "site"})), "From your next turn on");
    bot.exchange("/pwd", "workspace/site");
    bot.exchange(".手册 /pwd", "/workspace\n");
}
