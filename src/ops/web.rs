//! Who calls from outside a chat, and the tokens by which the HTTP server knows them.

use super::{OpError, OpResult, Ops, refuse};
use crate::model::*;

impl Ops {
    /// The owner, or else an agent, which acts for whoever its latest turn was for.
    pub fn outside_caller(&self, agent: Option<SessionId>) -> OpResult<Caller> {
        let Some(session) = agent else { return Ok(Caller::in_chat(self.store.chat(TERMINAL_CHAT)?)) };
        let turn = self.store.latest_turn(session, Time::now())?;
        let turn = turn.ok_or_else(|| OpError::Refused(self.lang.not_for_agents()))?;
        Ok(Caller::agent(&turn, &self.store.session(session)?, self.store.chat(turn.reply_to)?))
    }

    /// An agent gets its own session's, whichever it asked for.
    pub fn token(&self, agent: Option<SessionId>, wanted: Pass) -> OpResult<Secret> {
        if self.outside_caller(agent)?.person.role == Role::Guest {
            return refuse(self.lang.not_for_agents());
        }
        Ok(self.passes.issue(agent.map_or(wanted, Pass::Agent), Time::now())?)
    }
}
