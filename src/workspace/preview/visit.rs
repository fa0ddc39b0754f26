//! Loads a page in a tab that behaves like a phone's, waits for it to settle, and takes its picture.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::Url;
use serde_json::{Value, json};

use super::browser::Browser;
use super::page::is_local;
use super::{Error, Picture};

/// The screen in CSS pixels, and the picture's pixels for each.
const WIDTH: u32 = 390;
const HEIGHT: u32 = 844;
const SCALE: u32 = 2;
const USER_AGENT: &str =
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36";
/// How long a page may take to load its scripts and pictures. After that it is shown as it is.
const LOAD_PATIENCE: Duration = Duration::from_secs(20);
/// How long a loaded page may go on fetching. One that polls never stops.
const IDLE_PATIENCE: Duration = Duration::from_secs(5);

/// One tab, and what has been heard of its page.
struct Visit<'a> {
    browser: &'a mut Browser,
    /// The DevTools session of the tab.
    tab: Option<String>,
    /// The id of the tab's main frame.
    frame: Value,
    /// The names of the lifecycle events that its current document has had.
    reached: Vec<Value>,
    status: Option<u64>,
    script_error: Option<String>,
}

pub async fn picture_of(browser: &mut Browser, url: &Url) -> Result<Picture, Error> {
    let mut visit =
        Visit { browser, tab: None, frame: Value::Null, reached: Vec::new(), status: None, script_error: None };
    visit.open_tab().await?;
    let opened = visit.call("Page.navigate", json!({"url": url.as_str()})).await?;
    // An error status with no body has the browser's own page, which is worth showing.
    if let Some(error) = opened["errorText"].as_str().filter(|error| !error.contains("RESPONSE_CODE_FAILURE")) {
        return Err(Error::Failed(error.to_owned()));
    }
    visit.wait_for("load", LOAD_PATIENCE).await?;
    visit.wait_for("networkIdle", IDLE_PATIENCE).await?;
    let shot = visit.call("Page.captureScreenshot", json!({"format": "png"})).await?;
    let png = BASE64_STANDARD.decode(shot["data"].as_str().unwrap_or_default());
    let png = png.map_err(|error| Error::Failed(error.to_string()))?;
    Ok(Picture { png, status: visit.status, script_error: visit.script_error })
}

impl Visit<'_> {
    async fn open_tab(&mut self) -> Result<(), Error> {
        self.call("Browser.setDownloadBehavior", json!({"behavior": "deny"})).await?;
        self.frame = self.call("Target.createTarget", json!({"url": "about:blank"})).await?["targetId"].clone();
        let attached = self.call("Target.attachToTarget", json!({"targetId": self.frame, "flatten": true})).await?;
        self.tab = attached["sessionId"].as_str().map(str::to_owned);
        let screen = json!({"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": SCALE, "mobile": true});
        let documents = ["Request", "Response"].map(|stage| json!({"resourceType": "Document", "requestStage": stage}));
        for (method, params) in [
            ("Emulation.setDeviceMetricsOverride", screen),
            ("Emulation.setTouchEmulationEnabled", json!({"enabled": true})),
            ("Emulation.setUserAgentOverride", json!({"userAgent": USER_AGENT})),
            ("Page.enable", json!({})),
            ("Page.setLifecycleEventsEnabled", json!({"enabled": true})),
            ("Runtime.enable", json!({})),
            ("Fetch.enable", json!({"patterns": documents})),
        ] {
            self.call(method, params).await?;
        }
        Ok(())
    }

    /// Sends a command and returns its result, handling events meanwhile.
    async fn call(&mut self, method: &str, params: Value) -> Result<Value, Error> {
        let id = self.send(method, params).await?;
        loop {
            let message = self.browser.receive().await?;
            match message["error"]["message"].as_str() {
                _ if message["id"] != id => self.on_event(&message).await?,
                Some(error) => return Err(Error::Failed(format!("{method}: {error}"))),
                None => return Ok(message["result"].clone()),
            }
        }
    }

    async fn send(&mut self, method: &str, params: Value) -> Result<u64, Error> {
        self.browser.send(self.tab.as_deref(), method, params).await
    }

    /// Handles events until the document has had this lifecycle event, or `patience` has passed.
    async fn wait_for(&mut self, name: &str, patience: Duration) -> Result<(), Error> {
        let deadline = tokio::time::Instant::now() + patience;
        while !self.reached.iter().any(|reached| reached == name) && tokio::time::Instant::now() < deadline {
            let Ok(message) = tokio::time::timeout_at(deadline, self.browser.receive()).await else { break };
            self.on_event(&message?).await?;
        }
        Ok(())
    }

    async fn on_event(&mut self, message: &Value) -> Result<(), Error> {
        let (params, method) = (&message["params"], message["method"].as_str().unwrap_or_default());
        let is_main_frame = params["frameId"] == self.frame;
        match method {
            "Fetch.requestPaused" => {
                if is_main_frame {
                    let url = Url::parse(params["request"]["url"].as_str().unwrap_or_default()).ok();
                    if !url.as_ref().is_some_and(is_local) {
                        return Err(Error::LeadsElsewhere(
                            url.as_ref().and_then(Url::host_str).unwrap_or_default().into(),
                        ));
                    }
                    self.status = params["responseStatusCode"].as_u64();
                    self.reached.clear();
                }
                self.send("Fetch.continueRequest", json!({"requestId": params["requestId"]})).await?;
            }
            "Page.lifecycleEvent" if is_main_frame && params["name"] == "init" => self.reached.clear(),
            "Page.lifecycleEvent" if is_main_frame => self.reached.push(params["name"].clone()),
            // An open `alert` would hold up the page and its picture.
            "Page.javascriptDialogOpening" => {
                self.send("Page.handleJavaScriptDialog", json!({"accept": false})).await?;
            }
            "Runtime.exceptionThrown" if self.script_error.is_none() => {
                let details = &params["exceptionDetails"];
                let text = details["exception"]["description"].as_str().or(details["text"].as_str());
                self.script_error = text.and_then(|text| text.lines().next()).map(str::to_owned);
            }
            _ => {}
        }
        Ok(())
    }
}
