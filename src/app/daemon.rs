//! The one place where the parts are built and wired.

use std::fs::File;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::sync::{broadcast, mpsc};

use crate::agent::pane::Panes;
use crate::agent::{Backends, Bridge, HookRouter};
use crate::app::janitor::Janitor;
use crate::app::logging;
use crate::base::component::Components;
use crate::base::config::{self, Config, Home, LiveConfig};
use crate::base::model::{OWNER, Post, Purpose, TERMINAL_CHAT};
use crate::base::process::Supervisor;
use crate::base::text::Lang;
use crate::chat::channel::{ChannelParts, Channels};
use crate::chat::delivery::SendQueue;
use crate::chat::question::Questions;
use crate::chat::spool::Spool;
use crate::front::inbox::{self, Downloads, Inbox, Indexer};
use crate::front::{control, http};
use crate::library::briefing::Briefer;
use crate::library::embed::Embedder;
use crate::library::extract::Extractor;
use crate::library::{self, Library};
use crate::ops::{self, Installer, Ops};
use crate::policy::guest::Guests;
use crate::policy::relay::Relay;
use crate::policy::tokens::Tokens;
use crate::store::Store;
use crate::work::config_editor::{self, ConfigEditor};
use crate::work::drafts::DraftWriter;
use crate::work::hub::Hub;
use crate::work::memory::Memories;
use crate::work::recogniser::Recogniser;
use crate::work::reload::Reloader;
use crate::work::schedule::Schedules;
use crate::work::session::{self, Sessions};
use crate::work::task::Tasks;
use crate::work::team::Team;
use crate::workspace::outbox::Outbox;

/// Within the two seconds after which nothing may be left. The guardians finish whatever this cuts short.
const STOP_LIMIT: Duration = Duration::from_millis(1500);

pub struct Daemon {
    pub channels: Channels,
    /// The HTTP server's address, or why it has none.
    pub http: Result<SocketAddr, String>,
    pub config: LiveConfig,
    pub reloader: Arc<Reloader>,
    /// The keys of `config.toml` that wait for the owner.
    pub unconfirmed: Vec<String>,
    settings: Arc<ConfigEditor>,
    sessions: Arc<Sessions>,
    send_queue: Arc<SendQueue>,
    _lock: File,
}

pub fn bridge(home: &Home, config: &Config) -> std::io::Result<Bridge> {
    let patience = Duration::from_secs(config.approval.wait_secs);
    Ok(Bridge { program: std::env::current_exe()?, home: home.root().to_owned(), patience })
}

