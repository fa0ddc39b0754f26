//! Serves every crew's schedules, and makes, edits and controls them.

use axum::extract::{Path, Query, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use super::Party;
use super::actions::Done;
use super::paging::{PageNumber, Paged};
use crate::base::model::{
    Caller, ChatId, FileState, Job, OWNER, OWNER_CREW, Peer, QuestionId, Schedule, ScheduleId, ScheduleVerb,
    SessionKind, Time, Unclear,
};
use crate::base::paths::tidy_path;
use crate::base::redact::redact_known;
use crate::base::text::Lang;
use crate::front::http::{Api, ApiParts, ApiResult};
use crate::language::time_phrase;
use crate::ops::edit_schedule::{ControlSchedule, SaveSchedule};
use crate::store::Result;
use crate::work::schedule::ScheduleForm;

const SCHEDULES_IN_A_PAGE: usize = 20;
const RUNS_SHOWN: usize = 3;

pub fn for_owner() -> Router<Api> {
    Router::new()
        .route("/schedules", get(list))
        .route("/schedules", post(save))
        .route("/schedules/choices", get(choices))
        .route("/schedules/timing", get(timing))
        .route("/schedules/{schedule}", post(control))
}

/// A schedule as it is listed. Times are words, as they are in the computer's time zone and not the browser's.
#[derive(Serialize)]
struct ScheduleView {
    id: ScheduleId,
    name: String,
    revision: String,
    path: String,
    state: Standing,
    fault: Option<String>,
    /// What its file says, if that can be parsed.
    form: Option<ScheduleForm>,
    /// The chat that is told, which for a form without one is today's default.
    told: Option<Party>,
    /// Whether it runs with the owner's rights.
    is_owners: bool,
    folder: Option<String>,
    next_run: Option<String>,
    last_run: Option<String>,
    /// The open question that asks the owner to confirm it.
    question: Option<QuestionId>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Standing {
    Active,
    Paused,
    Finished,
    Broken,
    AwaitsPermission,
    AwaitsConsent,
}

/// What a schedule's form offers.
#[derive(Serialize)]
struct Choices {
    default_chat: Party,
    chats: Vec<ChatChoice>,
    sessions: Vec<Party>,
}

#[derive(Serialize)]
struct ChatChoice {
    id: ChatId,
    #[serde(flatten)]
    party: Party,
}

/// The query that names the schedule being edited. A new one has none.
#[derive(Deserialize)]
struct Edited {
    schedule: Option<ScheduleId>,
}

#[derive(Deserialize)]
struct Phrase {
    when: String,
}

/// How a time phrase was understood.
#[derive(Serialize)]
#[serde(untagged)]
enum Timing {
    Clear { runs: Vec<String>, has_more: bool, zone: String },
    Unclear { why: String },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Save {
    edited: Option<(ScheduleId, String)>,
    form: ScheduleForm,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Control {
    verb: ScheduleVerb,
}

/// Lists the schedules, newest first.
async fn list(
    State(api): State<Api>,
    lang: Lang,
    Query(page): Query<PageNumber>,
) -> ApiResult<Json<Paged<ScheduleView>>> {
    let all: Vec<_> =
        api.store.all_schedules()?.into_iter().rev().filter(|it| it.file != FileState::ToDelete).collect();
    let view = |schedule| api.schedule_view(schedule, lang);
    Ok(Json(page.load(SCHEDULES_IN_A_PAGE, all.len(), |shown| all[shown].iter().map(view).collect())?))
}

/// Serves the chats and sessions that a schedule may name. Someone else's keeps to its own chat and crew.
async fn choices(State(api): State<Api>, Query(edited): Query<Edited>) -> ApiResult<Json<Choices>> {
    let store = &api.store;
    let plan = api.edited_schedule(edited)?.and_then(|schedule| schedule.plan);
    let present = plan.as_ref().map(|plan| api.schedules.chat_of(plan)).transpose()?;
    let is_owners = plan.is_none_or(|plan| plan.reach.person == OWNER);
    let crew = present.as_ref().map_or(OWNER_CREW, |chat| chat.crew);
    let mut chats = if is_owners { api.schedules.chats_to_tell()? } else { Vec::new() };
    chats.extend(present.filter(|present| !chats.contains(present)));
    let mut sessions = Vec::new();
    for session in store.all_sessions()?.into_iter().map(|it| it.session).filter(|it| it.kind != SessionKind::Errand) {
        let is_near =
            || store.session_named_near(crew, &session.name).map(|it| it.is_some_and(|it| it.id == session.id));
        if session.crew == crew || (is_owners && is_near()?) {
            sessions.push(api.party(Peer::Session(session.id))?);
        }
    }
    let choice = |id| Ok(ChatChoice { id, party: api.party(Peer::Chat(id))? });
    Ok(Json(Choices {
        default_chat: api.party(Peer::Chat(store.default_chat()?))?,
        chats: chats.iter().map(|chat| choice(chat.id)).collect::<Result<_>>()?,
        sessions,
    }))
}

/// Serves the coming runs of a time phrase. A schedule's own phrase goes on counting from when it was given.
async fn timing(
    State(api): State<Api>,
    lang: Lang,
    Query(edited): Query<Edited>,
    Query(Phrase { when }): Query<Phrase>,
) -> ApiResult<Json<Timing>> {
    let (now, plan) = (Time::now(), api.edited_schedule(edited)?.and_then(|schedule| schedule.plan));
    let said_at = plan.filter(|plan| plan.when == when.trim()).map_or(now, |plan| plan.said_at);
    let coming = time_phrase::parse(&when, &said_at.local()).and_then(|timing| {
        let runs: Vec<_> = timing.after(&now.local()).take(RUNS_SHOWN + 1).collect();
        if runs.is_empty() { Err(Unclear::Past) } else { Ok(runs) }
    });
    Ok(Json(match coming {
        Ok(runs) => Timing::Clear {
            runs: runs
                .iter()
                .take(RUNS_SHOWN)
                .map(|run| lang.moment(Time(run.timestamp().as_millisecond()), now))
                .collect(),
            has_more: runs.len() > RUNS_SHOWN,
            zone: runs[0].strftime("UTC%:z").to_string(),
        },
        Err(why) => Timing::Unclear { why: lang.unclear_time(&why) },
    }))
}

async fn save(
    State(api): State<Api>,
    caller: Caller,
    Json(Save { edited, form }): Json<Save>,
) -> ApiResult<Json<Done>> {
    api.run(&caller, SaveSchedule { edited, form }).await
}

async fn control(
    State(api): State<Api>,
    caller: Caller,
    Path(schedule): Path<ScheduleId>,
    Json(Control { verb }): Json<Control>,
) -> ApiResult<Json<Done>> {
    api.run(&caller, ControlSchedule { schedule, verb }).await
}

impl ApiParts {
    fn edited_schedule(&self, Edited { schedule }: Edited) -> Result<Option<Schedule>> {
        schedule.map_or(Ok(None), |id| self.store.schedule(id))
    }

    fn schedule_view(&self, schedule: &Schedule, lang: Lang) -> Result<ScheduleView> {
        let (schedules, now) = (&self.schedules, Time::now());
        let plan = schedule.plan.as_ref().filter(|_| schedule.fault.is_none());
        let told = plan.map(|plan| schedules.chat_of(plan)).transpose()?;
        let task = plan.zip(told.as_ref()).filter(|(plan, _)| matches!(plan.job, Job::Prompt { .. }));
        let folder = task.map(|(plan, chat)| schedules.workspace(plan, chat)).transpose()?;
        let last = self.store.last_result(schedule)?;
        Ok(ScheduleView {
            id: schedule.id,
            name: schedule.name.clone(),
            revision: schedule.revision(),
            path: tidy_path(&schedules.path_of(schedule)),
            state: match plan {
                None => Standing::Broken,
                Some(plan) if plan.is_paused => Standing::Paused,
                _ if schedule.awaits_permission() => Standing::AwaitsPermission,
                _ if schedule.awaits_consent() => Standing::AwaitsConsent,
                _ if schedule.is_finished() => Standing::Finished,
                _ => Standing::Active,
            },
            fault: schedules.fault_of(schedule, lang)?.map(|fault| redact_known(&fault)),
            form: schedules.form_of(schedule)?,
            told: told.map(|chat| self.party(Peer::Chat(chat.id))).transpose()?,
            is_owners: schedule.plan.as_ref().is_none_or(|plan| plan.reach.person == OWNER),
            folder: folder.map(|folder| tidy_path(&folder)),
            next_run: schedule.next_at.map(|next| lang.moment(next, now)),
            last_run: last.map(|(at, result)| format!("{} · {}", lang.moment(at, now), lang.last_result(result))),
            question: if schedule.awaits_permission() { self.permission_question(schedule.id)? } else { None },
        })
    }

    fn permission_question(&self, id: ScheduleId) -> Result<Option<QuestionId>> {
        for chat in self.store.chats()? {
            let mut open = self.store.open_questions(chat.id)?.into_iter();
            if let Some(question) = open.find(|it| it.subject.schedule() == Some(id) && it.subject.asks_permission()) {
                return Ok(Some(question.id));
            }
        }
        Ok(None)
    }
}
