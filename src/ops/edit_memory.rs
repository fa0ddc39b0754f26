//! Replaces a memory's text with what the owner wrote on the web page.

use super::{Access, OpError, OpResult, Operation, Privacy, Repeat, Right, refuse, say};
use crate::base::model::{Caller, Memory};
use crate::base::paths::tidy_path;
use crate::base::redact::redact;
use crate::base::text::Lang;
use crate::work::memory::{Memories, room_for_edit};

#[derive(Debug)]
pub struct EditMemory {
    pub memory: Memory,
    /// The revision that the edit began from. If the memory has changed since, the edit is refused.
    pub revision: String,
    pub text: String,
}

impl Operation for EditMemory {
    type Uses = (Memories, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    fn run(self, _: &Caller, (memories, lang): Self::Uses) -> OpResult {
        let EditMemory { memory, revision, text: typed } = self;
        let path = tidy_path(&memories.path(&memory));
        let old = memories.read(&memory).map_err(|why| OpError::Refused(lang.cannot_read(&path, &why.to_string())))?;
        let (text, most) = (redact(typed.trim()), room_for_edit(&old));
        // A save whose reply was lost may be repeated, and then has nothing left to do.
        if text != old {
            if memories.revision(&memory, &old) != revision {
                return refuse(lang.memory_changed_meanwhile());
            }
            if text.chars().count() > most {
                return refuse(lang.memory_too_long(text.chars().count(), most));
            }
            memories.replace(&memory, &text).or_else(|why| refuse(lang.memory_not_written(&path, &why.to_string())))?;
        }
        say(if text == typed.trim() { lang.memory_saved() } else { lang.memory_saved_without_secrets() })
    }
}
