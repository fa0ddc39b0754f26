//! Finds and names the chats to which members are admitted.

use std::sync::Arc;

use super::Chats;
use crate::base::model::{Caller, Chat, Membership};
use crate::base::text::Lang;
use crate::chat::channel::{Channels, OrganisationBot};
use crate::ops::{OpResult, refuse};
use crate::store::Store;

uses! {
    /// Works out which group `/allow` or `/deny` means, and names the chat of a membership.
    pub struct Members {
        store: Store,
        chats: Chats,
        lang: Lang,
    }
}

impl Members {
    /// Returns the group that is named, or else the one that the caller is in, if any.
    pub fn group_meant(&self, caller: &Caller, name: Option<&str>) -> OpResult<Option<Chat>> {
        match name.map(|name| self.chats.reachable(caller, Some(name))).transpose()? {
            Some(chat) if !chat.is_group => refuse(self.lang.not_a_group(&chat.name)),
            named => Ok(named.or_else(|| caller.chat.is_group.then(|| caller.chat.clone()))),
        }
    }

    pub fn place_of(&self, member: &Membership) -> OpResult<String> {
        let group = self.store.chats()?.into_iter().find(|chat| chat.is_group && chat.address == member.address);
        Ok(group.map_or_else(|| self.lang.their_private_chat(), |group| self.lang.the_group(&group.name)))
    }
}

/// Returns the channel that has members, or the refusal that says how to set it up.
pub fn organisation_bot(channels: &Channels, lang: Lang) -> OpResult<Arc<dyn OrganisationBot>> {
    channels.organisation_bot().map_or_else(|| refuse(lang.wecom_is_off()), Ok)
}
