//! Escapes a prompt's text, so that no agent takes any of it for an instruction to itself.
//!
//! Agents act on a prompt before their model sees it: they read the file after an `@`, load the skill after a `$`, and
//! so on. No tool call shows that, so no approval can stop it. A [`PromptText`] therefore has no way to a string other
//! than the `for_…` methods, each of which escapes what one kind of reader acts on.
//!
//! `signs` finds the places, and `paths` says which `@` could name a file.
//!
//! | Agent | Acts on | The escape |
//! |---|---|---|
//! | omp | `@file`, `/command`, `^provider/model`, `+500k`, keywords | An invisible mark, which our extension removes |
//! | Claude Code | `@file`, `@agent`, `@server:resource`, `/command`, keywords | Its switch `client_composed` |
//! | Claude Code in a pane | The same, and a line that is an image's path | A backslash; backquotes around that line |
//! | Codex | `$skill`, `[$name](path)`, `[@plugin](plugin://…)` | A backslash |
//! | ACP | Assumed to be all of these | A backslash; a zero-width space before a command |
//!
//! The model sees the backslashes, so one goes only where a name may lead to something that exists. Codex's apps are
//! not listed among its skills, so in a pane a bare `$app` is not escaped; its calls still pass the approvals.

mod paths;
mod signs;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use self::paths::Folders;
use super::{AgentError, OWN_WORDS};

/// The escape mark for omp. omp's triggers do not match across this invisible character, and `omp/literal.js` removes
/// it for the model.
const OMP_MARK: &str = "\u{2063}";
/// The escape mark for agents in which nothing of ours can remove it. Claude Code's terminal would drop an invisible
/// one first.
const BACKSLASH: &str = "\\";
const ABOUT_BACKSLASHES: &str = "A backslash was put into some mentions and keywords above so that they stay plain \
    text. It is not in the original, so leave it out wherever you repeat them.";
const LIST_PATIENCE: Duration = Duration::from_secs(8);

/// Text for an agent. Whatever is not added as the owner's is somebody else's, and triggers nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PromptText(Vec<(Source, String)>);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    Other,
    /// The owner typed it. Keywords and skills work in it; files and commands do not.
    Owner,
    /// An `@file` of the owner's that the agent may read.
    AllowedFile,
    /// The call of one of the agent's own commands, which the owner has asked for. It is always the first piece.
    Command,
}

/// The names of the skills and commands that an agent knows after a sign. Where they are unknown, any word may be one.
#[derive(Clone, Debug, Default)]
pub struct SkillNames(Option<Vec<String>>);

/// The folders in which an agent looks for a relative path.
pub struct Surroundings<'a> {
    pub folders: &'a [&'a Path],
    /// Whether the agent is at work, and so may be in another folder by the time that it reads the text.
    pub may_move: bool,
}

impl SkillNames {
    pub fn known(names: impl IntoIterator<Item = String>) -> SkillNames {
        SkillNames(Some(names.into_iter().collect()))
    }

    /// Awaits the agent's list of names. They stay unknown if the agent fails to list them soon.
    pub async fn listed(list: impl Future<Output = Result<Vec<String>, AgentError>>) -> SkillNames {
        SkillNames(tokio::time::timeout(LIST_PATIENCE, list).await.ok().and_then(Result::ok))
    }

    fn may_include(&self, name: &str) -> bool {
        // A plugin's skill is listed as `plugin:skill`, and answers to its last part too.
        let is_meant = |known: &String| known == name || known.rsplit(':').next() == name.split(':').next();
        self.0.as_ref().is_none_or(|names| names.iter().any(is_meant))
    }
}

impl<T: Into<String>> From<T> for PromptText {
    fn from(text: T) -> PromptText {
        PromptText(vec![(Source::Other, text.into())])
    }
}

impl PromptText {
    /// Wraps text that the owner has typed. No `@file` in it is read.
    pub fn of_owner(text: &str) -> PromptText {
        PromptText(vec![(Source::Owner, text.to_owned())])
    }

