//! For those who call from outside a chat: who they are, their tokens, and what only they ask for.

use super::{OpError, OpResult, Ops, refuse, say};
use crate::base::model::{
    Audience, Caller, Cause, OWNER_CREW, Peer, Request, Role, Secret, SessionId, TERMINAL_CHAT, Talk, Thread, Time,
    TokenKind, TurnState,
};
use crate::chat::channel::Health;
use crate::store::NewTurn;

impl Ops {
    /// The owner, or else an agent, which acts for whoever its latest turn was for.
    pub fn outside_caller(&self, agent: Option<SessionId>) -> OpResult<Caller> {
        let Some(session) = agent else { return Ok(Caller::in_chat(self.store.chat(TERMINAL_CHAT)?)) };
        let turn = self.store.latest_turn(session, Time::now())?;
        let turn = turn.ok_or_else(|| OpError::Refused(self.lang.not_for_agents()))?;
        Ok(Caller::agent(&turn, &self.store.session(session)?, self.store.chat(turn.reply_to)?))
    }

    /// Returns whether the session is of the owner's private crew and at work for the owner. Only such an agent has more
    /// than its tools.
    pub fn is_owners_agent(&self, session: SessionId) -> OpResult<bool> {
        let person = self.outside_caller(Some(session))?.person;
        Ok(person.role == Role::Owner && self.store.session(session)?.crew == OWNER_CREW)
    }

    pub fn health(&self) -> Vec<Health> {
        self.channels.health()
    }

    /// The turn's questions and files still need a chat: the talk's if that is the owner's own, or else the default one.
    pub(super) fn say_aside(&self, caller: &Caller, Talk { session, peer }: Talk, text: String) -> OpResult {
        if self.store.session(session)?.crew != OWNER_CREW || self.store.is_removed(session)? {
            return refuse(self.lang.only_own_sessions());
        }
        if text.trim().is_empty() {
            return refuse(self.lang.nothing_to_send());
        }
        let reply_to = match peer {
            Peer::Chat(chat) if self.store.chat(chat)?.crew == OWNER_CREW => chat,
            _ => self.store.default_chat()?,
        };
        self.sessions.enqueue(NewTurn {
            conversation: &self.sessions.conversation(session)?,
            person: caller.person.id,
            reply_to,
            cause: Cause::Message,
            request: &Request::of(text),
            state: TurnState::Queued,
            thread: Thread { audience: Audience::Nobody, ..Thread::default() },
        })?;
        say(String::new())
    }

    /// An agent gets its own session's, whichever it asked for.
    pub fn token(&self, agent: Option<SessionId>, wanted: TokenKind) -> OpResult<Secret> {
        if !agent.map_or(Ok(true), |session| self.is_owners_agent(session))? {
            return refuse(self.lang.not_for_agents());
        }
        Ok(self.tokens.issue(agent.map_or(wanted, TokenKind::Agent), Time::now())?)
    }
}
