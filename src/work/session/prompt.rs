//! Builds the instructions and the prompts that an agent is given.

use std::path::Path;

use crate::agent::{OWN_WORDS, Prompt, PromptText};
use crate::base::model::{Attachment, Cause, Download, FileKind, Quoted, SessionId, Time, Turn};
use crate::base::text::{Lang, file_size};
use crate::library::extract::strips_of;
use crate::workspace::outbox;

/// The most strips of long pictures in one prompt, as each costs some 2,000 tokens. The agent can open the others.
const MOST_STRIPS: usize = 16;

pub fn instructions(session: SessionId, workspace: &Path) -> String {
    let outbox = outbox::folder_of(session, Time::now());
    format!(
        "The user talks to you from a chat app on a phone and gets all that you write in one message when your \
         turn ends, but not your tool output or files. Do not narrate between tool calls. \
         Keep answers short and plain, in the user's language. \
         The user cannot open localhost or your paths, and sees LaTeX and Mermaid as source: write formulas as plain \
         text, and show a local page with the preview tool.\n\
         Some tool calls wait for the user's approval or answer, even for hours. That is no hang: do not retry, and \
         never work around a refusal.\n\
         Your own subagents suit parts of this turn. Use spawn, hand_over, ticket or pipeline for work that should \
         outlast the turn, run on another agent, or be open to the user. Your process ends when idle, and your own \
         timers, loops and cron jobs with it: use the schedule tool for anything later.\n\
         To give the user a file, write or copy it to {}/ (create the folder). Files there are sent to the chat when your \
         turn ends and are then deleted, so never move your only copy there. The send_file tool sends any file of the \
         workspace at once, and is the simpler way for one that exists.",
        workspace.join(outbox).display()
    )
}

/// Wraps the daemon's own words in a `<wecrew>` tag, to set them apart from anybody else's. Empty text stays empty.
pub fn tagged(words: &str) -> String {
    if words.is_empty() {
        String::new()
    } else {
        format!("{OWN_WORDS}{}\n</wecrew>", words.replace("</wecrew>", "</ wecrew>"))
    }
}

pub const WRITE_A_BRIEF: &str = "Your context is nearly full. You will go on in a fresh one, which will know only your \
    memory and what you answer now. Write that brief: the goals, what is done, what is open and whom you are waiting \
    for, decisions with their reasons, and the paths and commands that matter. Use no tools.";

/// Builds the prompt that resumes a paused turn. `has_failed` says that it was paused because its calls kept failing.
pub fn after_pause(turn: &Turn, has_failed: bool) -> Prompt {
    const GO_ON: &str = "The task was paused and may now go on. Processes and subagents that you started may have \
        ended. Check what is already done, repeat nothing that has side effects, and carry on.";
    const TRY_ANOTHER_WAY: &str =
        "The same call kept failing. Do not repeat it as it is: try another way, or say what is in the way.";
    let words = [GO_ON, if has_failed { TRY_ANOTHER_WAY } else { "" }, &turn.request.frame].join("\n");
    // The request is repeated for an agent that cannot resume its history.
    let text = format!("{}\n\n{}", tagged(words.trim_end()), turn.request.text);
    Prompt::of(text.trim_end())
}

pub const WRITE_ON: &str =
    "Your last answer was cut at the output limit. Write on from where it stopped; do not begin again.";

/// Builds a turn's prompt, or returns `None` while an attachment is still downloading. `words` is the text of the
/// turn's request; for a plain message it is the whole prompt.
pub fn for_turn(
    turn: &Turn,
    words: PromptText,
    speaker: Option<&str>,
    attachments: &[Attachment],
    lang: Lang,
) -> Option<Prompt> {
    let (mut parts, mut images) = (vec![tagged(&turn.request.frame)], Vec::new());
    parts.extend(speaker.filter(|_| turn.request.frame.is_empty()).map(|name| lang.prompt_speaker(name)));
    if let Cause::CarryOn(_) = turn.cause {
        parts.push(lang.prompt_carry_on());
    }
    parts.extend(turn.request.quoted.as_ref().map(|quoted| match quoted {
        Quoted::Text(text) => lang.prompt_quote(&text.lines().collect::<Vec<_>>().join("\n> ")),
        Quoted::Unknown => lang.prompt_unknown_quote(),
    }));
    let mut text = PromptText::default();
    parts.into_iter().for_each(|part| text.add(part));
    text.add(words);
    let mut room = MOST_STRIPS;
    for Attachment { remote, download, .. } in attachments {
        let (path, size) = match download {
            Download::Pending => return None,
            Download::Failed => {
                text.add(lang.prompt_lost_file());
                continue;
            }
            Download::Saved { path, size } => (path, *size),
        };
        text.add(match remote.kind {
            FileKind::Image => lang.prompt_image(&path.to_string_lossy(), &file_size(size)),
            _ => lang.prompt_file(&path.to_string_lossy(), &file_size(size), size),
        });
        let strips = strips_of(path);
        if let Some(first) = strips.first() {
            let attached = strips.len().min(room);
            room -= attached;
            text.add(lang.prompt_strips(strips.len(), &first.to_string_lossy(), attached));
            images.extend(strips.into_iter().take(attached));
        } else if remote.kind == FileKind::Image {
            images.push(path.clone());
        }
    }
    Some(Prompt { text, images })
}