impl Daemon {
    /// `None` if the home already has one. `adjust` overrides settings.
    pub fn start(home: &Home, adjust: fn(&mut Config)) -> anyhow::Result<Option<Daemon>> {
        crate::app::footprint::keep_to_one_heap();
        home.create()?;
        let Some(lock) = home.lock()? else { return Ok(None) };
        let store =
            Store::open(&home.database()).with_context(|| format!("cannot open {}", home.database().display()))?;
        let supervisor = Supervisor::new(home.process_records())?;
        supervisor.sweep();
        let file = config::check(&config::read(home)?)?;
        let accepted = config_editor::recall(&store, &file)?;
        let unconfirmed = config_editor::unconfirmed(&store, &file)?;
        let mut config = config::configure(home, &accepted)?;
        adjust(&mut config);
        let (lang, config) = (config.language, LiveConfig::new(config));
        config::masking::remember_secrets(home);
        logging::start(home, &config)?;
        tracing::info!("wecrew {} is starting", env!("CARGO_PKG_VERSION"));
        crate::app::relocation::settle(home, &store)?;
        let components = Components::new(home.components(), supervisor.clone());
        let embedder = Embedder::new(supervisor.clone(), components.clone(), &config);
        let extractor = Extractor::new(supervisor.clone(), components.clone());
        let library = Library::new(library::LibraryParts {
            store: store.clone(),
            extractor: extractor.clone(),
            embedder: embedder.clone(),
            folder: home.indexes(),
            lang,
        });

        let (events, news) = mpsc::unbounded_channel();
        let (presses, pressed) = mpsc::unbounded_channel();
        let channels =
            Channels::open(ChannelParts { config: config.clone(), lang, store: store.clone(), events, presses }, home);

        let spool = Spool::new(home.spool());
        let send_queue = SendQueue::new(store.clone(), channels.clone(), spool.clone(), lang);
        let patience = Duration::from_secs(config.approval.wait_secs);
        let questions =
            Questions { store: store.clone(), send_queue: send_queue.clone(), lang, patience, config: config.clone() };
        let backends = Backends::new(&config, &supervisor, &components);
        let hook_router = Arc::new(HookRouter::default());
        let (calls, tool_calls) = mpsc::unbounded_channel();
        let turn_news = broadcast::Sender::new(256);
        let relay = Relay::new(config.clone(), supervisor.clone());
        let guests = Guests { store: store.clone(), home: home.clone(), config: config.clone(), relay };
        let outbox = Outbox {
            store: store.clone(),
            spool: spool.clone(),
            lang,
            config: config.clone(),
            supervisor: supervisor.clone(),
            guests: guests.clone(),
        };
        let tokens = Tokens::open(store.clone(), &home.token_file())?;
        let sessions = Sessions::new(session::SessionParts {
            tokens: tokens.clone(),
            guests: guests.clone(),
            config: config.clone(),
            home: home.clone(),
            store: store.clone(),
            send_queue: send_queue.clone(),
            questions: questions.clone(),
            outbox: outbox.clone(),
            supervisor: supervisor.clone(),
            channels: channels.clone(),
            briefer: Briefer { library: library.clone(), lang },
            backends: backends.clone(),
            panes: Panes {
                folder: home.panes(),
                config: config.clone(),
                backends: backends.clone(),
                supervisor: supervisor.clone(),
            },
            workload: Default::default(),
            bridge: bridge(home, &config)?,
            hook_router: hook_router.clone(),
            tools: ops::tools::specs(&config),
            calls,
            news: turn_news.clone(),
        });
        let follower = sessions.clone();
        let settings = config_editor::EditorParts {
            home: home.clone(),
            store: store.clone(),
            questions: questions.clone(),
            config: config.clone(),
            adjust,
            on_change: Box::new(move |old| follower.follow_settings(old)),
        };
        let settings = Arc::new(ConfigEditor::new(settings, accepted));
        let reloader = Arc::new(Reloader {
            home: home.clone(),
            store: store.clone(),
            sessions: sessions.clone(),
            send_queue: send_queue.clone(),
            lang,
            state: Default::default(),
        });
        let recogniser = Arc::new(Recogniser::new(home.skills(), embedder.clone()));
        let editor = Arc::new(ops::Editor {
            store: store.clone(),
            send_queue: send_queue.clone(),
            spool: spool.clone(),
            supervisor: supervisor.clone(),
            guests,
            scratch: home.media_scratch(),
            config: config.clone(),
            lang,
            lanes: Default::default(),
            stopped: Default::default(),
        });
        let tasks = Tasks {
            store: store.clone(),
            sessions: sessions.clone(),
            send_queue: send_queue.clone(),
            questions: questions.clone(),
            team: Team { store: store.clone(), sessions: sessions.clone(), send_queue: send_queue.clone() },
            memories: Memories(home.clone()),
            config: config.clone(),
        };
        let schedules = Arc::new(Schedules {
            store: store.clone(),
            send_queue: send_queue.clone(),
            sessions: sessions.clone(),
            team: tasks.team.clone(),
            questions: questions.clone(),
            supervisor: supervisor.clone(),
            folder: home.schedules(),
            lang,
            timer: Default::default(),
        });
        let hub = Hub {
            store: store.clone(),
            tasks: tasks.clone(),
            backends: backends.clone(),
            supervisor: supervisor.clone(),
            config: config.clone(),
            home: home.clone(),
        };
        let ops = Ops {
            hub: hub.clone(),
            schedules: schedules.clone(),
            tasks: tasks.clone(),
            channels: channels.clone(),
            editor: editor.clone(),
            store: store.clone(),
            sessions: sessions.clone(),
            send_queue: send_queue.clone(),
            outbox,
            backends,
            supervisor: supervisor.clone(),
            recogniser: recogniser.clone(),
            settings: settings.clone(),
            reloader: reloader.clone(),
            library: library.clone(),
            tokens,
            installer: Arc::new(Installer::new(components)),
            config: config.clone(),
            home: home.clone(),
            lang,
        };
        let indexer = Indexer { library, extractor, store: store.clone(), send_queue: send_queue.clone(), lang };
        let inbox = Inbox::new(inbox::InboxParts {
            downloads: Arc::new(Downloads {
                store: store.clone(),
                channels: channels.clone(),
                send_queue: send_queue.clone(),
                sessions: sessions.clone(),
                editor: editor.clone(),
                indexer: indexer.clone(),
                home: home.clone(),
                lang,
                traffic: Default::default(),
            }),
            store: store.clone(),
            ops: ops.clone(),
            sessions: sessions.clone(),
            send_queue: send_queue.clone(),
            questions,
            recogniser,
            lang,
            config: config.clone(),
        });

        // Nothing that is spawned here runs before this function returns.
        if channels.accounts().is_some() {
            super::omp_bot::take_over_login(&store, lang)?;
        }
        channels.start();
        if channels.show_drafts() {
            tokio::spawn(
                DraftWriter { store: store.clone(), channels: channels.clone(), lang }.serve(turn_news.subscribe()),
            );
        }
        announce_confinement(&store, &send_queue, lang)?;
        sessions.recover()?;
        editor.recover()?;
        inbox.recover()?;
        let likeliest = |chat: &crate::base::model::Chat| {
            chat.person.id == OWNER && (channels.reach_a_phone() || chat.id == TERMINAL_CHAT)
        };
        store.chats()?.into_iter().find(likeliest).inspect(|chat| sessions.warm(chat.session));

        let listener = control::listen(home).context("cannot open the control socket in the home")?;
        tokio::spawn(inbox.serve(news, pressed));
        tokio::spawn(send_queue.clone().watch_storage());
        tokio::spawn(ops.outbox.clone().mend_all());
        tokio::spawn(tasks.serve());
        tokio::spawn(hub.serve());
        tokio::spawn(ops::tools::serve(ops.clone(), tool_calls));
        tokio::spawn(indexer.clone().reread());
        tokio::spawn(indexer.catch_up(ops.installer.installed.clone()));
        tokio::spawn(schedules.serve());
        tokio::spawn(Janitor { store: store.clone(), home: home.clone(), spool }.serve());
        tokio::spawn(crate::app::footprint::serve(store.clone()));
        let awake = crate::app::awake::serve(config.clone(), supervisor.clone(), sessions.running_turns());
        let http = http::start(http::Api { ops: ops.clone(), news: turn_news });
        let server = control::Server {
            http: http.clone(),
            store,
            ops,
            sessions: sessions.clone(),
            send_queue: send_queue.clone(),
            supervisor,
            hook_router,
            lang,
        };
        tokio::spawn(server.serve(listener));
        tokio::spawn(awake);
        tokio::spawn(settings.clone().watch());
        settings.begin()?;
        Ok(Some(Daemon { channels, http, config, reloader, unconfirmed, settings, sessions, send_queue, _lock: lock }))
    }

    pub async fn stop(self) {
        self.wind_up().await;
        if let Err(error) = self.settings.end() {
            tracing::error!("storage failed, so the next start will ask about edits to the settings: {error}");
        }
    }

    /// Unlike `stop`, it leaves no room for an edit to pass as the owner's.
    pub async fn wind_up(&self) {
        let channels = async {
            self.send_queue.tell_of_stop().await;
            self.channels.stop().await
        };
        let _ = tokio::time::timeout(STOP_LIMIT, async { tokio::join!(self.sessions.quit(), channels) }).await;
        tracing::info!("wecrew has stopped");
    }
}

/// Tells the owner of a home from before members and groups were confined, once.
fn announce_confinement(store: &Store, send_queue: &Arc<SendQueue>, lang: Lang) -> crate::store::Result<()> {
    store.atomically(|| {
        if store.take_confinement_notice()? {
            send_queue.post(store.default_chat()?, &Post::text(Purpose::Notice, lang.members_are_now_confined()))?;
        }
        Ok(())
    })
}
