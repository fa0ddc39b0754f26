//! A chat's inbox of video and audio, and how its clips and edits are named.

use std::time::Duration;

use super::Editor;
use crate::base::model::{Attachment, ChatId, EditRequest, FileKind, RemoteFile, Time};
use crate::base::text::excerpt;
use crate::language::media_instruction::{self, Step};
use crate::store::{Result, Store};

/// After so long without a clip or an edit, plain words go to the agent again and the next clip starts a new inbox.
const ATTENTION: Duration = Duration::from_secs(3600);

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

fn is_clip(remote: &RemoteFile) -> bool {
    remote.kind == FileKind::Video || remote.name.as_ref().is_some_and(|name| super::is_media(name.as_ref()))
}

/// Parses the instruction of a `/video` command. There, words such as 快一点 need not say that they are about a video.
pub fn steps_of(instruction: &str) -> Option<Vec<Step>> {
    media_instruction::parse(instruction).or_else(|| media_instruction::parse(&format!("视频 {instruction}")))
}

pub fn wording(request: &EditRequest) -> String {
    request.instructions.iter().map(|words| excerpt(words)).collect::<Vec<_>>().join(" → ")
}

/// Returns a clip's name for messages. WeChat gives videos no names, so among several it adds the place in the inbox.
pub fn label(clip: &Attachment, inbox: &[Attachment]) -> String {
    let name = excerpt(clip.remote.name.as_deref().unwrap_or("video.mp4"));
    match inbox.iter().position(|other| other.id == clip.id) {
        Some(place) if inbox.len() > 1 => format!("#{} {name}", place + 1),
        _ => name,
    }
}

pub fn labels(store: &Store, chat: ChatId, request: &EditRequest) -> Result<Vec<String>> {
    let inbox = store.clips(chat)?;
    let clips = request.clips.iter().filter_map(|id| store.attachment(*id).transpose());
    clips.map(|clip| Ok(label(&clip?, &inbox))).collect()
}
