//! Sending to a chat, and seeing what has not gone out.

use super::{OpError, OpResult, Ops, Outcome, Reply, blocking, refuse, say};
use crate::base::model::{Caller, ChatId, Delivery, DeliveryState, Outbound, Post, Purpose, SendFile, TurnState};
use crate::base::redact::redact_known;
use crate::base::text::file_size;
use crate::chat::delivery::summary;
use crate::workspace::outbox::{self, EntryKind};

const MOST_LISTED: u32 = 10;

impl Ops {
    pub(super) fn send_text(&self, caller: &Caller, chat: Option<&str>, text: String) -> OpResult {
        let chat = self.reachable_chat(caller, chat)?;
        if text.trim().is_empty() {
            return refuse(self.lang.nothing_to_send());
        }
        self.send_queue.post(chat.id, &Post::text(Purpose::Notice, redact_known(&text)))?;
        say(self.queued_for(caller, chat.id)?)
    }

    pub(super) fn send_file(&self, caller: &Caller, request: SendFile) -> OpResult {
        let SendFile { path, kind, caption, chat } = request;
        let chat = self.reachable_chat(caller, chat.as_deref())?;
        let (caller, turn, outbox) = (caller.clone(), caller.turn, self.outbox.clone());
        let workspace = match turn {
            Some(turn) => self.store.conversation(self.store.turn(turn)?.conversation)?.workspace,
            None => self.sessions.conversation(caller.session)?.workspace,
        };
        self.later(|ops| async move {
            let file = outbox.fetch(workspace, path, kind, turn).await?.map_err(OpError::Refused)?;
            let caption = caption
                .filter(|text| !text.trim().is_empty())
                .map(|text| Post::text(Purpose::Notice, redact_known(&text)));
            // As notices they leave the turn's answer its sends.
            let mut posts = caption.into_iter().chain([Post { purpose: Purpose::Notice, ..file }]);
            ops.store.atomically(|| posts.try_for_each(|post| ops.send_queue.post(chat.id, &post).map(drop)))?;
            Ok(ops.queued_for(&caller, chat.id)?.into())
        })
    }

    pub(super) fn list_outbox(&self, caller: &Caller) -> OpResult {
        let (workspace, chat) = (self.sessions.conversation(caller.session)?.workspace, caller.chat.id);
        self.later(|ops| async move {
            let (lang, folder) = (ops.lang, workspace.join("outbox").display().to_string());
            let entries = blocking(lang, move || outbox::scan(&workspace)).await?;
            let mut lines =
                vec![if entries.is_empty() { lang.outbox_empty(&folder) } else { lang.outbox_heading(&folder) }];
            for entry in entries.iter().take(MOST_LISTED as usize * 3) {
                let name = entry.path.strip_prefix("outbox").unwrap_or(&entry.path).to_string_lossy();
                lines.push(match entry.kind {
                    EntryKind::Link => lang.outbox_link(&name),
                    EntryKind::File if entry.size > ops.config.files.max_bytes() => {
                        lang.outbox_too_large(&name, &file_size(entry.size))
                    }
                    EntryKind::File => format!("· {name} · {}", file_size(entry.size)),
                });
            }
            lines.extend(entries.len().checked_sub(lines.len()).map(|unlisted| lang.and_more(unlisted + 1)));
            lines.extend(ops.delivery_lines(chat, DeliveryState::Waiting, |count| lang.waiting_heading(count))?);
            Ok(lines.join("\n").into())
        })
    }

    pub(super) fn pending(&self, caller: &Caller) -> OpResult {
        let (lang, chat) = (self.lang, caller.chat.id);
        self.store.drop_listings(chat)?;
        self.store.note_doubts_listed(chat)?;
        let doubtful = [
            self.delivery_lines(chat, DeliveryState::Unconfirmed, |count| lang.unconfirmed_heading(count))?,
            self.delivery_lines(chat, DeliveryState::Parked, |count| lang.parked_heading(count))?,
        ];
        let mut lines = self.delivery_lines(chat, DeliveryState::Waiting, |count| lang.waiting_heading(count))?;
        lines.extend(doubtful.concat());
        lines.extend(doubtful.iter().any(|lines| !lines.is_empty()).then(|| lang.pending_hint()));
        let held = self.store.turns_for(chat, TurnState::Held)?;
        lines.extend(self.held_lines(&held).into_iter().chain((!held.is_empty()).then(|| lang.held_hint())));
        let text = if lines.is_empty() { lang.nothing_pending() } else { lines.join("\n") };
        Ok(Outcome::Now(Reply { is_listing: true, ..text.into() }))
    }

    pub(super) fn retry_pending(&self, caller: &Caller) -> OpResult {
        self.store.drop_listings(caller.chat.id)?;
        match self.send_queue.retry(caller.chat.id, MOST_LISTED)? {
            0 => say(self.lang.nothing_pending()),
            count => say(self.lang.sent_again(count)),
        }
    }

    pub(super) fn clear_pending(&self, caller: &Caller) -> OpResult {
        let held = self.store.turns_for(caller.chat.id, TurnState::Held)?;
        held.iter().try_for_each(|turn| self.store.set_turn_state(turn.id, TurnState::Dropped))?;
        let mut count = held.len();
        for state in [DeliveryState::Waiting, DeliveryState::Unconfirmed, DeliveryState::Parked] {
            count += self.store.drop_deliveries(caller.chat.id, state)?;
        }
        say(self.lang.pending_cleared(count))
    }

    /// The message itself has renewed the allowance, which is all that it is for.
    pub(super) fn more(&self, caller: &Caller) -> OpResult {
        say(match self.store.delivery_count(caller.chat.id, DeliveryState::Waiting)? {
            0 if self.store.is_working_for(caller.chat.id)? => self.lang.answer_not_ready(),
            0 => self.lang.nothing_pending(),
            _ => String::new(),
        })
    }

    fn delivery_lines(
        &self,
        chat: ChatId,
        state: DeliveryState,
        heading: impl Fn(u32) -> String,
    ) -> OpResult<Vec<String>> {
        let count = self.store.delivery_count(chat, state)?;
        let newest = self.store.newest_deliveries(chat, state, MOST_LISTED)?;
        let line = |delivery: &Delivery| match &delivery.post.content {
            // Its words may be what the server objects to.
            Outbound::Text(text) if state == DeliveryState::Parked => {
                format!("· {} {}", delivery.created_at.short(), self.lang.text_of_length(text.chars().count()))
            }
            _ => format!("· {} {}", delivery.created_at.short(), summary(&delivery.post)),
        };
        Ok((count > 0).then(|| heading(count)).into_iter().chain(newest.iter().rev().map(line)).collect())
    }

    fn queued_for(&self, caller: &Caller, chat: ChatId) -> OpResult<String> {
        let chat = self.store.chat(chat)?;
        let held = self.send_queue.sends_left(&chat)? == Some(0);
        let name = if caller.sees(chat.crew) { chat.name } else { self.lang.another_chat() };
        Ok(if held { self.lang.held_for(&name) } else { self.lang.queued_for(&name) })
    }
}
