//! Works through each chat's stored edits, one at a time, and posts what comes of them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::Notify;

use super::report;
use crate::base::config::LiveConfig;
use crate::base::model::{Attachment, ChatId, Download, FileKind, MediaJob, OutFile, Outbound, Post, Purpose, Role};
use crate::base::process::Supervisor;
use crate::base::text::{Lang, file_size};
use crate::chat::delivery::SendQueue;
use crate::chat::lanes::{Lanes, Pause, Worker};
use crate::chat::spool::Spool;
use crate::language::media_instruction::Format;
use crate::policy::guest::Guests;
use crate::store::persist;
use crate::store::{Result, Store};
use crate::workspace::media::clips::{label, labels, steps_of, wording};
use crate::workspace::media::{self, EditError, Edited, Ffmpeg};

/// The service that edits the video and audio that people send, with one worker for each chat.
pub struct Editor {
    pub store: Store,
    pub send_queue: Arc<SendQueue>,
    pub spool: Spool,
    pub supervisor: Arc<Supervisor>,
    pub guests: Guests,
    /// Holds a folder for each job that runs, and nothing else.
    pub scratch: PathBuf,
    pub config: LiveConfig,
    pub lang: Lang,
    pub lanes: Lanes,
    /// Notified when any chat's jobs are stopped.
    pub stopped: Notify,
}

impl Editor {
    /// Takes up the jobs that the last daemon left.
    pub fn recover(self: &Arc<Self>) -> Result<()> {
        let _ = fs::remove_dir_all(&self.scratch);
        self.store.chats_and_pages()?.iter().for_each(|chat| self.wake(chat.id));
        Ok(())
    }

    /// Wakes the chat's worker, which runs the next job if its clips have been downloaded.
    pub fn wake(self: &Arc<Self>, chat: ChatId) {
        self.lanes.wake(chat, || JobWorker { editor: self.clone(), chat });
    }

    /// Drops the chat's jobs, running or not, and returns how many there were.
    pub fn stop(&self, chat: ChatId) -> Result<usize> {
        let jobs = self.store.open_media_jobs(chat)?;
        jobs.iter().try_for_each(|job| self.store.remove_media_job(job.id).map(drop))?;
        self.stopped.notify_waiters();
        Ok(jobs.len())
    }

    pub fn waits_for(&self, clip: &Attachment) -> Result<bool> {
        Ok(self.store.open_media_jobs(clip.chat)?.iter().any(|job| job.request.clips.contains(&clip.id)))
    }

    /// What to say of a clip that has just been saved.
    pub fn greeting(&self, clip: &Attachment, size: u64) -> Result<String> {
        let (lang, inbox) = (self.lang, self.store.clips(clip.chat)?);
        let mut lines = vec![lang.clip_saved(&label(clip, &inbox), &file_size(size)), lang.edit_examples()];
        lines.extend((inbox.len() > 1).then(|| lang.join_hint(inbox.len())));
        Ok(lines.join("\n"))
    }

    async fn take_next(&self, chat: ChatId) -> Result<Pause> {
        let (store, lang) = (&self.store, self.lang);
        let Some(job) = store.open_media_jobs(chat)?.into_iter().next() else { return Ok(Pause::UntilWoken) };
        let (names, mut files) = (labels(store, chat, &job.request)?, Vec::new());
        for clip in &job.request.clips {
            match store.attachment(*clip)?.map(|clip| clip.download) {
                Some(Download::Saved { path, .. }) => files.push(path),
                Some(Download::Pending) => return Ok(Pause::UntilWoken),
                Some(Download::Failed) | None => {
                    return self.give_up(&job, lang.edit_without_clip(&wording(&job.request)));
                }
            }
        }
        if !store.start_media_job(job.id)? {
            return self.give_up(&job, lang.edit_cut_off(&wording(&job.request)));
        }
        let folder = self.scratch.join(job.id.to_string());
        // Confinement can grant only a folder that exists. `edit` reports a failure.
        let _ = std::fs::create_dir_all(&folder);
        let mut confinement = self.guests.for_tool(store.chat(chat)?.crew)?;
        confinement.iter_mut().for_each(|confinement| confinement.let_write_plainly(&folder));
        let ffmpeg = Ffmpeg { supervisor: self.supervisor.clone(), confinement };
        let outcome = tokio::select! {
            outcome = self.edit(&ffmpeg, &job, &files, &folder) => Some(outcome),
            () = self.until_stopped(&job) => None,
        };
        let _ = tokio::fs::remove_dir_all(&folder).await;
        match outcome {
            Some(Ok((edited, file))) => {
                let text = report::success(&edited, &names.join(" + "), self.config.get().files.max_bytes(), lang);
                persist(|| self.deliver(&job, &text, &file)).await;
            }
            Some(Err(error)) => {
                tracing::warn!("chat {chat}: edit {} failed: {error}", job.id);
                persist(|| {
                    self.give_up(&job, report::failure(&error, &names, self.config.get().files.max_bytes(), lang))
                })
                .await;
            }
            None => {}
        }
        Ok(Pause::None)
    }

