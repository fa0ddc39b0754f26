//! Recognises answers to open questions.

use std::time::Duration;

use super::yes_no::{self, Said};
use crate::base::model::{Choice, Question, Remedy, Subject, Time, fold};
use crate::base::segment::simplify;

/// A list that came this long before another question is no longer what a bare number is about.
const LIST_IN_MIND: Duration = Duration::from_secs(120);

/// The questions of a chat that a message may be an answer to.
#[derive(Default)]
pub struct Open {
    pub waiting: Vec<Question>,
    pub just_lapsed: Vec<Question>,
}

/// What a message is, when it is meant as an answer.
#[derive(Debug, PartialEq)]
pub enum Response {
    Chosen(Question, Choice),
    /// It is not clear which of the open questions is meant.
    WhichQuestion,
    /// It names a question but none of its options.
    NoSuchOption(Question),
    Lapsed(Question),
}

impl Response {
    pub fn may_be_for(&self, asked: &Question) -> bool {
        match self {
            Response::Chosen(question, _) | Response::NoSuchOption(question) => question.id == asked.id,
            Response::WhichQuestion => true,
            Response::Lapsed(_) => false,
        }
    }
}

/// Reads `1`, `k7q 1`, or `k7q` followed by words.
pub fn by_number(text: &str, written_at: Time, open: &Open) -> Option<Response> {
    let (code, rest) = split_code(text);
    let has_code =
        |question: &&Question| question.code == fold(code) && !rest.starts_with(|c: char| c.is_ascii_alphabetic());
    if let Some(question) = open.waiting.iter().find(has_code) {
        return Some(choose(question, rest.trim()).unwrap_or_else(|| Response::NoSuchOption(question.clone())));
    }
    if let Some(question) = open.just_lapsed.iter().find(has_code) {
        return Some(Response::Lapsed(question.clone()));
    }

    let takes_it = |question: &Question| numbered(question, text).is_some();
    if number(text).is_none() && !open.waiting.iter().chain(&open.just_lapsed).any(takes_it) {
        return None;
    }
    let seen = |question: &&Question| question.was_seen_by(written_at);
    let fits =
        |question: &&Question| seen(question) && (choose(question, text).is_some() || !question.subject.is_offer());
    // A pause that a stop or a restart has ended does not make the next question ambiguous.
    // Nor does anything else, once a list or the offer about a failing provider has come after it.
    let is_replaced = |question: &&Question| {
        open.waiting.iter().filter(fits).any(|next| match (&question.subject, &next.subject) {
            (_, newer) if newer.is_list() || matches!(newer, Subject::Outage { .. }) => {
                next.delivered_at >= question.delivered_at
            }
            (lapsed, _) => matches!(lapsed, Subject::Pause { .. }),
        })
    };
    let lapsed = open.just_lapsed.iter().filter(|question| !is_replaced(question)).find(seen);
    let newest = open.waiting.iter().filter(seen).filter_map(|question| question.delivered_at).max();
    let is_old_list = |question: &Question| {
        let age = question.delivered_at.zip(newest).map(|(delivered, newest)| newest.since(delivered));
        question.subject.is_list() && age.is_some_and(|age| age > LIST_IN_MIND)
    };
    let waiting: Vec<_> = open.waiting.iter().filter(|question| !is_old_list(question)).collect();
    match (waiting.iter().copied().find(fits), lapsed) {
        (Some(only), None) if waiting.len() == 1 => {
            Some(choose(only, text).unwrap_or_else(|| Response::NoSuchOption(only.clone())))
        }
        (Some(_), _) => Some(Response::WhichQuestion),
        (None, lapsed) => lapsed.map(|question| Response::Lapsed(question.clone())),
    }
}

