//! The HTTP server: the web page and the API.
//!
//! Every request passes `guard`. Those for data also need a token of a kind that their route admits, which a handler
//! gets as a `Caller`. The routes exist once for each language, so that all that a handler uses speaks the request's.

mod access;
mod assets;
mod download;
mod error;
mod guard;
mod hub;
mod openapi;
mod pending;
mod view;

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::{Arc, LazyLock};

use axum::extract::{DefaultBodyLimit, Request};
use axum::handler::Handler;
use axum::middleware::from_fn_with_state;
use axum::routing::{MethodRouter, any, any_service, get, post};
use axum::serve::ListenerExt;
use axum::{Router, extract::State};
use tokio::net::TcpListener;
use tokio::sync::broadcast;

use self::access::Holders;
use self::error::{ApiError, ApiResult};
use self::pending::Pending;
use super::callers::Callers;
use super::inbox::InboxParts;
use crate::agent::Backends;
use crate::base::config::{Home, LiveConfig};
use crate::base::text::Lang;
use crate::chat::channel::Channels;
use crate::chat::delivery::SendQueue;
use crate::library::Library;
use crate::ops::Operations;
use crate::ops::common::Approvals;
use crate::policy::tokens::Tokens;
use crate::store::Store;
use crate::work::hub::Hub;
use crate::work::schedule::Schedules;
use crate::work::session::Sessions;
use crate::work::session::news::TurnNews;
use crate::workspace::checkpoint::Checkpoints;

const BODY_LIMIT: usize = 1 << 20;

/// The state of every handler. Each request clones it.
type Api = Arc<ApiParts>;

/// What the handlers use. They read through the services, and change things by operations and the hub.
pub struct ApiParts {
    pub operations: Operations,
    pub hub: Hub,
    pub callers: Callers,
    pub checkpoints: Checkpoints,
    pub inbox: Arc<InboxParts>,
    pub tokens: Tokens,
    pub store: Store,
    pub sessions: Arc<Sessions>,
    pub send_queue: Arc<SendQueue>,
    pub channels: Channels,
    pub backends: Backends,
    pub library: Library,
    pub schedules: Arc<Schedules>,
    pub approvals: Approvals,
    pub config: LiveConfig,
    pub home: Home,
    /// The request's language, which the operations and the hub above speak too.
    pub lang: Lang,
    pub news: broadcast::Sender<TurnNews>,
}

/// Starts the server. Returns its address, or else says why it cannot listen. The daemon runs on either way.
/// `usual` is the language of a request that names none.
pub fn start(usual: Lang, parts_in: impl Fn(Lang) -> ApiParts) -> Result<SocketAddr, String> {
    let apis = [Lang::Zh, Lang::En].map(|lang| Arc::new(parts_in(lang)));
    let wanted = apis[0].config.get().http.listen;
    let (address, listener) = listen(wanted).map_err(|error| {
        tracing::error!("cannot listen on {wanted}: {error}");
        usual.cannot_listen(&wanted.to_string(), &error.to_string())
    })?;
    tracing::info!("the web page is at {}", local_url(address));
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let pending = Pending::default();
    // Most daemons never get a request, so the routes are built for the first one.
    let routers = Arc::new(apis.map(|api| {
        let pending = pending.clone();
        LazyLock::new(move || any_service(routes(api, &pending)))
    }));
    let by_language = any(move |request: Request| {
        let lang = access::language_asked_for(request.headers()).unwrap_or(usual);
        let [chinese, english] = &*routers;
        Handler::call(MethodRouter::clone(if lang == Lang::Zh { chinese } else { english }), request, ())
    });
    tokio::spawn(async move { axum::serve(listener, by_language).await });
    Ok(address)
}

/// Returns the URL at which a program on this computer reaches a server that listens at `address`.
pub fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    format!("http://{address}")
}

fn listen(address: SocketAddr) -> std::io::Result<(SocketAddr, TcpListener)> {
    let listener = std::net::TcpListener::bind(address)?;
    listener.set_nonblocking(true)?;
    Ok((listener.local_addr()?, TcpListener::from_std(listener)?))
}

fn routes(api: Api, pending: &Pending) -> Router {
    let door = |holders| from_fn_with_state((api.clone(), holders), access::admit);
    let for_owner = Router::new().nest("/api/page", view::for_owner()).route_layer(door(Holders::Owner));
    let for_links = Router::new().nest("/api/page", view::for_links()).route_layer(door(Holders::Links));
    // The hub turns agents away itself, and tells them what to use instead.
    let for_agents = Router::new()
        .route("/api/me", get(access::me))
        .merge(hub::routes())
        .nest("/api/page", view::for_agents())
        .fallback(async |State(api): State<Api>| ApiError::not_found(api.lang.nothing_here()))
        .layer(door(Holders::OwnerAndAgents));
    Router::new()
        .route("/", get(assets::owners_page))
        .route("/shared/{token}", get(assets::shared_page))
        .route("/page/{content_hash}/{*name}", get(assets::file))
        .route("/login/{token}", get(access::log_in))
        .route("/api/logout", post(access::log_out))
        .route("/api/pending/{request}", get(pending::is_pending).with_state(pending.clone()))
        .merge(for_owner)
        .merge(for_links)
        .merge(for_agents)
        .layer(DefaultBodyLimit::max(BODY_LIMIT))
        .layer(from_fn_with_state(pending.clone(), pending::track))
        .layer(from_fn_with_state(api.clone(), guard::guard))
        .with_state(api)
}
