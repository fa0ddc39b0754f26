//! Serves the list of tickets and tasks, and the page of each: its progress, what it waits for, and its timeline.

use std::path::PathBuf;

use axum::extract::{Path, Query, State};
use axum::routing::get;
use axum::{Json, Router};
use futures_util::future::try_join_all;
use serde::Serialize;

use super::changed_files::ChangedFiles;
use super::lines::LineView;
use super::markdown::{Html, render};
use super::paging::{PageNumber, Paged};
use super::timeline::{Actor, Moment};
use super::{Party, allow};
use crate::agent::TodoItem;
use crate::base::model::{
    Artifact, ArtifactKind, Caller, Peer, Subject, Task, TaskId, TaskKind, TaskProblem, TaskState, TicketId, Time,
    Usage,
};
use crate::base::redact::{redact_known, redact_unfinished};
use crate::base::text::{Lang, clip};
use crate::front::http::{Api, ApiParts, ApiResult};
use crate::store::{FileFilter, ListPart, Listed, Result};
use crate::work::task::is_asking;

const PAGE_SIZE: usize = 50;
const TITLE_CHARS: usize = 120;

pub fn for_owner() -> Router<Api> {
    Router::new().route("/tasks", get(list)).route("/tasks/{task}/changes", get(changes))
}

pub fn for_agents() -> Router<Api> {
    Router::new().route("/tasks/{task}", get(task)).route("/tickets/{ticket}", get(ticket))
}

/// A ticket, or a task that belongs to none, as the list shows it.
#[derive(Serialize)]
struct Entry {
    part: ListPart,
    #[serde(flatten)]
    work: Work,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Work {
    Task(TaskView),
    Ticket(TicketView),
}

#[derive(Serialize)]
struct TicketView {
    id: TicketId,
    title: String,
    opener: Party,
    opened_at: Time,
    closed_at: Option<Time>,
    /// The person who closed it, if one did.
    closer: Option<Actor>,
    conclusion: Html,
    members: Vec<TaskView>,
}

#[derive(Serialize)]
struct TaskView {
    id: TaskId,
    /// The `taskId` by which the hub knows it.
    hub_id: Option<String>,
    title: String,
    giver: Actor,
    worker: Party,
    parent: Option<TaskId>,
    ticket: Option<TicketId>,
    state: TaskState,
    waits_for: Option<Awaited>,
    changed_at: Time,
}

/// What a task's work stands still for.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Awaited {
    Approval,
    Answer,
}

/// What the pages of a task and of a ticket share. It covers the tasks that were handed on, too.
#[derive(Default, Serialize)]
struct Course {
    handed_on: Vec<TaskView>,
    running: Vec<Progress>,
    moments: Vec<Moment>,
}

/// How far a task's running turn has got.
#[derive(Serialize)]
struct Progress {
    task: TaskId,
    line: LineView,
    todos: Vec<TodoItem>,
    /// The message that is being written, for a page that was opened in the middle of it.
    draft: Html,
    retrying: Option<String>,
}

/// The page of a ticket, with one timeline of all its tasks.
#[derive(Serialize)]
struct TicketPage {
    ticket: TicketView,
    may_close: bool,
    #[serde(flatten)]
    course: Course,
}

/// The page of a task.
#[derive(Serialize)]
struct TaskPage {
    task: TaskView,
    workspace: Option<PathBuf>,
    attempts: usize,
    usage: Usage,
    /// The report that waits for review.
    report: Html,
    /// The worker's `NEED:`.
    question: Html,
    /// Why else it has no proper result.
    problem: Option<String>,
    may: Rulings,
    /// Its artifacts that are not among its changed files.
    artifacts: Vec<Artifact>,
    /// When it last changed files, so that the page asks for them only when there are new ones.
    files_changed_at: Option<Time>,
    #[serde(flatten)]
    course: Course,
}

/// What the caller may do to a task now.
#[derive(Serialize)]
struct Rulings {
    accept: bool,
    send_back: bool,
    cancel: bool,
}

async fn list(State(api): State<Api>, Query(number): Query<PageNumber>) -> ApiResult<Json<Paged<Entry>>> {
    let entry = |(part, listed)| -> Result<Entry> {
        let work = match listed {
            Listed::Task(id) => Work::Task(api.task_view(&api.store.task(id)?)?),
            Listed::Ticket(id) => Work::Ticket(api.ticket_view(id)?),
        };
        Ok(Entry { part, work })
    };
    let load = |range| api.store.list_of_work(range)?.into_iter().map(entry).collect::<Result<_>>();
    Ok(Json(number.load(PAGE_SIZE, api.store.work_count()?, load)?))
}

async fn changes(
    State(api): State<Api>,
    Path(id): Path<TaskId>,
    Query(number): Query<PageNumber>,
) -> ApiResult<Json<ChangedFiles>> {
    let turns = api.store.turns_with_changes(api.store.task(id)?.id)?.into_iter().map(|(turn, _)| turn).collect();
    Ok(Json(api.changed_files(FileFilter { turns, only_named: false }, number).await?))
}

async fn ticket(
    State(api): State<Api>,
    caller: Caller,
    lang: Lang,
    Path(id): Path<TicketId>,
) -> ApiResult<Json<TicketPage>> {
    let opener = api.store.ticket(id)?.opener;
    allow(&api, &caller, opener.session)?;
    let course = api.course(&caller, api.store.tasks_of_ticket(id)?, lang).await?;
    let ticket = api.ticket_view(id)?;
    let is_in_sight = api.store.chat(api.store.turn(opener.turn)?.reply_to)?.crew == caller.chat.crew;
    Ok(Json(TicketPage { may_close: ticket.closed_at.is_none() && is_in_sight, ticket, course }))
}

