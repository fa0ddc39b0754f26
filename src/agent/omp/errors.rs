//! Classifies the errors with which omp refuses requests.

use crate::agent::AgentError;
use crate::agent::errors::of_model_call;

pub fn of_request(message: &str) -> AgentError {
    if message.starts_with("Nothing to compact") || message.starts_with("Already compacted") {
        return AgentError::NothingToCompact;
    }
    // What follows is advice about commands of omp's terminal interface.
    match of_model_call(None, message.split("\n\n").next().unwrap_or_default()) {
        AgentError::Provider(text) => AgentError::Refused(text),
        known => known,
    }
}

/// Whether a prompt was refused only because a run is under way.
pub fn is_busy(refusal: &AgentError) -> bool {
    matches!(refusal, AgentError::Refused(text) if text.contains("already processing"))
}

#[cfg(test)]
mod tests {
    use super::AgentError::*;
    use super::*;

    #[test]
    fn sorts_refused_requests() {
        assert_eq!(of_request("Nothing to compact (session too small)"), NothingToCompact);
        assert_eq!(of_request("Model not found: a/b"), Refused("Model not found: a/b".into()));
        assert_eq!(of_request("No API key found for a.\n\nUse /login"), NotSignedIn("No API key found for a.".into()));
    }
}
