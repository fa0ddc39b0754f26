//! Making, listing, switching, removing and restoring named sessions.

use std::time::Duration;

use super::{OpError, OpResult, Ops, refuse, say};
use crate::base::model::{
    Caller, CrewId, DEFAULT_SESSION, Name, OWNER_CREW, Role, Session, SessionId, SessionKind, Time, fold,
};
use crate::base::paths::tidy_path;
use crate::base::text::excerpt;
use crate::language::router::commands::first_word;
use crate::store::SessionSummary;
use crate::work::team::Recruit;

const MOST_LISTED: u32 = 30;
const LONGEST_DESCRIPTION: usize = 200;
/// The number of days for which the janitor leaves a removed session's files.
const RESTORABLE_DAYS: u64 = 7;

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
        if !caller.sees(session.crew) {
            return refuse(self.lang.only_in_private());
        }
        let line = self.session_line(caller, &self.store.session_summary(session.id)?)?;
        let mut lines = vec![line, self.lang.workspace_line(&tidy_path(&self.sessions.workspace(&session)))];
        lines.extend(session.agent.map(|agent| self.lang.agent_line(&agent)));
        lines.extend(session.model_choice.model.map(|model| self.lang.model_line(&model.to_string())));
        lines.extend((session.id != caller.chat.session).then(|| self.lang.how_to_switch(&session.name)));
        say(lines.join("\n"))
    }

    pub(super) fn new_session(&self, caller: &Caller, name: &str, description: &str) -> OpResult {
        let session = self.make_session(caller, name, description)?;
        self.enter(caller, session)?;
        say(self.lang.session_created(&self.store.session(session)?.name))
    }

    /// In the caller's workspace.
    pub(super) fn make_session(&self, caller: &Caller, name: &str, description: &str) -> OpResult<SessionId> {
        let (name, crew) = (&self.session_name(name)?, caller.chat.crew);
        if let Some(taken) = self.store.session_named(crew, name.as_str())?
            && !self.tasks.team.yields_name(&taken, crew)?
        {
            return refuse(self.lang.session_exists(&taken.name));
        }
        let (role, workspace) = (&self.description(description)?, self.store.session(caller.session)?.workspace);
        let recruit =
            Recruit { crew, name, role, kind: SessionKind::Named, parent: None, workspace: workspace.as_deref() };
        Ok(self.tasks.team.recruit(recruit)?.id)
    }

    pub(super) fn session_name(&self, typed: &str) -> OpResult<Name> {
        Name::parse(typed.strip_prefix('.').unwrap_or(typed))
            .map_or_else(|| refuse(self.lang.bad_session_name(Name::MAX_CHARS)), Ok)
    }

    pub(super) fn switch_session(&self, caller: &Caller, name: &str) -> OpResult {
        let session = self.find_session(caller, name)?;
        if session.crew != caller.chat.crew || session.kind == SessionKind::Errand {
            return refuse(self.lang.call_it_by_name(&session.name));
        }
        self.enter(caller, session.id)?;
        say(self.lang.session_switched(&session.name))
    }

    pub(super) fn remove_session(&self, caller: &Caller, name: &str) -> OpResult {
        let session = self.find_session(caller, name)?;
        if session.name == DEFAULT_SESSION {
            return refuse(self.lang.default_stays());
        }
        let mut lines = vec![self.lang.session_removed(&session.name)];
        let dropped = self.turns_in_sight(caller, self.tasks.dismiss(&session)?)?;
        lines.extend(dropped.iter().map(|turn| self.lang.never_ran(&excerpt(&turn.request.text))));
        lines.extend((session.id == caller.chat.session).then(|| self.lang.session_switched(DEFAULT_SESSION)));
        if session.kind != SessionKind::Errand {
            self.store.note_removed_by_hand(session.id)?;
            lines.push(self.lang.how_to_restore(&session.name, RESTORABLE_DAYS));
        }
        say(lines.join("\n"))
    }

    /// Without a name, it restores the session of the caller's crew that was removed last.
    pub(super) fn restore_session(&self, caller: &Caller, name: Option<&str>) -> OpResult {
        let (lang, now) = (self.lang, Time::now());
        let removed = self.store.sessions_removed_since(now - Duration::from_secs(RESTORABLE_DAYS * 24 * 3600))?;
        let (own, others): (Vec<_>, Vec<_>) = removed.into_iter().partition(|session| session.crew == caller.chat.crew);
        let found = match name.map(|name| fold(name).trim_start_matches('.').to_owned()) {
            None => own.first(),
            Some(name) => {
                let further = self.crews_in_reach(caller)?;
                let others = others.iter().filter(|session| further.contains(&session.crew));
                own.iter().chain(others).find(|session| fold(&session.name) == name)
            }
        };
        let Some(session) = found else {
            let names: Vec<_> = own.iter().take(MOST_LISTED as usize).map(|session| session.name.as_str()).collect();
            return refuse(match name {
                Some(name) if !names.is_empty() => lang.not_among_removed(&excerpt(name), &names.join(", ")),
                _ => lang.nothing_to_restore(RESTORABLE_DAYS),
            });
        };
        let name = self.tasks.team.free_name(session.crew, &self.session_name(&session.name)?, None)?;
        self.store.restore_session(session.id, &name, now)?;
        let mut lines = vec![match name.as_str() {
            same if same == session.name => lang.session_restored(same),
            other => lang.session_restored_as(&session.name, other),
        }];
        if session.crew == caller.chat.crew {
            self.enter(caller, session.id)?;
            lines.push(lang.session_switched(name.as_str()));
        }
        say(lines.join("\n"))
    }

    /// Returns the further crews whose sessions the caller can name: for the owner in person, their own and the groups'.
    fn crews_in_reach(&self, caller: &Caller) -> OpResult<Vec<CrewId>> {
        if caller.person.role != Role::Owner || caller.turn.is_some() {
            return Ok(Vec::new());
        }
        let groups = self.store.chats()?.into_iter().filter(|chat| chat.is_group);
        Ok(groups.map(|chat| chat.crew).chain([OWNER_CREW]).collect())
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

    pub(super) fn description(&self, text: &str) -> OpResult<String> {
        if text.chars().count() > LONGEST_DESCRIPTION {
            return refuse(self.lang.description_too_long(LONGEST_DESCRIPTION));
        }
        Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub(super) fn find_session(&self, caller: &Caller, name: &str) -> OpResult<Session> {
        self.tasks.team.find(caller, name)?.ok_or_else(|| OpError::Refused(self.lang.no_such_session(&excerpt(name))))
    }

    fn session_line(&self, caller: &Caller, summary: &SessionSummary) -> OpResult<String> {
        let SessionSummary { session, messages } = summary;
        let is_current = session.id == caller.chat.session;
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
