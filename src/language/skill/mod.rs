//! Local skills: plain words that run a command at no token cost. `docs/reference/formats.md` describes the files.
//!
//! Every stage asks one thing: does this skill account for the whole message? A message is cut into the skill's own
//! words, its slots and polite padding; whatever is left over counts against the skill.
//!
//! The stages are tried in order. `substring` needs an alias, and `keyword` the skill's words to cover most of the
//! message. `spelling` first mends a word by its pinyin or by one letter. `learned` and `semantic` ask a classifier,
//! the latter with an embedding. These last three are guesses, so they ask before `stop` or a destructive skill.

mod cover;
mod date;
mod file;
mod folder;
mod learned;
mod lexicon;
mod meaning;
mod message;
mod resemble;
mod slot;
mod spelling;
#[cfg(test)]
mod tests;
mod wording;

use std::path::Path;

use jiff::civil::Date;
use serde::Deserialize;

pub use file::Broken;
pub use learned::Lessons;
use lexicon::{Group, Hit, Lexicon};
pub use meaning::for_embedding;
use message::Message;
pub use resemble::resembled_session;
use slot::Slot;
pub use wording::opening;

use crate::base::model::{Action, fold};
use crate::base::text::{Lang, excerpt};

/// The state of the chat when a message comes, as far as skills depend on it.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    /// The sessions' names and descriptions.
    pub sessions: &'a [(String, String)],
    pub current: &'a str,
    /// The names of the agents that are configured.
    pub agents: &'a [&'a str],
    pub turn_running: bool,
    pub has_media: bool,
    /// The schedules' names, and what each is to do.
    pub schedules: &'a [(String, String)],
    pub today: Date,
}

/// A skill that a message has triggered, with the action to run and how sure the match is.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub skill: String,
    pub stage: Stage,
    /// The share of the message that the skill's words cover; for a guess, its probability or cosine.
    pub score: f32,
    pub action: Action,
    /// The message is not plainly that command, and a mistake would cost something.
    pub ask_first: bool,
    /// What to tell the agent after the command has run, as the user spelt it.
    pub rest: Option<String>,
}

impl Match {
    /// Returns what the words were taken for: the command, or the name of a skill that runs a program.
    pub fn understood(&self) -> String {
        match &self.action {
            Action::Command(line) => excerpt(line),
            Action::Run(_) => self.skill.clone(),
        }
    }
}

/// The stage of the cascade that matched a message: by an alias, by keywords, by either with a word misspelt, or by
/// a guess without or with the embedding model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Substring,
    Keyword,
    Spelling,
    Learned,
    Semantic,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Stage::Substring => "substring",
            Stage::Keyword => "keyword",
            Stage::Spelling => "spelling",
            Stage::Learned => "learned",
            Stage::Semantic => "semantic",
        }
    }
}

/// A skill as `/skills` and `/help` show it.
#[derive(Debug, PartialEq)]
pub struct Listed<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub example: &'a str,
    pub is_users: bool,
}

/// All loaded skills, built-in and the user's, ready to be matched against messages.
pub struct Skills {
    skills: Vec<Skill>,
    lexicon: Lexicon,
    /// Words that any command may come wrapped in.
    padding: Group,
    /// Words that send a message to the agent: negations, and words of real work.
    blockers: Group,
    /// Messages for the agent, which every skill's examples compete with.
    counter_examples: Vec<String>,
}

