//! `/video` lists, edits or forgets the video and audio that were sent to the chat.

use std::sync::Arc;

use super::{
    Access, AnyOperation, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, refuse, say,
};
use crate::base::model::{Attachment, Caller, Download, EditRequest, Time, fold};
use crate::base::text::{Lang, Words, excerpt, file_size};
use crate::language::media_instruction::Step;
use crate::store::Store;
use crate::workspace::media::clips::{label, labels, steps_of, wording};
use crate::workspace::media::{self, EditError, Editor, report};

/// The most clips that can be joined. ffmpeg keeps a decoder open for each.
const MOST_JOINED: usize = 20;
const MOST_INSTRUCTIONS: usize = 20;
const MOST_LISTED: usize = 20;
/// An instruction that opens with one of these goes on from the last result.
const FOLLOW_UPS: [&str; 9] = ["再", "然后", "然後", "接着", "接著", "then ", "and ", "also ", "after that"];

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["video"],
    topic: Topic::Files,
    help: Words {
        zh: "/video 查看发来的视频和音频\n/video 指令 剪辑、变速、转格式、拼接、压缩、静音或截图\n/video clear 清空",
        en: "/video list the video and audio that you sent\n\
                 /video INSTRUCTION cut, speed up, convert, join, compress, mute or take a still\n\
                 /video clear empty the list",
    },
    forms: "`/video [INSTRUCTION|clear]`",
    manual: "Lists, [edits](../guides/files.md#edit-video-and-audio) or forgets the video and audio sent to this chat",
    parse: Parser::Args(parse),
});

#[derive(Debug)]
pub enum Video {
    List,
    Clear,
    Edit { instruction: String },
}

impl Operation for Video {
    type Uses = Uses;

    fn access(&self) -> Access {
        match self {
            Video::List => Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again },
            Video::Clear | Video::Edit { .. } => {
                Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
            }
        }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self {
            Video::List => uses.list_clips(caller),
            Video::Clear => uses.clear_clips(caller),
            Video::Edit { instruction } => uses.edit_clips(caller, instruction),
        }
    }
}

uses! {
    pub struct Uses {
        store: Store,
        editor: Arc<Editor>,
        lang: Lang,
    }
}

impl Uses {
    fn list_clips(&self, caller: &Caller) -> OpResult {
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

    fn clear_clips(&self, caller: &Caller) -> OpResult {
        let count = self.store.clips(caller.chat.id)?.len();
        self.store.clear_clips(caller.chat.id)?;
        say(self.lang.clips_cleared(count))
    }

    fn edit_clips(&self, caller: &Caller, instruction: String) -> OpResult {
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

fn parse(rest: &str) -> Option<AnyOperation> {
    let operation = match fold(rest).as_str() {
        "" | "list" => Video::List,
        "clear" | "清空" => Video::Clear,
        _ => Video::Edit { instruction: rest.to_owned() },
    };
    Some(operation.into())
}
