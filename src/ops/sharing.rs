//! Taking a conversation elsewhere: as a file, as a link, or into a terminal.

use std::sync::Arc;

use super::{OpResult, Ops, blocking, refuse, say};
use crate::agent::Backend;
use crate::base::model::{Caller, Conversation, FileKind, Outbound, Post, Purpose, Role, Shown, Time, TokenKind, Turn};
use crate::base::redact::redact;
use crate::chat::delivery::docx;

impl Ops {
    /// A link where a phone can reach the page, and otherwise a file. A guest publishes nothing on the owner's site.
    pub(super) fn share(&self, caller: &Caller) -> OpResult {
        let site = self.config.http.public_url.as_ref().filter(|_| caller.person.role != Role::Guest);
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

    /// A Word file, since WeChat opens that in place. It has what was said, and no tool output.
    pub(super) fn share_file(&self, caller: &Caller) -> OpResult {
        let (lang, chat) = (self.lang, caller.chat.id);
        let (name, conversation) =
            (self.store.session(caller.session)?.name, self.sessions.conversation(caller.session)?);
        let (turns, left_out) = self.said_here(caller, &conversation)?;
        self.later(|ops| async move {
            let spool = ops.outbox.spool.clone();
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
            ops.send_queue.post(chat, &Post { content: Outbound::File(file), ..Post::text(Purpose::Reply, "") })?;
            Ok((left_out + &lang.shared_as_file()).into())
        })
    }

    /// The agent uploads its own record, of which nothing can be left out. So all of it must be this chat's.
    pub(super) fn share_publicly(&self, caller: &Caller) -> OpResult {
        let (conversation, chat) = (self.sessions.conversation(caller.session)?, caller.chat.id);
        if conversation.lineage.is_some()
            || self.store.count_said_elsewhere(conversation.id, chat)? > 0
            || self.store.has_brief_from_elsewhere(conversation.id, chat)?
        {
            return refuse(self.lang.record_is_not_all_from_here());
        }
        let (backend, history) = self.history(&conversation)?;
        self.later(|ops| async move {
            let failed = |error| refuse(ops.lang.cannot_share(&crate::work::session::explain(&error, None, ops.lang)));
            let address = backend.publish(history).await.or_else(failed)?;
            Ok(ops.lang.shared_publicly(&address).into())
        })
    }

    /// Our own agent lets go of the history, so that the next message here reads what was added at the desk.
    pub(super) fn collab(&self, caller: &Caller) -> OpResult {
        let conversation = self.sessions.conversation(caller.session)?;
        if self.sessions.belongs_in_pane(&conversation)? {
            return self.reveal(caller, None);
        }
        let (backend, history) = self.history(&conversation)?;
        let words = backend.resume_command(&history).map_err(|error| self.agent_error(error))?;
        let quote = |word: &std::ffi::OsStr| shlex::try_quote(&word.to_string_lossy()).unwrap_or_default().into_owned();
        let command = words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
        let mut lines =
            vec![self.lang.how_to_join(&format!("cd {} && {command}", quote(conversation.workspace.as_os_str())))];
        lines.extend(self.store.running_turn(caller.session)?.map(|_| self.lang.join_after_turn()));
        self.sessions.release(caller.session);
        say(lines.join("\n"))
    }

    fn history(&self, conversation: &Conversation) -> OpResult<(Arc<dyn Backend>, String)> {
        let backend = self.sessions.backend(conversation).map_err(|error| self.agent_error(error))?;
        let history = backend.history(&self.home.conversation_folder(conversation));
        history.map_or_else(|| refuse(self.lang.nothing_to_share()), |history| Ok((backend, history)))
    }
}
