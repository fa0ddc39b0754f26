//! The HTTP client that everything shares.

use std::error::Error;
use std::net::IpAddr;
use std::sync::LazyLock;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Method, RequestBuilder, StatusCode, Url};

use crate::redact::redact;

static REMOTE: LazyLock<Result<Client, String>> = LazyLock::new(|| builder().build().map_err(describe));

/// Plain HTTP to this machine wants no proxy, and is spared the time it takes to load the system's roots.
static LOCAL: LazyLock<Result<Client, String>> =
    LazyLock::new(|| builder().no_proxy().tls_certs_only([]).build().map_err(describe));

/// Only connecting has a time limit; the caller sets the rest. The error leaves out the address, which may hold a key.
pub fn request(method: Method, url: &str) -> Result<RequestBuilder, String> {
    let url = Url::parse(url).map_err(|error| format!("not a web address: {error}"))?;
    Ok(client(&url)?.request(method, url))
}

pub fn client(url: &Url) -> Result<Client, String> {
    Result::clone(if is_local(url) { &LOCAL } else { &REMOTE })
}

/// Whether the same request may work later.
pub fn is_passing(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status.as_u16(), 408 | 429)
}

/// The error with its causes, and without its address.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    redact(&causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}

fn builder() -> ClientBuilder {
    // It fails only when a provider is installed already.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but is far lighter to build than aws-lc")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .user_agent(concat!("wecrew/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(10))
        .pool_idle_timeout(Duration::from_secs(50))
}

fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    url.scheme() == "http" && (host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
}
