//! Shows a question or an approval, with the ways to answer it or the answer that it got.

use serde::Serialize;

use super::Party;
use crate::base::model::{
    Approval, ApprovalId, Choice, GivenAnswer, Peer, Question, QuestionId, SessionId, Subject, TaskState, Time, Trigger,
};
use crate::base::redact::redact_known;
use crate::front::http::ApiParts;
use crate::store::Result;

/// A question or approval.
#[derive(Serialize)]
pub struct QuestionView {
    question: QuestionId,
    /// The question in short. For an approval, it is everything in the call that needs approving.
    title: String,
    options: Vec<String>,
    open: bool,
    words: Option<Words>,
    several: bool,
    approval: Option<ApprovalId>,
    /// The whole call, if there is more of it than the title shows.
    call: Option<String>,
    /// What was decided about an approval that is closed.
    outcome: Option<String>,
    answer: Option<Choice>,
    answered_by: Option<Party>,
    has_lapsed: bool,
}

/// What typed words mean, for a question that takes any.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Words {
    Answer,
    /// They choose the second option, and say why.
    Reason,
}

impl ApiParts {
    pub(super) fn question(&self, question: Question) -> Result<QuestionView> {
        let (store, subject) = (&self.store, &question.subject);
        let has_expired = subject.waiting_session().is_none() && question.expires_at < Time::now();
        let open = store.is_question_open(question.id)? && !has_expired;
        let id = if let Subject::Approval { approval, .. } = subject { Some(*approval) } else { None };
        let approval = id.map(|id| store.approval(id)).transpose()?;
        let (title, call) =
            approval.as_ref().map_or_else(|| (redact_known(question.gist()), None), |it| self.asked_about(it));
        let (answer, by) = store.answer_to(question.id)?.map(|GivenAnswer { choice, by }| (choice, by)).unzip();
        let decided_by = approval.as_ref().and_then(|it| it.decided_by).map(|(person, chat)| (person.id, chat));
        let answered_by = match by.flatten().or(decided_by) {
            Some((person, chat)) => Some(self.speaker(person, chat)?),
            None => by.map(|_| self.party(Peer::Hub)).transpose()?,
        };
        Ok(QuestionView {
            question: question.id,
            open,
            words: match subject {
                Subject::Approval { .. } | Subject::Plan { .. } => Some(Words::Reason),
                Subject::Review(task) if store.task(*task)?.state == TaskState::NeedsReview => Some(Words::Reason),
                Subject::Ask { .. } if question.takes_words() => Some(Words::Answer),
                _ => None,
            },
            several: matches!(subject, Subject::Ask { several: true, .. }),
            title,
            options: match subject {
                Subject::Approval { grants, .. } => {
                    grants.iter().map(|it| self.lang.grant(it, self.approvals.window())).collect()
                }
                // These are the agent's own words.
                Subject::Ask { .. } => question.options.clone(),
                _ => question.options.iter().map(|option| self.lang.option_like(option)).collect(),
            },
            approval: id,
            call,
            outcome: approval.filter(|_| !open).map(|it| self.approvals.decision(&it)),
            has_lapsed: answer.is_none() && (has_expired || store.has_question_lapsed(question.id)?),
            answer,
            answered_by,
        })
    }

    /// Returns an agent's question without the words that say who asks. Those are in the daemon's language, and the page
    /// says it in its own.
    pub(super) fn without_asker(&self, title: &str, asker: SessionId) -> Result<String> {
        Ok(title.replacen(&self.config.get().language.agent_asks(&self.store.session(asker)?.name, ""), "", 1))
    }

    /// Returns an approval's title, and the whole call if the title does not show all of it.
    pub(super) fn asked_about(&self, Approval { call, triggers, .. }: &Approval) -> (String, Option<String>) {
        match &triggers[..] {
            [] => (self.lang.call(call), None),
            _ => (self.lang.triggers(call, triggers), (!Trigger::cover(triggers, call)).then(|| self.lang.call(call))),
        }
    }
}
