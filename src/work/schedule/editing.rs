//! Makes and edits schedules from the web page's form, under the rules that hold in a chat and in a file.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::file::{self, ScheduleFile};
use super::plans::{Author, check_length, pinned};
use super::{Fault, Schedules};
use crate::base::model::{Caller, Chat, ChatId, FileState, OWNER, OWNER_CREW, Schedule, Skip, Subject, Time, Unclear};
use crate::base::redact::{redact_known, redact_to_names};
use crate::base::text::Lang;
use crate::store;

/// What the owner can say about a schedule in a form.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScheduleForm {
    pub when: String,
    pub kind: JobKind,
    pub text: String,
    /// The session's name. Without one, each run gets a fresh session.
    pub session: Option<String>,
    /// The chat that is told. Without one, it is the owner's default chat.
    pub chat: Option<ChatId>,
    pub only_if_wrong: bool,
    pub check: Option<String>,
}

/// Whether a schedule's text is posted as it is, or carried out.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobKind {
    Remind,
    Prompt,
}

impl ScheduleForm {
    /// Returns `old` with all that the form says, except the chat. A text that was shown with its secrets masked, and
    /// comes back unchanged, stays as it was.
    fn applied_to(self, old: &ScheduleFile) -> ScheduleFile {
        let old_text = old.prompt.as_ref().or(old.remind.as_ref()).filter(|text| redact_to_names(text) == self.text);
        let text = old_text.cloned().unwrap_or_else(|| redact_to_names(self.text.trim()));
        let check = self.check.map(|check| check.trim().to_owned()).filter(|check| !check.is_empty());
        ScheduleFile {
            when: self.when.trim().to_owned(),
            prompt: (self.kind == JobKind::Prompt).then(|| text.clone()),
            remind: (self.kind == JobKind::Remind).then_some(text),
            session: self.session,
            only_if_wrong: self.only_if_wrong.then_some(true),
            check: old.check.clone().filter(|old| Some(redact_known(old)) == check).or(check),
            ..old.clone()
        }
    }
}

impl Schedule {
    /// Returns a digest of its file's text, by which an edit shows what it began from.
    pub fn revision(&self) -> String {
        hex::encode(Sha256::digest(&self.source))
    }
}

impl Schedules {
    /// Returns the chats that the owner can have told of a result: their own, and the groups.
    pub fn chats_to_tell(&self) -> store::Result<Vec<Chat>> {
        let mut chats = Vec::new();
        for chat in self.store.chats()?.into_iter().filter(|chat| chat.crew == OWNER_CREW || chat.is_group) {
            chats.extend(self.store.person_if_admitted(chat.id, OWNER)?.map(|_| chat));
        }
        Ok(chats)
    }

    /// Returns a schedule as a form, with known secrets masked. Returns `None` if its file cannot be parsed.
    pub fn form_of(&self, schedule: &Schedule) -> store::Result<Option<ScheduleForm>> {
        let Ok(file) = ScheduleFile::parse(&schedule.source, self.lang) else { return Ok(None) };
        // The session or the chat may have been renamed since the file was written.
        let plan = schedule.plan.as_ref().filter(|_| schedule.fault.is_none());
        let session = plan.and_then(|plan| plan.job.session()).map(|id| self.store.session(id)).transpose()?;
        let named = || self.chat_named(file.chat.as_ref()?, schedule.plan.as_ref(), self.lang).ok();
        Ok(Some(ScheduleForm {
            chat: plan.map_or_else(named, |plan| plan.reach.chat),
            when: file.when,
            kind: if file.prompt.is_some() { JobKind::Prompt } else { JobKind::Remind },
            text: redact_to_names(&file.prompt.or(file.remind).unwrap_or_default()),
            session: session.map(|session| session.name).or(file.session),
            only_if_wrong: file.only_if_wrong == Some(true),
            check: file.check.as_deref().map(redact_known),
        }))
    }

    pub fn path_of(&self, schedule: &Schedule) -> PathBuf {
        file::path(&self.folder, &schedule.name)
    }

