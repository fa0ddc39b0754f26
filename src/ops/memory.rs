//! Adding to memories, and showing them.

use std::time::Duration;

use super::{OpResult, Ops, refuse, say};
use crate::base::model::{Caller, Memory, MemoryScope, OWNER_CREW, Remember, Role, Time};
use crate::base::paths::tidy_path;
use crate::base::redact::redact;
use crate::work::memory::MOST_CHARS;

const LONGEST_ITEM: usize = 2000;
const MOST_PROPOSALS: usize = 50;

impl Ops {
    pub(super) fn add_to_memory(&self, caller: &Caller, Remember { text, scope, replace }: Remember) -> OpResult {
        let (turn, session) = (self.calling_turn(caller)?, self.store.session(caller.session)?);
        let (scope, replaces) = (scope.unwrap_or(MemoryScope::Own), replace == Some(true));
        let (text, most) = (redact(text.trim()), if replaces { MOST_CHARS } else { LONGEST_ITEM });
        if text.chars().count() > most || (text.is_empty() && !replaces) {
            return refuse(format!("Give 1 to {most} characters. Longer things belong in a file."));
        }
        let shared = match scope {
            MemoryScope::Own => {
                let (files, own) = (&self.tasks.memories, Memory::Session(session.id));
                let written = if replaces { files.replace(&own, &text) } else { files.add(&own, &text) };
                return written.map_or_else(
                    |error| refuse(format!("Your memory cannot be written: {error}")),
                    |()| say("Remembered.".into()),
                );
            }
            _ if replaces => return refuse("A shared memory is only proposed to. Say what no longer holds.".into()),
            _ if self.store.chat(turn.reply_to)?.crew != session.crew => {
                return refuse("You are a visitor in this chat. Use your own memory.".into());
            }
            MemoryScope::Chat => Memory::Chat(turn.reply_to),
            MemoryScope::Workspace => {
                Memory::Workspace(session.crew, self.store.conversation(turn.conversation)?.workspace)
            }
        };
        if self.store.proposals(&shared)?.len() >= MOST_PROPOSALS {
            return refuse(format!("{MOST_PROPOSALS} proposals wait already. Try again after the next merge."));
        }
        let wait = Duration::from_secs(self.config.team.merge_secs);
        self.store.add_proposal(&shared, turn.id, &text, Time::now() + wait)?;
        say(format!("Proposed. It is merged in within {} minutes.", wait.as_secs().div_ceil(60)))
    }

    pub(super) fn show_memories(&self, caller: &Caller) -> OpResult {
        let (lang, session) = (self.lang, self.store.session(caller.session)?);
        let memories = [
            (lang.own_memory(&session.name), Memory::Session(session.id)),
            (lang.chat_memory(), Memory::Chat(caller.chat.id)),
            (lang.workspace_memory(), Memory::Workspace(session.crew, self.sessions.workspace(&session))),
        ];
        let mut parts = Vec::new();
        for (title, memory) in memories {
            let (files, mut lines) = (&self.tasks.memories, vec![format!("【{title}】")]);
            let file = files.path(&memory);
            let path = match file.strip_prefix(self.home.root()) {
                Ok(within_home) if !caller.sees(OWNER_CREW) => within_home.display().to_string(),
                _ => tidy_path(&file),
            };
            lines.push(match files.read(&memory) {
                Ok(text) if text.is_empty() => lang.memory_empty(),
                Ok(text) => redact(&text),
                Err(error) => lang.cannot_read(&path, &error.to_string()),
            });
            let waiting = self.store.proposals(&memory)?.len();
            lines.extend((waiting > 0).then(|| lang.proposals_waiting(waiting)));
            if caller.person.role == Role::Owner {
                lines.push(lang.memory_file(&path));
                lines.extend(crate::base::disk::encoding_note(&file, lang));
            }
            parts.push(lines.join("\n"));
        }
        say(parts.join("\n\n"))
    }
}
