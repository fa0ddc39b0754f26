//! Finds what has happened in a project's git history since some work began, which putting files back does not undo.

use super::repository::Repository;
use crate::base::model::Time;
use crate::base::text::{Lang, excerpt, inline_code};

const SHORT_ID: usize = 10;

/// Returns a line for the commits and one for the pushes, each with the command that would take them back. `head` is
/// the commit that was checked out at the time `since`. It blocks.
pub fn aftermath(repository: &Repository, head: Option<&str>, since: Time, lang: Lang) -> Vec<String> {
    let Some(now) = repository.head() else { return Vec::new() };
    let short = |id: &str| id.chars().take(SHORT_ID).collect::<String>();
    let (pushed, code) = (pushed_since(repository, since), |command: String| format!("`{command}`"));
    let mut lines = Vec::new();
    match head {
        Some(head) if head == now => {}
        Some(head) if !repository.is_ancestor(head, &now) => {
            lines.push(lang.head_has_moved(&short(head), &code(format!("git reset {}", short(head)))));
        }
        _ => {
            let range = head.map_or(short(&now), |head| format!("{}..{}", short(head), short(&now)));
            let subjects = repository.text(["log", "--format=%s", &range, "--"]).unwrap_or_default();
            let (count, newest) =
                (subjects.lines().count(), inline_code(&excerpt(subjects.lines().next().unwrap_or_default())));
            let reset = head.map_or("git update-ref -d HEAD".to_owned(), |head| format!("git reset {}", short(head)));
            return vec![match pushed.first() {
                Some(branch) => {
                    let revert = code(format!("git revert --no-edit {range} && git push"));
                    lang.pushed_commits_stay(count, &newest, &inline_code(branch), &revert)
                }
                None => lang.commits_stay(count, &newest, &code(reset)),
            }];
        }
    }
    for branch in pushed {
        let (remote, name) = branch.split_once('/').unwrap_or((&branch, ""));
        let command = match repository.commit_of(&format!("refs/remotes/{branch}@{{1}}")) {
            Some(before) => {
                vec!["--force-with-lease".to_owned(), remote.to_owned(), format!("{}:{name}", short(&before))]
            }
            None => vec!["--delete".to_owned(), remote.to_owned(), name.to_owned()],
        };
        let command = shlex::try_join(command.iter().map(String::as_str)).unwrap_or_default();
        lines.push(lang.push_stays(&inline_code(&branch), &code(format!("git push {command}"))));
    }
    lines
}

/// Lists the remote branches that have been pushed to since then, as their reflogs tell.
fn pushed_since(repository: &Repository, since: Time) -> Vec<String> {
    let log =
        ["log", "--walk-reflogs", "--remotes", "--grep-reflog=update by push", "--date=unix", "--format=%gd", "-20"];
    let mut branches = Vec::new();
    // `origin/main@{SECONDS}`
    for (branch, seconds) in repository.text(log).unwrap_or_default().lines().filter_map(|line| line.rsplit_once("@{"))
    {
        let is_recent = seconds.trim_end_matches('}').parse().is_ok_and(|seconds: i64| seconds >= since.0 / 1000);
        if is_recent && !branch.ends_with("/HEAD") && !branches.iter().any(|known| known == branch) {
            branches.push(branch.to_owned());
        }
    }
    branches
}
