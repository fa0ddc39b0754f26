//! Tests how the planner spends a limited number of sends on a queue.

use super::*;
use Purpose::*;

const ROOM: usize = 200;

fn text(purpose: Purpose, text: &str) -> (Purpose, Body) {
    let footer = matches!(purpose, Answer | Reply).then(|| format!("— {purpose:?}"));
    (purpose, Body::Text { text: text.to_owned(), footer, may_be_document: true })
}

/// An answer that takes one send for each of its paragraphs, which begin P1, P2 and so on.
fn long(paragraphs: u32) -> (Purpose, Body) {
    text(Answer, &(1..=paragraphs).map(|n| format!("P{n}{}", ".".repeat(110))).collect::<Vec<_>>().join("\n\n"))
}

fn file() -> (Purpose, Body) {
    (Answer, Body::File)
}

/// Spends the sends that are left, and returns them in short, with the number of posts that then remain. A file is
/// named by its post's place in the queue.
fn spend(posts: Vec<(Purpose, Body)>, left: u32, cap: u32, answer_due: bool) -> (Vec<String>, usize) {
    let item = |(id, (purpose, body))| Item { id: DeliveryId(id), purpose, body };
    let mut queue: Vec<Item> = (0..).zip(posts).map(item).collect();
    let mut budget = Budget { left, cap, piece_chars: ROOM, answer_due, closing: false, told_of_more: false };
    let (lang, mut sent) = (Lang::Zh, Vec::new());
    loop {
        let whole = |delivery| vec![Cover { delivery, rest: None }];
        let (shown, covers) = match next(&queue, &budget, lang) {
            Step::Wait => return (sent, queue.len()),
            Step::Drop(id) => {
                queue.retain(|item| item.id != id);
                continue;
            }
            Step::File(id) => (format!("file {id}"), whole(id)),
            Step::Text { text, covers, tells_of_more } => {
                assert!(units(&text) <= ROOM, "{text}");
                budget.told_of_more |= tells_of_more;
                let text = text.replace(&lang.more_is_waiting(), "MORE").replace(&lang.answer_may_wait(), "LATER");
                (text.replace(&lang.full_text_follows(), "SEE").replace('.', "").replace("\n\n", "|"), covers)
            }
        };
        sent.push(shown);
        budget.left -= 1;
        for Cover { delivery, rest } in covers {
            let at = queue.iter().position(|item| item.id == delivery).unwrap();
            match (rest, &mut queue[at].body) {
                (None, _) => drop(queue.remove(at)),
                (Some((_, Form::Document)), body) => *body = Body::File,
                (Some((rest, _)), Body::Text { text, .. }) => *text = rest,
                _ => panic!("a file has no rest"),
            }
        }
    }
}

#[track_caller]
fn check(spent: (Vec<String>, usize), sent: &[&str], held: usize) {
    assert_eq!(spent, (sent.iter().map(|send| send.to_string()).collect(), held));
}

#[test]
fn what_fits_goes_piece_by_piece() {
    check(spend(vec![long(3), text(Reply, "pong")], 10, 10, false), &["P1", "P2", "P3|— Answer", "pong|— Reply"], 0);
    check(spend(vec![long(3)], 3, 3, false), &["P1", "P2", "P3|— Answer"], 0);
}

#[test]
fn what_does_not_fit_goes_as_its_opening_and_a_document() {
    check(spend(vec![long(4)], 3, 3, false), &["P1|SEE|— Answer", "file 0"], 0);
    check(spend(vec![long(3), file()], 3, 3, false), &["P1|SEE|— Answer", "file 0", "file 1"], 0);
    check(spend(vec![long(9)], 10, 10, true), &["P1|SEE|— Answer", "file 0"], 0);
}

#[test]
fn posts_are_merged_only_when_sends_are_short() {
    let pongs = |count| (0..count).map(|_| text(Reply, "pong")).collect();
    check(spend(pongs(2), 3, 3, false), &["pong|— Reply", "pong|— Reply"], 0);
    check(spend(pongs(4), 3, 3, false), &["pong|pong|pong|pong|— Reply"], 0);
    check(spend(vec![text(Answer, "a"), text(Answer, "b")], 1, 3, false), &["a|— Answer|b|— Answer"], 0);
}

#[test]
fn the_last_send_that_can_says_that_more_is_waiting() {
    check(spend(vec![long(4)], 1, 3, false), &["P1|MORE"], 1);
    check(
        spend(vec![text(Answer, "a"), file(), file(), file()], 3, 3, false),
        &["a|— Answer|MORE", "file 1", "file 2"],
        1,
    );
    check(spend(vec![file(), file(), file(), file()], 3, 3, false), &["file 0", "file 1", "MORE"], 2);
    check(spend(vec![file(), file()], 1, 1, false), &["file 0"], 1);
    check(spend(vec![text(Answer, "a")], 1, 3, true), &["a|— Answer|LATER"], 0);
}

#[test]
fn notices_and_signs_of_life_leave_the_answer_its_sends() {
    check(spend(vec![text(Progress, "busy")], 3, 3, true), &["busy"], 0);
    check(spend(vec![text(Progress, "busy")], 2, 3, true), &[], 0);
    check(spend(vec![text(Progress, "busy"), text(Answer, "a")], 9, 10, false), &["a|— Answer"], 0);
    check(spend(vec![text(Notice, "news")], 2, 3, true), &[], 1);
    check(spend(vec![text(Notice, "news"), text(Answer, "a")], 1, 3, false), &["news|a|— Answer"], 0);
}

#[test]
fn a_question_stands_alone() {
    check(spend(vec![text(Question, "which?"), text(Reply, "x")], 1, 3, false), &["which?|MORE"], 1);
}
