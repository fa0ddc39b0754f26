//! Who may make each request. The `match` has no wildcard, so a new request does not compile until that is stated.

use super::ControlRequest;

/// Who may ask, besides the owner's own processes.
pub enum Askers {
    Owner,
    /// The agents of the owner's private sessions.
    OwnersAgents,
    /// Every agent, including a guest's, a member's and a group's. This is for requests that an agent needs in order to
    /// work at all.
    AnyAgent,
}

impl ControlRequest {
    #[deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]
    pub(super) fn askers(&self) -> Askers {
        match self {
            ControlRequest::Hook(_) | ControlRequest::Tools | ControlRequest::CallTool { .. } => Askers::AnyAgent,
            ControlRequest::Status
            | ControlRequest::Send { .. }
            | ControlRequest::WebToken
            | ControlRequest::WebLogin => Askers::OwnersAgents,
            // The hub refuses agents itself, and tells them what to use instead.
            ControlRequest::Hub { .. } => Askers::OwnersAgents,
            ControlRequest::Bind(_)
            | ControlRequest::PairingCode(_)
            | ControlRequest::Bindings
            | ControlRequest::Unbind(_)
            | ControlRequest::Pair
            | ControlRequest::Reconnect
            | ControlRequest::Reload { .. }
            | ControlRequest::Configure(_)
            | ControlRequest::Attach(_)
            | ControlRequest::Chat
            | ControlRequest::Say(_)
            | ControlRequest::Drain => Askers::Owner,
        }
    }
}
