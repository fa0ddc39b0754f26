//! The arguments of the commands about a crew's work.

use super::Route;
use super::commands::{first_word, keyword};
use crate::base::model::{Operation, PolicyChange, Ruling, TaskId, TicketId, Tier, fold};

pub fn todo(rest: &str) -> Option<Route> {
    let (verb, rest) = first_word(rest);
    let (number, words) = first_word(rest);
    let (id, words) = (keyword(number).trim_start_matches('#').parse().ok(), words.to_owned());
    Some(Route::Run(match keyword(verb).as_str() {
        "" | "list" => Operation::Todo,
        "ok" | "accept" | "验收" => Operation::Rule(TaskId(id?), Ruling::Accept(words)),
        "redo" | "return" | "返工" => Operation::Rule(TaskId(id?), Ruling::Rework(words)),
        "rm" | "cancel" | "取消" if words.is_empty() => Operation::Rule(TaskId(id?), Ruling::Cancel),
        "close" | "关闭" if words.is_empty() => Operation::CloseTicket(TicketId(id?)),
        _ => return None,
    }))
}

pub fn tasks(rest: &str) -> Option<Route> {
    if let Ok(number) = keyword(rest).trim_start_matches('#').parse() {
        return Some(Route::Run(Operation::HubTask(TaskId(number))));
    }
    match todo(rest)? {
        Route::Run(Operation::Todo) => Some(Route::Run(Operation::HubTasks)),
        ruling @ Route::Run(Operation::Rule(..)) => Some(ruling),
        _ => None,
    }
}

pub fn steward(rest: &str) -> Option<Route> {
    let rest = fold(rest);
    let change = match first_word(&rest) {
        ("", _) => None,
        ("budget", calls) => Some(PolicyChange::Calls(calls.parse().ok()?)),
        ("tier", tier) | (tier, "") if let Some(tier) = Tier::named(tier) => Some(PolicyChange::Tier(tier)),
        _ => Some(PolicyChange::Steward(switch(&rest)?)),
    };
    Some(Route::Run(Operation::Policy(change)))
}

pub fn top_only(rest: &str) -> Option<Route> {
    let change = if rest.is_empty() { None } else { Some(PolicyChange::TopOnly(switch(&fold(rest))?)) };
    Some(Route::Run(Operation::Policy(change)))
}

fn switch(word: &str) -> Option<bool> {
    match word {
        "on" | "开" => Some(true),
        "off" | "关" => Some(false),
        _ => None,
    }
}
