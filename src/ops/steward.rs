//! `/steward` shows or changes the chat's policy on its steward.

use std::sync::Arc;

use super::common::switch;
use super::{Access, AnyOperation, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::model::{Caller, ModelChoice, Policy, Tier, fold};
use crate::base::text::{Lang, Words};
use crate::language::slash::first_word;
use crate::store::Store;
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["steward"],
    topic: Topic::Team,
    help: Words {
        zh: "/steward [on|off] 让当前会话做管家，只答小事、其余派出去\n/steward tier 档位\n/steward budget 每轮工具调用次数",
        en: "/steward [on|off] have this session answer small things and pass on the rest\n\
                 /steward tier TIER\n\
                 /steward budget CALLS in a turn",
    },
    forms: "`/steward [on|off|tier TIER|budget CALLS]`",
    manual: "The chat's [steward](../guides/teams.md#use-a-steward). Only the owner changes it.",
    parse: Parser::Args(parse),
});

/// Shows or changes the chat's policy, for `/steward` and `/toponly`.
#[derive(Debug)]
pub struct ChatPolicy(
    /// Without a change, the policy is only shown.
    pub Option<PolicyChange>,
);

/// A new value for one field of a chat's policy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PolicyChange {
    Steward(bool),
    Tier(Tier),
    Calls(u32),
    TopOnly(bool),
}

impl Operation for ChatPolicy {
    type Uses = (Store, Arc<Sessions>, Lang);

    fn access(&self) -> Access {
        match self {
            ChatPolicy(None) => Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again },
            ChatPolicy(Some(_)) => Access { right: Right::Owner, privacy: Privacy::Anywhere, repeat: Repeat::Once },
        }
    }

    fn run(self, caller: &Caller, (store, sessions, lang): Self::Uses) -> OpResult {
        let ChatPolicy(change) = self;
        let before = store.policy(caller.chat.id)?;
        let policy = match change {
            None => before,
            Some(PolicyChange::Steward(on)) => Policy { steward: on.then_some(caller.chat.session), ..before },
            Some(PolicyChange::Tier(tier)) => Policy { tier, ..before },
            Some(PolicyChange::Calls(calls)) => Policy { calls, ..before },
            Some(PolicyChange::TopOnly(top_only)) => Policy { top_only, ..before },
        };
        store.set_policy(caller.chat.id, policy)?;
        if (policy.steward, policy.tier) != (before.steward, before.tier) {
            // The tier takes the place of a model that was chosen for it, from the agent's next start.
            policy.steward.map(|steward| store.set_model_choice(steward, &ModelChoice::default())).transpose()?;
            policy.steward.into_iter().chain(before.steward).for_each(|session| sessions.release(session));
        }
        let steward = match policy.steward {
            Some(steward) => lang.steward_is(&store.session(steward)?.name, policy.tier.name(), policy.calls),
            None => lang.steward_is_off(),
        };
        say(format!("{steward}\n{}", if policy.top_only { lang.top_only_on() } else { lang.top_only_off() }))
    }
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let rest = fold(rest);
    let change = match first_word(&rest) {
        ("", _) => None,
        ("budget", calls) => Some(PolicyChange::Calls(calls.parse().ok()?)),
        ("tier", tier) | (tier, "") if let Some(tier) = Tier::named(tier) => Some(PolicyChange::Tier(tier)),
        _ => Some(PolicyChange::Steward(switch(&rest)?)),
    };
    Some(ChatPolicy(change).into())
}
