//! The stages of matching that go by a message's words: aliases, then keywords, then either with a word misspelt.

use std::sync::LazyLock;

use regex_lite::Regex;

use super::cover::{Cover, Kind};
use super::lexicon::{Group, Hit};
use super::message::{Message, head};
use super::slot::{Slot, regex};
use super::{Match, Need, Situation, Skill, Skills, Stage};
use crate::base::model::Action;

/// No command is longer than these.
const MOST_CHARS: usize = 120;
const MOST_ATOMS: usize = 36;
const LEAST_COVERAGE: f32 = 0.8;

/// Where a command may end and words for the agent begin: after "session", or before a fresh clause.
static BREAK: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?<after>(?:会话|\bsession\b)(?:里面|里|中)?)|[,。;:!\n]|帮我|帮忙|然后|接着|继续|\band\b|\bthen\b")
});
static LINK: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)^(?:[\s　,，。.;；:：!！、~～]|然后|然後|并且|並且|(?:and|then)\b)*"));
/// Matches words after a command that are about the session or about switching, and are no task to do there.
static NO_TASK: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^(?:的|时|后|之后|以后|之前|会|就|总|老是|是|有|没|不了|失败|报错|为什么|怎么|了|吗|呢|功能|逻辑|接口|表|管理|列表|模块|页面",
        r"|(?:is|was|does|doesn't|fails|failed|crashes|when|in|of|store|table|handler)\b)",
    ))
});

/// As much of a message as skills look at.
pub fn opening(text: &str) -> &str {
    head(text, MOST_CHARS)
}

impl Skills {
    /// Matches a message by its words alone. It loads jieba for a short Chinese message.
    pub fn by_words(&self, text: &str, situation: &Situation) -> Option<Match> {
        let text = text.trim();
        let message = Message::new(opening(text));
        let is_short = message.typed.len() == text.len() && message.atoms.len() <= MOST_ATOMS;
        let whole = || self.best(&message, situation, |_| true, |_| true, coverage);
        let instruction = || self.as_instruction(text, situation);
        (is_short.then(whole).flatten())
            .or_else(|| (message.typed.len() == text.len()).then(instruction).flatten())
            .or_else(|| self.with_rest(text, &message, situation))
            .or_else(|| is_short.then(|| self.by_spelling(text, situation)).flatten())
    }

    /// Matches a message that is a command word for word, once its misspelt words are mended. Two syllables are too
    /// little for a risky skill: 听下 is no 停下.
    fn by_spelling(&self, text: &str, situation: &Situation) -> Option<Match> {
        let fits = |cover: &Cover| cover.is_complete() && (!cover.skill.is_risky() || cover.evidence() >= 4);
        self.best(&Message::loose(text), situation, |_| true, fits, coverage)
    }

    fn best(
        &self,
        message: &Message,
        situation: &Situation,
        wanted: fn(&Skill) -> bool,
        fits: fn(&Cover) -> bool,
        coverage: fn(&Cover) -> Option<f32>,
    ) -> Option<Match> {
        let hits = self.hits(message);
        let stage = |exact| if message.is_loose { Stage::Spelling } else { exact };
        let skills = self.skills.iter().filter(|skill| wanted(skill) && skill.can_run(situation));
        let covers: Vec<Cover> = skills
            .filter(|skill| is_mentioned(skill, &hits))
            .filter_map(|skill| Cover::new(self, skill, message, &hits, situation))
            .filter(fits)
            .collect();
        let mut aliases = covers.iter().filter(|cover| cover.is_alias(&self.padding));
        aliases.find_map(|cover| cover.skill.matched(stage(Stage::Substring), 1.0, &cover.values)).or_else(|| {
            let matches = covers.iter().rev().filter(|cover| cover.has_keywords()).filter_map(|cover| {
                Some((cover.skill.matched(stage(Stage::Keyword), coverage(cover)?, &cover.values)?, cover.evidence()))
            });
            let best = matches.max_by(|a, b| a.0.score.total_cmp(&b.0.score).then(a.1.cmp(&b.1)));
            best.map(|(found, _)| found)
        })
    }

