//! The system's proxy, and plain connections through it for what is not HTTP.

use std::error::Error;
use std::sync::{Arc, LazyLock};

use axum::http::Uri;
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV4, SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use reqwest::Url;
use rustls::ClientConfig;
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tower_service::Service;

use super::route::Way;
use super::{install_crypto, with_causes};

/// The system's proxy settings. It reads the same variables and system settings as the HTTP client does.
static SYSTEM: LazyLock<Matcher> = LazyLock::new(Matcher::from_system);

/// The TLS configuration. It trusts the same certificates as the HTTP client does.
static TLS: LazyLock<Result<Arc<ClientConfig>, String>> = LazyLock::new(|| {
    install_crypto();
    ClientConfig::with_platform_verifier().map(Arc::new).map_err(|error| with_causes(&error))
});

/// A connection to a host, already encrypted if its address asks for that.
pub type Stream = Box<dyn Duplex>;

/// An async byte stream that can be read and written, as one trait so that it can be boxed.
pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

pub fn of(url: &Url) -> Option<Intercept> {
    SYSTEM.intercept(&origin(url).ok()?)
}

/// Returns the address's SOCKS5 proxy as a `socks5h` URL, so that the proxy looks up names. Where a proxy is needed,
/// the local DNS answers are often wrong.
pub fn socks5_for(url: &Url) -> Option<Url> {
    let proxy = of(url).filter(|proxy| matches!(proxy.uri().scheme_str(), Some("socks5" | "socks5h")))?;
    let mut address = Url::parse(&format!("socks5h://{}", proxy.uri().authority()?)).ok()?;
    if let Some((user, password)) = proxy.raw_auth() {
        let escaped = |text: &str| text.replace('%', "%25");
        address.set_username(&escaped(user)).and(address.set_password(Some(&escaped(password)))).ok()?;
    }
    Some(address)
}

pub async fn open(url: &Url, way: Way) -> Result<Stream, String> {
    open_to(origin(url)?, of(url).filter(|_| way == Way::Proxy)).await
}

pub async fn open_to(host: Uri, proxy: Option<Intercept>) -> Result<Stream, String> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let Some(proxy) = proxy else { return open_by(tcp, host).await };
    let address = proxy.uri().clone();
    match (address.scheme_str().unwrap_or_default(), proxy.raw_auth()) {
        ("socks5" | "socks5h", Some((user, password))) => {
            open_by(SocksV5::new(address, tcp).with_auth(user.to_owned(), password.to_owned()), host).await
        }
        ("socks5" | "socks5h", None) => open_by(SocksV5::new(address, tcp), host).await,
        ("socks4", _) => open_by(SocksV4::new(address, tcp).local_dns(true), host).await,
        ("socks4a", _) => open_by(SocksV4::new(address, tcp), host).await,
        _ => {
            let mut tunnel = Tunnel::new(address.clone(), secured(tcp, &address)?);
            if let Some(credentials) = proxy.basic_auth() {
                tunnel = tunnel.with_auth(credentials.clone());
            }
            open_by(tunnel, host).await
        }
    }
}

async fn open_by<C>(connector: C, host: Uri) -> Result<Stream, String>
where
    HttpsConnector<C>: Service<Uri, Error = Box<dyn Error + Send + Sync>>,
    TokioIo<<HttpsConnector<C> as Service<Uri>>::Response>: Duplex + 'static,
{
    let connecting = secured(connector, &host)?.call(host);
    Ok(Box::new(TokioIo::new(connecting.await.map_err(|error| with_causes(&*error))?)))
}

/// Adds TLS for an `https` address. Any other is spared the loading of the system's roots.
fn secured<C>(connector: C, address: &Uri) -> Result<HttpsConnector<C>, String> {
    if address.scheme_str() == Some("https") {
        return Ok((connector, TLS.clone()?).into());
    }
    let unused = ClientConfig::builder_with_provider(Arc::new(super::crypto()));
    let unused = unused.with_safe_default_protocol_versions().map_err(|error| with_causes(&error))?;
    Ok((connector, unused.with_root_certificates(rustls::RootCertStore::empty()).with_no_client_auth()).into())
}

/// The scheme, host and port of an address.
fn origin(url: &Url) -> Result<Uri, String> {
    let (host, port) = url.host_str().zip(url.port_or_known_default()).ok_or("the address has no host")?;
    format!("{}://{host}:{port}", url.scheme()).parse().map_err(|error| format!("not a web address: {error}"))
}
