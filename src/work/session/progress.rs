//! Reports how far a session has got, for `/status` and for the signs of life of a long turn. It calls no model.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::{SessionParts, Sessions, Signal};
use crate::agent::{TodoItem, TodoStage};
use crate::base::model::{
    Audience, Caller, Changes, Post, Purpose, Retry, SessionId, Task, TaskState, Time, Turn, TurnId, TurnState,
};
use crate::base::redact::redact;
use crate::base::text::{Lang, clip, excerpt, inline_code};
use crate::store::Result;
use crate::work::task::is_under_way;
use crate::workspace::changes::render;

/// How long a report waits for the runner, and then for the look at the files. What comes later is left out.
const PATIENCE: Duration = Duration::from_secs(2);
const MOST_TODOS: usize = 6;
const MOST_CALLS: usize = 3;
const MOST_HELPERS: usize = 8;
const LINE_CHARS: usize = 100;

/// What only a session's runner knows of its running turn.
pub struct Glimpse {
    pub turn: TurnId,
    pub todos: Vec<TodoItem>,
    /// The message that is being written, or else the last one.
    pub remark: String,
    /// The latest of the model calls that keep failing, while they do.
    pub retrying: Option<Retry>,
    pub changes: BoxFuture<'static, Option<Changes>>,
}

impl Sessions {
    /// Whether the session, or a helper of it, has work under way. Work that its provider has interrupted counts.
    pub fn is_at_work(&self, session: SessionId) -> Result<bool> {
        let store = &self.parts.store;
        Ok(store.running_turn(session)?.is_some()
            || store.queued_count(session)? > 0
            || !store.interruptions_of(session)?.is_empty()
            || store.open_tasks_given_by(session)?.iter().any(is_under_way))
    }

    /// Returns the lines about the session's running turn and its helpers. Work that was asked for where the caller
    /// cannot see is left out.
    pub async fn progress(self: &Arc<Self>, caller: &Caller) -> Result<Vec<String>> {
        let (parts, mut lines) = (&self.parts, Vec::new());
        if let Some(turn) = parts.store.running_turn(caller.session)?
            && caller.sees(parts.store.chat(turn.reply_to)?.crew)
        {
            let glimpse = self.glimpse(&turn).await;
            lines.extend(step_lines(parts, caller, &turn)?);
            if let Some(glimpse) = glimpse {
                lines.extend(glimpse.lines(parts.config.get().language).await);
            }
        }
        lines.extend(helper_lines(parts, caller)?);
        Ok(lines)
    }

    /// Asks a turn's runner how far the turn has got. Returns `None` if it has ended, or the runner is too busy to say.
    pub async fn glimpse(self: &Arc<Self>, turn: &Turn) -> Option<Glimpse> {
        let (sender, glimpse) = oneshot::channel();
        self.signal(turn.session, Signal::Glimpse(sender));
        timeout(PATIENCE, glimpse).await.ok()?.ok().filter(|glimpse| glimpse.turn == turn.id)
    }

    /// Returns the running turns of other sessions that will answer in the caller's chat.
    pub fn others_at_work(&self, caller: &Caller) -> Result<Vec<Turn>> {
        let of_chat = |state| self.parts.store.turns_for(caller.chat.id, state);
        let mut turns = [of_chat(TurnState::Running)?, of_chat(TurnState::Asking)?].concat();
        turns.retain(|turn| turn.session != caller.session && turn.thread.audience == Audience::Chat);
        turns.truncate(MOST_HELPERS);
        Ok(turns)
    }

    /// Returns the lines about what the session's provider has left open, and about the chat's other sessions at work.
    pub fn other_business(&self, caller: &Caller) -> Result<Vec<String>> {
        let (parts, lang, mut lines) = (&self.parts, self.parts.config.get().language, Vec::new());
        if let Some(offer) = self.remedies_offered(caller)? {
            lines.push(lang.question_line(&offer.code, &parts.questions.in_short(&offer)?));
        }
        for turn in self.others_at_work(caller)? {
            lines.push(lang.other_is_busy(&parts.store.session(turn.session)?.name, &excerpt(&turn.request.text)));
            lines.push(format!("  {}", step_lines(parts, caller, &turn)?.swap_remove(0)));
        }
        Ok(lines)
    }

    /// Tells a turn's chat that the turn still runs, and how far it has got.
    pub(super) async fn give_sign_of_life(self: Arc<Self>, turn: Turn) -> Result<()> {
        let (SessionParts { store, send_queue, .. }, lang) = (&self.parts, self.parts.config.get().language);
        let caller = Caller { session: turn.session, ..Caller::speaking(turn.person, store.chat(turn.reply_to)?) };
        let progress = self.progress(&caller).await?;
        if store.running_turn(turn.session)?.is_none_or(|running| running.id != turn.id) {
            return Ok(());
        }
        let (name, so_far) =
            (store.session(turn.session)?.name, Time::now().since(turn.started_at.unwrap_or_default()));
        // A bare `/stop` goes to whichever session the chat is in by the time that it is typed.
        let stop = if caller.chat.session == turn.session { "/stop".to_owned() } else { format!(".{name} /stop") };
        let lines = [vec![lang.still_working(&name, &lang.span(so_far))], progress, vec![lang.how_to_stop(&stop)]];
        send_queue.post(turn.reply_to, &Post::text(Purpose::Progress, lines.concat().join("\n"))).map(drop)
    }
}

