//! Builds the daemon's services, layer by layer. Nothing here starts one.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{broadcast, mpsc};

use crate::agent::pane::Panes;
use crate::agent::{Backends, HookRouter, ToolCall};
use crate::base::component::{Components, Installer};
use crate::base::config::{Config, Home, LiveConfig};
use crate::base::model::{Caller, Written};
use crate::base::process::Supervisor;
use crate::base::text::Lang;
use crate::chat::channel::{ButtonPress, ChannelEvent, ChannelParts, Channels};
use crate::chat::delivery::SendQueue;
use crate::chat::question::Questions;
use crate::chat::spool::Spool;
use crate::library::briefing::Briefer;
use crate::library::embed::Embedder;
use crate::library::extract::Extractor;
use crate::library::{Library, LibraryParts};
use crate::ops::{self, Services};
use crate::policy::guest::Guests;
use crate::policy::relay::Relay;
use crate::policy::tokens::Tokens;
use crate::store::Store;
use crate::work::config_editor::{ConfigEditor, EditorParts};
use crate::work::hub::Hub;
use crate::work::memory::Memories;
use crate::work::recogniser::Recogniser;
use crate::work::reload::Reloader;
use crate::work::schedule::Schedules;
use crate::work::session::news::TurnNews;
use crate::work::session::{SessionParts, Sessions};
use crate::work::task::Tasks;
use crate::work::team::Team;
use crate::workspace::checkpoint::Checkpoints;
use crate::workspace::media::Editor;
use crate::workspace::outbox::Outbox;

/// What every service is built on.
pub struct Foundation {
    pub home: Home,
    pub store: Store,
    pub supervisor: Arc<Supervisor>,
    pub config: LiveConfig,
    pub lang: Lang,
}

/// The daemon's services, and the ends of the queues between them that somebody has yet to serve.
pub struct Wiring {
    pub services: Arc<Services>,
    pub questions: Questions,
    pub extractor: Extractor,
    pub hook_router: Arc<HookRouter>,
    pub turn_news: broadcast::Sender<TurnNews>,
    pub channel_events: mpsc::UnboundedReceiver<ChannelEvent>,
    pub button_presses: mpsc::UnboundedReceiver<ButtonPress>,
    pub tool_calls: mpsc::UnboundedReceiver<(Caller, ToolCall)>,
}

/// The services of `chat/`.
struct ChatLayer {
    channels: Channels,
    spool: Spool,
    send_queue: Arc<SendQueue>,
    questions: Questions,
}

impl Wiring {
    /// Builds the services. `accepted` are the settings that the owner has agreed to, and `adjust` overrides some.
    pub fn new(base: Foundation, accepted: Written, adjust: fn(&mut Config)) -> anyhow::Result<Wiring> {
        let ((events, channel_events), (presses, button_presses)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let (calls, tool_calls) = mpsc::unbounded_channel();
        let components = Components::new(base.home.components(), base.supervisor.clone());
        let embedder = Embedder::new(base.supervisor.clone(), components.clone(), &base.config.get());
        let extractor = Extractor::new(base.supervisor.clone(), components.clone());
        let library = base.library(&extractor, &embedder);
        let chat = base.chat_layer(events, presses);

        let parts = base.session_parts(&chat, &components, &library, calls)?;
        let (backends, guests, outbox) = (parts.backends.clone(), parts.guests.clone(), parts.outbox.clone());
        let (tokens, hook_router, turn_news) = (parts.tokens.clone(), parts.hook_router.clone(), parts.news.clone());
        let (checkpoints, sessions) = (parts.checkpoints.clone(), Sessions::new(parts));
        let tasks = base.tasks(&chat, &sessions);
        let services = Arc::new(Services {
            schedules: base.schedules(&chat, &tasks),
            hub: base.hub(&tasks, &backends),
            editor: base.media_editor(&chat, &guests),
            config_editor: base.config_editor(&chat, &sessions, accepted, adjust),
            reloader: base.reloader(&chat, &sessions),
            recogniser: Arc::new(Recogniser::new(base.home.skills(), embedder)),
            installer: Arc::new(Installer::new(components)),
            team: tasks.team.clone(),
            memories: tasks.memories.clone(),
            tasks,
            sessions,
            backends,
            guests,
            outbox,
            checkpoints,
            tokens,
            library,
            channels: chat.channels,
            spool: chat.spool,
            send_queue: chat.send_queue,
            home: base.home,
            store: base.store,
            supervisor: base.supervisor,
            config: base.config,
            lang: base.lang,
        });
        let questions = chat.questions;
        Ok(Wiring {
            services,
            questions,
            extractor,
            hook_router,
            turn_news,
            channel_events,
            button_presses,
            tool_calls,
        })
    }
}

impl Foundation {
    fn library(&self, extractor: &Extractor, embedder: &Embedder) -> Library {
        let (store, extractor, embedder) = (self.store.clone(), extractor.clone(), embedder.clone());
        Library::new(LibraryParts { store, extractor, embedder, folder: self.home.indexes(), lang: self.lang })
    }

