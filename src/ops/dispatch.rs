//! The `dispatch` tool is a steward's one way of passing work on.

use schemars::JsonSchema;
use serde::Deserialize;

use super::common::{Delegation, Helpers, Reviews, Ruling, given};
use super::spawn::Spawn;
use super::{Access, Entry, OpResult, Operation, Privacy, Repeat, Right, Tool, refuse, say};
use crate::base::config::LiveConfig;
use crate::base::model::{Caller, Cause, Quoted, TaskId, TaskKind, Tier, Time};
use crate::base::text::clip;
use crate::store::{NewTask, Store};
use crate::work::steward;
use crate::work::task::{Tasks, frames};
use crate::work::team::Team;

const ROLE_CHARS: usize = 60;

pub(super) const ENTRY: Entry = Entry::tool(
    Tool::of::<Dispatch>(
        "dispatch",
        "As this chat's steward, pass the user's request on. Its result goes straight to the chat.",
    )
    .offered_if(|scope| scope.is_steward)
    .exempt_from_call_limit(),
);

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dispatch {
    /// The whole request.
    pub task: String,
    /// A session or a new name. Default: the proposed one.
    pub to: Option<String>,
    /// It needs a team, so a strong lead gets it.
    pub team: Option<bool>,
    /// The number of work that the user has just accepted.
    pub accept: Option<i64>,
    /// Or has sent back, with `task` as the feedback.
    pub rework: Option<i64>,
}

impl Operation for Dispatch {
    type Uses = (Store, Tasks, Team, LiveConfig, Delegation, Helpers, Reviews);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, tasks, team, config, delegation, helpers, reviews): Self::Uses) -> OpResult {
        let Dispatch { task, to, team: needs_team, accept, rework } = self;
        let turn = delegation.calling_turn(caller)?;
        if store.policy(turn.reply_to)?.steward != Some(caller.session) || turn.thread.task.is_some() {
            return refuse("Only a chat's steward dispatches. Use hand_over.".into());
        }
        let ruling = accept.filter(|id| *id > 0).map(|id| (id, Ruling::Accept(task.clone())));
        if let Some((id, ruling)) = ruling.or(rework.filter(|id| *id > 0).map(|id| (id, Ruling::Rework(task.clone()))))
        {
            return match turn.cause {
                Cause::Message => reviews.rule(caller, TaskId(id), ruling),
                _ => refuse("Only the person accepts work or sends it back.".into()),
            };
        }
        let needs_team = needs_team == Some(true);
        let proposed = || -> OpResult<Option<String>> {
            let ranked =
                steward::candidates(&store, &config.get(), &store.session(caller.session)?, &turn.request.text)?;
            Ok(ranked.into_iter().next().map(|best| best.name))
        };
        let name = match given(&to) {
            Some(name) => Some(name.to_owned()),
            None if needs_team => None,
            None => proposed()?,
        };
        let known = name.as_deref().map(|name| team.find(caller, name)).transpose()?.flatten();
        let worker = match known {
            Some(known) if !needs_team => known,
            _ => {
                let name = name.unwrap_or_else(|| if needs_team { "lead" } else { "worker" }.to_owned());
                let model = needs_team.then(|| Tier::Hard.name().to_owned());
                helpers
                    .make_helper(
                        caller,
                        &Spawn { name, role: Some(clip(&task, ROLE_CHARS)), model, ..Spawn::default() },
                    )?
                    .0
            }
        };
        let order = NewTask { kind: TaskKind::Dispatch, ..tasks.order(&turn, worker.id, &task)? };
        let mut more = vec!["The user reads your report, so write it for them.".to_owned()];
        more.extend(needs_team.then(|| frames::LEAD.to_owned()));
        more.extend(
            (turn.request.text.trim() != task.trim()).then(|| format!("Their own words were:\n{}", turn.request.text)),
        );
        if let Some(Quoted::Text(quoted)) = &turn.request.quoted {
            more.push(format!("They quoted:\n{quoted}"));
        }
        let (given, first_turn) = delegation.give(&turn, &order, &more.join("\n"), None)?;
        for file in store.attachments_of_turn(turn.id)? {
            store.attach(first_turn, file.id, Time::now())?;
        }
        say(format!("Dispatched to .{} as work {}. Say so in one line and end your turn.", worker.name, given.id))
    }
}
