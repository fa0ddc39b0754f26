//! One chat's sender: plan, store, send, then mark.

use std::sync::Arc;
use std::time::Duration;

use super::plan::{self, Body, Budget, Item, Step};
use super::{Courier, allowance, summary, word};
use crate::channel::{Channel, SendOutcome};
use crate::lanes::{Pause, Worker, persist};
use crate::model::*;
use crate::store::Result;

/// More than the sends of one allowance can carry.
const LOOK_AHEAD: u32 = 256;
/// Where sends are not counted, an answer that needs more than this still goes as a Word file.
const MOST_PIECES: u32 = 25;
const CLOSING: Duration = Duration::from_secs(600);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

pub struct Sender {
    courier: Arc<Courier>,
    chat: ChatId,
    typing: bool,
    outage: Option<Outage>,
    suspects: Option<Suspects>,
}

struct Outage {
    failures: u32,
    epoch: i64,
}

/// Posts parked for a refusal on a fresh allowance. If the report of that is refused too, they were not to blame.
#[derive(Clone)]
struct Suspects {
    posts: Vec<Delivery>,
    report: DeliveryId,
}

impl Worker for Sender {
    async fn step(&mut self) -> Result<Pause> {
        let courier = self.courier.clone();
        let (store, now) = (&courier.store, Time::now());
        let chat = store.chat(self.chat)?;
        let channel = courier.channels.of(&chat);
        let (limits, spent) = (channel.limits(), store.allowance(chat.id)?);
        let budget = budget(limits, &spent, store.is_working_for(chat.id)?, now);
        if std::mem::replace(&mut self.typing, budget.answer_due) != self.typing {
            channel.set_typing(&chat, self.typing);
        }
        if let Some(last) = spent.last_sent_at
            && spent.used > 0
            && (last..last + limits.gap).contains(&now)
        {
            return Ok(Pause::For((last + limits.gap).since(now)));
        }

        let repeat = store.flight(chat.id)?;
        let parcel = match &repeat {
            Some(_) if budget.left == 0 => return self.tell_of_holding().map(|()| self.rest()),
            Some(flight) => flight.parcel.clone(),
            None => match self.pack(channel, &budget).await? {
                Ok(parcel) => parcel,
                Err(pause) => return Ok(pause),
            },
        };
        // Read again: the user may have written while a document was being made.
        let (chat, spent) = (store.chat(chat.id)?, store.allowance(chat.id)?);
        let flight = store.atomically(|| {
            let told_of_more = spent.told_of_more || parcel.tells_of_more;
            store.save_allowance(
                chat.id,
                &Allowance { used: spent.used + 1, last_sent_at: Some(now), told_of_more, ..spent },
            )?;
            let flight = repeat.map_or_else(|| store.add_flight(chat.id, new_client_id(now), parcel), Ok)?;
            store.stamp_flight(&flight, Some(now))?;
            Result::Ok(flight)
        })?;
        let outcome = self.send(channel, &chat, &flight).await;
        tracing::debug!("chat {}: send {}: {outcome:?}", chat.id, flight.id);
        let suspects = self.suspects.clone();
        let pause = persist(|| {
            // A try whose commit failed must leave nothing behind here either.
            self.suspects.clone_from(&suspects);
            store.atomically(|| self.mark(&flight, &outcome, &spent, limits))
        })
        .await;
        if let (Outbound::File(file), SendOutcome::Accepted(_)) = (&flight.parcel.content, &outcome) {
            // The janitor gets the copies that this misses.
            let _ = std::fs::remove_file(&file.path);
        }
        if let SendOutcome::Accepted(_) | SendOutcome::Unconfirmed = outcome {
            for cover in flight.parcel.covers.iter().filter(|cover| cover.rest.is_none()) {
                if let Some(question) = store.question_put_by(chat.id, cover.delivery)? {
                    channel.offer_buttons(&chat, &question).await;
                }
            }
        }
        Ok(pause)
    }
}

impl Sender {
    pub fn new(courier: Arc<Courier>, chat: ChatId) -> Sender {
        Sender { courier, chat, typing: false, outage: None, suspects: None }
    }

