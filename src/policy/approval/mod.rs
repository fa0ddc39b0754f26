//! The approval policy: whether a tool call runs, asks or is refused.
//!
//! `syntax` parses a command, `walk` and `expand` follow it as a shell would without running anything, and `programs`
//! knows what each program does with its arguments. `steps` notes which part of the call each finding belongs to.
//! `losses` asks the checkpoint about the files that would be deleted or replaced, which `wildcards` finds on the `disk`.
//! What they find is weighed against the mode and the rules here.

mod args;
mod disk;
mod expand;
mod findings;
mod losses;
mod nesting;
mod paths;
mod places;
mod programs;
mod rules;
mod steps;
mod syntax;
#[cfg(test)]
mod tests;
mod vetting;
mod walk;
mod wildcards;

use std::collections::HashSet;
use std::path::Path;

pub use self::disk::{BlankDisk, Disk, RealDisk};
use self::findings::Findings;
use self::paths::Access;
pub use self::vetting::{Futility, vet};
use self::walk::Walk;
use crate::base::model::{CallPart, Concern, Coverage, Mode, Pattern, Rule, ToolEffect, ToolUse, Trigger};
use crate::base::process::Selection;

/// Where a call runs, and what has been decided before.
pub struct CallContext<'a> {
    pub mode: Mode,
    pub workspace: &'a Path,
    /// The agent's `~`.
    pub user_home: &'a Path,
    pub wecrew_home: &'a Path,
    /// The parts of wecrew's home that this session is meant to read, such as its uploads.
    pub readable: &'a [std::path::PathBuf],
    /// Temporary folders and the like, which anyone may write in.
    pub scratch: &'a [std::path::PathBuf],
    /// Whether someone other than the owner would see what is read.
    pub guards_reads: bool,
    pub rules: &'a [Rule],
    /// Whether "allow for a while" is in force.
    pub window: bool,
    pub disk: &'a dyn Disk,
    /// Says how the turn's checkpoint covers an absolute path whose folder is resolved. It may walk that path.
    pub coverage: &'a dyn Fn(&Path) -> Coverage,
    /// Says whether the session has started all of these processes.
    pub has_started: &'a dyn Fn(&Selection) -> bool,
}

/// The policy's decision on a tool call: it runs, is refused, or needs a person's approval.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// There was nothing to ask about.
    Harmless,
    /// It would have asked, but for the window.
    InWindow,
    /// It would have asked, but for this rule, perhaps among others.
    Allowed(Rule),
    Denied(Rule),
    Ask {
        /// The gravest first, each kind once. `Change` only if there is no other.
        concerns: Vec<Concern>,
        /// Every part of the call that asks.
        triggers: Vec<Trigger>,
        /// The narrowest rules that would let such a call pass from now on; none where no rule may.
        always: Vec<Rule>,
    },
}

pub fn judge(call: &ToolUse, context: &CallContext) -> Verdict {
    let escalates = call.effects.iter().any(|effect| matches!(effect, ToolEffect::Escalate(_)));
    if context.mode == Mode::Off && !context.rules.iter().any(Rule::restricts) && !escalates {
        return Verdict::Harmless;
    }
    let found = examine(call, context);
    if let Some(rule) = context.rules.iter().find(|rule| rules::denies(rule, &call.name, &found)) {
        return Verdict::Denied(rule.clone());
    }
    let is_asked_for = found.concerns.iter().any(|concern| matches!(concern, Concern::AskRule(_)));
    match context.mode {
        // The sandbox is the agent's own guard, which our mode does not switch off.
        Mode::Off if !escalates && !is_asked_for => Verdict::Harmless,
        Mode::Off | Mode::Danger => weigh(&call.name, Findings { changes: Vec::new(), ..found }, context),
        Mode::All => weigh(&call.name, found, context),
    }
}

/// Whether the call starts a subagent or may change files, as anything may that is not known only to read.
pub fn does_work(call: &ToolUse, context: &CallContext) -> bool {
    let is_known = |effect: &&ToolEffect| !matches!(effect, ToolEffect::Unknown | ToolEffect::Mcp { .. });
    let effects = call.effects.iter().filter(is_known).cloned().collect();
    let found =
        examine(&ToolUse { effects, ..ToolUse::default() }, &CallContext { rules: &[], scratch: &[], ..*context });
    let only_reads =
        |concern: &Concern| matches!(concern, Concern::ReadsOutside(_) | Concern::Credentials(_) | Concern::OwnHome);
    let writes =
        |effect: &ToolEffect| matches!(effect, ToolEffect::Delegate | ToolEffect::Write(_) | ToolEffect::Delete(_));
    call.effects.iter().any(writes) || !found.changes.is_empty() || !found.concerns.iter().all(only_reads)
}

