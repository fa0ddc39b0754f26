//! What only WeCom has: live replies, and online documents.

use std::sync::Arc;

use super::{OpError, OpResult, Ops, refuse, say};
use crate::base::model::{Caller, UseDocuments, Verbosity};
use crate::chat::channel::OrganisationBot;

impl Ops {
    pub fn wecom(&self) -> OpResult<Arc<dyn OrganisationBot>> {
        self.channels.organisation_bot().ok_or_else(|| OpError::Refused(self.lang.wecom_is_off()))
    }

    pub(super) fn verbose(&self, caller: &Caller, level: Option<Verbosity>) -> OpResult {
        if self.channels.of(&caller.chat).drafts().is_none() {
            return refuse(self.lang.verbose_is_for_wecom());
        }
        level.into_iter().try_for_each(|level| self.store.set_verbosity(caller.chat.id, level))?;
        let now = match self.store.verbosity(caller.chat.id)? {
            Verbosity::Off => self.lang.verbose_off(),
            Verbosity::Brief => self.lang.verbose_brief(),
            Verbosity::Full => self.lang.verbose_full(),
        };
        say(if level.is_some() { now } else { format!("{now}\n{}", self.lang.help_verbose()) })
    }

    pub(super) fn use_documents(&self, caller: &Caller, request: UseDocuments) -> OpResult {
        let (wecom, chat) = (self.wecom()?.clone(), caller.chat.clone());
        let Some(user) = self.store.user_id_of(caller.person.id)? else { return refuse(self.lang.not_a_wecom_user()) };
        self.later(|_| async move {
            wecom.use_documents(&user, &chat, &request).await.map(Into::into).map_err(OpError::Refused)
        })
    }
}
