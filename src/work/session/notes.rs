//! Writes the notes that are added to a prompt: who the session is, its memories, and what has changed in its crew.
//! Each thing is told to a conversation once, and again only when it changes.

use super::SessionParts;
use crate::base::model::{Cause, Conversation, DEFAULT_SESSION, Memory, Session, SessionKind, TaskState, Turn};
use crate::base::paths::tidy_path;
use crate::base::redact::redact_known;
use crate::base::text::excerpt;
use crate::store::{CrewChange, Result};
use crate::work::memory::{MOST_CHARS, Memories};
use crate::work::steward;

const MOST_CHANGES: u32 = 12;
const MOST_PROPOSED: usize = 3;

const STEWARD: &str = "You are this chat's steward. Answer small things yourself. Pass on everything else with one \
    dispatch call, with the whole request as its task, then say in a line who has it and end your turn: the result goes \
    straight to the chat. You cannot edit files.";

/// Returns the notes for a turn's prompt and marks them as told. Call it in the transaction that starts the turn.
pub fn take(parts: &SessionParts, turn: &Turn) -> Result<String> {
    let store = &parts.store;
    let (session, conversation) = (store.session(turn.session)?, store.conversation(turn.conversation)?);
    let is_steward = store.policy(turn.reply_to)?.steward == Some(session.id);
    let told = store.told(conversation.id)?;
    let mut notes = Vec::new();
    for (topic, text) in topics(parts, turn, &session, &conversation, is_steward)? {
        let text = redact_known(&text);
        let before = told.iter().find(|(known, _)| *known == topic).map_or("", |(_, text)| text);
        notes.push(match text.strip_prefix(before) {
            Some("") => continue,
            Some(_) if before.is_empty() => format!("{topic}:\n{text}"),
            Some(more) if more.starts_with('\n') => format!("{topic}, added since:{more}"),
            _ if text.is_empty() => format!("{topic}: no longer applies."),
            _ => format!("{topic}, changed, now reads:\n{text}"),
        });
        store.set_told(conversation.id, &topic, &text)?;
    }
    notes.extend(store.brief_for(conversation.id)?.map(|brief| format!("Your brief from your last context:\n{brief}")));
    notes.extend(store.take_file_notes(turn)?.iter().map(|note| note.trim_end().to_owned()));
    if is_at_home(parts, turn, &session)? && session.kind != SessionKind::Errand {
        let changes = store.crew_changes(&session, conversation.id, MOST_CHANGES)?;
        if let Some(newest) = changes.first() {
            store.set_heard(conversation.id, newest.revision)?;
            notes.push(format!(
                "Sessions of your crew that are new or have changed:\n{}",
                changes.iter().map(crew_line).collect::<Vec<_>>().join("\n")
            ));
        }
    }
    if is_steward && turn.cause == Cause::Message {
        notes.push(proposal(parts, turn, &session)?);
    }
    Ok(redact_known(&notes.join("\n\n")))
}

fn is_at_home(parts: &SessionParts, turn: &Turn, session: &Session) -> Result<bool> {
    Ok(parts.store.chat(turn.reply_to)?.crew == session.crew)
}

fn topics(
    parts: &SessionParts,
    turn: &Turn,
    session: &Session,
    conversation: &Conversation,
    is_steward: bool,
) -> Result<Vec<(String, String)>> {
    if steward::allowance(&parts.store, turn)? == Some(0) && !is_steward {
        return Ok(Vec::new());
    }
    let identity = match (session.name.as_str(), session.description.as_str()) {
        _ if session.kind == SessionKind::Errand => String::new(),
        (DEFAULT_SESSION, "") => String::new(),
        (name, "") => format!(".{name}"),
        (name, role) => format!(".{name}: {role}"),
    };
    let duty = if is_steward { STEWARD } else { "" };
    let mut topics = vec![("Your name".to_owned(), identity), ("Your duty".to_owned(), duty.to_owned())];
    let (old_homes, home) = (parts.store.old_homes_of(conversation.id)?, parts.home.root());
    let moves =
        old_homes.iter().filter(|old| *old != home).map(|old| format!("{} is now {}", old.display(), home.display()));
    topics.push(("Folders that have moved, with the files in them".to_owned(), moves.collect::<Vec<_>>().join("\n")));
    let mut memories = vec![
        ("Your own memory".to_owned(), Memory::Session(session.id)),
        (
            "This workspace's memory".to_owned(),
            Memory::Workspace(session.crew, parts.store.project_folder(&conversation.workspace)?),
        ),
    ];
    if is_at_home(parts, turn, session)? {
        let chat = parts.store.lasting_chat(turn.reply_to)?;
        memories.push((format!("The memory of chat {chat}"), Memory::Chat(chat)));
    }
    let files = Memories(parts.home.clone());
    for (topic, memory) in memories {
        match files.read(&memory) {
            Ok(text) => topics.push((topic, newest_part(text))),
            Err(error) => tracing::warn!("cannot read {}: {error}", files.path(&memory).display()),
        }
    }
    Ok(topics)
}

/// Keeps the end of a long memory. The cut moves in steps, so that an addition does not have all of it told again.
fn newest_part(text: String) -> String {
    match text.chars().count().saturating_sub(MOST_CHARS).next_multiple_of(MOST_CHARS / 4) {
        0 => text,
        left_out => format!("(The beginning is left out.) …{}", text.chars().skip(left_out).collect::<String>()),
    }
}

fn crew_line(CrewChange { session, other_name, is_removed, .. }: &CrewChange) -> String {
    if *is_removed {
        return format!("- .{} is gone", session.name);
    }
    let mut facts = vec![format!("- .{}", session.name)];
    facts.extend(other_name.as_ref().map(|name| format!("(or {name})")));
    facts.extend(session.workspace.as_ref().map(|folder| format!("in {}", tidy_path(folder))));
    facts.extend((!session.description.is_empty()).then(|| format!("— {}", session.description)));
    facts.join(" ")
}

fn proposal(parts: &SessionParts, turn: &Turn, steward: &Session) -> Result<String> {
    let store = &parts.store;
    let ranked = steward::candidates(store, &parts.config.get(), steward, &turn.request.text)?;
    let named = ranked.iter().take(MOST_PROPOSED).map(|one| format!(".{} ({})", one.name, one.reasons.join(", ")));
    let mut lines = vec![match named.collect::<Vec<_>>().join(", then ") {
        none if none.is_empty() => "If you dispatch this, proposed: a new session. Give it a short name.".to_owned(),
        named => format!("If you dispatch this, proposed: {named}."),
    }];
    let delivered = store.tasks_in_review()?.into_iter().rev().filter(|task| task.chat == turn.reply_to);
    lines.extend(delivered.take(MOST_PROPOSED).map(|task| {
        let wanted = if task.state == TaskState::Blocked { "an answer (pass it on as rework)" } else { "a yes or no" };
        format!("Work {} awaits {wanted}: {} → {}", task.id, excerpt(&task.objective), excerpt(&task.report))
    }));
    Ok(lines.join("\n"))
}
