//! Showing what a turn changed.

use super::{OpResult, Ops, Reply, blocking, refuse, say};
use crate::base::model::{Caller, FileKind, OWNER_CREW, Outbound, Post, Purpose, fold};
use crate::base::text::excerpt;
use crate::chat::delivery::docx;
use crate::workspace::changes::render;

/// About two screens of a phone, and one send.
const MOST_LINES_AS_TEXT: usize = 60;
const MOST_CHARS_AS_TEXT: usize = 1500;

impl Ops {
    pub(super) fn diff(&self, caller: &Caller, file: Option<&str>) -> OpResult {
        let (lang, chat) = (self.lang, caller.chat.id);
        let latest = match caller.chat.crew {
            OWNER_CREW => self.store.latest_changes(caller.session)?,
            crew => self.store.latest_changes_for(caller.session, crew)?,
        };
        let Some((at, mut changes)) = latest else { return say(lang.no_changes()) };
        if let Some(wanted) = file {
            changes.files.retain(|file| fold(&file.path).contains(&fold(wanted)));
            (changes.unlisted, changes.undecided) = (0, 0);
            if changes.files.is_empty() {
                return refuse(lang.no_such_change(&excerpt(wanted)));
            }
        }
        let heading = lang.changes_heading(&at.short(), &render::totals(&changes, lang));
        let text = render::text(&heading, &changes, lang);
        if text.lines().count() <= MOST_LINES_AS_TEXT && text.chars().count() <= MOST_CHARS_AS_TEXT {
            return say(text);
        }
        let name =
            format!("{}-diff-{}.docx", self.store.session(caller.session)?.name, at.local().strftime("%m%d-%H%M"));
        self.later(|ops| async move {
            let spool = ops.outbox.spool.clone();
            let file = blocking(lang, move || {
                let bytes = docx::document(&render::markdown(&heading, &changes, lang))?;
                anyhow::Ok(spool.keep(&bytes[..], name, Some(FileKind::File))?)
            });
            let file = file.await?.or_else(|error| refuse(lang.cannot_write_diff(&error.to_string())))?;
            ops.send_queue.post(chat, &Post { content: Outbound::File(file), ..Post::text(Purpose::Reply, "") })?;
            Ok(Reply::default())
        })
    }
}
