//! `/model` lists the agent's models, or chooses one.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::common::{AgentSetup, matching};
use super::provider::Provider;
use super::{
    Access, Command, Entry, OpResult, Operation, Operations, Parser, Privacy, Repeat, Reply, Right, Topic, agent_error,
    later, say,
};
use crate::agent::AgentError;
use crate::base::config::LiveConfig;
use crate::base::model::{Caller, ModelName, Role, SessionId, Tier, fold};
use crate::base::text::{Lang, Words, excerpt};
use crate::language::slash::non_empty;
use crate::work::session::{Sessions, Timing};

/// The most models listed for one provider. Some offer hundreds.
const MOST_OF_A_PROVIDER: usize = 12;
const MOST_LISTED: usize = 48;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["model"],
    topic: Topic::Work,
    help: Words {
        zh: "/model [提供方/模型] 查看或切换模型", en: "/model [PROVIDER/ID] see or change the model"
    },
    forms: "`/model [PROVIDER/ID|TIER]`",
    manual: "Lists the models of the providers that are signed in, to pick by number, or sets this session's. Part of a name is enough.",
    parse: Parser::Args(|rest| Some(Model { name: non_empty(rest) }.into())),
});

#[derive(Debug)]
pub struct Model {
    pub name: Option<String>,
}

impl Operation for Model {
    type Uses = Uses;

    fn access(&self) -> Access {
        match self {
            Model { name: None } => Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again },
            Model { name: Some(_) } => Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once },
        }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        uses.model(caller, self.name)
    }
}

uses! {
    pub struct Uses {
        sessions: Arc<Sessions>,
        agent_setup: AgentSetup,
        operations: Operations,
        config: LiveConfig,
        lang: Lang,
    }
}

impl Uses {
    fn model(self, caller: &Caller, wanted: Option<String>) -> OpResult {
        let (ops, lang, session) = (self.clone(), self.lang, caller.session);
        if let Some(tier) = wanted.as_deref().and_then(Tier::named) {
            // The agent is restarted, as only then does it go back to its own default for what a tier leaves open.
            self.sessions.release(session);
            self.sessions.warm(session);
            return say(self.agent_setup.choose_tier(session, tier)?);
        }
        // People say 换 glm of a provider just as of a model.
        let is_provider = |name: &&String| self.config.get().providers.keys().any(|known| fold(known) == fold(name));
        if let Some(name) = wanted.as_ref().filter(is_provider).filter(|_| caller.person.role == Role::Owner) {
            return self.operations.run(caller, Provider { name: Some(name.clone()) });
        }
        let conversation = self.sessions.conversation(session)?;
        let reply = self.sessions.with_agent(&conversation, Timing::AtOnce, move |agent| async move {
            let models = agent.models().await?;
            let Some(wanted) = wanted else {
                let current = agent.state().await?.model.map_or_else(|| lang.unknown(), |model| model.to_string());
                return Ok(listing(lang.models_heading(&current), models.iter(), session, lang));
            };
            match matching(&models, &wanted)[..] {
                [model] => {
                    agent.set_model(model).await?;
                    let stored = ops
                        .agent_setup
                        .change_model_choice(session, |model_choice| model_choice.model = Some(model.clone()));
                    stored.map_err(|error| AgentError::Refused(error.to_string()))?;
                    Ok(lang.model_set(&model.to_string()).into())
                }
                [] => Ok(listing(lang.no_such_model(&excerpt(&wanted)), models.iter(), session, lang)),
                ref several => Ok(listing(lang.several_models(&wanted), several.iter().copied(), session, lang)),
            }
        });
        later(async move { reply.await.map_err(|error| agent_error(lang, error)) })
    }
}

fn listing<'a>(heading: String, models: impl Iterator<Item = &'a ModelName>, session: SessionId, lang: Lang) -> Reply {
    let mut providers: BTreeMap<&str, Vec<&ModelName>> = BTreeMap::new();
    models.for_each(|model| providers.entry(&model.provider).or_default().push(model));
    let most_each = (MOST_LISTED / providers.len().max(1)).clamp(1, MOST_OF_A_PROVIDER);
    let listed: Vec<_> =
        providers.values().flat_map(|models| models.iter().take(most_each)).take(MOST_LISTED).collect();
    let mut lines = vec![heading];
    lines.extend(
        providers
            .iter()
            .filter(|(provider, _)| !provider.is_empty())
            .map(|(provider, models)| lang.provider_line(provider, models.len())),
    );
    let unlisted = providers.values().map(Vec::len).sum::<usize>() - listed.len();
    lines.extend((unlisted > 0).then(|| lang.models_left_out(unlisted)));
    Reply::list(lines.join("\n"), session, listed.iter().map(|model| (model.to_string(), format!("/model {model}"))))
}
