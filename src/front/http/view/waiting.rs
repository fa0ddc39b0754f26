//! Serves the list of all that waits for the owner, from every chat and the hub.

use axum::extract::{Path, Query, State};
use axum::routing::get;
use axum::{Json, Router};
use serde::Serialize;

use super::Party;
use super::lines::QuestionView;
use super::markdown::{Html, render, verbatim};
use super::paging::{PageNumber, Paged};
use crate::base::model::{
    Caller, ChannelKind, ChatId, OWNER_CREW, Peer, Question, Role, SessionId, Subject, TaskId, TaskState, Time, TurnId,
};
use crate::base::redact::redact_known;
use crate::base::text::clip;
use crate::chat::channel::{Health, Link};
use crate::front::http::{Api, ApiError, ApiParts, ApiResult};
use crate::store::{Backlog, Result};

const PAGE: usize = 30;
const GIST_CHARS: usize = 200;

pub fn for_owner() -> Router<Api> {
    let routes = Router::new().route("/waiting", get(list));
    routes.route("/waiting/{key}", get(one))
}

/// Something that waits for the owner.
enum Matter {
    Question(Box<Question>),
    Login(Health),
    /// A task, and the time at which it came to wait.
    Task(TaskId, Time),
    Held(Backlog<SessionId>),
    Unsent(Backlog<ChatId>),
}

/// A matter as the page shows it.
#[derive(Serialize)]
struct Item {
    key: String,
    #[serde(flatten)]
    details: Details,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Details {
    Question {
        topic: Topic,
        task: Option<TaskId>,
        session: Option<Party>,
        chat: Party,
        html: Option<Html>,
        asked: Box<QuestionView>,
    },
    Login {
        channel: ChannelKind,
        state: Link,
    },
    Task {
        task: TaskId,
        state: TaskState,
        session: Party,
        gist: String,
        problem: Option<String>,
    },
    Held {
        session: Party,
        count: u32,
        gist: String,
    },
    Unsent {
        chat: Party,
        chat_id: ChatId,
        count: u32,
    },
}

/// What kind of answer a question wants.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Topic {
    Approval,
    Question,
    Plan,
    Pause,
    Permission,
    Offer,
}

async fn list(State(api): State<Api>, caller: Caller, Query(page): Query<PageNumber>) -> ApiResult<Json<Paged<Item>>> {
    let matters = api.matters(&caller)?;
    Ok(Json(page.load(PAGE, matters.len(), |range| matters[range].iter().map(|it| api.waiting_item(it)).collect())?))
}

async fn one(State(api): State<Api>, caller: Caller, Path(key): Path<String>) -> ApiResult<Json<Item>> {
    let matter = api.matters(&caller)?.into_iter().find(|matter| matter.key() == key);
    Ok(Json(api.waiting_item(&matter.ok_or_else(|| ApiError::not_found(api.lang.nothing_here()))?)?))
}

impl Matter {
    /// Returns a name that lasts while the matter does. One that comes back or grows has a new key, and so is news again.
    fn key(&self) -> String {
        match self {
            Matter::Question(question) => format!("question-{}", question.id),
            Matter::Login(Health { state, account, .. }) => {
                format!("login-{state:?}-{}", account.as_deref().unwrap_or_default())
            }
            Matter::Task(task, since) => format!("task-{task}-{}", since.0),
            Matter::Held(held) => format!("held-{}", held.newest),
            Matter::Unsent(unsent) => format!("unsent-{}", unsent.newest),
        }
    }
}

impl ApiParts {
    /// Returns the key of everything that waits for the caller. Nothing waits for an agent.
    pub(super) fn waiting_keys(&self, caller: &Caller) -> Result<Vec<String>> {
        Ok(if caller.turn.is_some() { Vec::new() } else { self.matters(caller)?.iter().map(Matter::key).collect() })
    }

    /// Returns all that waits. Questions come first, as work stands still for them.
    fn matters(&self, owner: &Caller) -> Result<Vec<Matter>> {
        let (store, mut matters) = (&self.store, Vec::new());
        for question in store.all_open_questions()? {
            if self.is_put_to(owner, &question)? {
                matters.push(Matter::Question(question.into()));
            }
        }
        let needs_hand =
            |it: &Health| matches!(it.state, Link::Expired | Link::Refused | Link::Kicked | Link::WaitingForCode);
        matters.extend(self.channels.health().into_iter().filter(needs_hand).map(Matter::Login));
        matters.extend(store.turns_held_for_owner()?.into_iter().map(Matter::Held));
        matters.extend(store.messages_in_doubt()?.into_iter().map(Matter::Unsent));
        matters.extend(store.tasks_for_owner_to_decide()?.into_iter().map(|(task, since)| Matter::Task(task, since)));
        Ok(matters)
    }

