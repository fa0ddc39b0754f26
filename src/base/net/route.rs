//! Chooses whether a host is tried directly or by the proxy first, and remembers the hosts that need the proxy.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use reqwest::Url;

use super::{UseProxy, proxy};

/// How long a host that only the proxy reached is tried by the proxy first, so that no call waits for a failure again.
const DETOUR_LASTS: Duration = Duration::from_secs(300);

/// When the proxy was found to be needed, for each host.
static DETOURS: LazyLock<Mutex<HashMap<String, Instant>>> = LazyLock::new(Mutex::default);

/// A route to a host: straight to it, or through the system's proxy.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Direct,
    Proxy,
}

/// Returns the one or two ways to try, the best first.
pub fn ways(url: &Url, setting: UseProxy) -> &'static [Way] {
    let has_detour = || DETOURS.lock().get(url.authority()).is_some_and(|found| found.elapsed() < DETOUR_LASTS);
    match setting {
        _ if is_local(url) || proxy::of(url).is_none() => &[Way::Direct],
        UseProxy::Never => &[Way::Direct],
        UseProxy::Always => &[Way::Proxy],
        UseProxy::Fallback if has_detour() => &[Way::Proxy, Way::Direct],
        UseProxy::Fallback => &[Way::Direct, Way::Proxy],
    }
}

/// Tries the best way, and the other if the host was not reached. When neither reaches it, the first error stands.
pub async fn by_some_way<T, E, Attempt: Future<Output = Result<T, E>>>(
    url: &Url,
    setting: UseProxy,
    attempt: impl Fn(Way) -> Attempt,
    is_unreached: impl Fn(&E) -> bool,
) -> Result<T, E> {
    let ways = ways(url, setting);
    let (first_error, other) = match (attempt(ways[0]).await, ways.get(1)) {
        (Err(error), Some(&other)) if is_unreached(&error) => (error, other),
        (outcome, _) => return outcome,
    };
    let outcome = attempt(other).await;
    if outcome.as_ref().is_err_and(is_unreached) {
        return Err(first_error);
    }
    let (host, mut detours) = (url.authority().to_owned(), DETOURS.lock());
    if other == Way::Direct {
        detours.remove(&host);
    } else if detours.insert(host, Instant::now()).is_none() {
        tracing::info!("{} cannot be reached directly, so the proxy is used", url.host_str().unwrap_or_default());
    }
    outcome
}

pub fn is_local(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    url.scheme() == "http" && (host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()))
}