/// Reads an option's own words, or any words where the question takes them, if just one question is meant.
pub fn in_words(text: &str, written_at: Time, open: &Open) -> Option<Response> {
    // Naming the session says what is wanted, whether or not the question had arrived.
    let is_named = |question: &Question| {
        matches!(question.subject, Subject::Elsewhere { .. })
            && question.options.iter().any(|option| squeeze(option) == squeeze(text))
    };
    let seen = open.waiting.iter().filter(|question| question.was_seen_by(written_at) || is_named(question));
    let mut answers = seen.filter_map(|question| choose(question, text));
    let answer = answers.next()?;
    // A yes that was meant for a permission that has just lapsed must not give the next one.
    let has_rival = |lapsed: &Question| {
        matches!(lapsed.subject, Subject::Approval { .. }) && lapsed.was_seen_by(written_at) && !was_withdrawn(lapsed)
    };
    let is_doubtful = yes_no::read(text) == Some(Said::Yes) && open.just_lapsed.iter().any(has_rival);
    Some(if answers.next().is_none() && !is_doubtful { answer } else { Response::WhichQuestion })
}

/// Whether a lapsed question was taken back, as by `/stop`, and did not run out of time.
fn was_withdrawn(question: &Question) -> bool {
    question.expires_at > Time::now()
}

/// Returns the code that the text begins with, if it has the shape of a question's, and the words after it.
pub fn code_in(text: &str) -> Option<(String, &str)> {
    let (code, rest) = split_code(text);
    let code = fold(code);
    let has_shape = matches!(code.as_bytes(), [b'a'..=b'z', b'0'..=b'9', b'a'..=b'z']);
    (has_shape && !rest.starts_with(|c: char| c.is_ascii_alphabetic())).then(|| (code, rest.trim()))
}

/// Whether the words after a code are an answer to that closed question, and not, say, about `m4a` files. With no
/// question, only a number is.
pub fn is_answer_to(closed: Option<&Question>, words: &str) -> bool {
    number(words).is_some() || closed.is_some_and(|question| words.is_empty() || choice(question, words).is_some())
}

fn split_code(text: &str) -> (&str, &str) {
    text.split_at(text.char_indices().nth(3).map_or(text.len(), |(at, _)| at))
}

fn choose(question: &Question, text: &str) -> Option<Response> {
    Some(Response::Chosen(question.clone(), choice(question, text)?))
}

/// What the text means as an answer to that question.
pub fn choice(question: &Question, text: &str) -> Option<Choice> {
    let words = squeeze(text);
    let by_words = || question.options.iter().position(|option| squeeze(option) == words);
    let takes_words = matches!(question.subject, Subject::Ask { free_text: true, .. })
        || (matches!(question.subject, Subject::Plan { .. }) && number(text).is_none());
    numbered(question, text)
        .or_else(|| by_words().map(Choice::Option))
        .or_else(|| yes_or_no(question, text))
        .or_else(|| (takes_words && !text.is_empty()).then(|| Choice::Text(text.to_owned())))
}

/// Reads one number; several where the question takes them; or a refusal with its reason, as in `2 先备份`.
fn numbered(question: &Question, text: &str) -> Option<Choice> {
    const BETWEEN: [char; 9] = [' ', '\u{3000}', '\n', ',', '，', '、', ':', '：', '和'];
    let index = |text: &str| number(text)?.checked_sub(1).filter(|index| *index < question.options.len());
    match question.subject {
        _ if number(text).is_some() => index(text).map(Choice::Option),
        Subject::Ask { several: true, .. } => {
            let picked = text.split(BETWEEN).filter(|part| !part.is_empty()).map(index);
            let picked: std::collections::BTreeSet<usize> = picked.collect::<Option<_>>()?;
            (!picked.is_empty()).then(|| Choice::Options(picked.into_iter().collect()))
        }
        Subject::Approval { .. } | Subject::Plan { .. } | Subject::Review(_) => {
            let (first, reason) = text.split_once(&BETWEEN[..BETWEEN.len() - 1])?;
            let refuses =
                index(first) == Some(1) || matches!(squeeze(first).as_str(), "拒绝" | "返工" | "refuse" | "deny");
            refuses.then(|| Choice::Text(reason.trim().to_owned()))
        }
        _ => None,
    }
}

