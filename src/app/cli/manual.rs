//! Checks `docs/reference/commands.md` against the command line.

use std::collections::{BTreeMap, BTreeSet};

use clap::{Arg, Command, CommandFactory};

use super::Arguments;
use crate::base::manual::spellings;

const MANUAL: &str = include_str!("../../../docs/reference/commands.md");

#[test]
fn what_help_says() {
    let mut program = Arguments::command();
    program.build();
    let commands = [&program].into_iter().chain(leaves(&program).into_iter().map(|(_, command)| command));
    insta::assert_snapshot!(
        commands.map(|it| it.clone().render_long_help().to_string()).collect::<Vec<_>>().join("\n")
    );
}

#[test]
fn the_manual_has_every_subcommand_with_its_options_and_no_other() {
    let mut shown: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    let forms = table_under("## On the command line").into_iter().flat_map(|(forms, _)| forms);
    for line in forms.filter(|form| form != "wecrew").flat_map(|form| spellings(&form)) {
        let words = line.trim_start_matches("wecrew ").split_whitespace();
        let path: Vec<_> = words.clone().take_while(|word| word.starts_with(char::is_lowercase)).collect();
        shown.entry(path.join(" ")).or_default().extend(words.filter(|word| word.starts_with('-')).map(str::to_owned));
    }
    let mut program = Arguments::command();
    program.build();
    for (path, command) in leaves(&program) {
        let mut options = shown.remove(&path).unwrap_or_else(|| panic!("`wecrew {path}` is missing"));
        // Those of the hub are made from its arguments, which have a page of their own.
        let is_elsewhere = path.starts_with("hub ") || path.starts_with("worker ");
        for option in command.get_arguments().filter(|it| !it.is_positional() && it.get_id() != "help") {
            let is_shown = flags(option).any(|flag| options.remove(&flag));
            assert!(is_shown || is_elsewhere, "`wecrew {path}` lacks {option}");
        }
        assert!(options.is_empty(), "`wecrew {path}` has no {options:?}");
    }
    assert!(shown.is_empty(), "there is no {shown:?}");
}

/// For each row, what stands in backquotes in its first cell, and its second cell.
fn table_under(heading: &str) -> Vec<(Vec<String>, &'static str)> {
    let lines = MANUAL.lines().skip_while(|line| *line != heading).skip_while(|line| !line.starts_with("| `"));
    let rows = lines.map_while(|line| line.strip_prefix("| ")?.split_once(" | "));
    let forms = |cell: &str| cell.split('`').skip(1).step_by(2).map(|form| form.replace("\\|", "|")).collect();
    rows.map(|(first, second)| (forms(first), second)).collect()
}

fn leaves(parent: &Command) -> Vec<(String, &Command)> {
    let mut found = Vec::new();
    for command in parent.get_subcommands().filter(|command| !command.is_hide_set() && command.get_name() != "help") {
        let name = command.get_name();
        found.extend((!command.has_subcommands()).then(|| (name.to_owned(), command)));
        found.extend(leaves(command).into_iter().map(|(path, leaf)| (format!("{name} {path}"), leaf)));
    }
    found
}

fn flags(option: &Arg) -> impl Iterator<Item = String> {
    option.get_short().map(|short| format!("-{short}")).into_iter().chain(option.get_long().map(|it| format!("--{it}")))
}
