//! Models what each program does with its arguments. One that is not known here is taken to change something, but not
//! to be dangerous.

mod builtins;
mod code;
mod find;
mod git;
mod network;
mod processes;
mod readers;
mod tables;
mod tmux;
mod wrappers;
mod writers;

pub use self::code::is_interpreter;
use super::args::{among, program};
use super::expand::{DOWNLOADED, NAME, UNKNOWN};
use super::paths::Access;
use super::rules;
use super::walk::Walk;
use crate::base::model::{Concern, Recovery};

const SYSTEM_PROGRAMS: &str = "/bin/ /sbin/ /usr/ /opt/homebrew/";
/// Options whose value is prose or a pattern, whatever it looks like.
const PROSE_OPTIONS: &str = "-m -k --message --title --body --notes --description --grep --filter --exclude --ignore \
    --ignore-pattern --jq";
const OUTPUT_OPTIONS: &str = "-o -out --out --output --outfile --output-file --result-file --outdir --outDir --out-dir \
    --output-dir --target-dir --dest";
/// Compilers, whose output can be made again.
const COMPILERS: &str = "cc c++ gcc g++ clang clang++ ld rustc swiftc zig nvcc gfortran ghc esbuild tailwindcss";
/// Converters, which write to their last argument.
const CONVERTERS: &str = "ffmpeg magick convert sox";
/// Build tools, which write in the folder where they run.
const BUILDERS: &str = "make gmake cmake ninja meson cargo go npm pnpm yarn bun mvn mvnw gradle gradlew dotnet composer \
    bundle poetry uv pdm tsc";
/// Formatters, which write to the files that they are given, unless told only to check them.
const FORMATTERS: &str = "rustfmt black isort dos2unix unix2dos";

/// One simple command, with its words expanded.
#[derive(Clone, Copy)]
struct Call<'a> {
    /// The program's name without its folder or version: `python` for `/usr/bin/python3.12`.
    name: &'a str,
    args: &'a [String],
    input: &'a str,
}

impl Call<'_> {
    /// Returns a hole for the command's output, of which all that is known is whether it came from the network.
    fn unseen(&self) -> String {
        let downloaded = self.input.contains(DOWNLOADED) || self.args.iter().any(|arg| arg.contains(DOWNLOADED));
        if downloaded { DOWNLOADED } else { UNKNOWN }.into()
    }
}

/// Whether a program changes anything. Each variant holds what the program prints.
enum Effect {
    /// It changes nothing itself. A command that it runs answers for its own changes.
    Looks(String),
    Changes(String),
}

