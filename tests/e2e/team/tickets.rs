//! Tickets, pipelines and clones, across agents.

use std::fs;

use serde_json::json;

use super::call;
use crate::support::{
    bot::Bot,
    llm::{Part, echo},
    sandbox::Agent,
    wait::Gate,
};

#[test]
fn a_claude_lead_has_an_omp_coder_and_a_codex_reviewer_through_a_kill() {
    let mut bot = Bot::with(Agent::All).config("agents.default = 'claude'").log_in();
    let gates = bot.llm.take_orders();
    let members = json!([
        {"to": "coder", "agent": "omp", "task": "write made.txt hello", "deliverables": ["made.txt", "notes.md"]},
        {"to": "checker", "agent": "codex", "task": "hold review", "reviewer": true},
    ]);
    bot.exchange(&call("ticket", json!({"title": "greeting", "members": members})), "handed to .coder, .checker");
    bot.expect_notes("sent back, this once: it lacks the files notes.md");
    assert!(bot.expect_notes("Ticket 1: 1 of 2").contains("did not leave notes.md, even when sent back"));
    bot.phone.expect("echo: got: ");
    assert_eq!(fs::read_to_string(bot.workspace.join("made.txt")).unwrap(), "hello");
    gates.wait_at("review");
    let seen = bot.llm.requests().into_iter().find(|request| request.last_user_text == "hold review").unwrap();
    assert!(!seen.user_texts.concat().contains("made.txt"), "the reviewer starts blank");
    assert!(bot.phone.ask("/todo").contains("工单 1 · .default · greeting · 1/2"));

    bot.kill();
    bot.expect_no_process();
    bot.resume();
    assert!(bot.expect_notes("Ticket 1: 2 of 2. All are in").contains("cut off by a restart"));
    bot.rest();
    bot.restart();
    let again = json!([{"to": "checker", "task": "say RESULT: looks good"}]);
    bot.exchange(&call("ticket", json!({"id": 1, "members": again})), "handed to .checker");
    bot.phone.expect("echo: RESULT: looks good");
    assert_eq!(
        bot.query::<i64>("SELECT count(*) FROM turns WHERE cause LIKE '%receipt%'"),
        [3],
        "each receipt comes once"
    );
    let agents = bot.query::<String>("SELECT agent FROM sessions ORDER BY id");
    assert_eq!(agents, ["claude", "omp", "codex"]);

    let six: Vec<_> = (0..6).map(|_| json!({"to": "coder", "task": "x"})).collect();
    bot.exchange(&call("ticket", json!({"id": 1, "members": six})), "At most 5");
    bot.exchange(&call("ticket", json!({"close": "It greets."})), "Helpers removed: [coder, checker]");
    assert!(bot.phone.ask("/memory").contains("greeting: It greets."));
    assert!(bot.phone.ask("/peers").starts_with("1 个会话"));
}

#[test]
fn a_pipeline_goes_round_until_its_condition_holds() {
    let bot = Bot::with(Agent::Codex).log_in();
    let steps = json!([{"to": "writer", "task": "draft"}, {"to": "critic", "task": "judge"}]);
    bot.llm.script(move |request| match request.last_user_text.as_str() {
        "go" if !request.answered => {
            vec![request.call("pipeline", json!({"goal": "a poem", "steps": steps, "rounds": 5, "until": "it rhymes"}))]
        }
        "draft" => vec![Part::text(if request.notes.contains("try again") { "RESULT: v2" } else { "RESULT: v1" })],
        "judge" if request.notes.contains("RESULT: v2") => vec![Part::text("STOP: yes\nRESULT: v2 is fine")],
        "judge" => vec![Part::text("STOP: no\nRESULT: try again")],
        _ => echo(request),
    });
    bot.exchange("go", "RESULT: v2 is fine");
    bot.expect_notes("Pipeline 1 ended in round 2: its stop condition holds");
    assert_eq!(bot.task_states(), ["returned"; 4]);
    assert!(bot.phone.ask("/peers").starts_with("1 个会话"));
}

#[test]
fn every_agent_can_clone_itself_into_another_workspace_at_a_tier() {
    let bot = Bot::with(Agent::All).config("agents.default = 'codex'").log_in();
    bot.llm.take_orders();
    let site = bot.workspace.join("site");
    fs::create_dir(&site).unwrap();
    for agent in ["codex", "claude", "omp", "acp"] {
        bot.exchange(&format!("/new {agent}"), "agent");
        bot.exchange(&format!("the word of {agent}"), "echo: the word");
        // omp's ACP mode forks only within a folder.
        let folder = if agent == "acp" { &bot.workspace } else { &site };
        let task = format!("run pwd; echo by {agent}");
        let spawn = json!({"name": format!("twin-{agent}"), "clone": "self", "workspace": folder, "model": "hard", "task": task});
        bot.exchange(&call("spawn", spawn), &format!("{}\nby {agent}", folder.display()));
        let seen = bot.llm.requests().into_iter().find(|request| request.last_user_text == task).unwrap();
        assert!(seen.user_texts.contains(&format!("the word of {agent}")), "{seen:?}");
        assert!(agent != "claude" || seen.model.contains("opus"), "{}", seen.model);
        bot.exchange(&format!("/session rm twin-{agent}"), "已删除");
    }
}

#[test]
fn a_leads_early_report_and_its_members_outlast_a_failed_model_call() {
    let bot = Bot::with(Agent::Codex).log_in();
    let slow = Gate::default();
    let gate = slow.clone();
    bot.llm.script(move |request| match (request.last_user_text.as_str(), request.answered) {
        ("go", false) => vec![request.call("spawn", json!({"name": "lead", "task": "lead"}))],
        ("lead", false) => {
            let members = json!([{"to": "x", "task": "quick"}, {"to": "y", "task": "slow"}]);
            vec![request.call("ticket", json!({"title": "both", "members": members}))]
        }
        ("lead", true) => vec![Part::text("RESULT: the whole report")],
        ("quick", _) => vec![Part::text("RESULT: quick is done")],
        ("slow", _) => vec![Part::Wait(gate.clone()), Part::text("RESULT: slow is done")],
        ("RESULT: quick is done", _) => vec![Part::HttpError(400, "scripted failure".into())],
        ("RESULT: slow is done", _) => vec![Part::text("Nothing to add.")],
        _ => echo(request),
    });
    bot.phone.say("go");
    bot.wait_until("the lead's turn to fail", || {
        bot.query::<i64>("SELECT id FROM turns WHERE state = 'failed'").len() == 1
    });
    slow.open();
    bot.phone.expect("RESULT: the whole report\n\nNothing to add.");
    assert_eq!(bot.task_states(), ["returned"; 3]);
    assert_eq!(bot.query::<String>("SELECT conclusion FROM tickets"), ["the whole report\n\nNothing to add."]);
}
