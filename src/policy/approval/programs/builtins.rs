//! Models the shell's own commands, and small programs whose output goes on to name a path.

use std::path::Path;

use super::{Call, Effect};
use crate::base::model::Concern;
use crate::base::redact::is_secret_variable;
use crate::policy::approval::args::{Args, among, program};
use crate::policy::approval::expand::{HOLES, NAME, UNKNOWN};
use crate::policy::approval::paths::{Access, TEMPORARY};
use crate::policy::approval::syntax::unescape;
use crate::policy::approval::walk::Walk;

const SILENT: &str = ": true false test [ exit return break continue wait sleep export local declare typeset readonly \
    ulimit umask hash alias unalias disown getopts let clear";

impl Walk<'_> {
    pub(super) fn builtin(&mut self, call: &Call) -> Option<Effect> {
        let Call { name, args: words, input } = *call;
        let args = Args::parse(words, "");
        let mut output = String::new();
        match name {
            _ if among(name, SILENT) => {}
            "cd" | "pushd" => {
                self.shell.pushed.extend((name == "pushd").then(|| self.shell.cwd.clone()));
                let folder = match args.operand(0) {
                    "" => self.variable("HOME").concat(),
                    "-" => self.variable("OLDPWD").concat(),
                    folder => folder.to_owned(),
                };
                self.enter(&folder);
            }
            "popd" => self.shell.cwd = self.shell.pushed.pop().unwrap_or_else(|| self.shell.cwd.clone()),
            "set" if words.first().is_some_and(|first| first == "--") => self.assign("@", words[1..].to_vec()),
            "set" => {}
            // It may change what wildcards match.
            "shopt" => self.shell.is_doubtful = true,
            "shift" => self.assign("@", self.variable("@").iter().skip(1).cloned().collect()),
            "unset" => args.operands.iter().for_each(|name| self.assign(name, Vec::new())),
            "read" | "mapfile" | "readarray" => self.read(&Args::parse(words, "d n N p u"), input),
            "eval" => output = self.script(&words.join(" "), input),
            "trap" if args.operands.len() > 1 => drop(self.in_subshell(|walk| walk.script(args.operand(0), ""))),
            "trap" => {}
            "source" | "." => return Some(Effect::Changes(self.script_file(words.first()?, &words[1..], input))),
            "echo" => {
                let options = words.iter().take_while(|word| among(word, "-n -e -E -ne -en")).count();
                let text = words[options..].join(" ") + "\n";
                output =
                    if words[..options].iter().any(|option| option.contains('e')) { unescape(&text) } else { text };
            }
            "printf" => output = self.printf(words),
            "printenv" => {
                for name in args.operands.iter().filter(|name| is_secret_variable(name)) {
                    self.raise(Concern::Credentials(format!("${name}")));
                }
                output = self.variable(args.operand(0)).concat();
            }
            "pwd" => output = self.shell.cwd.to_string(),
            "which" | "type" => output = format!("/usr/bin/{}", args.operand(0)),
            "realpath" | "readlink" => output = self.absolute(args.operand(0)),
            "basename" => {
                output = program(args.operand(0).trim_end_matches('/')).replace(UNKNOWN, &NAME.to_string());
                // A suffix has been cut off.
                output.extend((args.operands.len() > 1).then_some(NAME));
            }
            "dirname" => {
                output = match Path::new(args.operand(0)).parent().map(Path::to_string_lossy) {
                    Some(folder) if !folder.is_empty() => folder.into_owned(),
                    _ if args.operand(0).contains(UNKNOWN) => UNKNOWN.into(),
                    _ => ".".to_owned(),
                }
            }
            "mktemp" => return Some(Effect::Changes(self.make_temporary(&Args::parse(words, "p suffix")))),
            "kill" => return Some(self.kill(words)),
            _ => return None,
        }
        Some(Effect::Looks(output))
    }

    fn read(&mut self, args: &Args, input: &str) {
        let line = input.lines().next().unwrap_or_default().trim();
        let mut parts = line.splitn(args.operands.len(), ' ');
        // One hole may stand for several words.
        let missing = line.chars().rfind(|c| HOLES.contains(c)).unwrap_or(UNKNOWN);
        for name in &args.operands {
            let value = parts.next().filter(|part| !part.is_empty()).map_or(missing.into(), str::to_owned);
            self.assign(name, vec![value]);
        }
    }

    fn printf(&mut self, words: &[String]) -> String {
        let (options, rest) = Args::leading(words, "v");
        let Some((format, mut values)) = rest.split_first() else { return String::new() };
        let format = unescape(format).replace("%%", "");
        let mut output = String::new();
        while self.spend(format.len() + 50).is_some() {
            let mut parts = format.split('%');
            output.extend(parts.next());
            for part in parts {
                output.extend(values.split_off_first().map(String::as_str));
                output.extend(part.split_once(|c: char| c.is_ascii_alphabetic()).map(|(_, text)| text));
            }
            if values.is_empty() || !format.contains('%') {
                break;
            }
        }
        if let Some(name) = options.value("v") {
            self.assign(name, vec![std::mem::take(&mut output)]);
        }
        output
    }

    fn make_temporary(&mut self, args: &Args) -> String {
        let folder = match (args.value("p tmpdir"), args.operand(0).rsplit_once('/')) {
            (Some(folder), _) | (_, Some((folder, _))) => folder.to_owned(),
            _ => self.variable("TMPDIR").concat(),
        };
        let made = format!("{folder}/{TEMPORARY}{}", self.temporaries.len());
        self.touch(&made, Access::Write);
        let path = self.locate(&made);
        self.folders.extend(path.clone());
        self.temporaries.extend(path);
        made
    }
}
