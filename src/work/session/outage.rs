//! Offers the ways on when a provider fails, and carries a turn on by itself once its limit should have ended.
//!
//! A turn that has ended for its provider's failure is stored as an `Interruption`, with the messages that were queued
//! behind it, which would only fail too. Whatever carries it on releases them.

use std::sync::Arc;
use std::time::Duration;

use super::Sessions;
use super::ending::Ending;
use super::retries::Retries;
use crate::agent::AgentError;
use crate::base::model::{
    Audience, Caller, Conversation, Interruption, Outage, Post, Purpose, Question, QuestionId, Remedy, Retry, Role,
    SessionId, Subject, Time, Turn, TurnId, TurnState,
};
use crate::base::text::excerpt;
use crate::chat::question::Menu;
use crate::store::{Result, persist};

/// The minutes to wait before each try when the end of the limit is not known. There are no more tries than these.
const BACK_OFF: [u64; 7] = [1, 5, 15, 30, 60, 120, 240];
/// How long after a limit's stated end the turn carries on, as clocks differ.
const MARGIN: Duration = Duration::from_secs(5);
/// A limit that is said to end later than this is taken as unknown. The longest that providers have is a month's.
const LONGEST_LIMIT: Duration = Duration::from_secs(32 * 24 * 3600);
/// A turn that is due for longer than this, as after the computer has slept, asks before it carries on.
const OVERDUE: Duration = Duration::from_secs(3600);
/// How often a wait looks at the clock, as a timer stands still while the computer sleeps.
const LOOK_EVERY: Duration = Duration::from_secs(30);

/// How a turn ended, as far as its provider is concerned.
pub(super) struct Failure {
    reason: Outage,
    resets_at: Option<Time>,
}

impl Failure {
    /// Returns the provider's failure that ended a turn: a limit, or whatever the person has been told is being
    /// retried. `is_try` says that they were told before a wait.
    pub fn of(ending: &Ending, retries: &Retries, is_try: bool) -> Option<Failure> {
        let lasting = retries.current().map(|retry| retry.reason);
        let reason = match ending {
            Ending::Failed(AgentError::RateLimited(_)) => Outage::RateLimit,
            // Providers that are paid in advance answer so when the balance is spent.
            Ending::Failed(AgentError::Provider(text)) if text.split([' ', ':']).take(5).any(|word| word == "402") => {
                Outage::Status(402)
            }
            Ending::Failed(AgentError::Provider(_)) | Ending::Stalled if is_try || retries.is_told() => lasting?,
            Ending::Stopped if retries.is_given_up => lasting?,
            _ => return None,
        };
        Some(Failure { reason, resets_at: retries.resets_at() })
    }
}

impl Sessions {
    /// Tells a turn's chat that its agent is retrying, and offers the ways on.
    pub(super) fn tell_of_retries(&self, turn: &Turn, retry: &Retry) -> Result<()> {
        let (lang, name) = (self.parts.config.get().language, self.parts.store.session(turn.session)?.name);
        let title = lang.is_retrying(&name, &self.place_of(turn)?, &lang.outage(retry.reason));
        self.offer_remedies(turn, title, &Failure { reason: retry.reason, resets_at: retry.resets_at }, true)
    }

