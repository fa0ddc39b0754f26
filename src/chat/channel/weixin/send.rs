//! Sends one message, by way of the CDN if it is a file, and says how that went.

use std::path::Path;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::Weixin;
use super::api::{Fault, NOT_ALLOWED, Reply};
use super::crypto::{self, Key};
use crate::base::model::{Chat, FileKind, Login, OutFile};
use crate::base::net::{self, UseProxy};
use crate::base::redact::redact;
use crate::chat::channel::SendOutcome;

const CALL_LIMIT: Duration = Duration::from_secs(15);
const UPLOAD_TRIES: u32 = 3;
/// An upload gets half a minute, and then as long as it takes at this speed.
const SLOWEST_BYTES_PER_SECOND: usize = 30_000;

pub fn text_item(text: &str) -> Value {
    json!({ "type": 1, "text_item": { "text": text } })
}

impl Weixin {
    pub(super) async fn send_item(&self, chat: &Chat, client_id: &str, item: &Value) -> SendOutcome {
        let send = |login| async move {
            match self.send_as(&login, chat, client_id, item).await {
                SendOutcome::Offline => Err(SendOutcome::Offline),
                outcome => Ok(outcome),
            }
        };
        self.with_login(chat.id, send).await.unwrap_or(SendOutcome::Offline)
    }

    async fn send_as(&self, login: &Login, chat: &Chat, client_id: &str, item: &Value) -> SendOutcome {
        let mut message = json!({
            "from_user_id": "",
            "to_user_id": login.user_id,
            "client_id": client_id,
            "message_type": 2,
            "message_state": 2,
            "item_list": [item],
        });
        if let Some(token) = &chat.reply_token {
            message["context_token"] = token.expose().into();
        }
        outcome(self.api.call(login, "sendmessage", json!({ "msg": message }), CALL_LIMIT).await)
    }

    /// Encrypts and uploads the file, and returns the message item that refers to it.
    pub(super) async fn upload_as(&self, login: &Login, file: &OutFile) -> Result<Value, SendOutcome> {
        let path = file.path.clone();
        let sealed =
            tokio::task::spawn_blocking(move || Sealed::read(&path)).await.unwrap_or_else(|error| Err(error.into()));
        let sealed = sealed.map_err(|error| SendOutcome::Rejected(format!("cannot read the file: {error}")))?;
        let (key, file_key, cipher_size) = (hex::encode(sealed.key), hex::encode(sealed.file_key), sealed.cipher.len());
        let media_type = match file.kind {
            FileKind::Image => 1,
            FileKind::Video => 2,
            FileKind::File => 3,
        };
        let announcement = json!({
            "filekey": file_key,
            "media_type": media_type,
            "to_user_id": login.user_id,
            "rawsize": sealed.plain_size,
            "rawfilemd5": sealed.md5,
            "filesize": cipher_size,
            "no_need_thumb": true,
            "aeskey": key,
        });
        let reply = self.api.call(login, "getuploadurl", announcement, CALL_LIMIT).await.map_err(undelivered)?;
        let request = self.upload_request(&reply, &file_key).map_err(SendOutcome::Rejected)?;
        let limit = Duration::from_secs(30 + (cipher_size / SLOWEST_BYTES_PER_SECOND) as u64);
        let request = request.header("Content-Type", "application/octet-stream").timeout(limit).body(sealed.cipher);
        let param = post_to_cdn(request, self.config.get().weixin.proxy).await?;

        let media = json!({ "encrypt_query_param": param, "aes_key": BASE64_STANDARD.encode(key), "encrypt_type": 1 });
        Ok(match file.kind {
            FileKind::Image => json!({ "type": 2, "image_item": { "media": media, "mid_size": cipher_size } }),
            FileKind::Video => {
                json!({ "type": 5, "video_item": { "media": media, "video_size": cipher_size, "video_md5": sealed.md5 } })
            }
            FileKind::File => {
                let len = sealed.plain_size.to_string();
                json!({ "type": 4, "file_item": { "media": media, "file_name": file.name, "len": len, "md5": sealed.md5 } })
            }
        })
    }

    fn upload_request(&self, reply: &Reply, file_key: &str) -> Result<RequestBuilder, String> {
        let fields = reply.fields();
        if let Some(url) = fields.text("upload_full_url") {
            return net::request(Method::POST, &url);
        }
        let param = fields.text("upload_param").ok_or("WeChat gave no address to upload to")?;
        let request =
            net::request(Method::POST, &format!("{}/upload", self.config.get().weixin.cdn_url.trim_end_matches('/')))?;
        Ok(request.query(&[("encrypted_query_param", param.as_str()), ("filekey", file_key)]))
    }
}

/// A file encrypted under a key of its own.
struct Sealed {
    key: Key,
    file_key: [u8; 16],
    plain_size: usize,
    md5: String,
    cipher: Vec<u8>,
}

