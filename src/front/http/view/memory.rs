//! Serves the memories of sessions, workspaces and chats as plain text, and saves edits to them.

use std::collections::HashSet;

use axum::extract::{Path, Query, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use super::Party;
use super::actions::Done;
use super::paging::{PageNumber, Paged};
use crate::base::model::{Caller, ChatId, Memory, Peer, Session, SessionId, SessionKind};
use crate::base::paths::tidy_path;
use crate::base::redact::redact;
use crate::base::text::{Lang, clip};
use crate::front::http::{Api, ApiParts, ApiResult};
use crate::ops::edit_memory::EditMemory;
use crate::store::Result;
use crate::work::memory::{Memories, room_for_edit};

const MEMORIES_IN_A_PAGE: usize = 30;
const PREVIEW_CHARS: usize = 200;

pub fn for_owner() -> Router<Api> {
    Router::new()
        .route("/memory", get(list))
        .route("/memory/{session}", get(of_session))
        .route("/memory/{scope}/{id}", get(read))
        .route("/memory/{scope}/{id}", post(save))
}

/// How the page names a memory. A workspace's goes by a session that works there, so no request carries a path.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Address {
    scope: Scope,
    /// The id of the chat, or else of the session.
    id: i64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Scope {
    Own,
    Workspace,
    Chat,
}

#[derive(Serialize)]
struct MemoryView {
    #[serde(flatten)]
    address: Address,
    /// The session or the chat whose memory it is. A workspace's has a `folder` instead.
    party: Option<Party>,
    folder: Option<String>,
    belongs_to: Option<Party>,
    path: String,
    /// Its text with secrets masked. The list of all memories gives only the beginning.
    text: String,
    revision: String,
    most_chars: usize,
    /// How many additions by agents wait to be merged into it.
    proposals: usize,
    /// Why its file cannot be read.
    fault: Option<String>,
}

#[derive(Serialize)]
struct SessionMemories {
    session: Party,
    memories: Vec<MemoryView>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    revision: String,
    text: String,
}

/// Lists every memory that there can be. Those that have a file come first.
async fn list(
    State(api): State<Api>,
    lang: Lang,
    Query(page): Query<PageNumber>,
) -> ApiResult<Json<Paged<MemoryView>>> {
    let mut sessions: Vec<Session> = api.store.all_sessions()?.into_iter().map(|it| it.session).collect();
    sessions.retain(|session| session.kind != SessionKind::Errand);
    let mut chats = api.store.chats()?;
    chats.sort_by_key(|chat| chat.id);
    let of_chats = chats.iter().map(|chat| Address { scope: Scope::Chat, id: chat.id.0 });
    let of_sessions = |scope| sessions.iter().map(move |session| Address { scope, id: session.id.0 });
    let (files, mut seen, mut all) = (Memories(api.home.clone()), HashSet::new(), Vec::new());
    for address in of_chats.chain(of_sessions(Scope::Workspace)).chain(of_sessions(Scope::Own)) {
        let path = files.path(&api.memory_at(address)?);
        let is_missing = !path.exists();
        all.extend(seen.insert(path).then_some((is_missing, address)));
    }
    all.sort_by_key(|(is_missing, _)| *is_missing);
    let preview = |(_, address): &(bool, Address)| {
        api.editable_memory(*address, lang).map(|view| MemoryView { text: clip(&view.text, PREVIEW_CHARS), ..view })
    };
    Ok(Json(page.load(MEMORIES_IN_A_PAGE, all.len(), |shown| all[shown].iter().map(preview).collect())?))
}

/// Serves a session's own memory, its workspace's, and those of its crew's chats that it answers in.
async fn of_session(State(api): State<Api>, lang: Lang, Path(id): Path<SessionId>) -> ApiResult<Json<SessionMemories>> {
    let (session, talks) = (api.store.session(id)?, api.store.talks(id, u32::MAX)?);
    let mut chats = api.store.chats()?;
    // A message from the page is answered with the default chat's memory.
    let default = api.store.default_chat()?;
    let has_talked = |chat: ChatId| talks.iter().any(|it| it.talk.peer == Peer::Chat(chat));
    chats.retain(|chat| chat.crew == session.crew && (chat.session == id || chat.id == default || has_talked(chat.id)));
    let own = [Scope::Own, Scope::Workspace].map(|scope| Address { scope, id: id.0 });
    let all = own.into_iter().chain(chats.iter().map(|chat| Address { scope: Scope::Chat, id: chat.id.0 }));
    let memories = all.map(|address| api.editable_memory(address, lang)).collect::<Result<_>>()?;
    Ok(Json(SessionMemories { session: api.party(Peer::Session(id))?, memories }))
}

async fn read(State(api): State<Api>, lang: Lang, Path(address): Path<Address>) -> ApiResult<Json<MemoryView>> {
    Ok(Json(api.editable_memory(address, lang)?))
}

async fn save(
    State(api): State<Api>,
    caller: Caller,
    Path(address): Path<Address>,
    Json(Edit { revision, text }): Json<Edit>,
) -> ApiResult<Json<Done>> {
    api.run(&caller, EditMemory { memory: api.memory_at(address)?, revision, text }).await
}

impl ApiParts {
    fn memory_at(&self, Address { scope, id }: Address) -> Result<Memory> {
        let store = &self.store;
        Ok(match scope {
            Scope::Own => Memory::Session(store.session(SessionId(id))?.id),
            Scope::Chat => Memory::Chat(store.chat(ChatId(id))?.id),
            Scope::Workspace => {
                let session = store.session(SessionId(id))?;
                Memory::Workspace(session.crew, store.project_folder(&self.sessions.workspace(&session))?)
            }
        })
    }

    fn editable_memory(&self, address: Address, lang: Lang) -> Result<MemoryView> {
        let (files, memory) = (Memories(self.home.clone()), self.memory_at(address)?);
        let (peer, folder, crew) = match &memory {
            Memory::Session(id) => (Some(Peer::Session(*id)), None, Some(self.store.session(*id)?.crew)),
            Memory::Chat(id) => (Some(Peer::Chat(*id)), None, None),
            Memory::Workspace(crew, folder) => (None, Some(tidy_path(folder)), Some(*crew)),
        };
        let (path, read) = (tidy_path(&files.path(&memory)), files.read(&memory));
        let fault = read.as_ref().err().map(|error| lang.cannot_read(&path, &error.to_string()));
        let text = read.unwrap_or_default();
        Ok(MemoryView {
            address,
            party: peer.map(|peer| self.party(peer)).transpose()?,
            folder,
            belongs_to: crew.map(|crew| self.holder_of(crew)).transpose()?.flatten(),
            path,
            revision: files.revision(&memory, &text),
            most_chars: room_for_edit(&text),
            text: redact(&text),
            proposals: self.store.proposals(&memory)?.len(),
            fault,
        })
    }
}