/// Returns all the files that a shell command writes, if its programs are known to write no others: `sleep 9; ls >out`.
pub fn only_files_written(call: &ToolUse, context: &CallContext) -> Option<Vec<std::path::PathBuf>> {
    let [ToolEffect::Shell { .. }] = call.effects[..] else { return None };
    let found = examine(call, &CallContext { rules: &[], ..*context });
    let is_known = found.concerns.is_empty() && found.changes.len() == found.written.len();
    is_known.then(|| found.written.into_iter().collect())?
}

/// Parses a pattern as a person types it after `/rules ask`: the beginning of one command.
pub fn pattern(text: &str) -> Option<Pattern> {
    let mut words = Walk::plain_words(text)?;
    // Every pattern is open at its end, but people are used to saying so.
    words.pop_if(|last| last == "*");
    (!words.is_empty()).then_some(Pattern::Command(words))
}

fn examine(call: &ToolUse, context: &CallContext) -> Findings {
    let mut walk = Walk::new(context);
    for (at, effect) in call.effects.iter().enumerate() {
        walk.found.steps.begin();
        match effect {
            ToolEffect::Shell { command, cwd } => walk.in_subshell(|walk| {
                if let Some(cwd) = cwd {
                    walk.enter(&walk.named(cwd));
                }
                walk.script(command, "");
            }),
            ToolEffect::Typed(line) => drop(walk.in_doubt(|walk| walk.script(line, ""))),
            ToolEffect::Read(path) => walk.touch(&walk.named(path), Access::Read),
            ToolEffect::Write(path) => walk.edit(&walk.named(path), Access::Edit),
            ToolEffect::Delete(path) => walk.edit(&walk.named(path), Access::Delete),
            ToolEffect::Code { language, source } => {
                walk.in_doubt(|walk| walk.cell(language, source));
                walk.found.change(Some(Pattern::Tool(call.name.clone())), Vec::new());
            }
            ToolEffect::Fetch(address) if address.starts_with("file:") => walk.mention(address),
            ToolEffect::Fetch(_) | ToolEffect::Delegate | ToolEffect::Mcp { read_only: true } => {}
            ToolEffect::Mcp { read_only: false } => {
                let remedy = Rule::Allow(Pattern::Tool(call.name.clone()));
                walk.found.raise_unless_allowed(Concern::McpTool, remedy, context.rules);
            }
            ToolEffect::Escalate(_) => walk.raise(Concern::LeavesSandbox),
            ToolEffect::Publish(_) => walk.raise(Concern::Publishes),
            ToolEffect::Unknown => walk.found.change(Some(Pattern::Tool(call.name.clone())), Vec::new()),
        }
        if walk.spend(0).is_none() {
            walk.raise(Concern::Unreadable);
        }
        // What leaves the sandbox, or is published, is all that the call does.
        let part = if let ToolEffect::Escalate(_) | ToolEffect::Publish(_) = effect {
            CallPart::Whole
        } else {
            CallPart::ToolEffect(at)
        };
        let step = walk.found.steps.end();
        walk.found.steps.keep(part, step);
    }
    walk.found
}

fn weigh(tool: &str, found: Findings, context: &CallContext) -> Verdict {
    let mut used = found.trusted;
    let (mut open, mut uncovered) = (Vec::new(), HashSet::new());
    for change in found.changes {
        match context.rules.iter().find(|rule| rules::allows(rule, tool, &change)) {
            Some(rule) => used = used.or(Some(rule.clone())),
            None => {
                open.push(change.proposal.map(Rule::Allow));
                uncovered.extend((!context.window).then_some(change.step));
            }
        }
    }
    let mut concerns = found.concerns;
    if concerns.is_empty() {
        match (open.is_empty(), context.window) {
            (true, _) => return used.map_or(Verdict::Harmless, Verdict::Allowed),
            (false, true) => return Verdict::InWindow,
            (false, false) => concerns.push(Concern::Change),
        }
    }
    concerns.sort_by_key(findings::rank);

    // Rules that would leave a part of the call asking are not worth offering.
    let needed: Option<Vec<Rule>> = found.remedies.into_iter().chain(open).collect();
    let always = rules::fewest(needed.unwrap_or_default());
    Verdict::Ask { concerns, triggers: found.steps.triggers(&uncovered), always }
}