fn squeeze(text: &str) -> String {
    let text = text.trim_end_matches(['。', '.', '!', '！', '吧']);
    // No option is this long, and simplifying costs time.
    if text.len() > 600 { text.to_owned() } else { simplify(text).replace(' ', "") }
}

/// Reads a plain yes or no, where the question is one that can be answered so.
fn yes_or_no(question: &Question, text: &str) -> Option<Choice> {
    let said = match (&question.subject, squeeze(text).as_str()) {
        (Subject::Elsewhere { .. }, "切过去") | (Subject::Exemption(_), "信任") => Said::Yes,
        (Subject::Elsewhere { .. }, "就在这里") => Said::No,
        // These ask for no rework.
        (Subject::Review(_), "算了" | "算了吧" | "取消" | "不用" | "不用了") => return None,
        _ => yes_no::read(text)?,
    };
    match (&question.subject, said) {
        (Subject::Approval { .. } | Subject::Plan { .. }, Said::NoBecause) => Some(Choice::Text(text.to_owned())),
        (Subject::Outage { remedies, .. }, Said::Wait) => {
            remedies.iter().position(|remedy| matches!(remedy, Remedy::Wait { .. })).map(Choice::Option)
        }
        (_, Said::NoBecause | Said::Wait) => None,
        (Subject::Ask { free_text: false, .. }, _) => {
            let mut alike = (0..question.options.len()).filter(|at| label_says(&question.options[*at]) == Some(said));
            alike.next().filter(|_| alike.next().is_none()).map(Choice::Option)
        }
        (subject, _) => subject.takes_yes_or_no().then_some(Choice::Option(usize::from(said == Said::No))),
    }
}

/// Whether an agent's option is its yes or its no, as `Yes, proceed` and `否 — 保留` are.
fn label_says(option: &str) -> Option<Said> {
    yes_no::read(option.split([',', '，', '—']).next()?.trim())
}

