//! Builds the timeline of a task from its events, its turns and the questions that were asked in them.

use serde::Serialize;

use super::lines::LineView;
use super::markdown::{Html, render, verbatim};
use super::{Party, Spot};
use crate::base::model::{
    Cause, Decider, Peer, Request, Said, Task, TaskId, TaskKind, TaskProblem, TaskState, Time, Turn, TurnState,
    is_quiet,
};
use crate::base::redact::redact_known;
use crate::base::text::Lang;
use crate::front::http::ApiParts;
use crate::store::{Result, TaskNote};
use crate::work::task::frames;

/// One entry of a timeline.
#[derive(Serialize)]
pub struct Moment {
    task: TaskId,
    pub at: Time,
    #[serde(flatten)]
    kind: MomentKind,
    /// Who brought it about, where that is on record and is not the worker.
    by: Option<Actor>,
    /// Why the task has no proper result.
    problem: Option<String>,
    html: Html,
    spot: Option<Spot>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum MomentKind {
    HandOver,
    /// More words for a worker that is still at work.
    FollowUp,
    /// The answer to a worker's `NEED:`.
    Answer,
    SentBack,
    /// wecrew asks for a result that is overdue.
    Reminder,
    /// What the worker said in a turn that ended in this state.
    Report {
        ended: TurnState,
    },
    /// The giver is told that the task has come to this state.
    Receipt {
        state: TaskState,
    },
    State {
        state: TaskState,
    },
    /// News that leaves the state as it is, such as a pull worker's progress or how a merge went.
    Note,
    /// An approval or a question, with what became of it.
    Question {
        line: Box<LineView>,
    },
}

/// Who made a decision, and where.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    /// A session, the hub, or a person in a chat.
    Party(Party),
    Wecrew,
}

impl Moment {
    fn new(task: &Task, at: Time, kind: MomentKind, html: Html) -> Moment {
        Moment { task: task.id, at, kind, by: None, problem: None, html, spot: None }
    }

    pub fn is_question(&self) -> bool {
        matches!(self.kind, MomentKind::Question { .. })
    }
}

impl ApiParts {
    pub(super) fn actor(&self, decider: Decider) -> Result<Actor> {
        Ok(Actor::Party(match decider {
            Decider::Person { person, chat } => self.speaker(person, chat)?,
            Decider::Session(id) => self.party(Peer::Session(id))?,
            Decider::Hub => self.party(Peer::Hub)?,
        }))
    }

    /// Returns who gave a task, given the decider of its first event.
    pub(super) fn giver_of(&self, task: &Task, decider: Option<Decider>) -> Result<Actor> {
        match task.giver.map(|giver| Decider::Session(giver.session)).or(decider) {
            Some(giver) => self.actor(giver),
            None if task.kind == TaskKind::Hub => self.actor(Decider::Hub),
            None => Ok(Actor::Wecrew),
        }
    }

    /// Returns a task's moments. Sorted by time, they keep the order of cause and effect within a millisecond.
    pub(super) fn moments(&self, task: &Task, lang: Lang) -> Result<Vec<Moment>> {
        let notes = self.store.task_notes(task.id)?;
        let turns: Vec<_> = self.store.turns_of_task(task.id)?.into_iter().map(|(turn, ..)| turn).collect();
        let mut orders = self.orders(task, &notes)?;
        let mut said = Vec::new();
        for turn in &turns {
            self.add_request(task, turn, &mut orders)?;
            for (_, line) in self.store.questions_during(turn.id)? {
                let line = self.store.line(line)?;
                let kind = MomentKind::Question { line: Box::new(self.line(&line)?) };
                said.push(Moment {
                    spot: Some(Spot::from(&line)),
                    ..Moment::new(task, line.at, kind, Html::default())
                });
            }
            said.extend(self.report(task, turn)?);
        }
        let asked = if task.kind == TaskKind::Hub { self.titles_asked(task.id)? } else { Vec::new() };
        let outcomes = self.outcomes(task, &notes, &asked, lang)?;
        Ok(orders.into_iter().chain(said).chain(outcomes).collect())
    }

    /// Returns the titles of the questions that were asked for a task's sake. A hub task's notes repeat them.
    fn titles_asked(&self, task: TaskId) -> Result<Vec<String>> {
        let mut titles = Vec::new();
        for task in [task].into_iter().chain(self.store.descendants(task)?) {
            for (turn, ..) in self.store.turns_of_task(task)? {
                for (question, _) in self.store.questions_during(turn.id)? {
                    titles.push(redact_known(&self.store.question(question)?.title));
                }
            }
        }
        Ok(titles)
    }

    /// Returns the moments at which an attempt began: the hand-over, and each answer and send-back.
    fn orders(&self, task: &Task, notes: &[TaskNote]) -> Result<Vec<Moment>> {
        let by = Some(self.giver_of(task, notes.first().and_then(|first| first.decider))?);
        let mut orders =
            vec![Moment { by, ..Moment::new(task, task.created_at, MomentKind::HandOver, verbatim(&task.objective)) }];
        for [before, note] in notes.array_windows() {
            if note.state == TaskState::Queued && before.state != TaskState::Queued {
                let is_answer = matches!(before.problem, Some(TaskProblem::Need(_)));
                let kind = if is_answer { MomentKind::Answer } else { MomentKind::SentBack };
                let by = note.decider.map(|decider| self.actor(decider)).transpose()?;
                orders.push(Moment { by, ..Moment::new(task, note.at, kind, verbatim(&note.note)) });
            }
        }
        Ok(orders)
    }