impl Glimpse {
    async fn lines(self, lang: Lang) -> Vec<String> {
        let Glimpse { todos, remark, retrying, changes, .. } = self;
        let mut lines = Vec::from_iter(retrying.map(|retry| lang.retry_line(&retry)));
        lines.extend(todo_lines(&todos, lang));
        lines.extend((!remark.trim().is_empty()).then(|| lang.last_remark(&clip(&redact(&remark), 2 * LINE_CHARS))));
        let changes = timeout(PATIENCE, changes).await.ok().flatten().filter(|changes| changes.count() > 0);
        lines.extend(changes.map(|changes| render::so_far(&changes, lang)));
        lines
    }
}

/// Returns what the turn waits for, or else the calls that it is running, or else its last call.
fn step_lines(parts: &SessionParts, caller: &Caller, turn: &Turn) -> Result<Vec<String>> {
    let (store, lang) = (&parts.store, parts.config.get().language);
    let (asked, here) = (store.questions_of(turn.session)?, store.open_questions(caller.chat.id)?);
    if !asked.is_empty() {
        let line = |question| match here.contains(question) {
            true => Ok(lang.question_line(&question.code, &parts.questions.in_short(question)?)),
            false => Ok(lang.waits_in_another_chat()),
        };
        return asked.iter().take(MOST_CALLS).map(line).collect();
    }
    let (calls, count) = (store.calls_of(turn.id, 50)?, store.call_count(turn.id)?);
    let shown = |name: &str, gist: &str| format!("{name} {}", inline_code(&clip(gist, LINE_CHARS)));
    let running = calls.iter().filter(|call| call.ended_at.is_none()).take(MOST_CALLS);
    let lines: Vec<_> = running
        .map(|call| lang.running_call(&shown(&call.name, &call.gist), &lang.span(Time::now().since(call.started_at))))
        .collect();
    Ok(match calls.first() {
        _ if !lines.is_empty() => lines,
        Some(last) => vec![lang.thinking_after(count, &shown(&last.name, &last.gist))],
        None => vec![lang.waiting_for_model()],
    })
}

/// Returns the count of finished items, and the items from the last finished one on.
fn todo_lines(todos: &[TodoItem], lang: Lang) -> Vec<String> {
    let done = todos.iter().filter(|item| item.stage == TodoStage::Done).count();
    let next = todos.iter().position(|item| item.stage != TodoStage::Done).unwrap_or(todos.len());
    let first = next.saturating_sub(1).min(todos.len().saturating_sub(MOST_TODOS));
    let line = |TodoItem { text, stage }: &TodoItem| {
        let mark = match stage {
            TodoStage::Done => "✓",
            TodoStage::InProgress => "▶",
            TodoStage::Open | TodoStage::Dropped => "○",
        };
        format!("{mark} {}", clip(&redact(text), LINE_CHARS))
    };
    let heading = (!todos.is_empty()).then(|| lang.todo_heading(done, todos.len()));
    let more = todos.len().checked_sub(first + MOST_TODOS + 1).map(|more| lang.and_more(more + 1));
    heading.into_iter().chain(todos.iter().skip(first).take(MOST_TODOS).map(line)).chain(more).collect()
}

/// Returns a line or two for each task that the session has handed out, and that those have handed on.
fn helper_lines(parts: &SessionParts, caller: &Caller) -> Result<Vec<String>> {
    let (store, lang) = (&parts.store, parts.config.get().language);
    let (mut givers, mut seen, mut tasks) = (vec![caller.session], HashSet::from([caller.session]), Vec::new());
    while let Some(giver) = givers.pop() {
        for task in store.open_tasks_given_by(giver)?.into_iter().filter(is_under_way) {
            if caller.sees(store.chat(task.chat)?.crew) {
                givers.extend(seen.insert(task.worker).then_some(task.worker));
                tasks.push(task);
            }
        }
    }
    let mut lines = Vec::new();
    for task in tasks.iter().take(MOST_HELPERS) {
        lines.push(lang.helper_has(&store.session(task.worker)?.name, &excerpt(task.opening())));
        lines.push(format!("  {}", helper_step(parts, caller, task)?));
    }
    lines.extend((tasks.len() > MOST_HELPERS).then(|| lang.and_more(tasks.len() - MOST_HELPERS)));
    Ok(lines)
}

fn helper_step(parts: &SessionParts, caller: &Caller, task: &Task) -> Result<String> {
    let lang = parts.config.get().language;
    Ok(match parts.store.running_turn(task.worker)?.filter(|turn| turn.thread.task == Some(task.id)) {
        Some(turn) => step_lines(parts, caller, &turn)?.swap_remove(0),
        None if task.state == TaskState::Blocked => lang.helper_asks(),
        None if parts.store.open_children(task.id)?.iter().any(is_under_way) => lang.peer_waits_for_peers(),
        None => lang.helper_is_queued(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_shown_from_where_the_work_is() {
        let stage =
            |at| [TodoStage::Done, TodoStage::InProgress, TodoStage::Open][usize::from(at > 3) + usize::from(at > 4)];
        let todos: Vec<_> = (1..=12).map(|at| TodoItem { text: at.to_string(), stage: stage(at) }).collect();
        assert_eq!(todo_lines(&todos, Lang::En).join("|"), "To do, 3 of 12 done:|✓ 3|▶ 4|○ 5|○ 6|○ 7|○ 8|…and 4 more");
        assert_eq!(todo_lines(&todos[..4], Lang::En).len(), 5);
        assert!(todo_lines(&[], Lang::En).is_empty());
    }
}
