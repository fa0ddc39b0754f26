//! Deletes old attachments, transcripts, spooled files, records and checkpoints.

use std::time::Duration;

use crate::base::config::Home;
use crate::base::model::{Download, Time};
use crate::chat::spool::Spool;
use crate::store::{Result, Store};
use crate::workspace::checkpoint::{Checkpoints, blocking};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// How long attachments, removed sessions' transcripts, files sent from an outbox, and unconfirmed texts are kept.
const GRACE: Duration = DAY.saturating_mul(7);
/// How long what we sent is kept, so that a quote of it can be understood.
const QUOTABLE: Duration = DAY.saturating_mul(30);
/// How long tool calls and turns' changes are kept.
const ON_RECORD: Duration = DAY.saturating_mul(30);

/// The background task that deletes expired data, at the start and every six hours.
#[derive(Clone)]
pub struct Janitor {
    pub store: Store,
    pub home: Home,
    pub spool: Spool,
}

/// Prunes the crews' checkpoints: soon after the start, every six hours, and when a store has grown much.
pub async fn prune_checkpoints(checkpoints: Checkpoints, store: Store) {
    tokio::time::sleep(Duration::from_secs(1)).await;
    loop {
        for archive in checkpoints.archives() {
            let store = store.clone();
            if let Err(error) = blocking(move || archive.prune(&store, Time::now())).await {
                tracing::warn!("could not prune checkpoints: {error}");
            }
        }
        let _ = tokio::time::timeout(DAY / 4, checkpoints.grown.notified()).await;
    }
}

impl Janitor {
    pub async fn serve(self) {
        // Lets the channels' first poll go first.
        tokio::time::sleep(Duration::from_secs(1)).await;
        loop {
            let janitor = self.clone();
            if let Ok(Err(error)) = tokio::task::spawn_blocking(move || janitor.sweep(Time::now())).await {
                tracing::warn!("could not tidy up: {error}");
            }
            tokio::time::sleep(DAY / 4).await;
        }
    }

    fn sweep(&self, now: Time) -> Result<()> {
        let Janitor { store, home, spool } = self;
        for attachment in store.forgotten_attachments(now - GRACE)? {
            let crew = store.chat(attachment.chat)?.crew;
            // Every photo passes through the library, which keeps its text but has no claim on the file.
            if let Download::Saved { path, .. } = &attachment.download
                && store.document_at(crew, path, "")?.is_some_and(|document| !document.is_image)
            {
                continue;
            }
            let _ = std::fs::remove_dir_all(home.attachment_folder(crew, attachment.id));
            store.remove_attachment(attachment.id)?;
        }
        for session in store.sessions_removed_before(now - GRACE)? {
            let _ = std::fs::remove_dir_all(home.session_folder(session));
        }
        store.trust_unconfirmed_before(now - GRACE)?;
        store.forget_sends_before(now - QUOTABLE)?;
        store.forget_calls_before(now - ON_RECORD)?;
        store.forget_file_jobs_before(now - GRACE)?;
        spool.forget_sent_before(now - GRACE);
        spool.sweep(&store.spooled_files()?);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::{
        AttachmentId, Cause, FileKind, Inbound, OWNER, OWNER_CREW, RemoteFile, Request, Secret, SessionId,
        TERMINAL_CHAT, Thread, TurnState,
    };
    use crate::store::NewTurn;

    #[test]
    fn an_attachment_goes_a_week_after_its_last_use_unless_a_conversation_has_it() {
        let (folder, store) = (tempfile::tempdir().unwrap(), Store::in_memory());
        let home = Home::at(folder.path());
        let janitor = Janitor { store: store.clone(), spool: Spool::new(home.spool()), home: home.clone() };
        let file = RemoteFile { kind: FileKind::File, name: None, size: None, locator: Secret::new("") };
        store
            .receive(TERMINAL_CHAT, &[Inbound { attachments: vec![file.clone(), file], ..Inbound::default() }], Time(0))
            .unwrap();
        let folders = [1, 2].map(|id| home.attachment_folder(OWNER_CREW, AttachmentId(id)));
        folders.iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        let conversation = store.conversation_in(SessionId(1), folder.path(), Time(0)).unwrap();
        let turn = NewTurn {
            conversation: &conversation,
            person: OWNER,
            reply_to: TERMINAL_CHAT,
            cause: Cause::Message,
            request: &Request::default(),
            state: TurnState::Done,
            thread: Thread::default(),
        };
        store.attach(store.add_turn(turn, Time(0)).unwrap(), AttachmentId(2), Time(0)).unwrap();

        let kept_on_day = |day| {
            janitor.sweep(Time(0) + DAY * day).map(|()| folders.each_ref().map(|folder| folder.exists())).unwrap()
        };
        assert_eq!(kept_on_day(6), [true, true]);
        assert_eq!(kept_on_day(8), [false, true]);
        store.end_conversation(conversation.id, Time(1)).unwrap();
        assert_eq!(kept_on_day(8), [false, false]);
    }
}