    /// Wraps text that the owner has typed. For each `@file` in it, `may_read` is given the existing paths that an
    /// agent could take it for, and says whether the agent may read them by itself.
    pub fn with_owners_files(text: &str, workspace: &Path, mut may_read: impl FnMut(&[PathBuf]) -> bool) -> PromptText {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (Range { start, end }, files) in paths::mentioned(text, workspace) {
            if may_read(&files) {
                pieces.push((Source::Owner, text[done..start].to_owned()));
                pieces.push((Source::AllowedFile, text[start..end].to_owned()));
                done = end;
            }
        }
        pieces.push((Source::Owner, text[done..].to_owned()));
        PromptText(pieces)
    }

    /// Makes the text that runs one of the agent's own commands for the owner. No `@file` in the arguments is read.
    pub fn command(call: &str, arguments: &str) -> PromptText {
        let arguments = (!arguments.is_empty()).then(|| (Source::Owner, format!(" {arguments}")));
        PromptText([(Source::Command, call.to_owned())].into_iter().chain(arguments).collect())
    }

    /// Returns the call and the rest of the text, if it runs a command.
    pub(super) fn as_command(&self) -> Option<(&str, String)> {
        let ((source, call), rest) = self.0.split_first()?;
        (*source == Source::Command).then(|| (call.as_str(), rest.iter().map(|(_, text)| text.as_str()).collect()))
    }

    /// Adds a paragraph, unless it is empty.
    pub fn add(&mut self, more: impl Into<PromptText>) {
        let more = more.into();
        if !more.is_empty() {
            self.0.extend((!self.is_empty()).then(|| (Source::Other, "\n\n".to_owned())));
            self.0.extend(more.0);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|(_, text)| text.is_empty())
    }

    /// Whether the escapes depend on the agent's [`SkillNames`], given the sign that it takes before one.
    pub(super) fn may_name_skills(&self, sign: char) -> bool {
        let any = SkillNames::default();
        let has_one = |text: &str| signs::skills(&as_pasted(text), sign, &any).next().is_some();
        self.0.iter().any(|(source, text)| *source == Source::Other && has_one(text))
    }

    /// Escapes the text for omp with `omp/literal.js` loaded, headless or in a pane. Its model sees the original.
    pub(super) fn for_omp(&self) -> String {
        let text = self.marked(OMP_MARK, |source, text| {
            let mut places: Vec<usize> = signs::mentions(text).chain(signs::omp_skills(text)).collect();
            if source == Source::Other {
                // Unlike a backslash, this mark does not join a word to what is before it, so it goes inside.
                places.extend(signs::omp_keywords(text).map(|at| at + 1));
                places.extend(signs::omp_models_and_budgets(text, |_| true));
            }
            places
        });
        if text.starts_with('/') && self.as_command().is_none() { format!("{OMP_MARK}{text}") } else { text }
    }

    /// Returns the text for a Claude Code frame that has `client_composed` set, which turns all of its expansions off.
    pub(super) fn for_composed_claude_frame(&self) -> String {
        let text = self.unmarked();
        // The space stops a command in versions that do not know that field.
        if text.starts_with('/') { format!(" {text}") } else { text }
    }

    /// Escapes a command's arguments for a Claude Code frame that does not have `client_composed` set.
    pub(super) fn for_claude_command(&self) -> String {
        self.marked(BACKSLASH, |_, text| signs::mentions(text).collect())
    }

    /// Returns the text unescaped, for a worker outside wecrew. That fetches it as the result of a call, where no agent
    /// expands anything.
    pub fn for_pull_worker(&self) -> String {
        self.unmarked()
    }

    /// Escapes the text for pasting into Claude Code's terminal interface.
    pub(super) fn for_claude_terminal(&self, surroundings: &Surroundings, skills: &SkillNames) -> String {
        let folders = Folders::new(surroundings.folders);
        let text = self.as_pasted().with_backslashes(|source, text| match source {
            Source::Other => {
                let files = signs::mentions(text).filter(|at| surroundings.may_move || folders.may_hold(&text[*at..]));
                files.chain(signs::claude_keywords(text)).chain(signs::skills(text, '/', skills)).collect()
            }
            _ => folders.mentions(text).collect(),
        });
        let quote = |line: &str| if paths::drops_image(line) { format!("`{line}`") } else { line.to_owned() };
        text.split('\n').map(quote).collect::<Vec<_>>().join("\n")
    }

    /// Escapes the text for Codex's app server.
    pub(super) fn for_codex(&self, skills: &SkillNames) -> String {
        self.with_backslashes(|source, text| match source {
            Source::Other => signs::skills(text, '$', skills).chain(signs::codex_links(text)).collect(),
            _ => Vec::new(),
        })
    }

