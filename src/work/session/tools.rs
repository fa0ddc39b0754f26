//! Works out which of wecrew's tools can work for a session, so that its model is offered no others.

use super::Sessions;
use crate::agent::ToolSpec;
use crate::base::model::{OWNER_CREW, SessionId};
use crate::store::Result;

/// The facts about a session on which some tools depend.
pub struct ToolScope {
    pub is_owners: bool,
    pub is_steward: bool,
    /// WeCom is on, and somebody who talks to the session has an account there.
    pub has_wecom_user: bool,
}

impl Sessions {
    pub fn tools_for(&self, session: SessionId) -> Result<Vec<ToolSpec>> {
        let (store, mut has_account) = (&self.parts.store, false);
        let crew = store.session(session)?.crew;
        for chat in store.chats()?.iter().filter(|chat| chat.crew == crew) {
            has_account |= chat.is_group || store.user_id_of(chat.person.id)?.is_some();
        }
        Ok((self.parts.tools)(&ToolScope {
            is_owners: crew == OWNER_CREW,
            is_steward: store.steward_tier(session)?.is_some(),
            has_wecom_user: has_account && self.parts.config.get().wecom.is_on(),
        }))
    }
}
