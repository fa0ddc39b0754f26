//! Tracks the questions that a session's agent waits on: its own, approvals, and decisions on a plan or a pause.
//!
//! They belong to the process rather than to a turn, as a subagent in the background may ask between turns. While
//! storage fails the agent waits, since dropping its reply would refuse.

use std::task::{Context, Poll};

use tokio::sync::oneshot;
use tokio::time::Instant;

use super::ending::Ending;
use super::{SessionParts, gate};
use crate::agent::pane::{DialogAnswer, DialogQuestion};
use crate::agent::{Ask, AskAnswer, Permission, PermissionRequest};
use crate::base::model::{
    Approval, ApprovalId, Audience, Choice, Concern, Decision, Grant, OWNER_CREW, Post, Purpose, Question, QuestionId,
    Rule, SessionId, Shown, Subject, Time, ToolUse, Trigger, Turn, TurnId, TurnState, Work,
};
use crate::base::redact::Redact;
use crate::base::text::code_block;
use crate::chat::question::Menu;
use crate::policy::approval::Verdict;
use crate::store::{Result, persist};
use crate::workspace::changes::Watch;

/// The most questions that may be open at once. An agent that asks more is flooding the chat.
const MOST_OPEN: usize = 50;
/// A call whose question would be longer is refused. This much fits into the sends that WeChat allows at a time.
pub(super) const MOST_SHOWN_CHARS: usize = 12_000;

/// The open questions of one session, each with its deadline and the way to reply to the agent.
#[derive(Default)]
pub struct Waits(Vec<Wait>);

struct Wait {
    question: QuestionId,
    lapses: Instant,
    waiter: Waiter,
}

enum Waiter {
    Ask(oneshot::Sender<AskAnswer>),
    Plan(oneshot::Sender<Permission>),
    /// A tool call that awaits approval. It is kept here as it would run, since the stored one is redacted.
    Call {
        reply: oneshot::Sender<Permission>,
        approval: ApprovalId,
        turn: TurnId,
        call: ToolUse,
    },
    Pause,
}

impl Waiter {
    fn poll_gone(&mut self, context: &mut Context) -> Poll<()> {
        match self {
            Waiter::Ask(reply) => reply.poll_closed(context),
            Waiter::Plan(reply) | Waiter::Call { reply, .. } => reply.poll_closed(context),
            Waiter::Pause => Poll::Pending,
        }
    }

    fn is_gone(&self) -> bool {
        match self {
            Waiter::Ask(reply) => reply.is_closed(),
            Waiter::Plan(reply) | Waiter::Call { reply, .. } => reply.is_closed(),
            Waiter::Pause => false,
        }
    }
}

impl Waits {
    pub fn any(&self) -> bool {
        !self.0.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.0.len() >= MOST_OPEN
    }

    pub async fn ask(&mut self, parts: &SessionParts, turn: &mut Turn, ask: Ask) {
        let Ask { title, options, free_text, several, reply } = ask;
        let question = persist(|| {
            let title = parts.config.get().language.agent_asks(&parts.store.session(turn.session)?.name, &title);
            let subject = Subject::Ask { session: turn.session, free_text, several };
            let menu = Menu { subject, title, options: options.clone() };
            if is_running(turn) && !turn.thread.audience.is_chat() && parts.store.hub_task_of(turn)?.is_some() {
                return put_to_hub(parts, turn, menu);
            }
            put_after_what_was_said(parts, turn, menu)
        });
        self.add(parts, question.await, Waiter::Ask(reply));
    }

    /// Asks about a dialog in the session's pane. It goes to a private chat of the owner's, so nobody else can answer.
    pub async fn dialog(
        &mut self,
        parts: &SessionParts,
        turn: &Turn,
        DialogQuestion { dialog, reply }: DialogQuestion,
    ) {
        let question = persist(|| {
            let (store, lang, session) = (&parts.store, parts.config.get().language, turn.session);
            let is_private = store.chat(turn.reply_to)?.crew == OWNER_CREW;
            let chat = if is_private { turn.reply_to } else { store.default_chat()? };
            let label = |answer| match answer {
                DialogAnswer::Option(index) => dialog.options[index].clone(),
                DialogAnswer::Enter => lang.press_enter(),
                DialogAnswer::Escape => lang.press_escape(),
            };
            let options: Vec<_> = dialog.answers().into_iter().map(label).collect();
            let (name, on_enter) = (store.session(session)?.name, dialog.highlighted);
            let title = lang.dialog_asks(&name, &code_block(&dialog.heading), on_enter + 1);
            store.atomically(|| {
                if !is_private && is_running(turn) {
                    parts.send_queue.post(turn.reply_to, &Post::text(Purpose::Notice, lang.waiting_for_owner()))?;
                }
                parts.questions.ask(chat, Menu { subject: Subject::Dialog { session, on_enter }, title, options }, None)
            })
        });
        self.add(parts, question.await, Waiter::Ask(reply));
    }

