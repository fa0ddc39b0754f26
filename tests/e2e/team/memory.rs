//! Memories, and the brief with which a full context goes on.

use std::fs;

use serde_json::json;

use super::call;
use crate::support::{
    bot::Bot,
    llm::{Part, Usage, echo},
    sandbox::Agent,
    wait::Gate,
};

#[test]
fn memory_outlives_a_conversation_is_merged_when_proposed_and_a_full_context_is_renewed() {
    let bot = Bot::with(Agent::Claude).config("team.merge_secs = 1\nteam.max_context_tokens = 50000").log_in();
    bot.llm.take_orders();
    bot.exchange(&call("remember", json!({"text": "用户叫我小文"})), "Remembered");
    let chat_file = bot.home.join("memory/chats/2.md");
    fs::create_dir_all(chat_file.parent().unwrap()).unwrap();
    fs::write(&chat_file, "\u{feff}- 周五不发布\r\n").unwrap();
    bot.exchange("/new", "新");
    bot.exchange("first", "echo: first");
    let notes = bot.llm.expect("first").notes;
    assert!(notes.contains("Your own memory:\n- 用户叫我小文") && notes.contains(":\n- 周五不发布"), "{notes}");
    assert_eq!(bot.query::<i64>("SELECT count(*) FROM sessions"), [1], "without proposals nothing is merged");

    fs::write(bot.workspace.join("AGENTS.md"), "Use pnpm.").unwrap();
    let (merging, writing) = (Gate::default(), Gate::default());
    let gates = (merging.clone(), writing.clone());
    bot.llm.script(move |request| match request.last_user_text.as_str() {
        "propose" if !request.answered => {
            vec![request.call("remember", json!({"text": "周五可以发布", "scope": "chat"}))]
        }
        text if text.contains("You keep a shared memory") && !request.answered => {
            vec![Part::Wait(gates.0.clone()), request.run("cat AGENTS.md")]
        }
        text if text.contains("You keep a shared memory") => vec![Part::text("RESULT:\n- 周五可以发布")],
        "fill up" => vec![Part::text("full"), Part::Usage(Usage { input: 60_000, output: 5, cached: 0 })],
        "" if request.notes.contains("Write that brief") => {
            vec![Part::Wait(gates.1.clone()), Part::text("We were filling up.")]
        }
        _ => echo(request),
    });
    bot.exchange("propose", "echo: propose");
    let asked = bot.llm.expect("You keep a shared memory");
    assert!(["- 周五不发布", "- 周五可以发布", "Use pnpm."].iter().all(|part| asked.last_user_text.contains(part)));
    assert!(asked.model.contains("haiku") && bot.phone.ask("/memory").contains("1 条提议"));
    merging.open();
    bot.wait_until("the scribe to go", || {
        bot.query::<i64>("SELECT count(*) FROM sessions WHERE removed_at NOT NULL") == [1]
    });
    assert!(bot.llm.requests().iter().any(|request| request.tool_results.concat().contains("0 tool calls")));
    assert_eq!(fs::read_to_string(&chat_file).unwrap(), "- 周五可以发布\n");
    assert_eq!(fs::read_to_string(chat_file.with_extension("previous.md")).unwrap(), "- 周五不发布\n");

    bot.exchange("fill up", "full");
    assert!(bot.llm.expect("fill up").notes.contains("changed, now reads:\n- 周五可以发布"));
    bot.expect_notes("Write that brief");
    bot.exchange("meanwhile", "已排队");
    writing.open();
    bot.phone.expect("echo: meanwhile");
    let fresh = bot.llm.expect("meanwhile");
    assert_eq!(fresh.user_texts, ["meanwhile"]);
    assert!(fresh.notes.contains("We were filling up.") && fresh.notes.contains("用户叫我小文"), "{}", fresh.notes);
    assert_eq!(bot.times_told("We were filling up"), 0);
}