impl Walk<'_> {
    pub fn call(&mut self, words: &[String], input: &str) -> String {
        let [first, args @ ..] = words else { return String::new() };
        let size = input.len() + words.iter().map(|word| word.len() + 12).sum::<usize>();
        // One word may be joined to each of the others, as `cp` does with its folder.
        let joined = words.len() * words.iter().map(String::len).max().unwrap_or(0);
        if self.spend(4 * size + joined / 8).is_none() {
            return String::new();
        }
        self.found.commands.push(words.to_vec());
        let asked = rules::asked_for(self.context.rules, |asked| rules::is_like(words, asked));
        asked.into_iter().for_each(|concern| self.raise(concern));
        self.deeper(|walk| {
            if let Some(body) = walk.shell.functions.get(first.as_str()).cloned() {
                let outer = walk.variable("@").to_vec();
                walk.assign("@", args.to_vec());
                let output = walk.command(&body, input);
                walk.assign("@", outer);
                return output;
            }
            let name = in_lower_case(first);
            let call = Call { name: plain_name(&name), args, input };
            let effect = walk.effect(first, &call);
            let (Effect::Looks(output) | Effect::Changes(output)) = &effect;
            walk.found.steps.note(|step| step.downloads |= output.contains(DOWNLOADED));
            match effect {
                Effect::Looks(output) if is_installed(first) => output,
                Effect::Looks(output) | Effect::Changes(output) => {
                    let proposal =
                        rules::telling_words(words).and_then(|count| rules::command_pattern(&words[..count]));
                    walk.found.change(proposal, words.to_vec());
                    output
                }
            }
        })
    }

    fn effect(&mut self, first: &str, call: &Call) -> Effect {
        let is_vague = first != "[" && call.name.contains([NAME, '*', '?', '[']);
        if first.starts_with(DOWNLOADED) || call.name.contains(DOWNLOADED) {
            self.raise(Concern::RunsDownload);
        } else if call.name.contains(UNKNOWN) || is_vague && is_installed(first) {
            self.raise(Concern::Unreadable);
        } else if first.contains('/') && self.content(first).is_some() {
            return Effect::Changes(self.in_subshell(|walk| walk.script_file(first, call.args, call.input)));
        } else if matches!(call.args, [only] if among(only, "--help --version")) {
            return Effect::Looks(UNKNOWN.into());
        }
        if let Some(effect) = self.own_processes(call) {
            return effect;
        }
        for concern in tables::dangers(call) {
            match concern {
                // These delete containers, remote files and the like, of which a checkpoint has none.
                Concern::Deletes if !among(call.name, "svn hg gio") => self.raise_deletion(Recovery::None),
                Concern::Deletes => self.raise_deletion(Recovery::Unknown),
                concern => self.raise(concern),
            }
        }
        let families = [
            Self::builtin,
            Self::wrapper,
            Self::reader,
            Self::writer,
            Self::git,
            Self::network,
            Self::interpreter,
            Self::tmux,
        ];
        families.iter().find_map(|family| family(self, call)).unwrap_or_else(|| self.other(call))
    }

    fn other(&mut self, call: &Call) -> Effect {
        let mut previous = "";
        for (at, arg) in call.args.iter().enumerate() {
            let (option, value) = arg.split_once('=').filter(|_| arg.starts_with('-')).unwrap_or((previous, arg));
            previous = arg;
            let is_output = among(option, OUTPUT_OPTIONS)
                || call.name.starts_with("pg_dump") && among(option, "-f --file")
                || among(call.name, CONVERTERS) && at + 1 == call.args.len() && option != "-i";
            if is_output && !among(call.name, BUILDERS) && !among(call.name, COMPILERS) {
                self.weigh_overwriting(value, Access::Capture);
            }
            if is_output && (value.starts_with('/') || value.starts_with("..")) {
                self.touch(value, if option.ends_with("ir") { Access::Fill } else { Access::Write });
            } else if !among(option, PROSE_OPTIONS) {
                self.mention(arg);
            }
        }
        if tables::sets_up_shell(call) {
            return Effect::Changes(String::new());
        } else if tables::only_looks(call) {
            return Effect::Looks(call.unseen());
        }
        let has = |options| call.args.iter().any(|arg| among(arg, options));
        if among(call.name, BUILDERS) {
            let elsewhere = call.args.windows(2).find(|pair| among(&pair[0], "-C --directory --prefix --cwd"));
            self.touch(elsewhere.map_or(".", |pair| &pair[1]), Access::Fill);
        } else if has("--write --fix --in-place") || among(call.name, FORMATTERS) && !has("--check --diff") {
            call.args
                .iter()
                .filter(|arg| arg.contains('/') && !arg.starts_with('-'))
                .for_each(|file| self.touch(file, Access::Write));
        }
        Effect::Changes(call.unseen())
    }

    /// Judges a command that another runs in surroundings of its own. A rule for the outer one covers both.
    fn on_behalf(&mut self, step: impl FnOnce(&mut Self) -> String) -> Effect {
        let known = self.found.changes.len();
        let output = self.in_subshell(step);
        self.found.changes.truncate(known);
        Effect::Changes(output)
    }
}

/// Returns a program's name as macOS would find it, where `RM` runs `rm`. The shell's own commands have one spelling.
fn in_lower_case(word: &str) -> String {
    let lower = word.to_ascii_lowercase();
    let is_shells =
        among(&lower, "cd pushd popd export unset local declare set alias read exit return source eval exec");
    if is_shells { word.to_owned() } else { lower }
}

fn plain_name(word: &str) -> &str {
    let name = program(word);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match name.split_once(['.', '@']) {
        _ if among(stem, "python pypy pip perl ruby php lua") => stem,
        Some(("mkfs", _)) => "mkfs",
        Some(("rimraf", _)) => "rimraf",
        _ => name.split_once('@').map_or(name, |(package, _)| package),
    }
}

/// Whether a word names a program on PATH or in a system folder. A project's own `./cat` may do anything.
fn is_installed(word: &str) -> bool {
    !word.contains('/') || SYSTEM_PROGRAMS.split(' ').any(|folder| word.starts_with(folder))
}
