//! Binds further WeChat accounts, from a chat or from the command line.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::Chats;
use crate::base::model::{ChatId, Newcomer};
use crate::base::process::gaps;
use crate::base::text::Lang;
use crate::chat::channel::{Accounts, BindEvent, Channels};
use crate::ops::{OpResult, refuse};
use crate::store::Store;

uses! {
    /// Starts the sign-in of a WeChat account, and describes the binding that results.
    pub struct Bindings {
        store: Store,
        channels: Channels,
        chats: Chats,
        lang: Lang,
    }
}

impl Bindings {
    /// Starts a sign-in by QR code, and returns its events. It ends when the receiver is dropped.
    pub fn begin_binding(&self, who: Newcomer) -> OpResult<mpsc::UnboundedReceiver<BindEvent>> {
        let weixin = self.accounts()?;
        if let Newcomer::Guest { name, may_run_unconfined } = &who {
            name.as_deref().map(|name| self.chats.check_name(name)).transpose()?;
            if self.store.owner_chats()?.is_empty() {
                return refuse(self.lang.owner_binds_first());
            }
            let gaps = gaps();
            if !may_run_unconfined && !gaps.is_empty() {
                return refuse(self.lang.guest_needs_consent(&self.lang.gaps(&gaps), &self.lang.how_to_close(&gaps)));
            }
        }
        Ok(weixin.bind(who))
    }

    /// Returns the message that confirms a binding. It names the role, since someone already known keeps the one that
    /// they had.
    pub fn describe_new_binding(&self, chat: ChatId) -> OpResult<String> {
        let chat = self.chats.follow_workspace(self.store.chat(chat)?)?;
        Ok(self.lang.bound_as(&chat.name, &self.channels.of(&chat).label(&chat)))
    }

    pub fn accounts(&self) -> OpResult<Arc<dyn Accounts>> {
        self.channels.accounts().map_or_else(|| refuse(self.lang.weixin_is_off()), Ok)
    }
}