    /// Returns what is wrong with a schedule's file. The stored words are in the daemon's language, so for another the
    /// fault is found again.
    pub fn fault_of(&self, schedule: &Schedule, lang: Lang) -> store::Result<Option<String>> {
        if schedule.fault.is_none() || lang == self.lang {
            return Ok(schedule.fault.clone());
        }
        if let Err(error) = file::read(&self.path_of(schedule)) {
            return Ok(Some(lang.schedule_unreadable(&error.to_string())));
        }
        match self.reread(schedule, Time::now(), lang) {
            Err(Fault::Said(fault)) => Ok(Some(fault)),
            Err(Fault::Store(error)) => Err(error),
            Ok(_) => Ok(schedule.fault.clone()),
        }
    }

    /// Adds a schedule as if the owner had asked for it in the chat that is to be told. The twin of one that exists is
    /// refused, as it is most likely a form that was sent again because the reply was lost.
    pub fn add_from(&self, owner: &Caller, form: ScheduleForm, now: Time, lang: Lang) -> Result<Schedule, Fault> {
        let told = form.chat.map(|id| self.chat_to_tell(id, lang)).transpose()?;
        let chat = told.clone().map_or_else(|| self.store.chat(self.store.default_chat()?), Ok)?;
        let file = form.applied_to(&ScheduleFile::default());
        let existing = self.store.schedules_of(chat.crew)?;
        let added = self.add(&Caller::speaking(owner.person, chat), told.as_ref(), file, now, lang)?;
        match existing.iter().find(|other| other.source == added.source) {
            Some(twin) => Err(Fault::Said(lang.schedule_exists(&twin.name))),
            None => Ok(added),
        }
    }

    /// Changes a schedule to what the form says. Someone else's stays theirs, in their chat and their workspace.
    pub fn edit(&self, schedule: &mut Schedule, form: ScheduleForm, now: Time, lang: Lang) -> Result<(), Fault> {
        let changed = || Fault::Said(lang.schedule_changed_meanwhile());
        let old = ScheduleFile::parse(&schedule.source, lang).map_err(Fault::Said)?;
        let (shown, person) = (self.form_of(schedule)?.ok_or_else(changed)?, old.person.unwrap_or(OWNER));
        let (told, mut file) = (form.chat, form.applied_to(&old));
        let chat = match told {
            Some(id) if told == shown.chat => self.store.chat(id)?,
            _ if person != OWNER => return Err(Fault::Said(lang.schedule_stays_in_its_chat())),
            Some(id) => self.chat_to_tell(id, lang)?,
            None => self.store.chat(self.store.default_chat()?)?,
        };
        if told != shown.chat || told.is_none() {
            file.chat = told.map(|_| chat.address.clone());
        }
        let admitted = self.store.person_if_admitted(chat.id, person)?;
        let caller = Caller::speaking(admitted.ok_or_else(|| Fault::Said(lang.skip(Skip::Barred)))?, chat);
        let session = file.session.as_deref().map(|name| self.session_named(&caller, name, lang)).transpose()?;
        let has_moved = old.prompt.is_none() || (session.is_some() && file.session != shown.session);
        if person == OWNER && file.prompt.is_some() && has_moved {
            let session = self.store.session(session.unwrap_or(caller.session))?;
            file.workspace = Some(self.store.project_folder(&self.sessions.workspace(&session))?);
        }
        let said_at = schedule.plan.as_ref().filter(|plan| plan.when == file.when).map(|plan| plan.said_at);
        if said_at.is_none() {
            file.when = pinned(&file.when, now, lang)?;
            self.close_questions(schedule.id, |subject| matches!(subject, Subject::MissedRun(_)))?;
        }
        let plan = self.plan(&file, told, session, said_at.unwrap_or(now), lang)?;
        schedule.source = file::with_keys(&schedule.source, &file).ok_or_else(changed)?;
        check_length(&schedule.source, lang)?;
        schedule.file = FileState::ToWrite;
        self.change_plan(schedule, plan, Author::Owner, now)?;
        if schedule.is_finished() {
            return Err(Fault::Said(lang.unclear_time(&Unclear::Past)));
        }
        self.save(schedule)?;
        Ok(self.close_moot_questions()?)
    }

    fn chat_to_tell(&self, id: ChatId, lang: Lang) -> Result<Chat, Fault> {
        let found = self.chats_to_tell()?.into_iter().find(|chat| chat.id == id);
        found.ok_or_else(|| Fault::Said(lang.schedule_cannot_tell_that_chat()))
    }
}
