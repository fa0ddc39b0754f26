//! Models programs that list, search and print.

use super::{Call, Effect};
use crate::policy::approval::args::{Args, among};
use crate::policy::approval::expand::{DOWNLOADED, NAME, UNKNOWN};
use crate::policy::approval::paths::Access;
use crate::policy::approval::walk::{Machine, Walk};

/// Programs that print names and numbers, and show no file's contents.
const FACTS: &str = "date seq expr nproc whoami id groups uname hostname arch uptime pgrep pidof uuidgen tty getconf cal \
    df du free stat file jobs whereis";
const LISTERS: &str = "ls tree exa eza";
/// Programs that print their input, or some of its lines.
const COPIERS: &str = "cat head tail tac sort uniq less more bat nl shuf";
/// Programs whose output is derived from their input.
const FILTERS: &str =
    "cut paste column rev fold fmt expand comm join wc md5sum sha1sum sha256sum sha512sum shasum md5 cksum";
const DECODERS: &str = "diff cmp od xxd hexdump strings base64 base32 iconv zcat bzcat xzcat nm objdump readelf ldd bc";
const SEARCH_OPTIONS: &str = "e f A B C m g t T regexp file include exclude exclude-dir glob iglob type type-not \
    max-count context after-context before-context";

impl Walk<'_> {
    pub(super) fn reader(&mut self, call: &Call) -> Option<Effect> {
        let Call { name, args: words, input } = *call;
        let output = match name {
            _ if among(name, FACTS) => NAME.into(),
            _ if among(name, LISTERS) => {
                let folders = Args::parse(words, "I L ignore").operands;
                folders.iter().for_each(|folder| self.touch(folder, Access::List));
                let named = folders.into_iter().filter(|path| path.contains('*')).map(|path| format!("{path}\n"));
                named.chain([NAME.into()]).collect()
            }
            _ if among(name, COPIERS) => {
                let args = Args::parse(words, valued_options(name));
                let counts_lines =
                    |operand: &&str| name != "cat" && operand.trim_start_matches('+').parse::<u64>().is_ok();
                let text = self.contents(
                    &args.operands.iter().copied().filter(|file| !counts_lines(file)).collect::<Vec<_>>(),
                    input,
                );
                self.write_outputs(name, &args);
                text
            }
            "tr" => made_from(input),
            "wc" => {
                self.contents(&Args::parse(words, "").operands, input);
                NAME.into()
            }
            _ if among(name, FILTERS) => {
                made_from(&self.contents(&Args::parse(words, valued_options(name)).operands, input))
            }
            _ if among(name, DECODERS) => {
                let args = Args::parse(words, valued_options(name));
                let text = self.contents(&args.operands, input);
                self.write_outputs(name, &args);
                Call { input: &text, ..*call }.unseen()
            }
            "grep" | "egrep" | "fgrep" | "zgrep" | "rg" | "ag" | "ack" => self.search(call),
            "find" | "gfind" => return Some(self.find(words)),
            "fd" | "fdfind" => self.fd(words),
            "sed" | "gsed" | "awk" | "gawk" | "mawk" | "jq" | "yq" => return Some(self.stream_editor(call)),
            _ => return None,
        };
        Some(Effect::Looks(output))
    }

    /// Records the file that a program is told to write in place of printing.
    fn write_outputs(&mut self, name: &str, args: &Args) {
        let second = args.operands.get(1).copied().filter(|file| among(name, "uniq xxd") && *file != "-");
        args.values("o output").into_iter().chain(second).for_each(|file| self.edit(file, Access::Overwrite));
    }

    /// What is in the files, or the input if there are none.
    fn contents(&mut self, files: &[&str], input: &str) -> String {
        let files = if files.is_empty() { &["-"] } else { files };
        let read = |file: &&str| match *file {
            "-" | "/dev/stdin" => self.spend(input.len()).map(|()| input.to_owned()),
            file => {
                self.touch(file, Access::Read);
                Some(self.content(file).or_else(|| self.process_id_in(file)).unwrap_or(UNKNOWN.into()))
            }
        };
        files.iter().map_while(read).collect()
    }

    /// Returns the number in a file such as `server.pid`, so that `kill` can be judged by it.
    fn process_id_in(&mut self, file: &str) -> Option<String> {
        (file.ends_with("pid") && self.shell.machine == Machine::This && !self.shell.is_doubtful).then_some(())?;
        let path = self.locate(file)?;
        self.context.disk.number_in(&path).map(|pid| pid.to_string())
    }

    fn search(&mut self, call: &Call) -> String {
        let args = Args::parse(call.args, SEARCH_OPTIONS);
        let has_pattern = !args.has("e f regexp file files");
        let files = args.operands.get(usize::from(has_pattern)..).unwrap_or_default();
        let is_grep = call.name.ends_with("grep");
        let recurses = if is_grep { args.has("r R recursive") } else { !files.is_empty() || call.input.is_empty() };
        let files = if files.is_empty() && recurses { &["."] } else { files };
        if args.has("l L files files-with-matches files-without-match") {
            files.iter().for_each(|file| self.touch(file, Access::List));
            return files.iter().map(|file| format!("{file}/{NAME}\n")).collect();
        }
        if recurses && (is_grep || args.has("hidden u .")) {
            files.iter().for_each(|file| self.touch(file, Access::Sweep));
        }
        let text = self.contents(files, call.input);
        if args.has("c count") { NAME.into() } else { text }
    }

    fn fd(&mut self, words: &[String]) -> String {
        let mut parts = words.splitn(2, |word| among(word, "-x -X --exec --exec-batch"));
        let args = Args::parse(parts.next().unwrap_or_default(), "e t d E extension type max-depth exclude");
        let root = args.operands.get(1).unwrap_or(&".");
        self.touch(root, Access::List);
        let found = format!("{root}/{NAME}");
        let Some(command) = parts.next() else { return found };
        let place = (!command.iter().any(|word| word.contains('{'))).then(|| "{}".to_owned());
        self.run_for_each(&[&found], &command.iter().cloned().chain(place).collect::<Vec<_>>(), "{}")
    }

    /// Models sed, awk, jq and the like. Their first operand is a program, unless an option gives one.
    fn stream_editor(&mut self, call: &Call) -> Effect {
        let (is_sed, is_awk) = (call.name.ends_with("sed"), call.name.ends_with("awk"));
        let args = Args::parse(
            call.args,
            if is_sed {
                "e f expression file"
            } else if is_awk {
                "f F v"
            } else {
                "f"
            },
        );
        // BSD's `sed -i ''` has an empty suffix, and `yq eval` a verb.
        let operands: Vec<&str> =
            args.operands.iter().copied().filter(|word| !among(word, "e eval") && !word.is_empty()).collect();
        let has_program = !args.has(if is_sed { "e f expression file" } else { "f" });
        let files = operands.get(usize::from(has_program)..).unwrap_or_default();
        let text = made_from(&self.contents(files, call.input));
        let source = operands.first().filter(|_| has_program && is_awk).unwrap_or(&"");
        if args.has("i in-place inplace") {
            files.iter().for_each(|file| self.edit(file, Access::Overwrite));
        } else if ["system", "> \"", ">\"", "| \"", "|\""].iter().any(|sign| source.contains(sign)) {
            self.code("awk", source);
            return Effect::Changes(text);
        }
        Effect::Looks(text)
    }
}

fn valued_options(name: &str) -> &'static str {
    match name {
        "sort" | "shuf" => "o output k t",
        "uniq" => "f s w",
        "cut" => "d f c b",
        "iconv" | "base64" => "o output",
        "xxd" => "c g l s",
        _ => "",
    }
}

/// Returns the hole for output that is derived from `text`. Names stay names, as in `$(echo "$file" | tr A-Z a-z)`.
fn made_from(text: &str) -> String {
    let leads_away = |word: &str| word.starts_with('/') || word.contains("..");
    match text {
        _ if text.contains(DOWNLOADED) => DOWNLOADED.into(),
        _ if text.contains(UNKNOWN) || text.split_whitespace().any(leads_away) => UNKNOWN.into(),
        _ => NAME.into(),
    }
}
