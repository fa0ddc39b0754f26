//! Serves a turn, a tool call or an approval in full, for the page and for read-only links.

use axum::extract::{Path, Query, State};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::changed_files::ChangedFiles;
use super::lines::{LineView, QuestionView};
use super::paging::PageNumber;
use super::{Party, Spot, allow};
use crate::base::model::{
    ApprovalId, CallId, CallSummary, Caller, ChatId, ConversationId, Decision, Evidence, FileChange, Patch, Peer,
    SessionId, Shown, Time, TokenKind, ToolEffect, ToolUse, TurnId, TurnState,
};
use crate::base::redact::{redact, redact_known};
use crate::base::text::Lang;
use crate::front::http::{Api, ApiError, ApiParts, ApiResult};
use crate::store::{FileFilter, Result};
use crate::workspace::changes::patch_between;

const MOST_SHARED_LINES: u32 = 500;
/// The argument names that the agents' editing tools use for the old and the new text.
const EDITS: [(&str, &str); 3] = [("old_string", "new_string"), ("old_text", "new_text"), ("oldText", "newText")];

/// The messages of one turn, with the files that it changed, or those of a shared conversation.
#[derive(Serialize)]
pub struct Transcript {
    session: Party,
    lines: Vec<LineView>,
    /// Earlier lines are left out.
    is_cut: bool,
    changes: Option<ChangedFiles>,
    spot: Option<Spot>,
}

/// A tool call in full, with its arguments, output, changed files and approval.
#[derive(Serialize)]
pub struct CallView {
    session: Party,
    /// It is absent for a shell command that the owner typed.
    turn: Option<TurnId>,
    /// The agent's id for the call.
    #[serde(skip)]
    key: String,
    name: String,
    /// Each argument's name and text.
    input: Vec<(String, String)>,
    /// The edit that the input describes.
    edit: Option<Patch>,
    /// What its turn changed in the files that it may have touched.
    changes: Vec<FileChange>,
    /// Its turn changed too many files to look through here.
    has_more_changes: bool,
    run: Option<CallSummary>,
    output: Option<String>,
    approval: Option<ApprovalView>,
    spot: Option<Spot>,
}

#[derive(Serialize)]
struct ApprovalView {
    asked_at: Time,
    what: String,
    call: Option<String>,
    outcome: String,
    decided_by: Option<Party>,
    allowed: Option<bool>,
    question: Option<QuestionView>,
}

/// What a read-only link shows.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shared {
    Transcript(Box<Transcript>),
    Call(Box<CallView>),
}

/// The query of a read-only link, which may pick one tool call of the shared turn.
#[derive(Deserialize)]
pub struct SharedQuery {
    call: Option<CallId>,
}

pub async fn turn(
    State(api): State<Api>,
    caller: Caller,
    Path(id): Path<TurnId>,
    Query(number): Query<PageNumber>,
) -> ApiResult<Json<Transcript>> {
    allow(&api, &caller, api.store.turn(id)?.session)?;
    let changes = api.changed_files(FileFilter { turns: vec![id], only_named: false }, number).await?;
    Ok(Json(Transcript { changes: Some(changes), ..api.turn_in_full(id)? }))
}

pub async fn call(State(api): State<Api>, caller: Caller, Path(id): Path<CallId>) -> ApiResult<Json<CallView>> {
    allow(&api, &caller, api.store.turn(api.store.call(id)?.0.turn)?.session)?;
    Ok(Json(api.call_in_full(id)?))
}

pub async fn approval(State(api): State<Api>, caller: Caller, Path(id): Path<ApprovalId>) -> ApiResult<Json<CallView>> {
    allow(&api, &caller, api.store.approval(id)?.session)?;
    Ok(Json(api.approval_in_full(id)?))
}

/// Serves what a read-only link shares. It is the only route that a link's token opens.
pub async fn shared(
    State(api): State<Api>,
    Extension(pass): Extension<TokenKind>,
    Query(SharedQuery { call }): Query<SharedQuery>,
    Query(number): Query<PageNumber>,
    lang: Lang,
) -> ApiResult<Json<Shared>> {
    let beyond = || ApiError::forbidden(lang.beyond_this_token());
    let TokenKind::Shared(shown) = pass else { return Err(beyond()) };
    let transcript = |whole: Transcript, less: fn(LineView) -> LineView| {
        Shared::Transcript(Box::new(Transcript { lines: whole.lines.into_iter().map(less).collect(), ..whole }))
    };
    Ok(Json(match (shown, call) {
        (Shown::Conversation(id, until, chat), None) => {
            transcript(api.conversation_until(id, until, chat)?, LineView::only_words)
        }
        (Shown::Turn(id), None) => {
            let changes = api.changed_files(FileFilter { turns: vec![id], only_named: true }, number).await?;
            transcript(Transcript { changes: Some(changes), ..api.turn_in_full(id)? }, LineView::without_additions)
        }
        (Shown::Turn(id), Some(call)) if api.store.call(call)?.0.turn == id => {
            Shared::Call(Box::new(api.call_in_full(call)?.for_link()))
        }
        (Shown::Approval(id), None) => Shared::Call(Box::new(api.approval_in_full(id)?.for_link())),
        _ => return Err(beyond()),
    }))
}

