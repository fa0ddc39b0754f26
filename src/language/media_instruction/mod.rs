//! Reads "截取前30秒，再转成动图" or "speed it up 2x" as a list of steps.
//!
//! Skill matching offers short messages here, and most are work for the agent. So the vocabulary is closed: one word
//! from outside it, such as another object, a negation or "how", and the text is no instruction.

mod cut;
mod grammar;
mod step;
mod still;
#[cfg(test)]
mod tests;
mod words;

pub use step::{Format, Point, Span, Step, StepError, length_after};

/// Several times the longest chain of steps that anyone types.
const MAX_BYTES: usize = 1000;

/// Returns the steps, at least one, if the whole of `text` is an instruction about the clip just sent. Values are kept
/// as typed, even impossible ones, for [`length_after`] to explain.
pub fn parse(text: &str) -> Option<Vec<Step>> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let steps = |text: &str| grammar::steps(&words::read(text)?);
    steps(text).or_else(|| steps(&with_commas(text)))
}

/// Replaces spaces with commas, except between English words. In hurried Chinese a space is a comma: 前10秒 声音去了.
fn with_commas(text: &str) -> String {
    text.split_whitespace().fold(String::new(), |joined, part| {
        let is_english = joined.ends_with(|it: char| it.is_ascii()) && part.starts_with(|it: char| it.is_ascii());
        joined + if is_english { " " } else { "," } + part
    })
}
