//! Does what has been decided about a message, in the transaction that marks it as handled, and replies.

use futures_util::future::BoxFuture;

use super::address::Signature;
use super::intent::{Decision, Intent};
use super::{InboxParts, overdue, suggestion};
use crate::base::config::FooterStyle;
use crate::base::model::{
    Attachment, AttachmentId, Caller, Chat, ChatId, Download, Message, Post, Purpose, Quote, Quoted, Request, Role,
    Said, Subject, Time, Unreadable,
};
use crate::base::text::excerpt;
use crate::chat::question::Menu;
use crate::language::skill::Match;
use crate::ops::sessions::ShowSessions;
use crate::ops::{OpError, OpResult, Outcome, Reply};
use crate::store::Result;

/// One message that is being acted on.
pub struct Act<'a> {
    pub parts: &'a InboxParts,
    pub chat: ChatId,
    pub message: &'a Message,
}

/// A reply that has to be waited for, with the signature and the skill that its heading and footer are made from.
pub struct SlowReply {
    pub chat: ChatId,
    pub reply: BoxFuture<'static, OpResult<Reply>>,
    pub signature: Signature,
    pub skill: Option<Match>,
}

impl Act<'_> {
    /// Acts on the decision and replies. If the reply has to be waited for, it is returned instead, and the message
    /// counts as started, not yet as handled.
    pub fn carry_out(&self, Decision { address, declines, skill, intent }: Decision) -> Result<Option<SlowReply>> {
        let (InboxParts { store, chats, lang, .. }, message) = (self.parts, self.message);
        let caller = Caller::speaking(message.speaker, chats.follow_workspace(store.chat(self.chat)?)?);
        if caller.chat.is_page() {
            store.forget_page_destination(self.chat)?;
        }
        let (caller, signature) = address.reach(self.parts, caller)?;
        if caller.chat.is_page() {
            store.move_attachments(message.id, caller.chat.id)?;
        }
        self.show_on_page(&caller.chat, &intent)?;
        self.take_attachments(&caller)?;
        store.finish_message(message.id)?;
        match message.unreadable {
            Some(Unreadable::VoiceWithoutTranscript) => self.tell(lang.no_transcript())?,
            Some(Unreadable::UnknownKind) => self.tell(lang.unknown_kind())?,
            None => {}
        }
        // A button may have answered it since the decision.
        if let Some(asked) = declines
            && store.is_question_open(asked.id)?
        {
            suggestion::decline(self.parts, &caller.chat, &asked)?;
        }
        if let Some((found, text)) = &skill {
            self.pass_over_offers()?;
            if found.rest.is_none() {
                store.note_skill_text(self.chat, text)?;
            }
        }
        let skill = skill.map(|(found, _)| found);
        let rest = skill.as_ref().filter(|found| !found.ask_first).and_then(|found| found.rest.clone());
        if let Intent::Nothing = intent {
            return Ok(None);
        }
        let reply = match (self.perform(&caller, intent), rest) {
            (Ok(outcome), Some(rest)) => self.submit_rest(at_once(Ok(outcome))?, rest)?,
            (Ok(Outcome::Later(reply)), None) => {
                return store
                    .start_message(message.id)
                    .map(|()| Some(SlowReply { chat: caller.chat.id, reply, signature, skill }));
            }
            (outcome, _) => at_once(outcome)?,
        };
        respond(self.parts, &caller.chat, &signature.put_on(reply), skill.as_ref()).map(|()| None)
    }

    /// Gives the message a line in its talk, if it was written on the page or brings a file. Words for the agent show as
    /// their turn instead, as do photos, which always get one.
    fn show_on_page(&self, chat: &Chat, intent: &Intent) -> Result<()> {
        let (store, message) = (&self.parts.store, self.message);
        if matches!(intent, Intent::ForAgent { .. } | Intent::MaybeCommand(_)) || message.cut_off {
            return Ok(());
        }
        if chat.is_page() || store.attachments_of_message(message.id)?.iter().any(|file| !file.is_photo()) {
            store.add_line(chat, Said::Command(message.id), Time::now())?;
        }
        Ok(())
    }

    fn perform(&self, caller: &Caller, intent: Intent) -> OpResult {
        let InboxParts { store, operations, lang, .. } = self.parts;
        Ok(Outcome::Now(match intent {
            Intent::Nothing => Reply::default(),
            Intent::Run(operation) => return operations.run(caller, operation),
            Intent::ShowSession => {
                return operations.run(caller, ShowSessions { name: Some(store.session(caller.session)?.name) });
            }
            Intent::ForAgent { text, urgent } => self.submit(caller, Request::of(text), urgent)?,
            Intent::MaybeCommand(text) => {
                self.submit(caller, Request { may_be_command: true, ..Request::of(text) }, false)?
            }
            Intent::Confirm { text, action } => {
                let title = lang.confirm_command(&excerpt(&text), &action.to_string());
                let options = vec![lang.yes_do_it(), lang.no_cancel(), lang.no_ask_agent()];
                Reply { offer: Some((Subject::Confirm { text, action }, options)), ..title.into() }
            }
            Intent::Suggest { text, session } => {
                self.pass_over_offers()?;
                suggestion::ask(self.parts, caller, text, &session)?
            }
            Intent::Explain(why) => why.into(),
        }))
    }

    /// Gives the agent the words that a skill has left, in the session that is current after the skill.
    fn submit_rest(&self, first: Reply, rest: String) -> Result<Reply> {
        let store = &self.parts.store;
        let chat =
            store.page_destination(self.chat)?.map_or_else(|| store.chat(self.chat), |it| store.page_chat(it))?;
        let queued = self.submit(&Caller::speaking(self.message.speaker, chat), Request::of(rest), false)?;
        Ok(Reply { text: format!("{}\n{}", first.text, queued.text).trim_end().to_owned(), ..queued })
    }

    fn pass_over_offers(&self) -> Result<()> {
        self.parts.questions.pass_over(&self.parts.questions.open(self.chat)?, self.message.written_at)
    }

    fn submit(&self, caller: &Caller, request: Request, urgent: bool) -> Result<Reply> {
        let InboxParts { store, sessions, tasks, .. } = self.parts;
        let message = self.message;
        self.pass_over_offers()?;
        let (quoted, quoted_files) =
            message.quote.as_ref().map_or(Ok((None, Vec::new())), |quote| self.resolve(quote))?;
        let (turn, place) = sessions.submit(caller, &Request { quoted, ..request }, urgent)?;
        quoted_files.into_iter().try_for_each(|file| store.attach(turn, file, Time::now()))?;
        if message.written_at < overdue::cutoff() || overdue::predates_restore(store, message)? {
            return store.hold_as_overdue(turn).map(|()| Reply::default());
        }
        tasks.take_as_answer(&store.turn(turn)?)?;
        let text = sessions.notice_of(&place, caller)?;
        Ok(Reply { costs_tokens: true, ..text.into() })
    }

    /// Returns the text and the files that a quote refers to.
    fn resolve(&self, quote: &Quote) -> Result<(Option<Quoted>, Vec<AttachmentId>)> {
        let store = &self.parts.store;
        let (mut text, mut files) = (quote.text.clone(), Vec::new());
        if let Some(id) = &quote.external_id {
            text = text.map_or_else(|| store.quoted_text(self.chat, id), |text| Ok(Some(text)))?;
            let earlier = store
                .message_with_id(self.chat, id)?
                .map(|earlier| store.attachments_of_message(earlier))
                .transpose()?;
            files.extend(
                earlier.into_iter().flatten().filter(|file| file.download != Download::Failed).map(|file| file.id),
            );
        }
        if let Some(file) = quote.file.as_ref().filter(|_| files.is_empty()) {
            files.push(store.add_attachment(self.chat, self.message.id, file, Time::now())?);
            self.parts.downloads.start(files[0]);
        }
        let quoted = text.filter(|text| !text.is_empty()).map(Quoted::Text);
        Ok((quoted.or(files.is_empty().then_some(Quoted::Unknown)), files))
    }

    fn take_attachments(&self, caller: &Caller) -> Result<()> {
        let InboxParts { store, downloads, editor, sessions, lang, config, .. } = self.parts;
        let caption_wait = config.get().files.caption_wait();
        let files = store.attachments_of_message(self.message.id)?;
        if files.is_empty() {
            return Ok(());
        }
        files.iter().for_each(|file| downloads.start(file.id));
        files.iter().try_for_each(|file| editor.receive(file))?;
        sessions.warm(caller.session);
        let opens_a_wait =
            files.iter().any(Attachment::is_photo) && self.message.text.trim().is_empty() && !caption_wait.is_zero();
        if opens_a_wait && !store.unclaimed_attachments(caller.chat.id)?.iter().any(Attachment::is_photo) {
            respond(self.parts, &caller.chat, &lang.photo_received(caption_wait.as_secs()).into(), None)?;
        }
        Ok(())
    }

    fn tell(&self, text: String) -> Result<()> {
        respond(self.parts, &self.parts.store.chat(self.chat)?, &text.into(), None)
    }
}

