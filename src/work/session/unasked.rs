//! Tells the owner where approvals do not hold: before an agent that may not ask is first used, and when one has not asked.

use std::collections::{HashMap, HashSet};

use super::active::Active;
use super::{SessionParts, gate};
use crate::agent::AgentEvent;
use crate::base::model::{ChatId, OWNER_CREW, Post, Purpose, SessionId, Time, ToolUse, Trigger};
use crate::base::redact::redact_known;
use crate::policy::approval::Verdict;
use crate::store::Result;

/// Beyond this many calls at once, further ones are not followed.
const MOST_CALLS: usize = 1000;

/// Says what an agent runs without asking, the first time that it is started.
pub fn tell_of_gap(parts: &SessionParts, session: SessionId, agent: &str) -> Result<()> {
    let (store, Some(gap)) = (&parts.store, parts.backends.approval_gap(agent)) else { return Ok(()) };
    let turn = store.next_turn(session)?.or(store.latest_turn(session, Time::now())?);
    let text = parts.config.get().language.approval_gap(agent, gap);
    store.atomically(|| match store.note_gap_told(agent)? {
        true => tell(parts, turn.as_ref().map(|turn| turn.reply_to), &text),
        false => Ok(()),
    })
}

/// Looks out for calls that the policy would have held up, and that an agent runs without asking.
#[derive(Default)]
pub struct Lookout {
    asked: HashSet<String>,
    /// The running calls that need approval, each as it would be shown.
    due: HashMap<String, String>,
    has_told: bool,
}

/// The start or the end of a tool call.
pub enum Step {
    Start(ToolUse),
    End { id: String, failed: bool },
}

impl Lookout {
    /// Notes a request for permission, or returns the step that `look_at` is to be given.
    pub fn hear(&mut self, event: &AgentEvent) -> Option<Step> {
        match event {
            AgentEvent::Permit(request) if self.asked.len() < MOST_CALLS => {
                self.asked.insert(request.subject.id.clone());
                None
            }
            AgentEvent::ToolStarted(call) => Some(Step::Start(call.clone())),
            AgentEvent::ToolFinished { id, failed, .. } => Some(Step::End { id: id.clone(), failed: *failed }),
            _ => None,
        }
    }
}

/// Follows a step that the turn's watch has noted, so that a file which the call has just made is known to be new. A call
/// is judged when it starts, as what it deletes is most likely still there. The owner is told once in a turn.
pub fn look_at(step: &Step, agent: &str, active: &mut Active, parts: &SessionParts) -> Result<()> {
    let (Active { lookout, turn, watch, .. }, lang) = (active, parts.config.get().language);
    match step {
        _ if lookout.has_told => {}
        Step::Start(call) if !lookout.asked.contains(&call.id) && lookout.due.len() < MOST_CALLS => {
            let triggers: Vec<Trigger> = match gate::judge(parts, turn, call, Some(watch))? {
                Verdict::Ask { triggers, .. } => triggers,
                Verdict::Denied(_) => Vec::new(),
                Verdict::Harmless | Verdict::InWindow | Verdict::Allowed(_) => return Ok(()),
            };
            lookout.due.insert(call.id.clone(), redact_known(&lang.call_on_one_line(call, &triggers)));
        }
        Step::End { id, failed } => {
            if let (Some(call), false, false) = (lookout.due.remove(id), lookout.asked.remove(id), failed) {
                let session = parts.store.session(turn.session)?.name;
                tell(parts, Some(turn.reply_to), &lang.ran_unasked(&session, agent, &call))?;
                lookout.has_told = true;
            }
        }
        _ => {}
    }
    Ok(())
}

/// Posts a notice in this chat if it is a private one of the owner's, and else in their default chat.
fn tell(parts: &SessionParts, chat: Option<ChatId>, text: &str) -> Result<()> {
    let chat = match chat {
        Some(chat) if parts.store.chat(chat)?.crew == OWNER_CREW => chat,
        _ => parts.store.default_chat()?,
    };
    parts.send_queue.post(chat, &Post::text(Purpose::Notice, text)).map(drop)
}
