//! Records the policy's verdict on a shell command, and asks the owner where it says to.

use super::Shell;
use crate::base::model::{ApprovalId, Decision, Grant, QuestionId, Subject, Time, Trigger};
use crate::chat::question::Menu;
use crate::policy::approval::Verdict;
use crate::store::{Result, persist};
use crate::work::session::SessionParts;
use crate::work::session::waits::{MOST_SHOWN_CHARS, decision_of, grants, lapse};

impl Shell {
    /// Returns the decision as `/audit` shows it. A harmless command needs none.
    pub(super) async fn decide(&self, verdict: Verdict) -> Option<Decision> {
        let Verdict::Ask { concerns, triggers, always } = verdict else {
            let decision = decision_of(verdict)?;
            persist(|| self.record(&[], Some(&decision))).await;
            return Some(decision);
        };
        let (parts @ SessionParts { store, questions, .. }, grants) = (self.parts(), grants(&concerns, always));
        let (approval, question) = persist(|| store.atomically(|| self.ask(&triggers, &grants))).await;
        if let Some(id) = question {
            let answered =
                self.until(|store| Ok(!store.is_question_open(id)? || store.is_shell_run_stopped(self.run.id)?));
            let has_lapsed = tokio::time::timeout(questions.patience, answered).await.is_err();
            persist(|| {
                let delivered = store.question(id)?.delivered_at.is_some();
                close(parts, question, &if has_lapsed { Decision::Lapsed { delivered } } else { Decision::Withdrawn })
            })
            .await;
        }
        Some(persist(|| store.approval(approval)).await.decision.unwrap_or(Decision::Withdrawn))
    }

    fn record(&self, triggers: &[Trigger], decision: Option<&Decision>) -> Result<ApprovalId> {
        let (store, now) = (&self.parts().store, Time::now());
        store.atomically(|| {
            let approval = store.add_approval_in(self.run.session, None, &self.call, triggers, now)?;
            decision.map_or(Ok(()), |decision| store.decide(approval, decision, None, now)).map(|()| approval)
        })
    }

    /// Stores the approval and asks its question, unless that is too long to show whole.
    fn ask(&self, triggers: &[Trigger], grants: &[Grant]) -> Result<(ApprovalId, Option<QuestionId>)> {
        let (SessionParts { store, config, questions, .. }, session) = (self.parts(), self.run.session);
        let lang = config.get().language;
        let title = lang.approval(&store.session(session)?.name, &self.call, triggers);
        if title.chars().count() > MOST_SHOWN_CHARS {
            return Ok((self.record(triggers, Some(&Decision::TooLong))?, None));
        }
        let window = std::time::Duration::from_secs(config.get().approval.window_secs);
        let options = grants.iter().map(|grant| lang.grant(grant, window)).collect();
        let approval = self.record(triggers, None)?;
        let subject = Subject::Approval { session, approval, grants: grants.to_vec() };
        let question = questions.ask(self.order.chat, Menu { subject, title, options }, None)?;
        store.hold_shell_run(self.run.id, question).map(|()| (approval, Some(question)))
    }
}

/// Closes a command's question with this decision, if it is still open.
pub fn close(parts: &SessionParts, question: Option<QuestionId>, decision: &Decision) -> Result<()> {
    parts.store.atomically(|| match question {
        Some(id) if parts.store.is_question_open(id)? => lapse(parts, &parts.store.question(id)?, decision),
        _ => Ok(()),
    })
}
