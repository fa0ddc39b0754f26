//! Starts the daemon's work: builds the inbox and the servers, takes up what the last daemon left, and spawns the
//! long-running tasks.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Context;
use tokio::sync::broadcast;

use super::wiring::Wiring;
use crate::agent::HookRouter;
use crate::app::janitor::{Janitor, prune_checkpoints};
use crate::app::{awake, footprint, omp_bot};
use crate::base::model::{Chat, OWNER, Post, Purpose, TERMINAL_CHAT};
use crate::base::text::Lang;
use crate::chat::delivery::SendQueue;
use crate::chat::question::Questions;
use crate::front::callers::Callers;
use crate::front::inbox::{Downloads, Inbox, InboxParts, Indexer};
use crate::front::{control, http};
use crate::ops::tool::Tools;
use crate::ops::{Operations, Provide, Services};
use crate::store::Store;
use crate::work::drafts::DraftWriter;
use crate::work::session::news::TurnNews;

/// Starts serving, and returns the HTTP server's address or why it has none. Nothing that is spawned
/// here runs before this returns.
pub fn start(wiring: Wiring) -> anyhow::Result<Result<SocketAddr, String>> {
    let services = &wiring.services;
    let Services { store, channels, send_queue, home, lang, .. } = &**services;
    let (library, extractor) = (services.library.clone(), wiring.extractor);
    let indexer = Indexer { library, extractor, store: store.clone(), send_queue: send_queue.clone(), lang: *lang };
    let inbox = inbox(services, wiring.questions, &indexer);

    if channels.accounts().is_some() {
        omp_bot::take_over_login(store, *lang)?;
    }
    channels.start();
    if channels.show_drafts() {
        let drafts = DraftWriter { store: store.clone(), channels: channels.clone(), lang: *lang };
        tokio::spawn(drafts.serve(wiring.turn_news.subscribe()));
    }
    recover(services, &inbox)?;

    let listener = control::listen(home).context("cannot open the control socket in the home")?;
    let readers = inbox.parts();
    tokio::spawn(inbox.serve(wiring.channel_events, wiring.button_presses));
    tokio::spawn(Tools::provide(services).serve(wiring.tool_calls));
    spawn_background_work(services, indexer);
    let http = http::start(*lang, |spoken| {
        api(&services.speaking(spoken), readers.speaking(Some(spoken)), wiring.turn_news.clone())
    });
    tokio::spawn(control_server(services, wiring.hook_router, http.clone()).serve(listener));
    services.config_editor.begin()?;
    Ok(http)
}

fn recover(services: &Services, inbox: &Inbox) -> crate::store::Result<()> {
    let Services { store, sessions, channels, .. } = services;
    announce_confinement(store, &services.send_queue, services.lang)?;
    sessions.recover()?;
    services.editor.recover()?;
    inbox.recover()?;
    // The owner's latest chat is the likeliest to speak first.
    let is_likely =
        |chat: &Chat| chat.person.id == OWNER && (channels.has_remote_channel() || chat.id == TERMINAL_CHAT);
    store.chats()?.into_iter().find(is_likely).inspect(|chat| sessions.warm(chat.session));
    Ok(())
}

/// Tells the owner, once, that members and groups are confined, if the home dates from before they were.
fn announce_confinement(store: &Store, send_queue: &Arc<SendQueue>, lang: Lang) -> crate::store::Result<()> {
    store.atomically(|| {
        if store.take_confinement_notice()? {
            send_queue.post(store.default_chat()?, &Post::text(Purpose::Notice, lang.members_are_now_confined()))?;
        }
        Ok(())
    })
}

