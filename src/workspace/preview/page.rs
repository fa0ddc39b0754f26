//! Reads the address of a page on this computer, and finds where its server listens.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use reqwest::Url;
use tokio::net::TcpStream;
use unicode_normalization::UnicodeNormalization;

use super::Error;

const CONNECT_PATIENCE: Duration = Duration::from_secs(3);

/// An `http` or `https` address whose host is this computer.
#[derive(Debug)]
pub struct LocalPage(Url);

impl LocalPage {
    /// Reads `5173`, `:5173/path`, `localhost:5173/path` or a whole address.
    pub fn parse(typed: &str) -> Result<LocalPage, Error> {
        let (scheme, rest) =
            typed.trim().split_once("://").filter(|(it, _)| !it.contains('/')).unwrap_or(("http", typed.trim()));
        let (server, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        // A Chinese keyboard gives full-width digits and colons.
        let server: String = server.nfkc().collect();
        let port = server.strip_prefix(':').unwrap_or(&server);
        let is_port = !port.is_empty() && port.bytes().all(|letter| letter.is_ascii_digit());
        let server = if is_port { format!("localhost:{port}") } else { server };
        let url = Url::parse(&format!("{scheme}://{server}{path}")).ok();
        match url.filter(|url| matches!(url.scheme(), "http" | "https") && !server.is_empty()) {
            Some(url) if is_local(&url) => Ok(LocalPage(url)),
            Some(url) => Err(Error::Elsewhere(url.host_str().unwrap_or_default().to_owned())),
            None => Err(Error::NoAddress(typed.to_owned())),
        }
    }

    /// Returns the address to open. A dev server often listens on `::1` alone, or on `127.0.0.1` alone, so an address
    /// at which nothing listens gives way to `localhost`, which a browser tries at both.
    pub(super) async fn reachable(self) -> Result<Url, Error> {
        let (LocalPage(mut url), usual) = (self, [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
        let port = url.port_or_known_default().unwrap_or_default();
        let listens = async |ip: IpAddr| {
            tokio::time::timeout(CONNECT_PATIENCE, TcpStream::connect((ip, port))).await.is_ok_and(|it| it.is_ok())
        };
        if let Some(ip) = ip_of(&url) {
            if ip.is_loopback() && listens(ip).await {
                return Ok(url);
            }
            url.set_host(Some("localhost")).map_err(|error| Error::Failed(error.to_string()))?;
        }
        if listens(usual[0]).await || listens(usual[1]).await { Ok(url) } else { Err(Error::NothingListens(port)) }
    }
}

/// Whether the address names this computer. Browsers resolve every name under `.localhost` to it themselves.
pub fn is_local(url: &Url) -> bool {
    let is_by_name = url.domain().is_some_and(|name| name == "localhost" || name.ends_with(".localhost"));
    is_by_name || ip_of(url).is_some_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

fn ip_of(url: &Url) -> Option<IpAddr> {
    url.host_str()?.trim_matches(['[', ']']).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_a_port_or_an_address_on_this_computer() {
        for (typed, meant) in [
            ("5173", "http://localhost:5173/"),
            ("：５１７３", "http://localhost:5173/"),
            (":5173/A?next=http://b#c", "http://localhost:5173/A?next=http://b#c"),
            ("Localhost:5173/页", "http://localhost:5173/%E9%A1%B5"),
            ("http://127.0.0.1:5173/a", "http://127.0.0.1:5173/a"),
            ("https://[::1]:8443", "https://[::1]:8443/"),
            ("app.localhost", "http://app.localhost/"),
        ] {
            assert_eq!(LocalPage::parse(typed).unwrap().0.as_str(), meant);
        }
    }

    #[test]
    fn refuses_all_else() {
        for typed in ["a.test", "http://localhost@a.test", "localhost.a.test:80", "192.0.2.1:80", r"a.test\@localhost"]
        {
            assert!(matches!(LocalPage::parse(typed), Err(Error::Elsewhere(_))), "{typed}");
        }
        for typed in ["99999", "file:///notes.html", "file://localhost/notes.html", "/localhost", "5173 please", ":"] {
            assert!(matches!(LocalPage::parse(typed), Err(Error::NoAddress(_))), "{typed}");
        }
    }
}