impl ApiParts {
    fn turn_in_full(&self, id: TurnId) -> Result<Transcript> {
        let store = &self.store;
        let (turn, stored) = (store.turn(id)?, store.lines_of_turn(id)?);
        let mut lines = stored.iter().map(|line| self.line(line)).collect::<Result<Vec<_>>>()?;
        if matches!(turn.state, TurnState::Running | TurnState::Asking) {
            lines.push(self.answer(&turn, None)?);
        }
        let (session, spot) = (self.party(Peer::Session(turn.session))?, stored.last().map(Spot::from));
        Ok(Transcript { session, lines, is_cut: false, changes: None, spot })
    }

    fn conversation_until(&self, id: ConversationId, until: Time, chat: Option<ChatId>) -> Result<Transcript> {
        let store = &self.store;
        let stored = match chat.map_or_else(|| store.only_chat_of(id, until), |chat| Ok(Some(chat)))? {
            Some(chat) => store.lines_said_in(id, chat, until, MOST_SHARED_LINES)?,
            None => Vec::new(),
        };
        Ok(Transcript {
            session: self.party(Peer::Session(store.conversation(id)?.session))?,
            lines: stored.iter().rev().map(|line| self.line(line)).collect::<Result<_>>()?,
            is_cut: stored.len() == MOST_SHARED_LINES as usize,
            changes: None,
            spot: None,
        })
    }

    fn call_in_full(&self, id: CallId) -> Result<CallView> {
        let (run, call, output) = self.store.call(id)?;
        let view = self.call_view(
            self.store.turn(run.turn)?.session,
            Some(run.turn),
            &call,
            self.store.approval_of_call(run.turn, &call.id)?,
        )?;
        let run = CallSummary { gist: redact(&run.gist), ..run };
        Ok(CallView { run: Some(run), output: output.as_deref().map(redact), ..view })
    }

    fn approval_in_full(&self, id: ApprovalId) -> Result<CallView> {
        let (turn, run) = self.store.call_of_approval(id)?;
        let approval = self.store.approval(id)?;
        let view = self.call_view(approval.session, turn, &approval.call, Some(id))?;
        let (run, output) =
            run.map(|run| self.call_in_full(run)).transpose()?.map(|it| (it.run, it.output)).unwrap_or_default();
        Ok(CallView { run, output, ..view })
    }

    fn call_view(
        &self,
        session: SessionId,
        turn: Option<TurnId>,
        call: &ToolUse,
        approval: Option<ApprovalId>,
    ) -> Result<CallView> {
        let store = &self.store;
        let of_turn = turn.map_or(Ok(None), |turn| store.changes_of(turn))?;
        let (mut changes, unlisted) = of_turn.map(|changes| (changes.files, changes.unlisted)).unwrap_or_default();
        changes.retain(|file| match &file.evidence {
            Evidence::Call(key) => *key == call.id,
            _ => call.effects.iter().any(|effect| may_touch(effect, &file.path)),
        });
        let text = |name| call.input.get(name)?.as_str().map(redact_known);
        Ok(CallView {
            session: self.party(Peer::Session(session))?,
            turn,
            key: call.id.clone(),
            name: call.name.clone(),
            input: arguments(&call.input),
            edit: EDITS.iter().find_map(|(old, new)| Some(patch_between(&text(old)?, &text(new)?))),
            changes,
            has_more_changes: unlisted > 0,
            run: None,
            output: None,
            approval: approval.map(|id| self.approval_view(id)).transpose()?,
            spot: turn.map_or(Ok(Vec::new()), |turn| store.lines_of_turn(turn))?.last().map(Spot::from),
        })
    }

    fn approval_view(&self, id: ApprovalId) -> Result<ApprovalView> {
        let approval = self.store.approval(id)?;
        let (what, call) = self.asked_about(&approval);
        let question = self.store.open_question_of(id)?;
        Ok(ApprovalView {
            asked_at: approval.asked_at,
            what,
            call,
            outcome: self.approvals.decision(&approval),
            decided_by: approval.decided_by.map(|(person, chat)| self.speaker(person.id, chat)).transpose()?,
            allowed: approval.decision.as_ref().map(Decision::allows),
            question: question.map(|question| self.question(question)).transpose()?,
        })
    }
}

impl CallView {
    /// Keeps, for whoever has a link, only the files that this call alone has changed.
    fn for_link(mut self) -> CallView {
        self.changes.retain(|file| matches!(&file.evidence, Evidence::Call(key) if *key == self.key));
        self
    }
}

fn may_touch(effect: &ToolEffect, file: &str) -> bool {
    match effect {
        ToolEffect::Write(path) | ToolEffect::Delete(path) => path.ends_with(file),
        ToolEffect::Read(_) | ToolEffect::Fetch(_) => false,
        _ => true,
    }
}

fn arguments(input: &Value) -> Vec<(String, String)> {
    let text = |value: &Value| redact(&value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned));
    match input {
        Value::Null => Vec::new(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.clone(), text(value))).collect(),
        other => vec![(String::new(), text(other))],
    }
}
