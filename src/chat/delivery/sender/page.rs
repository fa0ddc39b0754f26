//! Delivers to the web page, which has no server and no limits: each post becomes a line of a talk.

use std::sync::Arc;
use std::time::Duration;

use crate::base::model::{Chat, Delivery, DeliveryState, Outbound, Post, Purpose, Said, TERMINAL_CHAT, Time};
use crate::chat::delivery::SendQueue;
use crate::chat::lanes::Pause;
use crate::store::Result;

/// A question that has waited so long on the page goes to the owner's default chat, as they have probably left the page.
const PATIENCE: Duration = Duration::from_secs(60);

impl SendQueue {
    /// Shows the next post of one of the page's chats, or else passes on the questions that are overdue.
    pub(super) fn serve_page(self: &Arc<Self>, chat: &Chat) -> Result<Pause> {
        let next = self.store.deliveries(chat.id, DeliveryState::Waiting, u32::MAX)?.into_iter().min_by_key(|it| it.id);
        let Some(delivery) = next else { return self.pass_questions_on(chat) };
        if let Outbound::File(file) = &delivery.post.content {
            self.keep_sent_file(file, &delivery);
        }
        self.store.atomically(|| {
            let said = self.line_for(chat, &delivery)?;
            said.map(|said| self.store.add_line(chat, said, delivery.created_at)).transpose()?;
            self.store.note_shown(delivery.id)
        })?;
        Ok(Pause::None)
    }

    /// Returns the line that a delivery gets, unless the talk shows it in another way.
    fn line_for(&self, chat: &Chat, Delivery { id, post, .. }: &Delivery) -> Result<Option<Said>> {
        if let Some(question) = self.store.question_put_by(chat.id, *id)? {
            return Ok(
                (question.subject.waiting_session() != Some(chat.session)).then_some(Said::Question(question.id))
            );
        }
        let turn = post.turn.map(|turn| self.store.turn(turn)).transpose()?;
        let is_in_answer = turn.is_some_and(|turn| turn.session == chat.session && turn.thread.audience.is_chat());
        Ok((!is_in_answer && post.purpose != Purpose::Progress).then_some(Said::Reply(*id)))
    }

    fn pass_questions_on(self: &Arc<Self>, chat: &Chat) -> Result<Pause> {
        let (store, now, mut pause) = (&self.store, Time::now(), None::<Duration>);
        let phone = store.default_chat()?;
        for question in
            store.open_questions(chat.id)?.iter().filter(|it| phone != TERMINAL_CHAT && !it.subject.is_offer())
        {
            let asked = store.delivery(store.delivery_of_question(question.id)?)?;
            let wait = (asked.created_at + PATIENCE).since(now);
            // Two open questions of one chat must not share a code.
            let wait =
                if store.open_questions(phone)?.iter().any(|it| it.code == question.code) { PATIENCE } else { wait };
            if !wait.is_zero() {
                pause = Some(pause.map_or(wait, |other| other.min(wait)));
            } else if question.expires_at > now {
                let post = Post { footer: Some(self.lang.asked_on_page()), ..asked.post };
                store.atomically(|| store.move_question(question.id, phone, self.post(phone, &post)?))?;
            }
        }
        Ok(pause.map_or(Pause::UntilWoken, Pause::For))
    }
}
