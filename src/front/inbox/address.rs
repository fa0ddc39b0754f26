//! Works out which session a message is for: the chat's current one, or one picked by a `.name` or by a quoted message.

use super::InboxParts;
use crate::base::model::{Caller, Message, Name, OWNER_CREW, Question, Quote, Role, Session, SessionId, SessionKind};
use crate::base::paths::expand_tilde;
use crate::base::process::find_program;
use crate::language::names::{self, Call};
use crate::language::shell_line;
use crate::language::slash::{self, SlashLine};
use crate::ops::Reply;
use crate::store::Result;
use crate::work::team::Recruit;

/// The session that a message is for, and how it was picked.
pub enum Address {
    Here,
    /// It was called by its `.name`, which is removed from the text.
    Called(Session),
    Quoted(Session),
    New(Name),
}

/// What replies to the message begin with: the session's name if it is not the chat's current one, and a notice if it
/// was just made.
#[derive(Default)]
pub struct Signature {
    name: Option<String>,
    news: Option<String>,
}

/// Returns the message's address, and its text without the `.name`. A `!COMMAND` is spelled out as `/sh COMMAND`.
pub fn of(parts: &InboxParts, caller: &Caller, message: &Message) -> Result<(Address, String)> {
    let as_sh = |text: &str| {
        let is_owners_own = caller.person.role == Role::Owner && caller.sees(OWNER_CREW);
        let command =
            shell_line::after_bang(slash::trim(text), |name| is_owners_own && is_program(parts, caller, name));
        command.filter(|_| is_owners_own).map(|command| format!("/sh {command}"))
    };
    // In `!ls .docs`, the name is the command's own argument.
    let is_sh = SlashLine::parse(slash::trim(&message.text)).is_some_and(|line| line.name == "sh");
    let (address, text) = find(parts, caller, message, !is_sh && as_sh(&message.text).is_none())?;
    Ok((address, as_sh(&text).unwrap_or(text)))
}

/// Whether a name is that of a program on PATH, or a path leads to one from the current session's folder.
fn is_program(parts: &InboxParts, caller: &Caller, name: &str) -> bool {
    if !name.contains('/') {
        return find_program(name).is_some();
    }
    let folder = parts.store.session(caller.session).map(|session| parts.sessions.workspace(&session));
    folder.is_ok_and(|folder| find_program(folder.join(expand_tilde(name.as_ref()))).is_some())
}

fn find(parts: &InboxParts, caller: &Caller, message: &Message, may_have_name: bool) -> Result<(Address, String)> {
    let team = &parts.team;
    let failure = std::cell::Cell::new(None);
    let is_known = |name: &str| {
        team.find(caller, name).map_err(|error| failure.set(Some(error))).is_ok_and(|found| found.is_some())
    };
    let call = names::call(&message.text, is_known, crate::ops::command::fit).filter(|_| may_have_name);
    failure.take().map_or(Ok(()), Err)?;
    if let Some(Call { name, rest }) = call {
        if let Some(session) = team.find(caller, name.as_str())? {
            return Ok((Address::Called(session), rest));
        }
        let file = parts.sessions.workspace(&parts.store.session(caller.session)?).join(format!(".{}", name.as_str()));
        if file.symlink_metadata().is_err() {
            return Ok((Address::New(name), rest));
        }
    }
    let quoted = message.quote.as_ref().map(|quote| quoted_session(parts, caller, quote)).transpose()?.flatten();
    Ok((quoted.map_or(Address::Here, Address::Quoted), message.text.clone()))
}

/// Returns the other session whose message is quoted, if any. It is looked up by name, so that a quote reaches no
/// further than a name would.
fn quoted_session(parts: &InboxParts, caller: &Caller, quote: &Quote) -> Result<Option<Session>> {
    let (store, chat) = (&parts.store, caller.chat.id);
    let by_id = |id: &String| -> Result<Option<String>> {
        match store.session_quoted(chat, id)? {
            Some(session) => Ok(Some(store.session(session)?.name)),
            None => Ok(store.quoted_text(chat, id)?.as_deref().and_then(names::signature).map(str::to_owned)),
        }
    };
    let signed = quote.text.as_deref().and_then(names::signature).map(str::to_owned);
    let name = quote.external_id.as_ref().map(by_id).transpose()?.flatten().or(signed);
    let session = name.map(|name| parts.team.find(caller, &name)).transpose()?.flatten();
    Ok(session.filter(|session| session.id != caller.session && session.kind != SessionKind::Errand))
}

impl Address {
    /// Returns whether a message with this address can answer the question. One that begins with a session's name can
    /// answer only that session's questions.
    pub fn may_answer(&self, question: &Question) -> bool {
        match self {
            Address::Here | Address::Quoted(_) => true,
            Address::Called(session) => question.subject.waiting_session() == Some(session.id),
            Address::New(_) => false,
        }
    }

    /// Returns the addressed session, unless it has yet to be made.
    pub fn session(&self, caller: &Caller) -> Option<SessionId> {
        match self {
            Address::Here => Some(caller.session),
            Address::Called(session) | Address::Quoted(session) => Some(session.id),
            Address::New(_) => None,
        }
    }

    /// Returns the caller pointed at the addressed session, and the signature for replies. It creates the session if
    /// that is new.
    pub fn reach(&self, parts: &InboxParts, caller: Caller) -> Result<(Caller, Signature)> {
        let (session, news) = match self {
            Address::Here => return Ok((caller, Signature::default())),
            Address::Called(session) | Address::Quoted(session) => (session.clone(), None),
            Address::New(name) => {
                let (crew, workspace) = (caller.chat.crew, parts.store.session(caller.session)?.workspace);
                let recruit = Recruit {
                    crew,
                    name,
                    role: "",
                    kind: SessionKind::Named,
                    parent: None,
                    workspace: workspace.as_deref(),
                };
                let session = parts.team.recruit(recruit)?;
                let news = parts.lang.created_by_name(&session.name);
                (session, Some(news))
            }
        };
        // The page goes to that session's own talk, where the reply needs no name.
        if caller.chat.is_page() && session.crew == OWNER_CREW {
            parts.store.set_current_session(caller.chat.id, session.id)?;
            return Ok((Caller::in_chat(parts.store.page_chat(session.id)?), Signature { name: None, news }));
        }
        let name = (session.id != caller.session).then_some(session.name);
        Ok((Caller { session: session.id, ..caller }, Signature { name, news }))
    }
}

impl Signature {
    pub fn put_on(&self, reply: Reply) -> Reply {
        let text = self.news.iter().chain([&reply.text]).fold(String::new(), |all, part| all + part + "\n");
        match &self.name {
            Some(name) if !text.trim().is_empty() => Reply { text: format!(".{name}:\n{}", text.trim_end()), ..reply },
            _ if self.news.is_some() => Reply { text: text.trim_end().to_owned(), ..reply },
            _ => reply,
        }
    }
}