    fn chat_layer(
        &self,
        events: mpsc::UnboundedSender<ChannelEvent>,
        presses: mpsc::UnboundedSender<ButtonPress>,
    ) -> ChatLayer {
        let (store, config, lang) = (self.store.clone(), self.config.clone(), self.lang);
        let channels = Channels::open(
            ChannelParts { config: config.clone(), lang, store: store.clone(), events, presses },
            &self.home,
        );
        let spool = Spool::new(self.home.spool());
        let send_queue = SendQueue::new(store.clone(), channels.clone(), spool.clone(), lang);
        let patience = Duration::from_secs(config.get().approval.wait_secs);
        let questions = Questions { store, send_queue: send_queue.clone(), lang, patience, config };
        ChatLayer { channels, spool, send_queue, questions }
    }

    fn session_parts(
        &self,
        chat: &ChatLayer,
        components: &Components,
        library: &Library,
        calls: mpsc::UnboundedSender<(Caller, ToolCall)>,
    ) -> anyhow::Result<SessionParts> {
        let Foundation { home, store, supervisor, config, lang } = self;
        let backends = Backends::new(config, supervisor, components);
        let relay = Relay::new(config.clone(), supervisor.clone());
        let guests = Guests { store: store.clone(), home: home.clone(), config: config.clone(), relay };
        Ok(SessionParts {
            outbox: Outbox {
                store: store.clone(),
                spool: chat.spool.clone(),
                lang: *lang,
                config: config.clone(),
                supervisor: supervisor.clone(),
                guests: guests.clone(),
            },
            checkpoints: Checkpoints::new(guests.clone(), supervisor.clone()),
            panes: Panes {
                folder: home.panes(),
                config: config.clone(),
                backends: backends.clone(),
                supervisor: supervisor.clone(),
            },
            tokens: Tokens::open(store.clone(), &home.token_file())?,
            briefer: Briefer { library: library.clone(), lang: *lang },
            bridge: super::bridge(home, &config.get())?,
            tools: ops::tool::specs,
            news: broadcast::Sender::new(256),
            hook_router: Arc::default(),
            workload: Default::default(),
            channels: chat.channels.clone(),
            send_queue: chat.send_queue.clone(),
            questions: chat.questions.clone(),
            home: home.clone(),
            store: store.clone(),
            supervisor: supervisor.clone(),
            config: config.clone(),
            backends,
            guests,
            calls,
        })
    }

    fn tasks(&self, chat: &ChatLayer, sessions: &Arc<Sessions>) -> Tasks {
        let (store, sessions, send_queue) = (self.store.clone(), sessions.clone(), chat.send_queue.clone());
        Tasks {
            checking: Default::default(),
            team: Team { store: store.clone(), sessions: sessions.clone(), send_queue: send_queue.clone() },
            memories: Memories(self.home.clone()),
            questions: chat.questions.clone(),
            config: self.config.clone(),
            store,
            sessions,
            send_queue,
        }
    }

    fn schedules(&self, chat: &ChatLayer, tasks: &Tasks) -> Arc<Schedules> {
        Arc::new(Schedules {
            store: self.store.clone(),
            send_queue: chat.send_queue.clone(),
            sessions: tasks.sessions.clone(),
            team: tasks.team.clone(),
            questions: chat.questions.clone(),
            supervisor: self.supervisor.clone(),
            folder: self.home.schedules(),
            config: self.config.clone(),
            vet: ops::common::vet_scheduled,
            lang: self.lang,
            timer: Default::default(),
        })
    }

    fn hub(&self, tasks: &Tasks, backends: &Backends) -> Hub {
        Hub {
            store: self.store.clone(),
            tasks: tasks.clone(),
            backends: backends.clone(),
            supervisor: self.supervisor.clone(),
            config: self.config.clone(),
            home: self.home.clone(),
            workbuddy: Default::default(),
            lang: self.lang,
        }
    }

    fn media_editor(&self, chat: &ChatLayer, guests: &Guests) -> Arc<Editor> {
        Arc::new(Editor {
            store: self.store.clone(),
            send_queue: chat.send_queue.clone(),
            spool: chat.spool.clone(),
            supervisor: self.supervisor.clone(),
            guests: guests.clone(),
            scratch: self.home.media_scratch(),
            config: self.config.clone(),
            lang: self.lang,
            lanes: Default::default(),
            stopped: Default::default(),
        })
    }

    fn config_editor(
        &self,
        chat: &ChatLayer,
        sessions: &Arc<Sessions>,
        accepted: Written,
        adjust: fn(&mut Config),
    ) -> Arc<ConfigEditor> {
        let sessions = sessions.clone();
        let parts = EditorParts {
            home: self.home.clone(),
            store: self.store.clone(),
            questions: chat.questions.clone(),
            config: self.config.clone(),
            adjust,
            on_change: Box::new(move |old| sessions.follow_settings(old)),
        };
        Arc::new(ConfigEditor::new(parts, accepted))
    }

    fn reloader(&self, chat: &ChatLayer, sessions: &Arc<Sessions>) -> Arc<Reloader> {
        Arc::new(Reloader {
            home: self.home.clone(),
            store: self.store.clone(),
            sessions: sessions.clone(),
            send_queue: chat.send_queue.clone(),
            lang: self.lang,
            state: Default::default(),
        })
    }
}
