//! Moves a session into a tmux pane.

use std::sync::Arc;

use super::Roster;
use crate::agent::AgentError;
use crate::agent::pane::{Place, TMUX};
use crate::base::model::{Caller, OWNER_CREW, Post, Purpose, Session};
use crate::base::text::Lang;
use crate::chat::delivery::SendQueue;
use crate::ops::{OpResult, agent_error, later, refuse};
use crate::store::Store;
use crate::work::session::{Sessions, Timing};

uses! {
    /// Opens a session's agent in tmux, for `/reveal`, `/collab` and the control socket's `Attach`.
    pub struct PaneMover {
        store: Store,
        sessions: Arc<Sessions>,
        send_queue: Arc<SendQueue>,
        roster: Roster,
        lang: Lang,
    }
}

impl PaneMover {
    /// Starts the move. Returns a notice if it must wait for the running turn, and a future that gives the pane.
    pub fn move_to_pane(
        &self,
        session: &Session,
    ) -> OpResult<(Option<String>, impl Future<Output = OpResult<Place>> + use<>)> {
        if session.crew != OWNER_CREW {
            return refuse(self.lang.owner_only());
        }
        let conversation = self.sessions.conversation(session.id)?;
        match self.sessions.panes().check(&self.sessions.agent_name(&conversation)) {
            Err(AgentError::NotInstalled { program }) if program == TMUX => return refuse(self.lang.tmux_missing()),
            checked => checked.map_err(|error| agent_error(self.lang, error))?,
        }
        let (ops, id, before) = (self.clone(), session.id, self.store.is_in_pane(session.id)?);
        self.store.set_in_pane(id, Some(true))?;
        let is_there = self.sessions.panes().conversation_of(id) == Some(conversation.id);
        let timing = if is_there { Timing::AtOnce } else { Timing::After(None) };
        let ready = self.sessions.with_agent(&conversation, timing, |_| async { Ok(()) });
        let delay =
            self.store.running_turn(id)?.filter(|_| !is_there).map(|_| self.lang.moves_after_turn(&session.name));
        let name = session.name.clone();
        Ok((delay, async move {
            if let Err(error) = ready.await {
                ops.store.set_in_pane(id, before)?;
                return Err(agent_error(ops.lang, error));
            }
            ops.sessions.panes().place_of(id).map_or_else(|| refuse(ops.lang.not_in_pane(&name)), Ok)
        }))
    }

    pub(in crate::ops) fn reveal(&self, caller: &Caller, name: Option<&str>) -> OpResult {
        let (session, lang) = (self.roster.named_or_current(caller, name)?, self.lang);
        let (delay, opened) = self.move_to_pane(&session)?;
        if let Some(delay) = delay {
            self.send_queue.post(caller.chat.id, &Post::text(Purpose::Reply, delay))?;
        }
        later(async move { opened.await.map(|_| lang.revealed(&session.name).into()) })
    }
}
