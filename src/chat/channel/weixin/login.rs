//! Signs in to WeChat by QR code: for the first person, for one whose token has gone stale, or for a further one.

use std::io::IsTerminal;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep, timeout};

use super::Weixin;
use super::api::Reply;
use super::json::Object;
use crate::base::model::{ChatId, Login, Newcomer, Secret};
use crate::base::redact;
use crate::chat::channel::BindEvent;
use crate::chat::qr;

const TRIES_FOR_A_FURTHER_BINDING: u32 = 3;
/// How long a code is followed, in case the server never says that it has expired.
const LONGEST_CODE_LIFE: Duration = Duration::from_secs(480);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Whom a sign-in is for: the first owner, a binding whose login has expired, or a further account.
pub enum Purpose {
    First,
    /// Renews an expired login. With `offer_token` the server may answer that the stored login still holds.
    Again {
        chat: ChatId,
        old: Login,
        offer_token: bool,
    },
    Further {
        who: Newcomer,
        events: mpsc::UnboundedSender<BindEvent>,
    },
}

/// What others can see of a sign-in, for as long as it runs.
#[derive(Default)]
pub struct Progress {
    /// The binding that is being renewed.
    pub chat: Option<ChatId>,
    pub qr_url: Option<String>,
    pub last_error: Option<String>,
    /// Present while pairing digits are asked for.
    pub digits: Option<oneshot::Sender<String>>,
}

enum Scan {
    Confirmed(Login),
    AlreadyBound,
    /// Why this code is of no more use, in the user's words.
    Spent(String),
}

/// One sign-in, which shows QR codes until one is scanned and then stores the binding.
pub struct SignIn {
    weixin: Arc<Weixin>,
    purpose: Purpose,
    progress: Arc<Mutex<Progress>>,
}

impl SignIn {
    pub fn new(weixin: Arc<Weixin>, purpose: Purpose) -> Self {
        let chat = if let Purpose::Again { chat, .. } = purpose { Some(chat) } else { None };
        let progress = Arc::new(Mutex::new(Progress { chat, ..Progress::default() }));
        let mut all = weixin.sign_ins.lock();
        all.retain(|other: &Weak<_>| other.strong_count() > 0);
        all.push(Arc::downgrade(&progress));
        drop(all);
        SignIn { weixin, purpose, progress }
    }

    pub async fn run(self) {
        let lang = self.weixin.lang;
        let (mut tries, mut pause) = (0, Duration::from_millis(250));
        // The owner may arrive by another channel.
        while !(matches!(self.purpose, Purpose::First) && self.weixin.has_owner()) {
            let (began, known) = (Instant::now(), self.known_tokens());
            match self.show_code(&known).await {
                None => {}
                Some(Scan::Confirmed(login)) if self.admits(&login) => return self.finish(login).await,
                Some(Scan::Confirmed(_)) => self.say(lang.scan_wrong_person()).await,
                Some(Scan::AlreadyBound) if known.is_empty() => self.say(lang.scan_bound_without_login()).await,
                Some(Scan::AlreadyBound) => return self.keep_stored_login(),
                Some(Scan::Spent(why)) => self.say(why).await,
            }
            tries += 1;
            if let Purpose::Further { events, .. } = &self.purpose
                && tries == TRIES_FOR_A_FURTHER_BINDING
            {
                let _ = events.send(BindEvent::Failed(lang.scan_gave_up(tries)));
                return;
            }
            pause = if began.elapsed() > LONGEST_PAUSE {
                Duration::from_millis(500)
            } else {
                (pause * 2).min(LONGEST_PAUSE)
            };
            sleep(pause).await;
        }
    }

    fn known_tokens(&self) -> Vec<Secret> {
        match &self.purpose {
            Purpose::Again { old, offer_token: true, .. } => vec![old.token.clone()],
            Purpose::First | Purpose::Again { .. } => Vec::new(),
            Purpose::Further { .. } => self.weixin.live_tokens(),
        }
    }

    fn admits(&self, login: &Login) -> bool {
        !matches!(&self.purpose, Purpose::Again { old, .. } if old.user_id != login.user_id)
    }

    /// Shows one QR code and returns what came of it, or `None` if the server gave no code.
    async fn show_code(&self, known: &[Secret]) -> Option<Scan> {
        let reply = self.weixin.api.new_qr_code(known).await.map_err(|fault| fault.to_string());
        let code = reply.and_then(|reply| {
            let fields = reply.fields();
            fields.text("qrcode").zip(fields.text("qrcode_img_content")).ok_or("the answer holds no QR code".into())
        });
        let error_before = std::mem::replace(&mut self.progress.lock().last_error, code.as_ref().err().cloned());
        let (handle, url) = match code {
            Ok((handle, url)) => (handle, url.replace(char::is_control, "")),
            Err(cause) if error_before.is_none() => {
                tracing::warn!("cannot get a QR code from WeChat: {cause}");
                self.say(self.weixin.lang.scan_unreachable(&cause)).await;
                return None;
            }
            Err(_) => return None,
        };
        self.progress.lock().qr_url = Some(url.clone());
        let (lang, coloured) = (self.weixin.lang, std::io::stdout().is_terminal());
        match &self.purpose {
            Purpose::First => print(qr::invitation(lang.scan_this(), &url, coloured, lang)).await,
            Purpose::Again { old, .. } => {
                print(qr::invitation(lang.scan_again(&old.user_id), &url, coloured, lang)).await
            }
            Purpose::Further { events, .. } => drop(events.send(BindEvent::Code(url))),
        }
        let scan = timeout(LONGEST_CODE_LIFE, self.follow(&handle)).await;
        let mut progress = self.progress.lock();
        (progress.qr_url, progress.digits) = (None, None);
        Some(scan.unwrap_or_else(|_| Scan::Spent(self.weixin.lang.scan_expired())))
    }

