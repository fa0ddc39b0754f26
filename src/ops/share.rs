//! `/share` gives the conversation as a link or a file, or uploads it to the agent's own share service.

use std::sync::Arc;

use super::common::AgentSetup;
use super::{
    Access, AnyOperation, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, blocking, later,
    refuse, say,
};
use crate::base::config::LiveConfig;
use crate::base::model::{
    Caller, Conversation, FileKind, Outbound, Post, Purpose, Role, Shown, Time, TokenKind, Turn, fold,
};
use crate::base::redact::redact;
use crate::base::text::{Lang, Words};
use crate::chat::delivery::{SendQueue, docx};
use crate::chat::spool::Spool;
use crate::policy::tokens::Tokens;
use crate::store::Store;
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["share"],
    topic: Topic::Sessions,
    help: Words {
        zh: "/share [file|public] 把对话作为只读链接或文件发来；public 则上传",
        en: "/share [file|public] the conversation as a read-only link or a file, or uploaded",
    },
    forms: "`/share [file|public]`",
    manual: "Gives what was said in this chat as a [read-only link](../guides/web-and-terminal.md#the-web-page) if \
             `http.public_url` is set, and otherwise, or with `file`, as a Word file; it says how many turns from \
             elsewhere it left out. With `public` (owner only) it uploads omp's whole record, tool output included, to \
             omp's share service, unless some of that was said elsewhere or the conversation continues another.",
    parse: Parser::Args(parse),
});

#[derive(Debug)]
pub enum Share {
    LinkOrFile,
    File,
    Public,
}

impl Operation for Share {
    type Uses = Uses;

    fn access(&self) -> Access {
        match self {
            Share::LinkOrFile | Share::File => {
                Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
            }
            Share::Public => Access { right: Right::Owner, privacy: Privacy::CrewOfSession, repeat: Repeat::Once },
        }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self {
            Share::LinkOrFile => uses.share(caller),
            Share::File => uses.share_file(caller),
            Share::Public => uses.share_publicly(caller),
        }
    }
}

uses! {
    pub struct Uses {
        store: Store,
        sessions: Arc<Sessions>,
        send_queue: Arc<SendQueue>,
        spool: Spool,
        config: LiveConfig,
        tokens: Tokens,
        agent_setup: AgentSetup,
        lang: Lang,
    }
}

impl Uses {
    /// Shares the conversation as a link if the page has a public address, and otherwise as a file. A guest always gets
    /// a file, and so publishes nothing on the owner's site.
    fn share(self, caller: &Caller) -> OpResult {
        let config = self.config.get();
        let site = config.http.public_url.as_ref().filter(|_| caller.person.role != Role::Guest);
        let Some(site) = site else { return self.share_file(caller) };
        let (conversation, now) = (self.sessions.conversation(caller.session)?, Time::now());
        let (_, left_out) = self.said_here(caller, &conversation)?;
        let shown = Shown::Conversation(conversation.id, now, Some(caller.chat.id));
        let until = (now + TokenKind::Shared(shown).lifetime()).short();
        say(left_out + &self.lang.shared_as_link(&until, &self.tokens.link(site, shown, now)?))
    }

    /// Returns the conversation's turns that belong to the caller's chat, and a line about the others if there are any.
    fn said_here(&self, caller: &Caller, conversation: &Conversation) -> OpResult<(Vec<Turn>, String)> {
        let turns = self.store.turns_said_in(conversation.id, caller.chat.id)?;
        match (turns.len(), self.store.count_said_elsewhere(conversation.id, caller.chat.id)?) {
            (0, 0) => refuse(self.lang.nothing_to_share()),
            (0, _) => refuse(self.lang.nothing_said_here()),
            (_, 0) => Ok((turns, String::new())),
            (_, count) => Ok((turns, self.lang.left_out_of_share(count) + "\n")),
        }
    }

    /// Sends the conversation as a Word file, which WeChat opens in place. It has what was said, and no tool output.
    fn share_file(self, caller: &Caller) -> OpResult {
        let (lang, chat) = (self.lang, caller.chat.id);
        let (name, conversation) =
            (self.store.session(caller.session)?.name, self.sessions.conversation(caller.session)?);
        let (turns, left_out) = self.said_here(caller, &conversation)?;
        later(async move {
            let spool = self.spool.clone();
            let file =
                blocking(lang, move || {
                    let mut parts = vec![format!("# {name}")];
                    for turn in &turns {
                        let at = turn.started_at.map(Time::short).unwrap_or_default();
                        let request = Some(&turn.request.text).filter(|text| !text.is_empty());
                        parts.extend(request.map(|text| {
                            format!("## {} {at}\n\n{}", lang.you(), crate::base::text::escape_markdown(text))
                        }));
                        parts.extend(
                            Some(turn.work.text())
                                .filter(|text| !text.is_empty())
                                .map(|text| format!("## agent\n\n{text}")),
                        );
                    }
                    let bytes = docx::document(&redact(&parts.join("\n\n")))?;
                    anyhow::Ok(spool.keep(
                        &bytes[..],
                        format!("{name}-{}.docx", Time::now().local().date()),
                        Some(FileKind::File),
                    )?)
                });
            let file = file.await?.or_else(|error| refuse(lang.cannot_share(&error.to_string())))?;
            self.send_queue.post(chat, &Post { content: Outbound::File(file), ..Post::text(Purpose::Reply, "") })?;
            Ok((left_out + &lang.shared_as_file()).into())
        })
    }

    /// Has the agent upload its own record. Nothing can be left out of that, so all of it must come from this chat.
    fn share_publicly(self, caller: &Caller) -> OpResult {
        let (conversation, chat) = (self.sessions.conversation(caller.session)?, caller.chat.id);
        if conversation.lineage.is_some()
            || self.store.count_said_elsewhere(conversation.id, chat)? > 0
            || self.store.has_brief_from_elsewhere(conversation.id, chat)?
        {
            return refuse(self.lang.record_is_not_all_from_here());
        }
        let (backend, history) = self.agent_setup.history(&conversation)?;
        later(async move {
            let failed =
                |error| refuse(self.lang.cannot_share(&crate::work::session::explain(&error, None, self.lang)));
            let address = backend.publish(history).await.or_else(failed)?;
            Ok(self.lang.shared_publicly(&address).into())
        })
    }
}

fn parse(rest: &str) -> Option<AnyOperation> {
    match fold(rest).as_str() {
        "" => Some(Share::LinkOrFile.into()),
        "file" => Some(Share::File.into()),
        "public" => Some(Share::Public.into()),
        _ => None,
    }
}
