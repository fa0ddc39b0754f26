//! Names the sessions, chats and programs that take part in talks.

use serde::Serialize;

use crate::base::model::{ChannelKind, ChatId, OWNER_CREW, Peer, PersonId, Role, TERMINAL_CHAT, WEB_CHAT};
use crate::base::text::clip;
use crate::front::http::ApiParts;
use crate::store::Result;

/// The page draws the hub as it does a channel.
const HUB: ChannelKind = ChannelKind::named("hub");

/// So much of a channel's long id for a person or a group tells it from the others.
const ID_CHARS: usize = 12;

/// One side of a talk.
#[derive(Serialize)]
pub struct Party {
    pub peer: Peer,
    /// The name of the session, or of the chat's person or group.
    pub name: String,
    /// The chat's channel. A session has none.
    channel: Option<ChannelKind>,
    /// Who is in the chat. It is absent where the channel says all, as on the page and in the terminal.
    who: Option<Who>,
    /// Whether it is one of the owner's private chats.
    is_mine: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Who {
    Owner,
    Guest,
    Member,
    Group,
}

impl ApiParts {
    pub(super) fn party(&self, peer: Peer) -> Result<Party> {
        let other = |name, channel| Party { peer, name, channel, who: None, is_mine: false };
        let chat = match peer {
            Peer::Session(id) => return Ok(other(self.store.session(id)?.name, None)),
            Peer::Hub => return Ok(other(String::new(), Some(HUB))),
            Peer::Chat(id) => self.store.chat(id)?,
        };
        let who = match chat.person.role {
            _ if chat.is_page() || chat.id == TERMINAL_CHAT => None,
            _ if chat.is_group => Some(Who::Group),
            Role::Owner => Some(Who::Owner),
            Role::Guest => Some(Who::Guest),
            Role::Member => Some(Who::Member),
        };
        // A name that nobody chose is only that of a folder.
        let name = match who {
            _ if chat.is_named => chat.name.clone(),
            Some(Who::Member) => chat.address.clone(),
            _ => clip(chat.address.split('@').next().unwrap_or_default(), ID_CHARS),
        };
        let peer = if chat.is_page() { Peer::Chat(WEB_CHAT) } else { peer };
        Ok(Party { peer, name, channel: Some(chat.channel), who, is_mine: chat.crew == OWNER_CREW })
    }

    /// Returns a chat as the place where that person spoke. In a group it is named after them.
    pub(super) fn speaker(&self, person: PersonId, chat: ChatId) -> Result<Party> {
        let party = self.party(Peer::Chat(chat))?;
        Ok(match (&party.who, self.store.user_id_of(person)?) {
            (Some(Who::Group), Some(name)) => Party { name, who: Some(Who::Member), ..party },
            _ => party,
        })
    }
}
