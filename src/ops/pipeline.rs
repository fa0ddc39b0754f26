//! The `pipeline` tool runs fixed steps over sessions in order.

use schemars::JsonSchema;
use serde::Deserialize;

use super::common::{Delegation, Helpers, MOST_MEMBERS, NOW_WAIT, given};
use super::spawn::Spawn;
use super::{Access, Entry, OpResult, Operation, Privacy, Repeat, Right, Tool, refuse, say};
use crate::base::model::{Caller, Giver, Pipeline, PipelineStep, Time};
use crate::store::Store;
use crate::work::task::Tasks;

pub(super) const ENTRY: Entry = Entry::tool(Tool::of::<RunPipeline>(
    "pipeline",
    "Run up to 5 steps one after another, each in a session that is given the last one's result.",
));

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunPipeline {
    /// Told to every step.
    pub goal: String,
    /// In order.
    pub steps: Vec<StepOrder>,
    /// The most times through. Default: 1, or 3 with until.
    pub rounds: Option<u32>,
    /// Stop condition, judged by the last step.
    pub until: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StepOrder {
    /// A session; an unknown name makes a helper in your folder.
    pub to: String,
    /// What it does.
    pub task: String,
}

impl Operation for RunPipeline {
    type Uses = (Store, Tasks, Delegation, Helpers);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, tasks, delegation, helpers): Self::Uses) -> OpResult {
        let RunPipeline { goal, steps, rounds, until } = self;
        let (turn, rounds) =
            (delegation.calling_turn(caller)?, rounds.unwrap_or(if given(&until).is_some() { 3 } else { 1 }).max(1));
        if !(1..=MOST_MEMBERS).contains(&steps.len()) {
            return refuse(format!("A pipeline has 1 to {MOST_MEMBERS} steps."));
        }
        delegation.spend(&turn, rounds.saturating_mul(steps.len() as u32))?;
        let ticket = store.add_ticket(Giver { session: turn.session, turn: turn.id }, &goal, Time::now())?;
        let mut pipeline = Pipeline { steps: Vec::new(), rounds, until: given(&until).map(str::to_owned) };
        for StepOrder { to, task } in steps {
            let worker = helpers.member(caller, &ticket, &Spawn { name: to, ..Spawn::default() }, false)?.id;
            delegation.check_order(&turn, &tasks.order(&turn, worker, &task)?)?;
            pipeline.steps.push(PipelineStep { worker, task });
        }
        store.set_pipeline(ticket.id, &pipeline)?;
        tasks.begin_step(&store.ticket(ticket.id)?, 0, 0, None)?;
        say(format!("Pipeline {} has begun. {NOW_WAIT}", ticket.id))
    }
}
