//! Chooses a model for a tier, and checks that a helper's agent has the model that was asked for.

use super::{AgentResult, Sessions};
use crate::agent::{Agent, AgentError};
use crate::base::model::{AgentState, ModelChoice, ModelName, Post, Purpose, SessionId, Tier};
use crate::base::text::excerpt;
use crate::store::Result;

impl Sessions {
    /// Returns the model and effort that a tier means for an agent: from the settings, or else from its backend.
    pub fn tier_choice(&self, agent: &str, tier: Tier) -> AgentResult<ModelChoice> {
        let usual = self.parts.backends.named(agent)?.tier(tier);
        let config = self.parts.config.get();
        let own = config.agents.named(agent).and_then(|program| program.tiers.get(&tier));
        let own = own.cloned().unwrap_or_default();
        Ok(ModelChoice { model: own.model.or(usual.model), effort: own.effort.or(usual.effort) })
    }

    /// Checks that a new helper's agent has the wanted model, which was named before the agent ran. If it lacks that
    /// model it stays on its default, and the chat is told.
    /// A tier's model is not checked, as a tier asks for no model in particular.
    pub(super) async fn check_model(&self, helper: SessionId, name: &str, agent: &dyn Agent, wanted: &ModelName) {
        let is_of =
            |tier| self.tier_choice(name, tier).is_ok_and(|model_choice| model_choice.model.as_ref() == Some(wanted));
        if Tier::ALL.into_iter().any(is_of) {
            return;
        }
        let Ok(AgentState { model: actual, .. }) = agent.state().await else { return };
        if actual.as_ref() != Some(wanted)
            && let Err(AgentError::Refused(_) | AgentError::Lacks(_)) = agent.set_model(wanted).await
            && let Err(error) = self.report_model(helper, wanted, actual)
        {
            tracing::error!("session {helper}: storage failed: {error}");
        }
    }

    fn report_model(&self, helper: SessionId, wanted: &ModelName, actual: Option<ModelName>) -> Result<()> {
        let (store, lang) = (&self.parts.store, self.parts.config.get().language);
        let Some(turn) = store.next_turn(helper)? else { return Ok(()) };
        let actual = actual.map_or_else(|| lang.default_model(), |model| model.to_string());
        let text = lang.helper_lacks_model(&store.session(helper)?.name, &excerpt(&wanted.to_string()), &actual);
        self.parts.send_queue.post(turn.reply_to, &Post::text(Purpose::Notice, text)).map(drop)
    }
}