    /// Returns whether an open question waits for the owner, rather than for a guest or a member.
    fn is_put_to(&self, owner: &Caller, question: &Question) -> Result<bool> {
        let (chat, subject) = (self.store.chat(question.chat)?, &question.subject);
        // A question that no agent waits for is closed only when its chat next looks at it.
        let has_expired = subject.waiting_session().is_none() && question.expires_at < Time::now();
        let is_owners = match subject {
            _ if has_expired || subject.is_list() => false,
            // Whoever gave the command is looking at this.
            Subject::Confirm { .. } => false,
            // The held turns and the task are listed themselves, and outlast these offers.
            Subject::Held(_) | Subject::Review(_) => false,
            _ if chat.crew == OWNER_CREW => true,
            Subject::CarryOn(turn) | Subject::Outage { turn, .. } => self.store.turn(*turn)?.person.role == Role::Owner,
            Subject::Approval { .. } | Subject::Pause { needs_approver: true, .. } => true,
            _ => chat.is_group && !subject.is_offer(),
        };
        Ok(is_owners && self.approvals.may_answer(owner, question)?)
    }

    fn waiting_item(&self, matter: &Matter) -> Result<Item> {
        let (store, gist) = (&self.store, |text: &str| clip(&redact_known(text), GIST_CHARS));
        let details = match matter {
            Matter::Question(question) => self.waiting_question(question)?,
            Matter::Login(health) => Details::Login { channel: health.channel, state: health.state },
            Matter::Task(id, _) => {
                let task = store.task(*id)?;
                Details::Task {
                    task: task.id,
                    state: task.state,
                    session: self.party(Peer::Session(task.worker))?,
                    gist: gist(&task.objective),
                    problem: task.problem.map(|problem| gist(&self.lang.problem(&problem))),
                }
            }
            Matter::Held(held) => Details::Held {
                session: self.party(Peer::Session(held.whose))?,
                count: held.count,
                gist: gist(&store.turn(TurnId(held.newest))?.request.text),
            },
            Matter::Unsent(unsent) => Details::Unsent {
                chat: self.party(Peer::Chat(unsent.whose))?,
                chat_id: unsent.whose,
                count: unsent.count,
            },
        };
        Ok(Item { key: matter.key(), details })
    }

    fn waiting_question(&self, question: &Question) -> Result<Details> {
        let (store, subject) = (&self.store, &question.subject);
        let session = match *subject {
            Subject::CarryOn(turn) | Subject::Outage { turn, .. } => Some(store.turn(turn)?.session),
            Subject::Turning { session, .. } | Subject::Merging { session, .. } | Subject::Proposal { session, .. } => {
                Some(session)
            }
            _ => subject.waiting_session(),
        };
        let session = session.map(|id| self.party(Peer::Session(id))).transpose()?;
        let turn = subject.waiting_session().map(|id| store.running_turn(id)).transpose()?.flatten();
        let is_hubs = turn.as_ref().map(|turn| store.hub_task_of(turn)).transpose()?.flatten().is_some();
        let title = match subject.waiting_session() {
            Some(asker) => self.without_asker(&question.title, asker)?,
            None => question.title.clone(),
        };
        let (topic, html) = match subject {
            Subject::Approval { .. } => (Topic::Approval, None),
            Subject::Ask { .. } | Subject::Dialog { .. } => (Topic::Question, Some(render(&title))),
            Subject::Plan { .. } => (Topic::Plan, Some(render(&title))),
            Subject::Pause { .. } => (Topic::Pause, Some(verbatim(&title))),
            _ if subject.asks_permission() => (Topic::Permission, Some(verbatim(&title))),
            _ => (Topic::Offer, Some(verbatim(&title))),
        };
        let chat = self.party(if is_hubs { Peer::Hub } else { Peer::Chat(question.chat) })?;
        let task = turn.and_then(|turn| turn.thread.task);
        Ok(Details::Question { topic, task, html, session, chat, asked: self.question(question.clone())?.into() })
    }
}
