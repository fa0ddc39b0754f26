//! Puts turns into a session's queue, and holds them there.

use std::sync::Arc;

use super::{SessionParts, Sessions, prompt};
use crate::base::config::Busy;
use crate::base::model::{
    Ability, Caller, Cause, ChatId, Conversation, PersonId, Post, Purpose, Request, SessionId, Thread, Time, Trouble,
    Turn, TurnId, TurnState,
};
use crate::base::text::Lang;
use crate::store::{NewTurn, Result};

/// A new turn's position in its session's queue.
#[derive(Debug, PartialEq)]
pub enum Place {
    First,
    /// First in its session, but `max_live` other agents are busy.
    WaitingForRoom,
    Behind(u32),
    InRunningTurn,
    /// It joins the running turn, but the agent reads it only once it has answered.
    AtEndOfTurn,
    /// It is held until the session carries on by itself at that time, as its provider is failing.
    BehindWait(Time),
}

impl Place {
    /// Returns the place of a message that joins the running turn.
    pub fn within(conversation: &Conversation) -> Place {
        if conversation.lacks(Ability::Steering) { Place::AtEndOfTurn } else { Place::InRunningTurn }
    }

    fn describe(&self, lang: Lang) -> String {
        match self {
            Place::First => String::new(),
            Place::WaitingForRoom => lang.waiting_for_room(),
            Place::Behind(ahead) => lang.queued(*ahead),
            Place::InRunningTurn => lang.steered(),
            Place::AtEndOfTurn => lang.steered_later(),
            Place::BehindWait(at) => lang.held_for_wait(&at.short()),
        }
    }
}

impl Sessions {
    /// Queues a turn, which takes up the attachments that are waiting in the chat.
    pub fn submit(self: &Arc<Self>, caller: &Caller, request: &Request, urgent: bool) -> Result<(TurnId, Place)> {
        let (store, now) = (&self.parts.store, Time::now());
        let conversation = self.conversation(caller.session)?;
        let running = store.running_turn(caller.session)?;
        let is_insistent = urgent;
        let urgent = urgent || (self.parts.config.get().agents.busy == Busy::Steer && !request.may_be_command);
        let place = match (&running, store.queued_count(caller.session)?) {
            (Some(running), _) if urgent && running.takes_input(conversation.id, caller.chat.id, caller.person) => {
                Place::within(&conversation)
            }
            (Some(_), _) if urgent => Place::Behind(1),
            (None, queued) if store.awaits_checks(caller.session)? => Place::Behind(queued + 1),
            (None, 0) if self.has_room_for(caller.session) => Place::First,
            (None, 0) => Place::WaitingForRoom,
            (running, queued) => Place::Behind(queued + u32::from(running.is_some())),
        };
        // Between turns, urgency would only put it ahead of the message that it follows.
        let state = if urgent && running.is_some() { TurnState::Urgent } else { TurnState::Queued };
        let (person, reply_to) = (caller.person.id, caller.chat.id);
        let turn = store.add_turn(
            NewTurn {
                conversation: &conversation,
                person,
                reply_to,
                cause: Cause::Message,
                request,
                state,
                thread: Thread::default(),
            },
            now,
        )?;
        for attachment in store.unclaimed_attachments(reply_to)? {
            store.attach(turn, attachment.id, now)?;
        }
        let wait = if is_insistent { None } else { self.hold_for_wait(turn, &conversation)? };
        self.parts.send_queue.wake(reply_to);
        self.look(caller.session);
        Ok((turn, wait.map_or(place, Place::BehindWait)))
    }

    /// Returns the notice for whoever sent a message that has got this place. It is empty if the turn begins at once. If
    /// the running turn waits for a person, it says so and shows the question again.
    pub fn notice_of(&self, place: &Place, caller: &Caller) -> Result<String> {
        let (SessionParts { store, questions, .. }, lang) = (&self.parts, self.parts.config.get().language);
        let mut asked = store.questions_of(caller.session)?;
        asked.extend(self.remedies_offered(caller)?);
        if asked.is_empty() || store.running_turn(caller.session)?.is_none() {
            return Ok(place.describe(lang));
        }
        let (name, here) = (store.session(caller.session)?.name, store.open_questions(caller.chat.id)?);
        if caller.chat.is_page() {
            return Ok(lang.queued_behind_question_on_page(&name));
        }
        Ok(match asked.iter().find(|question| here.contains(question)) {
            Some(question) => format!("{}\n{}", lang.queued_behind_question(&name), questions.again(question)?),
            None => lang.queued_behind_approver(&name),
        })
    }

