//! Turns schedule files into plans, and keeps the folder and the stored rows in step.

use std::io::ErrorKind;

use super::commands::command_of;
use super::file::{self, ScheduleFile};
use super::{Fault, Schedules, due};
use crate::base::model::{
    Caller, Chat, ChatId, Consent, FileState, Job, OWNER, OWNER_CREW, Post, Progress, Purpose, Role, Schedule,
    SchedulePlan, SessionId, Skip, Subject, Time, Unclear, fold,
};
use crate::base::paths::tidy_path;
use crate::base::text::{Lang, excerpt, file_size};
use crate::language::time_phrase::{self, Phrase};
use crate::store::Result;

/// Who changed a schedule's plan.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Author {
    Owner,
    /// Its file was saved, which a person or an agent may have done.
    Unknown,
}

impl Schedules {
    /// Adds a schedule for the caller, whose results go to `told`, or else to whichever chat is the owner's default at
    /// the time. Its file is written once this is committed.
    pub fn add(
        &self,
        caller: &Caller,
        told: Option<&Chat>,
        mut file: ScheduleFile,
        now: Time,
        lang: Lang,
    ) -> std::result::Result<Schedule, Fault> {
        file.chat = told.map(|chat| chat.address.clone());
        file.person = Some(caller.person.id).filter(|person| *person != OWNER);
        let session = file.session.as_deref().map(|name| self.session_named(caller, name, lang)).transpose()?;
        if file.prompt.is_some() {
            let session = self.store.session(session.unwrap_or(caller.session))?;
            file.workspace = Some(self.store.project_folder(&self.sessions.workspace(&session))?);
        }
        file.when = pinned(&file.when, now, lang)?;
        let plan = self.plan(&file, told.map(|chat| chat.id), session, now, lang)?;
        let mut schedule = self.store.add_schedule(None)?;
        schedule.source = toml::to_string(&file).map_err(|error| Fault::Said(error.to_string()))?;
        check_length(&schedule.source, lang)?;
        schedule.progress =
            Progress { granted: Some(plan.reach.without_check()), is_disposable: true, ..Progress::default() };
        (schedule.file, schedule.plan) = (FileState::ToWrite, Some(plan));
        schedule.count_from(now);
        if caller.turn.is_some() {
            self.note_set_by_agent(&mut schedule, caller.chat.id, now)?;
        }
        self.save(&schedule)?;
        Ok(schedule)
    }

    /// Gives a schedule a new time, of which `words` may name only the day or the time of day. Consent to how often it
    /// runs is as for a new one.
    pub fn move_to(
        &self,
        caller: &Caller,
        schedule: &mut Schedule,
        words: &str,
        now: Time,
        lang: Lang,
    ) -> std::result::Result<(), Fault> {
        let Some(plan) = schedule.plan.as_mut() else { return Ok(()) };
        let old = Phrase { text: plan.when.clone(), said_at: plan.said_at.local() };
        let new = time_phrase::moved(&old, words, &now.local()).map_err(|why| Fault::Said(lang.unclear_time(&why)))?;
        let source = file::with_when(&schedule.source, &new.text);
        schedule.source = source.ok_or_else(|| Fault::Said(lang.schedule_has_changed()))?;
        (plan.when, plan.said_at) = (new.text, Time(new.said_at.timestamp().as_millisecond()));
        (schedule.file, schedule.progress.consent) = (FileState::ToWrite, Consent::Given);
        schedule.count_from(now);
        if schedule.is_finished() {
            return Err(Fault::Said(lang.unclear_time(&Unclear::Past)));
        }
        if caller.turn.is_some() {
            self.note_set_by_agent(schedule, caller.chat.id, now)?;
        }
        self.close_questions(schedule.id, |subject| matches!(subject, Subject::MissedRun(_)))?;
        Ok(self.save(schedule)?)
    }

    /// Resumes a schedule. A person who does so agrees to how often it runs.
    /// An agent that does is treated as if it had made the schedule.
    pub fn resume(&self, caller: &Caller, schedule: &mut Schedule, now: Time) -> Result<()> {
        let was_paused = schedule.plan.as_ref().is_some_and(|plan| plan.is_paused);
        self.set_paused(schedule, false, now)?;
        if schedule.awaits_permission() {
            self.ask_permission(schedule)?;
        }
        match caller.turn {
            None if schedule.awaits_consent() || was_paused => self.agree_to(schedule, now),
            Some(_) if was_paused => {
                self.note_set_by_agent(schedule, caller.chat.id, now).and_then(|()| self.save(schedule))
            }
            _ => Ok(()),
        }
    }

