//! Shows changed files in a chat, in the form that suits their length.

use std::sync::Arc;

use crate::base::model::{Changes, ChatId, FileKind, Outbound, Post, Purpose, Time};
use crate::base::text::Lang;
use crate::chat::channel::Channels;
use crate::chat::delivery::{SendQueue, docx};
use crate::chat::spool::Spool;
use crate::ops::{OpResult, Reply, blocking, refuse};
use crate::store::Store;
use crate::workspace::changes::{picture, render};

/// The longest diff that is sent as text: about two screens of a phone, and one send.
const MOST_LINES_AS_TEXT: usize = 60;
const MOST_CHARS_AS_TEXT: usize = 1500;

uses! {
    /// Turns changed files into a reply, or sends them as a picture or a file.
    pub struct Diffs {
        store: Store,
        channels: Channels,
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
    /// Shows the changes as text if they are short, else as a picture where one is possible, else as a Word file.
    pub async fn show(self, chat: ChatId, Titled { heading, stem, at, changes }: Titled) -> OpResult<Reply> {
        let Diffs { store, channels, send_queue, spool, lang } = self;
        let channel = channels.of(&store.chat(chat)?);
        let text = render::text(&heading, &changes, lang);
        if text.lines().count() <= MOST_LINES_AS_TEXT && text.chars().count() <= MOST_CHARS_AS_TEXT {
            // As Markdown, the signs would become bullets and the indentation would be lost.
            return Ok(channel.literal(&text).into());
        }
        let (name, shows_pictures) = (format!("{stem}-{}", at.local().strftime("%m%d-%H%M")), channel.shows_pictures());
        let file = blocking(lang, move || {
            let (bytes, ending, kind) = match shows_pictures.then(|| picture::png(&heading, &changes, lang)).flatten() {
                Some(png) => (png, "png", FileKind::Image),
                None => (docx::document(&render::markdown(&heading, &changes, lang))?, "docx", FileKind::File),
            };
            anyhow::Ok(spool.keep(&bytes[..], format!("{name}.{ending}"), Some(kind))?)
        });
        let file = file.await?.or_else(|error| refuse(lang.cannot_write_diff(&error.to_string())))?;
        send_queue.post(chat, &Post { content: Outbound::File(file), ..Post::text(Purpose::Reply, "") })?;
        Ok(Reply::default())
    }
}
