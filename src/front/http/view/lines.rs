//! Serves the messages of a talk (all that has passed between a session and one peer), a page at a time.

use std::cmp::Reverse;

use axum::Json;
use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};

use super::markdown::{Html, render, render_notice, verbatim};
pub use super::questions::QuestionView;
use super::{Party, allow};
use crate::base::model::{
    Attachment, CallSummary, Caller, Cause, Changes, ConversationId, Decider, Delivery, Download, FileChange, FileKind,
    Line, LineId, OWNER_CREW, Outbound, Peer, Purpose, Quoted, Request, Said, Subject, TERMINAL_CHAT, Talk, TaskId,
    TaskState, Time, Turn, TurnId, TurnState, Usage, WEB_CHAT,
};
use crate::base::redact::{redact, redact_known};
use crate::front::http::{Api, ApiParts, ApiResult};
use crate::store::Result;

const PAGE: u32 = 40;
const MOST_CALLS: u32 = 200;

/// One message as the page shows it.
#[derive(Serialize)]
pub struct LineView {
    /// Absent while the answer is being written.
    pub id: Option<LineId>,
    pub at: Time,
    pub from: Party,
    pub html: Html,
    #[serde(flatten)]
    pub more: LineDetails,
}

/// The fields that a message has by its kind.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum LineDetails {
    Request {
        #[serde(flatten)]
        turn: TurnView,
        cause: Cause,
        /// For a receipt, the state that its task had come to.
        outcome: Option<TaskState>,
        /// Its conversation took its context from another, as after a move to a worktree.
        continues: bool,
        /// What the daemon added to the prompt.
        added: String,
        quoted: Option<String>,
        files: Vec<FileView>,
    },
    Answer {
        #[serde(flatten)]
        turn: TurnView,
        started_at: Option<Time>,
        calls: Vec<CallSummary>,
        call_count: usize,
        changes: Option<ChangeCount>,
        model: Option<String>,
        usage: Usage,
        trouble: Option<String>,
        files: Vec<FileView>,
        can_retry: bool,
    },
    Question(QuestionView),
    /// A message that wecrew handled itself.
    Command {
        files: Vec<FileView>,
    },
    /// Words or a file from wecrew.
    Reply {
        files: Vec<FileView>,
        footer: Html,
    },
}

/// The turn that a message belongs to.
#[derive(Serialize)]
pub struct TurnView {
    turn: TurnId,
    state: TurnState,
    conversation: ConversationId,
    task: Option<TaskId>,
}

/// A file that was sent either way.
#[derive(Serialize)]
pub struct FileView {
    name: String,
    /// The route that serves it. It is absent if the file never came, or the viewer may not open it.
    path: Option<String>,
    is_picture: bool,
}

/// How many files a turn changed, and how many lines it added and removed.
#[derive(Serialize)]
pub struct ChangeCount {
    files: usize,
    added: usize,
    removed: usize,
}

/// The query that picks a page of messages, relative to one line. With none of its fields, it picks the newest.
#[derive(Deserialize)]
pub struct PageQuery {
    before: Option<LineId>,
    from: Option<LineId>,
    around: Option<LineId>,
}

/// A run of a talk's messages, oldest first.
#[derive(Serialize)]
pub struct Page {
    lines: Vec<LineView>,
    /// Whether there are more on that side, as far as this page looked.
    earlier: bool,
    later: bool,
}

pub async fn page(
    State(api): State<Api>,
    caller: Caller,
    Path(talk): Path<Talk>,
    Query(PageQuery { before, from, around }): Query<PageQuery>,
) -> ApiResult<Json<Page>> {
    allow(&api, &caller, talk.session)?;
    let (store, talks) = (&api.store, api.shown_together(&caller, talk)?);
    let end = from.is_none().then(|| before.or(around).unwrap_or(LineId(i64::MAX)));
    let (mut older, mut newer) = (Vec::new(), Vec::new());
    for &talk in &talks {
        older.extend(end.map(|end| store.lines_before(talk, end, PAGE + 1)).transpose()?.into_iter().flatten());
        newer.extend(
            from.or(around).map(|first| store.lines_from(talk, first, PAGE + 1)).transpose()?.into_iter().flatten(),
        );
    }
    older.sort_by_key(|line| Reverse(line.id));
    newer.sort_by_key(|line| line.id);
    let [earlier, later] =
        [&mut older, &mut newer].map(|lines| lines.drain(lines.len().min(PAGE as usize)..).count() > 0);
    // The owner's commands and their replies may be about anything, so no agent is shown them.
    let is_shown = |line: &&Line| caller.turn.is_none() || !matches!(line.said, Said::Command(_) | Said::Reply(_));
    let stored = older.iter().rev().chain(&newer).filter(is_shown);
    let mut lines = stored.map(|line| api.line(line)).collect::<Result<Vec<_>>>()?;
    for side in [Some(talk), talk.turned()].into_iter().flatten().filter(|_| !later && before.is_none()) {
        if let Some(turn) = store.running_turn(side.session)?
            && [side].iter().chain(&talks).any(|shown| store.talk_of_answer(&turn).is_ok_and(|it| it == *shown))
        {
            lines.push(api.answer(&turn, None)?);
        }
    }
    // An agent is shown only the words of a talk with another session, whose prompts and tool calls are private.
    if caller.turn.is_some() && talk.turned().is_some() {
        lines = lines.into_iter().map(LineView::only_words).collect();
    }
    Ok(Json(Page { lines, earlier, later }))
}

