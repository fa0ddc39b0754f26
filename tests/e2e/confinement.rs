//! What the real agents of guests, members and groups can and cannot reach.

mod consent;
mod reach;
mod relay;
mod trust;

use std::{fs, path::PathBuf};

use crate::support::{
    bot::Bot,
    sandbox::Agent,
    wecom::{Office, Seat},
};

const AGENTS: [&str; 3] = ["omp", "claude", "codex"];

/// Starts the bot on WeCom with a model that takes orders, and lets `mei` into her private chat.
pub fn with_member(bot: Bot) -> (Office, Seat) {
    let office = Office::open(bot.config("weixin.enabled = false"));
    office.bot.llm.take_orders();
    office.owner.ask("/allow mei");
    let mei = office.wecom.private("mei");
    (office, mei)
}

fn with_all_agents() -> Bot {
    Bot::with(Agent::All)
}

/// Returns the finished answer to a message, whatever notices come before it.
#[track_caller]
fn answer_to(seat: &Seat, message: &str) -> String {
    seat.say(message);
    seat.expect("got: ").text
}

/// Has the chat's agent run a script, of which the approval policy sees only the name.
#[track_caller]
fn run_script(seat: &Seat, script: &str) -> String {
    let workspace = PathBuf::from(seat.ask("/pwd").lines().next().unwrap());
    assert!(workspace.is_absolute(), "{workspace:?}");
    fs::create_dir_all(&workspace).unwrap();
    fs::write(workspace.join("script.sh"), format!("{script}\necho\necho the script ran")).unwrap();
    let report = answer_to(seat, "run sh script.sh");
    assert!(report.contains("the script ran"), "{report}");
    report
}