    fn offer_remedies(&self, turn: &Turn, mut title: String, failure: &Failure, is_running: bool) -> Result<()> {
        let (store, lang) = (&self.parts.store, self.parts.config.get().language);
        if turn.thread.audience == Audience::Nobody || store.is_removed(turn.session)? {
            return Ok(());
        }
        let resets_at = failure.resets_at.filter(|at| at.since(Time::now()) <= LONGEST_LIMIT);
        if let Some(at) = resets_at {
            title = format!("{title}\n{}", lang.limit_ends(&at.short(), &lang.span(at.since(Time::now()))));
        }
        let (mut remedies, is_attended) = (Vec::new(), is_attended(turn));
        if turn.person.role == Role::Owner {
            // Only a turn that stays in its conversation keeps its task or its schedule.
            let agent = self.agent_name(&store.conversation(turn.conversation)?);
            let places = self.ways_out(turn.session)?.into_iter().filter(|place| is_attended || place.agent == agent);
            remedies.extend(places.map(Remedy::Move));
        }
        remedies.extend(is_attended.then_some(Remedy::Wait { resets_at }));
        remedies.push(Remedy::Stop);
        let label = |remedy: &Remedy| match remedy {
            Remedy::Move(place) => lang.switch_to(&self.label(place)),
            Remedy::Wait { resets_at: Some(at) } => lang.wait_until(&at.short()),
            Remedy::Wait { resets_at: None } => lang.wait_and_try(),
            Remedy::Stop => lang.stop_the_turn(),
        };
        let options = remedies.iter().map(label).collect();
        if is_running {
            title = format!("{title}\n{}", lang.retries_unless_told());
        }
        self.withdraw_remedies(turn)?;
        let menu = Menu { subject: Subject::Outage { turn: turn.id, remedies }, title, options };
        self.parts.questions.ask(turn.reply_to, menu, None).map(drop)
    }

    /// Withdraws the offer about a turn without a word. It lapses, as an answer may be on its way.
    pub(super) fn withdraw_remedies(&self, turn: &Turn) -> Result<()> {
        self.offer_about(turn)?.map_or(Ok(()), |offer| self.parts.store.lapse_question(offer, Time::now()))
    }

    fn offer_about(&self, turn: &Turn) -> Result<Option<QuestionId>> {
        let is_it = |subject: &Subject| matches!(subject, Subject::Outage { turn: about, .. } if *about == turn.id);
        Ok(self.parts.store.open_questions(turn.reply_to)?.iter().find(|it| is_it(&it.subject)).map(|it| it.id))
    }

    /// Whether the turn is a try after a wait.
    pub(super) fn carries_on_by_itself(&self, turn: TurnId) -> Result<bool> {
        Ok(self.parts.store.interruption(turn)?.is_some_and(|it| it.tries > 0 && it.due_at.is_none()))
    }

    /// Deals with the end of any turn, in the transaction that stores it.
    pub(super) fn after_turn(self: &Arc<Self>, turn: &Turn, ending: &Ending, failure: Option<&Failure>) -> Result<()> {
        let (store, lang) = (&self.parts.store, self.parts.config.get().language);
        let mut own = Interruption::of(turn);
        for old in store.interruptions_of(turn.session)? {
            match old.due_at {
                // The person chose to wait while it still ran.
                Some(_) if old.turn == turn.id && *ending != Ending::Completed => return Ok(()),
                Some(_) if old.turn != turn.id => continue,
                _ if old.turn == turn.id => own.tries = old.tries,
                // A try that has yet to run.
                _ if matches!(store.turn(old.turn)?.state, TurnState::Queued | TurnState::Urgent) => continue,
                _ if !is_attended(turn) => continue,
                _ => self.forget_offer(old.turn)?,
            }
            store.remove_interruption(old.turn)?;
            if old.turn == turn.id && *ending == Ending::Completed {
                self.release_held(&old)?;
            }
            own.held.extend(old.held);
        }
        let Some(failure) = failure.filter(|_| is_attended(turn)) else { return self.withdraw_remedies(turn) };
        // The session was moved while the turn ran.
        let successor =
            store.is_handed_over(turn.conversation)?.then(|| self.conversation(turn.session)).transpose()?;
        if successor.is_some() || store.is_on_wrong_provider(turn.conversation)? {
            store.save_interruption(&own)?;
            return self.take_up(turn, successor).map(drop);
        }
        self.hold_behind(&mut own)?;
        let name = store.session(turn.session)?.name;
        let mut title = lang.was_interrupted(&name, &self.place_of(turn)?, &lang.outage(failure.reason));
        if own.tries > 0 {
            if let Some(due_at) = self.wait(&mut own, failure.resets_at)? {
                let text = lang.still_failing(&name, &lang.outage(failure.reason), &due_at.short());
                return self.parts.send_queue.post(turn.reply_to, &Post::text(Purpose::Notice, text)).map(drop);
            }
            (title, own.tries) = (format!("{title}\n{}", lang.tries_are_spent(own.tries)), 0);
        }
        store.save_interruption(&own)?;
        if !own.held.is_empty() {
            title = format!("{title}\n{}", lang.held_behind(own.held.len()));
        }
        self.offer_remedies(turn, title, failure, false)
    }

