//! Seeing and choosing a session's model, effort and tier.

use std::collections::BTreeMap;

use super::{OpResult, Ops, say};
use crate::agent::AgentError;
use crate::base::model::{Caller, Effort, ModelChoice, ModelName, Session, SessionId, Tier, Time, fold};
use crate::base::text::{Lang, excerpt};
use crate::work::session::Timing;

/// Some providers offer hundreds.
const MOST_LISTED: usize = 12;

impl Ops {
    pub(super) fn model(&self, caller: &Caller, wanted: Option<String>) -> OpResult {
        let (ops, lang, session) = (self.clone(), self.lang, caller.session);
        if let Some(tier) = wanted.as_deref().and_then(Tier::named) {
            // Started again, as only then does an agent go back to its own default for what a tier leaves open.
            self.sessions.release(session);
            self.sessions.warm(session);
            return say(self.choose_tier(session, tier)?);
        }
        let conversation = self.sessions.conversation(session)?;
        let text = self.sessions.with_agent(&conversation, Timing::AtOnce, move |agent| async move {
            let models = agent.models().await?;
            let Some(wanted) = wanted else {
                let current = agent.state().await?.model.map_or_else(|| lang.unknown(), |model| model.to_string());
                return Ok(listing(lang.models_heading(&current), models.iter(), lang));
            };
            match matching(&models, &wanted)[..] {
                [model] => {
                    agent.set_model(model).await?;
                    let stored = ops.remember(session, |model_choice| model_choice.model = Some(model.clone()));
                    stored.map_err(|error| AgentError::Refused(error.to_string()))?;
                    Ok(lang.model_set(&model.to_string()))
                }
                [] => Ok(listing(lang.no_such_model(&excerpt(&wanted)), models.iter(), lang)),
                ref several => Ok(listing(lang.several_models(&wanted), several.iter().copied(), lang)),
            }
        });
        self.later(|ops| async move { Ok(text.await.map_err(|error| ops.agent_error(error))?.into()) })
    }

    pub(super) fn set_effort(&self, caller: &Caller, effort: Effort) -> OpResult {
        let (conversation, session) = (self.sessions.conversation(caller.session)?, caller.session);
        let set = self
            .sessions
            .with_agent(&conversation, Timing::AtOnce, move |agent| async move { agent.set_effort(effort).await });
        self.later(|ops| async move {
            set.await.map_err(|error| ops.agent_error(error))?;
            ops.remember(session, |model_choice| model_choice.effort = Some(effort))?;
            Ok(ops.lang.effort_line(effort.name()).into())
        })
    }

    /// For the next start of its agent. Returns what the tier means there.
    pub(super) fn choose_tier(&self, session: SessionId, tier: Tier) -> OpResult<String> {
        let agent = self.backends.name_for(self.store.session(session)?.agent.as_deref());
        let model_choice = self.sessions.tier_choice(&agent, tier).map_err(|error| self.agent_error(error))?;
        self.store.set_agent(session, &agent, Time::now())?;
        self.store.set_model_choice(session, &model_choice)?;
        let model = model_choice.model.map_or_else(|| self.lang.default_model(), |model| model.to_string());
        Ok(self
            .lang
            .tier_line(tier.name(), format!("{model} {}", model_choice.effort.map_or("", Effort::name)).trim_end()))
    }

    /// A setting is meant for one agent, so it ties the session to that agent.
    pub(super) fn remember(&self, id: SessionId, change: impl FnOnce(&mut ModelChoice)) -> crate::store::Result<()> {
        let Session { agent, mut model_choice, .. } = self.store.session(id)?;
        change(&mut model_choice);
        self.store.set_agent(id, &self.backends.name_for(agent.as_deref()), Time::now())?;
        self.store.set_model_choice(id, &model_choice)
    }
}

/// The whole name, else the id alone, else any part.
pub(super) fn matching<'a>(models: &'a [ModelName], wanted: &str) -> Vec<&'a ModelName> {
    let wanted = fold(wanted);
    let tests: [&dyn Fn(&ModelName) -> bool; 3] =
        [&|model| fold(&model.to_string()) == wanted, &|model| fold(&model.id) == wanted, &|model| {
            fold(&model.to_string()).contains(&wanted)
        }];
    let found = tests.map(|test| models.iter().filter(|model| test(model)).collect::<Vec<_>>());
    found.into_iter().find(|models| !models.is_empty()).unwrap_or_default()
}

fn listing<'a>(heading: String, models: impl Iterator<Item = &'a ModelName>, lang: Lang) -> String {
    let mut providers: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    models.for_each(|model| providers.entry(&model.provider).or_default().push(format!("· {model}")));
    let mut lines = vec![heading];
    for (provider, names) in providers {
        lines.push(lang.provider_line(provider, names.len()));
        let unlisted = names.len().saturating_sub(MOST_LISTED);
        lines.extend(names.into_iter().take(MOST_LISTED).chain((unlisted > 0).then(|| lang.and_more(unlisted))));
    }
    lines.push(lang.models_hint());
    lines.join("\n")
}