    async fn edit(
        &self,
        ffmpeg: &Ffmpeg,
        job: &MediaJob,
        files: &[PathBuf],
        folder: &Path,
    ) -> std::result::Result<(Edited, OutFile), EditError> {
        let failed = |error: std::io::Error| EditError::Failed(error.to_string());
        tokio::fs::create_dir_all(folder).await.map_err(failed)?;
        let steps: Vec<_> = job.request.instructions.iter().filter_map(|words| steps_of(words)).flatten().collect();
        let edited = media::edit(ffmpeg, files, &steps, self.config.get().files.max_bytes(), folder).await?;
        let stem = files.first().and_then(|file| file.file_stem()).unwrap_or_default().to_string_lossy();
        let name = format!("{stem}-{}.{}", job.id, edited.format.extension());
        // A video message has no name, so a MOV, which is asked for by its container, goes as a file.
        let kind = match edited.format {
            Format::Mp4 => FileKind::Video,
            Format::Gif | Format::Jpg | Format::Png => FileKind::Image,
            Format::Mov | Format::Mp3 | Format::Wav | Format::Flac | Format::M4a => FileKind::File,
        };
        let (spool, path) = (self.spool.clone(), edited.path.clone());
        let kept = tokio::task::spawn_blocking(move || spool.keep(File::open(path)?, name, Some(kind))).await;
        Ok((edited, kept.map_err(std::io::Error::from).flatten().map_err(failed)?))
    }

    async fn until_stopped(&self, job: &MediaJob) {
        loop {
            let notified = self.stopped.notified();
            if self.store.open_media_jobs(job.chat).is_ok_and(|open| !open.contains(job)) {
                return;
            }
            notified.await;
        }
    }

    fn deliver(&self, job: &MediaJob, text: &str, file: &OutFile) -> Result<()> {
        self.store.atomically(|| {
            if self.store.finish_media_job(job.id)? {
                self.tell(job.chat, text)?;
                let post = Post { content: Outbound::File(file.clone()), ..Post::text(Purpose::Reply, "") };
                self.send_queue.post(job.chat, &post)?;
            }
            Ok(())
        })
    }

    fn give_up(&self, job: &MediaJob, why: String) -> Result<Pause> {
        self.store.atomically(|| {
            if self.store.remove_media_job(job.id)? {
                self.tell(job.chat, &why)?;
            }
            Ok(Pause::None)
        })
    }

    fn tell(&self, chat: ChatId, text: &str) -> Result<()> {
        let is_guest = self.store.chat(chat)?.person.role == Role::Guest;
        let footer = self.config.get().footer.style.local(self.lang).filter(|_| !is_guest);
        self.send_queue.post(chat, &Post::text(Purpose::Reply, text).with_footer(footer)).map(drop)
    }
}

struct JobWorker {
    editor: Arc<Editor>,
    chat: ChatId,
}

impl Worker for JobWorker {
    async fn step(&mut self) -> Result<Pause> {
        self.editor.take_next(self.chat).await
    }
}
