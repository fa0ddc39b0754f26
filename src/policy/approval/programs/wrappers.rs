//! Models programs that run another command.

use super::{Call, Effect};
use crate::base::model::Concern;
use crate::policy::approval::args::{Args, among};
use crate::policy::approval::expand::{DOWNLOADED, NAME, UNKNOWN};
use crate::policy::approval::paths::Access;
use crate::policy::approval::walk::{Machine, Walk};

pub const SHELLS: &str = "sh bash zsh dash ash ksh mksh fish csh tcsh";

/// Simple wrappers: their names, their options that take a value, and how many operands come before the command.
const PLAIN: &[(&str, &str, usize)] = &[
    ("command builtin nohup setsid busybox toybox caffeinate chronic unbuffer noglob unshare valgrind", "", 0),
    ("proxychains proxychains4", "f", 0),
    ("exec", "a", 0),
    ("time", "f o format output", 0),
    ("nice ionice", "n c adjustment", 0),
    ("stdbuf", "i o e", 0),
    ("strace ltrace", "e o p s", 0),
    ("xvfb-run", "n s server-args", 0),
    ("timeout gtimeout", "s k signal kill-after", 1),
    ("taskset chrt chroot", "", 1),
    ("sudo doas pkexec run0", "u g h p C D R T U user group", 0),
];
/// Commands that run a project's tools, by their first words, with the options that take a value.
const RUNNERS: &[(&str, &str)] = &[
    ("npx, bunx, pnpx, npm exec, pnpm exec, pnpm dlx, yarn exec, yarn dlx", "p package w workspace filter"),
    ("uvx, uv run, pipx run", "p python with from extra group package project directory spec"),
    ("poetry run, pipenv run, pdm run, hatch run, pixi run, bundle exec", ""),
    ("conda run, mamba run, micromamba run", "n name p prefix"),
];
/// The options with which those commands run the tool in another folder.
const FOLDER_OPTIONS: &str = "-w --workspace --workspaces -r --recursive --filter --directory --cwd";
const CONTAINER_OPTIONS: &str = "e env env-file u user w workdir v volume mount p publish name network net platform \
    entrypoint l label m memory cpus gpus h hostname add-host restart cap-add device";

