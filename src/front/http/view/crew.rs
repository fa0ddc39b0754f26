//! Serves the list of sessions with their talks, and each session's card of details.

use axum::Json;
use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};

use super::markdown::{Html, plain, verbatim};
use super::{Party, Spot, allow, may_see};
use crate::base::model::{
    Caller, Chat, Memory, OWNER_CREW, Outbound, Peer, Post, Purpose, Question, Said, Schedule, SchedulePlan, Session,
    SessionId, Subject, Time, TurnState,
};
use crate::base::paths::tidy_path;
use crate::base::redact::redact_known;
use crate::base::text::clip;
use crate::front::http::{Api, ApiParts, ApiResult};
use crate::store::{ConversationSummary, Result, TalkSummary};
use crate::work::memory::Memories;

const MOST_REMOVED: u32 = 30;
/// A card lists so many conversations at first, and so many more each time that it is asked to.
const CONVERSATIONS: u32 = 30;
const PREVIEW_CHARS: usize = 80;

/// A session as the page lists it, with its state and its talks.
#[derive(Serialize)]
pub struct SessionView {
    id: SessionId,
    name: String,
    role: String,
    parent: Option<SessionId>,
    /// The chat that it belongs to, unless it is the owner's own.
    belongs_to: Option<Party>,
    state: Presence,
    /// When its running turn began.
    since: Option<Time>,
    queued: u32,
    /// How many messages wait to be resumed or dropped.
    held: usize,
    preview: String,
    /// Its newest turn failed or was cut off.
    has_failed: bool,
    talks: Vec<TalkView>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Presence {
    Idle,
    Working,
    Waiting,
    Closed,
}

#[derive(Serialize)]
struct TalkView {
    #[serde(flatten)]
    with: Party,
    lines: usize,
    unread: usize,
    at: Time,
}

/// A session in detail, with its workspace, model, memories, conversations and schedules.
#[derive(Serialize)]
pub struct Card {
    #[serde(flatten)]
    session: SessionView,
    workspace: String,
    agent: String,
    provider: Option<String>,
    model: Option<String>,
    /// The name of the worktree that it works in.
    worktree: Option<String>,
    /// The tokens in use, and the size of the context window.
    context: Option<(u64, u64)>,
    memories: Vec<MemoryView>,
    conversations: Vec<ConversationView>,
    has_older_conversations: bool,
    schedules: Vec<ScheduleView>,
    takes_messages: bool,
}

#[derive(Serialize)]
struct MemoryView {
    scope: &'static str,
    path: String,
    html: Html,
}

#[derive(Serialize)]
struct ScheduleView {
    when: String,
    text: String,
    next_at: Option<Time>,
    is_paused: bool,
}

#[derive(Serialize)]
struct ConversationView {
    title: String,
    began_at: Time,
    is_open: bool,
    turns: usize,
    spot: Option<Spot>,
}

/// The query that says how often older conversations have been asked for.
#[derive(Deserialize)]
pub struct Depth {
    #[serde(default)]
    more: u16,
}

pub async fn overview(State(api): State<Api>, caller: Caller) -> ApiResult<Json<Vec<SessionView>>> {
    let (store, chats) = (&api.store, api.store.chats()?);
    let ids = store.recent_sessions(u32::MAX, MOST_REMOVED)?.into_iter().filter(|id| may_see(&caller, *id));
    Ok(Json(ids.map(|id| api.session_view(&caller, &store.session(id)?, &chats)).collect::<Result<_>>()?))
}

pub async fn card(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<SessionId>,
    Query(Depth { more }): Query<Depth>,
) -> ApiResult<Json<Card>> {
    allow(&api, &caller, id)?;
    let store = &api.store;
    let (session, chats) = (store.session(id)?, store.chats()?);
    let most = CONVERSATIONS * (u32::from(more) + 1);
    let (workspace, mut conversations) = (api.sessions.workspace(&session), store.conversations_of(id, most + 1)?);
    let has_older_conversations = conversations.len() > most as usize && conversations.pop().is_some();
    let current = conversations.iter().find(|it| it.is_open && it.workspace == workspace);
    let state = current.and_then(|it| it.state.as_ref());
    let model = state.and_then(|state| state.model.as_ref()).or(session.model_choice.model.as_ref());
    let mut memories = vec![
        ("own", Memory::Session(id)),
        ("workspace", Memory::Workspace(session.crew, store.project_folder(&workspace)?)),
    ];
    memories.extend(chats.iter().filter(|chat| chat.session == id).map(|chat| ("chat", Memory::Chat(chat.id))));
    Ok(Json(Card {
        workspace: tidy_path(&workspace),
        agent: api.backends.name_for(session.agent.as_deref()),
        provider: api.sessions.destination(id)?.provider,
        worktree: store.worktree_at(&workspace)?.map(|worktree| worktree.name),
        model: model.map(ToString::to_string),
        context: state.map(|state| (state.context_tokens, state.context_window)).filter(|(used, _)| *used > 0),
        memories: memories.iter().filter_map(|(scope, memory)| api.memory_view(scope, memory)).collect(),
        conversations: conversations.iter().map(|it| api.conversation_view(it)).collect::<Result<_>>()?,
        has_older_conversations,
        schedules: api.schedules(&session, &chats)?,
        takes_messages: caller.turn.is_none() && api.takes_messages(id)?,
        session: api.session_view(&caller, &session, &chats)?,
    }))
}

impl ApiParts {
    fn session_view(&self, caller: &Caller, session: &Session, chats: &[Chat]) -> Result<SessionView> {
        let (store, id) = (&self.store, session.id);
        let (running, talks) = (store.running_turn(id)?, store.talks(id, u32::MAX)?);
        let view = |it: &TalkSummary| {
            Ok(TalkView { with: self.party(it.talk.peer)?, lines: it.lines, unread: it.unread, at: it.at })
        };
        Ok(SessionView {
            id,
            name: session.name.clone(),
            role: session.description.clone(),
            parent: session.parent,
            belongs_to: chats
                .iter()
                .find(|it| it.crew == session.crew && it.crew != OWNER_CREW)
                .map(|it| self.party(Peer::Chat(it.id)))
                .transpose()?,
            state: match running.as_ref().map(|turn| turn.state) {
                Some(TurnState::Asking) => Presence::Waiting,
                Some(_) => Presence::Working,
                None if store.is_removed(id)? => Presence::Closed,
                None => Presence::Idle,
            },
            since: running.and_then(|turn| turn.started_at),
            has_failed: store
                .latest_turn(id, Time::now())?
                .is_some_and(|turn| matches!(turn.state, TurnState::Failed | TurnState::CutOff)),
            queued: store.queued_count(id)?,
            held: store.turns_in(id, TurnState::Held)?.len(),
            preview: match talks.first().map(|it| store.line(it.last)).transpose()?.map(|line| line.said) {
                Some(Said::Command(_) | Said::Reply(_)) if caller.turn.is_some() => String::new(),
                said => said.map(|said| self.preview(said)).transpose()?.unwrap_or_default(),
            },
            talks: talks.iter().map(view).collect::<Result<_>>()?,
        })
    }