    pub async fn plan(&mut self, parts: &SessionParts, turn: &mut Turn, plan: PermissionRequest<String>) {
        let question = persist(|| {
            let (lang, session) = (parts.config.get().language, parts.store.session(turn.session)?);
            let menu = Menu {
                subject: Subject::Plan { session: session.id },
                title: format!("{}\n\n{}", plan.subject.trim(), lang.plan_asks(&session.name)),
                options: vec![lang.agree_to_plan(), lang.revise_plan()],
            };
            put_after_what_was_said(parts, turn, menu)
        });
        self.add(parts, question.await, Waiter::Plan(plan.reply));
    }

    /// Asks whether a paused turn may go on. `title` words the question, given what to call the session.
    pub async fn pause(
        &mut self,
        parts: &SessionParts,
        turn: &mut Turn,
        needs_approver: bool,
        title: impl Fn(&str) -> String,
    ) {
        let question = persist(|| {
            let (store, lang) = (&parts.store, parts.config.get().language);
            let chat = if needs_approver { parts.questions.approver_chat(turn)? } else { turn.reply_to };
            let (name, is_elsewhere) = (store.session(turn.session)?.name, chat != turn.reply_to);
            let name = if is_elsewhere { lang.session_of_chat(&store.asker(turn)?, &name) } else { name };
            let subject = Subject::Pause { session: turn.session, needs_approver };
            let menu = Menu { subject, title: title(&name), options: vec![lang.carry_on(), lang.end_paused_turn()] };
            // What was said for a task, or may turn out to be `QUIET`, stays with the turn.
            if !is_elsewhere && turn.thread.audience == Audience::Chat && turn.thread.task.is_none() {
                return put_after_what_was_said(parts, turn, menu);
            }
            store.atomically(|| {
                if is_elsewhere {
                    parts.send_queue.post(turn.reply_to, &Post::text(Purpose::Notice, lang.paused_for_owner()))?;
                }
                store.tell_hub(turn, &menu.title, Time::now())?;
                parts.questions.ask(chat, menu, None)
            })
        });
        self.add(parts, question.await, Waiter::Pause);
    }

    /// Takes a person's answer if it is to the question of a pause, and returns whether the turn may go on.
    pub fn on_pause_answer(
        &mut self,
        parts: &SessionParts,
        question: QuestionId,
        choice: &Choice,
    ) -> Result<Option<bool>> {
        let is_meant = |wait: &mut Wait| wait.question == question && matches!(wait.waiter, Waiter::Pause);
        let is_answered = !parts.store.is_question_open(question)? && self.0.extract_if(.., is_meant).count() > 0;
        Ok(is_answered.then_some(*choice == Choice::Option(0)))
    }

    pub async fn permit(
        &mut self,
        parts: &SessionParts,
        turn: &Turn,
        request_permission: PermissionRequest<ToolUse>,
        watch: Option<&Watch>,
    ) {
        let (PermissionRequest { subject: call, reply }, store, now) = (request_permission, &parts.store, Time::now());
        if let Some(why) = persist(|| gate::brake(parts, turn, &call)).await {
            return drop(reply.send(Permission::Refused(why)));
        }
        let permission = match persist(|| gate::judge(parts, turn, &call, watch)).await {
            Verdict::Harmless => Permission::Granted,
            Verdict::Ask { concerns, triggers, always } => {
                let grants = grants(&concerns, always);
                match persist(|| store.atomically(|| put_approval(parts, turn, &call, &triggers, &grants))).await {
                    (approval, Some(question)) => {
                        return self.add(parts, question, Waiter::Call { reply, approval, turn: turn.id, call });
                    }
                    (_, None) => permission(parts, &Decision::TooLong),
                }
            }
            settled => {
                let decision = decision_of(settled).unwrap_or(Decision::Withdrawn);
                let note = || store.decide(store.add_approval(turn, &call, &[], now)?, &decision, None, now);
                persist(|| store.atomically(note)).await;
                permission(parts, &decision)
            }
        };
        let _ = reply.send(permission);
    }