    /// Pauses or unpauses a schedule. Runs that fall due during a pause are not made up for.
    pub fn set_paused(&self, schedule: &mut Schedule, is_paused: bool, now: Time) -> Result<()> {
        let Some(plan) = schedule.plan.as_mut().filter(|plan| plan.is_paused != is_paused) else { return Ok(()) };
        let Some(source) = file::with_paused(&schedule.source, is_paused) else { return Ok(()) };
        (plan.is_paused, schedule.source, schedule.file) = (is_paused, source, FileState::ToWrite);
        schedule.progress.failures = 0;
        schedule.count_from(now);
        if is_paused {
            self.withdraw(schedule)?;
        }
        self.save(schedule)
    }

    /// Writes or deletes the files whose rows have changed. Returns whether any failed and must be tried again.
    pub(super) fn write_files(&self) -> Result<bool> {
        let mut is_behind = false;
        for schedule in self.store.all_schedules()? {
            let path = file::path(&self.folder, &schedule.name);
            let done = match schedule.file {
                FileState::Saved => continue,
                FileState::ToWrite => crate::base::disk::rewrite(&path, &schedule.source),
                FileState::ToDelete => std::fs::remove_file(&path),
            };
            match (done, schedule.file) {
                (Ok(()), FileState::ToWrite) => {
                    self.store.save_schedule(&Schedule { file: FileState::Saved, ..schedule })?
                }
                (Err(error), _) if error.kind() != ErrorKind::NotFound => {
                    tracing::warn!("could not change {}, and will try again: {error}", path.display());
                    is_behind = true;
                }
                _ => self.store.forget_schedule(schedule.id)?,
            }
        }
        Ok(is_behind)
    }

    pub(super) fn read_files(&self, now: Time) -> Result<()> {
        let Ok(mut files) = file::read_folder(&self.folder)
            .inspect_err(|error| tracing::warn!("could not read {}: {error}", self.folder.display()))
        else {
            return Ok(());
        };
        self.store.atomically(|| {
            for schedule in self.store.all_schedules()? {
                match files.remove(&schedule.name) {
                    _ if schedule.file != FileState::Saved => {}
                    Some(Ok(text)) if text == schedule.source && schedule.fault.is_none() => {}
                    Some(text) => self.adopt(schedule, text, now)?,
                    None => self.withdraw(&schedule).and_then(|()| self.store.forget_schedule(schedule.id))?,
                }
            }
            for (name, text) in files {
                self.adopt(self.store.add_schedule(Some(&name))?, text, now)?;
            }
            self.close_moot_questions()
        })
    }

    fn adopt(&self, mut schedule: Schedule, text: std::io::Result<String>, now: Time) -> Result<()> {
        let path = file::path(&self.folder, &schedule.name);
        if text.as_ref().is_ok_and(|text| *text != schedule.source)
            && let Some(note) = crate::base::disk::encoding_note(&path, self.lang)
        {
            self.send_queue.post(self.store.default_chat()?, &Post::text(Purpose::Notice, note))?;
        }
        let read = text.map_err(|error| Fault::Said(self.lang.schedule_unreadable(&error.to_string())));
        let plan = read.and_then(|text| {
            schedule.source = text;
            self.reread(&schedule, now, self.lang)
        });
        schedule.progress.is_disposable = false;
        match plan {
            Err(Fault::Store(error)) => return Err(error),
            Err(Fault::Said(fault)) => {
                if schedule.fault.as_ref() != Some(&fault) {
                    let text = self.lang.schedule_file_broken(&tidy_path(&path), &fault);
                    self.send_queue.post(self.store.default_chat()?, &Post::text(Purpose::Notice, text))?;
                }
                (schedule.fault, schedule.next_at) = (Some(fault), None);
            }
            Ok(plan) => self.change_plan(&mut schedule, plan, Author::Unknown, now)?,
        }
        self.store.save_schedule(&schedule)
    }

    pub(super) fn change_plan(&self, schedule: &mut Schedule, plan: SchedulePlan, by: Author, now: Time) -> Result<()> {
        let old = schedule.plan.replace(plan.clone());
        schedule.fault = None;
        // An edit must not swallow a run that is due.
        if old.as_ref().is_some_and(|old| old.when == plan.when && !old.is_paused) {
            schedule.next_at = due::next(&plan, schedule.progress.counted_at);
        } else {
            schedule.count_from(now);
        }
        let is_set_anew =
            old.as_ref().is_none_or(|old| old.is_paused || old.when != plan.when || old.reach != plan.reach);
        if !plan.is_paused && old.as_ref() != Some(&plan) {
            self.note_edit(schedule, is_set_anew, by, now)?;
        }
        if plan.is_paused {
            self.withdraw(schedule)
        } else if !schedule.awaits_permission() {
            schedule.progress.granted = Some(plan.reach);
            self.close_questions(schedule.id, Subject::asks_permission)
        } else if is_set_anew {
            self.ask_permission(schedule)
        } else {
            Ok(())
        }
    }

