//! Serves the list of tickets and tasks, and the timeline of each.

use axum::extract::{Path, State};
use axum::routing::get;
use axum::{Json, Router};
use serde::Serialize;

use super::markdown::{Html, plain, render};
use super::{Party, Spot, allow};
use crate::base::model::{Caller, Cause, Peer, Said, Task, TaskId, TaskKind, TaskState, TicketId, Time};
use crate::base::redact::redact_known;
use crate::base::text::clip;
use crate::front::http::{Api, ApiParts, ApiResult};
use crate::store::{Result, TaskNote};

const MOST_LISTED: u32 = 50;
const TITLE_CHARS: usize = 120;

pub fn for_owner() -> Router<Api> {
    Router::new().route("/tasks", get(list))
}

pub fn for_agents() -> Router<Api> {
    Router::new().route("/tasks/{task}", get(task)).route("/tickets/{ticket}", get(ticket))
}

/// The recent tickets, and the recent tasks that belong to no ticket.
#[derive(Serialize)]
pub struct Work {
    tickets: Vec<TicketView>,
    tasks: Vec<TaskView>,
}

#[derive(Serialize)]
struct TicketView {
    id: TicketId,
    title: String,
    opener: Party,
    opened_at: Time,
    closed_at: Option<Time>,
    conclusion: Html,
    members: Vec<TaskView>,
}

#[derive(Serialize)]
struct TaskView {
    id: TaskId,
    /// The `taskId` by which the hub knows it.
    hub_id: Option<String>,
    title: String,
    /// The session that gave it. It is absent when a program or a person did.
    giver: Option<Party>,
    worker: Party,
    ticket: Option<TicketId>,
    state: TaskState,
    changed_at: Time,
}

#[derive(Serialize)]
struct Moment {
    task: TaskId,
    at: Time,
    #[serde(flatten)]
    kind: MomentKind,
    html: Html,
    spot: Option<Spot>,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum MomentKind {
    HandOver,
    /// More words for the worker: an answer, a reminder or feedback.
    FollowUp,
    /// The worker's answer, for a task whose result goes to no session as a receipt.
    Report,
    Receipt,
    State {
        state: TaskState,
    },
}

/// A ticket, with one timeline of all its tasks.
#[derive(Serialize)]
pub struct TicketPage {
    ticket: TicketView,
    moments: Vec<Moment>,
}

/// A task with its timeline.
#[derive(Serialize)]
pub struct TaskPage {
    task: TaskView,
    moments: Vec<Moment>,
}

pub async fn list(State(api): State<Api>) -> ApiResult<Json<Work>> {
    let store = &api.store;
    let tickets = store.recent_tickets(MOST_LISTED)?.into_iter().map(|id| api.ticket_view(id));
    let tasks = store.recent_tasks(MOST_LISTED)?.into_iter().map(|id| api.task_view(&store.task(id)?));
    Ok(Json(Work { tickets: tickets.collect::<Result<_>>()?, tasks: tasks.collect::<Result<_>>()? }))
}

pub async fn ticket(State(api): State<Api>, caller: Caller, Path(id): Path<TicketId>) -> ApiResult<Json<TicketPage>> {
    allow(&api, &caller, api.store.ticket(id)?.opener.session)?;
    Ok(Json(TicketPage { ticket: api.ticket_view(id)?, moments: api.timeline(&api.store.tasks_of_ticket(id)?)? }))
}

pub async fn task(State(api): State<Api>, caller: Caller, Path(id): Path<TaskId>) -> ApiResult<Json<TaskPage>> {
    let task = api.store.task(id)?;
    allow(&api, &caller, task.worker)?;
    Ok(Json(TaskPage { task: api.task_view(&task)?, moments: api.timeline(&[task])? }))
}

impl ApiParts {
    fn ticket_view(&self, id: TicketId) -> Result<TicketView> {
        let (ticket, tasks) = (self.store.ticket(id)?, self.store.tasks_of_ticket(id)?);
        let (conclusion, closed_at) = ticket.conclusion.unzip();
        Ok(TicketView {
            id,
            title: redact_known(&ticket.title),
            opener: self.party(Peer::Session(ticket.opener.session))?,
            opened_at: ticket.opened_at,
            closed_at,
            conclusion: render(&conclusion.unwrap_or_default()),
            members: tasks.iter().map(|task| self.task_view(task)).collect::<Result<_>>()?,
        })
    }

    fn task_view(&self, task: &Task) -> Result<TaskView> {
        Ok(TaskView {
            id: task.id,
            hub_id: self.store.hub_task(task.id)?.map(|hub_task| hub_task.key),
            title: clip(&plain(&redact_known(&task.objective)), TITLE_CHARS),
            giver: task.giver.map(|giver| self.party(Peer::Session(giver.session))).transpose()?,
            worker: self.party(Peer::Session(task.worker))?,
            ticket: task.ticket,
            state: task.state,
            changed_at: task.changed_at,
        })
    }

    fn timeline(&self, tasks: &[Task]) -> Result<Vec<Moment>> {
        let mut moments = tasks
            .iter()
            .map(|task| self.moments(task))
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten()
            .collect::<Vec<_>>();
        moments.sort_by_key(|moment| moment.at);
        Ok(moments)
    }

    fn moments(&self, task: &Task) -> Result<Vec<Moment>> {
        let store = &self.store;
        let moment = |at, kind, text: &str, spot| Moment { task: task.id, at, kind, html: render(text), spot };
        let mut moments = vec![moment(task.created_at, MomentKind::HandOver, &task.objective, None)];
        for id in store.turns_about(task.id)? {
            let turn = store.turn(id)?;
            let is_receipt = matches!(turn.cause, Cause::Receipt(_));
            for line in store.lines_of_turn(id)? {
                let (kind, text) = match line.said {
                    Said::Request(_) if is_receipt => (MomentKind::Receipt, turn.request.text.clone()),
                    Said::Request(_) if moments[0].spot.is_none() => {
                        moments[0].spot = Some(Spot::from(&line));
                        continue;
                    }
                    Said::Request(_) if !turn.request.text.is_empty() => {
                        (MomentKind::FollowUp, turn.request.text.clone())
                    }
                    Said::Answer(_) if !is_receipt && task.kind != TaskKind::HandOver => {
                        (MomentKind::Report, turn.work.text())
                    }
                    _ => continue,
                };
                moments.push(moment(line.at, kind, &text, Some(Spot::from(&line))));
            }
        }
        // Adds the changes of state. The turns already show routine ones, and often a note's words, so those are left
        // out.
        for TaskNote { at, state, note } in store.task_notes(task.id)? {
            let mut news = moment(at, MomentKind::State { state }, &note, None);
            if moments.iter().any(|told| told.html == news.html) {
                news.html = Html::default();
            }
            let is_routine = matches!(state, TaskState::Queued | TaskState::Working) && news.html == Html::default();
            moments.extend((!is_routine && state != TaskState::Returned).then_some(news));
        }
        Ok(moments)
    }
}
