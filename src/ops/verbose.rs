//! `/verbose` shows or sets how much of a running turn the chat is shown.

use super::{
    Access, AnyOperation, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, refuse, say,
};
use crate::base::model::{Caller, Verbosity, fold};
use crate::base::text::{Lang, Words};
use crate::chat::channel::Channels;
use crate::store::Store;

const HELP: Words = Words {
    zh: "/verbose [off|brief|full] 企业微信里显示多少过程",
    en: "/verbose [off|brief|full] how much of the work WeCom shows",
};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["verbose"],
    topic: Topic::Chats,
    help: HELP,
    forms: "`/verbose [off|brief|full]`",
    manual: "How much of a running turn a WeCom chat [shows](../guides/chats.md#connect-wecom)",
    parse: Parser::Args(parse),
});

#[derive(Debug)]
pub struct Verbose(Option<Verbosity>);

impl Operation for Verbose {
    type Uses = (Store, Channels, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, channels, lang): Self::Uses) -> OpResult {
        let Verbose(level) = self;
        if channels.of(&caller.chat).drafts().is_none() {
            return refuse(lang.verbose_is_for_wecom());
        }
        level.into_iter().try_for_each(|level| store.set_verbosity(caller.chat.id, level))?;
        let now = match store.verbosity(caller.chat.id)? {
            Verbosity::Off => lang.verbose_off(),
            Verbosity::Brief => lang.verbose_brief(),
            Verbosity::Full => lang.verbose_full(),
        };
        say(if level.is_some() { now } else { format!("{now}\n{}", HELP.say(lang)) })
    }
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let level = match fold(rest).as_str() {
        "" => None,
        "off" | "0" => Some(Verbosity::Off),
        "brief" | "on" | "1" => Some(Verbosity::Brief),
        "full" | "2" => Some(Verbosity::Full),
        _ => return None,
    };
    Some(Verbose(level).into())
}
