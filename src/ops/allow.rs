//! `/allow` lists or admits members. This file also handles the owner's answers to questions about relaxing
//! confinement.

use std::sync::Arc;

use super::common::{Members, organisation_bot};
use super::{
    Access, AnyOperation, Command, Entry, OpResult, Operation, Outcome, Parser, Privacy, Repeat, Reply, Right, Topic,
    refuse, say,
};
use crate::base::model::{Caller, Exemption, Membership, OWNER, Post, Purpose, Subject, Time, TurnState, fold};
use crate::base::text::{Lang, Words, excerpt};
use crate::chat::channel::Channels;
use crate::chat::delivery::SendQueue;
use crate::store::Store;
use crate::work::session::Sessions;

const LONGEST_ID: usize = 128;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["allow"],
    topic: Topic::Chats,
    help: Words {
        zh: "/allow [ID] [群名] [approver] [trusted] 查看成员，或让某人在企业微信里使用；加 approver 则可以审批，加 trusted 则不隔离",
        en: "/allow [ID] [GROUP] [approver] [trusted] list members, or let someone into a WeCom chat, perhaps to approve or to run unconfined",
    },
    forms: "`/allow [ID [GROUP] [approver] [trusted]]`",
    manual: "Lists or admits WeCom [members](../guides/guests.md#wecom-members-and-groups). Owner only.",
    parse: Parser::Args(parse),
});

#[derive(Debug)]
pub enum Allow {
    List,
    Admit { user: String, chat: Option<String>, approves: bool, trusted: bool },
}

impl Operation for Allow {
    type Uses = Uses;

    fn access(&self) -> Access {
        match self {
            Allow::List => Access { right: Right::Owner, privacy: Privacy::Anywhere, repeat: Repeat::Again },
            Allow::Admit { .. } => Access { right: Right::Owner, privacy: Privacy::Anywhere, repeat: Repeat::Once },
        }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self {
            Allow::List => uses.list_members(caller),
            Allow::Admit { user, chat, approves, trusted } => {
                uses.allow(caller, user, chat.as_deref(), approves, trusted)
            }
        }
    }
}

uses! {
    /// The services and handlers of `/allow`. `answer` calls it for questions about confinement.
    pub struct Uses {
        store: Store,
        sessions: Arc<Sessions>,
        send_queue: Arc<SendQueue>,
        channels: Channels,
        members: Members,
        lang: Lang,
    }
}

impl Uses {
    /// Lists the members. A group is shown only its own.
    fn list_members(&self, caller: &Caller) -> OpResult {
        let mut members = self.store.memberships()?;
        members.retain(|member| !caller.chat.is_group || member.address == caller.chat.address);
        let mut lines = vec![if members.is_empty() { self.lang.no_members() } else { self.lang.members_heading() }];
        for member in &members {
            let mut facts = vec![member.user.clone(), self.members.place_of(member)?];
            facts.extend(member.approves.then(|| self.lang.approver()));
            facts.extend(member.trusted.then(|| self.lang.trusted()));
            lines.push(format!("· {}", facts.join(" · ")));
        }
        lines.push(self.lang.members_hint());
        say(lines.join("\n"))
    }

    /// Admits a person to a chat. `approves` and `trusted` each add to the rights that the person has, and the owner is
    /// asked to confirm trust first. With neither, both rights are taken back.
    fn allow(&self, caller: &Caller, user: String, chat: Option<&str>, approves: bool, trusted: bool) -> OpResult {
        organisation_bot(&self.channels, self.lang)?;
        if user.starts_with('@') || user.len() > LONGEST_ID {
            return refuse(self.lang.not_a_user_id(&excerpt(&user)));
        }
        if self.store.user_id_of(OWNER)?.as_ref() == Some(&user) {
            return refuse(self.lang.that_is_the_owner());
        }
        let address = self.members.group_meant(caller, chat)?.map_or(user.clone(), |group| group.address);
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

        let (lang, place, is_private) = (self.lang, self.members.place_of(&member)?, member.address == member.user);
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

    pub(super) fn decide_exemption(&self, exemption: &Exemption, agrees: bool) -> OpResult {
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
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let words = rest.split(|letter: char| letter.is_whitespace() || ",，、".contains(letter));
    let mut words: Vec<_> = words.filter(|word| !word.is_empty()).map(str::to_owned).collect();
    let is_bare = words.is_empty();
    let mut take = |names: &[&str]| words.extract_if(.., |word| names.contains(&&*fold(word))).count() > 0;
    let (approves, trusted) = (take(&["approver", "审批人"]), take(&["trusted", "trust", "信任", "可信"]));
    // These words are accepted and dropped, since the command without flags already withdraws trust.
    take(&["untrusted", "untrust", "不信任", "取消信任", "收回信任"]);
    let operation = match &words[..] {
        [] if is_bare => Allow::List,
        [user, chat @ ..] if chat.len() < 2 => {
            Allow::Admit { user: user.clone(), chat: chat.first().cloned(), approves, trusted }
        }
        _ => return None,
    };
    Some(operation.into())
}
