//! `/toponly` sets whether the chat is shown what sessions say to each other. That is part of the chat's policy, so its
//! rights and handler are those of `/steward`.

use super::common::switch;
use super::steward::{ChatPolicy, PolicyChange};
use super::{AnyOperation, Command, Entry, Parser, Topic};
use crate::base::model::fold;
use crate::base::text::Words;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["toponly"],
    topic: Topic::Team,
    help: Words {
        zh: "/toponly [on|off] off 时显示会话之间的交接",
        en: "/toponly [on|off] off shows what sessions say to each other",
    },
    forms: "`/toponly [on|off]`",
    manual: "The other part of the chat's [policy](../guides/teams.md#use-a-steward). Only the owner changes it.",
    parse: Parser::Args(parse),
});

fn parse(rest: &str) -> Option<AnyOperation> {
    let change = if rest.is_empty() { None } else { Some(PolicyChange::TopOnly(switch(&fold(rest))?)) };
    Some(ChatPolicy(change).into())
}
