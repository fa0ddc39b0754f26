//! `/wx`: further WeChat accounts, the owner's own and guests'.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::{OpResult, Ops, refuse, say};
use crate::base::model::{
    Caller, ChannelKind, ChatId, FileKind, Newcomer, OWNER_CREW, OutFile, Outbound, Post, Purpose,
};
use crate::base::process::gaps;
use crate::base::text::cost;
use crate::chat::channel::Accounts;
use crate::chat::channel::BindEvent;
use crate::chat::qr;

impl Ops {
    pub(super) fn list_bindings(&self) -> OpResult {
        let (lang, health) = (self.lang, self.weixin()?.health());
        let mut lines = Vec::new();
        for chat in self.chats()?.iter().filter(|chat| chat.channel == ChannelKind::WEIXIN) {
            let row = health.iter().find(|row| row.account.as_ref() == Some(&chat.address));
            let mut facts = vec![
                self.channels.of(chat).label(chat),
                row.map_or(lang.link_unbound(), |row| row.state.describe(lang)),
            ];
            if self.store.guest(chat.crew)?.is_some() {
                let is_tolerated = !self.store.tolerated_gaps(chat.crew)?.is_empty();
                facts.extend((is_tolerated && !gaps().is_empty()).then(|| lang.not_confined()));
                let budget = self.sessions.budget(chat.crew)?;
                facts.extend(budget.map(|it| lang.spent_of_budget(&cost(it.spent, 0.0), &cost(it.limit, 0.0))));
            }
            lines.push(format!("· {}（{}）", chat.name, facts.join(" · ")));
        }
        lines.extend(
            health.iter().filter(|row| row.account.is_none()).map(|row| format!("· {}", row.state.describe(lang))),
        );
        lines.push(lang.help_wx());
        say(lines.join("\n"))
    }

    /// The sign-in ends when the receiver is dropped.
    pub fn begin_binding(&self, who: Newcomer) -> OpResult<mpsc::UnboundedReceiver<BindEvent>> {
        let weixin = self.weixin()?;
        if let Newcomer::Guest { name, may_run_unconfined } = &who {
            name.as_deref().map(|name| self.check_chat_name(name)).transpose()?;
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

    pub(super) fn bind_in_chat(&self, caller: &Caller, who: Newcomer) -> OpResult {
        let (lang, chat) = (self.lang, caller.chat.id);
        let heading = if who == Newcomer::Owner { lang.scan_as_owner() } else { lang.scan_as_guest() };
        let mut events = self.begin_binding(who)?;
        self.later(|ops| async move {
            let post = |content| ops.send_queue.post(chat, &Post { content, ..Post::text(Purpose::Reply, "") });
            let mut notes = Some(lang.scan_notes());
            while let Some(event) = events.recv().await {
                match event {
                    BindEvent::Code(url) => {
                        let lines = [heading.clone(), lang.scan_address(&url)].into_iter().chain(notes.take());
                        post(Outbound::Text(lines.collect::<Vec<_>>().join("\n")))?;
                        match ops.picture_of(&url) {
                            Ok(picture) => drop(post(Outbound::File(picture))?),
                            Err(error) => tracing::warn!("could not draw a QR code, so only its address goes: {error}"),
                        }
                    }
                    BindEvent::Say(text) => drop(post(Outbound::Text(text))?),
                    BindEvent::Bound(chat) => return Ok(ops.describe_new_binding(chat)?.into()),
                    BindEvent::Failed(why) => return refuse(why),
                }
            }
            refuse(lang.internal_error())
        })
    }

    fn picture_of(&self, url: &str) -> anyhow::Result<OutFile> {
        Ok(self.outbox.spool.keep(&qr::png(url)?[..], "qr.png".into(), Some(FileKind::Image))?)
    }

    /// Someone whom we know keeps their role, so it is said which they have.
    pub fn describe_new_binding(&self, chat: ChatId) -> OpResult<String> {
        let chat = self.follow_workspace(self.store.chat(chat)?)?;
        Ok(self.lang.bound_as(&chat.name, &self.channels.of(&chat).label(&chat)))
    }

    pub(super) fn enter_pairing_code(&self, digits: &str) -> OpResult {
        let taken = self.channels.accounts().is_some_and(|weixin| weixin.submit_code(digits));
        if taken { say(self.lang.pairing_code_entered()) } else { refuse(self.lang.no_code_wanted()) }
    }

    /// Without a name: the only binding besides the one that asks.
    pub(super) fn unbind(&self, caller: &Caller, name: Option<&str>) -> OpResult {
        let (lang, weixin, bindings) = (self.lang, self.weixin()?, self.store.bindings()?);
        let mut others = self.chats()?;
        others.retain(|chat| chat.id != caller.chat.id && bindings.iter().any(|binding| binding.chat == chat.id));
        let chat = match (name, &others[..]) {
            (Some(_), _) => self.reachable_chat(caller, name)?,
            (None, [only]) => only.clone(),
            (None, _) => return refuse(lang.unbind_which()),
        };
        if !others.contains(&chat) {
            return refuse(if chat.id == caller.chat.id {
                lang.unbind_elsewhere()
            } else {
                lang.not_bound(&chat.name)
            });
        }
        weixin.unbind(chat.id)?;
        self.editor.stop(chat.id)?;
        self.tasks.cancel_all_of(|task| Ok(chat.crew != OWNER_CREW && task.chat == chat.id))?;
        for row in
            self.store.all_sessions()?.iter().filter(|row| chat.crew != OWNER_CREW && row.session.crew == chat.crew)
        {
            drop(self.sessions.stop(row.session.id)?);
            self.sessions.kill(row.session.id);
        }
        say(lang.unbound(&chat.name))
    }

    fn weixin(&self) -> OpResult<Arc<dyn Accounts>> {
        self.channels.accounts().map_or_else(|| refuse(self.lang.weixin_is_off()), Ok)
    }
}
