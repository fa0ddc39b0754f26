//! The HTTP clients that everything shares, and the choice between going direct and going by the proxy.
//!
//! A proxy in the environment is usually there for the agents. Downloads take it too. Tencent's servers are tried
//! directly first, because WeChat answers traffic from abroad with a risk warning.

mod proxy;
mod route;

use std::error::Error;
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Method, Proxy, RequestBuilder, Response, StatusCode, Url};

pub use self::proxy::Stream;
use self::route::Way;
pub use crate::base::config::UseProxy;
use crate::base::redact::redact;

const CONNECT_LIMIT: Duration = Duration::from_secs(10);
/// The time limit for connecting directly while the proxy is still to be tried. The attempt must fail within the
/// shortest call's own limit.
const FIRST_TRY_LIMIT: Duration = Duration::from_secs(5);

type Shared = LazyLock<Result<Client, String>>;

/// The client for plain HTTP to this machine. It uses no proxy, and skips loading the system's root certificates.
static LOCAL: Shared = LazyLock::new(|| build(builder().no_proxy().tls_certs_only([])));
static DIRECT: Shared = LazyLock::new(|| build(builder().no_proxy()));
static DIRECT_FIRST: Shared = LazyLock::new(|| build(builder().no_proxy().connect_timeout(FIRST_TRY_LIMIT)));
static BY_PROXY: Shared = LazyLock::new(|| build(builder()));
static BY_SOCKS5: Shared = LazyLock::new(|| build(builder().proxy(Proxy::custom(proxy::socks5_for))));
static LOCAL_EXACT: Shared = LazyLock::new(|| build(exact().no_proxy().tls_certs_only([])));
static BY_PROXY_EXACT: Shared = LazyLock::new(|| build(exact()));
static BY_SOCKS5_EXACT: Shared = LazyLock::new(|| build(exact().proxy(Proxy::custom(proxy::socks5_for))));

/// Begins a request that goes by the proxy if there is one, unless it is given to `send`. Only connecting has a time
/// limit; the caller sets the rest. The error leaves out the address, which may hold a key.
pub fn request(method: Method, url: &str) -> Result<RequestBuilder, String> {
    let url = Url::parse(url).map_err(|error| format!("not a web address: {error}"))?;
    Ok(client(&url, route::ways(&url, UseProxy::Always)[0])?.request(method, url))
}

/// Sends a request the way that the setting says. The other way is tried only if the request never left.
pub async fn send(request: RequestBuilder, proxy: UseProxy) -> reqwest::Result<Response> {
    let (usual, request) = request.build_split();
    let request = request?;
    let attempt = |way| {
        let (client, copy) = (client(request.url(), way).unwrap_or_else(|_| usual.clone()), request.try_clone());
        async move { client.execute(copy.expect("every body that we send is in memory")).await }
    };
    route::by_some_way(request.url(), proxy, attempt, reqwest::Error::is_connect).await
}

/// Opens a connection to the host of an `http` or `https` address, and has `greet` shake hands on it. Each way gets
/// `patience` for both.
pub async fn connect<T, Greeting: Future<Output = Result<T, String>>>(
    url: &Url,
    proxy: UseProxy,
    patience: Duration,
    greet: impl Fn(Stream) -> Greeting,
) -> Result<T, String> {
    let greet = &greet;
    let attempt = |way| async move {
        let handshake = async { greet(proxy::open(url, way).await?).await };
        tokio::time::timeout(patience, handshake).await.unwrap_or(Err("the handshake timed out".into()))
    };
    route::by_some_way(url, proxy, attempt, |_| true).await
}

/// A client that can reach the address, for a library that sends its own requests.
pub async fn client_reaching(url: &Url, proxy: UseProxy) -> Result<Client, String> {
    if route::ways(url, proxy).len() > 1 {
        connect(url, proxy, FIRST_TRY_LIMIT, |_| async { Ok(()) }).await?;
    }
    client(url, route::ways(url, proxy)[0])
}

/// Returns a client that goes by the proxy if there is one. It does not follow redirects, so that a key goes to one
/// host only.
pub fn client_without_redirects(url: &Url) -> Result<Client, String> {
    Result::clone(match proxy::socks5_for(url) {
        _ if route::is_local(url) => &LOCAL_EXACT,
        Some(_) => &BY_SOCKS5_EXACT,
        None => &BY_PROXY_EXACT,
    })
}

pub fn has_proxy(url: &Url) -> bool {
    proxy::of(url).is_some()
}

/// Opens a bare connection to a host and port, by the proxy that there is for `url`.
pub async fn tunnel(url: &Url, to: &str) -> Result<Stream, String> {
    let to = format!("http://{to}").parse().map_err(|error| format!("not a web address: {error}"))?;
    proxy::open_to(to, proxy::of(url).filter(|_| !route::is_local(url))).await
}

/// Whether the same request may work later.
pub fn is_transient(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status.as_u16(), 408 | 429)
}

/// Returns the error's message with its causes, and without its address.
pub fn describe(error: reqwest::Error) -> String {
    with_causes(&error.without_url())
}

fn with_causes(error: &dyn Error) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    redact(&causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}

fn client(url: &Url, way: Way) -> Result<Client, String> {
    Result::clone(match way {
        Way::Direct if route::is_local(url) => &LOCAL,
        Way::Direct if proxy::of(url).is_some() => &DIRECT_FIRST,
        Way::Direct => &DIRECT,
        Way::Proxy if proxy::socks5_for(url).is_some() => &BY_SOCKS5,
        Way::Proxy => &BY_PROXY,
    })
}

fn builder() -> ClientBuilder {
    install_crypto();
    Client::builder()
        .user_agent(concat!("wecrew/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_LIMIT)
        .pool_idle_timeout(Duration::from_secs(50))
}

fn exact() -> ClientBuilder {
    builder().redirect(reqwest::redirect::Policy::none())
}

fn build(builder: ClientBuilder) -> Result<Client, String> {
    builder.build().map_err(describe)
}

fn install_crypto() {
    // It fails only when a provider is installed already.
    let _ = crypto().install_default();
}

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build than aws-lc")]
fn crypto() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}
