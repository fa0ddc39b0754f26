//! `/more` fetches the messages that the send allowance has held.

use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::model::{Caller, DeliveryState};
use crate::base::text::{Lang, Words};
use crate::store::Store;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["more"],
    topic: Topic::Other,
    help: Words {
        zh: "/more 接收因微信条数限制暂存的消息", en: "/more get messages held by WeChat's send limit"
    },
    forms: "`/more`",
    manual: "Renews the send allowance, and so fetches held messages",
    parse: Parser::Bare(|| More.into()),
});

#[derive(Debug)]
pub struct More;

impl Operation for More {
    type Uses = (Store, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    /// Replies only if nothing is waiting. The message itself has renewed the send allowance, which is its whole
    /// purpose.
    fn run(self, caller: &Caller, (store, lang): Self::Uses) -> OpResult {
        say(match store.delivery_count(caller.chat.id, DeliveryState::Waiting)? {
            0 if store.is_working_for(caller.chat.id)? => lang.answer_not_ready(),
            0 => lang.nothing_pending(),
            _ => String::new(),
        })
    }
}
