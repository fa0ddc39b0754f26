//! `/wx` lists, binds and unbinds further WeChat accounts, the owner's own and guests'.

use std::sync::Arc;

use super::common::{Bindings, Chats};
use super::{
    Access, AnyOperation, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, later, refuse,
    say,
};
use crate::base::model::{Caller, ChannelKind, FileKind, Newcomer, OWNER_CREW, OutFile, Outbound, Post, Purpose, fold};
use crate::base::process::gaps;
use crate::base::text::{Lang, Words, cost};
use crate::chat::channel::{BindEvent, Channels};
use crate::chat::delivery::SendQueue;
use crate::chat::qr;
use crate::chat::spool::Spool;
use crate::language::slash::{first_word, non_empty};
use crate::store::Store;
use crate::work::session::Sessions;
use crate::work::task::Tasks;
use crate::workspace::media::Editor;

const HELP: Words = Words {
    zh: "/wx 查看绑定的微信\n\
                 /wx bind [名字] 添加访客\n\
                 /wx bind --own 绑定你自己的另一个微信\n\
                 /wx code 数字 输入配对码\n\
                 /wx unbind [名字] 解绑，记录保留",
    en: "/wx the WeChat accounts\n\
                 /wx bind [NAME] add a guest\n\
                 /wx bind --own add another account of your own\n\
                 /wx code DIGITS enter a pairing code\n\
                 /wx unbind [NAME] remove one, keeping its history",
};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["wx"],
    topic: Topic::Chats,
    help: HELP,
    forms: "`/wx`, `/wx bind [NAME] [--unconfined]`, `/wx bind --own`, `/wx code DIGITS`, `/wx unbind [NAME]`",
    manual: "[Further WeChat accounts](../guides/guests.md#wechat-guests). Owner only, in private.",
    parse: Parser::Args(parse),
});

/// The forms of `/wx`. The control socket and the web page run some of them too.
#[derive(Debug)]
pub enum Wx {
    List,
    Bind(Newcomer),
    PairingCode(String),
    Unbind { name: Option<String> },
}

impl Operation for Wx {
    type Uses = Uses;

    fn access(&self) -> Access {
        match self {
            Wx::List => Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Again },
            Wx::Bind(_) | Wx::PairingCode(_) | Wx::Unbind { .. } => {
                Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
            }
        }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self {
            Wx::List => uses.list_bindings(),
            Wx::Bind(who) => uses.bind_in_chat(caller, who),
            Wx::PairingCode(digits) => uses.enter_pairing_code(&digits),
            Wx::Unbind { name } => uses.unbind(caller, name.as_deref()),
        }
    }
}

uses! {
    pub struct Uses {
        store: Store,
        sessions: Arc<Sessions>,
        send_queue: Arc<SendQueue>,
        channels: Channels,
        tasks: Tasks,
        spool: Spool,
        editor: Arc<Editor>,
        chats: Chats,
        bindings: Bindings,
        lang: Lang,
    }
}

impl Uses {
    fn list_bindings(&self) -> OpResult {
        let (lang, health) = (self.lang, self.bindings.accounts()?.health());
        let mut lines = Vec::new();
        for chat in self.chats.all()?.iter().filter(|chat| chat.channel == ChannelKind::WEIXIN) {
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
        lines.push(HELP.say(lang));
        say(lines.join("\n"))
    }

    fn bind_in_chat(self, caller: &Caller, who: Newcomer) -> OpResult {
        let (lang, chat) = (self.lang, caller.chat.id);
        let heading = if who == Newcomer::Owner { lang.scan_as_owner() } else { lang.scan_as_guest() };
        let mut events = self.bindings.begin_binding(who)?;
        later(async move {
            let post = |content| self.send_queue.post(chat, &Post { content, ..Post::text(Purpose::Reply, "") });
            let mut notes = Some(lang.scan_notes());
            while let Some(event) = events.recv().await {
                match event {
                    BindEvent::Code(url) => {
                        let lines = [heading.clone(), lang.scan_address(&url)].into_iter().chain(notes.take());
                        post(Outbound::Text(lines.collect::<Vec<_>>().join("\n")))?;
                        match self.picture_of(&url) {
                            Ok(picture) => drop(post(Outbound::File(picture))?),
                            Err(error) => tracing::warn!("could not draw a QR code, so only its address goes: {error}"),
                        }
                    }
                    BindEvent::Say(text) => drop(post(Outbound::Text(text))?),
                    BindEvent::Bound(chat) => return Ok(self.bindings.describe_new_binding(chat)?.into()),
                    BindEvent::Failed(why) => return refuse(why),
                }
            }
            refuse(lang.internal_error())
        })
    }

    fn picture_of(&self, url: &str) -> anyhow::Result<OutFile> {
        Ok(self.spool.keep(&qr::png(url)?[..], "qr.png".into(), Some(FileKind::Image))?)
    }

    fn enter_pairing_code(&self, digits: &str) -> OpResult {
        let taken = self.channels.accounts().is_some_and(|weixin| weixin.submit_code(digits));
        if taken { say(self.lang.pairing_code_entered()) } else { refuse(self.lang.no_code_wanted()) }
    }

    /// Unbinds a chat's account, and ends a guest's work. Without a name, it means the only binding besides the
    /// caller's.
    fn unbind(&self, caller: &Caller, name: Option<&str>) -> OpResult {
        let (lang, weixin, bindings) = (self.lang, self.bindings.accounts()?, self.store.bindings()?);
        let mut others = self.chats.all()?;
        others.retain(|chat| chat.id != caller.chat.id && bindings.iter().any(|binding| binding.chat == chat.id));
        let chat = match (name, &others[..]) {
            (Some(_), _) => self.chats.reachable(caller, name)?,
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
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let (verb, rest) = first_word(rest);
    // A phone turns two hyphens into a dash.
    let (flags, name): (Vec<_>, Vec<_>) =
        rest.split_whitespace().partition(|word| word.starts_with(['-', '—', '–', '－']));
    let flags: Vec<_> = flags.iter().map(|flag| fold(flag).replace(['-', '—', '–'], "")).collect();
    let (flags, name) = (flags.iter().map(String::as_str).collect::<Vec<_>>(), non_empty(&name.join(" ")));
    let operation = match (fold(verb).as_str(), &flags[..], name) {
        ("" | "list", [], None) => Wx::List,
        ("bind", ["own"], None) => Wx::Bind(Newcomer::Owner),
        ("bind", [] | ["unconfined"], name) => {
            Wx::Bind(Newcomer::Guest { name, may_run_unconfined: !flags.is_empty() })
        }
        ("code", [], Some(digits)) => Wx::PairingCode(digits),
        ("unbind", [], name) => Wx::Unbind { name },
        _ => return None,
    };
    Some(operation.into())
}
