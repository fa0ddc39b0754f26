//! The `send_file` tool sends a file of the workspace to a chat.

use std::path::PathBuf;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::common::{Chats, Deliveries};
use super::{Access, Entry, OpError, OpResult, Operation, Privacy, Repeat, Right, Tool, later};
use crate::base::model::{Caller, FileKind, Post, Purpose};
use crate::base::redact::redact_known;
use crate::chat::delivery::SendQueue;
use crate::store::Store;
use crate::work::session::Sessions;
use crate::workspace::outbox::Outbox;

pub(super) const ENTRY: Entry =
    Entry::tool(Tool::of::<SendFile>("send_file", "Send a file from the workspace to the user's chat."));

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct SendFile {
    /// A file inside the workspace.
    pub path: PathBuf,
    /// Default: by the file's content.
    pub kind: Option<FileKind>,
    /// Sent before the file.
    pub caption: Option<String>,
    /// A chat's name or id. Default: the chat that asked.
    pub chat: Option<String>,
}

impl Operation for SendFile {
    type Uses = (Store, Arc<Sessions>, Arc<SendQueue>, Outbox, Chats, Deliveries);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, sessions, send_queue, outbox, chats, deliveries): Self::Uses) -> OpResult {
        let SendFile { path, kind, caption, chat } = self;
        let chat = chats.reachable(caller, chat.as_deref())?;
        let (caller, turn, outbox) = (caller.clone(), caller.turn, outbox.clone());
        let workspace = match turn {
            Some(turn) => store.conversation(store.turn(turn)?.conversation)?.workspace,
            None => sessions.conversation(caller.session)?.workspace,
        };
        later(async move {
            let file = outbox.fetch(workspace, path, kind, turn).await?.map_err(OpError::Refused)?;
            let caption = caption
                .filter(|text| !text.trim().is_empty())
                .map(|text| Post::text(Purpose::Notice, redact_known(&text)));
            // They go as notices, so that they do not use up the sends that the turn's answer needs.
            let mut posts = caption.into_iter().chain([Post { purpose: Purpose::Notice, ..file }]);
            store.atomically(|| posts.try_for_each(|post| send_queue.post(chat.id, &post).map(drop)))?;
            Ok(deliveries.queued_for(&caller, chat.id)?.into())
        })
    }
}
