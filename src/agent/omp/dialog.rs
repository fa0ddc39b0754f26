//! Handles the requests that omp waits on: for a person's answer, or for the result of one of our tools.

use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{Instant, timeout};

use super::form::Form;
use super::frame::{Dialog, DialogMethod, FormDialog, HostToolCall, Number};
use super::request::{DialogReply, Outgoing, Reply};
use crate::agent::waiting::Waiting;
use crate::agent::{Ask, AskAnswer, ToolCall};
use crate::base::model::ToolUse;

/// The option that makes omp open an editor. To the person, the menu and the editor are one question.
const OTHER: &str = "Other (type your own)";

/// A person's answer to a dialog, or the result of one of our tools.
pub enum Outcome {
    Answered(Dialog, Option<AskAnswer>),
    /// The answer to a form's next field, and how long omp will still wait for the form.
    Filled(Form, Option<AskAnswer>, Duration),
    Returned(Result<String, String>),
}

/// The dialogs and calls of our tools that omp has open.
#[derive(Default)]
pub struct Dialogs {
    waiting: Waiting<String, Outcome>,
    /// The typed answer, kept for the editor that is about to open.
    typed: Option<String>,
    /// The questions that take several answers. omp's dialog does not say so, but the call that opens it does.
    several: Vec<String>,
}

impl Dialogs {
    pub fn expect(&mut self, call: &ToolUse) {
        if let ("ask", Some(questions)) = (call.name.as_str(), call.input["questions"].as_array()) {
            let several = questions.iter().filter(|question| question["multi"] == true);
            self.several = several.filter_map(|question| question["question"].as_str().map(Into::into)).collect();
        }
    }

    /// Turns a dialog into a question. Returns `None` if the answer was already known, and has been sent.
    pub fn open(&mut self, mut dialog: Dialog, outgoing: &Outgoing) -> Option<Ask> {
        if dialog.method == DialogMethod::Editor
            && let Some(text) = self.typed.take()
        {
            outgoing.reply(&dialog.id, &Reply::ExtensionUiResponse(DialogReply::Value(text)));
            return None;
        }
        let has_other = dialog.options.pop_if(|option| option == OTHER).is_some();
        // In a series, the title ends in the question's number.
        let is_titled = |question: &String| {
            dialog.title.strip_prefix(question).is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
        };
        let several = has_other && self.several.iter().any(is_titled);
        let (reply, answer) = oneshot::channel();
        let ask = Ask {
            several,
            title: dialog.message.as_ref().map_or(dialog.title.clone(), |more| format!("{}\n{more}", dialog.title)),
            options: shown_options(&dialog),
            free_text: has_other || matches!(dialog.method, DialogMethod::Input | DialogMethod::Editor),
            reply,
        };
        let free_text = ask.free_text;
        let patience = patience(dialog.timeout);
        self.waiting.add(dialog.id.clone(), async move {
            let answer = timeout(patience, answer).await.ok().and_then(Result::ok);
            // Left to itself omp would ask again after each pick.
            let answer = answer.map(|answer| match answer {
                AskAnswer::Option(index) if several => AskAnswer::Options(vec![index]),
                answer => answer,
            });
            Outcome::Answered(dialog, answer.filter(|answer| free_text || !matches!(answer, AskAnswer::Text(_))))
        });
        Some(ask)
    }

    /// Returns a form's first question.
    pub fn open_form(&mut self, dialog: FormDialog, outgoing: &Outgoing) -> Option<Ask> {
        self.go_on(dialog.id, Form::parse(&dialog.html), patience(dialog.timeout), outgoing)
    }

    /// Returns a form's next question. If there is none, it submits the form.
    fn go_on(&mut self, id: String, form: Form, patience: Duration, outgoing: &Outgoing) -> Option<Ask> {
        let ((reply, answer), began) = (oneshot::channel(), Instant::now());
        let Some(ask) = form.question(reply) else {
            outgoing.reply(&id, &Reply::ExtensionUiResponse(DialogReply::Data(form.data)));
            return None;
        };
        self.waiting.add(id, async move {
            let answer = timeout(patience, answer).await.ok().and_then(Result::ok);
            Outcome::Filled(form, answer, patience.saturating_sub(began.elapsed()))
        });
        Some(ask)
    }

