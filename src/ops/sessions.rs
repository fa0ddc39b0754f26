//! Making, listing, switching and removing named sessions.

use super::{OpError, OpResult, Ops, refuse, say};
use crate::config::tidy_path;
use crate::model::*;
use crate::router::commands::first_word;
use crate::store::SessionSummary;
use crate::text::excerpt;

const MOST_LISTED: u32 = 30;
const LONGEST_DESCRIPTION: usize = 200;

impl Ops {
    pub(super) fn list_sessions(&self, caller: &Caller) -> OpResult {
        let mut sessions = self.store.sessions_of(caller.chat.crew, MOST_LISTED)?;
        if sessions.iter().all(|listed| listed.session.id != caller.session) {
            sessions.insert(0, self.store.session_summary(caller.session)?);
        }
        let count = self.store.session_count(caller.chat.crew)?;
        let mut lines = vec![self.lang.sessions_heading(count)];
        for summary in &sessions {
            lines.push(self.session_line(caller, summary)?);
        }
        lines.extend((count as usize > sessions.len()).then(|| self.lang.and_more(count as usize - sessions.len())));
        lines.push(self.lang.sessions_hint());
        self.offer_hand_started(caller, lines.join("\n"))
    }

    pub(super) fn show_session(&self, caller: &Caller, name: &str) -> OpResult {
        let session = self.find_session(caller, name)?;
        let line = self.session_line(caller, &self.store.session_summary(session.id)?)?;
        let mut lines = vec![line, self.lang.workspace_line(&tidy_path(&self.sessions.workspace(&session)))];
        lines.extend(session.agent.map(|agent| self.lang.agent_line(&agent)));
        lines.extend(session.setting.model.map(|model| self.lang.model_line(&model.to_string())));
        lines.extend((session.id != caller.session).then(|| self.lang.how_to_switch(&session.name)));
        say(lines.join("\n"))
    }

    pub(super) fn new_session(&self, caller: &Caller, name: &str, description: &str) -> OpResult {
        let session = self.make_session(caller, name, description)?;
        self.enter(caller, session)?;
        say(self.lang.session_created(&self.store.session(session)?.name))
    }

    /// In the caller's workspace.
    pub(super) fn make_session(&self, caller: &Caller, name: &str, description: &str) -> OpResult<SessionId> {
        let Some(name) = Name::parse(name) else { return refuse(self.lang.bad_session_name(Name::MAX_CHARS)) };
        if let Some(taken) = self.store.session_named(caller.chat.crew, name.as_str())? {
            return refuse(self.lang.session_exists(&taken.name));
        }
        let session = self.store.add_session(caller.chat.crew, &name, &self.description(description)?)?;
        self.store.set_workspace(session, self.store.session(caller.session)?.workspace.as_deref())?;
        Ok(session)
    }

    pub(super) fn switch_session(&self, caller: &Caller, name: &str) -> OpResult {
        let session = self.find_session(caller, name)?;
        self.enter(caller, session.id)?;
        say(self.lang.session_switched(&session.name))
    }

    pub(super) fn remove_session(&self, caller: &Caller, name: &str) -> OpResult {
        let session = self.find_session(caller, name)?;
        if session.name == DEFAULT_SESSION {
            return refuse(self.lang.default_stays());
        }
        let mut lines = vec![self.lang.session_removed(&session.name)];
        for state in [TurnState::Urgent, TurnState::Queued, TurnState::Held] {
            for turn in self.store.turns_in(session.id, state)? {
                lines.push(self.lang.never_ran(&excerpt(&turn.request.text)));
                self.courier.wake(turn.reply_to);
            }
            self.store.move_turns(session.id, state, TurnState::Dropped)?;
        }
        self.store.remove_session(&session, Time::now())?;
        self.sessions.recycle(session.id);
        lines.extend((session.id == caller.session).then(|| self.lang.session_switched(DEFAULT_SESSION)));
        say(lines.join("\n"))
    }

    pub(super) fn describe_session(&self, caller: &Caller, words: &str) -> OpResult {
        let (name, rest) = first_word(words);
        let (session, description) = match self.store.session_named(caller.chat.crew, name)? {
            Some(_) if rest.is_empty() => return self.show_session(caller, name),
            Some(named) => (named, rest),
            None => (self.store.session(caller.session)?, words),
        };
        let description = self.description(description)?;
        self.store.describe_session(session.id, &description)?;
        say(self.lang.session_described(&session.name, &description))
    }

    pub(super) fn enter(&self, caller: &Caller, session: SessionId) -> OpResult<()> {
        self.sessions.warm(session);
        Ok(self.store.set_current_session(caller.chat.id, session)?)
    }

    fn description(&self, text: &str) -> OpResult<String> {
        if text.chars().count() > LONGEST_DESCRIPTION {
            return refuse(self.lang.description_too_long(LONGEST_DESCRIPTION));
        }
        Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub(super) fn find_session(&self, caller: &Caller, name: &str) -> OpResult<Session> {
        self.store
            .session_named(caller.chat.crew, name)?
            .ok_or_else(|| OpError::Refused(self.lang.no_such_session(&excerpt(name))))
    }

    fn session_line(&self, caller: &Caller, summary: &SessionSummary) -> OpResult<String> {
        let SessionSummary { session, messages } = summary;
        let is_current = session.id == caller.session;
        let mut facts =
            vec![if is_current { self.lang.current_session(&session.name) } else { format!("· {}", session.name) }];
        facts.extend(Some(session.description.clone()).filter(|text| !text.is_empty()));
        facts.extend(session.agent.clone().filter(|agent| *agent != self.backends.name_for(None)));
        facts.extend(self.sessions.panes().place_of(session.id).map(|_| self.lang.in_tmux()));
        facts.push(self.lang.message_count(*messages));
        facts.extend(self.store.running_turn(session.id)?.map(|_| self.lang.busy()));
        Ok(facts.join(" · "))
    }
}
