//! Tells whether a rule that a person has typed would have any effect, by trying it on its own command.

use std::path::Path;

use super::{BlankDisk, CallContext, Verdict, judge};
use crate::base::model::{Concern, Coverage, Mode, Pattern, Rule, ToolEffect, ToolUse};

/// Arguments with which a command that only looks may come to change something, as `git tag` and `curl` do.
const CONTINUATIONS: [&str; 4] = ["", " x", " x y", " -d x"];

/// Why a rule would change nothing.
#[derive(Debug, PartialEq)]
pub enum Futility {
    /// This rule settles the command already.
    Settled(Rule),
    /// The command asks for this reason, which no allow rule lifts.
    AlwaysAsks(Concern),
    /// The command runs without a question in this mode.
    RunsAnyway(Mode),
    /// No command is ever seen with these first words, as they are a wrapper's or an assignment.
    NeverMatches,
}

/// Checks a new rule against the mode and the rules that are in force. Only one for a command can be futile.
pub fn vet(rule: &Rule, mode: Mode, rules: &[Rule]) -> Result<(), Futility> {
    let (Rule::Allow(Pattern::Command(words))
    | Rule::Ask(Pattern::Command(words))
    | Rule::Deny(Pattern::Command(words))) = rule
    else {
        return Ok(());
    };
    if rules.contains(rule) {
        return Err(Futility::Settled(rule.clone()));
    }
    let is_assignment = |word: &String| word.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
    let command = shlex::try_join(words.iter().map(String::as_str)).ok();
    let command = command.filter(|_| !words.first().is_some_and(is_assignment)).ok_or(Futility::NeverMatches)?;
    let is_by_rule = |concern: &&Concern| matches!(concern, Concern::AskRule(_));
    match (rule, verdict(&command, rules)) {
        (Rule::Deny(_), _) => Ok(()),
        (_, Verdict::Denied(denial)) => Err(Futility::Settled(denial)),
        (Rule::Ask(_), _) => Ok(()),
        (_, Verdict::Ask { ref concerns, .. })
            if let Some(Concern::AskRule(words)) = concerns.iter().find(is_by_rule) =>
        {
            Err(Futility::Settled(Rule::Ask(Pattern::Command(words.clone()))))
        }
        (_, Verdict::Ask { concerns, .. }) if mode != Mode::Off && concerns != [Concern::Change] => {
            Err(Futility::AlwaysAsks(concerns[0].clone()))
        }
        _ if mode != Mode::All => Err(Futility::RunsAnyway(mode)),
        (_, Verdict::Allowed(wider)) => Err(Futility::Settled(wider)),
        (_, as_it_is) => {
            let is_used = |more: &&str| {
                matches!(verdict(&format!("{command}{more}"), std::slice::from_ref(rule)), Verdict::Allowed(_))
            };
            match as_it_is {
                _ if CONTINUATIONS.iter().any(is_used) => Ok(()),
                Verdict::Harmless => Err(Futility::RunsAnyway(mode)),
                _ => Err(Futility::NeverMatches),
            }
        }
    }
}

/// Judges a command in the mode `all`, in a workspace where every path is a file that the checkpoint has.
fn verdict(command: &str, rules: &[Rule]) -> Verdict {
    let user_home = crate::base::paths::user_home();
    let context = CallContext {
        mode: Mode::All,
        workspace: &user_home.join("workspace"),
        user_home: &user_home,
        wecrew_home: &user_home.join(".wecrew"),
        readable: &[],
        scratch: &["/tmp".into()],
        guards_reads: false,
        rules,
        window: false,
        disk: &BlankDisk,
        coverage: &|_: &Path| Coverage::Recorded,
        has_started: &|_| false,
    };
    let effects = vec![ToolEffect::Shell { command: command.into(), cwd: None }];
    judge(&ToolUse { effects, ..ToolUse::default() }, &context)
}