    /// Closes the offer about a turn from which the person has gone on. No answer to it is expected any more.
    fn forget_offer(&self, turn: TurnId) -> Result<()> {
        let offer = self.offer_about(&self.parts.store.turn(turn)?)?;
        offer.map_or(Ok(()), |offer| self.parts.store.close_question(offer, Time::now()))
    }

    /// Ends a turn if it still runs, and has it carry on by itself. Returns when it will.
    pub fn carry_on_later(self: &Arc<Self>, turn: &Turn, resets_at: Option<Time>) -> Result<Option<Time>> {
        let stored = self.parts.store.interruption(turn.id)?;
        let mut own = Interruption { tries: 0, ..stored.unwrap_or_else(|| Interruption::of(turn)) };
        self.hold_behind(&mut own)?;
        self.interrupt(turn);
        self.wait(&mut own, resets_at)
    }

    /// Stores the time of the next try and sets its timer. Returns `None` if the tries are spent.
    fn wait(self: &Arc<Self>, own: &mut Interruption, resets_at: Option<Time>) -> Result<Option<Time>> {
        let (now, Some(minutes)) = (Time::now(), BACK_OFF.get(own.tries as usize)) else { return Ok(None) };
        let backed_off = now + Duration::from_secs(minutes * 60);
        let stated = resets_at.filter(|at| at.since(now) <= LONGEST_LIMIT).map(|at| at.max(now) + MARGIN);
        // A provider whose word has proved wrong may say "in a few seconds" for hours.
        own.due_at = Some(match stated {
            Some(stated) if own.tries == 0 => stated,
            stated => backed_off.max(stated.unwrap_or_default()),
        });
        self.parts.store.save_interruption(own)?;
        self.set_timer(own);
        Ok(own.due_at)
    }

    /// Sets the timers of the waits that an earlier daemon stored.
    pub(super) fn recover_waits(self: &Arc<Self>) -> Result<()> {
        self.parts.store.interruptions_that_wait().map(|all| all.iter().for_each(|own| self.set_timer(own)))
    }

    fn set_timer(self: &Arc<Self>, own: &Interruption) {
        let (sessions, turn, Some(due_at)) = (Arc::downgrade(self), own.turn, own.due_at) else { return };
        tokio::spawn(async move {
            while Time::now() < due_at {
                tokio::time::sleep(due_at.since(Time::now()).min(LOOK_EVERY)).await;
            }
            if let Some(sessions) = sessions.upgrade() {
                persist(|| sessions.parts.store.atomically(|| sessions.end_wait(turn, due_at))).await;
            }
        });
    }

    fn end_wait(self: &Arc<Self>, turn: TurnId, due_at: Time) -> Result<()> {
        let (store, lang) = (&self.parts.store, self.parts.config.get().language);
        let Some(own) = store.interruption(turn)?.filter(|own| own.due_at == Some(due_at)) else { return Ok(()) };
        let turn = store.turn(turn)?;
        if store.is_removed(own.session)? {
            return store.remove_interruption(own.turn);
        }
        // The home that this one is a copy of may have carried it on.
        let is_restored = store.restored_at()?.is_some_and(|at| turn.started_at.is_none_or(|began| began < at));
        if is_restored || Time::now().since(due_at) > OVERDUE {
            store.save_interruption(&Interruption { due_at: None, tries: 0, ..own })?;
            let name = store.session(turn.session)?.name;
            let title = lang.wait_is_overdue(&name, &excerpt(&turn.request.text), &due_at.short());
            let options = vec![lang.carry_on(), lang.leave_it()];
            let menu = Menu { subject: Subject::CarryOn(turn.id), title, options };
            return self.parts.questions.ask(turn.reply_to, menu, None).map(drop);
        }
        let turn = self.take_up(&turn, None)?;
        store.save_interruption(&Interruption { turn, held: Vec::new(), due_at: None, tries: own.tries + 1, ..own })
    }

