//! Dialogs in a pane, answered from the phone.

use std::fs;

use super::PANE;
use crate::support::{bot::Bot, sandbox::Agent, wecom::Office};

/// Returns a bot whose session works in a folder that its agent has not been told to trust.
fn in_new_folder(bot: Bot) -> Bot {
    let bot = bot.log_in();
    bot.sh("git init -q ~/project");
    bot.exchange("/cd ~/project", "project");
    bot
}

#[test]
fn claudes_start_up_dialogs_are_answered_by_number_and_a_menu_is_closed() {
    let bot = in_new_folder(Bot::with(Agent::Claude));
    let (desk, state) = (bot.desk(PANE), bot.sandbox.home.join(".claude.json"));
    // An agent that was started ahead would write the file again.
    bot.exchange("/restart", "已重启");
    bot.phone.ask("/kill");
    // Without its record of the key, it also asks whether to use that.
    fs::write(&state, r#"{"hasCompletedOnboarding": true}"#).unwrap();
    bot.exchange("/n", "没有等你回答的对话框");
    bot.exchange("/reveal", "Trust this folder?");

    // A message waits, and is not typed into the dialog. Enter takes what is highlighted, which here is to exit.
    bot.exchange("/agent first", "你的消息在等");
    bot.exchange("/n", "this folder isn't trusted");
    let trust = bot.exchange("/agent hello", "Trust this folder?");
    assert!(trust.contains("【1】No, exit\n【2】Yes, I trust this folder\n【3】按 Esc"), "{trust}");

    let key = bot.exchange("2", "Do you want to use this API key?");
    assert!(key.contains("等于选 2") && key.contains("***") && !key.contains("sk-"), "{key}");
    bot.exchange("1", "echo: hello");

    desk.say("/model");
    desk.expect("Select model");
    let menu = bot.exchange("again", "Select model");
    let escape = menu.split("】按 Esc").next().unwrap().rsplit('【').next().unwrap();
    bot.exchange(escape, "echo: again");
}

#[test]
fn codexs_dialogs_are_answered_by_enter_and_by_number() {
    let bot = in_new_folder(Bot::with(Agent::Codex).config("tmux.always = true"));
    let desk = bot.desk(PANE);
    assert!(bot.exchange("hello", "Trust this folder?").contains("【1】Trust and continue"));
    bot.exchange("/n", "echo: hello");

    // One dialog leads to the next, and one that is closed at the desk is no longer asked about.
    desk.say("/model");
    desk.expect("esc back");
    let menu = bot.exchange("again", "Select Model");
    let third = menu.split("【3】").nth(1).unwrap().split(' ').next().unwrap();
    let next = bot.exchange("3", "开着对话框");
    assert!(next.contains(third) && !next.contains("Select Model"), "{next}");
    desk.press("Enter");
    bot.phone.expect("echo: again");
    bot.exchange("/n", "没有等你回答的对话框");
}

#[test]
fn a_dialog_that_holds_up_a_groups_turn_goes_to_the_owner_in_private() {
    let mut bot = in_new_folder(Bot::with(Agent::Claude));
    bot.exchange("/session new web", "web");
    bot.exchange("/cd ~/project", "project");
    bot.exchange("/default", "以后发到");
    bot.terminate();
    let office = Office::open(bot.config("tmux.always = true"));
    let group = office.wecom.group("wrAbC", "lin");
    group.say(".web hello");
    office.bot.phone.expect("Trust this folder?");
    office.bot.phone.say("2");
    group.expect("echo: ");
    assert!(!group.bubbles().iter().any(|bubble| bubble.text.contains("Trust this folder?")));
}