    fn as_instruction(&self, text: &str, situation: &Situation) -> Option<Match> {
        let takes_it = |skill: &&Skill| match skill.slots[..] {
            [Slot::Instruction] => crate::language::media_instruction::parse(text).is_some(),
            [Slot::Reminder] => crate::language::time_phrase::reminder(text).is_some(),
            _ => false,
        };
        let skill = self.skills.iter().filter(|skill| skill.can_run(situation)).find(takes_it)?;
        skill.matched(Stage::Keyword, 1.0, &[Some(text.to_owned())])
    }

    /// Matches a command that is followed by a task for the agent, as in "切到 ppt 会话帮我做个封面". The command must
    /// be known word for word, which needs no jieba.
    fn with_rest(&self, text: &str, message: &Message, situation: &Situation) -> Option<Match> {
        let hits = self.lexicon.hits(message);
        self.skills.iter().find(|skill| skill.takes_rest && is_mentioned(skill, &hits))?;
        let breaks = BREAK.captures_iter(&message.simple).filter_map(|found| {
            let at = found.name("after").map_or(found.get(0)?.start(), |word| word.end());
            let last = message.atoms.iter().take(MOST_ATOMS).rposition(|atom| atom.simple.end <= at)?;
            let is_in_address = message.simple[at..].starts_with(':') && message.is_in_path(&(last..last + 1));
            (!is_in_address).then(|| message.atoms[last].typed.end)
        });
        let mut breaks: Vec<usize> = breaks.take(4).collect();
        breaks.dedup();
        // The longest command first, so that a name after "会话" is not taken for a task.
        breaks.into_iter().rev().find_map(|at| {
            let (command, rest) = text.split_at(at);
            let rest = &rest[LINK.find(rest).map_or(0, |link| link.end())..];
            if rest.is_empty() || NO_TASK.is_match(&Message::new(head(rest, 12)).simple) {
                return None;
            }
            let is_exact = |cover: &Cover| cover.is_complete().then_some(1.0);
            let found = self.best(
                &Message::new(command),
                situation,
                |skill| skill.takes_rest,
                |cover| cover.has_arguments(),
                is_exact,
            )?;
            // What a new session is for describes it, and is no task.
            let purpose = ["用来", "用于", "用來", "用於", "for "].iter().find_map(|word| rest.strip_prefix(word));
            Some(match (&found.action, purpose) {
                (Action::Command(line), Some(purpose)) if line.starts_with("/session new") => {
                    Match { action: Action::Command(format!("{line} {}", purpose.trim())), ..found }
                }
                _ => Match { rest: Some(rest.to_owned()), ..found },
            })
        })
    }
}

/// Whether the message has an alias or the keywords of the skill. This quick test spares most skills the splitting and
/// the search for arguments.
fn is_mentioned(skill: &Skill, hits: &[Hit]) -> bool {
    let has = |group: &Group| hits.iter().any(|hit| group.has(hit));
    has(&skill.aliases) || skill.keywords.iter().any(|way| way.iter().all(has))
}

/// Returns the share of the message that the skill covers, or `None` if that is too small or a leftover word matters.
/// An unknown noun does, as it is an object that the skill does not have: "重启数据库". An unknown verb may be
/// the real request, as in 帮助文档补一下, which the learned stage judges better.
fn coverage(cover: &Cover) -> Option<f32> {
    let leftovers = cover.leftovers();
    let is_learned = !cover.skill.is_users && cover.skill.needs != Some(Need::Schedule);
    let worst = if cover.skill.is_risky() || is_learned { Kind::Grammar } else { Kind::Plain };
    // jieba takes some telling words for adverbs, such as the 重复 of 把上传的文件里重复的删掉.
    let most_atoms = if cover.skill.destructive { 1 } else { MOST_ATOMS };
    let is_harmless = leftovers.iter().all(|word| word.kind <= worst && word.atoms.len() <= most_atoms)
        && leftovers.iter().filter(|word| word.kind == Kind::Plain).count() <= usize::from(cover.evidence() >= 4);
    Some(cover.coverage(&leftovers)).filter(|share| is_harmless && *share >= LEAST_COVERAGE)
}
