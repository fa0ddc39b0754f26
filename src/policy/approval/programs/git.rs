//! Models what each of git's subcommands does.

use super::{Call, Effect};
use crate::base::model::{Concern, Recovery};
use crate::policy::approval::args::{Args, among};
use crate::policy::approval::expand::{NAME, UNKNOWN};
use crate::policy::approval::paths::Access;
use crate::policy::approval::places::WILDCARDS;
use crate::policy::approval::walk::Walk;

/// Subcommands that print only names, hashes and counts.
const LISTING: &str = "status rev-parse rev-list ls-files ls-tree ls-remote describe merge-base name-rev show-ref \
    for-each-ref check-ignore check-attr count-objects shortlog cherry version help var fsck";
/// Subcommands that may print a file's contents.
const SHOWING: &str =
    "diff log show blame annotate grep cat-file diff-tree diff-index range-diff whatchanged show-branch";

impl Walk<'_> {
    pub(super) fn git(&mut self, call: &Call) -> Option<Effect> {
        let (options, rest) = Args::leading(call.args, "C c git-dir work-tree namespace");
        let (verb, words) = rest.split_first().filter(|_| call.name == "git")?;
        Some(self.in_subshell(|walk| {
            options.values("C work-tree").into_iter().for_each(|folder| walk.enter(folder));
            walk.git_verb(verb, words)
        }))
    }

    fn git_verb(&mut self, verb: &str, words: &[String]) -> Effect {
        let args = Args::parse(words, valued_options(verb));
        if args.has("help") || among(verb, "clean push rm add") && args.has("n dry-run") || only_lists(verb, &args) {
            let is_top = args.has("show-toplevel");
            let in_workspace = self.locate(".").is_some_and(|here| here.starts_with(&self.places.workspace));
            return Effect::Looks(match (is_top, in_workspace) {
                // The top may lie above the workspace. The slash keeps this from passing for the current folder.
                (true, true) => format!("{}/", self.places.workspace.display()),
                (true, false) => self.shell.cwd.to_string(),
                (false, _) => NAME.into(),
            });
        }
        if among(verb, SHOWING) {
            args.values("output").into_iter().for_each(|file| self.edit(file, Access::Capture));
            let only_names =
                args.has("name-only name-status stat files-with-matches") || verb == "grep" && args.has("l");
            if only_names || verb == "log" && !args.has("p patch") {
                return Effect::Looks(NAME.into());
            }
            let pattern = usize::from(verb == "grep" && !args.has("e"));
            let files =
                args.operands.iter().skip(pattern).filter(|path| !path.starts_with([':']) || path.starts_with(":."));
            files.for_each(|file| self.mention(file));
            return Effect::Looks(UNKNOWN.into());
        }
        if let Some(concern) = danger(verb, &args, words) {
            self.raise(concern);
        }
        match (verb, args.operand(0)) {
            ("add" | "stage", _) => {
                args.operands.iter().filter(|path| !path.starts_with(':')).for_each(|file| self.mention(file));
                if args.has("f force") {
                    let is_all = args.has("A all") && args.operands.is_empty() || args.operands.contains(&":/");
                    let all = is_all.then(|| self.places.workspace.to_string_lossy().into_owned());
                    args.operands.iter().copied().chain(all.as_deref()).for_each(|it| self.weigh_forced_adding(it));
                }
            }
            ("clean", _) => self.raise_deletion(match (args.has("X"), args.has("x")) {
                (true, _) => Recovery::None,
                (_, true) => Recovery::Part,
                _ => Recovery::Unknown,
            }),
            ("rm", _) if !args.has("cached") => {
                // Git's own wildcards reach into folders.
                let is_plain = |path: &&str| !path.contains(WILDCARDS) && !path.starts_with(':');
                match !args.operands.is_empty() && args.operands.iter().all(is_plain) {
                    true => args.operands.iter().for_each(|path| self.touch(path, Access::Delete)),
                    false => self.raise_deletion(Recovery::Unknown),
                }
            }
            ("mv", _) => self.copy("mv", &args),
            ("worktree", "remove") => self.raise_deletion(Recovery::None),
            ("rebase", _) => {
                args.values("x exec").into_iter().for_each(|text| drop(self.in_doubt(|walk| walk.script(text, ""))))
            }
            ("submodule", "foreach") => {
                drop(self.in_doubt(|walk| walk.script(&Args::leading(&words[1..], "").1.join(" "), "")))
            }
            ("bisect", "run") => drop(self.call(&words[1..], "")),
            _ => {}
        }
        match (verb, &args.operands[..]) {
            ("config", _) if args.has("global") => {
                self.touch(&format!("{}/.gitconfig", self.variable("HOME").concat()), Access::Write)
            }
            ("config", _) if args.has("system") => self.touch("/etc/gitconfig", Access::Write),
            ("clone", [_, folder, ..]) | ("init", [folder, ..]) | ("worktree", ["add", folder, ..]) => {
                self.touch(folder, Access::Fill)
            }
            ("fetch" | "push", _) => {}
            _ => self.touch(".", Access::Fill),
        }
        Effect::Changes(UNKNOWN.into())
    }
}

