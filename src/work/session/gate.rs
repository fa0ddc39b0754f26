//! Checks a tool call against the approval policy, in the context of its turn.

use std::path::{Path, PathBuf};

use super::{SessionParts, isolation};
use crate::base::model::{CrewId, Gap, Mode, OWNER_CREW, Role, Rule, RunsAs, Time, ToolUse, Turn};
use crate::base::paths::user_home;
use crate::policy::approval::{self, CallContext, Verdict};
use crate::store::Result;
use crate::work::steward;
use crate::workspace::changes::Watch;
use crate::workspace::checkpoint::Cover;

/// Returns why `isolation` or the steward's brake refuses the call, if one does. This comes before any mode, rule or window.
pub fn brake(parts: &SessionParts, turn: &Turn, call: &ToolUse) -> Result<Option<String>> {
    if call.effects.is_empty() {
        return Ok(None);
    }
    let does_work = || with_call_context(parts, turn, |context| approval::does_work(call, context));
    isolation::brake(parts, turn, call, does_work)?
        .map_or_else(|| steward::brake(&parts.store, turn, does_work), |why| Ok(Some(why)))
}

/// Judges a call. Without a `watch`, no checkpoint covers it.
pub fn judge(parts: &SessionParts, turn: &Turn, call: &ToolUse, watch: Option<&Watch>) -> Result<Verdict> {
    let workspace = parts.store.conversation(turn.conversation)?.workspace;
    let cover = watch.map_or_else(|| Cover::new(&workspace, None, |_, _| false), Watch::cover);
    let _coverage = |path: &Path| cover.of(path);
    with_call_context(parts, turn, |context| approval::judge(call, context))
}

fn with_call_context<T>(parts: &SessionParts, turn: &Turn, weigh: impl FnOnce(&CallContext) -> T) -> Result<T> {
    let SessionParts { store, config, home, .. } = parts;
    let (crew, conversation) = (store.session(turn.session)?.crew, store.conversation(turn.conversation)?);
    let mode = match turn.person.role {
        Role::Owner if crew == OWNER_CREW => config.get().approval.mode,
        // In a group even the owner's turns follow on what others have said.
        Role::Owner | Role::Member => config.get().approval.mode.max(Mode::Danger),
        // A guest's everyday work is no business of the owner's, but a dangerous call always is.
        Role::Guest => Mode::Danger,
    };
    // What the owner has forbidden is forbidden to everyone.
    let applies = |of: CrewId, rule: &Rule| of == crew || (of == OWNER_CREW && matches!(rule, Rule::Deny(_)));
    let rules = store.rules()?.into_iter().filter(|(_, of, rule)| applies(*of, rule)).map(|(.., rule)| rule);
    let is_confined = store.runs_as(crew, turn.person.id)? == RunsAs::Crew;
    let sees_files = !is_confined || store.tolerated_gaps(crew)?.contains(&Gap::Files);
    let (user_home, mut scratch) = match is_confined {
        true => (home.guest_home(crew), vec![home.guest_home(crew), home.guest_scratch(crew)]),
        false => (user_home(), vec![std::env::temp_dir()]),
    };
    // An isolated agent has a private /tmp and /var/tmp. Where its files are not isolated, they are the owner's.
    if !(is_confined && sees_files) {
        scratch.extend(["/tmp", "/var/tmp"].map(PathBuf::from));
    }
    let context = CallContext {
        mode,
        workspace: &resolve(&conversation.workspace),
        user_home: &resolve(&user_home),
        wecrew_home: &resolve(home.root()),
        readable: &[home.attachments(crew), home.conversation_folder(&conversation), home.worktrees(crew)]
            .map(|path| resolve(&path)),
        scratch: &scratch.iter().map(|path| resolve(path)).collect::<Vec<_>>(),
        guards_reads: crew != OWNER_CREW && sees_files && turn.person.role != Role::Guest,
        rules: &rules.collect::<Vec<_>>(),
        window: store.has_window(turn.session, Time::now())?,
        resolve: &resolve,
    };
    Ok(weigh(&context))
}

/// Resolves the symbolic links in a path. A dangling link is followed too, since writing to it creates its target.
pub fn resolve(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Some(known) = path.ancestors().find(|part| part.symlink_metadata().is_ok()) else { break };
        let rest = path.strip_prefix(known).unwrap_or(Path::new(""));
        match (known.canonicalize(), known.read_link()) {
            (Ok(real), _) => return real.join(rest).components().collect(),
            (_, Ok(target)) => path = known.with_file_name("").join(target).join(rest).components().collect(),
            _ => break,
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_are_followed_whether_or_not_their_target_exists() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("real")).unwrap();
        for (link, target) in [("near", "real"), ("dangling", "near/new.txt"), ("loop", "loop")] {
            symlink(target, root.join(link)).unwrap();
        }
        assert_eq!(resolve(&root.join("near/a/b")), root.join("real/a/b"));
        assert_eq!(resolve(&root.join("dangling")), root.join("real/new.txt"));
        assert_eq!(resolve(&root.join("loop")), root.join("loop"));
    }
}
