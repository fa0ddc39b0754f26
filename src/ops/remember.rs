//! The `remember` tool adds to a session's own memory, or proposes something for a shared one.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::common::Delegation;
use super::{Access, Entry, OpResult, Operation, Privacy, Repeat, Right, Tool, refuse, say};
use crate::base::config::LiveConfig;
use crate::base::model::{Caller, Memory, Time};
use crate::base::redact::redact;
use crate::store::Store;
use crate::work::memory::{MOST_CHARS, Memories};

const LONGEST_ITEM: usize = 2000;
const MOST_PROPOSALS: usize = 50;

pub(super) const ENTRY: Entry =
    Entry::tool(Tool::of::<Remember>("remember", "Keep a lasting fact in memory, which outlives this conversation."));

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    /// The fact.
    pub text: String,
    /// Default: own. Shared ones are merged in later.
    pub scope: Option<MemoryScope>,
    /// Rewrite your own instead of adding to it.
    pub replace: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryScope {
    Own,
    Chat,
    Workspace,
}

impl Operation for Remember {
    type Uses = (Store, Memories, LiveConfig, Delegation);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, memories, config, delegation): Self::Uses) -> OpResult {
        let Remember { text, scope, replace } = self;
        let (turn, session) = (delegation.calling_turn(caller)?, store.session(caller.session)?);
        let (scope, replaces) = (scope.unwrap_or(MemoryScope::Own), replace == Some(true));
        let (text, most) = (redact(text.trim()), if replaces { MOST_CHARS } else { LONGEST_ITEM });
        if text.chars().count() > most || (text.is_empty() && !replaces) {
            return refuse(format!("Give 1 to {most} characters. Longer things belong in a file."));
        }
        let shared = match scope {
            MemoryScope::Own => {
                let (files, own) = (&memories, Memory::Session(session.id));
                let written = if replaces { files.replace(&own, &text) } else { files.add(&own, &text) };
                return written.map_or_else(
                    |error| refuse(format!("Your memory cannot be written: {error}")),
                    |()| say("Remembered.".into()),
                );
            }
            _ if replaces => return refuse("A shared memory is only proposed to. Say what no longer holds.".into()),
            _ if store.chat(turn.reply_to)?.crew != session.crew => {
                return refuse("You are a visitor in this chat. Use your own memory.".into());
            }
            MemoryScope::Chat => Memory::Chat(store.lasting_chat(turn.reply_to)?),
            MemoryScope::Workspace => Memory::Workspace(
                session.crew,
                store.project_folder(&store.conversation(turn.conversation)?.workspace)?,
            ),
        };
        if store.proposals(&shared)?.len() >= MOST_PROPOSALS {
            return refuse(format!("{MOST_PROPOSALS} proposals wait already. Try again after the next merge."));
        }
        let wait = Duration::from_secs(config.get().team.merge_secs);
        store.add_proposal(&shared, turn.id, &text, Time::now() + wait)?;
        say(format!("Proposed. It is merged in within {} minutes.", wait.as_secs().div_ceil(60)))
    }
}
