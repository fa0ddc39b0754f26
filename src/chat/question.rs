//! Puts questions to people as numbered menus.

use std::sync::Arc;
use std::time::Duration;

use crate::base::config::LiveConfig;
use crate::base::model::{ChatId, Post, Purpose, Question, QuestionId, Subject, Time, Turn};
use crate::base::redact::Redact;
use crate::base::text::{Lang, code_block, excerpt, visible};
use crate::chat::delivery::SendQueue;
use crate::language::answer::Open;
use crate::store::{NewQuestion, Result, Store};

/// For so long after a question has lapsed, a bare number may have been meant for it.
const JUST_LAPSED: Duration = Duration::from_secs(120);
/// A longer question is not shown again whole, as that would use up a chat's sends.
const MOST_REPEATED_CHARS: usize = 1200;

/// Posts questions to chats, each with a short code to answer it by, and tracks which are still open.
#[derive(Clone)]
pub struct Questions {
    pub store: Store,
    pub send_queue: Arc<SendQueue>,
    pub lang: Lang,
    pub patience: Duration,
    pub config: LiveConfig,
}

/// A question to ask: what it is about, its text, and the options to number.
pub struct Menu {
    pub subject: Subject,
    pub title: String,
    pub options: Vec<String>,
}

impl Questions {
    /// Posts a question and stores it as open. A new offer replaces an equal one, and a new list any older list.
    pub fn ask(&self, chat: ChatId, menu: Menu, footer: Option<String>) -> Result<QuestionId> {
        let (Menu { subject, title, options }, now) = (menu, Time::now());
        let title = if subject.shows_code() { visible(&title.redacted()) } else { title.redacted() };
        let (subject, options, open) = (subject.redacted(), options.redacted(), self.open(chat)?);
        let repeats = |old: &Subject| *old == subject || (old.is_list() && subject.is_list());
        for old in open.waiting.iter().filter(|old| subject.is_offer() && repeats(&old.subject)) {
            self.store.close_question(old.id, now)?;
        }
        let is_taken = |code: &String| open.waiting.iter().chain(&open.just_lapsed).any(|old| old.code == *code);
        let code = std::iter::repeat_with(new_code).find(|code| !is_taken(code)).unwrap_or_default();

        let text = format!("{title}\n{}", self.choices(&subject, &options, &code));
        let patience = if let Subject::Elsewhere { .. } = subject { self.routing_patience() } else { self.patience };
        let purpose = if subject.is_offer() { Purpose::Reply } else { Purpose::Question };
        let delivery = self.send_queue.post(chat, &Post::text(purpose, text).with_footer(footer))?;
        self.store.add_question(
            chat,
            &code,
            &NewQuestion { subject, title, options, expires_at: now + patience },
            delivery,
        )
    }

    /// Returns the numbered options, and the line that says how to answer.
    fn choices(&self, subject: &Subject, options: &[String], code: &str) -> String {
        let mut lines: Vec<_> = (1..).zip(options).map(|(number, option)| format!("【{number}】{option}")).collect();
        lines.push(match subject {
            _ if options.is_empty() => self.lang.answer_in_words(code),
            Subject::Approval { .. } => self.lang.answer_approval(code),
            Subject::Plan { .. } => self.lang.answer_plan(code),
            Subject::Ask { several: true, free_text: true, .. } => self.lang.answer_by_numbers_or_words(code),
            Subject::Ask { several: true, .. } => self.lang.answer_by_numbers(code),
            Subject::Ask { free_text: true, .. } => self.lang.answer_by_number_or_words(code),
            _ => self.lang.answer_by_number(code),
        });
        lines.join("\n")
    }

    /// Returns an open question once more, without what led up to it. Of a long call it gives only the beginning.
    pub fn again(&self, question: &Question) -> Result<String> {
        let Question { subject, options, code, .. } = question;
        let asked = match question.gist() {
            gist if gist.chars().count() > MOST_REPEATED_CHARS => {
                self.lang.whole_question_above(&self.in_short(question)?)
            }
            gist if subject.shows_code() => code_block(gist),
            gist => gist.to_owned(),
        };
        Ok(format!("{asked}\n{}", self.choices(subject, options, code)))
    }