#[derive(Clone)]
struct Skill {
    name: String,
    /// This is the `[while_running]` part of the skill of that name, which lists do not show.
    is_running_part: bool,
    description: Description,
    is_users: bool,
    /// What the skill runs. A command still has its `{slots}`.
    action: Action,
    slots: Vec<Slot>,
    related: Vec<String>,
    destructive: bool,
    confirms_guess: bool,
    needs: Option<Need>,
    takes_rest: bool,
    aliases: Group,
    /// The ways to say it. Each needs a word from every one of its groups, in any order.
    keywords: Vec<Vec<Group>>,
    extras: Group,
    unless: Group,
    /// What can be said to run it, for showing: the examples, then the first alias.
    phrases: Vec<String>,
    examples: Vec<String>,
    counter_examples: Vec<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Description {
    zh: String,
    en: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Need {
    Turn,
    Media,
    Schedule,
}

impl Skills {
    #[cfg(test)]
    pub fn built_in() -> Skills {
        let (skills, broken) = file::assemble(Vec::new());
        assert!(broken.is_empty(), "{broken:?}");
        skills
    }

    /// The built-in skills, with those in `user_folder` added or put in their place. The folder need not exist.
    pub fn load(user_folder: &Path) -> Result<Skills, Vec<Broken>> {
        let (skills, broken) = Skills::load_the_good(user_folder);
        if broken.is_empty() { Ok(skills) } else { Err(broken) }
    }

    pub fn load_the_good(user_folder: &Path) -> (Skills, Vec<Broken>) {
        file::assemble(file::read_folder(user_folder))
    }

    /// The built-in skills as they are in a checkout's `skills/`, which may be newer than this build.
    pub fn from_checkout(folder: &Path) -> Result<Skills, Broken> {
        file::read_checkout(folder)
    }

    pub fn list(&self, lang: Lang) -> Vec<Listed<'_>> {
        self.skills.iter().filter(|skill| !skill.is_running_part).map(|skill| skill.listed(lang)).collect()
    }

    /// The name of the skill that stands for this slash command.
    pub fn with_command(&self, line: &str) -> Option<&str> {
        let line = fold(line);
        let typed: Vec<&str> = line.trim_end_matches(['。', '.', '!']).split_whitespace().collect();
        let fit = |command: &String| {
            let fixed: Vec<&str> =
                command.split_whitespace().take_while(|word| slot::name_in(word).is_none()).collect();
            typed.starts_with(&fixed).then_some(fixed.len())
        };
        let fits = self.skills.iter().rev().filter_map(|skill| {
            let Action::Command(command) = &skill.action else { return None };
            Some((skill.related.iter().chain([command]).filter_map(fit).max()?, skill.name.as_str()))
        });
        fits.max_by_key(|(words, _)| *words).map(|(_, name)| name)
    }
}

impl Skills {
    /// Finds all known words in a message, with the misspelt ones if it is read loosely.
    fn hits(&self, message: &Message) -> Vec<Hit<'_>> {
        let mut hits = self.lexicon.hits(message);
        if message.is_loose {
            hits.extend(self.misspelt_words(message, &hits));
        }
        hits
    }
}

impl Skill {
    fn listed(&self, lang: Lang) -> Listed<'_> {
        let Description { zh, en } = &self.description;
        let (wanted, other) = if lang == Lang::Zh { (zh, en) } else { (en, zh) };
        let example = self.phrases.iter().find(|phrase| phrase.is_ascii() == (lang == Lang::En));
        Listed {
            name: &self.name,
            description: if wanted.is_empty() { other } else { wanted },
            example: example.or(self.phrases.first()).map_or("", String::as_str),
            is_users: self.is_users,
        }
    }

    fn can_run(&self, situation: &Situation) -> bool {
        match self.needs {
            _ if self.is_running_part && !situation.turn_running => false,
            None => true,
            Some(Need::Turn) => situation.turn_running,
            Some(Need::Media) => situation.has_media,
            Some(Need::Schedule) => !situation.schedules.is_empty(),
        }
    }

    /// Whether the skill deletes something, or ends work in progress.
    fn interrupts(&self) -> bool {
        self.destructive || self.needs == Some(Need::Turn)
    }

    /// Whether running the skill by mistake may cost the user more than a second message.
    fn is_risky(&self) -> bool {
        self.interrupts() || matches!(self.action, Action::Run(_))
    }

    /// Builds the match, with the values in the command's slots. Returns `None` if a required slot is empty.
    fn matched(&self, stage: Stage, score: f32, values: &[Option<String>]) -> Option<Match> {
        let action = match &self.action {
            Action::Command(line) => Action::Command(slot::fill(line, &self.slots, values)?),
            fixed @ Action::Run(_) => fixed.clone(),
        };
        let ask_first = match stage {
            Stage::Substring => false,
            Stage::Keyword => self.destructive,
            // The user's own examples are the user's word for what runs their skill.
            Stage::Semantic if self.is_users => self.destructive || self.confirms_guess,
            Stage::Spelling | Stage::Learned | Stage::Semantic => self.is_risky() || self.confirms_guess,
        };
        Some(Match { skill: self.name.clone(), stage, score, action, ask_first, rest: None })
    }
}
