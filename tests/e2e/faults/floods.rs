//! An agent or a chat that sends far too much.

use std::fs;

use serde_json::json;

use super::on_both_channels;
use crate::support::{
    bot::Bot,
    ilink::{Endpoint, Fault, Kind},
    llm::Part,
    sandbox::{Agent, pinned},
    wait::Gate,
    wecom::Office,
};

/// The real agent, beside a loop that prints into its output once the workspace has the file `noise`.
fn rubbish_ends_the_agent(agent: Agent, name: &str, program: &str, arguments: &[&str]) {
    // It opens the pipe anew, since Bun makes its own end non-blocking.
    let script = r#"(until rm noise 2>/dev/null; do sleep 0.1; done; exec yes "$(printf '\377 rubbish')" >/dev/stdout) & exec "$0" "$@""#;
    let args = json!([&["-c", script, pinned(program).to_str().unwrap()], arguments].concat());
    let config = format!("[agents]\ndefault = '{name}'\n{name} = {{ bin = 'sh', args = {args} }}");
    let bot = Bot::with(agent).config(&config).log_in();
    let gates = bot.llm.take_orders();
    bot.phone.say("hold work");
    gates.wait_at("work");
    fs::write(bot.workspace.join("noise"), "").unwrap();
    assert!(bot.phone.expect("a flood of rubbish").text.contains("要继续吗"));
    bot.exchange("hello", "echo: hello");
    assert!(!bot.processes().iter().any(|process| process.command.starts_with("yes ")));
}

#[test]
fn rubbish_ends_omp() {
    rubbish_ends_the_agent(Agent::Omp, "omp", "omp", &[]);
}

#[test]
fn rubbish_ends_claude() {
    rubbish_ends_the_agent(Agent::Claude, "claude", "claude", &[]);
}

#[test]
fn rubbish_ends_codex() {
    rubbish_ends_the_agent(Agent::Codex, "codex", "codex", &[]);
}

#[test]
fn rubbish_ends_an_acp_agent() {
    rubbish_ends_the_agent(Agent::Acp, "acp", "omp", &["acp"]);
}

#[test]
fn an_answer_without_end_is_stopped_and_its_first_megabyte_is_delivered() {
    let bot = Bot::with(Agent::Codex).log_in();
    let mut endless = vec![Part::text("on and on it goes. ".repeat(100) + "\n\n"); 1000];
    endless.push(Part::Wait(Gate::default()));
    bot.llm.script(move |_| endless.clone());
    bot.exchange("talk", "on and on");
    bot.phone.expect_media(Kind::File);
    let [answer] = &bot.query::<String>("SELECT content ->> 'text' FROM deliveries WHERE purpose = 'answer'")[..]
    else {
        panic!("there is not one answer")
    };
    assert!((1 << 20..(1 << 20) + 1000).contains(&answer.len()), "{}", answer.len());
    assert_eq!(bot.times_told("输出多得不正常"), 1);
    bot.llm.take_orders();
    bot.exchange("hello", "echo: hello");
}

#[test]
fn a_long_queue_of_turns_shares_the_only_agent() {
    let Office { owner, bot, .. } = &on_both_channels(Bot::with(Agent::Codex).config("agents.max_live = 1"));
    let gates = bot.llm.take_orders();
    bot.phone.say("hold work");
    gates.wait_at("work");
    (1..=4).for_each(|number| _ = bot.exchange(&format!("say flood-{number}"), &format!("前面还有 {number} 条")));
    owner.say(".other say calm");
    bot.wait_until("the other session to wait", || {
        !bot.query::<i64>("SELECT id FROM turns WHERE request LIKE '%calm%'").is_empty()
    });
    gates.open("work");
    bot.phone.expect("flood-4");
    let order = bot.query::<String>("SELECT request ->> 'text' FROM turns ORDER BY started_at");
    assert!(order[..4].contains(&"say calm".to_owned()), "{order:?}");
}

#[test]
fn a_flood_of_files_or_commands_holds_up_no_other_chat() {
    let mut office = on_both_channels(Bot::with(Agent::None));
    let (Office { owner, bot, .. }, gate) = (&office, Gate::default());
    bot.ilink.fail(Endpoint::Download, vec![Fault::Held(gate.clone()); 10]);
    (0..10).for_each(|number| _ = bot.phone.file(&format!("{number}.bin"), &[0, number]));
    bot.exchange("/id", "聊天名");
    owner.send(owner.media("file", Some("calm.bin"), &[0, 99]));
    owner.expect("calm.bin");
    gate.open();
    bot.wait_until("every file to be saved", || bot.times_told("已保存") == 10);

    // Stored while it is down, so that the flood is sure to be read first.
    office.bot.terminate();
    let flood = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000)
        INSERT INTO messages (chat, written_at, text) SELECT id, opened_at, '/ping' FROM n, chats WHERE channel = 'weixin';
        INSERT INTO messages (chat, written_at, text) SELECT id, opened_at, '/session new calm' FROM chats WHERE channel = 'wecom';
        UPDATE chats SET opened_at = 1 WHERE channel = 'wecom';
        UPDATE chats SET used = 1000 WHERE channel = 'weixin'";
    office.bot.database().execute_batch(flood).unwrap();
    office.resume();
    office.owner.expect("已新建");
    let (bot, pongs) = (&office.bot, "SELECT id FROM deliveries WHERE content LIKE '%pong%' AND state = 'waiting'");
    bot.wait_until("the whole flood to be answered", || bot.query::<i64>(pongs).len() == 1000);
    let calm = bot.query::<i64>("SELECT id FROM deliveries WHERE content LIKE '%已新建%'")[0];
    assert!(bot.query::<i64>(pongs).iter().any(|pong| *pong > calm), "the other chat came last");
}
