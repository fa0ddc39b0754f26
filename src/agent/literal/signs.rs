//! Finds what agents act on in a prompt. Each function gives the byte offsets at which a mark stops that.

use super::SkillNames;

/// Whether Rust or JavaScript takes the character for white space.
pub fn is_space(letter: char) -> bool {
    letter.is_whitespace() || letter == '\u{feff}'
}

/// Finds every `@` that some agent could take for the beginning of a mention. One within an e-mail address is none.
pub fn mentions(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices('@').map(|(at, _)| at).filter(|&at| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let is_within_word = before.ends_with(|last: char| last.is_ascii_alphanumeric());
        let begins_path = ["/", "~/", "./", "../"].iter().any(|start| after.starts_with(start));
        after.starts_with(|next| !is_space(next) || next == '\u{feff}') && (begins_path || !is_within_word)
    })
}

/// Finds `/skill:NAME`, which loads that skill from anywhere in a prompt.
pub fn omp_skills(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices("/skill:").map(|(at, _)| at).filter(|&at| begins_word(text, at))
}

/// Finds the words that make omp add hidden instructions, such as to spread the work over many subagents.
pub fn omp_keywords(text: &str) -> impl Iterator<Item = usize> {
    let found = |word: &'static str| text.match_indices(word).map(move |(at, _)| (at, word.len()));
    let words = ["ultrathink", "orchestrate", "workflowz", "jevify", "chillax"].into_iter().flat_map(found);
    words.filter(|&(at, length)| stands_alone(text, at, length)).map(|(at, _)| at)
}

/// Finds `^PROVIDER/MODEL`, which lets subagents use that model, and `+500k`, which sets a budget of tokens.
pub fn omp_models_and_budgets(text: &str, counts: impl Fn(&str) -> bool) -> impl Iterator<Item = usize> {
    let signs = text.match_indices(['^', '+']).filter(|(at, _)| begins_word(text, *at));
    signs.filter_map(move |(at, sign)| {
        let word = text[at + 1..].split(is_space).next()?;
        (word.starts_with(|first: char| sign == "^" || first.is_ascii_digit()) && counts(word)).then_some(at)
    })
}

/// Finds the words that raise Claude Code's effort or start a workflow, in any letter case and whatever sign is before
/// them.
pub fn claude_keywords(text: &str) -> Vec<usize> {
    let lower = text.to_ascii_lowercase();
    let middles = lower.match_indices("ultra").map(|(at, start)| at + start.len());
    middles.filter(|&at| ["think", "code", "plan", "review"].iter().any(|end| lower[at..].starts_with(end))).collect()
}

/// Finds skills' names after a sign: a `/` that begins a word, as in Claude Code, or a `$` anywhere, as in Codex.
pub fn skills(text: &str, sign: char, names: &SkillNames) -> impl Iterator<Item = usize> {
    text.match_indices(sign).filter_map(move |(at, _)| {
        let rest = &text[at + 1..];
        let (name, place) = match sign {
            '/' if begins_word(text, at) => (rest.split(is_space).next().filter(|word| !word.contains('/'))?, at),
            '/' => return None,
            _ => (rest.split(|letter| !is_of_name(letter)).next()?, at + 1),
        };
        (!name.is_empty() && names.may_include(name)).then_some(place)
    })
}

/// Finds `[$NAME](PATH)`, which loads a skill or an app by its path, and `[@NAME](plugin://…)`, which loads a plugin.
pub fn codex_links(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices('[').filter_map(|(at, _)| {
        let name = text[at + 1..].strip_prefix(['$', '@'])?;
        let target = name.trim_start_matches(is_of_name).strip_prefix(']')?.trim_start().strip_prefix('(')?;
        let is_web_link = ["http://", "https://"].iter().any(|scheme| target.starts_with(scheme));
        (!is_web_link || text[at + 1..].starts_with('$')).then_some(at + 2)
    })
}

fn is_of_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-' | ':')
}

fn begins_word(text: &str, at: usize) -> bool {
    text[..at].chars().next_back().is_none_or(is_space)
}

/// Whether the word at `at` is prose rather than a part of an identifier, a path or a call.
fn stands_alone(text: &str, at: usize, length: usize) -> bool {
    let binds = |letter: char| letter.is_ascii_alphanumeric() || "_-/\\".contains(letter);
    let (before, after) = (&text[..at], &text[at + length..]);
    !before.ends_with(binds) && !before.ends_with('.') && !after.starts_with(binds) && !after.starts_with('(')
}
