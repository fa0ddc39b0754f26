//! Seeing and choosing a session's model.

use std::collections::BTreeMap;

use super::{OpResult, Ops};
use crate::agent::AgentError;
use crate::model::*;
use crate::session::Timing;
use crate::text::{Lang, excerpt};

/// Some providers offer hundreds.
const MOST_LISTED: usize = 12;

impl Ops {
    pub(super) fn model(&self, caller: &Caller, wanted: Option<String>) -> OpResult {
        let (store, lang, session) = (self.store.clone(), self.lang, caller.session);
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
                    store
                        .session(session)
                        .and_then(|old| {
                            store.set_setting(session, &Setting { model: Some(model.clone()), ..old.setting })
                        })
                        .map_err(|error| AgentError::Refused(error.to_string()))?;
                    Ok(lang.model_set(&model.to_string()))
                }
                [] => Ok(listing(lang.no_such_model(&excerpt(&wanted)), models.iter(), lang)),
                ref several => Ok(listing(lang.several_models(&wanted), several.iter().copied(), lang)),
            }
        });
        self.later(|ops| async move { Ok(text.await.map_err(|error| ops.agent_error(error))?.into()) })
    }
}

/// The whole name, else the id alone, else any part.
fn matching<'a>(models: &'a [ModelName], wanted: &str) -> Vec<&'a ModelName> {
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