    fn rest(&self) -> Pause {
        self.courier.rested.notify_waiters();
        Pause::UntilWoken
    }

    /// An answer takes the place of its turn's draft, where there is one.
    async fn send(&self, channel: &dyn Channel, chat: &Chat, flight: &Flight) -> SendOutcome {
        let Parcel { content, covers, .. } = &flight.parcel;
        if let (Some(drafts), Outbound::Text(text), Some(cover)) = (channel.drafts(), content, covers.first())
            && let Post { purpose: Purpose::Answer, turn: Some(turn), .. } =
                persist(|| self.courier.store.delivery(cover.delivery)).await.post
            && let Some(outcome) = drafts.replace(turn, text).await
        {
            return outcome;
        }
        channel.send(chat, &flight.client_id, content).await
    }

    /// In the owner's WeCom, where no allowance stands in the way.
    fn tell_of_holding(&self) -> Result<()> {
        let Courier { store, lang, .. } = &*self.courier;
        let chats = store.owner_chats()?;
        let here = chats.iter().find(|chat| chat.id == self.chat && chat.channel == ChannelKind::Weixin);
        let Some((here, there)) = here.zip(chats.iter().find(|chat| chat.channel == ChannelKind::Wecom)) else {
            return Ok(());
        };
        store.atomically(|| {
            if store.note_holding(here.id)? {
                self.courier.post(there.id, &Post::text(Purpose::Notice, lang.holding_elsewhere(&here.name)))?;
            }
            Ok(())
        })
    }

    /// The next parcel, or how long there will be none.
    async fn pack(&self, channel: &dyn Channel, budget: &Budget) -> Result<std::result::Result<Parcel, Pause>> {
        let Courier { store, lang, .. } = &*self.courier;
        // Only sends that may run out need planning.
        let most = if channel.limits().quota.is_some() && budget.left < LOOK_AHEAD { LOOK_AHEAD } else { 2 };
        let queue = store.deliveries(self.chat, DeliveryState::Waiting, most)?;
        // They must share sends, so each send should be full. The reader wakes us when it has caught up.
        let must_merge = budget.left > 0 && queue.len() > budget.left as usize;
        if must_merge && queue.len() < most as usize && store.next_message(self.chat)?.is_some() {
            return Ok(Err(Pause::UntilWoken));
        }
        let queue = queue.into_iter().map(|delivery| Ok(item(self.with_call_in_sight(delivery, channel)?, channel)));
        let queue = queue.collect::<Result<Vec<Item>>>()?;
        if let Some(Item { id, purpose: Purpose::Progress, .. }) = queue.first()
            && channel.drafts().is_some_and(|drafts| drafts.is_showing(self.chat))
        {
            return store.set_delivery_state(*id, DeliveryState::Dropped).map(|()| Err(Pause::None));
        }
        let whole = |delivery, file| Parcel {
            content: Outbound::File(file),
            covers: vec![Cover { delivery, rest: None }],
            tells_of_more: false,
        };
        Ok(match plan::next(&queue, budget, *lang) {
            Step::Wait if budget.left == 0 && !queue.is_empty() => self.tell_of_holding().map(|()| Err(self.rest()))?,
            Step::Wait => Err(self.rest()),
            Step::Drop(id) => store.set_delivery_state(id, DeliveryState::Dropped).map(|()| Err(Pause::None))?,
            Step::Text { text, covers, tells_of_more } => {
                Ok(Parcel { content: Outbound::Text(text), covers, tells_of_more })
            }
            Step::File(id, file) => Ok(whole(id, file)),
            Step::Document(id) => match self.write_document(store.delivery(id)?).await {
                Ok(file) => Ok(whole(id, file)),
                Err(error) => {
                    tracing::warn!("could not write a Word file, so the text goes in pieces: {error:#}");
                    store.requeue(id, Form::TextOnly).map(|()| Err(Pause::None))?
                }
            },
        })
    }

