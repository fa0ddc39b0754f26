//! Downloads and decrypts an attachment from WeChat's CDN.

use std::path::Path;

use reqwest::Method;
use serde::{Deserialize, Serialize};

use super::crypto::{self, BLOCK};
use crate::base::model::{FileKind, RemoteFile};
use crate::base::{config, net};
use crate::chat::channel::download::{self, Cipher};
use crate::chat::channel::{FetchError, Fetched};

/// What `RemoteFile::locator` holds, as JSON.
#[derive(Default, Serialize, Deserialize)]
pub struct Locator {
    pub url: Option<String>,
    /// Stands in for `url`, on the configured CDN.
    pub param: Option<String>,
    pub key: Option<String>,
    pub md5: Option<String>,
}

pub async fn fetch(
    config: &config::Weixin,
    file: &RemoteFile,
    to: &Path,
    max_bytes: u64,
) -> Result<Fetched, FetchError> {
    // A video's announced size includes the padding.
    let padding = if file.kind == FileKind::File { 0 } else { BLOCK as u64 };
    if file.size.is_some_and(|size| size > max_bytes.saturating_add(padding)) {
        return Err(FetchError::TooLarge);
    }
    let locator: Locator = serde_json::from_str(file.locator.expose()).map_err(|_| FetchError::Damaged)?;
    let key = match &locator.key {
        None if file.kind == FileKind::Image => None,
        key => Some(key.as_deref().and_then(crypto::parse_key).ok_or(FetchError::Damaged)?),
    };
    let request = || match (&locator.url, &locator.param) {
        (Some(url), _) => net::request(Method::GET, url),
        (None, Some(param)) => net::request(Method::GET, &format!("{}/download", config.cdn_url.trim_end_matches('/')))
            .map(|request| request.query(&[("encrypted_query_param", param)])),
        (None, None) => Err("WeChat gave no address for the file".into()),
    };
    let fetched =
        download::fetch(request, config.proxy, || key.map(cipher), locator.md5.as_deref(), to, max_bytes).await?;
    // The CDN does not know what the sender called it.
    Ok(Fetched { name: None, ..fetched })
}

fn cipher(key: crypto::Key) -> Cipher {
    Cipher { decrypt: Box::new(move |blocks| crypto::decrypt_blocks(&key, blocks)), padded_to: BLOCK }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chat::channel::download::through_sink;

    const KEY: crypto::Key = [7; BLOCK];

    #[test]
    fn decrypts_every_length_up_to_exactly_the_limit() {
        for length in 0..70 {
            let plain: Vec<u8> = (0..length).collect();
            let bytes = crypto::encrypt(&KEY, plain.clone());
            assert_eq!(through_sink(cipher(KEY), &bytes, Some(&crypto::md5_hex(&plain)), length.into()), Ok(plain));
        }
    }

    #[test]
    fn refuses_what_is_too_large_or_damaged() {
        let bytes = crypto::encrypt(&KEY, vec![b'a'; 40]);
        assert_eq!(through_sink(cipher(KEY), &bytes, None, 39), Err(FetchError::TooLarge));
        assert_eq!(through_sink(cipher(KEY), &bytes, Some(&crypto::md5_hex(b"other")), 99), Err(FetchError::Damaged));
        for damaged in [&bytes[..0], &bytes[..32], &bytes[..41], &crypto::encrypt(&[8; BLOCK], vec![b'a'; 40])] {
            assert_eq!(through_sink(cipher(KEY), damaged, None, 99), Err(FetchError::Damaged));
        }
    }
}