impl ApiParts {
    /// Returns the talks that are shown as one with this one. The owner reads all that they have said to a session, in
    /// whichever of their chats, in one run.
    pub(super) fn shown_together(&self, caller: &Caller, talk: Talk) -> Result<Vec<Talk>> {
        let own = self.store.chats()?.into_iter().filter(|chat| chat.crew == OWNER_CREW).map(|chat| chat.id);
        let own: Vec<_> = own.chain([WEB_CHAT]).map(|chat| Talk { peer: Peer::Chat(chat), ..talk }).collect();
        Ok(if caller.turn.is_none() && own.contains(&talk) { own } else { vec![talk] })
    }

    pub(super) fn line(&self, line: &Line) -> Result<LineView> {
        let (store, session) = (&self.store, Peer::Session(line.talk.session));
        let (from, html, more) = match line.said {
            Said::Request(turn) => return self.request(&store.turn(turn)?, line),
            Said::Answer(turn) => return self.answer(&store.turn(turn)?, Some(line)),
            Said::Question(id) => {
                let question = store.question(id)?;
                let html = match &question.subject {
                    Subject::Approval { .. } => Html::default(),
                    Subject::SchedulePermission { .. } | Subject::Setup { .. } => verbatim(&question.title),
                    Subject::Ask { session, .. } => render(&self.without_asker(&question.title, *session)?),
                    Subject::Plan { .. } => render(&question.title),
                    _ => render_notice(&question.title),
                };
                let asker = question.subject.waiting_session().map_or(session, Peer::Session);
                (asker, html, LineDetails::Question(self.question(question)?))
            }
            Said::Command(id) => {
                let files = store.attachments_of_message(id)?.into_iter().map(FileView::received).collect();
                (line.talk.peer, verbatim(&store.message_text(id)?), LineDetails::Command { files })
            }
            Said::Reply(id) => {
                let delivery = store.delivery(id)?;
                let html = match (&delivery.post.content, delivery.post.purpose) {
                    (Outbound::Text(text), Purpose::Answer) => render(text),
                    (Outbound::Text(text), _) => render_notice(text),
                    (Outbound::File(_), _) => Html::default(),
                };
                let (files, footer) = (Vec::from_iter(FileView::sent(&delivery)), delivery.post.footer);
                (session, html, LineDetails::Reply { files, footer: render_notice(&footer.unwrap_or_default()) })
            }
        };
        Ok(LineView { id: Some(line.id), at: line.at, from: self.party(from)?, html, more })
    }

    fn request(&self, turn: &Turn, line: &Line) -> Result<LineView> {
        let (store, Request { text, quoted, frame, .. }) = (&self.store, &turn.request);
        let from = match (turn.thread.sender, line.talk.peer) {
            (Some(session), _) => self.party(Peer::Session(session))?,
            _ if turn.cause == Cause::Terminal => self.party(Peer::Chat(TERMINAL_CHAT))?,
            (None, Peer::Chat(chat)) => self.speaker(turn.person.id, chat)?,
            (None, Peer::Hub) => {
                let notes = turn.thread.task.map(|task| store.task_notes(task)).transpose()?.unwrap_or_default();
                match notes
                    .iter()
                    .rfind(|note| note.at <= line.at && note.state == TaskState::Queued)
                    .and_then(|it| it.decider)
                {
                    Some(Decider::Person { person, chat }) => self.speaker(person, chat)?,
                    _ => self.party(Peer::Hub)?,
                }
            }
            (None, Peer::Session(_)) => self.speaker(turn.person.id, turn.reply_to)?,
        };
        let (html, outcome) = match turn.cause {
            Cause::Receipt(task) => {
                (render(text), store.task_notes(task)?.iter().rfind(|it| it.at <= line.at).map(|it| it.state))
            }
            _ if turn.thread.sender.is_some() => (render(text), None),
            _ => (verbatim(text), None),
        };
        let more = LineDetails::Request {
            turn: TurnView::of(turn),
            cause: turn.cause,
            outcome,
            continues: store.conversation(turn.conversation)?.lineage.is_some(),
            added: redact_known(format!("{frame}\n\n{}", store.notes_of(turn.id)?).trim()),
            quoted: if let Some(Quoted::Text(text)) = quoted { Some(redact_known(text)) } else { None },
            files: store.attachments_of_turn(turn.id)?.into_iter().map(FileView::received).collect(),
        };
        Ok(LineView { id: Some(line.id), at: line.at, from, html, more })
    }

