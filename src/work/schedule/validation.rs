//! Validates schedule files, as far as that can be done without knowing the chats and the sessions.

use std::io;
use std::path::{Path, PathBuf};

use super::commands::{Vet, command_of};
use super::file::{self, ScheduleFile};
use crate::base::model::{ChatId, Job, OWNER, Reach, Role, Schedule, SchedulePlan, SessionId, Time};
use crate::base::paths::expand_tilde;
use crate::base::text::{Lang, excerpt};
use crate::language::time_phrase;

const MOST_CHECK_CHARS: usize = 500;

/// Returns each file in the folder with what is wrong with it, if anything. For a file that a daemon has seen as it is
/// now, the daemon's finding is used.
pub fn examine(
    folder: &Path,
    known: &[Schedule],
    vet: Vet,
    lang: Lang,
    now: Time,
) -> io::Result<Vec<(PathBuf, Option<String>)>> {
    let fault = |name: &str, text: io::Result<String>| match text {
        Err(error) => Some(lang.schedule_unreadable(&error.to_string())),
        Ok(text) => match known.iter().find(|known| known.name == name && known.source == text) {
            Some(known) => known.fault.clone(),
            None => {
                let plan = ScheduleFile::parse(&text, lang).and_then(|file| file.plan(None, None, now, lang));
                plan.and_then(|plan| command_of(&plan, Role::Owner, vet, lang).map(drop)).err()
            }
        },
    };
    Ok(file::read_folder(folder)?
        .into_iter()
        .map(|(name, text)| (file::path(folder, &name), fault(&name, text)))
        .collect())
}

impl ScheduleFile {
    /// Validates the file and makes its plan. `chat` and `session` are the ids of those that it names.
    pub(super) fn plan(
        &self,
        chat: Option<ChatId>,
        session: Option<SessionId>,
        said_at: Time,
        lang: Lang,
    ) -> Result<SchedulePlan, String> {
        time_phrase::parse(&self.when, &said_at.local())
            .map_err(|why| lang.labelled(&format!("when = \"{}\"", excerpt(&self.when)), &lang.unclear_time(&why)))?;
        let said =
            |text: &Option<String>| text.as_deref().map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned);
        let (check, only_if_wrong) = (said(&self.check), self.only_if_wrong == Some(true));
        let job = match (said(&self.prompt), said(&self.remind)) {
            (Some(text), None) => Job::Prompt { text, session: self.session.clone().zip(session), only_if_wrong },
            (None, Some(text)) if self.session.is_none() && check.is_none() && !only_if_wrong => Job::Remind(text),
            (None, Some(_)) => return Err(lang.reminder_takes_no_more()),
            _ => return Err(lang.prompt_or_remind()),
        };
        // The owner must be able to see all that they confirm.
        let is_hidden = |c: char| {
            c.is_control() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        };
        if check.as_ref().is_some_and(|check| check.chars().count() > MOST_CHECK_CHARS || check.contains(is_hidden)) {
            return Err(lang.check_is_one_line(MOST_CHECK_CHARS));
        }
        let workspace = self.workspace.as_deref().map(expand_tilde);
        if workspace.as_ref().is_some_and(|folder| folder.is_relative()) {
            return Err(lang.workspace_must_be_full());
        }
        let reach = Reach { person: self.person.unwrap_or(OWNER), chat, workspace, check };
        Ok(SchedulePlan { when: self.when.clone(), said_at, job, reach, is_paused: self.paused == Some(true) })
    }
}
