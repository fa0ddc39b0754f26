//! The `notify` tool and `wecrew send` post a text to a chat.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::common::{Chats, Deliveries};
use super::{Access, Entry, OpResult, Operation, Privacy, Repeat, Right, Tool, refuse, say};
use crate::base::model::{Caller, Post, Purpose};
use crate::base::redact::redact_known;
use crate::base::text::Lang;
use crate::chat::delivery::SendQueue;

pub(super) const ENTRY: Entry =
    Entry::tool(Tool::of::<Notify>("notify", "Post a short text to a chat now, besides your answer."));

// A text to post as a notice, and the chat to post it to.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Notify {
    /// The message.
    pub text: String,
    /// A chat's name or id. Default: the chat that asked.
    pub chat: Option<String>,
}

impl Operation for Notify {
    type Uses = (Arc<SendQueue>, Chats, Deliveries, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (send_queue, chats, deliveries, lang): Self::Uses) -> OpResult {
        let Notify { text, chat } = self;
        let chat = chats.reachable(caller, chat.as_deref())?;
        if text.trim().is_empty() {
            return refuse(lang.nothing_to_send());
        }
        send_queue.post(chat.id, &Post::text(Purpose::Notice, redact_known(&text)))?;
        say(deliveries.queued_for(caller, chat.id)?)
    }
}
