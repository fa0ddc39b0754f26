//! Logs each tool whose effects wecrew does not know, once, as a newer agent may have one that should ask.

use std::collections::BTreeSet;

use parking_lot::Mutex;

use crate::agent::AgentEvent;
use crate::base::model::ToolEffect;
use crate::base::text::excerpt;

/// An agent that gives its calls no names has a new title for each.
const MOST_LOGGED: usize = 200;

static LOGGED: Mutex<BTreeSet<(String, String)>> = Mutex::new(BTreeSet::new());

pub fn note(event: &AgentEvent, agent: &str) {
    let call = match event {
        AgentEvent::ToolStarted(call) => call,
        AgentEvent::Permit(request) => &request.subject,
        _ => return,
    };
    if call.effects.contains(&ToolEffect::Unknown) {
        let (mut logged, tool) = (LOGGED.lock(), excerpt(&call.name));
        if logged.len() < MOST_LOGGED && logged.insert((agent.to_owned(), tool.clone())) {
            tracing::warn!("{agent} called the tool {tool:?}, whose effects wecrew does not know");
        }
    }
}
