//! The `ticket` tool gives work to several sessions at once, and closes that work.

use schemars::JsonSchema;
use serde::Deserialize;

use super::common::{Delegation, Helpers, NOW_WAIT, given, may_touch};
use super::spawn::Spawn;
use super::{Access, Entry, OpResult, Operation, Privacy, Repeat, Right, Tool, refuse, say};
use crate::base::model::{Caller, Giver, Time, WorktreeKind};
use crate::store::{NewTask, Store};
use crate::work::task::Tasks;

pub(super) const ENTRY: Entry = Entry::tool(Tool::of::<UseTicket>(
    "ticket",
    "Give independent tasks to up to 5 sessions, which all run at once; close it when all are in. For steps that depend on each other, use pipeline.",
));

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UseTicket {
    /// Opens one.
    pub title: Option<String>,
    /// An open one, to add to or close.
    pub id: Option<i64>,
    /// One task each.
    pub members: Option<Vec<Member>>,
    /// The conclusion. Removes its helpers.
    pub close: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Member {
    /// A session; an unknown name makes a blank helper.
    pub to: String,
    /// Self-contained.
    pub task: String,
    /// Files that it must leave.
    pub deliverables: Option<Vec<String>>,
    /// For a new helper.
    pub agent: Option<String>,
    /// For a new helper.
    pub model: Option<String>,
    /// A new blank helper that starts after the others and cannot edit.
    pub reviewer: Option<bool>,
    /// Its own git worktree, merged when it reports. Default: yes if members share a repository; else they share the folder.
    pub worktree: Option<bool>,
}

impl Operation for UseTicket {
    type Uses = (Store, Tasks, Delegation, Helpers);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, tasks, delegation, helpers): Self::Uses) -> OpResult {
        let UseTicket { title, id, members, close } = self;
        let (turn, members) = (delegation.calling_turn(caller)?, members.unwrap_or_default());
        let mut open = store.open_tickets()?;
        open.retain(|ticket| ticket.opener.session == caller.session);
        let ticket = match (id.filter(|id| *id > 0), given(&title), given(&close)) {
            (Some(id), ..) => open.into_iter().find(|ticket| ticket.id.0 == id),
            (None, _, Some(_)) if open.len() > 1 => {
                return refuse("You have several open tickets: give the `id`.".into());
            }
            (None, _, Some(_)) => open.pop(),
            (None, Some(title), None) => {
                Some(store.add_ticket(Giver { session: turn.session, turn: turn.id }, title, Time::now())?)
            }
            (None, None, None) => return refuse("Give a `title` for a new ticket, or the `id` of an open one.".into()),
        };
        let Some(ticket) = ticket else { return refuse("You have no such open ticket.".into()) };
        if !may_touch(caller, store.turn(ticket.opener.turn)?.person) {
            return refuse("That ticket is someone else's.".into());
        }
        if let Some(conclusion) = given(&close) {
            let removed = tasks.close_ticket(&ticket, conclusion)?;
            return say(format!(
                "Ticket {} is closed and filed in your memory. Helpers removed: [{}].",
                ticket.id,
                removed.join(", ")
            ));
        }
        if members.is_empty() || ticket.pipeline.is_some() {
            return refuse("Give `members` (a pipeline takes none), or `close`.".into());
        }
        let (mut orders, mut names) = (Vec::new(), Vec::new());
        for Member { to, task, deliverables, agent, model, reviewer, worktree } in members {
            let helper = Spawn { name: to, agent, model, ..Spawn::default() };
            let worker = helpers.member(caller, &ticket, &helper, reviewer == Some(true))?;
            let (order, deliverables) = (tasks.order(&turn, worker.id, &task)?, deliverables.unwrap_or_default());
            let kind = if reviewer == Some(true) { Some(WorktreeKind::Reviewer) } else { order.worktree };
            orders.push((NewTask { ticket: Some(ticket.id), deliverables, worktree: kind, ..order }, worktree));
            names.push(format!(".{}", worker.name));
        }
        let shared = tasks.sharing_a_repository(ticket.id, orders.iter().map(|(order, _)| order))?;
        for (mut order, wish) in orders {
            if order.worktree.is_none() && wish.unwrap_or(shared.contains(&order.worker)) {
                order.worktree = Some(WorktreeKind::Member);
            }
            match order.worktree {
                Some(WorktreeKind::Reviewer) => delegation.give_later(&turn, &order)?,
                _ => drop(delegation.give(&turn, &order, "", None)?),
            }
        }
        say(format!("Ticket {}: handed to {}. {NOW_WAIT}", ticket.id, names.join(", ")))
    }
}
