//! Finds the turns that a caller may see, and starts those that were held or broke off.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::base::config::LiveConfig;
use crate::base::model::{Audience, Caller, Post, Purpose, Request, SessionId, Turn, TurnState};
use crate::base::text::{Lang, excerpt};
use crate::chat::delivery::SendQueue;
use crate::ops::{OpResult, Outcome, Reply, refuse, say};
use crate::store::{self, Store};
use crate::work::session::Sessions;
use crate::work::task::Tasks;

const MOST_LISTED: usize = 10;

uses! {
    /// Lists, releases, continues and submits turns on a caller's behalf.
    pub struct Turns {
        store: Store,
        sessions: Arc<Sessions>,
        send_queue: Arc<SendQueue>,
        tasks: Tasks,
        config: LiveConfig,
        lang: Lang,
    }
}

impl Turns {
    /// Returns whether the turn was asked for in a chat that the caller sees. The owner can call one session from
    /// several crews' chats.
    pub(in crate::ops) fn sees_turn(&self, caller: &Caller, turn: &Turn) -> store::Result<bool> {
        Ok(caller.sees(self.store.chat(turn.reply_to)?.crew))
    }

    pub(in crate::ops) fn turns_in_sight(&self, caller: &Caller, turns: Vec<Turn>) -> store::Result<Vec<Turn>> {
        let kept = |turn| self.sees_turn(caller, &turn).map(|is_seen| is_seen.then_some(turn)).transpose();
        turns.into_iter().filter_map(kept).collect()
    }

    pub fn held_in_sight(&self, caller: &Caller, session: SessionId) -> store::Result<Vec<Turn>> {
        self.turns_in_sight(caller, self.store.turns_in(session, TurnState::Held)?)
    }

    pub fn held_lines(&self, held: &[Turn]) -> Vec<String> {
        let heading = (!held.is_empty()).then(|| self.lang.held_turns(held.len()));
        let line = |turn: &Turn| match turn.request.text.as_str() {
            "" => format!("· {}", self.lang.wordless_task()),
            text => format!("· {}", excerpt(text)),
        };
        let unlisted = (held.len() > MOST_LISTED).then(|| self.lang.and_more(held.len() - MOST_LISTED));
        heading.into_iter().chain(held.iter().take(MOST_LISTED).map(line)).chain(unlisted).collect()
    }

    pub fn carry_on(&self, caller: &Caller, turn: &Turn) -> OpResult {
        if self.store.is_removed(turn.session)? {
            return refuse(self.lang.no_such_session(&self.store.session(turn.session)?.name));
        }
        self.sessions.carry_on(turn, caller)?;
        Ok(Outcome::Now(Reply::costing_tokens(self.lang.carrying_on())))
    }

    pub fn release(&self, caller: &Caller, session: SessionId) -> OpResult {
        let held = self.held_in_sight(caller, session)?;
        held.iter().try_for_each(|turn| self.tasks.take_as_answer(turn))?;
        held.iter().try_for_each(|turn| self.store.set_turn_state(turn.id, TurnState::Queued))?;
        self.sessions.look(session);
        Ok(Outcome::Now(Reply::costing_tokens(self.lang.turns_released(held.len()))))
    }

    pub fn drop_held(&self, caller: &Caller, session: SessionId) -> OpResult {
        let held = self.held_in_sight(caller, session)?;
        held.iter().try_for_each(|turn| self.store.set_turn_state(turn.id, TurnState::Dropped))?;
        let text = self.chats_language().dropped_on_page(&self.store.session(session)?.name);
        self.tell_their_chats(caller, &held, &text)?;
        say(self.lang.turns_dropped(held.len()))
    }

    /// Tells the chats that wait for these turns what the owner has done to them on the page. They see nothing of that.
    pub(in crate::ops) fn tell_their_chats(&self, caller: &Caller, turns: &[Turn], text: &str) -> store::Result<()> {
        let awaited = turns.iter().filter(|turn| caller.chat.is_page() && turn.thread.audience != Audience::Nobody);
        for chat in awaited.map(|turn| turn.reply_to).collect::<BTreeSet<_>>() {
            if !self.store.chat(chat)?.is_page() {
                self.send_queue.post(chat, &Post::text(Purpose::Notice, text))?;
            }
        }
        Ok(())
    }

    /// Returns the configured language, which the page's may differ from.
    pub(in crate::ops) fn chats_language(&self) -> Lang {
        self.config.get().language
    }

    pub(in crate::ops) fn pass_to_agent(&self, caller: &Caller, said: String, text: String) -> OpResult {
        let (_, place) = self.sessions.submit(caller, &Request::of(text), false)?;
        let said = format!("{said}\n{}", self.sessions.notice_of(&place, caller)?).trim_end().to_owned();
        Ok(Outcome::Now(Reply::costing_tokens(said)))
    }
}
