//! Downloads and decrypts the files that come from WeCom, and uploads and sends those that go.

use std::path::Path;
use std::time::Duration;

use aes::Aes256;
use aes::cipher::{Array, BlockModeDecrypt, KeyIvInit};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use md5::{Digest, Md5};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Wecom;
use super::meter::Need;
use super::send::{is_too_fast, outcome};
use super::socket::Fault;
use crate::base::model::{Chat, FileKind, OutFile, RemoteFile, Uploaded};
use crate::base::net::{self, UseProxy};
use crate::base::text::file_size;
use crate::chat::channel::download::{self, Cipher};
use crate::chat::channel::{FetchError, Fetched, SendOutcome};

const LARGEST_FILE: u64 = 20 << 20;
const LARGEST_PICTURE_OR_VIDEO: usize = 10 << 20;
const CHUNK: usize = 512 << 10;
const CHUNK_RETRIES: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(1)];
/// The meter's key for uploads, which are counted for the whole bot. No chat has this address.
const UPLOADS: &str = "";

/// What `RemoteFile::locator` holds, as JSON.
#[derive(Serialize, Deserialize)]
pub struct Locator {
    pub url: String,
    pub key: Option<String>,
}

pub async fn fetch(file: &RemoteFile, proxy: UseProxy, to: &Path, max_bytes: u64) -> Result<Fetched, FetchError> {
    let Locator { url, key } = serde_json::from_str(file.locator.expose()).map_err(|_| FetchError::Damaged)?;
    let key = key.map(|key| parse_key(&key).ok_or(FetchError::Damaged)).transpose()?;
    download::fetch(|| net::request(Method::GET, &url), proxy, || key.map(cipher), None, to, max_bytes).await
}

/// Decodes a file's key from base64. It has been seen without its `=`, and in either alphabet.
fn parse_key(text: &str) -> Option<[u8; 32]> {
    STANDARD_PAD_INDIFFERENT.decode(text.replace('-', "+").replace('_', "/")).ok()?.try_into().ok()
}

fn cipher(key: [u8; 32]) -> Cipher {
    let mut mode = cbc::Decryptor::<Aes256>::new(&key.into(), &Array::from_fn(|index| key[index]));
    Cipher { decrypt: Box::new(move |bytes| mode.decrypt_blocks(Array::slice_as_chunks_mut(bytes).0)), padded_to: 32 }
}

impl Wecom {
    pub(super) async fn upload_media(&self, file: &OutFile) -> Result<Uploaded, SendOutcome> {
        self.socket().map_err(|_| SendOutcome::Offline)?;
        let bytes = self.bytes_of(file).await.map_err(SendOutcome::Rejected)?;
        let kind = match file.kind {
            FileKind::Image if bytes.len() <= LARGEST_PICTURE_OR_VIDEO => "image",
            FileKind::Video if bytes.len() <= LARGEST_PICTURE_OR_VIDEO => "video",
            _ => "file",
        };
        match self.upload_as(kind, &file.name, &bytes).await {
            // It may be a format that WeCom does not show in place.
            Err(SendOutcome::Rejected(_)) if kind != "file" => self.upload_as("file", &file.name, &bytes).await,
            uploaded => uploaded,
        }
    }

    pub(super) async fn send_media(
        &self,
        chat: &Chat,
        client_id: &str,
        file: &OutFile,
        upload: &Uploaded,
    ) -> SendOutcome {
        match self.announce_media(chat, client_id, upload).await {
            // WeCom may object to a picture's format only now.
            SendOutcome::Rejected(_) if upload.0["type"] != "file" => {
                match self.upload_media(&OutFile { kind: FileKind::File, ..file.clone() }).await {
                    Ok(upload) => self.announce_media(chat, &format!("{client_id}-file"), &upload).await,
                    Err(outcome) => outcome,
                }
            }
            outcome => outcome,
        }
    }

