//! Manages a crew's sessions: finds one by name, makes one under a name that is free, and removes one.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::base::model::{Caller, CrewId, Name, Role, Session, SessionId, SessionKind, Time, Turn, TurnState};
use crate::chat::delivery::SendQueue;
use crate::store::{Result, Store};
use crate::work::session::Sessions;

/// A helper that has been silent for so long gives up its name.
const DESERTED_AFTER: Duration = Duration::from_secs(24 * 3600);

/// The service that adds, finds, renames and removes sessions, keeping their names unique.
#[derive(Clone)]
pub struct Team {
    pub store: Store,
    pub sessions: Arc<Sessions>,
    pub send_queue: Arc<SendQueue>,
}

/// The description of a session for `Team::recruit` to make.
pub struct Recruit<'a> {
    pub crew: CrewId,
    pub name: &'a Name,
    pub role: &'a str,
    pub kind: SessionKind,
    pub parent: Option<SessionId>,
    /// The folder that it works in. If absent, the crew's default is used.
    pub workspace: Option<&'a Path>,
}

impl Team {
    /// Finds a session by name among those that the caller may reach. The owner in person reaches across their private
    /// crew and the groups'. An agent reaches only what it has spawned there: a name that it merely guesses must not
    /// carry private work into a group.
    pub fn find(&self, caller: &Caller, name: &str) -> Result<Option<Session>> {
        let (crew, name) = (caller.chat.crew, name.trim().trim_start_matches(['.', '．']));
        let is_in_reach = |session: &Session| {
            let is_owners = caller.person.role == Role::Owner;
            session.crew == crew || (is_owners && (caller.turn.is_none() || session.parent == Some(caller.session)))
        };
        let named = self.store.session_named_near(crew, name)?.filter(is_in_reach);
        named.map_or_else(|| self.store.session_also_named(crew, name), |named| Ok(Some(named)))
    }

    /// Makes a session under the name asked for, or else that name with a number.
    pub fn recruit(&self, Recruit { crew, name, role, kind, parent, workspace }: Recruit) -> Result<Session> {
        self.store.atomically(|| {
            let free = self.free_name(crew, name, None)?;
            let id = self.store.add_session(crew, &free, role)?;
            if free != *name && kind != SessionKind::Errand {
                self.store.set_other_name(id, name)?;
            }
            self.store.set_workspace(id, workspace)?;
            self.store.set_descent(id, kind, parent, Time::now())?;
            self.store.session(id)
        })
    }

    /// Makes a fresh session for one job.
    /// It is removed once it has nothing to do, so give it its turn in the same transaction.
    pub(super) fn errand(&self, crew: CrewId, name: &Name, workspace: &Path) -> Result<Session> {
        let is_default = workspace == self.sessions.default_workspace(crew);
        let workspace = Some(workspace).filter(|_| !is_default);
        self.recruit(Recruit { crew, name, role: "", kind: SessionKind::Errand, parent: None, workspace })
    }

    pub fn rename(&self, session: &Session, wanted: &Name) -> Result<()> {
        self.store.rename_session(session.id, &self.free_name(session.crew, wanted, Some(session.id))?)
    }

    /// Whether a new session may take the holder's name: the holder is a helper of this crew, and has long been unused.
    pub fn yields_name(&self, holder: &Session, crew: CrewId) -> Result<bool> {
        let is_own_helper = holder.crew == crew && holder.kind == SessionKind::Helper;
        Ok(is_own_helper && self.store.is_deserted(holder.id, Time::now() - DESERTED_AFTER)?)
    }

    /// Removes a session and ends its agent. Returns the turns that it had not begun.
    pub fn remove(&self, session: &Session) -> Result<Vec<Turn>> {
        let mut dropped = Vec::new();
        for state in [TurnState::Urgent, TurnState::Queued, TurnState::Held] {
            dropped.extend(self.store.turns_in(session.id, state)?);
            self.store.move_turns(session.id, state, TurnState::Dropped)?;
        }
        dropped.iter().for_each(|turn| self.send_queue.wake(turn.reply_to));
        self.store.remove_session(session, Time::now())?;
        self.sessions.recycle(session.id);
        let last = self.store.latest_turn(session.id, Time::now())?.map(|turn| turn.reply_to);
        self.sessions.tidy_worktrees_of(session, last.map_or_else(|| self.store.default_chat(), Ok)?)?;
        Ok(dropped)
    }

    pub fn free_name(&self, crew: CrewId, wanted: &Name, own: Option<SessionId>) -> Result<Name> {
        let mut number = 1;
        loop {
            let name = wanted.numbered(number);
            match self.store.session_named_near(crew, name.as_str())? {
                Some(holder) if Some(holder.id) == own => return Ok(name),
                Some(holder) if self.yields_name(&holder, crew)? => return self.remove(&holder).map(|_| name),
                Some(_) => number += 1,
                None => return Ok(name),
            }
        }
    }
}
