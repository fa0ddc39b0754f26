//! Follows a command the way a shell would, down every branch, and runs nothing.
//!
//! Each step takes what would be on its standard input and returns what it would print, as text with holes.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use brush_parser::ast::{self, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound};

use super::CallContext;
use super::args::among;
use super::expand::{HOLES, NAME, UNKNOWN};
use super::findings::Findings;
use super::paths::Access;
use super::places::{Places, Zone};
use super::rules;
use super::syntax::{Piece, Pieces};
use super::wildcards::MOST_NAMES;
use crate::base::model::{CallPart, Concern, Coverage, Mode};

/// The work that one call may take, in units of about a byte copied.
const FUEL: usize = 16_000_000;
const STEP_COST: usize = 1000;
const DEEPEST: usize = 40;

/// The state of the simulated shell while it follows one tool call, with what it has found so far.
pub struct Walk<'a> {
    pub context: &'a CallContext<'a>,
    pub places: Places,
    pub found: Findings,
    pub pieces: Pieces,
    pub shell: Shell,
    /// Files, links and temporary folders that the command makes before it uses them.
    pub written: HashMap<PathBuf, String>,
    pub links: Vec<(PathBuf, PathBuf)>,
    pub temporaries: Vec<PathBuf>,
    /// The folders that the command makes, and the places to which it moves something of worth.
    pub folders: Vec<PathBuf>,
    pub moved: Vec<PathBuf>,
    /// The folder and the name pattern of each `find`. Joined, they stand for what it finds at any depth.
    pub searches: Vec<(String, String)>,
    /// What the checkpoint has said so far.
    pub covered: HashMap<PathBuf, Coverage>,
    pub names_left: usize,
    /// A secret variable that the words of the current command took from the environment.
    pub secret_variable: Option<String>,
    fuel: usize,
    depth: usize,
}

/// The part of a shell's state that a subshell gets a copy of.
#[derive(Clone, Default)]
pub struct Shell {
    pub cwd: Rc<str>,
    pub pushed: Vec<Rc<str>>,
    pub variables: HashMap<Rc<str>, Rc<[String]>>,
    pub functions: HashMap<Rc<str>, Rc<Command>>,
    pub machine: Machine,
    /// Whether the folder or a variable may differ from what is noted here. A deletion is then not judged by the disk.
    pub is_doubtful: bool,
}

/// Where a command runs: on this computer, on a host over ssh, or in a container.
#[derive(Clone, Default, PartialEq)]
pub enum Machine {
    #[default]
    This,
    Host(Rc<str>),
    Container,
}

impl Machine {
    /// Writes a path on that machine as scp does.
    pub fn path(&self, text: &str) -> PathBuf {
        let path = match self {
            Machine::This => text.to_owned(),
            Machine::Host(host) => format!("{host}:{text}"),
            Machine::Container => format!("container:{text}"),
        };
        path.replace(HOLES, "*").into()
    }
}

/// Where a command's redirections lead.
struct Streams {
    input: Option<String>,
    outputs: Vec<String>,
}

impl<'a> Walk<'a> {
    pub fn new(context: &'a CallContext<'a>) -> Self {
        Walk {
            context,
            places: Places::new(context),
            found: Findings::default(),
            pieces: Pieces::default(),
            shell: Shell { cwd: context.workspace.to_string_lossy().into(), ..Shell::default() },
            written: HashMap::new(),
            links: Vec::new(),
            temporaries: Vec::new(),
            folders: Vec::new(),
            moved: Vec::new(),
            searches: Vec::new(),
            covered: HashMap::new(),
            names_left: MOST_NAMES,
            secret_variable: None,
            fuel: FUEL,
            depth: 0,
        }
    }

    /// The words of `text`, if it is one simple command with nothing to expand or redirect.
    pub(super) fn plain_words(text: &str) -> Option<Vec<String>> {
        let mut pieces = Pieces::default();
        let skeleton = pieces.parse(text)?.to_string();
        let expands = |c| matches!(pieces.get(c), Some(Piece::Variable { .. } | Piece::Output(_)));
        let is_plain =
            !skeleton.trim_end().contains(['\n', ';', '&', '|', '<', '>', '(']) && !skeleton.contains(expands);
        is_plain.then(|| shlex::split(text))?
    }

