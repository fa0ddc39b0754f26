//! Reads skill files, and says what is wrong with them.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::lexicon::{self, Group, Lexicon};
use super::slot::{self, Slot};
use super::{Action, Description, Need, Skill, Skills};
use crate::base::text::{Lang, line_of};

macro_rules! built_in {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../../skills/", $name, ".toml")))),*] };
}

/// The built-in skills' names and files. Where two skills fit a message equally well, the earlier one wins.
#[rustfmt::skip]
const BUILT_IN: &[(&str, &str)] = built_in![
    "ping", "help", "status", "sessions", "session_switch", "session_new", "session_rm", "stop", "reload", "restart",
    "compact", "new", "model", "usage", "stats", "skills", "share", "files", "clear_files", "outbox", "video",
    "install", "pwd", "projects", "collab", "remind", "schedules", "schedule_pause", "schedule_resume", "schedule_rm",
    "schedule_move", "redo", "undo", "diff", "changes", "todo", "cd", "worktree"
];
const COMMON: &str = include_str!("../../../skills/common/words.toml");

/// An error in a skill file, with where it is.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{}, line {line}: {cause}", file.display())]
pub struct Broken {
    pub file: PathBuf,
    /// The line at fault, or 1 if the fault is in no one line.
    pub line: usize,
    pub cause: String,
}

/// The unparsed text of a skill file, either the user's or a built-in one.
pub struct Source {
    file: PathBuf,
    text: String,
    is_users: bool,
}

type Words = Vec<Spanned<String>>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SkillFile {
    disabled: bool,
    description: Description,
    command: Option<Spanned<String>>,
    run: Option<Spanned<Vec<String>>>,
    related: Vec<String>,
    destructive: bool,
    confirms_guess: bool,
    needs: Option<Need>,
    takes_rest: bool,
    aliases: Words,
    keywords: Vec<Spanned<Words>>,
    extras: Words,
    unless: Words,
    while_running: Option<RunningPart>,
    examples: Vec<String>,
    counter_examples: Vec<String>,
    words: BTreeMap<String, Spanned<String>>,
    choices: BTreeMap<String, BTreeMap<String, Spanned<String>>>,
}

/// The `[while_running]` table: other words for the skill, which count only while a turn runs.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RunningPart {
    aliases: Words,
    keywords: Vec<Spanned<Words>>,
    extras: Words,
    unless: Words,
}

#[derive(Deserialize)]
struct CommonFile {
    padding: String,
    blockers: String,
    counter_examples: Vec<String>,
    words: BTreeMap<String, String>,
}

/// The bytes at fault, and why.
struct Fault(Range<usize>, String);

pub fn read_folder(folder: &Path) -> Vec<Result<Source, Broken>> {
    let unreadable =
        |file: &Path, error| Broken { file: file.to_owned(), line: 1, cause: format!("cannot be read: {error}") };
    let listed = std::fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<PathBuf> = match listed {
        Ok(files) => files,
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => return vec![Err(unreadable(folder, error))],
    };
    // Editors keep hidden files beside the one that is open.
    files.retain(|file| file.extension() == Some("toml".as_ref()) && !name_of(file).starts_with('.') && file.is_file());
    files.sort();
    let read = |file: PathBuf| match crate::base::disk::read(&file) {
        Ok(text) => Ok(Source { file, text, is_users: true }),
        Err(error) => Err(unreadable(&file, error)),
    };
    files.into_iter().map(read).collect()
}

/// Parses the user's skills and the built-in ones that they do not replace. Returns the good ones, and what is wrong
/// with the rest.
pub fn assemble(users: Vec<Result<Source, Broken>>) -> (Skills, Vec<Broken>) {
    let mut skills = without_skills(COMMON).expect("the common words are checked by a test");
    let replaced: Vec<String> = users.iter().flatten().map(|source| name_of(&source.file)).collect();
    let built_in = BUILT_IN.iter().filter(|(name, _)| !replaced.iter().any(|users| users == name));
    let built_in = built_in
        .map(|(name, text)| Ok(Source { file: format!("{name}.toml").into(), text: (*text).into(), is_users: false }));
    let mut broken = Vec::new();
    for source in users.into_iter().chain(built_in) {
        match source.and_then(|source| parse(&source, &mut skills.lexicon).map_err(|fault| source.locate(fault))) {
            Ok(skill) => skills.skills.extend(skill),
            Err(fault) => broken.push(fault),
        }
    }
    (skills, broken)
}

/// Parses the built-in skills and the common words from the files that the binary's copies are made of.
pub fn read_checkout(folder: &Path) -> Result<Skills, Broken> {
    let broken = |file: &Path, cause| Broken { file: file.to_owned(), line: 1, cause };
    let read =
        |file: &Path| crate::base::disk::read(file).map_err(|error| broken(file, format!("cannot be read: {error}")));
    let common = folder.join("common/words.toml");
    let mut skills = without_skills(&read(&common)?).map_err(|cause| broken(&common, cause))?;
    for (name, _) in BUILT_IN {
        let file = folder.join(format!("{name}.toml"));
        let source = Source { text: read(&file)?, file, is_users: false };
        skills.skills.extend(parse(&source, &mut skills.lexicon).map_err(|fault| source.locate(fault))?);
    }
    Ok(skills)
}

fn without_skills(common: &str) -> Result<Skills, String> {
    let common: CommonFile = toml::from_str(common).map_err(|error| error.to_string())?;
    let mut lexicon = Lexicon::default();
    for (name, line) in &common.words {
        let group = lexicon.add(line)?;
        lexicon.name(name, group);
    }
    let (padding, blockers) = (lexicon.add(&common.padding)?, lexicon.add(&common.blockers)?);
    Ok(Skills { skills: Vec::new(), lexicon, padding, blockers, counter_examples: common.counter_examples })
}

