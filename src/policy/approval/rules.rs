//! Decides what a rule covers, and which rules to propose.

use super::args::{among, program};
use super::expand::HOLES;
use super::findings::{Change, Findings};
use super::programs::is_interpreter;
use crate::base::model::{Concern, Pattern, Rule};

/// The most rules that are proposed at once. A person would not read more before agreeing.
const MOST_PROPOSED: usize = 8;
/// Programs whose first operand says what they do.
const WITH_VERBS: &str = "git cargo npm pnpm yarn bun deno go pip pip3 uv poetry pdm conda docker podman docker-compose \
    kubectl helm gh glab aws gcloud az terraform dotnet mvn gradle gradlew mvnw composer bundle gem rustup brew swift \
    flutter dart mix hg svn tmux";
/// Verbs that say little without the next word.
const GROUPS: &str = "run run-script exec compose pip tool mod stash remote submodule worktree pr issue repo release \
    workflow image container volume network s3";
/// Programs whose operands are files or addresses, which differ from call to call.
const WITHOUT_VERBS: &str = "cp mv ln mkdir touch tee chmod pytest tsc eslint prettier jest mypy black rustc gcc g++ cc \
    clang zip unzip patch";

pub fn allows(rule: &Rule, tool: &str, change: &Change) -> bool {
    match rule {
        Rule::Allow(Pattern::Command(words)) => !words.is_empty() && change.words.starts_with(words),
        Rule::Allow(Pattern::Tool(name)) => name.eq_ignore_ascii_case(tool),
        Rule::Allow(Pattern::Edits) => change.proposal == Some(Pattern::Edits),
        Rule::Allow(Pattern::Overwrite(_)) | Rule::Ask(_) | Rule::Deny(_) | Rule::Trust(_) => false,
    }
}

pub fn denies(rule: &Rule, tool: &str, found: &Findings) -> bool {
    match rule {
        Rule::Deny(Pattern::Command(words)) => {
            found.commands.iter().any(|command| is_like(command, words))
                || found.unread.iter().any(|text| occurs(words, text))
        }
        Rule::Deny(Pattern::Tool(name)) => name.eq_ignore_ascii_case(tool),
        Rule::Deny(Pattern::Edits) => found.edits,
        Rule::Deny(Pattern::Overwrite(_)) | Rule::Allow(_) | Rule::Ask(_) | Rule::Trust(_) => false,
    }
}

/// Returns a concern for each ask rule whose words `matches` accepts.
pub fn asked_for(rules: &[Rule], matches: impl Fn(&[String]) -> bool) -> Vec<Concern> {
    let concern = |rule: &Rule| match rule {
        Rule::Ask(Pattern::Command(words)) if matches(words) => Some(Concern::AskRule(words.clone())),
        _ => None,
    };
    rules.iter().filter_map(concern).collect()
}

/// Whether a command matches that of a deny or ask rule, whichever folder the program lies in.
pub fn is_like(command: &[String], denied: &[String]) -> bool {
    let ([name, given @ ..], [denied_name, denied @ ..]) = (command, denied) else { return false };
    program(name).eq_ignore_ascii_case(program(denied_name)) && has_words(given, denied.iter().map(String::as_str))
}

/// Whether the wanted operands come first, and the wanted options anywhere. Each may be several with `|` between them.
pub fn has_words<'a>(given: &[String], mut wanted: impl Iterator<Item = &'a str>) -> bool {
    let is_option = |word: &str| word.starts_with(['-', '+']);
    let has_letter =
        |letter| given.iter().any(|word| word.starts_with('-') && !word.starts_with("--") && word.contains(letter));
    let has_option = |option: &str| {
        let are_letters = !option.starts_with("--") && (2..=4).contains(&option.len());
        given.iter().any(|word| word.split('=').next() == Some(option) || word == option)
            || are_letters && option.chars().all(has_letter)
    };
    let mut operands = (0..given.len()).filter(|&at| !is_option(&given[at]));
    wanted.all(|word| {
        if is_option(word) {
            return word.split('|').any(has_option);
        }
        let fits = |at: usize| given[at] == word || word.split('|').any(|choice| choice == given[at]);
        // What follows an option may be its value, as in `git -C sub push`.
        let may_be_value = |at: usize| at > 0 && given[at - 1].starts_with('-') && !given[at - 1].contains('=');
        operands.find(|&at| fits(at) || !may_be_value(at)).is_some_and(fits)
    })
}

/// Whether a denied command occurs in text that could not be parsed. It is enough that its words follow each other.
pub fn occurs(denied: &[String], text: &str) -> bool {
    let separates = |c: char| c.is_whitespace() || ";&|()<>`'\"".contains(c);
    let words: Vec<&str> = text.split(separates).filter(|word| !word.is_empty()).collect();
    let [name, rest @ ..] = denied else { return false };
    words.windows(denied.len()).any(|run| program(run[0]) == program(name) && run[1..] == *rest)
}

/// How many of a command's first words make the narrowest rule that is likely to be of use again.
pub fn telling_words(words: &[String]) -> Option<usize> {
    let name = program(words.first()?);
    let operand_from = |from: usize| (from..words.len()).find(|&at| !words[at].starts_with(['-', '+']));
    let count = match operand_from(1) {
        _ if among(name, WITHOUT_VERBS) => 1,
        _ if name == "sed" => words.len().min(2),
        Some(verb) if among(name, WITH_VERBS) => {
            // What follows an option may be its value, with the verb still to come.
            let doubtful = words[verb - 1].starts_with('-') || among(&words[verb], GROUPS);
            operand_from(verb + 1).filter(|_| doubtful).unwrap_or(verb) + 1
        }
        Some(operand) => operand + 1,
        None if among(name, WITH_VERBS) || is_interpreter(name) => return None,
        None => words.len(),
    };
    Some(count)
}

pub fn command_pattern(words: &[String]) -> Option<Pattern> {
    words.iter().all(|word| !word.contains(HOLES) && word.len() <= 200).then(|| Pattern::Command(words.to_vec()))
}

/// Drops the rules that another makes needless. Returns none if that leaves too many.
pub fn fewest(needed: Vec<Rule>) -> Vec<Rule> {
    let includes = |wide: &Rule, narrow: &Rule| match (wide, narrow) {
        (Rule::Trust(wide), Rule::Trust(narrow)) => narrow.starts_with(wide),
        _ => wide == narrow,
    };
    let mut kept: Vec<Rule> = Vec::new();
    for rule in needed {
        if !kept.iter().any(|old| includes(old, &rule)) {
            kept.retain(|old| !includes(&rule, old));
            kept.push(rule);
        }
        if kept.len() > MOST_PROPOSED {
            return Vec::new();
        }
    }
    kept
}
