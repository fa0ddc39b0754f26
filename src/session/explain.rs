//! An agent's errors as a chat reads them.

use crate::agent::AgentError;
use crate::text::Lang;

/// An agent's error in plain words, with what to do about it.
pub fn explain(error: &AgentError, lang: Lang) -> String {
    match error {
        AgentError::NotInstalled { program } => lang.agent_missing(program),
        AgentError::NotSignedIn(detail) => lang.agent_not_signed_in(detail),
        AgentError::RateLimited(detail) => lang.agent_rate_limited(detail),
        AgentError::Provider(detail) => lang.model_failed(detail),
        AgentError::NothingToCompact => lang.nothing_to_compact(),
        AgentError::Lacks(ability) => lang.agent_lacks(&lang.ability(*ability)),
        AgentError::Refused(detail) => lang.agent_refused(detail),
        AgentError::Gone(detail) => lang.agent_gone(detail),
    }
}
