//! `/provider` lists the providers, or moves the session to one. This also acts on the offer that comes when one fails.

use std::sync::Arc;

use super::{
    Access, Command, Entry, OpResult, Operation, Outcome, Parser, Privacy, Repeat, Reply, Right, Topic, refuse, say,
    stop,
};
use crate::agent::{Backends, usual_variables};
use crate::base::config::{Home, LiveConfig, OWN_PROVIDER, Protocol};
use crate::base::model::{Caller, Choice, Destination, Remedy, Role, SessionId, TurnId, TurnState, fold};
use crate::base::paths::tidy_path;
use crate::base::text::{Lang, Words};
use crate::language::slash::non_empty;
use crate::store::Store;
use crate::work::session::{Context, Moved, Sessions, WorkInHand};

/// A longer word is not repeated in a reply, as it may be a key.
const LONGEST_ECHO: usize = 16;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["provider", "providers"],
    topic: Topic::Agents,
    help: Words {
        zh: "/provider [名字] 查看或切换模型提供方", en: "/provider [NAME] see or change the provider"
    },
    forms: "`/provider [NAME|AGENT|default]`, `/providers`",
    manual: "Lists the [providers](../guides/agents.md#use-another-provider), or moves this session to one, or to an \
             agent's own. Owner only.",
    parse: Parser::Args(|rest| Some(Provider { name: non_empty(rest) }.into())),
});

#[derive(Debug)]
pub struct Provider {
    pub(super) name: Option<String>,
}

impl Operation for Provider {
    type Uses = Uses;

    fn access(&self) -> Access {
        let repeat = if self.name.is_some() { Repeat::Once } else { Repeat::Again };
        Access { right: Right::Owner, privacy: Privacy::Anywhere, repeat }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self.name {
            Some(name) => uses.move_to(caller.session, &uses.find(caller.session, &name)?, false),
            None => uses.list(caller.session),
        }
    }
}

uses! {
    /// The services and handlers of `/provider`. `answer` calls it for the offer that follows a provider's failure.
    pub struct Uses {
        store: Store,
        sessions: Arc<Sessions>,
        backends: Backends,
        config: LiveConfig,
        home: Home,
        stop: stop::Uses,
        lang: Lang,
    }
}

impl Uses {
    fn list(&self, session: SessionId) -> OpResult {
        let (lang, here, all) = (self.lang, self.sessions.destination(session)?, self.sessions.destinations(session)?);
        let mut lines = vec![lang.providers_heading(&self.store.session(session)?.name, &self.sessions.label(&here))];
        if self.config.get().providers.is_empty() {
            lines.push(self.how_to_add(&here.agent, "NAME"));
        }
        let label = |place: &Destination| match self.sessions.label(place) {
            label if *place == here => lang.current_provider(&label),
            label => label,
        };
        let command = |place: &Destination| format!("/provider {}", place.provider.as_ref().unwrap_or(&place.agent));
        let options = all.iter().map(|place| (label(place), command(place)));
        Ok(Outcome::Now(Reply::list(lines.join("\n"), session, options)))
    }

    /// Finds the place that a provider's name, an agent's name or a number of the list stands for.
    fn find(&self, session: SessionId, typed: &str) -> OpResult<Destination> {
        let (wanted, here, all) =
            (fold(typed), self.sessions.destination(session)?, self.sessions.destinations(session)?);
        if [OWN_PROVIDER, "默认"].contains(&wanted.as_str()) {
            return Ok(Destination { provider: None, ..here });
        }
        let by_name = all.iter().find(|place| place.provider.as_ref().is_some_and(|name| fold(name) == wanted));
        let by_number = || all.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        let of_agent = || self.backends.names().find(|name| *name == wanted && !self.backends.means_model(name));
        let of_agent = || of_agent().map(|agent| Destination { agent: agent.into(), provider: None });
        if let Some(place) = by_name.or_else(by_number).cloned().or_else(of_agent) {
            return Ok(place);
        }
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        let is_name = typed.len() <= LONGEST_ECHO && typed.chars().all(is_plain) && wanted.parse::<usize>().is_err();
        let known: Vec<_> = all.iter().map(|place| place.provider.as_deref().unwrap_or(&place.agent)).collect();
        let how = self.how_to_add(&here.agent, if is_name { typed } else { "NAME" });
        refuse(format!("{}\n{how}", self.lang.no_such_provider(&known.join(", "))))
    }