/// Parses a skill file, and adds its words to the lexicon. Returns the skill and its `[while_running]` part, or nothing
/// for a skill that is turned off.
fn parse(source: &Source, lexicon: &mut Lexicon) -> Result<Vec<Skill>, Fault> {
    let file: SkillFile = toml::from_str(&source.text)
        .map_err(|error| Fault(error.span().unwrap_or_default(), Lang::En.toml_fault(&source.text, &error)))?;
    if file.disabled {
        return Ok(Vec::new());
    }
    if file.aliases.is_empty()
        && file.keywords.is_empty()
        && file.examples.is_empty()
        && file.while_running.is_none()
        && file.needs != Some(Need::Media)
    {
        return Err(Fault(0..0, "nothing would run this skill: give it `aliases`, `keywords` or `examples`".into()));
    }
    let mut reader = WordReader { lexicon, own: BTreeMap::new() };
    for (name, line) in &file.words {
        let group = reader.line(line)?;
        reader.own.insert(format!("@{name}"), group);
    }
    let (action, slots) = action(&file, &mut reader)?;
    let first_alias = file.aliases.first().and_then(|line| lexicon::expand(line.get_ref()).ok()?.into_iter().next());
    let skill = Skill {
        name: name_of(&source.file),
        is_running_part: false,
        is_users: source.is_users,
        action,
        slots,
        aliases: reader.lines(&file.aliases)?,
        keywords: file.keywords.iter().map(|way| reader.way(way)).collect::<Result<_, _>>()?,
        extras: reader.lines(&file.extras)?,
        unless: reader.lines(&file.unless)?,
        phrases: file.examples.iter().cloned().chain(first_alias).collect(),
        description: file.description,
        related: file.related,
        destructive: file.destructive,
        confirms_guess: file.confirms_guess,
        needs: file.needs,
        takes_rest: file.takes_rest,
        examples: file.examples,
        counter_examples: file.counter_examples,
    };
    let Some(part) = file.while_running else { return Ok(vec![skill]) };
    let while_running = Skill {
        is_running_part: true,
        aliases: reader.lines(&part.aliases)?,
        keywords: part.keywords.iter().map(|way| reader.way(way)).collect::<Result<_, _>>()?,
        extras: reader.lines(&part.extras)?,
        unless: reader.lines(&part.unless)?,
        examples: Vec::new(),
        counter_examples: Vec::new(),
        ..skill.clone()
    };
    Ok(vec![skill, while_running])
}

fn action(file: &SkillFile, reader: &mut WordReader) -> Result<(Action, Vec<Slot>), Fault> {
    match (&file.command, &file.run) {
        (None, None) => Err(Fault(0..0, "give the skill a `command` or a `run`".into())),
        (Some(_), Some(run)) => Err(Fault(run.span(), "a skill has a `command` or a `run`, not both".into())),
        (None, Some(run)) if run.get_ref().first().is_none_or(String::is_empty) => {
            Err(Fault(run.span(), "`run` must begin with a program, as in [\"df\", \"-h\"]".into()))
        }
        (None, Some(run)) => Ok((Action::Run(run.get_ref().clone()), Vec::new())),
        (Some(line), None) if !line.get_ref().starts_with('/') => {
            Err(Fault(line.span(), "`command` must be a slash command; to run a program, use `run`".into()))
        }
        (Some(line), None) => {
            let slots = line.get_ref().split_whitespace().filter_map(slot::name_in).map(|name| {
                if let Some(choices) = file.choices.get(name) {
                    let choices = choices.iter().map(|(value, words)| Ok((value.clone(), reader.line(words)?)));
                    return Ok(Slot::Choice(choices.collect::<Result<_, _>>()?));
                }
                let cause = format!("there is no slot {{{name}}}; define [choices.{name}] or use {}", Slot::NAMES);
                Slot::named(name).ok_or(Fault(line.span(), cause))
            });
            Ok((Action::Command(line.get_ref().clone()), slots.collect::<Result<_, _>>()?))
        }
    }
}

struct WordReader<'a> {
    lexicon: &'a mut Lexicon,
    /// The file's own `[words]`, which other files do not see.
    own: BTreeMap<String, Group>,
}

impl WordReader<'_> {
    fn line(&mut self, line: &Spanned<String>) -> Result<Group, Fault> {
        let (own, others): (Vec<&str>, Vec<&str>) =
            line.get_ref().split(['|', '\n']).partition(|word| self.own.contains_key(word.trim()));
        let mut group = self.lexicon.add(&others.join("|")).map_err(|cause| Fault(line.span(), cause))?;
        own.into_iter().for_each(|name| group.extend(self.own[name.trim()].clone()));
        Ok(group)
    }

    fn lines(&mut self, lines: &Words) -> Result<Group, Fault> {
        let mut group = Group::default();
        for line in lines {
            group.extend(self.line(line)?);
        }
        Ok(group)
    }

    fn way(&mut self, way: &Spanned<Words>) -> Result<Vec<Group>, Fault> {
        if way.get_ref().is_empty() {
            return Err(Fault(way.span(), "an empty list of keywords would fit any message".into()));
        }
        way.get_ref().iter().map(|line| self.line(line)).collect()
    }
}

impl Source {
    fn locate(&self, Fault(bytes, cause): Fault) -> Broken {
        Broken { file: self.file.clone(), line: line_of(&self.text, bytes.start), cause }
    }
}

fn name_of(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
