//! Lets sessions give each other tasks, within limits that keep delegation finite.

use crate::base::config::LiveConfig;
use crate::base::model::{Caller, Person, Role, Task, TaskKind, Time, Turn, TurnId, Urgency};
use crate::ops::{OpResult, refuse};
use crate::store::{NewTask, Store};
use crate::work::task::{Tasks, frames};

pub const MOST_MEMBERS: usize = 5;
const MOST_LEVELS: u32 = 3;
const LONGEST_TASK: usize = 100_000;
pub const NOW_WAIT: &str = "End your turn now, without waiting or polling: each result comes to you as a new turn.";

uses! {
    /// Hands a task from one session to another, checking its depth, the number of open tasks and the hand-over budget.
    pub struct Delegation {
        store: Store,
        tasks: Tasks,
        config: LiveConfig,
    }
}

impl Delegation {
    /// Checks a task, counts it against the budget and gives it to its worker. `more` is added to what the worker is
    /// told about it.
    pub fn give(&self, turn: &Turn, order: &NewTask, more: &str, urgency: Option<Urgency>) -> OpResult<(Task, TurnId)> {
        self.check_order(turn, order)?;
        self.spend(turn, 1)?;
        let frame = frames::task(&self.store.session(turn.session)?.name, &order.deliverables);
        Ok(self.tasks.give(order, format!("{frame} {more}").trim_end(), urgency)?)
    }

    /// Checks and counts a reviewer's task, which starts once its ticket's other members have reported.
    pub fn give_later(&self, turn: &Turn, order: &NewTask) -> OpResult<()> {
        self.check_order(turn, order)?;
        self.spend(turn, 1)?;
        Ok(self.store.add_task(order, Time::now()).map(drop)?)
    }

    pub fn check_order(&self, turn: &Turn, order: &NewTask) -> OpResult<()> {
        let parent = order.parent.map(|parent| self.store.task(parent)).transpose()?;
        let level = parent.as_ref().map_or(1, |parent| parent.depth + 1);
        let out = self.store.open_tasks_given_by(turn.session)?;
        let out = out.iter().filter(|task| task.kind != TaskKind::Dispatch).count();
        let why = if order.worker == turn.session {
            "That is you. Do it yourself, or name another session.".to_owned()
        } else if parent.is_some_and(|parent| parent.giver.is_some_and(|giver| giver.session == order.worker)) {
            "That session gave you your task, and gets your final message. End your turn with RESULT: or NEED:."
                .to_owned()
        } else if !(1..=LONGEST_TASK).contains(&order.objective.trim().chars().count()) {
            format!("A task has 1 to {LONGEST_TASK} characters. Put long material in a file.")
        } else if level > MOST_LEVELS {
            format!("Work is handed down at most {MOST_LEVELS} levels, and you are the last. Do it yourself.")
        } else if out >= MOST_MEMBERS && order.kind != TaskKind::Dispatch {
            format!(
                "At most {MOST_MEMBERS} of your tasks may be out at once. Nothing was handed over; give fewer, or wait."
            )
        } else {
            return Ok(());
        };
        refuse(why)
    }

    /// Counts hand-overs against the budget of the message that began the work, and refuses if that is exceeded.
    pub fn spend(&self, turn: &Turn, count: u32) -> OpResult<()> {
        let most = self.config.get().team.max_hand_overs;
        if count > most || self.store.spend_hand_overs(turn, count)? > most {
            return refuse(format!(
                "That would pass the budget of {most} hand-overs for one request. Report what you have."
            ));
        }
        Ok(())
    }

    pub fn calling_turn(&self, caller: &Caller) -> OpResult<Turn> {
        match caller.turn {
            Some(turn) => Ok(self.store.turn(turn)?),
            None => refuse(
                "Only a session of wecrew's has this tool. Other programs hand over work through `wecrew hub`.".into(),
            ),
        }
    }
}

pub fn may_touch(caller: &Caller, whose: Person) -> bool {
    caller.person == whose || caller.person.role == Role::Owner
}

/// Returns an optional argument, trimmed, unless it is blank. Some models fill every argument, with an empty text for
/// those that they do not mean.
pub fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
