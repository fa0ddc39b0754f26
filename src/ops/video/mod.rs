//! `/video`: the chat's media inbox, and which clips an instruction is about.

mod editor;
mod report;

use std::time::Duration;

pub use editor::Editor;

use super::{OpResult, Ops, refuse, say};
use crate::base::model::{Attachment, Caller, ChatId, Download, EditRequest, FileKind, RemoteFile, Time};
use crate::base::text::{excerpt, file_size};
use crate::language::media_instruction::{self, Step};
use crate::store::{Result, Store};
use crate::workspace::media::{self, EditError};

/// After so long without a clip or an edit, plain words go to the agent again and the next clip starts a new inbox.
const ATTENTION: Duration = Duration::from_secs(3600);
/// ffmpeg keeps a decoder open for each.
const MOST_JOINED: usize = 20;
const MOST_INSTRUCTIONS: usize = 20;
const MOST_LISTED: usize = 20;
/// An instruction that opens with one of these goes on from the last result.
const FOLLOW_UPS: [&str; 9] = ["再", "然后", "然後", "接着", "接著", "then ", "and ", "also ", "after that"];

impl Editor {
    /// Puts video and audio into the inbox. Messages call this in order, so the download may still be under way.
    pub fn receive(&self, file: &Attachment) -> Result<()> {
        if !is_clip(&file.remote) {
            return Ok(());
        }
        if !self.has_media(file.chat)? {
            self.store.clear_clips(file.chat)?;
        }
        self.store.add_clip(file.id)
    }

    /// Whether plain words may be about a clip.
    pub fn has_media(&self, chat: ChatId) -> Result<bool> {
        self.store.clips_used_since(chat, Time::now() - ATTENTION)
    }
}

impl Ops {
    pub(super) fn list_clips(&self, caller: &Caller) -> OpResult {
        let (lang, clips) = (self.lang, self.store.clips(caller.chat.id)?);
        let line = |clip: &Attachment| {
            let size =
                if let Download::Saved { size, .. } = clip.download { file_size(size) } else { lang.clip_coming() };
            format!("{} · {size} · {}", label(clip, &clips), clip.received_at.short())
        };
        let unlisted = clips.len().saturating_sub(MOST_LISTED);
        let mut lines = vec![if clips.is_empty() { lang.no_clips() } else { lang.clips_heading(clips.len()) }];
        lines.extend(clips[unlisted..].iter().map(line));
        let jobs = self.store.open_media_jobs(caller.chat.id)?;
        lines.extend(jobs.iter().take(MOST_LISTED).map(|job| lang.edit_under_way(&wording(&job.request))));
        lines.push(lang.edit_examples());
        say(lines.join("\n"))
    }

    pub(super) fn clear_clips(&self, caller: &Caller) -> OpResult {
        let count = self.store.clips(caller.chat.id)?.len();
        self.store.clear_clips(caller.chat.id)?;
        say(self.lang.clips_cleared(count))
    }

    pub(super) fn edit_clips(&self, caller: &Caller, instruction: String) -> OpResult {
        let (lang, chat) = (self.lang, caller.chat.id);
        let Some(steps) = steps_of(&instruction) else {
            return refuse(format!("{}\n{}", lang.edit_not_understood(&excerpt(&instruction)), lang.edit_examples()));
        };
        let inbox = self.store.clips(chat)?;
        let Some(newest) = inbox.last().map(|clip| clip.id) else { return refuse(lang.no_clips()) };
        if let Some(program) = media::missing_program() {
            return refuse(report::failure(&EditError::NoProgram(program), &[], 0, lang));
        }
        let mut request = EditRequest { clips: vec![newest], instructions: Vec::new() };
        if steps.contains(&Step::Join) {
            match inbox.len() {
                1 => return refuse(lang.nothing_to_join()),
                2..=MOST_JOINED => request.clips = inbox.iter().map(|clip| clip.id).collect(),
                count => return refuse(lang.too_many_to_join(count, MOST_JOINED)),
            }
        } else if FOLLOW_UPS.iter().any(|opening| instruction.to_lowercase().starts_with(opening)) {
            let last = self.store.latest_media_job(chat)?.map(|job| job.request);
            request = last.filter(|last| last.clips.last() == Some(&newest)).unwrap_or(request);
        }
        if request.instructions.len() == MOST_INSTRUCTIONS {
            return refuse(lang.too_many_follow_ups(MOST_INSTRUCTIONS));
        }
        request.instructions.push(instruction);

        let ahead = self.store.open_media_jobs(chat)?.len();
        self.store.add_media_job(chat, &request, Time::now())?;
        self.editor.wake(chat);
        let (clips, words) = (labels(&self.store, chat, &request)?.join(" + "), wording(&request));
        say(if ahead == 0 { lang.edit_begun(&clips, &words) } else { lang.edit_queued(&clips, &words, ahead) })
    }
}

fn is_clip(remote: &RemoteFile) -> bool {
    remote.kind == FileKind::Video || remote.name.as_ref().is_some_and(|name| media::is_media(name.as_ref()))
}

/// After `/video`, words such as 快一点 can be about nothing else.
fn steps_of(instruction: &str) -> Option<Vec<Step>> {
    media_instruction::parse(instruction).or_else(|| media_instruction::parse(&format!("视频 {instruction}")))
}

fn wording(request: &EditRequest) -> String {
    request.instructions.iter().map(|words| excerpt(words)).collect::<Vec<_>>().join(" → ")
}

/// WeChat gives videos no names, so among several their place in the inbox tells them apart.
fn label(clip: &Attachment, inbox: &[Attachment]) -> String {
    let name = excerpt(clip.remote.name.as_deref().unwrap_or("video.mp4"));
    match inbox.iter().position(|other| other.id == clip.id) {
        Some(place) if inbox.len() > 1 => format!("#{} {name}", place + 1),
        _ => name,
    }
}

fn labels(store: &Store, chat: ChatId, request: &EditRequest) -> Result<Vec<String>> {
    let inbox = store.clips(chat)?;
    let clips = request.clips.iter().filter_map(|id| store.attachment(*id).transpose());
    clips.map(|clip| Ok(label(&clip?, &inbox))).collect()
}
