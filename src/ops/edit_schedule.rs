//! Makes, edits and controls any crew's schedules by their ids, for the web page.

use std::sync::Arc;

use super::{Access, OpResult, Operation, Privacy, Repeat, Right, cron, refuse, say};
use crate::base::model::{Caller, ScheduleId, ScheduleVerb, Time};
use crate::base::text::Lang;
use crate::store::Store;
use crate::work::schedule::{ScheduleForm, Schedules};

const ACCESS: Access = Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once };

/// Makes a schedule from a form, or edits one.
#[derive(Debug)]
pub struct SaveSchedule {
    /// The schedule to edit, and the revision of it that the form was filled from.
    pub edited: Option<(ScheduleId, String)>,
    pub form: ScheduleForm,
}

impl Operation for SaveSchedule {
    type Uses = (Store, Arc<Schedules>, cron::Uses, Lang);

    fn access(&self) -> Access {
        ACCESS
    }

    fn run(self, caller: &Caller, (store, schedules, cron, lang): Self::Uses) -> OpResult {
        let (SaveSchedule { edited, form }, now) = (self, Time::now());
        if form.text.trim().is_empty() {
            return refuse(lang.schedule_text_wanted());
        }
        let chat = store.chat(form.chat.map_or_else(|| store.default_chat(), Ok)?)?;
        cron.check_room(caller, chat.crew, edited.as_ref().map(|(id, _)| *id))?;
        let schedule = match edited {
            Some((id, revision)) => {
                let found = store.schedule(id)?.filter(|schedule| schedule.revision() == revision);
                let Some(mut schedule) = found else { return refuse(lang.schedule_changed_meanwhile()) };
                schedules.edit(&mut schedule, form, now, lang)?;
                schedule
            }
            None => {
                let schedule = schedules.add_from(caller, form, now, lang)?;
                if schedule.awaits_permission() {
                    schedules.ask_permission(&schedule)?;
                }
                schedule
            }
        };
        let mut lines = vec![lang.schedule_made(&lang.schedule_heading(&schedule))];
        lines.extend(schedule.awaits_permission().then(|| lang.schedule_awaits_permission()));
        lines.extend(cron.allowance_note(&chat, &schedule, now)?);
        say(lines.join("\n"))
    }
}

/// Pauses, resumes, cancels or runs a schedule.
#[derive(Debug)]
pub struct ControlSchedule {
    pub schedule: ScheduleId,
    pub verb: ScheduleVerb,
}

impl Operation for ControlSchedule {
    type Uses = (Store, Arc<Schedules>, cron::Uses, Lang);

    fn access(&self) -> Access {
        ACCESS
    }

    fn run(self, caller: &Caller, (store, schedules, cron, lang): Self::Uses) -> OpResult {
        let Some(schedule) = store.schedule(self.schedule)? else { return refuse(lang.schedule_has_changed()) };
        let text = cron.change_schedule(caller, schedule, self.verb)?;
        schedules.close_moot_questions()?;
        say(text)
    }
}
