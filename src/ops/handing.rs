//! Sessions giving each other work: hand-overs, tickets and pipelines, within the limits that keep that finite.

use super::crew::given;
use super::{OpResult, Ops, refuse, say};
use crate::base::model::{
    Caller, Giver, HandOver, Member, Person, Pipeline, PipelineStep, Role, RunPipeline, Session, Spawn, StepOrder,
    Task, TaskKind, TaskState, Ticket, Time, Turn, TurnId, Urgency, UseTicket, fold,
};
use crate::base::text::excerpt;
use crate::store::NewTask;
use crate::work::task::{frames, is_asking};

const MOST_MEMBERS: usize = 5;
const MOST_LEVELS: u32 = 3;
const LONGEST_TASK: usize = 100_000;
pub const NOW_WAIT: &str = "End your turn now, without waiting or polling: each result comes to you as a new turn.";

impl Ops {
    pub(super) fn hand_over(&self, caller: &Caller, HandOver { to, task, urgent, withdraw }: HandOver) -> OpResult {
        let (turn, worker) = (self.calling_turn(caller)?, self.find_session(caller, &to)?);
        let mut out = self.store.open_tasks_given_by(caller.session)?;
        out.retain(|task| task.worker == worker.id && self.may_touch(caller, task.person));
        if withdraw == Some(true) {
            out.retain(|task| task.state != TaskState::NeedsReview);
            out.iter().try_for_each(|task| self.tasks.withdraw(task).map(drop))?;
            return if out.is_empty() {
                refuse(format!(".{} has no task of yours.", worker.name))
            } else {
                say("Withdrawn.".into())
            };
        }
        let Some(words) = given(&task) else { return refuse("Give the task, or your answer, in `task`.".into()) };
        let running = self.store.running_turn(worker.id)?;
        if urgent == Some(Urgency::Interrupt)
            && running.as_ref().is_some_and(|turn| !self.may_touch(caller, turn.person))
        {
            return refuse(format!(
                ".{} is working for someone else, so it cannot be interrupted. Leave `urgent` out.",
                worker.name
            ));
        }
        // Words that go into a task run with the rights of that task's person.
        out.retain(|task| task.person == caller.person);
        let is_running =
            |task: &&Task| urgent.is_some() && running.as_ref().is_some_and(|turn| turn.thread.task == Some(task.id));
        match out.iter().find(|task| is_asking(task)).or_else(|| out.iter().find(is_running)) {
            Some(task) => {
                self.spend(&turn, 1)?;
                self.tasks.add_to(task, &turn, words, urgent)?;
                let what = if is_asking(task) { "the answer to its question" } else { "an addition" };
                return say(format!(
                    "Handed to .{} as {what}, within \"{}\". {NOW_WAIT}",
                    worker.name,
                    excerpt(&task.objective)
                ));
            }
            None => drop(self.give(&turn, &self.tasks.order(&turn, worker.id, words)?, "", urgent)?),
        }
        let when = if running.is_some() && urgent.is_none() { ", which is busy and will take it next" } else { "" };
        say(format!("Handed to .{}{when}. {NOW_WAIT}", worker.name))
    }

    pub(super) fn use_ticket(&self, caller: &Caller, UseTicket { title, id, members, close }: UseTicket) -> OpResult {
        let (turn, members) = (self.calling_turn(caller)?, members.unwrap_or_default());
        let mut open = self.store.open_tickets()?;
        open.retain(|ticket| ticket.opener.session == caller.session);
        let ticket = match (id.filter(|id| *id > 0), given(&title), given(&close)) {
            (Some(id), ..) => open.into_iter().find(|ticket| ticket.id.0 == id),
            (None, _, Some(_)) if open.len() > 1 => {
                return refuse("You have several open tickets: give the `id`.".into());
            }
            (None, _, Some(_)) => open.pop(),
            (None, Some(title), None) => {
                Some(self.store.add_ticket(Giver { session: turn.session, turn: turn.id }, title, Time::now())?)
            }
            (None, None, None) => return refuse("Give a `title` for a new ticket, or the `id` of an open one.".into()),
        };
        let Some(ticket) = ticket else { return refuse("You have no such open ticket.".into()) };
        if !self.may_touch(caller, self.store.turn(ticket.opener.turn)?.person) {
            return refuse("That ticket is someone else's.".into());
        }
        if let Some(conclusion) = given(&close) {
            let removed = self.tasks.close_ticket(&ticket, conclusion)?;
            return say(format!(
                "Ticket {} is closed and filed in your memory. Helpers removed: [{}].",
                ticket.id,
                removed.join(", ")
            ));
        }
        if members.is_empty() || ticket.pipeline.is_some() {
            return refuse("Give `members` (a pipeline takes none), or `close`.".into());
        }
        let mut names = Vec::new();
        for Member { to, task, deliverables, agent, model, reviewer } in members {
            let helper = Spawn { name: to, agent, model, ..Spawn::default() };
            let worker = self.member(caller, &ticket, &helper, reviewer == Some(true))?;
            let order = self.tasks.order(&turn, worker.id, &task)?;
            self.give(
                &turn,
                &NewTask { ticket: Some(ticket.id), deliverables: deliverables.unwrap_or_default(), ..order },
                "",
                None,
            )?;
            names.push(format!(".{}", worker.name));
        }
        say(format!("Ticket {}: handed to {}. {NOW_WAIT}", ticket.id, names.join(", ")))
    }

