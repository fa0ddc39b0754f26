//! `/pending` lists, resends or drops the messages that have not gone out.

use std::sync::Arc;

use super::common::deliveries::MOST_LISTED;
use super::common::{Deliveries, Turns};
use super::{
    Access, AnyOperation, Command, Entry, OpResult, Operation, Outcome, Parser, Privacy, Repeat, Reply, Right, Topic,
    say,
};
use crate::base::model::{Caller, DeliveryState, TurnState, fold};
use crate::base::text::{Lang, Words};
use crate::chat::delivery::SendQueue;
use crate::chat::question::Questions;
use crate::store::Store;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["pending"],
    topic: Topic::Other,
    help: Words {
        zh: "/pending [retry|clear] 查看、重发或清除未送达的消息",
        en: "/pending [retry|clear] see, resend or drop undelivered messages",
    },
    forms: "`/pending [retry|clear]`",
    manual: "Lists, resends or drops held, unconfirmed and refused messages",
    parse: Parser::Args(parse),
});

#[derive(Debug)]
pub enum Pending {
    List,
    Retry,
    Clear,
}

impl Operation for Pending {
    type Uses = Uses;

    fn access(&self) -> Access {
        match self {
            Pending::List => Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again },
            Pending::Retry | Pending::Clear => {
                Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
            }
        }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self {
            Pending::List => uses.pending(caller),
            Pending::Retry => uses.retry_pending(caller),
            Pending::Clear => uses.clear_pending(caller),
        }
    }
}

uses! {
    pub struct Uses {
        store: Store,
        send_queue: Arc<SendQueue>,
        turns: Turns,
        questions: Questions,
        deliveries: Deliveries,
        lang: Lang,
    }
}

impl Uses {
    fn pending(&self, caller: &Caller) -> OpResult {
        let (lang, chat) = (self.lang, caller.chat.id);
        self.store.drop_listings(chat)?;
        self.store.note_doubts_listed(chat)?;
        let doubtful = [
            self.deliveries
                .delivery_lines(chat, DeliveryState::Unconfirmed, |count| lang.unconfirmed_heading(count))?,
            self.deliveries.delivery_lines(chat, DeliveryState::Parked, |count| lang.parked_heading(count))?,
        ];
        let mut lines =
            self.deliveries.delivery_lines(chat, DeliveryState::Waiting, |count| lang.waiting_heading(count))?;
        lines.extend(doubtful.concat());
        lines.extend(doubtful.iter().any(|lines| !lines.is_empty()).then(|| lang.pending_hint()));
        let held = self.store.turns_for(chat, TurnState::Held)?;
        lines.extend(self.turns.held_lines(&held).into_iter().chain((!held.is_empty()).then(|| lang.held_hint())));
        lines.extend(lines.is_empty().then(|| lang.nothing_pending()));
        // People look here for why nothing moves.
        let awaited = self.questions.awaited_lines(chat)?;
        lines.extend(awaited.iter().take(MOST_LISTED as usize).cloned());
        lines.extend((!awaited.is_empty()).then(|| lang.how_to_answer()));
        Ok(Outcome::Now(Reply { is_listing: true, ..lines.join("\n").into() }))
    }

    fn retry_pending(&self, caller: &Caller) -> OpResult {
        self.store.drop_listings(caller.chat.id)?;
        match self.send_queue.retry(caller.chat.id, MOST_LISTED)? {
            0 => say(self.lang.nothing_pending()),
            count => say(self.lang.sent_again(count)),
        }
    }

    fn clear_pending(&self, caller: &Caller) -> OpResult {
        let held = self.store.turns_for(caller.chat.id, TurnState::Held)?;
        held.iter().try_for_each(|turn| self.store.set_turn_state(turn.id, TurnState::Dropped))?;
        let mut count = held.len();
        for state in [DeliveryState::Waiting, DeliveryState::Unconfirmed, DeliveryState::Parked] {
            count += self.store.drop_deliveries(caller.chat.id, state)?;
        }
        say(self.lang.pending_cleared(count))
    }
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let operation = match fold(rest).as_str() {
        "" => Pending::List,
        "retry" => Pending::Retry,
        "clear" => Pending::Clear,
        _ => return None,
    };
    Some(operation.into())
}
