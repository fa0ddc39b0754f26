//! Gives a session a message from the web page. Its answer is for the page, and is not sent to the talk's chat.

use std::sync::Arc;

use super::{Access, OpResult, Operation, Privacy, Repeat, Right, refuse, say};
use crate::base::model::{Audience, Caller, Cause, OWNER_CREW, Peer, Request, Talk, Thread, TurnState};
use crate::base::text::Lang;
use crate::store::{NewTurn, Store};
use crate::work::session::Sessions;

/// A message that the owner typed on the web page, and the talk in which it was typed.
#[derive(Debug)]
pub struct SayAside {
    pub talk: Talk,
    pub text: String,
}

impl Operation for SayAside {
    type Uses = (Store, Arc<Sessions>, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    /// Queues the turn. Its questions and files still need a chat: the talk's if that is the owner's own, or else the
    /// default one.
    fn run(self, caller: &Caller, (store, sessions, lang): Self::Uses) -> OpResult {
        let SayAside { talk: Talk { session, peer }, text } = self;
        if store.session(session)?.crew != OWNER_CREW || store.is_removed(session)? {
            return refuse(lang.only_own_sessions());
        }
        if text.trim().is_empty() {
            return refuse(lang.nothing_to_send());
        }
        let reply_to = match peer {
            Peer::Chat(chat) if store.chat(chat)?.crew == OWNER_CREW => chat,
            _ => store.default_chat()?,
        };
        sessions.enqueue(NewTurn {
            conversation: &sessions.conversation(session)?,
            person: caller.person.id,
            reply_to,
            cause: Cause::Message,
            request: &Request::of(text),
            state: TurnState::Queued,
            thread: Thread { audience: Audience::Nobody, ..Thread::default() },
        })?;
        say(String::new())
    }
}
