//! Takes a phone-sized picture of a page on this computer, with the Chrome or Chromium that is installed.
//!
//! The browser is driven by its DevTools protocol. Its `--screenshot` option cannot emulate a phone, and would follow a
//! redirect to another computer.

mod browser;
mod page;
mod visit;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use self::browser::Browser;
pub use self::page::LocalPage;
use crate::base::model::SessionId;
use crate::base::process::Supervisor;
use crate::base::redact::redact;
use crate::base::text::{Lang, clip, inline_code};

/// The time limit for the whole of one picture.
const PATIENCE: Duration = Duration::from_secs(60);

/// A browser takes hundreds of megabytes, and an agent may ask for many pictures at once.
static BROWSERS: Semaphore = Semaphore::const_new(2);

/// A screenshot, with what went wrong on its page.
pub struct Picture {
    pub png: Vec<u8>,
    /// The HTTP status of the page.
    pub status: Option<u64>,
    /// The first exception that the page's scripts did not catch.
    pub script_error: Option<String>,
}

/// Why there is no picture.
#[derive(Debug, PartialEq)]
pub enum Error {
    NoAddress(String),
    /// The page is on this other host.
    Elsewhere(String),
    /// The page sends the browser on to this other host.
    LeadsElsewhere(String),
    NothingListens(u16),
    NoBrowser,
    TooSlow,
    /// What the browser or the system said.
    Failed(String),
}

impl Error {
    /// Returns the cause and its remedy.
    pub fn explain(&self, lang: Lang) -> String {
        let quoted = |text: &str| inline_code(&clip(&redact(text), 300));
        match self {
            Error::NoAddress(typed) => lang.no_page_address(&quoted(typed)),
            Error::Elsewhere(host) => lang.page_is_elsewhere(&quoted(host)),
            Error::LeadsElsewhere(host) => lang.page_leads_elsewhere(&quoted(host)),
            Error::NothingListens(port) => lang.nothing_listens(*port),
            Error::NoBrowser => lang.no_browser(),
            Error::TooSlow => lang.preview_too_slow(&lang.span(PATIENCE)),
            Error::Failed(cause) => lang.preview_failed(&quoted(cause)),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Error {
        Error::Failed(error.to_string())
    }
}

/// Opens the page in a browser of its own, which has the session's rights and is gone when this returns.
pub async fn take(supervisor: &Arc<Supervisor>, page: LocalPage, session: SessionId) -> Result<Picture, Error> {
    let url = page.reachable().await?;
    let _turn = BROWSERS.acquire().await;
    let mut browser = Browser::start(supervisor, session).await?;
    let picture = tokio::time::timeout(PATIENCE, visit::picture_of(&mut browser, &url)).await;
    browser.close().await;
    picture.unwrap_or(Err(Error::TooSlow))
}