/// Reads an option's number as a phone's keyboard or a voice transcript gives it: `1`, `１`, `【1】`, `1。`.
fn number(text: &str) -> Option<usize> {
    let bare = text.trim_matches(['【', '】', '。', '.', '、', ' ']);
    let digits = fold(Some(bare).filter(|bare| bare.chars().count() <= 2)?);
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::{ApprovalId, ChatId, QuestionId, SessionId, TurnId};

    fn question(code: &str, subject: Subject) -> Question {
        Question {
            id: QuestionId(1),
            chat: ChatId(1),
            code: code.into(),
            subject,
            title: String::new(),
            options: vec!["继续".into(), "不用".into()],
            delivered_at: Some(Time(100)),
            expires_at: Time(900),
        }
    }

    fn offer() -> Question {
        question("k7q", Subject::CarryOn(TurnId(1)))
    }

    fn ask(free_text: bool) -> Question {
        question("m4x", Subject::Ask { session: SessionId(1), free_text, several: false })
    }

    fn check(text: &str, written_at: i64, waiting: &[Question], just_lapsed: &[Question]) -> String {
        let (text, open) = (text.trim(), Open { waiting: waiting.to_vec(), just_lapsed: just_lapsed.to_vec() });
        match by_number(text, Time(written_at), &open).or_else(|| in_words(text, Time(written_at), &open)) {
            Some(Response::Chosen(question, choice)) => format!("{} {choice:?}", question.code),
            None => "Plain".into(),
            Some(other) => format!("{other:?}").split(['(', ' ']).next().unwrap().to_owned(),
        }
    }

    #[test]
    fn one_open_question_takes_a_number_in_any_form_or_the_options_words() {
        for text in ["1", " １ ", "【1】", "1。", "继续", "继续。", "K7Q 1", "k7q1"] {
            assert_eq!(check(text, 200, &[offer()], &[]), "k7q Option(0)", "{text}");
        }
    }

    #[test]
    fn anything_else_passes_an_offer_by() {
        for text in ["3", "0", "1 个就够了", "继续写第二章", "k7quux"] {
            assert_eq!(check(text, 200, &[offer()], &[]), "Plain", "{text}");
        }
    }

    #[test]
    fn a_number_written_before_the_question_came_does_not_answer_it() {
        assert_eq!(check("1", 50, &[ask(true)], &[]), "Plain");
        assert_eq!(check("m4x 2", 50, &[ask(true)], &[]), "m4x Option(1)");
    }

    #[test]
    fn the_code_is_needed_beside_another_question_open_or_just_lapsed() {
        assert_eq!(check("1", 200, &[offer(), ask(false)], &[]), "WhichQuestion");
        assert_eq!(check("1", 200, &[offer()], &[ask(false)]), "WhichQuestion");
        assert_eq!(check("m4x 2", 200, &[offer(), ask(false)], &[]), "m4x Option(1)");
        assert_eq!(check("m4x 2", 200, &[offer()], &[ask(false)]), "Lapsed");
    }

    #[test]
    fn an_agents_question_may_take_words() {
        assert_eq!(check("用蓝色", 200, &[ask(true)], &[]), "m4x Text(\"用蓝色\")");
        assert_eq!(check("7", 200, &[ask(false)], &[]), "NoSuchOption");
    }

    #[test]
    fn an_approval_takes_a_plain_yes_or_no_and_a_refusal_with_its_reason() {
        let open =
            [question("p3d", Subject::Approval { session: SessionId(1), approval: ApprovalId(1), grants: vec![] })];
        for text in ["2 先备份", "2，先备份", "p3d 2 先备份", "拒绝：先备份"] {
            assert_eq!(check(text, 200, &open, &[]), "p3d Text(\"先备份\")", "{text}");
        }
        for (text, meant) in [
            ("允许", "Option(0)"),
            ("好的", "Option(0)"),
            ("不要", "Option(1)"),
            ("别删，先备份", "Text(\"别删，先备份\")"),
        ] {
            assert_eq!(check(text, 200, &open, &[]), format!("p3d {meant}"));
            assert_eq!(check(text, 50, &open, &[]), "Plain", "it had not been seen");
        }
        assert_eq!(check("好", 200, &[open[0].clone(), offer()], &[]), "WhichQuestion");
        assert_eq!(check("好", 200, &open, &open), "WhichQuestion");
        for text in ["可以吗", "等下", "1 个就够了", "2026 年的呢"] {
            assert_eq!(check(text, 200, &open, &[]), "Plain", "{text}");
        }
        assert_eq!(check("2 先备份", 200, &[open[0].clone(), offer()], &[]), "WhichQuestion");
    }

    #[test]
    fn a_yes_picks_the_agents_option_that_says_yes() {
        let options = vec!["No, exit".into(), "Yes, I trust this folder".into()];
        let open = [Question { options, ..ask(false) }];
        assert_eq!([check("好的", 200, &open, &[]), check("不", 200, &open, &[])], ["m4x Option(1)", "m4x Option(0)"]);
        assert_eq!(check("好的", 200, &[question("k7q", Subject::Held(SessionId(1)))], &[]), "Plain");
    }

    #[test]
    fn a_list_from_long_ago_does_not_make_a_number_unclear() {
        let list = question("k7q", Subject::Commands { session: SessionId(1), lines: Vec::new() });
        let later = |at| Question { delivered_at: Some(Time(at)), ..ask(false) };
        assert_eq!(check("1", 900_000, &[list.clone(), later(5000)], &[]), "WhichQuestion");
        assert_eq!(check("1", 900_000, std::slice::from_ref(&list), &[later(50)]), "k7q Option(0)");
        assert_eq!(check("1", 900_000, &[list, later(500_000)], &[]), "m4x Option(0)");
    }

    #[test]
    fn several_numbers_count_only_where_several_may_be_picked() {
        let open = [question("p3d", Subject::Ask { session: SessionId(1), free_text: false, several: true })];
        for text in ["1 2", "2，1", "1和2", "p3d 1、2"] {
            assert_eq!(check(text, 200, &open, &[]), "p3d Options([0, 1])", "{text}");
        }
        assert_eq!(check("1 2", 200, &[ask(false)], &[]), "Plain");
    }
}
