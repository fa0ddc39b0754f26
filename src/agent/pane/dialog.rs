//! Reads a dialog off a pane's screen. It does no I/O.
//!
//! Claude Code and Codex both draw a heading, a list with a pointer at one option, and a line about the keys.

use std::sync::LazyLock;

use regex::Regex;

const POINTERS: [char; 3] = ['❯', '›', '>'];
/// The signs at the edge of a list that has more options than it shows.
const SCROLL_SIGNS: [char; 2] = ['↑', '↓'];
const MOST_HEADING_LINES: usize = 14;

/// A dialog that waits for a key.
#[derive(Clone, Debug, PartialEq)]
pub struct Dialog {
    /// What it says above its options.
    pub heading: String,
    /// It has none if it only waits for Enter or Escape.
    pub options: Vec<String>,
    /// The index of the option that Enter takes.
    pub highlighted: usize,
}

/// A person's answer to a dialog.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DialogAnswer {
    Option(usize),
    Enter,
    Escape,
}

impl Dialog {
    /// Finds the dialog on a screen that does not show the agent's input.
    pub fn on(screen: &[String]) -> Option<Dialog> {
        let lines: Vec<_> = screen.iter().map(|line| unframed(line)).collect();
        let keys = lines.iter().rposition(|line| names_keys(line));
        let keys = keys.filter(|at| lines[at + 1..].iter().filter(|line| !line.is_empty()).count() < 3);
        let pointed = lines.iter().rposition(|line| line.trim_start().starts_with(POINTERS));
        match (pointed.and_then(|at| Dialog::with_list(&lines, at, keys.is_some_and(|keys| keys > at))), keys) {
            (None, Some(at)) => Some(Dialog { heading: heading(&lines[..=at]), options: Vec::new(), highlighted: 0 }),
            (listed, _) => listed,
        }
    }

    fn with_list(lines: &[String], pointed: usize, has_keys: bool) -> Option<Dialog> {
        let (column, label) = label_of(&lines[pointed]);
        let is_numbered = without_number(label).is_some();
        // A long option goes on in lines that are further in, and a list of ten has its numbers aligned to the right.
        let is_in_list = |line: &&String| !line.is_empty() && label_of(line).0 + usize::from(is_numbered) >= column;
        let opens_option = |line: &String| match label_of(line) {
            (_, label) if is_numbered => without_number(label).is_some(),
            (at, label) => at == column && !label.is_empty(),
        };
        let above = pointed - lines[..pointed].iter().rev().take_while(is_in_list).count();
        let first = (above..=pointed).find(|at| opens_option(&lines[*at]))?;
        let mut options = Vec::<String>::new();
        for line in lines[first..].iter().take_while(is_in_list).filter(|line| !names_keys(line) || opens_option(line))
        {
            let label = label_of(line).1;
            match options.last_mut().filter(|_| !opens_option(line)) {
                Some(option) => *option = squeezed(&format!("{option} {label}")),
                None => options.push(squeezed(without_number(label).unwrap_or(label))),
            }
        }
        let highlighted = lines[first..pointed].iter().filter(|line| opens_option(line)).count();
        // An earlier message in the transcript has the same pointer.
        let is_list = options.len() > 1 && (is_numbered || has_keys) || is_numbered && has_keys;
        is_list.then(|| Dialog { heading: heading(&lines[..first]), options, highlighted })
    }

    /// Returns all the answers that it takes, in the order in which they are offered.
    pub fn answers(&self) -> Vec<DialogAnswer> {
        let enter = self.options.is_empty().then_some(DialogAnswer::Enter);
        (0..self.options.len()).map(DialogAnswer::Option).chain(enter).chain([DialogAnswer::Escape]).collect()
    }

    /// Whether it asks the same, wherever its pointer is.
    pub fn is_same_as(&self, other: &Dialog) -> bool {
        self.heading == other.heading && self.options == other.options
    }
}

/// Returns a line without the sides of a box around it.
fn unframed(line: &str) -> String {
    line.replace(['│', '┃', '\u{a0}'], " ").trim_end().to_owned()
}

/// Returns the column at which a line's words begin, after any pointer, and those words.
fn label_of(line: &str) -> (usize, &str) {
    let label = line.trim_start().trim_start_matches(POINTERS).trim_start_matches(SCROLL_SIGNS).trim_start();
    (line.chars().count() - label.chars().count(), label)
}

fn without_number(label: &str) -> Option<&str> {
    label.split_once(". ").filter(|(number, _)| number.parse::<u8>().is_ok()).map(|(_, rest)| rest)
}

/// Whether it is a line such as `enter to confirm · esc to cancel`. A working agent's `esc to interrupt` is not.
fn names_keys(line: &str) -> bool {
    let line = line.to_lowercase();
    let names = |part: &str| ["enter ", "esc "].iter().any(|key| part.trim_start().starts_with(key));
    (line.split('·').any(names) || line.contains("press enter")) && !line.contains("interrupt")
}

/// Returns the last lines, up to the rule that the dialog begins with.
fn heading(lines: &[String]) -> String {
    // Claude Code shows the end of a key when it asks whether to use it.
    static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"sk-[!-~]*(\.\.\.|…)[!-~]+").expect("a fixed pattern"));
    let is_rule = |line: &str| line.chars().count() > 20 && line.trim().chars().all(|c| "─━▔▁╭╮╰╯".contains(c));
    let has_words = |line: &&String| line.chars().any(char::is_alphanumeric);
    let own = lines.iter().rev().skip_while(|line| !has_words(line)).take_while(|line| !is_rule(line));
    let mut own: Vec<_> = own.filter(has_words).take(MOST_HEADING_LINES).map(|line| squeezed(line)).collect();
    own.reverse();
    KEY.replace_all(&own.join("\n"), crate::base::redact::MASK).into_owned()
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(screen: &str, expected: Option<(&str, &[&str], usize)>) {
        let lines: Vec<_> = screen.replace("RULE", &"─".repeat(80)).lines().map(str::to_owned).collect();
        let dialog = |(heading, options, highlighted): (&str, &[&str], _)| Dialog {
            heading: heading.into(),
            options: options.iter().map(ToString::to_string).collect(),
            highlighted,
        };
        assert_eq!(Dialog::on(&lines), expected.map(dialog), "{screen}");
    }

    #[test]
    fn reads_lists_with_and_without_numbers() {
        check(
            "old\nRULE\n Trust this folder?\n\n /p\n\n ❯ No, exit\n   Yes, I trust this folder\n\n enter to confirm · esc to cancel\n\n",
            Some(("Trust this folder?\n/p", &["No, exit", "Yes, I trust this folder"], 0)),
        );
        check(
            "RULE\n  KEY: sk-ant-...0123456789\n\n    Yes\n  ❯ No (recommended)\n\n  enter to confirm · esc to cancel",
            Some(("KEY: ***", &["Yes", "No (recommended)"], 1)),
        );
        check(
            "  Update available\n  1. Update now (runs\n     npm)\n› 2. Skip    for now\n↓\n  enter continue · esc skip",
            Some(("Update available", &["Update now (runs npm)", "Skip for now"], 1)),
        );
    }

    #[test]
    fn a_notice_has_no_options_and_other_screens_are_no_dialog() {
        let notice = "Security notes\nPress Enter to continue…";
        check(&format!("❯ hello\nRULE\n{notice}"), Some((notice, &[], 0)));
        for screen in ["", "Loading…", "❯ two\n  lines\n\n● Working\n  esc to interrupt", "$ vim\n> quoted"] {
            check(screen, None);
        }
    }
}
