//! Who may make each request. The `match` has no wildcard, so a new request does not compile until that is stated.

use super::Request;

/// Who may ask, besides the owner's own processes.
pub enum Askers {
    Owner,
    /// The agents of the owner's private sessions.
    OwnersAgents,
    /// A guest's, a member's and a group's agents too. It is what an agent needs in order to work at all.
    AnyAgent,
}

impl Request {
    #[deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]
    pub(super) fn askers(&self) -> Askers {
        match self {
            Request::Hook(_) | Request::Tools | Request::CallTool { .. } => Askers::AnyAgent,
            Request::Status | Request::Send { .. } | Request::WebToken | Request::WebLogin => Askers::OwnersAgents,
            // The hub turns them away itself, and tells them what to use instead.
            Request::Hub { .. } => Askers::OwnersAgents,
            Request::Bind(_)
            | Request::PairingCode(_)
            | Request::Bindings
            | Request::Unbind(_)
            | Request::Pair
            | Request::Reconnect
            | Request::Reload { .. }
            | Request::Configure(_)
            | Request::Attach(_)
            | Request::Chat
            | Request::Say(_)
            | Request::Drain => Askers::Owner,
        }
    }
}
