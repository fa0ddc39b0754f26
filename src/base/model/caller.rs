//! The identity of whoever calls an operation.

use super::{Chat, CrewId, OWNER_CREW, Person, Session, SessionId, Turn, TurnId};
use crate::base::text::Lang;

/// The person, chat and session that an operation runs for.
#[derive(Clone, Debug)]
pub struct Caller {
    pub person: Person,
    pub chat: Chat,
    pub session: SessionId,
    /// The turn whose agent is calling.
    pub turn: Option<TurnId>,
}

impl Caller {
    pub fn in_chat(chat: Chat) -> Caller {
        Caller::speaking(chat.person, chat)
    }

    pub fn speaking(person: Person, chat: Chat) -> Caller {
        Caller { person, session: chat.session, turn: None, chat }
    }

    /// Returns whether what belongs to that crew may be shown here. The owner's private chats see every crew's.
    pub fn sees(&self, crew: CrewId) -> bool {
        [OWNER_CREW, crew].contains(&self.chat.crew)
    }

    /// Picks the wording for this caller. A person's names slash commands, and an agent's names tools.
    pub fn wording(&self, for_person: String, for_agent: impl Into<String>) -> String {
        if self.turn.is_some() { for_agent.into() } else { for_person }
    }

    pub fn lacks_session(&self, name: &str, lang: Lang) -> String {
        let for_agent = format!("There is no session {name}. The crew tool lists them, and spawn makes one.");
        self.wording(lang.no_such_session(name), for_agent)
    }

    /// Returns the caller for the agent of that turn. If the session and the chat are in different crews, it sees
    /// nothing of the owner's private crew: whatever it learns is shown to a group, or stays in a group's session.
    pub fn agent(turn: &Turn, session: &Session, chat: Chat) -> Caller {
        let crew = if session.crew == OWNER_CREW { chat.crew } else { session.crew };
        Caller { person: turn.person, chat: Chat { crew, ..chat }, session: session.id, turn: Some(turn.id) }
    }
}
