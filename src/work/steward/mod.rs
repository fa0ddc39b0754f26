//! Supports a chat's steward: proposes sessions for it to dispatch work to, and limits its own tool calls.

mod rank;

use rank::{Candidate, Ranked, rank};

use crate::base::config::Config;
use crate::base::model::{Cause, Session, TaskKind, Time, Turn};
use crate::store::{Result, Store};

const MOST_WEIGHED: u32 = 30;
const RECENT_TURNS: u32 = 4;
/// The most characters of any one text that are used in ranking.
const MOST_CHARS: usize = 600;

/// The other sessions of the steward's crew that suit the work, the best first.
pub fn candidates(store: &Store, config: &Config, steward: &Session, work: &str) -> Result<Vec<Ranked>> {
    let start = |text: &str| text.chars().take(MOST_CHARS).collect::<String>();
    let describe = |session: Session| {
        let context = store.context_of(session.id)?;
        let files = store.latest_changes(session.id)?.into_iter().flat_map(|(_, changes)| changes.files);
        let folder = session.workspace.as_ref().unwrap_or(&config.workspace).file_name();
        let folder = folder.filter(|_| session.workspace != steward.workspace);
        Ok(Candidate {
            talk: store.recent_talk(session.id, RECENT_TURNS)?.iter().map(|text| start(text) + "\n").collect(),
            files: start(&files.map(|file| file.path + " ").collect::<String>()),
            other_workspace: folder.map(|name| name.to_string_lossy().into_owned()),
            is_busy: store.running_turn(session.id)?.is_some() || store.queued_count(session.id)? > 0,
            fullness: context.map_or(0.0, |(tokens, _)| tokens as f32 / config.team.max_context_tokens as f32),
            silent_for: context.map(|(_, at)| Time::now().since(at)),
            name: session.name,
            role: session.description,
        })
    };
    let others = store.sessions_of(steward.crew, MOST_WEIGHED)?.into_iter().map(|row| row.session);
    let others = others.filter(|session| session.id != steward.id).map(describe).collect::<Result<Vec<_>>>()?;
    Ok(if others.is_empty() { Vec::new() } else { rank(&start(work), &others) })
}

/// Returns how many tool calls the turn may make, if it is limited. A steward's turn is, and a memory merge gets none.
pub fn allowance(store: &Store, turn: &Turn) -> Result<Option<u32>> {
    if let Some(task) = turn.thread.task
        && matches!(store.task(task)?.kind, TaskKind::Merge { .. })
    {
        return Ok(Some(0));
    }
    let policy = store.policy(turn.reply_to)?;
    Ok((policy.steward == Some(turn.session) && turn.cause != Cause::Terminal).then_some(policy.calls))
}

/// Counts a call, and says why it must not run, if it must not. `does_work`: it would edit files or start a subagent.
pub fn brake(store: &Store, turn: &Turn, does_work: impl FnOnce() -> Result<bool>) -> Result<Option<String>> {
    let Some(most) = allowance(store, turn)? else { return Ok(None) };
    let why = if does_work()? {
        "A steward may not edit files or start subagents.".to_owned()
    } else if store.count_tool_call(turn.id)? > most {
        format!("This turn's {most} tool calls are used up.")
    } else {
        return Ok(None);
    };
    Ok(Some(format!("{why} Answer with what you have, or pass the work on with dispatch.")))
}