    /// Escapes the text for pasting into Codex's terminal interface.
    pub(super) fn for_codex_terminal(&self, skills: &SkillNames) -> String {
        self.as_pasted().for_codex(skills)
    }

    /// Escapes the text for an ACP agent, which may be any of the others behind an adapter, or may copy their triggers.
    pub(super) fn for_acp(&self, workspace: &Path, skills: &SkillNames) -> String {
        let folders = Folders::new(&[workspace]);
        let text = self.with_backslashes(|source, text| {
            let mut places: Vec<usize> = folders.mentions(text).collect();
            if source == Source::Other {
                // `^1.2` and `+5` are too common in code to be touched, and do next to nothing.
                let is_telling = |word: &str| word.contains('/') || word.ends_with(['k', 'K', 'm', 'M', '!']);
                places.extend(signs::omp_models_and_budgets(text, is_telling));
                places.extend(signs::omp_keywords(text).chain(signs::claude_keywords(text)));
                places.extend(signs::skills(text, '/', skills).chain(signs::skills(text, '$', skills)));
                places.extend(signs::codex_links(text));
            }
            places
        });
        if self.as_command().is_some() {
            return text;
        }
        // Agents trim a prompt before they look for a command in it, but leave a zero-width space.
        let text = insert("\u{200b}", &text, signs::omp_skills(&text).collect());
        let trimmed = text.trim_start_matches(signs::is_space);
        if trimmed.starts_with(['/', '!']) { format!("\u{200b}{trimmed}") } else { text }
    }

    fn unmarked(&self) -> String {
        self.0.iter().map(|(_, text)| text.as_str()).collect()
    }

    /// Joins the pieces, with `mark` at the byte offsets that `places` gives for each.
    fn marked(&self, mark: &str, places: impl Fn(Source, &str) -> Vec<usize>) -> String {
        let piece = |(source, text): &(Source, String)| match source {
            Source::AllowedFile | Source::Command => text.clone(),
            _ => insert(mark, text, places(*source, text)),
        };
        self.0.iter().map(piece).collect()
    }

    /// Marks the places with backslashes, and adds a note about them so that the model does not copy them into files.
    fn with_backslashes(&self, places: impl Fn(Source, &str) -> Vec<usize>) -> String {
        const END: &str = "\n</wecrew>";
        let text = self.marked(BACKSLASH, places);
        match text.strip_suffix(END) {
            _ if text.len() == self.0.iter().map(|(_, text)| text.len()).sum::<usize>() => text,
            Some(with_notes) => format!("{with_notes}\n\n{ABOUT_BACKSLASHES}{END}"),
            None => format!("{text}\n\n{OWN_WORDS}{ABOUT_BACKSLASHES}{END}"),
        }
    }

    fn as_pasted(&self) -> PromptText {
        PromptText(self.0.iter().map(|(source, text)| (*source, as_pasted(text))).collect())
    }
}

fn insert(mark: &str, text: &str, mut places: Vec<usize>) -> String {
    places.sort_unstable();
    places.dedup();
    let starts = [0].into_iter().chain(places.iter().copied());
    let ends = places.iter().copied().chain([text.len()]);
    starts.zip(ends).map(|(start, end)| &text[start..end]).collect::<Vec<_>>().join(mark)
}

/// Returns the text without the characters that are dropped on the way into a terminal interface, which could otherwise
/// hide a trigger from us. An escape character could also end the paste, and what followed would be keys.
fn as_pasted(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for letter in text.replace("\r\n", "\n").chars() {
        match letter {
            '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => kept.push('\n'),
            '\n' | '\t' => kept.push(letter),
            // Emoji and some scripts need their joiners and selectors.
            '\u{200c}' | '\u{200d}' | '\u{fe00}'..='\u{fe0f}' | '\u{e0000}'..='\u{e0fff}' => {
                kept.extend(kept.ends_with(|last: char| !last.is_ascii() && !last.is_whitespace()).then_some(letter));
            }
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{3164}' => {}
            '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' => {}
            '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}' => {}
            '\u{13430}'..='\u{1343f}' | '\u{1d173}'..='\u{1d17a}' => {}
            _ => kept.extend((!letter.is_control()).then_some(letter)),
        }
    }
    kept
}