fn spawn_background_work(services: &Arc<Services>, indexer: Indexer) {
    let Services { store, home, spool, .. } = &**services;
    tokio::spawn(services.send_queue.clone().watch_storage());
    tokio::spawn(services.outbox.clone().mend_all());
    tokio::spawn(services.tasks.clone().serve());
    tokio::spawn(services.hub.clone().serve());
    tokio::spawn(services.hub.clone().serve_workbuddy());
    tokio::spawn(indexer.clone().reread());
    tokio::spawn(indexer.catch_up(services.installer.installed.clone()));
    tokio::spawn(services.schedules.clone().serve(Operations::provide(services)));
    tokio::spawn(Janitor { store: store.clone(), home: home.clone(), spool: spool.clone() }.serve());
    tokio::spawn(prune_checkpoints(services.checkpoints.clone(), store.clone()));
    tokio::spawn(footprint::serve(store.clone()));
    tokio::spawn(awake::serve(services.config.clone(), services.supervisor.clone(), services.sessions.running_turns()));
    tokio::spawn(services.config_editor.clone().watch());
}

fn inbox(services: &Arc<Services>, questions: Questions, indexer: &Indexer) -> Inbox {
    let downloads = Arc::new(Downloads {
        store: services.store.clone(),
        channels: services.channels.clone(),
        send_queue: services.send_queue.clone(),
        sessions: services.sessions.clone(),
        editor: services.editor.clone(),
        home: services.home.clone(),
        config: services.config.clone(),
        lang: services.lang,
        indexer: indexer.clone(),
        traffic: Default::default(),
    });
    let parts = |services: &Arc<Services>, in_other_language| InboxParts {
        operations: Provide::provide(services),
        approvals: Provide::provide(services),
        chats: Provide::provide(services),
        turns: Provide::provide(services),
        store: services.store.clone(),
        sessions: services.sessions.clone(),
        send_queue: services.send_queue.clone(),
        tasks: services.tasks.clone(),
        team: services.team.clone(),
        editor: services.editor.clone(),
        recogniser: services.recogniser.clone(),
        config: services.config.clone(),
        lang: services.lang,
        questions: Questions { lang: services.lang, ..questions.clone() },
        downloads: downloads.clone(),
        in_other_language,
    };
    let other = parts(&services.speaking(services.lang.other()), None);
    Inbox::new(parts(services, Some(Arc::new(other))))
}

fn api(services: &Arc<Services>, inbox: Arc<InboxParts>, news: broadcast::Sender<TurnNews>) -> http::ApiParts {
    http::ApiParts {
        operations: Provide::provide(services),
        approvals: Provide::provide(services),
        hub: services.hub.clone(),
        tokens: services.tokens.clone(),
        store: services.store.clone(),
        sessions: services.sessions.clone(),
        send_queue: services.send_queue.clone(),
        channels: services.channels.clone(),
        backends: services.backends.clone(),
        library: services.library.clone(),
        schedules: services.schedules.clone(),
        config: services.config.clone(),
        home: services.home.clone(),
        lang: services.lang,
        callers: callers(services),
        checkpoints: services.checkpoints.clone(),
        inbox,
        news,
    }
}

fn control_server(
    services: &Arc<Services>,
    hook_router: Arc<HookRouter>,
    http: Result<SocketAddr, String>,
) -> control::Server {
    control::Server {
        operations: Provide::provide(services),
        tools: Provide::provide(services),
        chats: Provide::provide(services),
        roster: Provide::provide(services),
        bindings: Provide::provide(services),
        pane_mover: Provide::provide(services),
        store: services.store.clone(),
        hub: services.hub.clone(),
        channels: services.channels.clone(),
        config: services.config.clone(),
        config_editor: services.config_editor.clone(),
        reloader: services.reloader.clone(),
        sessions: services.sessions.clone(),
        send_queue: services.send_queue.clone(),
        supervisor: services.supervisor.clone(),
        lang: services.lang,
        callers: callers(services),
        hook_router,
        http,
    }
}

fn callers(services: &Services) -> Callers {
    Callers { store: services.store.clone(), tokens: services.tokens.clone(), lang: services.lang }
}