fn valued_options(verb: &str) -> &'static str {
    match verb {
        "commit" | "merge" | "stash" | "tag" | "notes" => "m F message file",
        "checkout" | "switch" | "worktree" | "init" => "b B c C orphan initial-branch",
        "clone" => "b o c j branch origin depth filter",
        "rebase" => "x exec",
        "clean" => "e exclude",
        "restore" => "s source",
        "push" => "o push-option",
        "config" => "f file",
        _ if among(verb, SHOWING) => "S G e A B grep author output",
        _ => "",
    }
}

fn only_lists(verb: &str, args: &Args) -> bool {
    match verb {
        "branch" | "tag" => {
            args.has("l list contains merged no-merged points-at") && !args.has("d D delete")
                || args.operands.is_empty() && !args.has("u set-upstream-to unset-upstream d D delete")
        }
        "config" => {
            args.has("l list get get-all get-regexp")
                || among(args.operand(0), "get list")
                || args.operands.len() == 1 && !args.has("unset unset-all remove-section")
        }
        "remote" | "reflog" | "submodule" => args.operands.is_empty() || among(args.operand(0), "show get-url status"),
        "stash" | "worktree" => among(args.operand(0), "list show"),
        "symbolic-ref" => args.operands.len() == 1 && !args.has("d delete"),
        _ => among(verb, LISTING),
    }
}

fn danger(verb: &str, args: &Args, words: &[String]) -> Option<Concern> {
    let discards = match verb {
        _ if verb.starts_with("credential") => return Some(Concern::Credentials(format!("git {verb}"))),
        "push" => {
            args.has("f d force force-with-lease delete mirror prune")
                || args.operands.iter().any(|refspec| refspec.starts_with(['+', ':']))
        }
        "reset" => args.has("hard merge"),
        "checkout" => {
            let names_files = words.iter().any(|word| word == "--")
                || args.operands.len() > 1
                || args.operands.iter().any(|word| looks_like_a_path(word));
            args.has("f force") || names_files && !args.has("b B ours theirs")
        }
        "restore" => !args.has("S staged ours theirs") || args.has("W worktree"),
        "switch" => args.has("f force discard-changes"),
        // Without force, git deletes only a branch that is merged.
        "branch" => args.has("D f force"),
        "tag" | "update-ref" => args.has("d delete"),
        // With `--all` it takes the ignored files away too.
        "stash" => among(args.operand(0), "drop clear") || args.has("a all"),
        "reflog" => among(args.operand(0), "expire delete"),
        "gc" => args.has("prune"),
        "submodule" => args.operand(0) == "deinit" && args.has("f force"),
        _ => among(verb, "filter-branch filter-repo prune"),
    };
    discards.then_some(Concern::DiscardsHistory)
}

/// Whether a word looks like a path rather than like a branch, such as `release/1.x`.
fn looks_like_a_path(word: &str) -> bool {
    let is_extension =
        |ending: &str| ending != "x" && ending.len() <= 4 && ending.chars().all(|c| c.is_ascii_alphabetic());
    word.starts_with('.')
        || word.ends_with(['/', '*'])
        || word.rsplit_once('.').is_some_and(|(_, ending)| is_extension(ending))
}
