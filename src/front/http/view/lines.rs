//! Serves the messages of a talk (all that has passed between a session and one peer), a page at a time.

use axum::Json;
use axum::extract::{Path, Query, State};
use serde::{Deserialize, Serialize};

use super::markdown::{Html, render};
use super::{Party, allow};
use crate::base::model::{
    Approval, ApprovalId, Attachment, CallSummary, Caller, Cause, Changes, ConversationId, Download, FileChange, Line,
    LineId, Peer, Question, QuestionId, Quoted, Request, Said, Subject, Talk, TaskId, Time, Trigger, Turn, TurnId,
    TurnState, Usage,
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

/// The fields that a message has by its kind: request, answer or question.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum LineDetails {
    Request {
        #[serde(flatten)]
        turn: TurnView,
        cause: Cause,
        /// What the daemon added to the prompt.
        added: String,
        quoted: Option<String>,
        files: Vec<String>,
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
    },
    Question(QuestionView),
}

/// The turn that a message belongs to.
#[derive(Serialize)]
pub struct TurnView {
    turn: TurnId,
    state: TurnState,
    conversation: ConversationId,
    task: Option<TaskId>,
}

/// A question or approval, with the ways to answer it while it is open.
#[derive(Serialize)]
pub struct QuestionView {
    question: QuestionId,
    /// The question in short. For an approval, it is everything in the call that needs approving.
    title: String,
    /// The options. There are none once it is closed.
    options: Vec<String>,
    open: bool,
    takes_words: bool,
    several: bool,
    approval: Option<ApprovalId>,
    /// The whole call, if there is more of it than the title shows.
    call: Option<String>,
    outcome: Option<String>,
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
    let store = &api.store;
    let end = from.is_none().then(|| before.or(around).unwrap_or(LineId(i64::MAX)));
    let mut older = end.map(|end| store.lines_before(talk, end, PAGE + 1)).transpose()?.unwrap_or_default();
    let mut newer =
        from.or(around).map(|first| store.lines_from(talk, first, PAGE + 1)).transpose()?.unwrap_or_default();
    let [earlier, later] = [&mut older, &mut newer].map(|lines| lines.len() > PAGE as usize && lines.pop().is_some());
    let mut lines = older.iter().rev().chain(&newer).map(|line| api.line(line)).collect::<Result<Vec<_>>>()?;
    for side in [Some(talk), talk.turned()].into_iter().flatten().filter(|_| !later && before.is_none()) {
        if let Some(turn) = store.running_turn(side.session)?
            && store.talk_of_answer(&turn)? == side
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
    pub(super) fn line(&self, line: &Line) -> Result<LineView> {
        let store = &self.store;
        match line.said {
            Said::Request(turn) => self.request(&store.turn(turn)?, line),
            Said::Answer(turn) => self.answer(&store.turn(turn)?, Some(line)),
            Said::Question(id) => {
                let question = store.question(id)?;
                let html = if let Subject::Approval { .. } = question.subject { "" } else { &question.title };
                let (from, html) = (self.party(Peer::Session(line.talk.session))?, render(html));
                Ok(LineView {
                    id: Some(line.id),
                    at: line.at,
                    from,
                    html,
                    more: LineDetails::Question(self.question(question)?),
                })
            }
        }
    }

    fn request(&self, turn: &Turn, line: &Line) -> Result<LineView> {
        let (store, Request { text, quoted, frame, .. }) = (&self.store, &turn.request);
        let mut from = self.party(turn.thread.sender.map_or(Peer::Chat(turn.reply_to), Peer::Session))?;
        if let Some(speaker) = store.speaker_in_group(turn)?.filter(|_| turn.thread.sender.is_none()) {
            from.name = speaker;
        }
        if turn.cause == Cause::Task && turn.thread.sender.is_none() && store.hub_task_of(turn)?.is_some() {
            from.name = "hub".into();
        }
        let name = |file: Attachment| match file.download {
            Download::Saved { path, .. } => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            _ => file.remote.name.unwrap_or_default(),
        };
        let more = LineDetails::Request {
            turn: TurnView::of(turn),
            cause: turn.cause,
            added: redact_known(format!("{frame}\n\n{}", store.notes_of(turn.id)?).trim()),
            quoted: if let Some(Quoted::Text(text)) = quoted { Some(redact_known(text)) } else { None },
            files: store.attachments_of_turn(turn.id)?.into_iter().map(name).collect(),
        };
        Ok(LineView { id: Some(line.id), at: line.at, from, html: render(text), more })
    }

    pub(super) fn answer(&self, turn: &Turn, line: Option<&Line>) -> Result<LineView> {
        let store = &self.store;
        let count = |changes: Changes| {
            let patches = || changes.files.iter().filter_map(FileChange::patch);
            let (added, removed) = (patches().map(|it| it.added).sum(), patches().map(|it| it.removed).sum());
            ChangeCount { files: changes.count(), added, removed }
        };
        let calls = store.calls_of(turn.id, MOST_CALLS)?.into_iter().rev();
        let more = LineDetails::Answer {
            turn: TurnView::of(turn),
            started_at: turn.started_at,
            calls: calls.map(|call| CallSummary { gist: redact(&call.gist), ..call }).collect(),
            call_count: store.call_count(turn.id)?,
            changes: store.changes_of(turn.id)?.filter(|changes| changes.count() > 0).map(count),
            model: turn.work.spent.iter().rev().find_map(|spent| Some(spent.model.as_ref()?.id.clone())),
            usage: turn.work.usage(),
            trouble: turn.work.trouble.as_ref().map(|trouble| redact(trouble.words())),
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

    pub(super) fn question(&self, question: Question) -> Result<QuestionView> {
        let open = self.store.is_question_open(question.id)?;
        let id = if let Subject::Approval { approval, .. } = question.subject { Some(approval) } else { None };
        let approval = id.map(|id| self.store.approval(id)).transpose()?;
        let (title, call) =
            approval.as_ref().map_or_else(|| (redact_known(question.gist()), None), |it| self.asked_about(it));
        Ok(QuestionView {
            question: question.id,
            open,
            takes_words: question.takes_words(),
            several: matches!(question.subject, Subject::Ask { several: true, .. }),
            title,
            options: if open { question.options } else { Vec::new() },
            approval: id,
            call,
            outcome: approval.filter(|_| !open).map(|it| self.approvals.outcome(&it)).transpose()?,
        })
    }

    /// Returns an approval's title, and the whole call if the title does not show all of it.
    pub(super) fn asked_about(&self, Approval { call, triggers, .. }: &Approval) -> (String, Option<String>) {
        let lang = self.lang;
        match &triggers[..] {
            [] => (lang.call(call), None),
            _ => (lang.triggers(call, triggers), (!Trigger::cover(triggers, call)).then(|| lang.call(call))),
        }
    }
}

impl TurnView {
    fn of(turn: &Turn) -> TurnView {
        let task = if let Cause::Receipt(task) = turn.cause { Some(task) } else { turn.thread.task };
        TurnView { turn: turn.id, state: turn.state, conversation: turn.conversation, task }
    }
}

impl LineView {
    /// Removes what the daemon added to the prompt. That has memories and uploads, which the holder of a link may not
    /// see.
    pub fn without_additions(mut self) -> LineView {
        if let LineDetails::Request { added, .. } = &mut self.more {
            added.clear();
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
