//! Uploads one chat's files in tasks beside its sender, so that a slow or hung file server holds up no text.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::{SendQueue, docx};
use crate::base::model::{
    Allowance, Chat, ChatId, Delivery, DeliveryId, DeliveryState, FileKind, Form, OutFile, Outbound, Post, Purpose,
    Uploaded,
};
use crate::chat::channel::SendOutcome;
use crate::store::Result;

/// How long an uploading file keeps its place in the queue. After that it is stuck, and what is behind it goes first.
const PATIENCE: Duration = Duration::from_secs(3);
const TELL_AFTER: Duration = Duration::from_secs(10);
const AT_ONCE: usize = 3;
/// After this many failed uploads a Word file is sent as text instead, if texts get through.
const DOCUMENT_TRIES: u32 = 3;
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
const WHILE_OFFLINE: Duration = Duration::from_secs(2);
/// How long a finished upload is used. Nobody knows how long WeChat keeps one, so an older one is made again.
const FRESH: Duration = Duration::from_secs(3600);

/// One chat's running and finished uploads, by delivery.
pub struct Uploads {
    send_queue: Arc<SendQueue>,
    chat: ChatId,
    all: BTreeMap<DeliveryId, Upload>,
    /// The post that tells of what is stuck, and the epoch in which it was made.
    notice: Option<(DeliveryId, i64)>,
}

/// An upload's result: the file and the server's handle for it, or why it will never be taken.
pub type Finished = std::result::Result<(OutFile, Uploaded), String>;

struct Upload {
    name: String,
    is_document: bool,
    /// The chat's epoch when it began.
    epoch: i64,
    is_told_of: bool,
    progress: Arc<Mutex<Progress>>,
    task: JoinHandle<()>,
}

#[derive(Default)]
struct Progress {
    /// When the tries began. Absent while the channel is offline, when no text would get through either.
    began: Option<Instant>,
    failures: u32,
    last_failure: Option<String>,
    finished: Option<(Finished, Instant)>,
}

impl Uploads {
    pub fn new(send_queue: Arc<SendQueue>, chat: ChatId) -> Uploads {
        Uploads { send_queue, chat, all: BTreeMap::new(), notice: None }
    }

    /// Ends the uploads that are no longer wanted, and tells the chat of those that are stuck.
    pub fn review(&mut self, spent: &Allowance) -> Result<()> {
        let SendQueue { store, lang, .. } = &*self.send_queue;
        let is_waiting = |id| store.delivery(id).map(|delivery| delivery.state == DeliveryState::Waiting);
        for id in Vec::from_iter(self.all.keys().copied()) {
            let upload = &self.all[&id];
            if upload.is_document && upload.keeps_failing() && is_waiting(id)? {
                let notice_left = self.notice.filter(|_| upload.is_told_of).map(|(notice, _)| is_waiting(notice));
                if upload.epoch != spent.epoch || notice_left.transpose()? == Some(false) {
                    store.requeue(id, Form::TextOnly)?;
                    self.all.remove(&id);
                }
            } else if upload.is_stale() || !is_waiting(id)? {
                self.all.remove(&id);
            }
        }
        if let Some((notice, _)) = self.notice.filter(|_| !self.any_stuck())
            && is_waiting(notice)?
        {
            store.set_delivery_state(notice, DeliveryState::Dropped)?;
        }
        for upload in self.all.values_mut().filter(|upload| !upload.is_told_of && upload.has_run_for(TELL_AFTER)) {
            // One notice for each message of the person's is enough, as it costs a send.
            if self.notice.is_none_or(|(_, epoch)| epoch != spent.epoch) {
                let cause = upload.progress.lock().last_failure.clone().unwrap_or_else(|| lang.file_server_is_slow());
                let post = Post::text(Purpose::Notice, lang.upload_is_stuck(&upload.name, &cause));
                self.notice = Some((self.send_queue.post(self.chat, &post)?, spent.epoch));
            }
            upload.is_told_of = true;
        }
        Ok(())
    }

    pub(super) fn any_stuck(&self) -> bool {
        self.all.values().any(|upload| upload.has_run_for(PATIENCE))
    }

    /// Returns how long until an upload may become stuck, or due for a notice.
    pub(super) fn next_change(&self) -> Option<Duration> {
        let wait = |upload: &Upload| match &*upload.progress.lock() {
            Progress { finished: Some(_), .. } => None,
            Progress { began: None, .. } => Some(PATIENCE),
            Progress { began: Some(began), .. } => {
                [PATIENCE, TELL_AFTER].into_iter().find_map(|limit| limit.checked_sub(began.elapsed()))
            }
        };
        self.all.values().filter_map(wait).min()
    }

