//! Writes superscripts, subscripts and struck-out text in plain characters, as they change the meaning: 10⁵ is not 105.

const SUPERSCRIPTS: (&str, &str) = ("0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ");
const SUBSCRIPTS: (&str, &str) = ("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎");
/// These signs mean the same on the line as off it.
const MARKS: &str = "®©™℠°′″*†‡§¶,，、";
const ORDINAL_ENDINGS: [&str; 4] = ["st", "nd", "rd", "th"];

/// Where a run of text stands against the line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Script {
    #[default]
    Normal,
    Super,
    Sub,
}

impl Script {
    /// Returns the position of a run that is raised by this much, or lowered if it is negative.
    pub fn of_rise(rise: f32) -> Script {
        match rise {
            0.0 => Script::Normal,
            ..0.0 => Script::Sub,
            _ => Script::Super,
        }
    }

    /// Returns a run as it reads in this position: `⁵` or `₂` if Unicode has each character, else `^(a+b)` or `_(max)`.
    ///
    /// Neighbouring runs of one position should be joined first, as `Runs` does.
    pub fn write(self, text: &str) -> String {
        let ((plain, shifted), sign) = match self {
            Script::Normal => return text.to_owned(),
            Script::Super => (SUPERSCRIPTS, '^'),
            Script::Sub => (SUBSCRIPTS, '_'),
        };
        each_line(text, |run| {
            let is_note_mark = run.starts_with('[') && run.ends_with(']');
            if self == Script::Super && (is_note_mark || ORDINAL_ENDINGS.contains(&run)) {
                return run.to_owned();
            }
            let form = |letter: char| match plain.chars().position(|one| one == letter) {
                Some(index) => shifted.chars().nth(index),
                None => (MARKS.contains(letter) || shifted.contains(letter) || ('①'..='⑳').contains(&letter))
                    .then_some(letter),
            };
            run.chars().map(form).collect::<Option<String>>().unwrap_or_else(|| format!("{sign}({run})"))
        })
    }
}

/// Returns struck-out text as `~~old~~`, so that it does not run into what replaced it.
pub fn struck(text: &str) -> String {
    each_line(text, |run| format!("~~{run}~~"))
}

/// The formatting of a run of text that affects its meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Look {
    pub script: Script,
    pub is_struck: bool,
}

/// A text that is put together from runs. Editors split runs anywhere, so those that look alike are joined.
#[derive(Debug, Default)]
pub struct Runs(Vec<(Look, String)>);

impl Runs {
    pub fn push(&mut self, text: &str, look: Look) {
        match self.0.last_mut() {
            Some((last, joined)) if *last == look => joined.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push((look, text.to_owned())),
        }
    }

    pub fn finish(self) -> String {
        let stretches = self.0.chunk_by(|one, next| one.0.is_struck == next.0.is_struck);
        let written = stretches.map(|runs| {
            let text: String = runs.iter().map(|(look, text)| look.script.write(text)).collect();
            if runs[0].0.is_struck { struck(&text) } else { text }
        });
        written.collect()
    }
}

/// Rewrites what stands between line breaks and tabs, and leaves the white space around it outside the marks.
fn each_line(text: &str, rewrite: impl Fn(&str) -> String) -> String {
    let pieces = text.split_inclusive(['\n', '\t']).map(|piece| match piece.trim() {
        "" => piece.to_owned(),
        run => {
            let before = piece.len() - piece.trim_start().len();
            format!("{}{}{}", &piece[..before], rewrite(run), &piece[before + run.len()..])
        }
    });
    pieces.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shifted_run_cannot_be_taken_for_part_of_a_number() {
        let raised = [
            ("5", "⁵"),
            ("-12 ", "⁻¹² "),
            ("n+1", "ⁿ⁺¹"),
            ("0.5", "^(0.5)"),
            ("注", "^(注)"),
            ("1,2", "¹,²"),
            ("st", "st"),
            ("[3]", "[3]"),
            ("®", "®"),
            (" ", " "),
        ];
        for (text, expected) in raised {
            assert_eq!(Script::Super.write(text), expected);
        }
        assert_eq!(Script::Sub.write("2"), "₂");
        assert_eq!(Script::Sub.write("max"), "_(max)");
    }

    #[test]
    fn runs_that_look_alike_are_marked_once() {
        let old = Look { is_struck: true, ..Look::default() };
        let mut runs = Runs::default();
        runs.push("1", old);
        runs.push("", Look::default());
        runs.push("0", old);
        runs.push("5 ", Look { script: Script::Super, ..old });
        runs.push("200", Look::default());
        assert_eq!(runs.finish(), "~~10⁵~~ 200");
        assert_eq!(struck("a\n b"), "~~a~~\n ~~b~~");
    }
}
