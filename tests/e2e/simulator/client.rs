//! A bare iLink client that shares nothing with the product's.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::{Method, RequestBuilder, header::HeaderMap};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::support::{
    ilink::{
        Credentials, Ilink, Phone,
        cdn::{encrypt, md5_hex},
        text_item,
    },
    wait::{Journal, PATIENCE},
};

pub const KEY: [u8; 16] = 0x00112233445566778899aabbccddeeff_u128.to_be_bytes();

pub struct Http {
    runtime: Runtime,
    client: reqwest::Client,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

pub struct Client {
    pub http: Http,
    pub credentials: Credentials,
    pub cursor: String,
    pub context_token: Value,
}

/// A simulator whose empty polls return at once, with one person bound.
pub fn bound() -> (Ilink, Phone, Client) {
    let ilink = Ilink::start(Journal::default());
    ilink.behave(|server| server.poll_hold = Duration::ZERO);
    let phone = ilink.bind("owner");
    let client = Client::of(&phone);
    (ilink, phone, client)
}

/// The same, once the person has written.
pub fn chatting() -> (Ilink, Phone, Client) {
    let (ilink, phone, mut client) = bound();
    phone.say("你好");
    client.poll();
    (ilink, phone, client)
}

impl Http {
    pub fn new() -> Http {
        // Fails only when another test has installed it.
        #[expect(deprecated, reason = "reqwest wants a provider even for plain HTTP, and ring is the one built")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build().unwrap();
        Http { runtime: tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap(), client }
    }

    pub fn bare(&self, method: Method, url: &str) -> RequestBuilder {
        self.client.request(method, url)
    }

    pub fn api(&self, method: Method, base_url: &str, path: &str) -> RequestBuilder {
        self.bare(method, &format!("{base_url}/ilink/bot/{path}"))
            .header("iLink-App-Id", "bot")
            .header("iLink-App-ClientVersion", "132105")
            .header("AuthorizationType", "ilink_bot_token")
            .header("X-WECHAT-UIN", "MzA1NDE5ODk2")
    }

    pub fn run(&self, request: RequestBuilder) -> reqwest::Result<Answer> {
        self.runtime.block_on(async {
            let response = request.send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Ok(Answer { status, headers, body: response.bytes().await?.into() })
        })
    }

    pub fn json(&self, request: RequestBuilder) -> Value {
        serde_json::from_slice(&self.run(request).unwrap().body).unwrap_or_default()
    }
}

impl Client {
    pub fn of(phone: &Phone) -> Client {
        Client {
            http: Http::new(),
            credentials: phone.credentials(),
            cursor: String::new(),
            context_token: Value::Null,
        }
    }

    pub fn request(&self, path: &str, mut body: Value) -> RequestBuilder {
        body["base_info"] = json!({"channel_version": "2.4.9", "bot_agent": "Bare/1.0"});
        self.http.api(Method::POST, &self.credentials.base_url, path).bearer_auth(&self.credentials.token).json(&body)
    }

    pub fn call(&self, path: &str, body: Value) -> Value {
        self.http.json(self.request(path, body))
    }

    /// Polls without moving the cursor.
    pub fn peek(&self) -> Value {
        self.call("getupdates", json!({"get_updates_buf": self.cursor}))
    }

    pub fn poll(&mut self) -> Vec<Value> {
        let answer = self.peek();
        self.cursor = answer["get_updates_buf"].as_str().unwrap().to_owned();
        let messages = answer["msgs"].as_array().unwrap().clone();
        if let Some(last) = messages.last() {
            self.context_token = last["context_token"].clone();
        }
        messages
    }

    pub fn poll_items(&mut self) -> Vec<Value> {
        self.poll().iter().map(|message| message["item_list"][0].clone()).collect()
    }

    pub fn envelope(&self, items: &[Value]) -> Value {
        json!({"msg": {
            "from_user_id": "",
            "to_user_id": self.credentials.user_id,
            "client_id": format!("bare:{}", fastrand::u64(..)),
            "message_type": 2,
            "message_state": 2,
            "context_token": self.context_token,
            "item_list": items,
        }})
    }

    pub fn send(&self, item: Value) -> Value {
        self.call("sendmessage", self.envelope(&[item]))
    }

    pub fn say(&self, text: &str) -> Value {
        self.send(text_item(text))
    }

    /// The `ret` of each of so many sends.
    pub fn rets(&self, count: usize) -> Vec<i64> {
        (0..count).map(|_| self.say("hi")["ret"].as_i64().unwrap()).collect()
    }

    pub fn upload_request(&self, media_type: u8, bytes: &[u8]) -> Value {
        json!({
            "filekey": hex::encode(KEY),
            "media_type": media_type,
            "to_user_id": self.credentials.user_id,
            "rawsize": bytes.len(),
            "rawfilemd5": md5_hex(bytes),
            "filesize": encrypt(KEY, bytes).len(),
            "no_need_thumb": true,
            "aeskey": hex::encode(KEY),
        })
    }

    /// Gives the `media` object for an item.
    pub fn upload(&self, ilink: &Ilink, media_type: u8, bytes: &[u8]) -> Value {
        let grant = self.call("getuploadurl", self.upload_request(media_type, bytes));
        let request = match grant["upload_full_url"].as_str() {
            Some(url) => self.http.bare(Method::POST, url),
            None => self.http.bare(Method::POST, &format!("{}/upload", ilink.cdn_url())).query(&[
                ("encrypted_query_param", grant["upload_param"].as_str().unwrap()),
                ("filekey", &hex::encode(KEY)),
            ]),
        };
        let request = request.header("content-type", "application/octet-stream").body(encrypt(KEY, bytes));
        json!({
            "encrypt_query_param": self.http.run(request).unwrap().headers["x-encrypted-param"].to_str().unwrap(),
            "aes_key": BASE64_STANDARD.encode(hex::encode(KEY)),
            "encrypt_type": 1,
        })
    }
}