    pub(super) fn answer(&self, turn: &Turn, line: Option<&Line>) -> Result<LineView> {
        let store = &self.store;
        let count = |changes: Changes| {
            let patches = || changes.files.iter().filter_map(FileChange::patch);
            let (added, removed) = (patches().map(|it| it.added).sum(), patches().map(|it| it.removed).sum());
            ChangeCount { files: changes.count(), added, removed }
        };
        let calls = store.calls_of(turn.id, MOST_CALLS)?.into_iter().rev();
        let sent =
            store.files_sent_by(turn.id)?.into_iter().map(|id| store.delivery(id)).collect::<Result<Vec<_>>>()?;
        let more = LineDetails::Answer {
            turn: TurnView::of(turn),
            started_at: turn.started_at,
            calls: calls.map(|call| CallSummary { gist: redact(&call.gist), ..call }).collect(),
            call_count: store.call_count(turn.id)?,
            changes: store.changes_of(turn.id)?.filter(|changes| changes.count() > 0).map(count),
            model: turn.work.spent.iter().rev().find_map(|spent| Some(spent.model.as_ref()?.id.clone())),
            usage: turn.work.usage(),
            trouble: turn.work.trouble.as_ref().map(|trouble| redact(trouble.words())),
            files: sent.iter().filter_map(FileView::sent).collect(),
            can_retry: turn.can_be_retried() && self.takes_messages(turn.session)? && !store.is_carried_on(turn)?,
        };
        let (at, from) = (line.map(|line| line.at).or(turn.started_at), self.party(Peer::Session(turn.session))?);
        Ok(LineView {
            id: line.map(|line| line.id),
            at: at.unwrap_or_default(),
            from,
            html: render(&turn.work.text()),
            more,
        })
    }
}

impl FileView {
    fn received(file: Attachment) -> FileView {
        let path = (file.download != Download::Failed).then(|| format!("attachments/{}", file.id));
        let is_picture = file.is_photo();
        match file.download {
            Download::Saved { path: saved, .. } => FileView {
                name: saved.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                path,
                is_picture,
            },
            _ => FileView { name: file.remote.name.unwrap_or_default(), path, is_picture: false },
        }
    }

    fn sent(delivery: &Delivery) -> Option<FileView> {
        let Outbound::File(file) = &delivery.post.content else { return None };
        let path = Some(format!("deliveries/{}/file", delivery.id));
        Some(FileView { name: file.name.clone(), path, is_picture: file.kind == FileKind::Image })
    }
}

impl TurnView {
    fn of(turn: &Turn) -> TurnView {
        let task = if let Cause::Receipt(task) = turn.cause { Some(task) } else { turn.thread.task };
        TurnView { turn: turn.id, state: turn.state, conversation: turn.conversation, task }
    }
}

impl LineView {
    /// Removes what the holder of a link may not see: the way to its files, and what the daemon added to the prompt,
    /// which has memories and uploads.
    pub fn without_additions(mut self) -> LineView {
        if let LineDetails::Request { added, .. } = &mut self.more {
            added.clear();
        }
        if let LineDetails::Request { files, .. } | LineDetails::Answer { files, .. } = &mut self.more {
            files.iter_mut().for_each(|file| file.path = None);
        }
        self
    }

    pub fn only_words(mut self) -> LineView {
        if let LineDetails::Answer { calls, call_count, changes, model, usage, .. } = &mut self.more {
            (*calls, *call_count, *changes, *model, *usage) = Default::default();
        }
        self.without_additions()
    }
}
