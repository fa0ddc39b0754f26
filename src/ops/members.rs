//! Letting people into WeCom chats and out again, and the owner's consent to less confinement.

use super::{OpResult, Ops, Outcome, Reply, refuse, say};
use crate::base::model::{Caller, Chat, Exemption, Membership, OWNER, Post, Purpose, Subject, Time, TurnState};
use crate::base::text::excerpt;

const LONGEST_ID: usize = 128;

impl Ops {
    /// A group is shown only its own.
    pub(super) fn list_members(&self, caller: &Caller) -> OpResult {
        let mut members = self.store.memberships()?;
        members.retain(|member| !caller.chat.is_group || member.address == caller.chat.address);
        let mut lines = vec![if members.is_empty() { self.lang.no_members() } else { self.lang.members_heading() }];
        for member in &members {
            let mut facts = vec![member.user.clone(), self.place_of(member)?];
            facts.extend(member.approves.then(|| self.lang.approver()));
            facts.extend(member.trusted.then(|| self.lang.trusted()));
            lines.push(format!("· {}", facts.join(" · ")));
        }
        lines.push(self.lang.members_hint());
        say(lines.join("\n"))
    }

    /// Each of the two words adds to what the person has, and trust is asked about first. With neither, both are taken back.
    pub(super) fn allow(
        &self,
        caller: &Caller,
        user: String,
        chat: Option<&str>,
        approves: bool,
        trusted: bool,
    ) -> OpResult {
        self.wecom()?;
        if user.starts_with('@') || user.len() > LONGEST_ID {
            return refuse(self.lang.not_a_user_id(&excerpt(&user)));
        }
        if self.store.user_id_of(OWNER)?.as_ref() == Some(&user) {
            return refuse(self.lang.that_is_the_owner());
        }
        let address = self.group_meant(caller, chat)?.map_or(user.clone(), |group| group.address);
        let before = self.membership(&user, &address)?;
        let kept = before.as_ref().filter(|_| approves || trusted);
        let approves = approves || kept.is_some_and(|kept| kept.approves);
        let member = Membership { user, address, approves, trusted: kept.is_some_and(|kept| kept.trusted) };
        self.store.admit(&member)?;
        // This command replaces any earlier one about them that is still to be confirmed.
        let subject =
            Subject::Exemption(Exemption::Trust { user: member.user.clone(), address: member.address.clone() });
        for chat in self.store.chats()? {
            let open = self.store.open_questions(chat.id)?;
            open.iter()
                .filter(|old| old.subject == subject)
                .try_for_each(|old| self.store.close_question(old.id, Time::now()))?;
        }

        let (lang, place, is_private) = (self.lang, self.place_of(&member)?, member.address == member.user);
        let mut lines = vec![lang.allowed(&member.user, &place)];
        if before.is_some_and(|before| before.trusted) && !member.trusted {
            self.store.sessions_acting_for(&member)?.into_iter().for_each(|session| self.sessions.recycle(session));
            lines.push(lang.trust_withdrawn());
        }
        lines.extend(approves.then(|| lang.may_approve()));
        if trusted && !member.trusted {
            lines.push(lang.trust_means(&member.user, &place));
            lines.extend((!is_private).then(|| lang.trust_in_group()));
            let offer = Some((subject, vec![lang.trust_them(), lang.keep_confined()]));
            return Ok(Outcome::Now(Reply { offer, ..lines.join("\n").into() }));
        }
        lines.extend(member.trusted.then(|| lang.is_trusted()));
        lines.extend((!approves && !member.trusted).then(|| lang.may_not_approve()));
        lines.extend(is_private.then(|| lang.groups_are_separate(&member.user)));
        say(lines.join("\n"))
    }

    pub(super) fn rule_on_exemption(&self, exemption: &Exemption, agrees: bool) -> OpResult {
        match exemption {
            Exemption::Trust { user, .. } if !agrees => say(self.lang.stays_confined(user)),
            Exemption::Trust { user, address } => {
                let Some(member) = self.membership(user, address)? else {
                    return refuse(self.lang.no_such_member(user));
                };
                let group = self.store.chats()?.into_iter().find(|chat| chat.is_group && chat.address == *address);
                self.store.admit(&Membership { trusted: true, ..member })?;
                let undo = format!("/allow {user} {}", group.map(|group| group.name).unwrap_or_default());
                say(self.lang.now_trusted(user, undo.trim_end()))
            }
            Exemption::Gaps { session, gaps } if agrees => {
                self.store.tolerate_gaps(self.store.session(*session)?.crew, gaps)?;
                self.store.move_turns(*session, TurnState::Held, TurnState::Queued)?;
                self.sessions.look(*session);
                say(self.lang.gaps_agreed())
            }
            Exemption::Gaps { session, .. } => {
                if let Some(held) = self.store.turns_in(*session, TurnState::Held)?.last() {
                    self.send_queue.post(held.reply_to, &Post::text(Purpose::Notice, self.lang.gaps_refused()))?;
                }
                say(self.lang.left_as_it_is())
            }
        }
    }

    fn membership(&self, user: &str, address: &str) -> OpResult<Option<Membership>> {
        Ok(self.store.memberships()?.into_iter().find(|member| member.user == user && member.address == address))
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
                let is_theirs = self.store.user_id_of(task.person.id)?.as_ref() == Some(&member.user);
                Ok(is_theirs && self.store.chat(task.chat)?.address == member.address)
            })?;
            self.store.expel(member)?;
            self.store.sessions_acting_for(member)?.into_iter().for_each(|session| self.sessions.recycle(session));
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