    pub fn on_answer(
        &mut self,
        parts: &SessionParts,
        question: QuestionId,
        choice: Choice,
        watch: Option<&Watch>,
    ) -> Result<()> {
        // The answer counts only if it was committed.
        if parts.store.is_question_open(question)? {
            return Ok(());
        }
        let Some(wait) = self.0.extract_if(.., |wait| wait.question == question).next() else { return Ok(()) };
        match (wait.waiter, choice) {
            (Waiter::Ask(reply), Choice::Option(index)) => drop(reply.send(AskAnswer::Option(index))),
            (Waiter::Ask(reply), Choice::Options(indexes)) => drop(reply.send(AskAnswer::Options(indexes))),
            (Waiter::Ask(reply), Choice::Text(text)) => drop(reply.send(AskAnswer::Text(text))),
            (Waiter::Plan(reply), Choice::Option(0)) => drop(reply.send(Permission::Granted)),
            (Waiter::Plan(reply), Choice::Text(comment)) => {
                let _ = reply.send(Permission::Refused(parts.config.get().language.prompt_revise_plan(&comment)));
            }
            (Waiter::Plan(reply), _) => {
                drop(reply.send(Permission::Refused(parts.config.get().language.prompt_plan_refused())))
            }
            (Waiter::Call { reply, approval, .. }, _) => {
                let decision = parts.store.approval(approval)?.decision.unwrap_or(Decision::Withdrawn);
                let _ = reply.send(permission(parts, &decision));
                self.reconsider(parts, watch)?;
            }
            (Waiter::Pause, _) => {}
        }
        Ok(())
    }

    /// Decides the waiting calls that a window or a rule has come to cover, so that parallel calls need not each be
    /// answered.
    fn reconsider(&mut self, parts: &SessionParts, watch: Option<&Watch>) -> Result<()> {
        let store = &parts.store;
        for at in (0..self.0.len()).rev() {
            let Wait { question, waiter: Waiter::Call { approval, turn, ref call, .. }, .. } = self.0[at] else {
                continue;
            };
            let Approval { decision: None, .. } = store.approval(approval)? else { continue };
            let Some(decision) = decision_of(gate::judge(parts, &store.turn(turn)?, call, watch)?) else { continue };
            let now = Time::now();
            store
                .atomically(|| store.decide(approval, &decision, None, now).and(store.lapse_question(question, now)))?;
            if let Waiter::Call { reply, .. } = self.0.remove(at).waiter {
                let _ = reply.send(permission(parts, &decision));
            }
        }
        Ok(())
    }

    /// Returns when a question times out or is withdrawn by the agent; `on_alarm` then deals with it.
    pub async fn alarm(&mut self) {
        let Some(due) = self.0.iter().map(|wait| wait.lapses).min() else { return std::future::pending().await };
        let withdrawn = std::future::poll_fn(|context| {
            let any = self.0.iter_mut().any(|wait| wait.waiter.poll_gone(context).is_ready());
            if any { Poll::Ready(()) } else { Poll::Pending }
        });
        let _ = tokio::time::timeout_at(due, withdrawn).await;
    }

    /// Closes one question that has timed out or been withdrawn. A call that times out is refused and the turn goes on.
    /// After any other timeout the turn cannot go on, and the ending that it should get is returned.
    pub fn on_alarm(&mut self, parts: &SessionParts) -> Result<Option<Ending>> {
        let now = Instant::now();
        let Some(at) = self.0.iter().position(|wait| wait.waiter.is_gone() || wait.lapses <= now) else {
            return Ok(None);
        };
        let (question, lang) = (parts.store.question(self.0[at].question)?, parts.config.get().language);
        let (delivered, withdrawn) = (question.delivered_at.is_some(), self.0[at].waiter.is_gone());
        let decision = if withdrawn { Decision::Withdrawn } else { Decision::Lapsed { delivered } };
        parts.store.atomically(|| {
            if let (Waiter::Call { approval, .. }, false) = (&self.0[at].waiter, withdrawn) {
                let Approval { call, triggers, .. } = parts.store.approval(*approval)?;
                let call = lang.call_on_one_line(&call, &triggers);
                let text =
                    if delivered { lang.approval_lapsed(&call) } else { lang.approval_lapsed_undelivered(&call) };
                parts.send_queue.post(question.chat, &Post::text(Purpose::Notice, text))?;
            }
            lapse(parts, &question, &decision)
        })?;
        Ok(match self.0.remove(at).waiter {
            Waiter::Call { reply, .. } => {
                let _ = reply.send(permission(parts, &decision));
                None
            }
            _ if withdrawn => None,
            _ => Some(Ending::Unanswered { title: question.gist().to_owned(), delivered }),
        })
    }

    /// Refuses all that the session's agent waits for, or that an earlier one did when it went away.
    pub fn withdraw_all(&mut self, parts: &SessionParts, session: SessionId) -> Result<()> {
        self.0.clear();
        let left = parts.store.questions_of(session)?;
        left.iter().try_for_each(|question| parts.store.atomically(|| lapse(parts, question, &Decision::Withdrawn)))
    }

    fn add(&mut self, parts: &SessionParts, question: QuestionId, waiter: Waiter) {
        self.0.push(Wait { question, lapses: Instant::now() + parts.questions.patience, waiter });
    }
}

