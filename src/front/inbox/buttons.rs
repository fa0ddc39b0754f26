//! Handles the answers to questions that are given by pressing a button.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::InboxParts;
use super::act::{at_once, respond};
use crate::base::model::{Caller, Choice, Subject};
use crate::chat::channel::{ButtonPress, Verdict};
use crate::ops::Outcome;
use crate::ops::answer::Answer;
use crate::store::Result;
use crate::store::persist;

pub async fn serve(parts: Arc<InboxParts>, mut presses: mpsc::UnboundedReceiver<ButtonPress>) {
    while let Some(press) = presses.recv().await {
        let verdict = persist(|| parts.store.atomically(|| take(&parts, &press))).await;
        let _ = press.verdict.send(verdict);
    }
}

fn take(parts: &Arc<InboxParts>, press: &ButtonPress) -> Result<Verdict> {
    let open = parts.questions.open(press.chat)?.waiting;
    let Some(question) = open.into_iter().find(|question| question.id == press.question) else {
        return Ok(Verdict::Closed);
    };
    let caller = Caller::speaking(press.person, parts.store.chat(press.chat)?);
    if !parts.approvals.may_answer(&caller, &question)? {
        return Ok(Verdict::NotTheirs);
    }
    let labels: Option<Vec<_>> = press.options.iter().map(|index| question.options.get(*index).cloned()).collect();
    let (choice, labels) = match (&press.options[..], labels, &question.subject) {
        (&[index], Some(labels), _) => (Choice::Option(index), labels),
        ([_, ..], Some(labels), Subject::Ask { several: true, .. }) => (Choice::Options(press.options.clone()), labels),
        _ => return Ok(Verdict::NoSuchOption),
    };
    let verdict = Verdict::Taken { question: question.gist().to_owned(), option: labels.join(", ") };
    match parts.operations.run(&caller, Answer { question, choice }) {
        Ok(Outcome::Later(reply)) => {
            let parts = parts.clone();
            tokio::spawn(async move {
                let reply = reply.await.unwrap_or_else(|error| error.to_string().into());
                persist(|| parts.store.atomically(|| respond(&parts, &caller.chat, &reply, None))).await;
            });
        }
        outcome => respond(parts, &caller.chat, &at_once(outcome)?, None)?,
    }
    Ok(verdict)
}