async fn task(State(api): State<Api>, caller: Caller, lang: Lang, Path(id): Path<TaskId>) -> ApiResult<Json<TaskPage>> {
    let store = &api.store;
    allow(&api, &caller, store.task(id)?.worker)?;
    let course = api.course(&caller, vec![store.task(id)?], lang).await?;
    let (task, notes) = (store.task(id)?, store.task_notes(id)?);
    let files_changed_at = store.turns_with_changes(id)?.into_iter().map(|(_, at)| at).max();
    let mut artifacts = store.artifacts(id, "", usize::MAX)?;
    artifacts
        .retain(|it| files_changed_at.is_none() || matches!(it.kind, ArtifactKind::Outbox | ArtifactKind::Reported));
    let workspace = match (store.hub_task(id)?, store.latest_turn_of(id)?) {
        (Some(given), _) => Some(given.workspace),
        (None, turn) => turn.map(|turn| store.conversation(turn.conversation)).transpose()?.map(|it| it.workspace),
    };
    let (question, problem) = match &task.problem {
        Some(TaskProblem::Need(question)) => (render(question), None),
        Some(TaskProblem::Withdrawn) | None => (Html::default(), None),
        Some(problem) => (Html::default(), Some(lang.problem(problem))),
    };
    let repeats = notes.array_windows().filter(|[was, is]| is.state == TaskState::Queued && was.state != is.state);
    Ok(Json(TaskPage {
        task: api.task_view(&task)?,
        workspace,
        attempts: 1 + repeats.count(),
        usage: store.cost_of_task(id)?,
        report: if task.state == TaskState::NeedsReview { render(&task.report) } else { Html::default() },
        question,
        problem,
        may: api.rulings(&caller, &task)?,
        artifacts,
        files_changed_at,
        course,
    }))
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
            closer: self.store.closer_of(id)?.map(|closer| self.actor(closer)).transpose()?,
            conclusion: render(&conclusion.unwrap_or_default()),
            members: tasks.iter().map(|task| self.task_view(task)).collect::<Result<_>>()?,
        })
    }

    fn task_view(&self, task: &Task) -> Result<TaskView> {
        let hub_task = self.store.hub_task(task.id)?;
        let objective = hub_task.as_ref().map_or(&task.objective, |given| &given.terms.objective);
        let asked = if task.state.is_active() { self.store.questions_of_task(task.id)? } else { Vec::new() };
        let waits_for = match asked.first().map(|question| &question.subject) {
            Some(Subject::Approval { .. } | Subject::Plan { .. } | Subject::Pause { .. }) => Some(Awaited::Approval),
            other => (other.is_some() || is_asking(task)).then_some(Awaited::Answer),
        };
        Ok(TaskView {
            id: task.id,
            title: clip(&redact_known(objective), TITLE_CHARS),
            hub_id: hub_task.map(|given| given.key),
            giver: self.giver_of(task, self.store.first_decider(task.id)?)?,
            worker: self.party(Peer::Session(task.worker))?,
            parent: task.parent,
            ticket: task.ticket,
            state: task.state,
            waits_for,
            changed_at: task.changed_at,
        })
    }

    fn rulings(&self, caller: &Caller, task: &Task) -> Result<Rulings> {
        let is_in_sight =
            self.store.chat(task.chat)?.crew == caller.chat.crew && !matches!(task.kind, TaskKind::Merge { .. });
        Ok(Rulings {
            accept: is_in_sight && task.state == TaskState::NeedsReview,
            send_back: is_in_sight && task.can_be_sent_back() && !self.store.is_removed(task.worker)?,
            cancel: is_in_sight && task.state.is_open(),
        })
    }

    /// Returns the course of these tasks. An agent gets only their words, as the rest shows other sessions' tool calls.
    async fn course(&self, caller: &Caller, mut tasks: Vec<Task>, lang: Lang) -> Result<Course> {
        let (store, is_owner, mut course) = (&self.store, caller.turn.is_none(), Course::default());
        let tops: Vec<_> = tasks.iter().map(|task| task.id).filter(|_| is_owner).collect();
        for id in tops.into_iter().map(|top| store.descendants(top)).collect::<Result<Vec<_>>>()?.concat() {
            let task = store.task(id)?;
            course.handed_on.push(self.task_view(&task)?);
            tasks.push(task);
        }
        let active = tasks.iter().filter(|task| is_owner && task.state.is_active());
        course.running =
            try_join_all(active.map(|task| self.progress(task, lang))).await?.into_iter().flatten().collect();
        for task in &tasks {
            course.moments.extend(self.moments(&store.task(task.id)?, lang)?);
        }
        course.moments.retain(|moment| is_owner || !moment.is_question());
        course.moments.sort_by_key(|moment| moment.at);
        Ok(course)
    }

    async fn progress(&self, task: &Task, lang: Lang) -> Result<Option<Progress>> {
        let running = self.store.running_turn(task.worker)?;
        let Some(turn) = running.filter(|turn| turn.thread.task == Some(task.id)) else { return Ok(None) };
        let glimpse = self.sessions.glimpse(&turn).await;
        let (mut todos, remark, retrying) = glimpse.map(|it| (it.todos, it.remark, it.retrying)).unwrap_or_default();
        todos.iter_mut().for_each(|item| item.text = redact_known(&item.text));
        let is_told = turn.work.text().contains(remark.trim());
        Ok(Some(Progress {
            task: task.id,
            line: self.answer(&turn, None)?,
            todos,
            draft: if is_told { Html::default() } else { render(&redact_unfinished(&remark)) },
            retrying: retrying.map(|retry| lang.retry_line(&retry)),
        }))
    }
}
