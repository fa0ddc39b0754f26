//! Expands shell words, as far as the command's text tells their values. A part that it does not tell becomes a hole:
//! one of three Unicode non-characters that serve as placeholders.

use std::rc::Rc;

use super::args::among;
use super::paths::TEMPORARY;
use super::syntax::Piece;
use super::walk::Walk;
use crate::base::redact::is_secret_variable;

/// The hole for any text at all.
pub const UNKNOWN: char = '\u{FDD0}';
/// The hole for any text that came from the network.
pub const DOWNLOADED: char = '\u{FDD1}';
/// The hole for a number, a date or the name of a file: something that leads to no other folder.
pub const NAME: char = '\u{FDD2}';
pub const HOLES: [char; 3] = [UNKNOWN, DOWNLOADED, NAME];

const MOST_ALTERNATIVES: usize = 256;
const FIELD_COST: usize = 50;

#[derive(Default)]
struct Fields {
    done: Vec<String>,
    open: Option<String>,
}

impl Fields {
    fn push(&mut self, text: &str) {
        self.open.get_or_insert_default().push_str(text);
    }

    fn close(&mut self) {
        self.done.extend(self.open.take());
    }

    fn push_split(&mut self, text: &str) {
        for (at, part) in text.split([' ', '\t', '\n']).enumerate() {
            if at > 0 {
                self.close();
            }
            if !part.is_empty() {
                self.push(part);
            }
        }
    }
}