    /// Queues an interrupted turn again for its own person and chat, and in its own conversation unless another is given.
    pub(super) fn take_up(self: &Arc<Self>, turn: &Turn, elsewhere: Option<Conversation>) -> Result<TurnId> {
        let conversation = elsewhere.map_or_else(|| self.parts.store.conversation(turn.conversation), Ok)?;
        self.queue_again(turn, &conversation, turn.person.id, turn.reply_to)
    }

    /// Forgets a turn's interruption as it is carried on, and releases what it held up. Returns whether it had one.
    pub(super) fn end_interruption(self: &Arc<Self>, turn: &Turn) -> Result<bool> {
        let Some(own) = self.parts.store.interruption(turn.id)? else { return Ok(false) };
        self.parts.store.remove_interruption(turn.id)?;
        self.withdraw_remedies(turn)?;
        self.release_held(&own).map(|()| true)
    }

    /// Forgets the session's interruptions, and returns how many were to carry on by themselves.
    pub fn cancel_waits(&self, session: SessionId) -> Result<usize> {
        let all = self.parts.store.interruptions_of(session)?;
        for own in &all {
            self.parts.store.remove_interruption(own.turn)?;
            self.forget_offer(own.turn)?;
        }
        Ok(all.iter().filter(|own| own.due_at.is_some()).count())
    }

    /// Returns when the session next carries on by itself.
    pub fn carries_on_at(&self, session: SessionId) -> Result<Option<Time>> {
        Ok(self.parts.store.interruptions_of(session)?.iter().filter_map(|own| own.due_at).min())
    }

    /// Holds a new turn if its conversation waits for its provider, where it would only fail. Returns when the wait ends.
    pub(super) fn hold_for_wait(&self, turn: TurnId, conversation: &Conversation) -> Result<Option<Time>> {
        let store = &self.parts.store;
        for mut own in store.interruptions_of(conversation.session)? {
            if own.due_at.is_some() && store.turn(own.turn)?.conversation == conversation.id {
                store.set_turn_state(turn, TurnState::Held)?;
                own.held.push(turn);
                return store.save_interruption(&own).map(|()| own.due_at);
            }
        }
        Ok(None)
    }

    /// Returns the offer about the session's failing provider, if one is open in the caller's chat.
    pub(super) fn remedies_offered(&self, caller: &Caller) -> Result<Option<Question>> {
        for question in self.parts.store.open_questions(caller.chat.id)? {
            if let Subject::Outage { turn, .. } = question.subject
                && self.parts.store.turn(turn)?.session == caller.session
            {
                return Ok(Some(question));
            }
        }
        Ok(None)
    }

    fn hold_behind(&self, own: &mut Interruption) -> Result<()> {
        let store = &self.parts.store;
        let waiting =
            [store.turns_in(own.session, TurnState::Urgent)?, store.turns_in(own.session, TurnState::Queued)?];
        for turn in waiting.iter().flatten().filter(|turn| is_attended(turn)) {
            store.set_turn_state(turn.id, TurnState::Held)?;
            self.parts.send_queue.wake(turn.reply_to);
            own.held.push(turn.id);
        }
        Ok(())
    }

    fn release_held(self: &Arc<Self>, own: &Interruption) -> Result<()> {
        for turn in &own.held {
            if self.parts.store.turn(*turn)?.state == TurnState::Held {
                self.parts.store.set_turn_state(*turn, TurnState::Queued)?;
            }
        }
        self.look(own.session);
        Ok(())
    }

    /// Returns the name of the provider that a turn runs on, or else of its agent.
    fn place_of(&self, turn: &Turn) -> Result<String> {
        let conversation = self.parts.store.conversation(turn.conversation)?;
        Ok(self.parts.store.provider_for(conversation.id)?.unwrap_or_else(|| self.agent_name(&conversation)))
    }
}

/// Whether a person waits in a chat for the turn's own answer, so that another turn can stand in for it.
pub(super) fn is_attended(turn: &Turn) -> bool {
    !turn.is_unattended() && turn.thread.audience == Audience::Chat
}
