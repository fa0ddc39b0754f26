//! Finds what some work did to a project's git history, which putting files back does not undo.

use super::repository::Repository;
use crate::base::model::{ChangeSet, Head, Time};
use crate::base::text::{Lang, excerpt, inline_code, shell_word};

/// Returns a line for what has happened to the commits and one for each push, with the command that would take the
/// work's own part back. `first` and `last` are the work's first and last change set. It blocks.
pub fn aftermath(repository: &Repository, first: &ChangeSet, last: &ChangeSet, lang: Lang) -> Vec<String> {
    let (Some(after), Some(now)) = (&last.heads.after, repository.head()) else { return Vec::new() };
    let (before, pushes) = (first.heads.before.as_ref(), pushes_since(repository, first.began_at));
    let is_latest = now.commit == after.commit;
    let of_commits = match before {
        Some(before) if before.branch != after.branch => {
            let command = before.branch.as_ref().map_or(format!("--detach {:.10}", before.commit), shell_word);
            (now.branch != before.branch).then(|| lang.branch_stays(&format!("`git switch {command}`")))
        }
        Some(before) if before.commit == now.commit => None,
        Some(before) if before.commit == after.commit => Some(lang.committed_since()),
        Some(before) if !repository.is_ancestor(&before.commit, &after.commit) => {
            is_latest.then(|| lang.history_stays_rewritten(&format!("`git reset {:.10}`", before.commit)))
        }
        _ if !repository.is_ancestor(&after.commit, &now.commit) => None,
        _ => {
            return vec![own_commits(
                repository,
                before,
                after,
                is_latest,
                pushes.first().map(|(branch, _)| &**branch),
                lang,
            )];
        }
    };
    let own = pushes.iter().filter(|(_, at)| *at <= last.ended_at);
    of_commits.into_iter().chain(own.map(|(branch, _)| push(repository, branch, lang))).collect()
}

/// Words the commits that the work made. They can be dropped only while nothing is on top of them and none is pushed.
fn own_commits(
    repository: &Repository,
    before: Option<&Head>,
    after: &Head,
    is_latest: bool,
    pushed: Option<&str>,
    lang: Lang,
) -> String {
    let before = before.map(|before| format!("{:.10}", before.commit));
    let range =
        format!("{}{:.10}", before.as_ref().map(|before| format!("{before}..")).unwrap_or_default(), after.commit);
    let subjects = repository.text(["log", "--format=%s", &range, "--"]).unwrap_or_default();
    let newest = inline_code(&excerpt(subjects.lines().next().unwrap_or_default()));
    let remedy = match (pushed, before) {
        (Some(branch), _) => {
            lang.revert_pushed(&inline_code(branch), &format!("`git revert --no-edit {range} && git push`"))
        }
        (None, _) if !is_latest => lang.revert_commits(&format!("`git revert --no-edit {range}`")),
        (None, Some(before)) => lang.drop_commits(&format!("`git reset {before}`")),
        (None, None) => lang.drop_commits("`git update-ref -d HEAD`"),
    };
    lang.commits_stay(subjects.lines().count(), &newest, &remedy)
}

fn push(repository: &Repository, branch: &str, lang: Lang) -> String {
    let (remote, name) = branch.split_once('/').unwrap_or((branch, ""));
    let arguments = match repository.commit_of(&format!("refs/remotes/{branch}@{{1}}")) {
        Some(before) => format!("--force-with-lease {} {before:.10}:{}", shell_word(remote), shell_word(name)),
        None => format!("--delete {} {}", shell_word(remote), shell_word(name)),
    };
    lang.push_stays(&inline_code(branch), &format!("`git push {arguments}`"))
}

/// Lists the remote branches that have been pushed to since then, each with the time of its last push in its reflog.
fn pushes_since(repository: &Repository, since: Time) -> Vec<(String, Time)> {
    let log =
        ["log", "--walk-reflogs", "--remotes", "--grep-reflog=update by push", "--date=unix", "--format=%gd", "-20"];
    let mut pushes = Vec::<(String, Time)>::new();
    // `origin/main@{SECONDS}`
    for (branch, seconds) in repository.text(log).unwrap_or_default().lines().filter_map(|line| line.rsplit_once("@{"))
    {
        let seconds = seconds.trim_end_matches('}').parse::<i64>().unwrap_or_default();
        if seconds >= since.0 / 1000 && !branch.ends_with("/HEAD") && pushes.iter().all(|(known, _)| known != branch) {
            pushes.push((branch.to_owned(), time_of_push(repository, branch, seconds)));
        }
    }
    pushes.retain(|(_, at)| *at >= since);
    pushes
}

/// Returns when a push was logged. The entry has whole seconds, which cannot tell a turn's push from one just before or
/// after the turn, so the time of the reflog's file is taken if it agrees with them.
fn time_of_push(repository: &Repository, branch: &str, seconds: i64) -> Time {
    let log = repository.path_of(&format!("logs/refs/remotes/{branch}")).ok();
    let written = log.and_then(|log| log.metadata().ok()?.modified().ok()).map(Time::from);
    written
        .filter(|written| (seconds - 1..=seconds + 1).contains(&(written.0 / 1000)))
        .unwrap_or(Time::of_file(seconds, 0))
}