    /// Updates a schedule's consent and announcement after an edit.
    /// Nothing says who wrote a file, so the edit is taken for an agent's if any agent may have made it.
    fn note_edit(&self, schedule: &mut Schedule, is_set_anew: bool, by: Author, now: Time) -> Result<()> {
        let owners_chat = self.store.default_chat()?;
        match (by == Author::Unknown && self.sessions.may_have_been_at_work(now)?, is_set_anew) {
            (true, true) => self.note_set_by_agent(schedule, owners_chat, now)?,
            (true, false) => schedule.progress.unannounced = Some((owners_chat, now)),
            (false, true) => schedule.progress.consent = Consent::Given,
            (false, false) => {}
        }
        schedule.progress.failures = 0;
        Ok(())
    }

    /// Makes a plan from a schedule's source. A name that has not been edited keeps its meaning, though the chat or
    /// session may have been renamed.
    pub(super) fn reread(
        &self,
        schedule: &Schedule,
        now: Time,
        lang: Lang,
    ) -> std::result::Result<SchedulePlan, Fault> {
        let old = schedule.plan.as_ref();
        let file = ScheduleFile::parse(&schedule.source, lang).map_err(Fault::Said)?;
        let chat = file.chat.as_deref().map(|name| self.chat_named(name, old, lang)).transpose()?;
        let person = file.person.unwrap_or(OWNER);
        let caller = || {
            let chat = self.store.chat(chat.map_or_else(|| self.store.default_chat(), Ok)?)?;
            let heard = self.store.person_if_admitted(chat.id, person)?;
            heard.map(|person| Caller::speaking(person, chat)).ok_or_else(|| Fault::Said(lang.skip(Skip::Barred)))
        };
        // The file may name a person who does not exist.
        if person != old.map_or(OWNER, |old| old.reach.person) {
            caller()?;
        }
        let session = match (&file.session, old.map(|old| (&old.job, &old.reach))) {
            (None, _) => None,
            (Some(name), Some((Job::Prompt { session: Some((known, id)), .. }, reach)))
                if name == known && (reach.person, reach.chat) == (person, chat) && !self.store.is_removed(*id)? =>
            {
                Some(*id)
            }
            (Some(name), _) => Some(self.session_named(&caller()?, name, lang)?),
        };
        self.plan(&file, chat, session, old.filter(|old| old.when == file.when).map_or(now, |old| old.said_at), lang)
    }

    pub(super) fn plan(
        &self,
        file: &ScheduleFile,
        chat: Option<ChatId>,
        session: Option<SessionId>,
        said_at: Time,
        lang: Lang,
    ) -> std::result::Result<SchedulePlan, Fault> {
        let plan = file.plan(chat, session, said_at, lang).map_err(Fault::Said)?;
        let role = chat.map(|chat| self.store.person_if_admitted(chat, plan.reach.person)).transpose()?;
        let role = role.flatten().map_or(Role::Owner, |person| person.role);
        command_of(&plan, role, self.vet, lang).map_err(Fault::Said)?;
        let crew = chat.map(|chat| self.store.chat(chat)).transpose()?.map_or(OWNER_CREW, |chat| chat.crew);
        if plan.reach.check.is_some() && self.store.guest(crew)?.is_some() {
            return Err(Fault::Said(lang.no_checks_for_guests()));
        }
        Ok(plan)
    }

    pub(super) fn chat_named(
        &self,
        name: &str,
        old: Option<&SchedulePlan>,
        lang: Lang,
    ) -> std::result::Result<ChatId, Fault> {
        let mut chats = self.store.chats()?;
        chats.retain(|chat| chat.address == name || fold(&chat.name) == fold(name));
        let known = old.and_then(|old| old.reach.chat);
        let best = chats.iter().max_by_key(|chat| (Some(chat.id) == known, chat.address == name));
        best.map(|chat| chat.id).ok_or_else(|| Fault::Said(lang.schedule_names_no_chat(&excerpt(name))))
    }

    pub(super) fn session_named(
        &self,
        caller: &Caller,
        name: &str,
        lang: Lang,
    ) -> std::result::Result<SessionId, Fault> {
        let found = self.team.find(caller, name)?;
        found.map(|session| session.id).ok_or_else(|| Fault::Said(caller.lacks_session(&excerpt(name), lang)))
    }
}

/// Returns the phrase as it is to be stored, which for a single run is its date and time.
pub(super) fn pinned(when: &str, now: Time, lang: Lang) -> std::result::Result<String, Fault> {
    time_phrase::pinned(when, &now.local()).map_err(|why| Fault::Said(lang.unclear_time(&why)))
}

pub(super) fn check_length(source: &str, lang: Lang) -> std::result::Result<(), Fault> {
    if source.len() as u64 > file::MOST_BYTES {
        return Err(Fault::Said(lang.schedule_too_long(&file_size(file::MOST_BYTES))));
    }
    Ok(())
}
