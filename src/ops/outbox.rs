//! `/outbox` lists the files and messages that wait to be sent.

use std::sync::Arc;

use super::common::Deliveries;
use super::common::deliveries::MOST_LISTED;
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, blocking, later};
use crate::base::config::LiveConfig;
use crate::base::model::{Caller, DeliveryState};
use crate::base::text::{Lang, Words, file_size};
use crate::work::session::Sessions;
use crate::workspace::outbox::{self, EntryKind};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["outbox"],
    topic: Topic::Files,
    help: Words { zh: "/outbox 待发的文件", en: "/outbox files waiting to be sent" },
    forms: "`/outbox`",
    manual: "Files in the outbox, and messages that wait to be sent",
    parse: Parser::Bare(|| ListOutbox.into()),
});

#[derive(Debug)]
pub struct ListOutbox;

impl Operation for ListOutbox {
    type Uses = (Arc<Sessions>, LiveConfig, Deliveries, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (sessions, config, deliveries, lang): Self::Uses) -> OpResult {
        let (workspace, chat) = (sessions.conversation(caller.session)?.workspace, caller.chat.id);
        later(async move {
            let folder = workspace.join("outbox").display().to_string();
            let entries = blocking(lang, move || outbox::scan(&workspace)).await?;
            let mut lines =
                vec![if entries.is_empty() { lang.outbox_empty(&folder) } else { lang.outbox_heading(&folder) }];
            for entry in entries.iter().take(MOST_LISTED as usize * 3) {
                let name = entry.path.strip_prefix("outbox").unwrap_or(&entry.path).to_string_lossy();
                lines.push(match entry.kind {
                    EntryKind::Link => lang.outbox_link(&name),
                    EntryKind::File if entry.size > config.get().files.max_bytes() => {
                        lang.outbox_too_large(&name, &file_size(entry.size))
                    }
                    EntryKind::File => format!("· {name} · {}", file_size(entry.size)),
                });
            }
            lines.extend(entries.len().checked_sub(lines.len()).map(|unlisted| lang.and_more(unlisted + 1)));
            lines.extend(deliveries.delivery_lines(chat, DeliveryState::Waiting, |count| lang.waiting_heading(count))?);
            Ok(lines.join("\n").into())
        })
    }
}
