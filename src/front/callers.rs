//! Works out who is calling from outside a chat, and gives them their tokens.

use crate::base::model::{Caller, OWNER_CREW, Role, Secret, SessionId, TERMINAL_CHAT, Time, TokenKind};
use crate::base::text::Lang;
use crate::ops::{OpError, OpResult};
use crate::policy::tokens::Tokens;
use crate::store::Store;

/// Turns the processes that reach the socket or the HTTP server into callers.
#[derive(Clone)]
pub struct Callers {
    pub store: Store,
    pub tokens: Tokens,
    pub lang: Lang,
}

impl Callers {
    /// Returns the owner, or else the agent of that session, which acts for whoever its latest turn was for.
    pub fn caller(&self, agent: Option<SessionId>) -> OpResult<Caller> {
        let Some(session) = agent else { return Ok(Caller::in_chat(self.store.chat(TERMINAL_CHAT)?)) };
        let turn = self.store.latest_turn(session, Time::now())?;
        let turn = turn.ok_or_else(|| OpError::Refused(self.lang.not_for_agents()))?;
        Ok(Caller::agent(&turn, &self.store.session(session)?, self.store.chat(turn.reply_to)?))
    }

    /// Returns whether the session is of the owner's private crew and at work for the owner. Only such an agent may use
    /// more than its tools and hooks.
    pub(super) fn is_owners_agent(&self, session: SessionId) -> OpResult<bool> {
        let person = self.caller(Some(session))?.person;
        Ok(person.role == Role::Owner && self.store.session(session)?.crew == OWNER_CREW)
    }

    /// Issues a token. An agent gets its own session's, whichever it asked for.
    pub fn token(&self, agent: Option<SessionId>, wanted: TokenKind) -> OpResult<Secret> {
        if !agent.map_or(Ok(true), |session| self.is_owners_agent(session))? {
            return Err(OpError::Refused(self.lang.not_for_agents()));
        }
        Ok(self.tokens.issue(agent.map_or(wanted, TokenKind::Agent), Time::now())?)
    }
}