    pub fn raise(&mut self, concern: Concern) {
        self.found.raise(concern, None);
    }

    /// Takes `cost` from the fuel. Returns `None` once the call has taken all the work that it may.
    pub fn spend(&mut self, cost: usize) -> Option<()> {
        if self.fuel > 0 && cost >= self.fuel {
            self.raise(Concern::Unreadable);
        }
        self.fuel = self.fuel.saturating_sub(cost);
        (self.fuel > 0).then_some(())
    }

    pub(super) fn deeper<T: Default>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        if self.spend(if self.depth < DEEPEST { STEP_COST } else { FUEL }).is_none() {
            return T::default();
        }
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    /// Follows a step in a subshell, so that its changes to the shell's state are undone.
    pub(super) fn in_subshell<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.saved();
        let result = step(self);
        self.shell = before;
        result
    }

    /// Follows a step in a shell whose folder is only presumed.
    pub(super) fn in_doubt<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        self.in_subshell(|walk| {
            walk.shell.is_doubtful = true;
            step(walk)
        })
    }

    /// Notes doubt if steps that may be skipped have changed the folder, or a variable that had a value.
    fn doubt_changes_since(&mut self, before: &Shell) {
        let is_kept = |(name, old)| self.shell.variables.get(name) == Some(old);
        self.shell.is_doubtful |= before.cwd != self.shell.cwd || !before.variables.iter().all(is_kept);
    }

    fn saved(&mut self) -> Shell {
        let size = self.shell.variables.len() + self.shell.functions.len() + self.shell.pushed.len();
        self.spend(20 * size).map_or_else(Shell::default, |()| self.shell.clone())
    }

    /// Follows a step that may be skipped. If it changes the current folder or a variable whose value leads outside the
    /// workspace, the old value is kept.
    fn in_branch(&mut self, step: impl FnOnce(&mut Self) -> String) -> String {
        let before = self.saved();
        let output = step(self);
        self.doubt_changes_since(&before);
        if before.cwd != self.shell.cwd && self.leads_outside(&before.cwd) {
            self.shell.cwd = before.cwd;
        }
        for (name, old) in before.variables {
            let changed = self.shell.variables.get(&name).is_none_or(|new| !Rc::ptr_eq(new, &old));
            if changed && old.iter().any(|value| value.contains('/') && self.leads_outside(value)) {
                self.shell.variables.insert(name, old);
            }
        }
        output
    }

    fn leads_outside(&mut self, text: &str) -> bool {
        self.locate(text).is_none_or(|path| matches!(self.places.zone(&path), Zone::Outside | Zone::System))
    }

    pub fn enter(&mut self, folder: &str) {
        self.touch(folder, Access::List);
        let path = self.locate(folder);
        // If it is not there, what follows may run where the shell is now.
        let exists = |path: &PathBuf| {
            self.context.disk.is_folder(path) || self.folders.iter().any(|made| made.starts_with(path))
        };
        self.shell.is_doubtful |= !path.as_ref().is_some_and(exists);
        let cwd = path.map_or(UNKNOWN.into(), |path| path.to_string_lossy().into_owned());
        self.assign("OLDPWD", vec![self.shell.cwd.to_string()]);
        self.shell.cwd = cwd.into();
    }

    pub fn script(&mut self, text: &str, input: &str) -> String {
        let program = self.spend(STEP_COST + 4 * text.len()).and_then(|()| self.pieces.parse(text));
        let output = program.as_ref().map(|program| self.program(program, input));
        // Past the limits only the outermost text is kept, which bounds the memory too.
        if if self.fuel == 0 { self.depth == 0 } else { program.is_none() } {
            self.raise(Concern::Unreadable);
            let asked = rules::asked_for(self.context.rules, |words| rules::occurs(words, text));
            asked.into_iter().for_each(|concern| self.raise(concern));
            self.found.unread.push(text.to_owned());
        }
        output.unwrap_or_else(|| UNKNOWN.into())
    }

    pub fn program(&mut self, program: &ast::Program, input: &str) -> String {
        program.complete_commands.iter().map(|list| self.list(list, input)).collect()
    }

    fn list(&mut self, list: &ast::CompoundList, input: &str) -> String {
        let mut output = String::new();
        for ast::CompoundListItem(chain, separator) in &list.0 {
            output += &match separator {
                ast::SeparatorOperator::Async => self.in_subshell(|walk| walk.chain(chain, input)),
                ast::SeparatorOperator::Sequence => self.chain(chain, input),
            };
        }
        output
    }

    fn chain(&mut self, chain: &ast::AndOrList, input: &str) -> String {
        let mut output = self.pipeline(&chain.first, input);
        let before = (!chain.additional.is_empty()).then(|| self.saved());
        for next in &chain.additional {
            output += &match next {
                ast::AndOr::And(pipeline) => self.pipeline(pipeline, input),
                ast::AndOr::Or(pipeline) => self.in_branch(|walk| walk.pipeline(pipeline, input)),
            };
        }
        before.inspect(|before| self.doubt_changes_since(before));
        output
    }

    /// Follows a pipeline as one step, and keeps its text if it may cause a question.
    fn pipeline(&mut self, pipeline: &ast::Pipeline, input: &str) -> String {
        let (cwd, machine) = (self.shell.cwd.clone(), self.shell.machine.clone());
        self.found.steps.begin();
        let output = self.piped(pipeline, input);
        let mut step = self.found.steps.end();
        let may_ask = !step.concerns.is_empty() || step.downloads || step.changes && self.context.mode == Mode::All;
        // Without fuel the whole tool effect is the trigger.
        if may_ask && self.fuel > 0 {
            if step.paths.is_empty() && self.spend(input.len()).is_some() {
                step.substitute("stdin", input);
            }
            let text = self.pieces.written(&pipeline.to_string());
            let place = match machine {
                Machine::This => Some(cwd.replace(HOLES, "*").into()).filter(|cwd| cwd != self.context.workspace),
                _ => Some(machine.path("")),
            };
            self.spend(text.len());
            // Text with holes was put together by the command around it, which shows better what is meant.
            match text.contains(HOLES) {
                true => self.found.steps.note(|outer| outer.absorb(step)),
                false => self.found.steps.keep(CallPart::Command { text, place }, step),
            }
        }
        output
    }

    fn piped(&mut self, pipeline: &ast::Pipeline, input: &str) -> String {
        match &pipeline.seq[..] {
            [] => String::new(),
            [only] => self.command(only, input),
            [first, rest @ ..] => {
                let piped = self.in_subshell(|walk| walk.command(first, input));
                rest.iter().fold(piped, |piped, command| self.in_subshell(|walk| walk.command(command, &piped)))
            }
        }
    }

    pub fn command(&mut self, command: &Command, input: &str) -> String {
        let output = self.deeper(|walk| match command {
            Command::Simple(simple) => walk.simple(simple, input),
            Command::Compound(compound, redirects) => {
                walk.redirected(redirects.iter().flat_map(|list| &list.0), Access::Capture, input, |walk, input| {
                    walk.compound(compound, input)
                })
            }
            Command::ExtendedTest(test, redirects) => {
                walk.text(&test.expr.to_string());
                walk.redirected(redirects.iter().flat_map(|list| &list.0), Access::Overwrite, input, |_, _| {
                    String::new()
                })
            }
            Command::Function(ast::FunctionDefinition { fname, body }) => {
                let body = Rc::new(Command::Compound(body.0.clone(), body.1.clone()));
                // It may be called in ways that are not followed, so it is judged where it is defined too.
                walk.in_subshell(|walk| {
                    walk.assign("@", vec![format!("./{NAME}"); 9]);
                    walk.command(&body, "")
                });
                walk.shell.functions.insert(fname.value.as_str().into(), body);
                String::new()
            }
        });
        self.spend(output.len()).map_or_else(String::new, |()| output)
    }

    fn compound(&mut self, compound: &Compound, input: &str) -> String {
        match compound {
            Compound::Arithmetic(command) => {
                self.text(&command.expr.value);
                String::new()
            }
            Compound::BraceGroup(group) => self.list(&group.list, input),
            Compound::Subshell(subshell) => self.in_subshell(|walk| walk.list(&subshell.list, input)),
            Compound::Coprocess(coprocess) => self.in_subshell(|walk| walk.command(&coprocess.body, input)),
            Compound::ArithmeticForClause(clause) => {
                let head = self
                    .pieces
                    .get(clause.initializer.iter().flat_map(|head| head.value.chars()).next().unwrap_or(' '));
                if let Some(Piece::Arithmetic(head)) = head {
                    self.text(&head);
                    self.assign(head.split('=').next().unwrap_or_default().trim(), vec![NAME.into()]);
                }
                self.list(&clause.body.list, input)
            }
            Compound::ForClause(clause) => {
                let mut values = match &clause.values {
                    Some(words) => words.iter().flat_map(|word| self.fields(&word.value)).collect(),
                    None => self.variable("@").to_vec(),
                };
                if values.is_empty() {
                    values.push(NAME.into());
                }
                let round = |value| {
                    self.assign(&clause.variable_name, vec![value]);
                    self.spend(1).map(|()| self.list(&clause.body.list, input))
                };
                values.into_iter().map_while(round).collect()
            }
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                // `read` takes a line a round. The second round also sees what the first one changed.
                let rounds = self.spend(input.len()).map_or(0, |()| input.lines().count().max(2));
                let round = |line| {
                    self.spend(1)?;
                    Some(self.list(&clause.0, line) + &self.in_branch(|walk| walk.list(&clause.1.list, line)))
                };
                input.lines().chain([input, input]).take(rounds).map_while(round).collect()
            }
            Compound::IfClause(clause) => {
                let first = (Some(&clause.condition), &clause.then);
                let others = clause.elses.iter().flatten().map(|other| (other.condition.as_ref(), &other.body));
                let branch = |(condition, body): (Option<&ast::CompoundList>, _)| {
                    let output = condition.map(|condition| self.list(condition, input)).unwrap_or_default();
                    output + &self.in_branch(|walk| walk.list(body, input))
                };
                [first].into_iter().chain(others).map(branch).collect()
            }
            Compound::CaseClause(clause) => {
                for word in clause.cases.iter().flat_map(|case| &case.patterns).chain([&clause.value]) {
                    self.text(&word.value);
                }
                let bodies = clause.cases.iter().filter_map(|case| case.cmd.as_ref());
                bodies.map(|body| self.in_branch(|walk| walk.list(body, input))).collect()
            }
        }
    }

    fn simple(&mut self, command: &ast::SimpleCommand, input: &str) -> String {
        let prefix = command.prefix.as_ref().map_or(&[][..], |prefix| &prefix.0);
        let suffix = command.suffix.as_ref().map_or(&[][..], |suffix| &suffix.0);
        let outer_secret = self.secret_variable.take();
        let mut words = command.word_or_name.as_ref().map(|word| self.fields(&word.value)).unwrap_or_default();
        let declares = words.first().is_some_and(|name| among(name, "export local declare typeset readonly"));
        for item in suffix {
            match item {
                Item::AssignmentWord(assignment, _) if declares => self.assignment(assignment),
                Item::Word(word) | Item::AssignmentWord(_, word) => words.extend(self.fields(&word.value)),
                Item::ProcessSubstitution(_, subshell) => words.push(self.process_substitution(subshell, input)),
                Item::IoRedirect(_) => {}
            }
        }
        let redirects = prefix.iter().chain(suffix).filter_map(|item| match item {
            Item::IoRedirect(redirect) => Some(redirect),
            _ => None,
        });
        let runs_program = words.first().is_some_and(|name| !among(name, ": true false echo printf cat"));
        let access = if runs_program { Access::Capture } else { Access::Overwrite };
        let output = self.redirected(redirects, access, input, |walk, input| {
            let run = |walk: &mut Self| {
                for item in prefix {
                    if let Item::AssignmentWord(assignment, _) = item {
                        walk.assignment(assignment);
                    }
                }
                walk.call(&words, input)
            };
            // Assignments before a program hold for it alone. Builtins such as `read` must still reach this shell.
            let is_builtin = words.first().is_none_or(|name| among(name, "read cd eval source ."));
            if prefix.is_empty() || is_builtin { run(walk) } else { walk.in_subshell(run) }
        });
        // To test whether a secret is set shows nothing of it.
        if let Some(name) = std::mem::replace(&mut self.secret_variable, outer_secret)
            && !words.first().is_some_and(|program| among(program, "[ test"))
        {
            self.raise(Concern::Credentials(format!("${name}")));
        }
        output
    }

    fn assignment(&mut self, assignment: &ast::Assignment) {
        let (ast::AssignmentName::VariableName(name) | ast::AssignmentName::ArrayElementName(name, _)) =
            &assignment.name;
        let old = self.shell.variables.get(name.as_str()).filter(|_| assignment.append).map(|old| old.to_vec());
        let mut values = old.unwrap_or_default();
        self.spend(values.iter().map(|value| value.len() + 20).sum());
        match &assignment.value {
            ast::AssignmentValue::Scalar(word) => values = vec![values.concat() + &self.text(&word.value)],
            ast::AssignmentValue::Array(items) => {
                values.extend(items.iter().flat_map(|(_, word)| self.fields(&word.value)))
            }
        }
        self.assign(name, values);
    }

    /// Follows a process substitution, and returns the name of the file that stands for it.
    fn process_substitution(&mut self, subshell: &ast::SubshellCommand, input: &str) -> String {
        let output = self.in_subshell(|walk| walk.list(&subshell.list, input));
        let name = format!("/dev/fd/{}", 63 + self.written.len());
        self.store(&name, &output);
        name
    }

    /// Follows `run` with its redirections. `access` is what `>` does to its file.
    fn redirected<'r>(
        &mut self,
        redirects: impl Iterator<Item = &'r ast::IoRedirect>,
        access: Access,
        input: &str,
        run: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        let mut streams = Streams { input: None, outputs: Vec::new() };
        redirects.for_each(|redirect| self.redirect(redirect, access, &mut streams));
        let output = run(self, streams.input.as_deref().unwrap_or(input));
        streams.outputs.iter().for_each(|file| self.store(file, &output));
        if streams.outputs.is_empty() { output } else { String::new() }
    }

    fn redirect(&mut self, redirect: &ast::IoRedirect, access: Access, streams: &mut Streams) {
        use ast::{IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect::*};
        let keeps = matches!(redirect, OutputAndError(_, true) | File(_, Kind::Append | Kind::ReadAndWrite, _));
        let (descriptor, reads, file) = match redirect {
            HereString(_, word) | HereDocument(_, ast::IoHereDocument { doc: word, .. }) => {
                streams.input = Some(self.text(&word.value));
                return;
            }
            OutputAndError(word, _) => (None, false, self.text(&word.value)),
            File(descriptor, kind, target) => {
                let file = match target {
                    Target::Fd(_) => return,
                    Target::Filename(word) | Target::Duplicate(word) => self.text(&word.value),
                    Target::ProcessSubstitution(_, subshell) => {
                        self.process_substitution(subshell, &UNKNOWN.to_string())
                    }
                };
                if matches!(target, Target::Duplicate(_)) && file.chars().all(|c| c.is_ascii_digit() || c == '-') {
                    return;
                }
                (*descriptor, matches!(kind, Kind::Read | Kind::DuplicateInput), file)
            }
        };
        if reads {
            self.touch(&file, Access::Read);
            let unseen = if file == "/dev/null" { String::new() } else { UNKNOWN.into() };
            streams.input = Some(self.content(&file).unwrap_or(unseen));
        } else {
            self.edit(&file, if keeps { Access::Write } else { access });
            streams.outputs.extend(descriptor.is_none_or(|number| number == 1).then_some(file));
        }
    }
}