    /// Polls one code's status until it is confirmed or of no more use.
    async fn follow(&self, handle: &str) -> Scan {
        let lang = self.weixin.lang;
        let mut base_url = self.weixin.config.get().weixin.base_url.clone();
        let (mut digits, mut asked): (Option<String>, Option<oneshot::Receiver<String>>) = (None, None);
        let (mut pause, mut seen) = (Duration::ZERO, false);
        loop {
            // The status is still asked while digits are awaited, so that an unanswered code is seen to expire.
            let status = async {
                sleep(pause).await;
                self.weixin.api.qr_status(&base_url, handle, digits.as_deref()).await
            };
            let answer = tokio::select! {
                answer = status => Ok(answer),
                Some(entered) = async { asked.as_mut()?.await.ok() } => Err(entered),
            };
            let reply = match answer {
                Ok(answer) => answer.unwrap_or_else(|fault| {
                    tracing::debug!("no QR status from WeChat: {fault}");
                    Reply::default()
                }),
                Err(entered) => {
                    (digits, asked, pause) = (Some(entered), None, Duration::ZERO);
                    continue;
                }
            };
            let fields = reply.fields();
            pause = Duration::from_secs(1);
            match fields.text("status").unwrap_or_default().as_str() {
                "confirmed" => {
                    return login(&fields).map_or_else(|| Scan::Spent(lang.scan_incomplete()), Scan::Confirmed);
                }
                "binded_redirect" => return Scan::AlreadyBound,
                "expired" => return Scan::Spent(lang.scan_expired()),
                "verify_code_blocked" => return Scan::Spent(lang.pairing_digits_blocked()),
                "scaned" => {
                    digits = None;
                    if !std::mem::replace(&mut seen, true) {
                        self.say(lang.scan_seen()).await;
                    }
                }
                "scaned_but_redirect" => {
                    if let Some(host) = fields.text("redirect_host") {
                        let scheme = self
                            .weixin
                            .config
                            .get()
                            .weixin
                            .base_url
                            .split_once("://")
                            .map_or("https", |(scheme, _)| scheme)
                            .to_owned();
                        base_url = format!("{scheme}://{host}");
                    }
                }
                status if status.contains("need_verifycode") => {
                    pause = Duration::from_secs(3);
                    if digits.take().is_some() {
                        self.say(lang.pairing_digits_wrong()).await;
                    }
                    if asked.is_none() {
                        let (sender, receiver) = oneshot::channel();
                        self.progress.lock().digits = Some(sender);
                        asked = Some(receiver);
                        self.say(lang.pairing_digits_wanted()).await;
                    }
                }
                _ => {}
            }
        }
    }

    /// Stores the login and starts its binding. The scan has already cut off any older token, so it retries until the
    /// store takes this one.
    async fn finish(&self, login: Login) {
        redact::remember(&login.token);
        let who = match &self.purpose {
            Purpose::Further { who, .. } => who,
            Purpose::First if self.weixin.has_owner() => &Newcomer::Guest { name: None, may_run_unconfined: false },
            Purpose::First | Purpose::Again { .. } => &Newcomer::Owner,
        };
        let binding = loop {
            let cause = match self.weixin.store.save_login(&login, who) {
                Ok(binding) => break binding,
                Err(error) => error.to_string(),
            };
            if self.progress.lock().last_error.replace(cause.clone()).is_none() {
                self.say(self.weixin.lang.scan_not_stored(&cause)).await;
            }
            sleep(Duration::from_secs(1)).await;
        };
        let (chat, done) = (binding.chat, self.weixin.lang.scan_done(&login.user_id));
        tracing::info!("WeChat is bound for chat {chat}");
        self.weixin.adopt(binding);
        match &self.purpose {
            Purpose::Further { events, .. } => {
                let _ = events.send(BindEvent::Say(done)).and_then(|()| events.send(BindEvent::Bound(chat)));
            }
            // `adopt` has ended this task, which will not get past another await.
            Purpose::First | Purpose::Again { .. } => drop(tokio::spawn(print(done))),
        }
    }

    fn keep_stored_login(&self) {
        match &self.purpose {
            Purpose::Again { chat, .. } => self.weixin.retry_stored_login(*chat),
            Purpose::Further { events, .. } => {
                drop(events.send(BindEvent::Failed(self.weixin.lang.scan_already_bound())))
            }
            Purpose::First => {}
        }
    }

    async fn say(&self, text: String) {
        match &self.purpose {
            Purpose::Further { events, .. } => drop(events.send(BindEvent::Say(text))),
            Purpose::First | Purpose::Again { .. } => print(text).await,
        }
    }
}

/// Reads the login from a confirmed scan. The scanner's id is required, as only their messages are accepted.
fn login(confirmation: &Object) -> Option<Login> {
    Some(Login {
        user_id: confirmation.text("ilink_user_id")?,
        bot_id: confirmation.text("ilink_bot_id")?,
        token: Secret::new(confirmation.text("bot_token")?),
        base_url: confirmation.text("baseurl").filter(|url| reqwest::Url::parse(url).is_ok_and(|url| url.has_host())),
    })
}

/// Prints a line, and gives up after a second. A closed or full stdout must not stop the daemon; `wecrew status` shows
/// the code's address too.
pub async fn print(text: String) {
    let mut stdout = tokio::io::stdout();
    let written = async {
        stdout.write_all((text + "\n").as_bytes()).await?;
        stdout.flush().await
    };
    let _ = timeout(Duration::from_secs(1), written).await;
}