    /// Queues a turn that no message led to.
    pub fn enqueue(self: &Arc<Self>, new: NewTurn) -> Result<TurnId> {
        self.parts.send_queue.wake(new.reply_to);
        self.look(new.conversation.session);
        self.parts.store.add_turn(new, Time::now())
    }

    /// Queues a turn that goes on with one that did not finish.
    pub fn carry_on(self: &Arc<Self>, unfinished: &Turn, caller: &Caller) -> Result<()> {
        let conversation = self.parts.store.conversation(unfinished.conversation)?;
        self.queue_again(unfinished, &conversation, caller.person.id, caller.chat.id).map(drop)
    }

    pub(super) fn queue_again(
        self: &Arc<Self>,
        unfinished: &Turn,
        conversation: &Conversation,
        person: PersonId,
        reply_to: ChatId,
    ) -> Result<TurnId> {
        let (store, now) = (&self.parts.store, Time::now());
        let inputs: Vec<Turn> =
            [unfinished.clone()].into_iter().chain(store.turns_merged_into(unfinished.id)?).collect();
        let text = inputs.iter().map(|input| input.request.text.as_str()).collect::<Vec<_>>().join("\n\n");
        let mut request = Request { text, ..unfinished.request.clone() };
        if matches!(unfinished.work.trouble, Some(Trouble::Cut(_))) && !request.frame.contains(prompt::WRITE_ON) {
            request.frame = format!("{}\n{}", request.frame, prompt::WRITE_ON).trim().to_owned();
        }
        // It goes ahead of the messages that the same budget or provider has held, but never into another turn.
        let is_alone = store.running_turn(unfinished.session)?.is_none_or(|running| running.id == unfinished.id);
        let is_first = (self.end_interruption(unfinished)? && is_alone)
            || matches!(unfinished.work.trouble, Some(Trouble::OverBudget(_)));
        let new = NewTurn {
            conversation,
            person,
            reply_to,
            cause: Cause::CarryOn(unfinished.id),
            request: &request,
            thread: Thread::default(),
            state: if is_first { TurnState::Urgent } else { TurnState::Queued },
        };
        let turn = store.add_turn(new, now)?;
        for input in &inputs {
            store.attachments_of_turn(input.id)?.iter().try_for_each(|file| store.attach(turn, file.id, now))?;
        }
        self.parts.send_queue.wake(reply_to);
        self.look(unfinished.session);
        Ok(turn)
    }

    /// Holds the queued turns and tells their chats why. They are held rather than failed: they have not run, and can
    /// once the cause is mended.
    pub(in crate::work) fn hold_because(self: &Arc<Self>, session: SessionId, cause: &str) -> Result<()> {
        let SessionParts { store, send_queue, config, .. } = &self.parts;
        store.atomically(|| {
            let waiting = [store.turns_in(session, TurnState::Urgent)?, store.turns_in(session, TurnState::Queued)?];
            let told = waiting.iter().flatten().filter(|turn| turn.thread.audience.is_chat());
            let chats: std::collections::BTreeSet<_> = told.map(|turn| (turn.reply_to, turn.is_unattended())).collect();
            for (chat, is_unattended) in chats {
                let kept = if is_unattended { String::new() } else { config.get().language.kept_for_later() };
                send_queue.post(chat, &Post::text(Purpose::Reply, format!("{cause}\n{kept}").trim_end()))?;
            }
            self.hold_queue(session, Some(cause))
        })
    }

    /// Holds the session's queued turns. Unattended turns end instead: they fail with `trouble` if there is any, and
    /// are dropped otherwise.
    pub(super) fn hold_queue(self: &Arc<Self>, session: SessionId, trouble: Option<&str>) -> Result<()> {
        let store = &self.parts.store;
        for mut turn in
            [store.turns_in(session, TurnState::Urgent)?, store.turns_in(session, TurnState::Queued)?].concat()
        {
            self.parts.send_queue.wake(turn.reply_to);
            turn.work.trouble = trouble.map(|why| Trouble::Failed(why.to_owned()));
            match trouble {
                _ if !turn.is_unattended() => store.set_turn_state(turn.id, TurnState::Held)?,
                Some(_) => store.end_turn(&turn, TurnState::Failed, Time::now())?,
                None => store.set_turn_state(turn.id, TurnState::Dropped)?,
            }
        }
        Ok(())
    }
}