    pub(super) fn run_pipeline(
        &self,
        caller: &Caller,
        RunPipeline { goal, steps, rounds, until }: RunPipeline,
    ) -> OpResult {
        let (turn, rounds) =
            (self.calling_turn(caller)?, rounds.unwrap_or(if given(&until).is_some() { 3 } else { 1 }).max(1));
        if !(1..=MOST_MEMBERS).contains(&steps.len()) {
            return refuse(format!("A pipeline has 1 to {MOST_MEMBERS} steps."));
        }
        self.spend(&turn, rounds.saturating_mul(steps.len() as u32))?;
        let ticket = self.store.add_ticket(Giver { session: turn.session, turn: turn.id }, &goal, Time::now())?;
        let mut pipeline = Pipeline { steps: Vec::new(), rounds, until: given(&until).map(str::to_owned) };
        for StepOrder { to, task } in steps {
            let worker = self.member(caller, &ticket, &Spawn { name: to, ..Spawn::default() }, false)?.id;
            self.check_order(&turn, &self.tasks.order(&turn, worker, &task)?)?;
            pipeline.steps.push(PipelineStep { worker, task });
        }
        self.store.set_pipeline(ticket.id, &pipeline)?;
        self.tasks.begin_step(&self.store.ticket(ticket.id)?, 0, 0, None)?;
        say(format!("Pipeline {} has begun. {NOW_WAIT}", ticket.id))
    }

    fn member(&self, caller: &Caller, ticket: &Ticket, helper: &Spawn, must_be_blank: bool) -> OpResult<Session> {
        let has_that_agent = |known: &Session| {
            given(&helper.agent).is_none_or(|agent| fold(agent) == self.backends.name_for(known.agent.as_deref()))
        };
        let member =
            match self.tasks.team.find(caller, &helper.name)?.filter(|known| !must_be_blank && has_that_agent(known)) {
                Some(known) => known,
                None => self.make_helper(caller, helper)?.0,
            };
        // One that was spawned just before, as a clone perhaps, was made for it too.
        if member.parent == Some(caller.session) && self.store.session_summary(member.id)?.messages == 0 {
            self.store.set_made_for(member.id, ticket.id)?;
        }
        Ok(member)
    }

    /// `more` is added to what the worker is told about the task.
    pub(super) fn give(
        &self,
        turn: &Turn,
        order: &NewTask,
        more: &str,
        urgency: Option<Urgency>,
    ) -> OpResult<(Task, TurnId)> {
        self.check_order(turn, order)?;
        self.spend(turn, 1)?;
        let frame = frames::task(&self.store.session(turn.session)?.name, &order.deliverables);
        Ok(self.tasks.give(order, format!("{frame} {more}").trim_end(), urgency)?)
    }

    fn check_order(&self, turn: &Turn, order: &NewTask) -> OpResult<()> {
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

    /// From the budget of the message that all this began with.
    pub(super) fn spend(&self, turn: &Turn, count: u32) -> OpResult<()> {
        let most = self.config.team.max_hand_overs;
        if count > most || self.store.spend_hand_overs(turn, count)? > most {
            return refuse(format!(
                "That would pass the budget of {most} hand-overs for one request. Report what you have."
            ));
        }
        Ok(())
    }

    pub(super) fn calling_turn(&self, caller: &Caller) -> OpResult<Turn> {
        match caller.turn {
            Some(turn) => Ok(self.store.turn(turn)?),
            None => refuse(
                "Only a session of wecrew's has this tool. Other programs hand over work through `wecrew hub`.".into(),
            ),
        }
    }

    fn may_touch(&self, caller: &Caller, whose: Person) -> bool {
        caller.person == whose || caller.person.role == Role::Owner
    }
}
