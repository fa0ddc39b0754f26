//! Models `find`: which names it may come upon, and what it then does with them.

use super::Effect;
use crate::policy::approval::args::among;
use crate::policy::approval::expand::NAME;
use crate::policy::approval::paths::Access;
use crate::policy::approval::walk::Walk;

const RUNS: &str = "-exec -execdir -ok -okdir";
const OTHER_ACTIONS: &str = "-delete -print -print0 -printf -ls -fprint -fprint0 -fprintf -fls";
/// The most parentheses that are followed. An expression with more may act on any name.
const MOST_GROUPS: usize = 16;

impl Walk<'_> {
    pub(super) fn find(&mut self, words: &[String]) -> Effect {
        let follows_links = words.iter().any(|word| among(word, "-L -follow"));
        let words = &words[words.iter().take_while(|word| among(word, "-H -L -P -E")).count()..];
        let (roots, mut tests) =
            words.split_at(words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).count());
        let roots = if roots.is_empty() { &[".".to_owned()] } else { roots };
        roots.iter().for_each(|root| self.touch(root, Access::List));
        let acts = tests.iter().any(|word| is_action(word));
        let is_plain = !follows_links && tests.iter().filter(|word| *word == "(").count() <= MOST_GROUPS;
        let names = is_plain.then(|| names(&mut &*tests, acts, 0)).flatten().filter(|names| !names.is_empty());
        let names = names.unwrap_or(vec![NAME.into()]);
        if self.spend(roots.len() * (names.concat().len() + 50 * names.len() + tests.len())).is_none() {
            return Effect::Looks(String::new());
        }
        let searches = roots.iter().flat_map(|root| names.iter().map(|name| (root.clone(), name.clone())));
        let searches: Vec<_> = searches.collect();
        let found: Vec<String> = searches.iter().map(|(root, name)| format!("{root}/{name}")).collect();
        let found: Vec<&str> = found.iter().map(String::as_str).collect();
        self.searches.extend(searches);
        let mut output = found.join("\n") + "\n";
        while let Some(test) = tests.split_off_first() {
            match test.as_str() {
                "-delete" => found.iter().for_each(|file| self.edit(file, Access::Delete)),
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                    self.edit(tests.first().map_or("", String::as_str), Access::Capture)
                }
                run if among(run, RUNS) => {
                    let command = take_command(&mut tests);
                    output += &self.in_subshell(|walk| {
                        // It runs in the folder of each file.
                        walk.shell.is_doubtful |= run.ends_with("dir");
                        walk.run_for_each(&found, command, "{}")
                    });
                }
                _ => {}
            }
        }
        Effect::Looks(output)
    }
}

/// Returns patterns of which every file that the expression acts on matches one, or `None` if it may act on any name.
/// It reads up to the closing parenthesis. `acts` says that the whole expression has an action of its own.
fn names(tests: &mut &[String], acts: bool, depth: usize) -> Option<Vec<String>> {
    let (mut all, mut is_open) = (Vec::new(), false);
    let (mut named, mut has_acted, mut is_negated) = (None, false, false);
    loop {
        let test = tests.split_off_first().map_or(")", String::as_str);
        let narrowed = match test {
            "-o" | "-or" | "," | ")" => {
                // An alternative without an action, as in `-path x -prune -o …`, only leaves files out.
                if has_acted || !acts || depth > 0 {
                    is_open |= named.is_none();
                    all.extend(named.unwrap_or_default());
                }
                if test == ")" {
                    break;
                }
                (named, has_acted) = (None, false);
                None
            }
            "(" => {
                let before = *tests;
                let inner = names(tests, acts, depth + 1);
                let acts_inside = before[..before.len() - tests.len()].iter().any(|word| is_action(word));
                named = named.or(inner.filter(|_| !has_acted && !is_negated));
                has_acted |= acts_inside;
                None
            }
            "-name" | "-iname" => tests.split_off_first().map(|name| vec![name.clone()]),
            _ if is_action(test) => {
                has_acted = true;
                if among(test, RUNS) {
                    take_command(tests);
                }
                None
            }
            _ => None,
        };
        named = named.or(narrowed.filter(|_| !has_acted && !is_negated));
        is_negated = among(test, "! -not");
    }
    (!is_open).then_some(all)
}

fn is_action(word: &str) -> bool {
    among(word, RUNS) || among(word, OTHER_ACTIONS)
}

fn take_command<'a>(tests: &mut &'a [String]) -> &'a [String] {
    let command;
    (command, *tests) = tests.split_at(tests.iter().take_while(|word| !among(word, "; +")).count());
    command
}
