//! Writes the table of commands in `docs/reference/commands.md`, and checks what each command says there.

use super::command::{self, Parsed};
use crate::base::manual::{assert_generated, spellings};
use crate::base::model::Role;

#[test]
fn the_manual_has_every_command() {
    let rows = command::all().map(|it| format!("| {} | {} |\n", it.forms.replace('|', "\\|"), it.manual));
    assert_generated(
        "docs/reference/commands.md",
        "commands",
        &format!("| Command | Does |\n|---|---|\n{}", rows.collect::<String>()),
    );
}

#[test]
fn every_form_in_the_manual_is_taken_and_those_of_the_owner_say_so() {
    for command in command::all() {
        let (mut named, mut needs_owner) = (Vec::new(), false);
        for line in command.forms.split('`').skip(1).step_by(2).flat_map(spellings) {
            named.extend(line[1..].split_whitespace().next().map(str::to_owned));
            let typed = line.split_whitespace().map(example).collect::<Vec<_>>().join(" ");
            match command::parse(&typed) {
                Some(Parsed::Run(operation)) => needs_owner |= !operation.is_open_to(Role::Member),
                Some(Parsed::ForAgent { .. }) => {}
                other => panic!("{typed} is {other:?}"),
            }
        }
        named.dedup();
        assert_eq!(named, command.names);
        let says_so =
            ["owner only", "only the owner"].iter().any(|words| command.manual.to_lowercase().contains(words));
        assert_eq!(says_so, needs_owner, "whether {} is the owner's", command.forms);
    }
}

fn example(word: &str) -> &str {
    match word {
        "TIER" => "hard",
        "PERIOD" => "week",
        "YYYY-MM-DD" => "2027-01-31",
        _ if word.starts_with(char::is_uppercase) => "1",
        _ => word,
    }
}
