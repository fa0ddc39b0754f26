//! Checks a tool call against the approval policy, in the context of its turn.

use std::path::{Path, PathBuf};

use super::{SessionParts, isolation};
use crate::base::model::{Conversation, Gap, Mode, OWNER_CREW, Person, Role, RunsAs, Time, ToolUse, Turn};
use crate::base::paths::user_home;
use crate::policy::approval::{self, CallContext, Disk, RealDisk, Verdict};
use crate::store::Result;
use crate::work::steward;
use crate::workspace::changes::Watch;
use crate::workspace::checkpoint::Cover;

/// Returns why `isolation` or the steward's brake refuses the call, if one does. This comes before any mode, rule or window.
pub fn brake(parts: &SessionParts, turn: &Turn, call: &ToolUse) -> Result<Option<String>> {
    if call.effects.is_empty() {
        return Ok(None);
    }
    let does_work = || with_call_context(parts, turn, None, |context| approval::does_work(call, context));
    isolation::brake(parts, turn, call, does_work)?
        .map_or_else(|| steward::brake(&parts.store, turn, does_work), |why| Ok(Some(why)))
}

/// Judges a call. Without a `watch`, no checkpoint covers it.
pub fn judge(parts: &SessionParts, turn: &Turn, call: &ToolUse, watch: Option<&Watch>) -> Result<Verdict> {
    with_call_context(parts, turn, watch, |context| approval::judge(call, context))
}

/// Returns all the files that a command writes, if that can be told.
pub fn only_files_written(parts: &SessionParts, turn: &Turn, call: &ToolUse, watch: &Watch) -> Option<Vec<PathBuf>> {
    with_call_context(parts, turn, Some(watch), |context| approval::only_files_written(call, context)).ok()?
}

fn with_call_context<T>(
    parts: &SessionParts,
    turn: &Turn,
    watch: Option<&Watch>,
    weigh: impl FnOnce(&CallContext) -> T,
) -> Result<T> {
    let conversation = parts.store.conversation(turn.conversation)?;
    let cover = watch.map_or_else(|| Cover::new(&conversation.workspace, None, |_, _| false), Watch::cover);
    in_context(parts, &conversation, turn.person, &cover, weigh)
}

/// Gives `weigh` the context of a call that is made for this person in this conversation.
pub fn in_context<T>(
    parts: &SessionParts,
    conversation: &Conversation,
    person: Person,
    cover: &Cover,
    weigh: impl FnOnce(&CallContext) -> T,
) -> Result<T> {
    let (SessionParts { store, config, home, .. }, session) = (parts, conversation.session);
    let crew = store.session(session)?.crew;
    let mode = match person.role {
        Role::Owner if crew == OWNER_CREW => config.get().approval.mode,
        // In a group even the owner's turns follow on what others have said.
        Role::Owner | Role::Member => config.get().approval.mode.max(Mode::Danger),
        // A guest's everyday work is no business of the owner's, but a dangerous call always is.
        Role::Guest => Mode::Danger,
    };
    let is_confined = store.runs_as(crew, person.id)? == RunsAs::Crew;
    let sees_files = !is_confined || store.tolerated_gaps(crew)?.contains(&Gap::Files);
    let (user_home, mut scratch) = match is_confined {
        true => (home.guest_home(crew), vec![home.guest_home(crew), home.guest_scratch(crew)]),
        false => (user_home(), vec![std::env::temp_dir()]),
    };
    // An isolated agent has a private /tmp and /var/tmp. Where its files are not isolated, they are the owner's.
    if !(is_confined && sees_files) {
        scratch.extend(["/tmp", "/var/tmp"].map(PathBuf::from));
    }
    let resolve = |path: &Path| RealDisk.resolve(path);
    let context = CallContext {
        mode,
        workspace: &resolve(&conversation.workspace),
        user_home: &resolve(&user_home),
        wecrew_home: &resolve(home.root()),
        readable: &[home.attachments(crew), home.conversation_folder(conversation), home.worktrees(crew)]
            .map(|path| resolve(&path)),
        scratch: &scratch.iter().map(|path| resolve(path)).collect::<Vec<_>>(),
        guards_reads: crew != OWNER_CREW && sees_files && person.role != Role::Guest,
        rules: &store.rules_for(crew)?,
        window: store.has_window(session, Time::now())?,
        disk: &RealDisk,
        coverage: &|path| cover.of(path),
        has_started: &|selection| parts.supervisor.has_started(session, selection),
    };
    Ok(weigh(&context))
}
