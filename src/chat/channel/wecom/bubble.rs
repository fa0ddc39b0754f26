//! Shows a running turn in a bubble: a streamed WeCom message that is updated in place, and then
//! replaced by the answer.
//!
//! A bubble that has to be left, because of its age or because a question has come below it, keeps only the turn's
//! steps. So the words of an answer stay on the screen once, however many bubbles the turn has had.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use super::send::{Thread, is_too_fast, stream_outcome};
use super::socket::{Fault, new_id};
use super::{Wecom, plain_tags};
use crate::base::model::{ChatId, PersonId, TurnId};
use crate::chat::channel::{Draft, Drafts, SendOutcome};

/// The app shows this as "thinking".
const PLACEHOLDER: &str = "<think></think>";
const VERSION_CONFLICT: i64 = 6000;
const AFTER_FAILURE: Duration = Duration::from_secs(3);

/// Sends commands to the task that runs one turn's bubbles.
pub struct Handle {
    chat: ChatId,
    is_dormant: Arc<AtomicBool>,
    orders: mpsc::UnboundedSender<Order>,
}

enum Order {
    Show(Draft),
    /// Leave this bubble. Whatever is shown next gets a new one.
    Leave,
    /// No more will be shown, but the answer may still come.
    Await,
    Answer(String, oneshot::Sender<SendOutcome>),
    Close,
}

struct Bubble {
    wecom: Arc<Wecom>,
    thread: Arc<Thread>,
    /// The open stream's id, and when it must be left.
    stream: Option<(String, Instant)>,
    draft: Draft,
    /// When the draft may be sent, if the screen does not have it yet.
    stale_from: Option<Instant>,
    /// Updates have stopped: the turn is over, or the server takes no stream for this message.
    is_still: bool,
    /// The answer was sent to it, and no ack came.
    may_hold_answer: bool,
    /// The draft has changed since this bubble began.
    has_news: bool,
    /// A bubble reached its age limit with the draft unchanged, and no new one opens until the draft changes.
    is_dormant: Arc<AtomicBool>,
}

#[async_trait]
impl Drafts for Wecom {
    fn show(&self, chat: ChatId, person: PersonId, turn: TurnId, draft: Draft) {
        let mut bubbles = self.bubbles.lock();
        bubbles.retain(|_, handle| !handle.orders.is_closed());
        if !bubbles.contains_key(&turn)
            && let Some((wecom, thread)) = self.me.upgrade().zip(self.thread_of(chat, person))
        {
            let (orders, received) = mpsc::unbounded_channel();
            let (draft, is_dormant) = (Draft::default(), Arc::<AtomicBool>::default());
            bubbles.insert(turn, Handle { chat, is_dormant: is_dormant.clone(), orders });
            let bubble = Bubble {
                wecom,
                thread,
                stream: None,
                draft,
                stale_from: None,
                is_still: false,
                may_hold_answer: false,
                has_news: true,
                is_dormant,
            };
            tokio::spawn(bubble.run(received));
        }
        drop(bubbles);
        self.order(turn, Order::Show(draft));
    }

    fn is_showing(&self, chat: ChatId) -> bool {
        let is_live = |handle: &Handle| !handle.orders.is_closed() && !handle.is_dormant.load(Ordering::Relaxed);
        self.bubbles.lock().values().any(|handle| handle.chat == chat && is_live(handle))
    }

    fn end(&self, turn: TurnId, answer_follows: bool) {
        self.order(turn, if answer_follows { Order::Await } else { Order::Close });
    }

    async fn replace(&self, turn: TurnId, answer: &str) -> Option<SendOutcome> {
        let (sender, outcome) = oneshot::channel();
        self.order(turn, Order::Answer(plain_tags(answer), sender));
        outcome.await.ok()
    }
}

impl Wecom {
    pub(super) fn leave_bubbles(&self, chat: ChatId) {
        let bubbles = self.bubbles.lock();
        bubbles.values().filter(|handle| handle.chat == chat).for_each(|handle| drop(handle.orders.send(Order::Leave)));
    }

    pub(super) async fn close_bubbles(&self) {
        let bubbles = std::mem::take(&mut *self.bubbles.lock());
        bubbles.values().for_each(|handle| drop(handle.orders.send(Order::Close)));
        futures_util::future::join_all(bubbles.values().map(|handle| handle.orders.closed())).await;
    }

