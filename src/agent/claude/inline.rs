//! Finds the shell commands within a skill of Claude Code's, which it runs while it loads the skill. No hook sees those.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::history;

const LARGEST_SKILL: u64 = 1 << 20;

/// An inline command is `` !`COMMAND` ``, or a block that opens with ```` ```! ````.
static INLINE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)```!\s*\n?(.*?)\n?```|!`([^`]+)`").expect("the pattern is valid"));

/// Returns the inline commands of a skill or custom command, with its arguments filled in. Returns `None` if its file is
/// in none of the user's or the project's folders, as a plugin's is not.
pub fn commands_of(name: &str, arguments: &str, folder: &Path) -> Option<Vec<String>> {
    let name = name.trim_start_matches('/');
    if name.contains(['/', '\\']) || name.contains("..") {
        return None;
    }
    let homes = folder.ancestors().map(|folder| folder.join(".claude")).chain(history::homes());
    let files = homes.flat_map(|home: PathBuf| {
        [home.join("skills").join(name).join("SKILL.md"), home.join("commands").join(name.replace(':', "/") + ".md")]
    });
    let files = files.filter(|file| file.metadata().is_ok_and(|about| about.is_file() && about.len() <= LARGEST_SKILL));
    // Which of several files of one name wins is for Claude Code to say, so all of them count.
    let texts: Vec<_> = files.filter_map(|file| std::fs::read(file).ok()).collect();
    let mut commands: Vec<_> =
        texts.iter().flat_map(|text| within(&String::from_utf8_lossy(text), arguments)).collect();
    commands.dedup();
    (!texts.is_empty()).then_some(commands)
}

fn within(skill: &str, arguments: &str) -> Vec<String> {
    let mut text = skill.to_owned();
    for (at, word) in shlex::split(arguments).unwrap_or_default().iter().enumerate().take(10) {
        text = text.replace(&format!("$ARGUMENTS[{at}]"), word).replace(&format!("${at}"), word);
    }
    let text = text.replace("$ARGUMENTS", arguments);
    let found = INLINE.captures_iter(&text).filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().trim()));
    found.map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_are_found_with_their_arguments() {
        let skill = "Status: !`git status`, not `ls`.\n```!\nrm -r $0\necho $ARGUMENTS\n```\n```sh\nmake\n```";
        assert_eq!(within(skill, "old new"), ["git status", "rm -r old\necho old new"]);
    }
}
