//! Relays a confined agent's calls to its models, and proxies its requests to the web.
//!
//! The agent holds only a token. For each model call, `forward` checks the token and the budget, adds the owner's key
//! and streams the answer back, while `meter` reads what it cost. An isolated agent has no network but its own
//! loopback, on which the daemon serves it, and its other requests go through `web`.

mod endpoint;
mod forward;
mod meter;
mod web;

use std::collections::{BTreeMap, HashMap};
use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use axum::body::Body;
use axum::http::Request;
use axum::response::Response;
use futures_util::future::BoxFuture;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

pub use self::endpoint::{Endpoint, Key};
use crate::base::config::{LiveConfig, Price};
use crate::base::model::{CrewId, ModelName, Secret, Usage};
use crate::base::process::{Gateway, Supervisor};

/// The most connections that one agent may have open. Further ones wait to be accepted.
const MOST_CONNECTIONS: usize = 128;
/// Limits the connections of all agents together. Each takes two descriptors, of which a process usually gets 1,024.
static PLACES: Semaphore = Semaphore::const_new(320);
/// The most model calls that a crew may have under way. They are not yet counted, so this bounds how far it can pass
/// its budget.
const MOST_CALLS_AT_ONCE: usize = 8;

/// The daemon's HTTP server for confined agents' model calls, which gives out one lease for each crew.
pub struct Relay {
    config: LiveConfig,
    supervisor: Arc<Supervisor>,
    leases: Mutex<HashMap<CrewId, Weak<Lease>>>,
    /// The port on this computer's own loopback, for agents that could not be isolated. It is opened on first use.
    port: Mutex<Option<u16>>,
}

/// A crew's right to use the relay, which lasts while any of its agents runs.
pub struct Lease {
    relay: Arc<Relay>,
    pub token: Secret,
    port: u16,
    account: Arc<dyn Account>,
    endpoints: Mutex<Vec<Arc<Endpoint>>>,
    calls: Arc<Semaphore>,
}

/// Whoever pays for a lease's calls.
pub trait Account: Send + Sync {
    /// Returns why no model may be called now, if none may.
    fn objection(&self) -> Option<String>;

    /// Records what a call has used. `prices` are those that the endpoint's own settings give.
    fn book(&self, model: &ModelName, usage: Usage, prices: &BTreeMap<String, Price>);
}

impl Relay {
    pub fn new(config: LiveConfig, supervisor: Arc<Supervisor>) -> Arc<Relay> {
        Arc::new(Relay { config, supervisor, leases: Mutex::default(), port: Mutex::default() })
    }

    /// Returns the crew's lease, or makes one. A crew's agents share their settings files, and so their token.
    pub fn lease(self: &Arc<Self>, crew: CrewId, account: Arc<dyn Account>) -> io::Result<Arc<Lease>> {
        let mut leases = self.leases.lock();
        leases.retain(|_, lease| lease.strong_count() > 0);
        if let Some(lease) = leases.get(&crew).and_then(Weak::upgrade) {
            return Ok(lease);
        }
        let mut random = [0; 24];
        getrandom::fill(&mut random).map_err(io::Error::other)?;
        let lease = Arc::new(Lease {
            relay: self.clone(),
            token: Secret::new(format!("wcr-{}", hex::encode(random))),
            port: self.port()?,
            account,
            endpoints: Mutex::default(),
            calls: Arc::new(Semaphore::new(MOST_CALLS_AT_ONCE)),
        });
        leases.insert(crew, Arc::downgrade(&lease));
        Ok(lease)
    }

    fn port(self: &Arc<Self>) -> io::Result<u16> {
        let mut known = self.port.lock();
        if let Some(port) = *known {
            return Ok(port);
        }
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let (port, relay) = (listener.local_addr()?.port(), self.clone());
        tokio::spawn(serve(TcpListener::from_std(listener)?, move |request, _| {
            let leases: Vec<_> = relay.leases.lock().values().filter_map(Weak::upgrade).collect();
            Box::pin(forward::call(leases, request))
        }));
        Ok(*known.insert(port))
    }
}

impl Lease {
    /// Returns the relay's address, which is the same within an isolated tree and outside.
    pub fn address(&self) -> String {
        format!("http://{}:{}", Ipv4Addr::LOCALHOST, self.port)
    }

    /// Replaces the endpoints to which the token leads.
    pub(super) fn lead_to(&self, endpoints: Vec<Endpoint>) {
        *self.endpoints.lock() = endpoints.into_iter().map(Arc::new).collect();
    }
}

impl Gateway for Lease {
    fn port(&self) -> u16 {
        self.port
    }

    fn serve(self: Arc<Self>, listener: TcpListener) -> BoxFuture<'static, ()> {
        Box::pin(serve(listener, move |request, tunnel| {
            let uri = request.uri();
            let is_ours = uri.authority().is_none_or(|asked| format!("http://{asked}") == self.address());
            match is_ours {
                true => Box::pin(forward::call(vec![self.clone()], request)),
                false => Box::pin(web::pass(self.relay.config.clone(), request, tunnel)),
            }
        }))
    }
}

/// What a connection goes on to do after its last answer, if that made it a tunnel.
type Tunnel = Arc<Mutex<Option<BoxFuture<'static, ()>>>>;

/// Answers each request on each connection. Dropping the future closes them all.
async fn serve<Answer>(listener: TcpListener, answer: Answer)
where
    Answer: Fn(Request<Body>, Tunnel) -> BoxFuture<'static, Response> + Clone + Send + Sync + 'static,
{
    let mut connections = JoinSet::new();
    loop {
        let (place, accepted) = tokio::select! {
            Some(_) = connections.join_next() => continue,
            next = async { (PLACES.acquire().await, listener.accept().await) }, if connections.len() < MOST_CONNECTIONS => next,
        };
        let Ok((stream, _)) = accepted.inspect_err(|error| tracing::warn!("the relay cannot accept: {error}")) else {
            tokio::time::sleep(Duration::from_secs(1)).await;
            continue;
        };
        let (answer, _) = (answer.clone(), stream.set_nodelay(true));
        connections.spawn(async move {
            let (tunnel, _place) = (Tunnel::default(), place);
            let service = service_fn(|request: Request<_>| {
                let response = answer(request.map(Body::new), tunnel.clone());
                async { Ok::<_, Infallible>(response.await) }
            });
            let http = hyper::server::conn::http1::Builder::new();
            // An error here means that the agent has hung up, or does not speak HTTP.
            let _ = http.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
            let rest = tunnel.lock().take();
            futures_util::future::OptionFuture::from(rest).await;
        });
    }
}
