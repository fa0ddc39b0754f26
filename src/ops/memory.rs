//! `/memory` shows what the session, the chat and the workspace remember.

use std::sync::Arc;

use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::config::Home;
use crate::base::model::{Caller, Memory, OWNER_CREW, Role};
use crate::base::paths::tidy_path;
use crate::base::redact::redact;
use crate::base::text::{Lang, Words};
use crate::store::Store;
use crate::work::memory::Memories;
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["memory"],
    topic: Topic::Team,
    help: Words {
        zh: "/memory 查看会话、聊天和工作目录的记忆",
        en: "/memory what the session, the chat and the workspace remember",
    },
    forms: "`/memory`",
    manual: "What the session, the chat and the workspace [remember](../guides/teams.md#keep-a-memory)",
    parse: Parser::Bare(|| ShowMemories.into()),
});

#[derive(Debug)]
pub struct ShowMemories;

impl Operation for ShowMemories {
    type Uses = (Store, Arc<Sessions>, Memories, Home, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (store, sessions, memories, home, lang): Self::Uses) -> OpResult {
        let session = store.session(caller.session)?;
        let shown = [
            (lang.own_memory(&session.name), Memory::Session(session.id)),
            (lang.chat_memory(), Memory::Chat(store.lasting_chat(caller.chat.id)?)),
            (
                lang.workspace_memory(),
                Memory::Workspace(session.crew, store.project_folder(&sessions.workspace(&session))?),
            ),
        ];
        let mut parts = Vec::new();
        for (title, memory) in shown {
            let mut lines = vec![format!("【{title}】")];
            let file = memories.path(&memory);
            let path = match file.strip_prefix(home.root()) {
                Ok(within_home) if !caller.sees(OWNER_CREW) => within_home.display().to_string(),
                _ => tidy_path(&file),
            };
            lines.push(match memories.read(&memory) {
                Ok(text) if text.is_empty() => lang.memory_empty(),
                Ok(text) => redact(&text),
                Err(error) => lang.cannot_read(&path, &error.to_string()),
            });
            let waiting = store.proposals(&memory)?.len();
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