    /// Links the order that a turn carries out to its message, or adds an order if the turn began no attempt.
    fn add_request(&self, task: &Task, turn: &Turn, orders: &mut Vec<Moment>) -> Result<()> {
        let lines = self.store.lines_of_turn(turn.id)?;
        let request = lines.iter().find(|line| matches!(line.said, Said::Request(_)));
        let Some(line) = request.filter(|_| !matches!(turn.cause, Cause::Receipt(_))) else { return Ok(()) };
        let (Request { text, frame, .. }, spot) = (&turn.request, Some(Spot::from(line)));
        let html = verbatim(text);
        let is_its_order = |order: &&mut Moment| {
            order.spot.is_none() && (matches!(order.kind, MomentKind::HandOver) || order.html == html)
        };
        let (kind, by, html) = if frames::is_sent_back(frame) {
            (MomentKind::SentBack, Some(Actor::Wecrew), verbatim(frame.trim_end_matches(frames::HOW_TO_ANSWER).trim()))
        } else if frame == frames::REMINDER {
            (MomentKind::Reminder, Some(Actor::Wecrew), Html::default())
        } else if let Some(order) = orders.iter_mut().find(is_its_order) {
            order.spot = spot;
            return Ok(());
        } else if text.is_empty() {
            return Ok(());
        } else {
            let person = Decider::Person { person: turn.person.id, chat: turn.reply_to };
            (MomentKind::FollowUp, Some(self.actor(turn.thread.sender.map_or(person, Decider::Session))?), html)
        };
        orders.push(Moment { by, spot, ..Moment::new(task, line.at, kind, html) });
        Ok(())
    }

    /// Returns what the worker said in a turn that has ended. A hand-over's receipt has its report already.
    fn report(&self, task: &Task, turn: &Turn) -> Result<Option<Moment>> {
        let (lines, text) = (self.store.lines_of_turn(turn.id)?, turn.work.text());
        let answer = lines.iter().find(|line| matches!(line.said, Said::Answer(_)));
        let is_in_receipt = task.kind == TaskKind::HandOver;
        Ok(answer.filter(|_| !is_in_receipt && !is_quiet(&text) && !text.is_empty()).map(|line| {
            let kind = MomentKind::Report { ended: turn.state };
            Moment { spot: Some(Spot::from(line)), ..Moment::new(task, line.at, kind, render(&text)) }
        }))
    }

    /// Returns how each attempt ended, the decisions on it, and the notes that say more than the titles of `asked`.
    fn outcomes(&self, task: &Task, notes: &[TaskNote], asked: &[String], lang: Lang) -> Result<Vec<Moment>> {
        let (mut receipts, mut outcomes) = (self.receipts(task)?.into_iter().peekable(), Vec::new());
        for (index, [before, note]) in notes.array_windows().enumerate() {
            let TaskNote { at, state, .. } = *note;
            if state.is_active() || state == before.state {
                let is_news = state == before.state && !note.note.is_empty() && !asked.contains(&note.note);
                // A note with a decider is the hub's answer, which its question shows.
                if is_news && note.decider.is_none() {
                    outcomes.push(Moment::new(task, at, MomentKind::Note, verbatim(&note.note)));
                }
                continue;
            }
            let is_ruling = matches!(state, TaskState::Accepted | TaskState::Cancelled);
            let by = note.decider.filter(|_| is_ruling).map(|decider| self.actor(decider)).transpose()?;
            let problem = match &note.problem {
                Some(TaskProblem::Need(_) | TaskProblem::Withdrawn) => None,
                Some(TaskProblem::Stopped) if by.is_some() => None,
                Some(problem) => Some(lang.problem(problem)),
                // An earlier release stored the problem only as the note.
                None => matches!(state, TaskState::Blocked | TaskState::Failed).then(|| note.note.clone()),
            };
            let next = notes[index + 2..].iter().find(|next| next.state != state);
            let receipt = receipts.next_if(|(sent, ..)| next.is_none_or(|next| *sent <= next.at));
            if by.is_some() || receipt.is_none() {
                let html = if state == TaskState::Accepted { verbatim(&note.note) } else { Html::default() };
                let problem = problem.clone();
                outcomes.push(Moment { by, problem, ..Moment::new(task, at, MomentKind::State { state }, html) });
            }
            if let Some((at, spot, html)) = receipt {
                let kind = MomentKind::Receipt { state };
                outcomes.push(Moment { problem, spot: Some(spot), ..Moment::new(task, at, kind, html) });
            }
        }
        Ok(outcomes)
    }

    /// Returns when each of a task's receipts was sent, where it is and what it says.
    fn receipts(&self, task: &Task) -> Result<Vec<(Time, Spot, Html)>> {
        let mut receipts = Vec::new();
        for id in self.store.receipts_of(task.id)? {
            // A step's report is a moment of its own.
            let text = if task.kind == TaskKind::HandOver { self.store.turn(id)?.request.text } else { String::new() };
            let lines = self.store.lines_of_turn(id)?;
            receipts.extend(lines.first().map(|line| (line.at, Spot::from(line), render(&text))));
        }
        Ok(receipts)
    }
}
