//! Decides what the next send carries, from the queue and the sends that are left. It does no I/O.

use super::split::take_piece;
use crate::base::model::{Cover, DeliveryId, Form, Purpose};
use crate::base::text::Lang;

/// The sends to reserve for an answer. One of any length fits in two: its opening and a Word file.
const ANSWER_SENDS: u32 = 2;

/// A queued post, as the planner sees it.
pub struct Item {
    pub id: DeliveryId,
    pub purpose: Purpose,
    pub body: Body,
}

/// What a queued post still has to send.
pub enum Body {
    /// The text that is still to go, rendered for the channel.
    Text { text: String, footer: Option<String>, may_be_document: bool },
    /// A file, or a text that goes on as a Word file.
    File,
}

/// The limits that the planner works within: the sends that are left, their size, and what to reserve them for.
pub struct Budget {
    pub left: u32,
    pub cap: u32,
    pub piece_chars: usize,
    /// A turn is under way whose answer will need sends.
    pub answer_due: bool,
    /// The window may close before that answer comes.
    pub closing: bool,
    pub told_of_more: bool,
}

/// What the sender should do next: wait, drop a post, or send a text or a file.
#[derive(Debug, PartialEq)]
pub enum Step {
    Wait,
    Drop(DeliveryId),
    Text { text: String, covers: Vec<Cover>, tells_of_more: bool },
    File(DeliveryId),
}

pub fn next(queue: &[Item], budget: &Budget, lang: Lang) -> Step {
    let reserve = if budget.answer_due { ANSWER_SENDS.min(budget.cap - 1) } else { 0 };
    let spare = budget.left.saturating_sub(reserve);
    if let Some(progress) = queue.iter().find(|item| item.purpose == Purpose::Progress)
        && (queue.len() > 1 || !budget.answer_due || spare == 0)
    {
        return Step::Drop(progress.id);
    }
    if budget.left == 0 || (spare == 0 && queue.iter().all(|item| item.purpose == Purpose::Notice)) {
        return Step::Wait;
    }
    let Some(head) = queue.first() else { return Step::Wait };
    // A file cannot say that more is waiting, so the last send must.
    let must_tell = budget.left == 1 && budget.cap > 1 && queue.len() > 1 && !budget.told_of_more;
    match &head.body {
        Body::Text { .. } => text_step(queue, budget, spare, lang),
        _ if must_tell => Step::Text { text: lang.more_is_waiting(), covers: Vec::new(), tells_of_more: true },
        Body::File => Step::File(head.id),
    }
}

fn text_step(queue: &[Item], budget: &Budget, spare: u32, lang: Lang) -> Step {
    let compose = |room| compose(queue, budget, spare, room, lang);
    let (text, covers) = compose(budget.piece_chars);
    let note = if leaves_some_untold(queue, &covers, budget.left - 1) {
        lang.more_is_waiting()
    } else if budget.answer_due && (budget.left == 1 || (budget.closing && queue[0].purpose == Purpose::Progress)) {
        lang.answer_may_wait()
    } else {
        return Step::Text { text, covers, tells_of_more: false };
    };
    let (text, covers) = compose(room_beside(budget.piece_chars, &note));
    Step::Text { text: join(&text, Some(&note)), covers, tells_of_more: true }
}

/// Whether the remaining sends all go to files, with something still behind them.
fn leaves_some_untold(queue: &[Item], covers: &[Cover], left_after: u32) -> bool {
    let unfinished = covers.last().and_then(|cover| cover.rest.as_ref()).map(|(_, form)| *form == Form::Document);
    let behind = queue[covers.len()..].iter().map(|item| !matches!(item.body, Body::Text { .. }));
    let are_files: Vec<bool> = unfinished.into_iter().chain(behind).collect();
    are_files.len() > left_after as usize && are_files[..left_after as usize].iter().all(|is_file| *is_file)
}

