//! A chat's policy, and its steward's one way of passing work on.

use super::crew::given;
use super::{OpResult, Ops, refuse, say};
use crate::base::model::{
    Caller, Cause, Dispatch, ModelChoice, Policy, PolicyChange, Quoted, Ruling, Spawn, TaskId, TaskKind, Tier, Time,
};
use crate::base::text::clip;
use crate::store::NewTask;
use crate::work::steward;
use crate::work::task::frames;

const ROLE_CHARS: usize = 60;

impl Ops {
    pub(super) fn policy(&self, caller: &Caller, change: Option<PolicyChange>) -> OpResult {
        let before = self.store.policy(caller.chat.id)?;
        let policy = match change {
            None => before,
            Some(PolicyChange::Steward(on)) => Policy { steward: on.then_some(caller.chat.session), ..before },
            Some(PolicyChange::Tier(tier)) => Policy { tier, ..before },
            Some(PolicyChange::Calls(calls)) => Policy { calls, ..before },
            Some(PolicyChange::TopOnly(top_only)) => Policy { top_only, ..before },
        };
        self.store.set_policy(caller.chat.id, policy)?;
        if (policy.steward, policy.tier) != (before.steward, before.tier) {
            // The tier takes the place of a model that was chosen for it, from the agent's next start.
            policy.steward.map(|steward| self.store.set_model_choice(steward, &ModelChoice::default())).transpose()?;
            policy.steward.into_iter().chain(before.steward).for_each(|session| self.sessions.release(session));
        }
        let steward = match policy.steward {
            Some(steward) => self.lang.steward_is(&self.store.session(steward)?.name, policy.tier.name(), policy.calls),
            None => self.lang.steward_is_off(),
        };
        say(format!("{steward}\n{}", if policy.top_only { self.lang.top_only_on() } else { self.lang.top_only_off() }))
    }

    pub(super) fn dispatch(&self, caller: &Caller, Dispatch { task, to, team, accept, rework }: Dispatch) -> OpResult {
        let turn = self.calling_turn(caller)?;
        if self.store.policy(turn.reply_to)?.steward != Some(caller.session) || turn.thread.task.is_some() {
            return refuse("Only a chat's steward dispatches. Use hand_over.".into());
        }
        let ruling = accept.filter(|id| *id > 0).map(|id| (id, Ruling::Accept(task.clone())));
        if let Some((id, ruling)) = ruling.or(rework.filter(|id| *id > 0).map(|id| (id, Ruling::Rework(task.clone()))))
        {
            return match turn.cause {
                Cause::Message => self.rule(caller, TaskId(id), ruling),
                _ => refuse("Only the person accepts work or sends it back.".into()),
            };
        }
        let needs_team = team == Some(true);
        let proposed = || -> OpResult<Option<String>> {
            let ranked = steward::candidates(
                &self.store,
                &self.config,
                &self.store.session(caller.session)?,
                &turn.request.text,
            )?;
            Ok(ranked.into_iter().next().map(|best| best.name))
        };
        let name = match given(&to) {
            Some(name) => Some(name.to_owned()),
            None if needs_team => None,
            None => proposed()?,
        };
        let known = name.as_deref().map(|name| self.tasks.team.find(caller, name)).transpose()?.flatten();
        let worker = match known {
            Some(known) if !needs_team => known,
            _ => {
                let name = name.unwrap_or_else(|| if needs_team { "lead" } else { "worker" }.to_owned());
                let model = needs_team.then(|| Tier::Hard.name().to_owned());
                self.make_helper(
                    caller,
                    &Spawn { name, role: Some(clip(&task, ROLE_CHARS)), model, ..Spawn::default() },
                )?
                .0
            }
        };
        let order = NewTask { kind: TaskKind::Dispatch, ..self.tasks.order(&turn, worker.id, &task)? };
        let mut more = vec!["The user reads your report, so write it for them.".to_owned()];
        more.extend(needs_team.then(|| frames::LEAD.to_owned()));
        more.extend(
            (turn.request.text.trim() != task.trim()).then(|| format!("Their own words were:\n{}", turn.request.text)),
        );
        if let Some(Quoted::Text(quoted)) = &turn.request.quoted {
            more.push(format!("They quoted:\n{quoted}"));
        }
        let (given, first_turn) = self.give(&turn, &order, &more.join("\n"), None)?;
        for file in self.store.attachments_of_turn(turn.id)? {
            self.store.attach(first_turn, file.id, Time::now())?;
        }
        say(format!("Dispatched to .{} as work {}. Say so in one line and end your turn.", worker.name, given.id))
    }
}