    pub fn call(&mut self, HostToolCall { id, tool_name, arguments }: HostToolCall) -> ToolCall {
        let (reply, result) = oneshot::channel();
        self.waiting.add(id, async move {
            Outcome::Returned(result.await.unwrap_or_else(|_| Err("The call was not handled.".into())))
        });
        ToolCall { name: tool_name, arguments, reply }
    }

    /// Returns the next outcome with its request's id. Safe to cancel. Waits for ever while nothing is open.
    pub async fn next_outcome(&mut self) -> (String, Outcome) {
        self.waiting.next().await
    }

    /// Passes an outcome on to omp, or returns the next question of its form.
    pub fn reply(&mut self, (id, outcome): (String, Outcome), outgoing: &Outgoing) -> Option<Ask> {
        let reply = match outcome {
            Outcome::Filled(mut form, answer, patience) => match answer.and_then(|answer| form.answer(answer)) {
                Some(()) => return self.go_on(id, form, patience, outgoing),
                None => Reply::CANCELLED,
            },
            Outcome::Returned(result) => Reply::tool_result(result),
            Outcome::Answered(dialog, answer) => {
                let reply = answer.and_then(|answer| self.translate(&dialog, answer));
                reply.map_or(Reply::CANCELLED, Reply::ExtensionUiResponse)
            }
        };
        outgoing.reply(&id, &reply);
        None
    }

    pub fn withdraw(&mut self, id: &String) {
        self.waiting.withdraw(id);
    }

    /// Cancels all that is open, as an open approval would hold up an abort. omp withdraws tool calls itself, and
    /// ignores this reply to them.
    pub fn cancel_all(&mut self, outgoing: &Outgoing) {
        for id in std::mem::take(self).waiting.withdraw_all() {
            outgoing.reply(&id, &Reply::CANCELLED);
        }
    }

    fn translate(&mut self, dialog: &Dialog, answer: AskAnswer) -> Option<DialogReply> {
        Some(match (dialog.method, answer) {
            (DialogMethod::Confirm, answer) => DialogReply::Confirmed(answer == AskAnswer::Option(0)),
            (DialogMethod::Select, AskAnswer::Text(text)) => self.type_in(text),
            (_, AskAnswer::Text(text)) => DialogReply::Value(text),
            // Typed, since ending the picks takes an arrow key in a series of questions, which RPC cannot send.
            (_, AskAnswer::Options(picks)) => {
                let labels: Option<Vec<_>> = picks.iter().map(|index| dialog.options.get(*index).cloned()).collect();
                self.type_in(labels?.join(", "))
            }
            (_, AskAnswer::Option(index)) => DialogReply::Value(dialog.options.get(index)?.clone()),
        })
    }

    fn type_in(&mut self, text: String) -> DialogReply {
        self.typed = Some(text);
        DialogReply::Value(OTHER.into())
    }
}

fn patience(milliseconds: Number) -> Duration {
    milliseconds.filter(|ms| *ms > 0.0).map_or(Duration::MAX, |ms| Duration::from_millis(ms as u64))
}

fn shown_options(dialog: &Dialog) -> Vec<String> {
    if dialog.method == DialogMethod::Confirm {
        return vec!["Yes".into(), "No".into()];
    }
    let description = |index: usize| dialog.option_details.get(index)?.description.as_deref();
    let show = |(index, option): (usize, &String)| Ask::option(option, description(index));
    dialog.options.iter().enumerate().map(show).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    #[tokio::test]
    async fn a_select_and_its_editor_are_one_question() {
        let (outgoing, mut lines) = Outgoing::new();
        let mut dialogs = Dialogs::default();
        let select = json!({"id": "1", "method": "select", "title": "Which?", "options": ["A", "B", OTHER],
            "optionDetails": [{"description": "first"}, {}, {}]});
        let ask = dialogs.open(from_value(select).unwrap(), &outgoing).unwrap();
        assert_eq!((ask.options, ask.free_text), (vec!["A — first".to_owned(), "B".to_owned()], true));

        ask.reply.send(AskAnswer::Text("C".into())).unwrap();
        let outcome = dialogs.next_outcome().await;
        dialogs.reply(outcome, &outgoing);
        assert!(dialogs.open(from_value(json!({"id": "2", "method": "editor"})).unwrap(), &outgoing).is_none());
        let mut next_value = || serde_json::from_slice::<Value>(&lines.try_recv().unwrap()).unwrap()["value"].take();
        assert_eq!([next_value(), next_value()], [OTHER, "C"]);
    }
}
