//! Letting people into WeCom chats, and out again.

use super::{OpResult, Ops, refuse, say};
use crate::model::*;
use crate::text::excerpt;

const LONGEST_ID: usize = 128;

impl Ops {
    /// A group is shown only its own.
    pub(super) fn list_members(&self, caller: &Caller) -> OpResult {
        let mut members = self.store.memberships()?;
        members.retain(|member| !caller.chat.is_group || member.address == caller.chat.address);
        let mut lines = vec![if members.is_empty() { self.lang.no_members() } else { self.lang.members_heading() }];
        for member in &members {
            let approver = if member.approves { format!(" · {}", self.lang.approver()) } else { String::new() };
            lines.push(format!("· {} · {}{approver}", member.user, self.place_of(member)?));
        }
        lines.push(self.lang.members_hint());
        say(lines.join("\n"))
    }

    pub(super) fn allow(&self, caller: &Caller, user: String, chat: Option<&str>, approves: bool) -> OpResult {
        self.wecom()?;
        if user.starts_with('@') || user.len() > LONGEST_ID {
            return refuse(self.lang.not_a_user_id(&excerpt(&user)));
        }
        if self.store.wecom_user(OWNER)?.as_ref() == Some(&user) {
            return refuse(self.lang.that_is_the_owner());
        }
        let address = self.group_meant(caller, chat)?.map_or(user.clone(), |group| group.address);
        let member = Membership { user, address, approves };
        self.store.admit(&member)?;
        let place = self.place_of(&member)?;
        let mut lines = vec![self.lang.allowed(&member.user, &place)];
        lines.push(if approves { self.lang.may_approve() } else { self.lang.may_not_approve() });
        lines.extend((member.address == member.user).then(|| self.lang.groups_are_separate(&member.user)));
        say(lines.join("\n"))
    }

    /// With no group in question it is from everywhere.
    pub(super) fn deny(&self, caller: &Caller, user: &str, chat: Option<&str>) -> OpResult {
        let group = self.group_meant(caller, chat)?;
        let mut members = self.store.memberships()?;
        members
            .retain(|member| member.user == user && group.as_ref().is_none_or(|group| group.address == member.address));
        if members.is_empty() {
            return refuse(self.lang.no_such_member(&excerpt(user)));
        }
        for member in &members {
            self.tasks.cancel_all_of(|task| {
                let is_theirs = self.store.wecom_user(task.person.id)?.as_ref() == Some(&member.user);
                Ok(is_theirs && self.store.chat(task.chat)?.address == member.address)
            })?;
            self.store.expel(member)?.into_iter().for_each(|session| self.sessions.recycle(session));
        }
        let places = members.iter().map(|member| self.place_of(member)).collect::<OpResult<Vec<_>>>()?;
        say(self.lang.denied(user, &places.join(", ")))
    }

    /// The one that is named, or else the one that the caller is in.
    fn group_meant(&self, caller: &Caller, name: Option<&str>) -> OpResult<Option<Chat>> {
        match name.map(|name| self.reachable_chat(caller, Some(name))).transpose()? {
            Some(chat) if !chat.is_group => refuse(self.lang.not_a_group(&chat.name)),
            named => Ok(named.or_else(|| caller.chat.is_group.then(|| caller.chat.clone()))),
        }
    }

    fn place_of(&self, member: &Membership) -> OpResult<String> {
        let group = self.store.chats()?.into_iter().find(|chat| chat.is_group && chat.address == member.address);
        Ok(group.map_or_else(|| self.lang.their_private_chat(), |group| self.lang.the_group(&group.name)))
    }
}