/// Posts a reply, or asks it if it has options, with the footer that says what it cost.
pub fn respond(parts: &InboxParts, chat: &Chat, reply: &Reply, skill: Option<&Match>) -> Result<()> {
    let Reply { text, offer, costs_tokens, is_listing } = reply;
    let purpose = if *is_listing { Purpose::Question } else { Purpose::Reply };
    let style = parts.config.get().footer.style;
    let footer = match (skill, costs_tokens) {
        _ if chat.person.role == Role::Guest || style == FooterStyle::Off => None,
        (None, _) if chat.is_page() => None,
        (Some(_), _) if style == FooterStyle::Short => Some(parts.lang.short_skill_footer()),
        (Some(found), false) => Some(parts.lang.skill_footer(&found.understood())),
        (Some(found), true) => Some(parts.lang.paid_skill_footer(&found.understood())),
        (None, false) => style.local(parts.lang),
        (None, true) => None,
    };
    match offer.clone() {
        Some((subject, options)) => {
            parts.questions.ask(chat.id, Menu { subject, title: text.clone(), options }, footer).map(drop)
        }
        None if text.is_empty() => Ok(()),
        None => {
            let delivery = parts.send_queue.post(chat.id, &Post::text(purpose, text).with_footer(footer))?;
            if *is_listing { parts.store.mark_as_listing(delivery) } else { Ok(()) }
        }
    }
}

/// Returns the reply of an operation that never waits. A refusal is a reply too.
pub fn at_once(outcome: OpResult) -> Result<Reply> {
    match outcome {
        Ok(Outcome::Now(reply)) => Ok(reply),
        Ok(Outcome::Later(_)) => Ok(Reply::default()),
        Err(OpError::Refused(why)) => Ok(why.into()),
        Err(OpError::Store(error)) => Err(error),
    }
}
