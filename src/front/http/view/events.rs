//! Tells an open page that something has changed and what waits for the owner, and passes on answers as they are written.
//!
//! All of it lives in the viewer's connection, so a daemon that nobody watches does nothing for it.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use axum::extract::State;
use axum::http::request::Parts;
use axum::response::sse::{Event, Sse};
use futures_util::{Stream, StreamExt, stream};
use serde_json::json;
use tokio::sync::{broadcast, broadcast::error::RecvError, watch};
use tokio::time::{Instant, sleep_until};

use super::markdown::render;
use super::may_see;
use crate::base::model::{Caller, TurnId};
use crate::base::redact::redact_unfinished;
use crate::front::http::Api;
use crate::work::session::news::{Step, TurnNews};

/// Changes that come within this time are sent as one event.
const BATCH_WINDOW: Duration = Duration::from_millis(120);
/// The longest time without an event, which keeps proxies from hanging up. `live.js` takes three times as
/// long a silence for a stalled connection.
const LONGEST_SILENCE: Duration = Duration::from_secs(5);
const LONGEST_DRAFT: usize = 64 << 10;

struct Viewer {
    api: Api,
    caller: Caller,
    request: Parts,
    changes: watch::Receiver<()>,
    news: broadcast::Receiver<TurnNews>,
    drafts: HashMap<TurnId, Draft>,
    /// The keys of what waited for the owner when the page was last told.
    waiting: Option<Vec<String>>,
}

#[derive(Default)]
struct Draft {
    text: String,
    is_told: bool,
}

pub async fn follow(
    State(api): State<Api>,
    caller: Caller,
    request: Parts,
) -> Sse<impl Stream<Item = Result<Event, Infallible>>> {
    let (changes, news) = (api.store.changes(), api.news.subscribe());
    let mut viewer = Viewer { api, caller, request, changes, news, drafts: HashMap::new(), waiting: None };
    let opening = viewer.news_of_waiting().into_iter().chain([changed()]);
    let batches = stream::unfold(viewer, async |mut viewer| Some((viewer.next_batch().await?, viewer)));
    Sse::new(stream::iter(opening).chain(batches.flat_map(stream::iter)).map(Ok))
}

fn changed() -> Event {
    Event::default().event("changed").data("{}")
}

impl Viewer {
    /// Waits for the next batch of events. Returns `None` once the token is no longer valid.
    async fn next_batch(&mut self) -> Option<Vec<Event>> {
        let (mut due, mut has_changed) = (Instant::now() + LONGEST_SILENCE, false);
        loop {
            tokio::select! {
                () = sleep_until(due) => break,
                notified = self.changes.changed(), if !has_changed => has_changed = notified.is_ok(),
                news = self.news.recv() => match news {
                    Ok(news) => self.hear(news),
                    Err(RecvError::Lagged(_)) => self.drafts.clear(),
                    Err(RecvError::Closed) => return None,
                },
            }
            due = due.min(Instant::now() + BATCH_WINDOW);
        }
        self.changes.mark_unchanged();
        self.api.pass(&self.request).ok()?;
        // A channel's login expires without a change of the store, so this is looked at in every batch.
        let mut events = Vec::from_iter(self.news_of_waiting());
        events.push(if has_changed || !events.is_empty() { changed() } else { Event::default().comment("") });
        for (turn, draft) in self.drafts.iter_mut().filter(|(_, draft)| !draft.is_told) {
            draft.is_told = true;
            if self.api.store.turn(*turn).is_ok_and(|turn| may_see(&self.caller, turn.session)) {
                let data = json!({"turn": turn, "html": render(&redact_unfinished(&draft.text))});
                events.push(Event::default().event("draft").data(data.to_string()));
            }
        }
        Some(events)
    }

    /// Returns an event with the keys of all that waits, if they are not those that were last sent.
    fn news_of_waiting(&mut self) -> Option<Event> {
        let keys = self.api.waiting_keys(&self.caller).ok().filter(|keys| self.waiting.as_ref() != Some(keys))?;
        Some(Event::default().event("waiting").data(json!(self.waiting.insert(keys)).to_string()))
    }

    fn hear(&mut self, TurnNews { turn, step }: TurnNews) {
        match step {
            Step::Text(more) => {
                // Without a draft, the viewer connected in the middle of this message, so it starts with an ellipsis.
                let draft = self.drafts.entry(turn).or_insert_with(|| Draft { text: "…".into(), is_told: false });
                if draft.text.len() < LONGEST_DRAFT {
                    draft.text.push_str(&more);
                    draft.is_told = false;
                }
            }
            Step::Began | Step::Message(_) => drop(self.drafts.insert(turn, Draft::default())),
            Step::Ended => drop(self.drafts.remove(&turn)),
            Step::Thinking(_) | Step::ToolStarted(_) | Step::ToolFinished { .. } => {}
        }
    }
}