pub(super) fn lapse(parts: &SessionParts, question: &Question, decision: &Decision) -> Result<()> {
    if let Subject::Approval { approval, .. } = question.subject {
        parts.store.decide(approval, decision, None, Time::now())?;
    }
    parts.questions.lapse(question)
}

pub(super) fn decision_of(verdict: Verdict) -> Option<Decision> {
    match verdict {
        Verdict::InWindow => Some(Decision::InWindow),
        Verdict::Allowed(rule) | Verdict::Denied(rule) => Some(Decision::ByRule(rule)),
        Verdict::Harmless | Verdict::Ask { .. } => None,
    }
}

fn permission(parts: &SessionParts, decision: &Decision) -> Permission {
    let lang = parts.config.get().language;
    Permission::Refused(match decision {
        _ if decision.allows() => return Permission::Granted,
        Decision::Answered { reason, .. } if reason.is_empty() => lang.prompt_refused(),
        Decision::Answered { reason, .. } => lang.prompt_refused_because(reason),
        Decision::ByRule(rule) => lang.prompt_denied(&lang.rule(rule)),
        Decision::TooLong => lang.prompt_too_long(),
        _ => lang.prompt_not_approved(),
    })
}

/// Asks a question with the turn's text so far in front of it, as that is usually what the question is about.
fn put_after_what_was_said(parts: &SessionParts, turn: &mut Turn, menu: Menu) -> Result<QuestionId> {
    if !is_running(turn) {
        return parts.store.atomically(|| parts.questions.ask(turn.reply_to, menu, None));
    }
    let title = format!("{}\n\n{}", turn.work.text(), menu.title).trim_start().to_owned();
    let unsaid = Work { answers: Vec::new(), remark: None, ..turn.work.clone() };
    let question = parts.store.atomically(|| {
        parts.store.save_work(turn.id, &unsaid)?;
        parts.store.tell_hub(turn, &title, Time::now())?;
        parts.questions.ask(turn.reply_to, Menu { title, ..menu }, None)
    })?;
    turn.work = unsaid;
    Ok(question)
}

fn is_running(turn: &Turn) -> bool {
    matches!(turn.state, TurnState::Running | TurnState::Asking)
}

/// Asks a question of the program that gave the turn's hub task. The chat is not shown it.
fn put_to_hub(parts: &SessionParts, turn: &Turn, menu: Menu) -> Result<QuestionId> {
    parts.store.atomically(|| {
        parts.store.tell_hub(turn, &menu.title, Time::now())?;
        let question = parts.questions.ask(turn.reply_to, menu, None)?;
        parts.store.keep_for_hub(question).map(|()| question)
    })
}

/// Returns the answers that an approval offers.
/// A rule with a secret in it is not offered, as it would have to be stored in clear.
pub(super) fn grants(concerns: &[Concern], always: Vec<Rule>) -> Vec<Grant> {
    let mut grants = vec![Grant::Once, Grant::Refuse];
    grants.extend((concerns == [Concern::Change]).then_some(Grant::ForAWhile));
    grants.extend((!always.is_empty() && always.redacted() == always).then_some(Grant::Always(always)));
    grants
}

/// Stores an approval and asks its question. If that is too long to show whole, none is asked and the call is refused.
fn put_approval(
    parts: &SessionParts,
    turn: &Turn,
    call: &ToolUse,
    triggers: &[Trigger],
    grants: &[Grant],
) -> Result<(ApprovalId, Option<QuestionId>)> {
    let (store, lang, now) = (&parts.store, parts.config.get().language, Time::now());
    let (chat, mut name) = (parts.questions.approver_chat(turn)?, store.session(turn.session)?.name);
    if chat != turn.reply_to {
        name = lang.session_of_chat(&store.asker(turn)?, &name);
    }
    let (approval, title) = (store.add_approval(turn, call, triggers, now)?, lang.approval(&name, call, triggers));
    if title.chars().count() > MOST_SHOWN_CHARS {
        store.decide(approval, &Decision::TooLong, None, now)?;
        let notice = lang.approval_too_long(&name, &lang.call_on_one_line(call, triggers));
        return parts.send_queue.post(chat, &Post::text(Purpose::Notice, notice)).map(|_| (approval, None));
    }
    if chat != turn.reply_to {
        parts.send_queue.post(turn.reply_to, &Post::text(Purpose::Notice, lang.waiting_for_owner()))?;
    }
    let window = std::time::Duration::from_secs(parts.config.get().approval.window_secs);
    let options = grants.iter().map(|grant| lang.grant(grant, window)).collect();
    let subject = Subject::Approval { session: turn.session, approval, grants: grants.to_vec() };
    store.tell_hub(turn, &title, now)?;
    let link = super::record::details_link(parts, chat, Shown::Approval(approval))?;
    Ok((approval, Some(parts.questions.ask(chat, Menu { subject, title, options }, link)?)))
}
