//! `/new` starts a fresh conversation. What is running or queued stays in the old one, so the order in which things
//! were sent holds.

use std::sync::Arc;

use super::common::{AgentSetup, Roster, matching};
use super::{Access, Command, Entry, OpResult, Operation, Parsed, Parser, Privacy, Repeat, Right, Topic, later, say};
use crate::agent::{AgentError, Backends};
use crate::base::model::{Caller, ModelName, OWNER, Request, Tier, Time, TurnId, TurnState, fold};
use crate::base::text::{Lang, Words};
use crate::language::slash::{first_word, keyword};
use crate::store::Store;
use crate::work::session::{Sessions, Timing};

/// The longest first word that may be taken for a model's name.
const MOST_MODEL_BYTES: usize = 200;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["new", "clear"],
    topic: Topic::Work,
    help: Words {
        zh: "/new [agent] [模型] [第一句话] 开始新对话",
        en: "/new [AGENT] [MODEL] [MESSAGE] start a fresh conversation",
    },
    forms: "`/new [AGENT] [MODEL|TIER] [FIRST MESSAGE]`, `/clear`",
    manual: "Starts a fresh conversation, with [that agent](../guides/agents.md) from now on. Messages sent before it \
             finish in the old one.",
    parse: Parser::Text(|rest| Some(Parsed::Run(New { words: rest.to_owned() }.into()))),
});

#[derive(Debug)]
pub struct New {
    /// An agent, a model or tier, and a first message, each if present.
    words: String,
}

impl Operation for New {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        uses.new_conversation(caller, &self.words)
    }
}

uses! {
    pub struct Uses {
        store: Store,
        sessions: Arc<Sessions>,
        backends: Backends,
        roster: Roster,
        agent_setup: AgentSetup,
        lang: Lang,
    }
}

impl Uses {
    fn new_conversation(self, caller: &Caller, words: &str) -> OpResult {
        let (lang, session, now) = (self.lang, caller.session, Time::now());
        let old = self.sessions.conversation(session)?;
        self.store.end_conversation(old.id, now)?;
        let mut lines = vec![lang.new_conversation(&self.store.session(session)?.name)];

        let agent = self.backends.choices().find(|name| *name == keyword(first_word(words).0));
        let agent = agent.filter(|agent| !self.backends.means_model(agent));
        let mut words = agent.map_or(words, |_| first_word(words).1);
        if let Some(agent) = agent {
            self.agent_setup.choose_agent(session, agent)?;
            lines.push(lang.agent_line(agent));
            lines.extend(self.backends.is_workbuddy(agent).then(|| lang.workbuddy_has_own_rules()));
            if let Some(gap) = self.backends.approval_gap(agent).filter(|_| caller.person.id == OWNER) {
                self.store.note_gap_told(agent)?;
                lines.push(lang.approval_gap(agent, gap));
            }
        }
        let tier = Tier::named(&keyword(first_word(words).0));
        if let Some(tier) = tier {
            lines.push(self.agent_setup.choose_tier(session, tier)?);
            words = first_word(words).1;
        }
        lines.extend(self.roster.earlier_work_note(session)?);
        lines.push(lang.tip(old.id.0 as usize));
        if words.is_empty() {
            self.sessions.warm(session);
            return say(lines.join("\n"));
        }

        let earlier = self.store.turns_in(session, TurnState::Queued)?.last().map(|turn| turn.id);
        let (turn, _) = self.sessions.submit(caller, &Request::of(words), false)?;
        let (word, rest) = first_word(words);
        if tier.is_some()
            || self.store.is_pull_worker(session)?
            || word.len() > MOST_MODEL_BYTES
            || !word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:[]".contains(c))
        {
            return say(lines.join("\n"));
        }
        let model = self.take_model_from(turn, earlier, agent.is_some() || rest.is_empty())?;
        later(async move {
            lines.splice(lines.len() - 1..lines.len() - 1, model.await);
            Ok(lines.join("\n").into())
        })
    }

    /// If a turn's first word names a model, switches to that model and removes the word from the turn. Only the agent
    /// knows its models, so it is asked just before that turn.
    fn take_model_from(
        &self,
        turn: TurnId,
        after: Option<TurnId>,
        part_is_enough: bool,
    ) -> OpResult<impl Future<Output = Option<String>> + use<>> {
        let (ops, turn) = (self.clone(), self.store.turn(turn)?);
        let conversation = self.store.conversation(turn.conversation)?;
        let line = self.sessions.with_agent(&conversation, Timing::After(after), move |agent| async move {
            let ((word, rest), models) = (first_word(&turn.request.text), agent.models().await?);
            let is_named = |model: &&ModelName| {
                let parts = format!("-{}-", fold(&model.id));
                [model.to_string(), model.id.clone()].iter().any(|name| fold(name) == fold(word))
                    || (part_is_enough && parts.contains(&format!("-{}-", fold(word))))
            };
            let named: Vec<_> = matching(&models, word).into_iter().filter(is_named).collect();
            let [model] = named[..] else {
                // It is no model of this agent's, so it meant the agent of that name.
                if named.is_empty() && ops.backends.means_model(&keyword(word)) {
                    if rest.is_empty() {
                        let dropped = ops.store.set_turn_state(turn.id, TurnState::Dropped);
                        dropped.map_err(|error| AgentError::Refused(error.to_string()))?;
                    }
                    return Ok(Some(ops.lang.agent_missing(&keyword(word))));
                }
                let looks_like_one = named.len() > 1 || (word.contains('-') && word.contains(char::is_numeric));
                return Ok(looks_like_one.then(|| ops.lang.not_taken_for_model(word)));
            };
            agent.set_model(model).await?;
            let stored = ops.store.atomically(|| {
                ops.agent_setup
                    .change_model_choice(turn.session, |model_choice| model_choice.model = Some(model.clone()))?;
                if rest.is_empty() && ops.store.attachments_of_turn(turn.id)?.is_empty() {
                    ops.store.set_turn_state(turn.id, TurnState::Dropped)?;
                }
                ops.store.reword_turn(turn.id, &Request::of(rest))
            });
            stored.map_err(|error| AgentError::Refused(error.to_string()))?;
            Ok(Some(ops.lang.model_line(&model.to_string())))
        });
        // An agent that does not start is reported by the turn.
        Ok(async { line.await.ok().flatten() })
    }
}
