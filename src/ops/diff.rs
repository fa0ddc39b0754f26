//! `/diff` shows what the session's last turn changed, in all files or in those with a text in their path.

use std::sync::Arc;

use super::{
    Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Reply, Right, Topic, blocking, later, refuse,
    say,
};
use crate::base::model::{Caller, FileKind, OWNER_CREW, Outbound, Post, Purpose, fold};
use crate::base::text::{Lang, Words, excerpt};
use crate::chat::delivery::{SendQueue, docx};
use crate::chat::spool::Spool;
use crate::language::slash::non_empty;
use crate::store::Store;
use crate::workspace::changes::render;

/// The longest diff that is sent as text, not as a file: about two screens of a phone, and one send.
const MOST_LINES_AS_TEXT: usize = 60;
const MOST_CHARS_AS_TEXT: usize = 1500;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["diff"],
    topic: Topic::Files,
    help: Words { zh: "/diff [文件] 看最近一次的改动", en: "/diff [FILE] the latest changes to files" },
    forms: "`/diff [FILE]`",
    manual: "The [changes](#changed-files) of the session's last turn that made any; with `FILE`, only to files with \
             that in their path",
    parse: Parser::Args(|rest| Some(Diff { file: non_empty(rest) }.into())),
});

#[derive(Debug)]
pub struct Diff {
    file: Option<String>,
}

impl Operation for Diff {
    type Uses = (Store, Arc<SendQueue>, Spool, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (store, send_queue, spool, lang): Self::Uses) -> OpResult {
        let Diff { file } = self;
        let chat = caller.chat.id;
        let latest = match caller.chat.crew {
            OWNER_CREW => store.latest_changes(caller.session)?,
            crew => store.latest_changes_for(caller.session, crew)?,
        };
        let Some((at, mut changes)) = latest else { return say(lang.no_changes()) };
        if let Some(wanted) = &file {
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
        let name = format!("{}-diff-{}.docx", store.session(caller.session)?.name, at.local().strftime("%m%d-%H%M"));
        later(async move {
            let spool = spool.clone();
            let file = blocking(lang, move || {
                let bytes = docx::document(&render::markdown(&heading, &changes, lang))?;
                anyhow::Ok(spool.keep(&bytes[..], name, Some(FileKind::File))?)
            });
            let file = file.await?.or_else(|error| refuse(lang.cannot_write_diff(&error.to_string())))?;
            send_queue.post(chat, &Post { content: Outbound::File(file), ..Post::text(Purpose::Reply, "") })?;
            Ok(Reply::default())
        })
    }
}
