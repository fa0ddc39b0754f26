//! A client for the bot's own HTTP server.

use reqwest::{Method, Response, header::HeaderMap, redirect::Policy};
use serde_json::Value;
use tokio::runtime::Runtime;

use super::{bot::Bot, wait::PATIENCE};

#[derive(Clone)]
pub struct Http {
    /// With no slash at the end.
    pub site: String,
    headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    /// Null unless the body is JSON.
    pub json: Value,
    pub bytes: Vec<u8>,
}

impl Bot {
    /// With no token.
    pub fn stranger(&self) -> Http {
        let site = format!("http://{}", self.status_json()["http"].as_str().expect("the server is listening"));
        Http { site, headers: Vec::new() }
    }

    /// With the owner's token.
    pub fn http(&self) -> Http {
        self.stranger().bearing(&self.output_of(&["web", "--token"]))
    }
}

impl Http {
    pub fn with(&self, header: &str, value: &str) -> Http {
        let mut http = self.clone();
        http.headers.push((header.to_owned(), value.to_owned()));
        http
    }

    pub fn bearing(&self, token: &str) -> Http {
        self.with("authorization", &format!("Bearer {}", token.trim()))
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send(Method::GET, path, None)
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.send(Method::POST, path, Some(body))
    }

    /// Returns the status without reading the body, which may never end.
    pub fn status_of(&self, path: &str) -> u16 {
        self.open(Method::GET, path, None).1.status().as_u16()
    }

    /// Opens a stream. What it returns waits for the server to end that.
    pub fn follow(&self, path: &str) -> impl FnOnce() -> String + use<> {
        let (runtime, response) = self.open(Method::GET, path, None);
        assert_eq!(response.status(), 200);
        move || runtime.block_on(response.text()).expect("the stream ends")
    }

    fn send(&self, method: Method, path: &str, body: Option<Value>) -> Answer {
        let (runtime, response) = self.open(method, path, body);
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let bytes = runtime.block_on(response.bytes()).unwrap_or_default().to_vec();
        Answer { status, headers, json: serde_json::from_slice(&bytes).unwrap_or_default(), bytes }
    }

    fn open(&self, method: Method, path: &str, body: Option<Value>) -> (Runtime, Response) {
        #[expect(deprecated, reason = "reqwest wants a provider even for plain HTTP, and ring is the one built")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(Policy::none());
        let mut request = client.timeout(PATIENCE).build().unwrap().request(method, format!("{}{path}", self.site));
        request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        request = body.iter().fold(request, |request, body| request.json(body));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let response = runtime.block_on(async { request.send().await.unwrap() });
        (runtime, response)
    }
}