    fn order(&self, turn: TurnId, order: Order) {
        let _ = self.bubbles.lock().get(&turn).map(|handle| handle.orders.send(order));
    }
}

impl Bubble {
    async fn run(mut self, mut orders: mpsc::UnboundedReceiver<Order>) {
        let mut is_over = false;
        while !is_over || self.stream.is_some() {
            let (stale_from, too_old_at) = (self.stale_from, self.stream.as_ref().map(|(_, at)| *at));
            let room = async {
                sleep_until(stale_from?).await;
                self.wecom.meter.take_for_refresh(&self.thread.address).await;
                Some(())
            };
            let too_old = async {
                sleep_until(too_old_at?).await;
                Some(())
            };
            tokio::select! {
                biased;
                order = orders.recv() => match order.unwrap_or(Order::Close) {
                    Order::Show(draft) if draft == self.draft && self.stream.is_some() => {}
                    Order::Show(draft) => {
                        (self.draft, self.has_news) = (draft, true);
                        self.is_dormant.store(self.is_still, Ordering::Relaxed);
                        self.stale_from.get_or_insert_with(Instant::now);
                    }
                    Order::Leave => self.leave(&self.wecom.lang.continued_below()).await,
                    Order::Await => (is_over, self.is_still) = (true, true),
                    Order::Answer(text, sender) => {
                        (is_over, self.is_still) = (true, true);
                        let _ = self.answer(&text).await.map(|outcome| sender.send(outcome));
                    }
                    Order::Close => return self.leave(&self.wecom.lang.bubble_ended()).await,
                },
                Some(()) = too_old => {
                    self.leave(&self.wecom.lang.continued_below()).await;
                    self.stale_from = std::mem::take(&mut self.has_news).then(Instant::now);
                    self.is_dormant.store(self.stale_from.is_none(), Ordering::Relaxed);
                }
                Some(()) = room, if !self.is_still => self.refresh().await,
            }
        }
    }

    async fn refresh(&mut self) {
        let (is_first, life) = (self.stream.is_none(), Duration::from_secs(self.wecom.config.stream_secs));
        let (id, _) = self.stream.get_or_insert_with(|| (new_id("stream"), Instant::now() + life));
        let content = join(&self.draft.steps, &self.draft.text);
        let content = if content.is_empty() { PLACEHOLDER } else { &content };
        let sent = self.wecom.stream(&self.thread, json!({"id": id, "finish": false, "content": content})).await;
        self.stale_from = sent.is_err().then(|| Instant::now() + AFTER_FAILURE);
        match sent {
            Ok(_) | Err(Fault::Unanswered | Fault::Lost(_) | Fault::Refused { code: VERSION_CONFLICT, .. }) => {}
            Err(fault) if fault == Fault::Offline || is_too_fast(&fault) => drop(self.stream.take_if(|_| is_first)),
            // It has expired sooner than we reckoned. If a new one is refused as well, the answer will be pushed.
            Err(fault) => {
                tracing::debug!("a WeCom stream was refused: {fault}");
                (self.stream, self.is_still) = (None, is_first);
            }
        }
    }

    /// Replaces the bubble with the answer. Returns `None` if the answer must go as a message of its own. After a
    /// temporary fault the bubble stays for the next try.
    async fn answer(&mut self, text: &str) -> Option<SendOutcome> {
        let ack = self.wecom.finish_stream(&self.thread, &self.stream.as_ref()?.0, text).await;
        let outcome = stream_outcome(ack, self.may_hold_answer);
        match outcome {
            SendOutcome::Rejected(_) => {
                self.leave(&self.wecom.lang.continued_below()).await;
                return None;
            }
            SendOutcome::Accepted(_) | SendOutcome::Unconfirmed => self.stream = None,
            SendOutcome::CutOff(_) => self.may_hold_answer = true,
            _ => {}
        }
        Some(outcome)
    }

    async fn leave(&mut self, note: &str) {
        self.stale_from = None;
        if let Some((id, _)) = self.stream.take()
            && let Err(fault) = self.wecom.finish_stream(&self.thread, &id, &join(&self.draft.steps, note)).await
        {
            tracing::debug!("a WeCom bubble is left unfinished: {fault}");
        }
    }
}

fn join(steps: &str, text: &str) -> String {
    plain_tags(format!("{steps}\n\n{text}").trim())
}