impl Walk<'_> {
    /// The arguments that a word becomes. Wildcards stay as they are.
    pub fn fields(&mut self, word: &str) -> Vec<String> {
        let mut fields = Fields::default();
        let Some(alternatives) = alternatives(word) else {
            self.raise(crate::base::model::Concern::Unreadable);
            return vec![UNKNOWN.into()];
        };
        for word in alternatives {
            self.expand_word(&word, false, &mut fields);
            fields.close();
        }
        self.spend(FIELD_COST * fields.done.len()).map_or_else(Vec::new, |()| fields.done)
    }

    /// Expands a word without splitting it, as in an assignment.
    pub fn text(&mut self, word: &str) -> String {
        let mut fields = Fields::default();
        self.expand_word(word, true, &mut fields);
        fields.close();
        fields.done.join(" ")
    }

    fn expand_word(&mut self, word: &str, whole: bool, fields: &mut Fields) {
        let (first, rest) = word.split_at(word.find('/').unwrap_or(word.len()));
        let home = match first.strip_prefix('~') {
            Some("") => self.variable("HOME").concat(),
            Some("+") => self.variable("PWD").concat(),
            Some("-") => self.variable("OLDPWD").concat(),
            Some("root") if !self.context.user_home.ends_with("root") => "/root".to_owned(),
            Some(user) if user.chars().all(super::syntax::is_in_name) => {
                self.context.user_home.with_file_name(user).to_string_lossy().into_owned()
            }
            _ => return self.expand(word, whole, fields),
        };
        fields.push(&home);
        self.expand(rest, whole, fields);
    }

    fn expand(&mut self, text: &str, whole: bool, fields: &mut Fields) {
        if self.spend(text.len()).is_none() {
            return;
        }
        for c in text.chars() {
            let values = match self.pieces.get(c) {
                None => {
                    fields.open.get_or_insert_default().push(c);
                    continue;
                }
                Some(Piece::Literal(text)) => {
                    fields.push(self.spend(text.len()).map_or("", |()| &text));
                    continue;
                }
                Some(Piece::Quoted(text)) => {
                    if text.is_empty() {
                        fields.push("");
                    }
                    self.expand(&text, true, fields);
                    continue;
                }
                Some(Piece::Arithmetic(text)) => {
                    self.text(&text);
                    vec![NAME.into()]
                }
                Some(Piece::Output(program)) => {
                    let output = self.in_subshell(|walk| walk.program(&program, ""));
                    // What most programs print is only guessed.
                    let is_exact = output.contains(TEMPORARY) || output.starts_with('%') || *output == *self.shell.cwd;
                    let is_found =
                        self.searches.iter().any(|(root, name)| output.starts_with(&format!("{root}/{name}")));
                    self.shell.is_doubtful |= !is_exact && !is_found && !output.contains(HOLES);
                    vec![output.trim_end_matches('\n').to_owned()]
                }
                Some(Piece::Variable { name, operation }) => self.operate(&name, &operation),
            };
            for (at, value) in values.iter().enumerate() {
                if at > 0 {
                    fields.close();
                }
                match self.spend(FIELD_COST + value.len()) {
                    Some(()) if whole => fields.push(value),
                    Some(()) => fields.push_split(value),
                    None => return,
                }
            }
        }
    }

    fn operate(&mut self, name: &str, operation: &str) -> Vec<String> {
        let is_set = self.shell.variables.contains_key(name);
        let values = self.variable(name).to_vec();
        let value = values.join(" ");
        if self.spend(value.len() + values.len()).is_none() {
            return Vec::new();
        }
        if is_set || name.parse::<usize>().is_ok() {
            self.found.steps.note(|step| step.substitute(name, &value));
        }
        if matches!(operation, "" | "[@]" | "[*]") {
            if !is_set && is_secret_variable(name) {
                self.secret_variable = Some(name.to_owned());
            }
            return values;
        }
        let bare = operation.strip_prefix(':').unwrap_or(operation);
        let operand = self.deeper(|walk| walk.text(bare.trim_start_matches(['-', '=', '+', '?', '%', '#', '/'])));
        let derived = match bare.chars().next() {
            _ if name == "#" => NAME.into(),
            _ if name == "!" => UNKNOWN.into(),
            // The environment is out of sight, so the default stands for it.
            Some(sign @ ('-' | '=')) if value.is_empty() || !is_set && value.starts_with(UNKNOWN) => {
                self.shell.is_doubtful |= !is_set;
                if sign == '=' {
                    self.assign(name, vec![operand.clone()]);
                }
                operand
            }
            Some('-' | '=' | '?') => value,
            Some('+') => operand,
            Some('%') if let Some(stem) = value.strip_suffix(&operand) => stem.to_owned(),
            Some('%') if operand == "/*" => value.rsplit_once('/').map_or(&*value, |(folder, _)| folder).to_owned(),
            Some('#') if let Some(rest) = value.strip_prefix(&operand) => rest.to_owned(),
            Some('#') if operand.starts_with('*') => NAME.into(),
            _ => format!("{value}{NAME}"),
        };
        vec![derived]
    }

    pub fn variable(&self, name: &str) -> Rc<[String]> {
        let name = if name == "*" { "@" } else { name };
        if let Some(values) = self.shell.variables.get(name) {
            return values.clone();
        }
        let path = |path: &std::path::Path| path.to_string_lossy().into_owned();
        let value = match name {
            "PWD" => self.shell.cwd.to_string(),
            "HOME" => path(self.context.user_home),
            "WECREW_HOME" => path(self.context.wecrew_home),
            "XDG_CONFIG_HOME" => path(&self.context.user_home.join(".config")),
            "CODEX_HOME" => path(&self.context.user_home.join(".codex")),
            "CLAUDE_CONFIG_DIR" => path(&self.context.user_home.join(".claude")),
            "TMPDIR" => self.context.scratch.first().map_or("/tmp".to_owned(), |folder| path(folder)),
            "SHELL" | "BASH" => "sh".to_owned(),
            "!" => "%1".to_owned(),
            _ if among(name, "$ ? # RANDOM USER LOGNAME HOSTNAME UID PPID SECONDS LINENO") => NAME.into(),
            _ => match (name.parse::<usize>(), self.shell.variables.get("@")) {
                (Ok(place @ 1..), Some(given)) => given.get(place - 1).cloned().unwrap_or_default(),
                _ => UNKNOWN.into(),
            },
        };
        [value].into()
    }

    pub fn assign(&mut self, name: &str, values: Vec<String>) {
        self.shell.variables.insert(name.into(), values.into());
    }
}

/// The words that `a{b,c}` stands for, unless they are too many.
fn alternatives(word: &str) -> Option<Vec<String>> {
    let (mut done, mut todo) = (Vec::new(), vec![word.to_owned()]);
    while let Some(word) = todo.pop() {
        let mut start = None;
        let innermost = word.match_indices(['{', '}']).find_map(|(at, brace)| match brace {
            "{" => start.replace(at).and(None),
            _ => start.take().map(|start| (start, at)).filter(|&(start, end)| word[start..end].contains(',')),
        });
        let Some((start, end)) = innermost else {
            done.push(word);
            continue;
        };
        let choices = word[start + 1..end].rsplit(',');
        if done.len() + todo.len() + choices.clone().count() > MOST_ALTERNATIVES || word.len() > 4096 {
            return None;
        }
        todo.extend(choices.map(|choice| [&word[..start], choice, &word[end + 1..]].concat()));
    }
    Some(done)
}
