//! Chooses the model hub to download from, and finds out quickly whether it can be reached.

use std::time::Duration;

use reqwest::{Method, Url};
use tokio::time::timeout;
use unicode_normalization::UnicodeNormalization;

use super::error::disk;
use super::{Components, InstallError};
use crate::base::net;

const DEFAULT_HUB: &str = "https://huggingface.co";
/// A blocked host often gives no answer at all, and a person is waiting.
const ANSWER_WITHIN: Duration = Duration::from_secs(5);
/// The file among the components that names the mirror which last worked.
const MIRROR_FILE: &str = "mirror.txt";

impl Components {
    /// Returns the same components, with their models to come from a mirror. Its address is as a person has typed it.
    pub fn with_mirror(&self, typed: &str) -> Result<Components, InstallError> {
        let address = typed.trim().nfkc().collect::<String>().replace('。', ".");
        let whole = if address.contains("://") { address } else { format!("https://{address}") };
        let is_web =
            |url: &Url| ["http", "https"].contains(&url.scheme()) && url.host_str().is_some_and(|it| it.contains('.'));
        let url = Url::parse(&whole).ok().filter(is_web).ok_or(InstallError::NoAddress)?;
        Ok(Components { mirror: Some(url.into()), ..self.clone() })
    }

    /// Returns the hub's address, without a slash at its end.
    pub(super) fn hub(&self) -> String {
        let named = || std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
        let kept = || crate::base::disk::read(&self.folder.join(MIRROR_FILE)).ok();
        let hub = self.mirror.clone().or_else(named).or_else(kept).unwrap_or(DEFAULT_HUB.into());
        hub.trim().trim_end_matches('/').to_owned()
    }

    /// Fails unless the hub gives any answer at all.
    pub(super) async fn reach_hub(&self) -> Result<(), InstallError> {
        let hub = self.hub();
        let ask = async { net::request(Method::HEAD, &hub)?.send().await.map_err(net::describe) };
        let silent = |_| Err(format!("no answer in {} s", ANSWER_WITHIN.as_secs()));
        let host =
            Url::parse(&hub).ok().and_then(|url| url.host_str().map(str::to_owned)).unwrap_or("HF_ENDPOINT".into());
        timeout(ANSWER_WITHIN, ask)
            .await
            .unwrap_or_else(silent)
            .map(drop)
            .map_err(|cause| InstallError::NoHub { host, cause })
    }

    /// Keeps a mirror that has worked, for later installs.
    pub(super) fn keep_mirror(&self) -> Result<(), InstallError> {
        let file = self.folder.join(MIRROR_FILE);
        self.mirror.as_ref().map_or(Ok(()), |mirror| crate::base::disk::replace(&file, mirror).map_err(disk(&file)))
    }
}
