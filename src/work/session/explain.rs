//! Puts an agent's errors into words for a chat.

use crate::agent::AgentError;
use crate::base::text::Lang;

/// An agent's error in plain words, with what to do about it. `agent` is its name in the settings, if that is known.
pub fn explain(error: &AgentError, agent: Option<&str>, lang: Lang) -> String {
    let agent = agent.unwrap_or("agent");
    match error {
        AgentError::NotInstalled { program } => lang.agent_missing(program),
        AgentError::NotSignedIn(detail) => lang.agent_not_signed_in(agent, detail, &how_to_sign_in(agent, lang)),
        AgentError::Forbidden(detail) => lang.model_forbidden(agent, detail),
        AgentError::AnswerCut => lang.answer_cut(),
        AgentError::RateLimited(detail) => lang.agent_rate_limited(detail),
        AgentError::Provider(detail) => lang.model_failed(detail),
        AgentError::NothingToCompact => lang.nothing_to_compact(),
        AgentError::Lacks(ability) => lang.agent_lacks(&lang.ability(*ability)),
        AgentError::Refused(detail) => lang.agent_refused(detail),
        AgentError::NotAllowed(why) => why.clone(),
        AgentError::Gone(detail) => lang.agent_gone(detail),
    }
}

fn how_to_sign_in(agent: &str, lang: Lang) -> String {
    match agent {
        "omp" => lang.sign_in_to_omp(),
        "claude" => lang.sign_in_to_claude(),
        "codex" => lang.sign_in_to_codex(),
        _ => lang.sign_in_to_agent(),
    }
}
