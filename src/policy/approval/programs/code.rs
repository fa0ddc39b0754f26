//! Judges source code in another language, given on a command line or as a notebook's cell.
//!
//! It is not parsed. Its strings and comments are set aside, and the rest is searched for the usual ways to delete a
//! file, write one and run a command.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::wrappers::SHELLS;
use super::{Call, Effect, tables};
use crate::base::model::{Concern, Recovery};
use crate::policy::approval::args::{Args, among};
use crate::policy::approval::expand::{DOWNLOADED, NAME, UNKNOWN};
use crate::policy::approval::paths::Access;
use crate::policy::approval::walk::Walk;

const INTERPRETERS: &str =
    "python pypy node nodejs deno bun tsx ts-node ruby perl php lua rscript osascript pwsh powershell";
const BYTE_COST: usize = 20;

fn fixed(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a fixed pattern")
}

static DELETES: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r#"\b(?:(?:os|Deno)\.remove\w*|rmtree|(?:unlink|rmdir)(?:Sync)?|rmSync|(?:fs|fsp|promises|FileUtils)\.rm\w*|File\.delete|send2trash)\s*[("]"#,
    )
});
/// Matches code that runs a command. Here and below, `"7"` stands for the source's string at index 7.
static RUNS: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r#"(?:\b(?:system|popen|Popen|subprocess\.\w+|check_output|check_call|execSync|execFile(?:Sync)?|spawn(?:Sync)?|shell_exec|child_process\.exec|sh)\s*\(|\$|\bsh)([\s\[\],f]*"\d+"(?:[\s\[\],f]*"\d+")*)"#,
    )
});
static QUERIES: LazyLock<Regex> =
    LazyLock::new(|| fixed(r#"\.(?:execute\w*|exec|query|run|sql)\s*\(\s*(?:text\()?f?"(\d+)""#));
static OPENS: LazyLock<Regex> = LazyLock::new(|| {
    fixed(
        r#"\b(open|Path|expanduser|(?:read|write|append)File(?:Sync)?|read|write|makedirs|mkdir(?:Sync)?)\s*\(\s*[rf]?"(\d+)"(?:\)?\s*,\s*(?:mode=)?"(\d+)"|(\)\.write))?"#,
    )
});

pub fn is_interpreter(name: &str) -> bool {
    among(super::plain_name(&name.to_ascii_lowercase()), INTERPRETERS) || among(name, SHELLS)
}

impl Walk<'_> {
    pub(super) fn interpreter(&mut self, call: &Call) -> Option<Effect> {
        let (inline, valued) = match call.name {
            "python" | "pypy" => ("c", "c m W X"),
            "perl" | "ruby" => ("e E", "e E I M m r"),
            "php" => ("r", "r d"),
            "pwsh" | "powershell" => ("c Command", "c Command"),
            name if among(name, INTERPRETERS) => ("e p pe eval print", "e p pe r eval print require import loader"),
            _ => return None,
        };
        // What follows a module's name is the module's.
        if let Some(at) = call.args.iter().take(4).position(|word| word == "-m").filter(|_| inline == "c") {
            return Some(self.on_behalf(|walk| walk.call(&call.args[at + 1..], call.input)));
        }
        let (options, rest) = Args::leading(call.args, valued);
        let file = rest.iter().find(|word| !among(word, "run")).map_or("-", String::as_str);
        let source = match options.values(inline) {
            lines if !lines.is_empty() => Some(lines.join("\n")),
            _ if among(file, "- /dev/stdin") => Some(call.input.to_owned()),
            _ => self.content(file),
        };
        if let Some(source) = source {
            self.code(call.name, &source);
        }
        if among(call.name, "perl ruby") && options.has("i") {
            rest.iter().for_each(|file| self.touch(file, Access::Overwrite));
        }
        Some(self.other(&Call { args: rest, ..*call }))
    }

    pub fn cell(&mut self, language: &str, source: &str) {
        let language = language.to_lowercase();
        let (first_line, rest) = source.split_once('\n').unwrap_or((source, ""));
        if language == "shell" || among(&language, SHELLS) {
            self.script(source, "");
        } else if first_line.trim_end().strip_prefix("%%").is_some_and(|magic| among(magic, SHELLS)) {
            self.script(rest, "");
        } else {
            if language.contains("py") {
                let commands = source.lines().filter_map(|line| line.trim_start().strip_prefix('!'));
                commands.for_each(|command| drop(self.script(command, "")));
            }
            self.code(&language, source);
        }
    }

    /// Searches source code for dangerous calls. `language` is the language's name, or a `#!` line.
    pub(super) fn code(&mut self, language: &str, source: &str) {
        if self.spend(source.len()).is_none() {
            return;
        }
        let uses_hashes = ["py", "perl", "ruby", "awk"].iter().any(|name| language.contains(name));
        let (bare, strings) = set_strings_aside(source, if uses_hashes { "#" } else { "//" });
        if self.spend(BYTE_COST * bare.len()).is_none() {
            return;
        }
        let string =
            |number: &str| number.parse().ok().and_then(|at: usize| strings.get(at).copied()).unwrap_or_default();
        if bare.contains(DOWNLOADED) {
            self.raise(Concern::RunsDownload);
        } else if bare.trim_start().starts_with([UNKNOWN, NAME]) || among(language, "pwsh powershell") {
            self.raise(Concern::Unreadable);
        }
        if DELETES.is_match(&bare) {
            self.raise_deletion(Recovery::Unknown);
        }
        if QUERIES.captures_iter(&bare).any(|query| tables::destroys_data(string(&query[1]))) {
            self.raise(Concern::DestroysData);
        }
        for run in RUNS.captures_iter(&bare) {
            let words: Vec<String> =
                run[1].split('"').skip(1).step_by(2).map(|number| string(number).to_owned()).collect();
            // The code may give the command another folder, or more arguments.
            self.on_behalf(|walk| {
                walk.in_doubt(|walk| match &words[..] {
                    [text] => walk.script(text, ""),
                    words => walk.call(words, ""),
                })
            });
        }
        for open in OPENS.captures_iter(&bare) {
            let mode = open.get(3).map_or("", |mode| string(mode.as_str()));
            let writes = match &open[1] {
                "open" | "expanduser" => mode.len() <= 3 && mode.contains(['w', 'a', 'x', '+']),
                "Path" => open.get(4).is_some(),
                // A file's method has this name too, and takes the text.
                "write" if open.get(3).is_none() => continue,
                function => !function.starts_with("read"),
            };
            let file = self.named(string(&open[2]).as_ref());
            let is_opened = among(&open[1], "open expanduser");
            let keeps = is_opened && mode.contains(['a', 'x']) || open[1].starts_with(['a', 'm']);
            let write = if keeps { Access::Write } else { Access::Overwrite };
            self.touch(&file, if writes { write } else { Access::Read });
        }
    }
}

/// The source without its comments and with a number in place of each string, and the strings.
fn set_strings_aside<'a>(mut rest: &'a str, comment: &str) -> (String, Vec<&'a str>) {
    let (mut bare, mut strings) = (String::new(), Vec::new());
    while let Some(c) = rest.chars().next() {
        if rest.starts_with(comment) {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        } else if let Some(quote) = ["\"\"\"", "'''", "\"", "'", "`"].into_iter().find(|quote| rest.starts_with(quote))
        {
            let text = &rest[quote.len()..];
            let mut escaped = false;
            // A stray quotation mark, as in a regular expression, hides no more than its line.
            let end = text.char_indices().find(|&(at, c)| {
                let ends = !escaped && (text[at..].starts_with(quote) || c == '\n' && among(quote, "\" '"));
                escaped = !escaped && c == '\\';
                ends
            });
            let (string, after) = text.split_at(end.map_or(text.len(), |(at, _)| at));
            bare += &format!("\"{}\"", strings.len());
            strings.push(string);
            rest = after.strip_prefix(quote).unwrap_or(after);
        } else {
            bare.push(c);
            rest = &rest[c.len_utf8()..];
        }
    }
    (bare, strings)
}