    /// Takes the files that are not ready out of a queue, and sees to it that the first few are on their way.
    pub(super) fn let_pass(&mut self, queue: &mut Vec<Delivery>, chat: &Chat, epoch: i64) {
        let is_unready = |delivery: &mut Delivery| {
            let is_file = matches!(delivery.post.content, Outbound::File(_)) || delivery.form == Form::Document;
            is_file && self.all.get(&delivery.id).is_none_or(|upload| upload.progress.lock().finished.is_none())
        };
        let unready: Vec<Delivery> = queue.extract_if(.., is_unready).collect();
        unready.into_iter().take(AT_ONCE).for_each(|delivery| self.start(delivery, chat, epoch));
    }

    /// Returns the delivery's upload if that has finished. Otherwise it is under way, and wakes the sender at its end.
    pub fn take(&mut self, delivery: Delivery, chat: &Chat, epoch: i64) -> Option<Finished> {
        let id = delivery.id;
        self.start(delivery, chat, epoch);
        let (finished, _) = self.all[&id].progress.lock().finished.take()?;
        self.all.remove(&id);
        Some(finished)
    }

    fn start(&mut self, delivery: Delivery, chat: &Chat, epoch: i64) {
        self.all.entry(delivery.id).or_insert_with(|| {
            let (send_queue, chat) = (self.send_queue.clone(), chat.clone());
            let name = match &delivery.post.content {
                Outbound::File(file) => file.name.clone(),
                Outbound::Text(_) => {
                    send_queue.lang.document_name(&delivery.created_at.local().strftime("%m%d-%H%M%S").to_string())
                }
            };
            let (is_document, progress) = (delivery.form == Form::Document, Arc::<Mutex<Progress>>::default());
            let (file_name, shared) = (name.clone(), progress.clone());
            let task = tokio::spawn(async move {
                let finished = upload(&send_queue, &chat, delivery.post.content, file_name, &shared).await;
                shared.lock().finished = Some((finished, Instant::now()));
                send_queue.wake(chat.id);
            });
            Upload { name, is_document, epoch, is_told_of: false, progress, task }
        });
    }
}

impl Upload {
    /// Whether it is still running, and has been for `span`.
    fn has_run_for(&self, span: Duration) -> bool {
        let progress = self.progress.lock();
        progress.finished.is_none() && progress.began.is_some_and(|began| began.elapsed() >= span)
    }

    fn keeps_failing(&self) -> bool {
        let progress = self.progress.lock();
        progress.finished.is_none() && progress.failures >= DOCUMENT_TRIES
    }

    fn is_stale(&self) -> bool {
        self.progress.lock().finished.as_ref().is_some_and(|(_, at)| at.elapsed() > FRESH)
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// Tries until the server takes the file or rejects it. A text is written as a Word file first.
async fn upload(
    send_queue: &Arc<SendQueue>,
    chat: &Chat,
    content: Outbound,
    name: String,
    progress: &Mutex<Progress>,
) -> Finished {
    progress.lock().began = Some(Instant::now());
    let file = match content {
        Outbound::File(file) => file,
        Outbound::Text(markdown) => {
            write_document(send_queue, markdown, name).await.map_err(|error| format!("{error:#}"))?
        }
    };
    loop {
        progress.lock().began.get_or_insert_with(Instant::now);
        let pause = match send_queue.channels.of(chat).upload(chat, &file).await {
            Ok(uploaded) => return Ok((file, uploaded)),
            Err(SendOutcome::Rejected(cause)) => return Err(cause),
            Err(SendOutcome::Unreachable(cause)) => {
                tracing::warn!("chat {}: an upload failed, will try again: {cause}", chat.id);
                send_queue.wake(chat.id);
                let mut progress = progress.lock();
                (progress.failures, progress.last_failure) = (progress.failures + 1, Some(cause));
                Duration::from_millis(250 << progress.failures.min(8)).min(LONGEST_BACKOFF)
            }
            Err(_offline) => {
                progress.lock().began = None;
                WHILE_OFFLINE
            }
        };
        sleep(pause).await;
    }
}

async fn write_document(send_queue: &SendQueue, markdown: String, name: String) -> anyhow::Result<OutFile> {
    let spool = send_queue.spool.clone();
    let write = move || Ok(spool.keep(&docx::document(&markdown)?[..], name, Some(FileKind::File))?);
    tokio::task::spawn_blocking(write).await?
}
