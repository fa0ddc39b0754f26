//! The ways in which Tencent's servers have been reported to behave, and the ways any server can fail.

use std::time::{Duration, Instant};

use crate::support::wait::Gate;

const MINUTE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_secs(86_400);

/// The defaults are the most repeated reports.
#[derive(Clone, Debug)]
pub struct Behaviour {
    /// Sends per user message.
    pub send_cap: u32,
    /// How long after the user's last message sends go through.
    pub window: Duration,
    pub after_window: AfterWindow,
    /// Off: a missing or invented `context_token` is delivered too.
    pub checks_context_token: bool,
    pub throttle: Option<Throttle>,
    pub acceptance: Acceptance,
    pub text_limit: TextLimit,
    /// Off: a message is handed out once, whatever cursor asks.
    pub replays: bool,
    /// How long a poll with nothing to say is held open.
    pub poll_hold: Duration,
    pub refuses_uploads: bool,
    /// Off: clients must build CDN addresses from parameters.
    pub gives_full_urls: bool,
    pub loses_clear_typing: bool,
    /// Off: a file may be sent without `md5`, as Tencent's own client sends it.
    pub needs_md5: bool,
}

impl Default for Behaviour {
    fn default() -> Self {
        Behaviour {
            send_cap: 10,
            window: DAY,
            after_window: AfterWindow::Refuse,
            checks_context_token: true,
            throttle: None,
            acceptance: Acceptance::WithId,
            text_limit: TextLimit::Refuse(5000),
            replays: true,
            poll_hold: Duration::from_secs(30),
            refuses_uploads: false,
            gives_full_urls: true,
            loses_clear_typing: false,
            needs_md5: true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AfterWindow {
    Refuse,
    /// Answers with an id and shows nothing.
    LoseSilently,
    /// Refuses, but lets through a send that has no `context_token`.
    PassWithoutToken,
}

/// One send more than `sends` within `per` starts a block, and each try during the block starts it afresh.
#[derive(Clone, Copy, Debug)]
pub struct Throttle {
    pub sends: usize,
    pub per: Duration,
    pub block: Duration,
    /// Sends this soon after the user's message are replies, which this throttle leaves alone.
    pub spares_replies_for: Duration,
}

impl Throttle {
    pub const BURST: Throttle = Throttle {
        sends: 2,
        per: Duration::from_secs(1),
        block: MINUTE.saturating_mul(60),
        spares_replies_for: Duration::ZERO,
    };
    pub const DAILY_PUSHES: Throttle = Throttle {
        sends: 5,
        per: DAY,
        block: MINUTE.saturating_mul(60),
        spares_replies_for: MINUTE.saturating_mul(10),
    };
}

/// What becomes of a send that is not refused.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Acceptance {
    WithId,
    /// `{"ret":0}` and nothing is shown.
    DroppedWithoutId,
    /// Shown, though the response has no body.
    EmptyBody,
    /// Gets an id, and is shown at [`Phone::catch_up`](super::Phone::catch_up).
    Late,
}

/// What happens to text of more than so many characters.
#[derive(Clone, Copy, Debug)]
pub enum TextLimit {
    Cut(usize),
    Lose(usize),
    Refuse(usize),
}

/// How a bot token that has gone stale says -14.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stale {
    InRet,
    InErrcode,
    UntilNotifyStart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Endpoint {
    QrCode,
    QrStatus,
    GetUpdates,
    SendMessage,
    GetUploadUrl,
    GetConfig,
    SendTyping,
    NotifyStart,
    NotifyStop,
    Upload,
    Download,
}

/// What goes wrong with one request.
#[derive(Clone, Debug)]
pub enum Fault {
    /// Not acted on, and answered with this HTTP status.
    Http(u16),
    /// Not acted on, and answered with this `ret`.
    Ret(i64),
    /// Not acted on, and answered with a web page and the status 200, as by a gateway or a hotel's network.
    WebPage,
    /// Not acted on, and answered with the first half of a JSON object.
    CutJson,
    /// Not acted on, and the connection closes.
    Dropped,
    /// Acted on, and answered a byte at a time until the gate opens.
    Drips(Gate),
    /// Acted on only after this long.
    Slow(Duration),
    /// Acted on only once the gate opens.
    Held(Gate),
    /// Acted on, but never answered.
    TakenThenHangs,
    /// Acted on, and then the connection closes.
    TakenThenDropped,
}

/// A fault that every request meets for some time, counted from the first.
pub struct Spell {
    pub fault: Fault,
    pub lasts: Duration,
    pub began: Option<Instant>,
}

impl Spell {
    /// The fault, unless the spell is over.
    pub fn meet(&mut self) -> Option<Fault> {
        (self.began.get_or_insert_with(Instant::now).elapsed() < self.lasts).then(|| self.fault.clone())
    }
}