fn compose(queue: &[Item], budget: &Budget, spare: u32, room: usize, lang: Lang) -> (String, Vec<Cover>) {
    let Item { id, purpose, body: Body::Text { text, footer, may_be_document } } = &queue[0] else {
        return Default::default();
    };
    let footer = footer.as_deref();
    let needs = |items: &[Item]| items.iter().map(|item| sends_needed(item, budget)).fold(0, u32::saturating_add);
    if units(&join(text, footer)) <= room {
        let scarce = needs(queue) > spare && *purpose != Purpose::Question;
        return merge(if scarce { queue } else { &queue[..1] }, room);
    }
    let (own, behind) = (needs(&queue[..1]), needs(&queue[1..]).min(ANSWER_SENDS * (queue.len() as u32 - 1)));
    if *may_be_document && budget.left >= ANSWER_SENDS && own > ANSWER_SENDS && own.saturating_add(behind) > spare {
        let ending = join(&lang.full_text_follows(), footer);
        let opening = take_piece(text, room_beside(room, &ending));
        let cover = Cover { delivery: *id, rest: Some((opening.rest, Form::Document)) };
        return (join(&opening.text, Some(&ending)), vec![cover]);
    }
    let (piece, rest) = cut(text, footer, room);
    let form = if *may_be_document { Form::Text } else { Form::TextOnly };
    (piece, vec![Cover { delivery: *id, rest: rest.map(|rest| (rest, form)) }])
}

/// Joins as many whole texts as fit. Neighbours with the same footer share it, except answers, whose
/// footer gives their cost.
fn merge(queue: &[Item], room: usize) -> (String, Vec<Cover>) {
    let (mut merged, mut last_footer, mut covers) = (String::new(), None, Vec::new());
    for Item { id, purpose, body } in queue {
        let Body::Text { text, footer, .. } = body else { break };
        let shared = last_footer == footer.as_deref() && *purpose != Purpose::Answer;
        let longer = join(&join(&merged, last_footer.filter(|_| !shared)), Some(text));
        if units(&join(&longer, footer.as_deref())) > room {
            break;
        }
        (merged, last_footer) = (longer, footer.as_deref());
        covers.push(Cover { delivery: *id, rest: None });
    }
    (join(&merged, last_footer), covers)
}

/// Returns the next piece, and the text that remains. The footer goes with the last piece, never alone.
fn cut(text: &str, footer: Option<&str>, room: usize) -> (String, Option<String>) {
    if units(&join(text, footer)) <= room {
        return (join(text, footer), None);
    }
    let piece =
        take_piece(text, if units(text) <= room { room_beside(room, footer.unwrap_or_default()) } else { room });
    if piece.rest.is_empty() {
        (join(&piece.text, footer), None)
    } else {
        (piece.text.trim_end().to_owned(), Some(piece.rest))
    }
}

/// Returns how many sends an item needs. It stops counting once that is more than are left.
fn sends_needed(item: &Item, budget: &Budget) -> u32 {
    let Body::Text { text, footer, .. } = &item.body else { return 1 };
    let (mut count, mut rest) = (1, cut(text, footer.as_deref(), budget.piece_chars).1);
    while let Some(text) = rest.filter(|_| count <= budget.left) {
        (count, rest) = (count + 1, cut(&text, footer.as_deref(), budget.piece_chars).1);
    }
    count
}

/// Returns the room for text in a piece that also holds `addition`. With a very small piece size the addition
/// overshoots rather than crowd out the text.
pub fn room_beside(room: usize, addition: &str) -> usize {
    room.saturating_sub(units(addition) + 2).max(room / 2).max(20)
}

fn join(text: &str, addition: Option<&str>) -> String {
    match addition {
        Some(addition) if text.is_empty() => addition.to_owned(),
        Some(addition) => format!("{}\n\n{addition}", text.trim_end()),
        None => text.to_owned(),
    }
}

fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

#[cfg(test)]
mod tests;