    /// Returns what a question asks on one line, for a list. For an approval that is its session and its command.
    pub fn in_short(&self, question: &Question) -> Result<String> {
        let Subject::Approval { approval, session, .. } = question.subject else {
            return Ok(excerpt(question.gist()));
        };
        let (approval, name) = (self.store.approval(approval)?, self.store.session(session)?.name);
        Ok(self.lang.labelled(&name, &self.lang.call_on_one_line(&approval.call, &approval.triggers)))
    }

    /// Returns a line for each question that something in this chat waits on, with its code.
    pub fn awaited_lines(&self, chat: ChatId) -> Result<Vec<String>> {
        let awaited = self.open(chat)?.waiting.into_iter().filter(|question| !question.subject.is_offer());
        awaited.map(|question| Ok(self.lang.question_line(&question.code, &self.in_short(&question)?))).collect()
    }

    /// Returns how long to wait for an answer to "do it in that session?", which holds up a message.
    pub fn routing_patience(&self) -> Duration {
        Duration::from_secs(self.config.get().routing.ask_secs)
    }

    /// Returns the chat for a turn's approvals. They stay in a group or an approver's own chat, and
    /// otherwise go to the owner.
    pub fn approver_chat(&self, turn: &Turn) -> Result<ChatId> {
        let chat = self.store.chat(turn.reply_to)?;
        if chat.is_group || self.store.is_approver(&chat, turn.person)? {
            return Ok(turn.reply_to);
        }
        self.store.default_chat()
    }

    pub fn open(&self, chat: ChatId) -> Result<Open> {
        let now = Time::now();
        let mut waiting = match self.store.chat(chat)? {
            page if page.is_page() => self.store.questions_on_page(&page)?,
            _ => self.store.open_questions(chat)?,
        };
        // Where not answering has a consequence, the asker handles the timeout. Other questions just expire here.
        let just_ends =
            |subject: &Subject| subject.waiting_session().is_none() && !matches!(subject, Subject::Elsewhere { .. });
        for expired in waiting.extract_if(.., |question| just_ends(&question.subject) && question.expires_at < now) {
            self.store.close_question(expired.id, now)?;
        }
        Ok(Open { waiting, just_lapsed: self.store.questions_lapsed_since(chat, now - JUST_LAPSED)? })
    }

    /// Marks a question as lapsed. If it was never delivered, what the agent said before it is posted by itself.
    pub fn lapse(&self, question: &Question) -> Result<()> {
        self.store.atomically(|| {
            let lead_up = question.title.strip_suffix(question.gist()).unwrap_or_default().trim_end();
            if question.delivered_at.is_none() && !lead_up.is_empty() {
                self.send_queue.post(question.chat, &Post::text(Purpose::Answer, lead_up))?;
            }
            self.store.lapse_question(question.id, Time::now())
        })
    }

    /// Closes the offers that the person had seen when they wrote something else.
    pub fn pass_over(&self, open: &Open, written_at: Time) -> Result<()> {
        // The offer about a failing provider stands until that has passed, as people ask how things are before they choose.
        let is_passing = |subject: &Subject| subject.is_offer() && !matches!(subject, Subject::Outage { .. });
        let mut seen =
            open.waiting.iter().filter(|question| is_passing(&question.subject) && question.was_seen_by(written_at));
        seen.try_for_each(|offer| self.store.close_question(offer.id, Time::now()))
    }
}

/// Returns a random code of letter, digit, letter, which looks like no word. Easily confused characters are left out.
fn new_code() -> String {
    let pick = |from: &[u8]| char::from(from[fastrand::usize(..from.len())]);
    let letters = b"acdefhjkmnpqrtwxy";
    [pick(letters), pick(b"345679"), pick(letters)].into_iter().collect()
}