impl Sealed {
    fn read(path: &Path) -> anyhow::Result<Self> {
        let plain = std::fs::read(path)?;
        let [mut key, mut file_key] = [[0; 16]; 2];
        getrandom::fill(&mut key).and_then(|()| getrandom::fill(&mut file_key)).map_err(anyhow::Error::msg)?;
        let (plain_size, md5) = (plain.len(), crypto::md5_hex(&plain));
        Ok(Sealed { key, file_key, plain_size, md5, cipher: crypto::encrypt(&key, plain) })
    }
}

/// Uploads to the CDN, and returns the handle by which the phone downloads the file.
async fn post_to_cdn(request: RequestBuilder, proxy: UseProxy) -> Result<String, SendOutcome> {
    let mut failure = SendOutcome::Rejected("WeChat gave a bad address to upload to".into());
    for tried in 0..UPLOAD_TRIES {
        let Some(request) = request.try_clone() else { break };
        tokio::time::sleep(Duration::from_millis(500) * tried).await;
        failure = match net::send(request, proxy).await {
            // The next try begins with a new address.
            Err(error) => return Err(undelivered(error.into())),
            Ok(response) if response.status().is_success() => {
                match response.headers().get("x-encrypted-param").and_then(|value| value.to_str().ok()) {
                    Some(param) if !param.is_empty() => return Ok(param.to_owned()),
                    _ => SendOutcome::Rejected("WeChat's file server gave no handle for the upload".into()),
                }
            }
            Ok(response) => match Fault::Http(response.status()) {
                fault if fault.is_transient() => undelivered(fault),
                fault => {
                    let reason = response.headers().get("x-error-message").and_then(|value| value.to_str().ok());
                    let keys = response.url().query_pairs().map(|(_, key)| key).filter(|key| key.len() > 3);
                    let reason = redact(reason.unwrap_or("no reason given"));
                    let reason = keys.fold(reason, |reason, key| reason.replace(&*key, "***"));
                    return Err(SendOutcome::Rejected(format!("{fault} from WeChat's file server: {reason}")));
                }
            },
        };
    }
    Err(failure)
}

fn outcome(answer: Result<Reply, Fault>) -> SendOutcome {
    match answer {
        Ok(reply) => {
            reply.fields().id("message_id").map_or(SendOutcome::Unconfirmed, |id| SendOutcome::Accepted(Some(id)))
        }
        Err(Fault::Server { code: NOT_ALLOWED, .. }) => SendOutcome::Refused,
        Err(Fault::TimedOut) => SendOutcome::TimedOut,
        Err(Fault::Foreign) => SendOutcome::Intercepted,
        Err(Fault::Broken(cause)) => SendOutcome::CutOff(cause),
        Err(fault) => undelivered(fault),
    }
}

/// Returns the outcome for a fault after which the message has surely not arrived.
fn undelivered(fault: Fault) -> SendOutcome {
    if fault.is_stale_token() {
        SendOutcome::Offline
    } else if fault.is_transient() {
        SendOutcome::Unreachable(fault.to_string())
    } else {
        SendOutcome::Rejected(fault.to_string())
    }
}

#[cfg(test)]
mod tests {
    use SendOutcome::*;
    use reqwest::StatusCode;

    use super::*;

    #[test]
    fn reads_the_answer_to_a_send() {
        for (body, expected) in [
            (r#"{"message_id":7400000000000000001}"#, Accepted(Some("7400000000000000001".into()))),
            (r#"{"ret":0,"errcode":0,"message_id":"12"}"#, Accepted(Some("12".into()))),
            (r#"{"ret":0}"#, Unconfirmed),
            (r#"{"ret":0,"message_id":0}"#, Unconfirmed),
            ("", Unconfirmed),
            (r#"{"ret":-2,"errmsg":"prepare failed"}"#, Refused),
            (r#"{"ret":0,"errcode":-2}"#, Refused),
            (r#"{"ret":-14,"errcode":0}"#, Offline),
            (r#"{"ret":-2,"errcode":-14}"#, Offline),
            (r#"{"ret":-3,"errmsg":"bad item"}"#, Rejected("WeChat error -3 bad item".into())),
            (r#"{"ret":0,"mess"#, CutOff("the answer was cut short".into())),
            ("<html>Bad Gateway</html>", Intercepted),
        ] {
            assert_eq!(outcome(Reply::checked(body.into(), &[])), expected, "{body}");
        }
    }

    #[test]
    fn tells_passing_faults_from_lasting_ones() {
        let http = |status| outcome(Err(Fault::Http(StatusCode::from_u16(status).unwrap())));
        assert!(matches!([http(503), http(429), http(400)], [Unreachable(_), Unreachable(_), Rejected(_)]));
        assert!(matches!(outcome(Err(Fault::NotSent("refused".into()))), Unreachable(_)));
        assert_eq!(outcome(Err(Fault::TimedOut)), TimedOut);
        assert!(matches!(undelivered(Fault::TimedOut), Unreachable(_)));
        assert!(matches!(undelivered(Fault::Server { code: NOT_ALLOWED, message: String::new() }), Rejected(_)));
    }
}
