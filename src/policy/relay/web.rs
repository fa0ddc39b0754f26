//! The HTTP proxy through which an isolated agent uses the web. It refuses this computer and its local network.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{HOST, PROXY_AUTHORIZATION};
use axum::http::{HeaderValue, Method, Request, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use hyper_util::rt::TokioIo;
use reqwest::Url;
use tokio::net::{TcpStream, lookup_host};

use super::Tunnel;
use crate::base::config::LiveConfig;
use crate::base::net::{self, Stream};

const PATIENCE: Duration = Duration::from_secs(20);

enum Failure {
    Local,
    Unreached(String),
}

/// Answers `CONNECT`, or a request for a whole `http` address.
pub async fn pass(config: LiveConfig, mut request: Request<Body>, tunnel: Tunnel) -> Response {
    let (is_tunnel, uri) = (request.method() == Method::CONNECT, request.uri());
    let authority = uri.authority().filter(|_| is_tunnel || uri.scheme_str() == Some("http"));
    // Parsing gives an address its one usual spelling, whether it came as `0x7f.1` or as `2130706433`.
    let url = authority.and_then(|it| Url::parse(&format!("{}://{it}", if is_tunnel { "https" } else { "http" })).ok());
    let Some(url) = url else {
        return (StatusCode::BAD_REQUEST, "This proxy takes CONNECT and http.\n").into_response();
    };
    let opened = tokio::time::timeout(PATIENCE, open(&url, &config.get().guests.hosts)).await;
    let mut far = match opened.unwrap_or(Err(Failure::Unreached("timed out".into()))) {
        Ok(far) => far,
        Err(Failure::Local) => {
            let host = url.host_str().unwrap_or_default();
            return (StatusCode::FORBIDDEN, config.get().language.host_is_local(host) + "\n").into_response();
        }
        Err(Failure::Unreached(why)) => return (StatusCode::BAD_GATEWAY, why + "\n").into_response(),
    };
    if !is_tunnel {
        return fetch(far, request)
            .await
            .unwrap_or_else(|why| (StatusCode::BAD_GATEWAY, format!("{why}\n")).into_response());
    }
    let near = hyper::upgrade::on(&mut request);
    *tunnel.lock() = Some(Box::pin(async move {
        if let Ok(near) = near.await {
            // Either side may hang up at any time.
            let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(near), &mut far).await;
        }
    }));
    Response::new(Body::empty())
}

async fn fetch(far: Stream, mut request: Request<Body>) -> anyhow::Result<Response> {
    let uri = std::mem::take(request.uri_mut());
    *request.uri_mut() = Uri::try_from(uri.path_and_query().map_or("/", |rest| rest.as_str()))?;
    let headers = request.headers_mut();
    headers.insert(HOST, HeaderValue::try_from(uri.authority().map_or("", |it| it.as_str()))?);
    headers.remove(PROXY_AUTHORIZATION);
    headers.remove("proxy-connection");
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(far)).await?;
    // It ends when the answer has been read or dropped.
    tokio::spawn(connection);
    Ok(sender.send_request(request).await?.map(Body::new))
}

/// Connects to an address that has been checked, so that a name cannot lead somewhere else the second time.
async fn open(url: &Url, allowed: &[String]) -> Result<Stream, Failure> {
    let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    let named = format!("{host}:{port}");
    if allowed.iter().any(|it| it.eq_ignore_ascii_case(host) || it.eq_ignore_ascii_case(&named)) {
        return net::tunnel(url, &named).await.map_err(Failure::Unreached);
    }
    let found = lookup_host(&named).await.map(Vec::from_iter).map_err(|error| error.to_string());
    let own = own_addresses();
    if found.iter().flatten().any(|at| !is_public(at.ip()) || own.contains(&at.ip().to_canonical())) {
        return Err(Failure::Local);
    }
    // The owner's proxy routes by name, and often knows better than the local resolver. But it may be told that the
    // name is this computer's, so it gets the name only for the web's ports, and only if nothing listens on them here.
    if net::has_proxy(url)
        && [80, 443].contains(&port)
        && TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.is_err()
    {
        return net::tunnel(url, &named).await.map_err(Failure::Unreached);
    }
    let mut addresses = found.map_err(Failure::Unreached)?;
    // Many networks offer IPv6 addresses and drop what is sent to them.
    addresses.sort_by_key(SocketAddr::is_ipv6);
    let mut why = String::new();
    for address in addresses {
        match net::tunnel(url, &address.to_string()).await {
            Ok(far) => return Ok(far),
            Err(error) => why = error,
        }
    }
    Err(Failure::Unreached(why))
}

fn own_addresses() -> Vec<IpAddr> {
    let addresses = nix::ifaddrs::getifaddrs().into_iter().flatten().filter_map(|interface| interface.address);
    let ip = |it: nix::sys::socket::SockaddrStorage| {
        it.as_sockaddr_in().map(|v4| IpAddr::from(v4.ip())).or(it.as_sockaddr_in6().map(|v6| v6.ip().into()))
    };
    addresses.filter_map(ip).collect()
}

/// Whether an address is on the internet. `198.18.0.0/15` counts as public, because proxies that take over the whole
/// network answer every name from it.
fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        // The second range is carriers' and Tailscale's, and has Alibaba Cloud's metadata service.
        IpAddr::V4(v4) => {
            let is_special = matches!(v4.octets(), [0 | 224.., ..] | [100, 64..128, ..]);
            !(v4.is_private() || v4.is_loopback() || v4.is_link_local() || is_special)
        }
        // 6to4, which is left out, wraps any IPv4 address.
        IpAddr::V6(v6) => matches!(v6.segments(), [0x2000 | 0x2001 | 0x2003..0x4000, ..]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_of_the_internet_are_public() {
        let local = "127.0.0.1 127.8.0.1 0.0.0.0 10.1.2.3 172.17.0.2 192.168.1.1 169.254.0.23 100.100.0.1 224.0.0.251 \
                     255.255.255.255 ::1 :: ::ffff:127.0.0.1 fe80::1 fd00::1 ff02::1 2002:7f00:1:: 64:ff9b::7f00:1";
        for (addresses, expected) in [(local, false), ("203.0.113.7 198.18.0.5 100.128.0.1 2001:db8::1", true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