    /// Whoever approves a command must see the very command.
    fn with_call_in_sight(&self, mut delivery: Delivery, channel: &dyn Channel) -> Result<Delivery> {
        if let Post { purpose: Purpose::Question, content: Outbound::Text(text), .. } = &mut delivery.post
            && let Some(Question { subject: Subject::Approval { .. } | Subject::ScheduleLeave { .. }, title, .. }) =
                self.courier.store.question_put_by(self.chat, delivery.id)?
        {
            *text = text.replacen(&title, &channel.literal(&title), 1);
        }
        Ok(delivery)
    }

    async fn write_document(&self, delivery: Delivery) -> anyhow::Result<OutFile> {
        let Outbound::Text(markdown) = delivery.post.content else { anyhow::bail!("it is no text") };
        let name = self.courier.lang.document_name(&delivery.created_at.local().strftime("%m%d-%H%M%S").to_string());
        let spool = self.courier.spool.clone();
        let write = move || Ok(spool.keep(&word::document(&markdown)?[..], name, Some(FileKind::File))?);
        tokio::task::spawn_blocking(write).await?
    }

    /// `before` is the allowance as it was before this send was counted.
    fn mark(&mut self, flight: &Flight, outcome: &SendOutcome, before: &Allowance, limits: Limits) -> Result<Pause> {
        let (store, now) = (self.courier.store.clone(), Time::now());
        let outage = self.outage.take();
        match outcome {
            SendOutcome::Accepted(id) => self.land(flight, id.as_deref(), true)?,
            SendOutcome::Unconfirmed => self.land(flight, None, false)?,
            SendOutcome::CutOff(_) if flight.doubts > 0 => self.land(flight, None, false)?,
            SendOutcome::CutOff(cause) => {
                tracing::warn!("chat {}: a send was cut off and is repeated once: {cause}", self.chat);
                store.doubt_flight(flight)?;
                return Ok(Pause::For(Duration::from_secs(1)));
            }
            SendOutcome::Offline => {
                store.save_allowance(self.chat, before)?;
                store.cancel_flight(flight)?;
                return Ok(self.rest());
            }
            SendOutcome::Unreachable(cause) => {
                tracing::warn!("chat {}: could not send, will try again: {cause}", self.chat);
                store.save_allowance(self.chat, before)?;
                store.stamp_flight(flight, None)?;
                let Outage { failures, epoch } = outage.unwrap_or(Outage { failures: 0, epoch: before.epoch });
                // The user gets through to us, so only the file server is down, and it must not hold up the texts.
                let only_files_fail = failures >= 2 && epoch != before.epoch;
                if only_files_fail && matches!(flight.parcel.content, Outbound::File(_)) {
                    self.reject(flight, cause)?;
                } else {
                    self.outage = Some(Outage { failures: failures + 1, epoch });
                    return Ok(Pause::For(Duration::from_secs(1 << failures.min(5)).min(LONGEST_BACKOFF)));
                }
            }
            SendOutcome::Rejected(cause) => {
                store.save_allowance(self.chat, before)?;
                self.reject(flight, cause)?;
            }
            SendOutcome::Refused => self.hold(flight, before, limits, now)?,
        }
        Ok(Pause::None)
    }

    fn land(&mut self, flight: &Flight, external_id: Option<&str>, confirmed: bool) -> Result<()> {
        self.suspects = None;
        if let Outbound::File(_) = flight.parcel.content {
            // Before the commit: a crash in between repeats the send from our copy, and leaves nothing behind.
            self.carried(flight)?
                .iter()
                .filter_map(|delivery| delivery.post.origin.as_ref())
                .for_each(crate::outbox::remove);
        }
        let (store, now) = (&self.courier.store, Time::now());
        // The spacing counts from here, since an upload or a slow line may have used it up before the send arrived.
        store.save_allowance(self.chat, &Allowance { last_sent_at: Some(now), ..store.allowance(self.chat)? })?;
        store.land_flight(flight, external_id, confirmed, now)
    }

