//! Finds a crew's sessions by name, makes new ones, and switches a chat to one.

use std::sync::Arc;

use crate::base::model::{Caller, Name, Session, SessionId, SessionKind};
use crate::base::text::{Lang, excerpt};
use crate::ops::{OpError, OpResult, refuse};
use crate::store::Store;
use crate::work::session::Sessions;
use crate::work::team::{Recruit, Team};

const LONGEST_DESCRIPTION: usize = 200;

uses! {
    /// Looks up and creates sessions for a caller, and validates their names and descriptions.
    pub struct Roster {
        store: Store,
        sessions: Arc<Sessions>,
        team: Team,
        lang: Lang,
    }
}

impl Roster {
    pub(in crate::ops) fn find_session(&self, caller: &Caller, name: &str) -> OpResult<Session> {
        self.team.find(caller, name)?.ok_or_else(|| OpError::Refused(caller.lacks_session(&excerpt(name), self.lang)))
    }

    /// Creates a named session in the caller's workspace.
    pub(in crate::ops) fn make_session(&self, caller: &Caller, name: &str, description: &str) -> OpResult<SessionId> {
        let (name, crew) = (&self.session_name(name)?, caller.chat.crew);
        if let Some(taken) = self.store.session_named(crew, name.as_str())?
            && !self.team.yields_name(&taken, crew)?
        {
            return refuse(self.lang.session_exists(&taken.name));
        }
        let (role, workspace) = (&self.description(description)?, self.store.session(caller.session)?.workspace);
        let recruit =
            Recruit { crew, name, role, kind: SessionKind::Named, parent: None, workspace: workspace.as_deref() };
        Ok(self.team.recruit(recruit)?.id)
    }

    pub(in crate::ops) fn session_name(&self, typed: &str) -> OpResult<Name> {
        Name::parse(typed.strip_prefix('.').unwrap_or(typed))
            .map_or_else(|| refuse(self.lang.bad_session_name(Name::MAX_CHARS)), Ok)
    }

    pub fn description(&self, text: &str) -> OpResult<String> {
        if text.chars().count() > LONGEST_DESCRIPTION {
            return refuse(self.lang.description_too_long(LONGEST_DESCRIPTION));
        }
        Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub fn enter(&self, caller: &Caller, session: SessionId) -> OpResult<()> {
        self.sessions.warm(session);
        Ok(self.store.set_current_session(caller.chat.id, session)?)
    }

    pub fn named_or_current(&self, caller: &Caller, name: Option<&str>) -> OpResult<Session> {
        name.map_or_else(|| Ok(self.store.session(caller.session)?), |name| self.find_session(caller, name))
    }

    pub(in crate::ops) fn earlier_work_note(&self, session: SessionId) -> OpResult<Option<String>> {
        let busy = self.store.running_turn(session)?.is_some() || self.store.queued_count(session)? > 0;
        Ok(busy.then(|| self.lang.earlier_work_goes_on()))
    }
}