    async fn announce_media(&self, chat: &Chat, client_id: &str, Uploaded(upload): &Uploaded) -> SendOutcome {
        let kind = upload["type"].as_str().unwrap_or_default();
        outcome(self.push(chat, client_id, kind, json!({"media_id": upload["media_id"]})).await)
    }

    async fn bytes_of(&self, file: &OutFile) -> Result<Vec<u8>, String> {
        match tokio::fs::metadata(&file.path).await.map(|file| file.len()) {
            Ok(size) if size > LARGEST_FILE => Err(self.lang.wecom_file_too_large(&file_size(size))),
            Ok(0) => Err(self.lang.wecom_file_is_empty()),
            _ => tokio::fs::read(&file.path).await.map_err(|error| error.to_string()),
        }
    }

    async fn upload_as(&self, kind: &str, name: &str, bytes: &[u8]) -> Result<Uploaded, SendOutcome> {
        match self.upload_chunks(kind, name, bytes).await {
            Ok(media_id) => Ok(Uploaded(json!({"type": kind, "media_id": media_id}))),
            // Nobody has seen any of it yet.
            Err(fault @ (Fault::Lost(_) | Fault::Unanswered)) => Err(SendOutcome::Unreachable(fault.to_string())),
            Err(fault) => Err(outcome(Err(fault))),
        }
    }

    /// Uploads the bytes and returns the media id. Chunks go one at a time, so that other chats' frames get in between.
    async fn upload_chunks(&self, kind: &str, name: &str, bytes: &[u8]) -> Result<Value, Fault> {
        self.socket()?;
        self.meter.take(UPLOADS, Need::Essential).await;
        let opening = json!({
            "type": kind,
            "filename": name,
            "total_size": bytes.len(),
            "total_chunks": bytes.len().div_ceil(CHUNK),
            "md5": hex::encode(Md5::digest(bytes)),
        });
        let upload_id = self.call("aibot_upload_media_init", opening).await?["upload_id"].clone();
        for (index, chunk) in bytes.chunks(CHUNK).enumerate() {
            let body = || json!({"upload_id": upload_id, "chunk_index": index, "base64_data": STANDARD.encode(chunk)});
            let mut pauses = CHUNK_RETRIES.into_iter();
            while let Err(fault) = self.call("aibot_upload_media_chunk", body()).await {
                let may_help = matches!(fault, Fault::Unanswered | Fault::Refused { .. }) && !is_too_fast(&fault);
                tokio::time::sleep(pauses.next().filter(|_| may_help).ok_or(fault)?).await;
            }
        }
        Ok(self.call("aibot_upload_media_finish", json!({"upload_id": upload_id})).await?["media_id"].clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decrypts_what_tencents_sdk_does_under_either_spelling_of_the_key() {
        let whole_pad = "16ba5b0852a023896224a1bdac84bbc83e633eac4e0a18ca89f0555ae37c46ab\
                         08100cb9d7a0d4ab9976c217b7a9f15e04a508411c1f3ec5e6ff3678eea19107";
        let vectors = [
            ("hello, 企微\n", "7e58557dcf12bcd980a0f2035627f1a7a7997e28ba0bb328ece4213bd5c6bb5e"),
            ("0123456789abcdef0123456789abcdef", whole_pad),
        ];
        for key in ["4OHi4+Tl5ufo6err7O3u7/Dx8vP09fb3+Pn6+/z9/v8=", "4OHi4-Tl5ufo6err7O3u7_Dx8vP09fb3-Pn6-_z9_v8"] {
            let open = |bytes: &[u8]| download::through_sink(cipher(parse_key(key).unwrap()), bytes, None, 32);
            for (plain, digits) in vectors {
                let bytes = hex::decode(digits).unwrap();
                assert_eq!(open(&bytes), Ok(plain.into()));
                assert_eq!(open(&bytes[..16]), Err(FetchError::Damaged));
            }
        }
    }
}