    fn hold(&mut self, flight: &Flight, before: &Allowance, limits: Limits, now: Time) -> Result<()> {
        let store = self.courier.store.clone();
        store.cancel_flight(flight)?;
        if store.allowance(self.chat)?.epoch != before.epoch {
            return Ok(());
        }
        if let Some(suspects) = self.suspects.take() {
            self.acquit(suspects)?;
        } else if allowance::is_fresh(before, now) {
            self.park(self.carried(flight)?, &self.courier.lang.refused_by_server())?;
            // An earlier refusal of the same post will have been mistaken for the cap.
            return store.save_allowance(self.chat, &Allowance { learned: None, ..*before });
        }
        tracing::info!(
            "chat {}: the server refused a send after {}; holding until the user writes",
            self.chat,
            before.used
        );
        let refused = limits.quota.map_or(*before, |quota| allowance::after_refusal(before, quota, now));
        store.save_allowance(self.chat, &refused)
    }

    fn reject(&mut self, flight: &Flight, cause: &str) -> Result<()> {
        tracing::warn!("chat {}: a send was rejected: {cause}", self.chat);
        let store = self.courier.store.clone();
        store.cancel_flight(flight)?;
        let posts = self.carried(flight)?;
        match (&posts[..], self.suspects.take()) {
            ([post], _) if post.form == Form::Document => store.requeue(post.id, Form::TextOnly),
            // Even the report does not get through, and reporting that would never end.
            (_, Some(suspects)) => {
                self.acquit(suspects)?;
                store.save_allowance(self.chat, &Allowance { refused: true, ..store.allowance(self.chat)? })
            }
            _ => self.park(posts, cause),
        }
    }

    fn park(&mut self, posts: Vec<Delivery>, cause: &str) -> Result<()> {
        posts.iter().try_for_each(|post| self.courier.store.set_delivery_state(post.id, DeliveryState::Parked))?;
        // A text is not quoted, as its words may be what the server objects to.
        let what = match posts.first().map(|delivery| &delivery.post) {
            Some(post @ Post { content: Outbound::File(_), .. }) => summary(post),
            _ => self.courier.lang.a_message(),
        };
        let report = Post::text(Purpose::Question, self.courier.lang.parked(&what, cause));
        self.suspects = Some(Suspects { posts, report: self.courier.post(self.chat, &report)? });
        Ok(())
    }

    fn acquit(&self, suspects: Suspects) -> Result<()> {
        suspects.posts.iter().try_for_each(|post| self.courier.store.requeue(post.id, post.form))?;
        self.courier.store.set_delivery_state(suspects.report, DeliveryState::Dropped)
    }

    fn carried(&self, flight: &Flight) -> Result<Vec<Delivery>> {
        flight.parcel.covers.iter().map(|cover| self.courier.store.delivery(cover.delivery)).collect()
    }
}

fn budget(limits: Limits, spent: &Allowance, answer_due: bool, now: Time) -> Budget {
    let Limits { piece_chars, quota, .. } = limits;
    Budget {
        left: quota.map_or(if spent.refused { 0 } else { MOST_PIECES }, |quota| allowance::left(spent, quota, now)),
        cap: quota.map_or(MOST_PIECES, |quota| allowance::cap(spent, quota, now)),
        closing: quota.is_some_and(|quota| allowance::window_left(spent, quota, now) < CLOSING),
        told_of_more: spent.told_of_more,
        piece_chars,
        answer_due,
    }
}

fn item(delivery: Delivery, channel: &dyn Channel) -> Item {
    let Delivery { id, post: Post { purpose, content, footer, .. }, form, rest, .. } = delivery;
    let body = match (content, form) {
        (Outbound::File(file), _) => Body::File(file),
        (Outbound::Text(_), Form::Document) => Body::Document,
        (Outbound::Text(text), _) => Body::Text {
            text: rest.unwrap_or_else(|| if purpose == Purpose::Answer { channel.render(&text) } else { text }),
            footer,
            may_be_document: form == Form::Text,
        },
    };
    Item { id, purpose, body }
}

pub fn new_client_id(now: Time) -> String {
    format!("wecrew:{}-{:08x}", now.0, fastrand::u32(..))
}