    fn how_to_add(&self, agent: &str, name: &str) -> String {
        let protocol = self.config.get().agents.named(agent).map_or(Protocol::Acp, |program| program.protocol);
        let (address, key) = usual_variables(protocol);
        let [settings, secrets] = [self.home.config_file(), self.home.secrets_file()].map(|file| tidy_path(&file));
        self.lang.how_to_add_provider(&format!(
            "```\n# {settings}\n[providers.{name}]\nagent = \"{agent}\"\nmodel = \"…\"\nenv = {{ {address} = \"https://…\" }}\n\n\
             # {secrets}\n[providers.{name}.env]\n{key} = \"…\"\n```"
        ))
    }

    /// `is_failing` says that the running turn, if there is one, is known to be retrying.
    fn move_to(&self, session: SessionId, to: &Destination, is_failing: bool) -> OpResult {
        let (lang, name, label) = (self.lang, self.store.session(session)?.name, self.sessions.label(to));
        if self.store.is_removed(session)? {
            return refuse(lang.no_such_session(&name));
        }
        if self.sessions.destination(session)? == *to {
            return say(lang.on_provider_already(&name, &label));
        }
        let Moved { context, work } = self.sessions.move_to(session, to)?.or_else(refuse)?;
        let mut lines = vec![lang.moved_to_provider(&name, &label)];
        lines.extend(match context {
            Context::Empty => None,
            Context::Kept => Some(lang.conversation_is_kept()),
            Context::Briefed => Some(lang.brief_is_handed_over()),
        });
        lines.extend(match work {
            WorkInHand::None => None,
            WorkInHand::CarriedOn => Some(lang.work_carries_on()),
            WorkInHand::Running if is_failing => Some(lang.work_carries_on()),
            WorkInHand::Running => Some(lang.running_turn_follows()),
        });
        Ok(Outcome::Now(Reply { costs_tokens: work == WorkInHand::CarriedOn || is_failing, ..lines.join("\n").into() }))
    }

    /// Acts on the answer to the offer about a turn whose provider fails.
    pub(super) fn remedy(&self, caller: &Caller, turn: TurnId, remedies: &[Remedy], choice: &Choice) -> OpResult {
        let (lang, turn, is_owner) = (self.lang, self.store.turn(turn)?, caller.person.role == Role::Owner);
        let remedy = if let Choice::Option(index) = choice { remedies.get(*index) } else { None };
        if !is_owner && (caller.person != turn.person || matches!(remedy, Some(Remedy::Move(_)))) {
            return refuse(lang.not_yours_to_approve());
        }
        let is_running = matches!(turn.state, TurnState::Running | TurnState::Asking);
        match remedy {
            Some(Remedy::Move(to)) => self.move_to(turn.session, to, true),
            Some(Remedy::Wait { resets_at }) if turn.state != TurnState::Done => {
                let (name, due_at) =
                    (self.store.session(turn.session)?.name, self.sessions.carry_on_later(&turn, *resets_at)?);
                let at = due_at.map(|at| at.short()).unwrap_or_default();
                let stop = if caller.chat.session == turn.session { "/stop".into() } else { format!(".{name} /stop") };
                say(match resets_at {
                    Some(_) => lang.will_carry_on(&name, &at, &stop),
                    None => lang.will_try_again(&name, &at, &stop),
                })
            }
            Some(Remedy::Stop) if is_running || self.store.running_turn(turn.session)?.is_none() => {
                self.stop.clone().halt(&Caller { session: turn.session, ..caller.clone() }, Some(lang.stopped()))
            }
            _ => say(lang.left_as_it_is()),
        }
    }
}
