//! Describes each type of channel, and holds the channels that a daemon has opened.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;
use tokio::sync::mpsc;

use super::page::Page;
use super::terminal::Terminal;
use super::{Accounts, ButtonPress, Channel, ChannelEvents, Health, OrganisationBot, SendOutcome, TYPES};
use crate::base::config::{Config, Home, LiveConfig};
use crate::base::model::{ChannelKind, Chat, TERMINAL_CHAT};
use crate::base::text::Lang;
use crate::store::Store;

/// What is known of a channel before a daemon has opened it.
pub struct ChannelType {
    pub kind: ChannelKind,
    /// The chat name that always leads to the owner's chat there.
    pub alias: &'static str,
    /// Its name for people.
    pub title: fn(Lang) -> String,
    /// Makes the channel, whether or not the settings have it on. It does nothing until it is started.
    pub open: fn(ChannelParts) -> Arc<dyn Channel>,
    /// Changes the settings so that it is off.
    pub switch_off: fn(&mut Config),
}

/// What a channel is made from.
#[derive(Clone)]
pub struct ChannelParts {
    pub config: LiveConfig,
    pub lang: Lang,
    pub store: Store,
    pub events: ChannelEvents,
    pub presses: mpsc::UnboundedSender<ButtonPress>,
}

/// A daemon's channels. Those that are switched off are here too, as their chats are still stored.
#[derive(Clone)]
pub struct Channels {
    all: Arc<[(ChannelKind, Arc<dyn Channel>)]>,
    terminal: Arc<Terminal>,
    page: Arc<Page>,
}

impl Channels {
    pub fn open(parts: ChannelParts, home: &Home) -> Channels {
        let all = TYPES.iter().map(|channel| (channel.kind, (channel.open)(parts.clone()))).collect();
        let ChannelParts { store, events, lang, .. } = parts;
        let page = Arc::new(Page { store: store.clone(), events: events.clone(), spool: home.spool(), lang });
        Channels { all, page, terminal: Arc::new(Terminal::new(store, events, home.downloads(), lang)) }
    }

    pub fn start(&self) {
        self.switched_on().cloned().for_each(Channel::start);
    }

    pub async fn stop(&self) {
        join_all(self.switched_on().map(|channel| channel.stop())).await;
    }

    pub fn of(&self, chat: &Chat) -> &dyn Channel {
        match self.all.iter().find(|(kind, _)| *kind == chat.channel) {
            Some((_, channel)) => &**channel,
            None if chat.id == TERMINAL_CHAT => &*self.terminal,
            None if chat.is_page() => &*self.page,
            None => &Missing,
        }
    }

    pub fn page(&self) -> &Page {
        &self.page
    }

    pub fn terminal(&self) -> &Terminal {
        &self.terminal
    }

    /// Returns whether any channel but the terminal is on.
    pub fn has_remote_channel(&self) -> bool {
        self.switched_on().next().is_some()
    }

    pub fn show_drafts(&self) -> bool {
        self.switched_on().any(|channel| channel.drafts().is_some())
    }

    pub fn accounts(&self) -> Option<Arc<dyn Accounts>> {
        self.switched_on().cloned().find_map(Channel::accounts)
    }

    pub fn organisation_bot(&self) -> Option<Arc<dyn OrganisationBot>> {
        self.switched_on().cloned().find_map(Channel::organisation_bot)
    }

    pub fn health(&self) -> Vec<Health> {
        self.switched_on().flat_map(|channel| channel.health()).collect()
    }

    /// Returns what the channels have to say on the terminal when the daemon has started.
    pub fn notes_at_start(&self) -> impl Iterator<Item = String> {
        self.all.iter().filter_map(|(_, channel)| channel.note_at_start())
    }

    fn switched_on(&self) -> impl Iterator<Item = &Arc<dyn Channel>> {
        self.all.iter().map(|(_, channel)| channel).filter(|channel| channel.is_on())
    }
}

/// Stands in for the channel of a stored chat that this build does not have. Its messages stay in the queue.
struct Missing;

#[async_trait]
impl Channel for Missing {
    fn is_on(&self) -> bool {
        false
    }

    fn label(&self, chat: &Chat) -> String {
        chat.address.clone()
    }

    async fn send(&self, _: &Chat, _: &str, _: &str) -> SendOutcome {
        SendOutcome::Offline
    }
}
