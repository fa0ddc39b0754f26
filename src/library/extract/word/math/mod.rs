//! Writes equations on one line as a person would type them: `(a+b)/2`, `x²`, `√(x+1)`.

pub(super) mod eq_field;
pub(super) mod mathml;
pub(super) mod mtef;
pub(super) mod omml;

use crate::library::extract::script::Script;

/// Stands where a figure must not touch its neighbour, as in `2 1/3`. `settle` makes it a space or removes it.
pub const GAP: char = '\u{2063}';

/// Resolves the gaps in a finished line.
pub fn settle(line: &str) -> String {
    let is_figure = |letter: char| letter.is_numeric() || letter.is_ascii_alphabetic() || ('α'..='ω').contains(&letter);
    let mut settled = String::with_capacity(line.len());
    for piece in line.split(GAP) {
        if settled.ends_with(is_figure) && piece.starts_with(|next| is_figure(next) || next == '(') {
            settled.push(' ');
        }
        settled.push_str(piece);
    }
    settled
}

fn fraction(above: &str, below: &str) -> String {
    format!("{GAP}{}/{}{GAP}", operand(above), operand(below))
}

fn root(degree: &str, of: &str) -> String {
    let sign = match settle(degree).trim() {
        "" | "2" => "√".to_owned(),
        "3" => "∛".to_owned(),
        degree => format!("{GAP}{}√", shifted(Script::Super, degree)),
    };
    format!("{sign}{}{GAP}", operand(of))
}

fn scripts(base: &str, below: &str, above: &str) -> String {
    let base =
        if base.contains(GAP) || base.contains(['+', '-', '−', '/']) { operand(base) } else { base.to_owned() };
    format!("{base}{}{}", shifted(Script::Sub, below), shifted(Script::Super, above))
}

/// Writes a sum, a product or an integral.
fn series(sign: &str, from: &str, to: &str, of: &str) -> String {
    format!("{} {of}", scripts(sign, from, to))
}

fn matrix(rows: impl Iterator<Item = Vec<String>>) -> String {
    rows.map(|row| row.join(", ")).collect::<Vec<_>>().join("; ")
}

/// Puts an accent, given as a combining character, on a term.
fn accented(base: &str, accent: &str) -> String {
    format!("{}{accent}", operand(base))
}

fn shifted(script: Script, text: &str) -> String {
    let text = settle(text);
    match text.trim() {
        // In Unicode's raised forms, a power of a power would read as one long exponent.
        text if text.chars().any(|letter| letter.is_numeric() && !letter.is_ascii_digit()) => {
            format!("{}({text})", if script == Script::Sub { '_' } else { '^' })
        }
        text => script.write(text),
    }
}

/// Puts a term in brackets, unless it is one number, one word, or in brackets already.
fn operand(term: &str) -> String {
    let term = settle(term);
    let term = term.trim();
    let core = term.trim_end_matches(|letter: char| letter.is_numeric() && !letter.is_ascii_digit());
    let is_number = core.chars().all(|letter| letter.is_ascii_digit() || ".%".contains(letter));
    let is_word = core.chars().count() == 1 || core.chars().all(|letter| ('一'..='龥').contains(&letter));
    if is_number || is_word || is_bracketed(term) { term.to_owned() } else { format!("({term})") }
}

fn is_bracketed(term: &str) -> bool {
    let inner = term.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let depth = |depth: usize, letter| match letter {
        '(' => Some(depth + 1),
        ')' => depth.checked_sub(1),
        _ => Some(depth),
    };
    inner.is_some_and(|inner| inner.chars().try_fold(0, depth).is_some())
}
