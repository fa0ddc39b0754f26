//! Shows changed files in a chat, in the form that suits their length.

use std::sync::Arc;

use crate::base::model::{Changes, ChatId, FileKind, Outbound, Post, Purpose, Time};
use crate::base::text::Lang;
use crate::chat::delivery::{SendQueue, docx};
use crate::chat::spool::Spool;
use crate::ops::{OpResult, Reply, blocking, refuse};
use crate::workspace::changes::render;

/// The longest diff that is sent as text, not as a file: about two screens of a phone, and one send.
const MOST_LINES_AS_TEXT: usize = 60;
const MOST_CHARS_AS_TEXT: usize = 1500;

uses! {
    /// Turns changed files into a reply, or sends them as a file.
    pub struct Diffs {
        send_queue: Arc<SendQueue>,
        spool: Spool,
        lang: Lang,
    }
}

/// Changed files, with what is needed to title them.
pub struct Titled {
    pub heading: String,
    /// How a file's name begins. The time follows.
    pub stem: String,
    pub at: Time,
    pub changes: Changes,
}

impl Diffs {
    pub async fn show(self, chat: ChatId, Titled { heading, stem, at, changes }: Titled) -> OpResult<Reply> {
        let Diffs { send_queue, spool, lang } = self;
        let text = render::text(&heading, &changes, lang);
        if text.lines().count() <= MOST_LINES_AS_TEXT && text.chars().count() <= MOST_CHARS_AS_TEXT {
            return Ok(text.into());
        }
        let name = format!("{stem}-{}.docx", at.local().strftime("%m%d-%H%M"));
        let file = blocking(lang, move || {
            let bytes = docx::document(&render::markdown(&heading, &changes, lang))?;
            anyhow::Ok(spool.keep(&bytes[..], name, Some(FileKind::File))?)
        });
        let file = file.await?.or_else(|error| refuse(lang.cannot_write_diff(&error.to_string())))?;
        send_queue.post(chat, &Post { content: Outbound::File(file), ..Post::text(Purpose::Reply, "") })?;
        Ok(Reply::default())
    }
}