    fn preview(&self, said: Said) -> Result<String> {
        let store = &self.store;
        let (text, is_markdown) = match said {
            Said::Request(turn) => (store.turn(turn)?.request.text, false),
            Said::Answer(turn) => match store.turn(turn)? {
                silent if silent.work.text().is_empty() => (silent.request.text, false),
                turn => (turn.work.text(), true),
            },
            Said::Question(question) => match store.question(question)? {
                ref asked @ Question { subject: Subject::Ask { session, .. }, .. } => {
                    (self.without_asker(asked.gist(), session)?, false)
                }
                other => (other.gist().to_owned(), false),
            },
            Said::Command(message) => {
                let files = store.attachments_of_message(message)?.into_iter().filter_map(|file| file.remote.name);
                (files.fold(store.message_text(message)?, |text, name| format!("{text} {name}")), false)
            }
            Said::Reply(delivery) => match store.delivery(delivery)?.post {
                Post { content: Outbound::Text(text), purpose, .. } => (text, purpose == Purpose::Answer),
                Post { content: Outbound::File(file), .. } => (file.name, false),
            },
        };
        let text = redact_known(&text);
        let opening = &text[..text.floor_char_boundary(PREVIEW_CHARS * 8)];
        Ok(clip(&if is_markdown { plain(opening) } else { opening.to_owned() }, PREVIEW_CHARS))
    }

    /// Returns the schedules that run in the session, and those without a session that post to a chat whose current
    /// session it is.
    fn schedules(&self, session: &Session, chats: &[Chat]) -> Result<Vec<ScheduleView>> {
        let default = self.store.default_chat()?;
        let view = |Schedule { plan, next_at, .. }| {
            let SchedulePlan { when, job, reach, is_paused, .. } = plan?;
            let of_chat =
                || chats.iter().find(|chat| chat.id == reach.chat.unwrap_or(default)).map(|chat| chat.session);
            let text = clip(&redact_known(job.text()), PREVIEW_CHARS);
            (job.session().or_else(of_chat)? == session.id).then_some(ScheduleView { when, text, next_at, is_paused })
        };
        Ok(self.store.all_schedules()?.into_iter().filter(|it| !it.is_finished()).filter_map(view).collect())
    }

    fn memory_view(&self, scope: &'static str, memory: &Memory) -> Option<MemoryView> {
        let files = Memories(self.home.clone());
        let text = files.read(memory).unwrap_or_else(|error| error.to_string());
        (!text.is_empty()).then(|| MemoryView { scope, path: tidy_path(&files.path(memory)), html: verbatim(&text) })
    }

    fn conversation_view(&self, it: &ConversationSummary) -> Result<ConversationView> {
        let spot = self.store.lines_of_turn(it.first_turn)?.first().map(Spot::from);
        let title = self.preview(Said::Request(it.first_turn))?;
        Ok(ConversationView { title, began_at: it.began_at, is_open: it.is_open, turns: it.turns, spot })
    }
}
