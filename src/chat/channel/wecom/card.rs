//! Builds the WeCom cards whose buttons answer a question.
//!
//! The numbered menu is sent first, since a card shows only a line or two and may not get through.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::parse::Click;
use crate::base::model::{Question, QuestionId, Subject, Time};
use crate::base::text::{Lang, clip};
use crate::chat::channel::Verdict;

const MOST_BUTTONS: usize = 6;
const MOST_OPTIONS: usize = 20;
const DETAIL_CHARS: usize = 112;
/// The key of what is left to press on a card that has been answered.
const SETTLED: &str = "settled";

/// Returns the card for a question, or `None` if it has no options or too many.
pub fn of(question: &Question, lang: Lang) -> Option<Value> {
    let count = Some(question.options.len()).filter(|count| (1..=MOST_OPTIONS).contains(count))?;
    let (title, detail) = question.gist().split_once('\n').unwrap_or((question.gist(), ""));
    let mut card = json!({
        // A task id must never repeat, not from a fresh home, nor when the question is put again.
        "task_id": format!("q_{}_{}_{}", question.id, question.code, Time::now().0),
        "main_title": {"title": clip(title, 26), "desc": lang.card_hint(&question.code)},
    });
    let options = question.options.iter().enumerate();
    if question.subject.asks_permission() && count <= MOST_BUTTONS {
        let button = |(index, label): (usize, &String)| json!({"text": clip(label, 10), "key": index.to_string(), "style": if index == 0 { 1 } else { 2 }});
        card["card_type"] = "button_interaction".into();
        card["button_list"] = options.map(button).collect();
        // A part of a command beside the button that allows it would pass for the whole.
        if question.subject.shows_code() && detail.chars().count() > DETAIL_CHARS {
            card["sub_title_text"] = lang.card_see_above().into();
        } else if question.subject.shows_code() && !detail.is_empty() {
            card["sub_title_text"] = detail.into();
        } else if !detail.is_empty() {
            card["sub_title_text"] = clip(detail, DETAIL_CHARS).into();
        }
    } else {
        let option = |(index, label): (usize, &String)| json!({"id": index.to_string(), "text": clip(&format!("{} {label}", index + 1), 11)});
        let mode = u8::from(matches!(question.subject, Subject::Ask { several: true, .. }));
        card["card_type"] = "vote_interaction".into();
        card["checkbox"] =
            json!({"question_key": "q", "mode": mode, "option_list": Vec::from_iter(options.map(option))});
        card["submit_button"] = json!({"text": lang.card_submit(), "key": "submit"});
    }
    Some(card)
}

/// Returns the question's id and code, and the chosen options. Returns `None` for a settled card's button, or a vote
/// with nothing ticked.
pub fn chosen(click: &Click) -> Option<(QuestionId, String, Vec<usize>)> {
    let ["q", id, code, _] = click.task_id.split('_').collect::<Vec<_>>()[..] else { return None };
    let options: BTreeSet<usize> = click.keys.iter().map(|key| key.parse().ok()).collect::<Option<_>>()?;
    Some((QuestionId(id.parse().ok()?), code.to_owned(), Vec::from_iter(options)))
}

/// Returns the card update that answers a click. It keeps the card's type, as Tencent's plugin does. Only an answer
/// that counts changes the card for anyone else.
pub fn update(click: &Click, user: &str, verdict: &Verdict, lang: Lang) -> Option<Value> {
    let (title, detail) = match verdict {
        Verdict::Taken { question, option } => (lang.card_chosen(option, user), question.as_str()),
        Verdict::Closed => (lang.card_closed(), ""),
        Verdict::NotTheirs => (lang.card_not_yours(), ""),
        Verdict::NoSuchOption => return None,
    };
    let mut card = json!({"task_id": click.task_id, "main_title": {"title": clip(&title, 26)}});
    // The server refuses a card without a button, and a vote card without an option.
    if click.is_vote {
        let (text, is_checked) = match verdict {
            Verdict::Taken { option, .. } => (clip(option, 11), true),
            _ => (lang.card_done(), false),
        };
        let option = json!({"id": SETTLED, "text": text, "is_checked": is_checked});
        card["card_type"] = "vote_interaction".into();
        card["checkbox"] = json!({"question_key": "q", "mode": 0, "disable": true, "option_list": [option]});
        card["submit_button"] = json!({"text": lang.card_done(), "key": SETTLED});
        if !detail.is_empty() {
            card["main_title"]["desc"] = clip(detail, 30).into();
        }
    } else {
        card["card_type"] = "button_interaction".into();
        card["button_list"] = json!([{"text": lang.card_done(), "style": 4, "key": SETTLED}]);
        if !detail.is_empty() {
            card["sub_title_text"] = clip(detail, DETAIL_CHARS).into();
        }
    }
    let mut body = json!({"response_type": "update_template_card", "template_card": card});
    if !matches!(verdict, Verdict::Taken { .. }) {
        body["userids"] = json!([user]);
    }
    Some(body)
}