impl Walk<'_> {
    pub(super) fn wrapper(&mut self, call: &Call) -> Option<Effect> {
        let Call { name, args: words, input } = *call;
        if let Some((_, valued, skipped)) = PLAIN.iter().find(|(names, ..)| among(name, names)) {
            let (options, rest) = Args::leading(words, valued);
            return Some(Effect::Looks(match rest.get(*skipped..).unwrap_or_default() {
                [sought, ..] if name == "command" && options.has("v V") => format!("/usr/bin/{sought}"),
                command if among(name, "command builtin") => self.call(command, input),
                [] if options.has("s i") => self.in_subshell(|walk| walk.script(input, "")),
                command => self.in_subshell(|walk| walk.with_variables(command, input)),
            }));
        }
        let output = match name {
            _ if among(name, SHELLS) => return Some(self.in_subshell(|walk| walk.subshell(call))),
            "env" | "cross-env" => self.in_subshell(|walk| walk.env(call)),
            "xargs" => self.in_subshell(|walk| walk.xargs(call)),
            "parallel" => {
                let (_, rest) = Args::leading(words, "j P n N jobs");
                let mut parts = rest.splitn(2, |word| word == ":::");
                let command = parts.next().unwrap_or_default().join(" ");
                let command = if command.contains('{') { command } else { command + " {}" };
                let items = parts.next().map_or_else(
                    || input.lines().collect(),
                    |items| items.iter().map(String::as_str).collect::<Vec<_>>(),
                );
                self.for_each_item(&items, command.len(), |walk, item| walk.script(&command.replace("{}", item), ""))
            }
            "watch" => self.in_subshell(|walk| walk.script(&Args::leading(words, "n interval").1.join(" "), "")),
            "su" | "runuser" | "script" => {
                let text = Args::parse(words, "c command").value("c command").unwrap_or(input);
                self.in_subshell(|walk| walk.script(text, ""))
            }
            "flock" => self.in_subshell(|walk| match Args::leading(words, "w E timeout").1 {
                [_, option, text] if among(option, "-c --command") => walk.script(text, input),
                rest => walk.call(rest.get(1..).unwrap_or_default(), input),
            }),
            // omp's shell has this, to start an MCP server.
            "o2ctl" => {
                let command = &words[words.iter().position(|word| word == "--")? + 1..];
                return Some(self.on_behalf(|walk| walk.in_doubt(|walk| walk.call(command, ""))));
            }
            "docker" | "podman" | "docker-compose" | "kubectl" => {
                let command = contained(call)?;
                words[..words.len() - command.len()].iter().for_each(|word| self.mention(word));
                return Some(
                    self.on_behalf(|walk| walk.elsewhere(Machine::Container, |walk| walk.call(command, input))),
                );
            }
            _ => {
                let command = run_by_tool(call)?;
                let own = &words[..words.len() - command.len()];
                let changes_folder =
                    own.iter().any(|word| among(word.split('=').next().unwrap_or(word), FOLDER_OPTIONS));
                return Some(self.on_behalf(|walk| {
                    walk.shell.is_doubtful |= changes_folder;
                    walk.call(command, input)
                }));
            }
        };
        Some(Effect::Looks(output))
    }

    pub(super) fn elsewhere(&mut self, machine: Machine, step: impl FnOnce(&mut Self) -> String) -> String {
        self.shell = crate::policy::approval::walk::Shell { cwd: "/~".into(), machine, ..Default::default() };
        self.assign("HOME", vec!["/~".to_owned()]);
        step(self)
    }

    /// Runs a file as a script. What was on the disk before this command is not looked at.
    pub(super) fn script_file(&mut self, file: &str, args: &[String], input: &str) -> String {
        self.touch(file, Access::Read);
        let text = if among(file, "- /dev/stdin") { Some(input.to_owned()) } else { self.content(file) };
        let Some(text) = text else { return UNKNOWN.into() };
        let first_line = text.lines().next().unwrap_or_default();
        if first_line.starts_with("#!") && !first_line.split(['/', ' ']).any(|word| among(word, SHELLS)) {
            self.code(first_line, &text);
            return UNKNOWN.into();
        }
        self.assign("0", vec![file.to_owned()]);
        self.assign("@", args.to_vec());
        self.script(&text, "")
    }

    fn subshell(&mut self, call: &Call) -> Effect {
        let (options, rest) = Args::leading(call.args, "o O rcfile init-file");
        match rest {
            _ if options.has("n") => Effect::Looks(String::new()),
            [text, given @ ..] if options.has("c") => {
                self.assign("0", given.iter().take(1).cloned().collect());
                self.assign("@", given.iter().skip(1).cloned().collect());
                Effect::Looks(self.script(text, call.input))
            }
            [option, rest @ ..] if option.starts_with('+') => {
                let rest = if option.ends_with('o') { rest.get(1..).unwrap_or_default() } else { rest };
                Effect::Looks(self.call(&[&[call.name.to_owned()], rest].concat(), call.input))
            }
            [file, args @ ..] if !options.has("s") => {
                if file.starts_with(DOWNLOADED) {
                    self.raise(Concern::RunsDownload);
                }
                Effect::Changes(self.script_file(file, args, call.input))
            }
            args => Effect::Looks(self.script_file("-", args, call.input)),
        }
    }

    fn env(&mut self, call: &Call) -> String {
        let (options, rest) = Args::leading(call.args, "u C S unset chdir split-string");
        if let Some(folder) = options.value("C chdir") {
            self.enter(folder);
        }
        let split = options.value("S split-string").map(|text| shlex::split(text).unwrap_or(vec![UNKNOWN.into()]));
        let rest = rest.strip_prefix(&["-".to_owned()]).unwrap_or(rest);
        self.with_variables(&[&split.unwrap_or_default(), rest].concat(), call.input)
    }

    /// Follows a command that may begin with `NAME=value`.
    fn with_variables(&mut self, mut words: &[String], input: &str) -> String {
        while let Some((name, value)) = words.first().and_then(|word| word.split_once('=')) {
            self.assign(name, vec![value.to_owned()]);
            words = &words[1..];
        }
        if words.is_empty() { UNKNOWN.into() } else { self.call(words, input) }
    }

    fn xargs(&mut self, call: &Call) -> String {
        let (options, command) = Args::leading(call.args, "a d E I J L n P s arg-file delimiter max-args max-procs");
        let input =
            if options.has("a arg-file") || call.input.trim().is_empty() { &UNKNOWN.to_string() } else { call.input };
        if command.is_empty() {
            return input.to_owned();
        }
        let Some(mark) = options.value("I J replace").or(options.has("i replace").then_some("{}")) else {
            let items = input.split([' ', '\t', '\n', '\0']).filter(|item| !item.is_empty()).map(str::to_owned);
            return self.call(&command.iter().cloned().chain(items).collect::<Vec<_>>(), "");
        };
        self.run_for_each(&input.lines().collect::<Vec<_>>(), command, mark)
    }

    /// Runs `command` once for each item, which takes the place of `mark`.
    pub(super) fn run_for_each(&mut self, items: &[&str], command: &[String], mark: &str) -> String {
        self.for_each_item(items, command.iter().map(|word| word.len() + 1).sum(), |walk, item| {
            walk.call(&command.iter().map(|word| word.replace(mark, item)).collect::<Vec<_>>(), "")
        })
    }

    fn for_each_item(&mut self, items: &[&str], size: usize, run: impl Fn(&mut Self, &str) -> String) -> String {
        let unnamed = NAME.to_string();
        let items = if items.is_empty() { &[unnamed.as_str()] } else { items };
        // Paid for first, as putting a long item in many places takes much memory.
        let round =
            |item: &&str| self.spend(size * (1 + item.len())).map(|()| self.in_subshell(|walk| run(walk, item)));
        items.iter().map_while(round).collect()
    }
}

fn run_by_tool<'a>(call: &Call<'a>) -> Option<&'a [String]> {
    RUNNERS.iter().find_map(|(runners, valued)| {
        let rest = runners.split(", ").find_map(|runner| match runner.split_once(' ') {
            Some((name, verb)) => (name == call.name && call.args.first()? == verb).then(|| &call.args[1..]),
            None => (runner == call.name).then_some(call.args),
        })?;
        Some(Args::leading(rest, valued).1)
    })
}

/// The command that is to run in a container.
fn contained<'a>(call: &Call<'a>) -> Option<&'a [String]> {
    let verb = call.args.iter().position(|word| among(word, "exec run"))?;
    let rest = &call.args[verb + 1..];
    match call.name {
        "kubectl" => rest.splitn(2, |word| word == "--").nth(1),
        _ => Args::leading(rest, CONTAINER_OPTIONS).1.get(1..),
    }
}
