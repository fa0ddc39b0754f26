//! Recognises answers to open questions.

use crate::base::model::{Choice, Question, Subject, Time, fold};
use crate::base::segment::simplify;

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
    let (code, rest) = text.split_at(text.char_indices().nth(3).map_or(text.len(), |(at, _)| at));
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
    let is_replaced = |question: &&Question| {
        matches!(question.subject, Subject::Pause { .. }) && open.waiting.iter().any(|it| fits(&it))
    };
    let lapsed = open.just_lapsed.iter().filter(|question| !is_replaced(question)).find(seen);
    match (open.waiting.iter().find(fits), lapsed) {
        (Some(only), None) if open.waiting.len() == 1 => {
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
    Some(if answers.next().is_none() { answer } else { Response::WhichQuestion })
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
        .or_else(|| by_words().or_else(|| yes_or_no(question, &words)).map(Choice::Option))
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

fn yes_or_no(question: &Question, words: &str) -> Option<usize> {
    const YES: [&str; 14] =
        ["确认", "确定", "是", "是的", "对", "好", "好的", "可以", "行", "嗯", "切过去", "yes", "y", "ok"];
    const NO: [&str; 11] = ["不用", "不用了", "不", "不是", "不要", "否", "取消", "算了", "就在这里", "no", "n"];
    const ALLOW: [&str; 6] = ["允许", "同意", "批准", "allow", "approve", "agree"];
    const REFUSE: [&str; 6] = ["拒绝", "不允许", "不同意", "不行", "deny", "refuse"];
    let among = |yes: &[&str], no: &[&str]| [yes, no].iter().position(|said| said.contains(&words));
    match question.subject {
        // These are about the very message that the person has just sent.
        Subject::Confirm { .. } | Subject::Elsewhere { .. } => among(&YES, &NO),
        // "算了" asks for no rework.
        Subject::Review(_) => among(&ALLOW, &REFUSE).or_else(|| among(&YES, &["不对", "no"])),
        Subject::Plan { .. } => among(&ALLOW, &REFUSE).or_else(|| among(&YES, &NO)),
        // A casual "好" may be about anything, and must not delete files or spend money.
        Subject::Approval { .. } | Subject::Settings { .. } | Subject::SchedulePermission { .. } => {
            among(&ALLOW, &REFUSE)
        }
        Subject::Pause { .. } | Subject::FrequentSchedules(_) => among(&ALLOW, &REFUSE),
        Subject::Exemption(_) => among(&ALLOW, &REFUSE).or_else(|| among(&["信任"], &NO)),
        _ => None,
    }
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
    fn an_approval_takes_a_refusal_with_its_reason_and_no_casual_yes() {
        let open =
            [question("p3d", Subject::Approval { session: SessionId(1), approval: ApprovalId(1), grants: vec![] })];
        for text in ["2 先备份", "2，先备份", "p3d 2 先备份", "拒绝：先备份"] {
            assert_eq!(check(text, 200, &open, &[]), "p3d Text(\"先备份\")", "{text}");
        }
        assert_eq!(check("允许", 200, &open, &[]), "p3d Option(0)");
        for text in ["好", "ok", "1 个就够了", "2026 年的呢"] {
            assert_eq!(check(text, 200, &open, &[]), "Plain", "{text}");
        }
        assert_eq!(check("2 先备份", 200, &[open[0].clone(), offer()], &[]), "WhichQuestion");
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
