//! Ends a turn: its result, the rest of its cost and its outgoing messages are committed together.

use std::time::Duration;

use super::{SessionParts, artifacts, changed_files, explain, unsaved};
use crate::agent::AgentError;
use crate::base::config::Footer;
use crate::base::model::{
    Ability, Audience, Cause, ConversationId, Post, Pricing, Purpose, Role, SessionId, SessionKind, Shown, Subject,
    Time, Trouble, Turn, TurnState, Work,
};
use crate::base::redact::redact_known;
use crate::base::text::{Lang, excerpt};
use crate::chat::question::Menu;
use crate::store::Result;
use crate::store::persist;
use crate::workspace::changes::Found;

/// How a turn ended, which decides its stored state and what its chat is told.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Completed,
    Stopped,
    Stalled,
    /// The agent said or began more than a turn can hold.
    Flooded,
    /// The agent broke its run off unasked.
    GaveUp,
    Unanswered {
        title: String,
        delivered: bool,
    },
    /// The crew's daily budget ran out while it ran. Holds the notice that says so.
    OverBudget(String),
    Failed(AgentError),
    /// The agent's process died.
    Crashed(String),
    /// The daemon stopped or died while the turn ran.
    CutOff,
}

/// Ends a turn. `found` is what it did to its files, and is absent while that has yet to be found out.
pub async fn conclude(parts: &SessionParts, turn: &Turn, ending: &Ending, found: Option<&Found>) -> Result<()> {
    conclude_and(parts, turn, ending, found, || Ok(())).await
}

/// Ends a turn, and runs `then` in the transaction that stores its end.
pub async fn conclude_and(
    parts: &SessionParts,
    turn: &Turn,
    ending: &Ending,
    found: Option<&Found>,
    then: impl Fn() -> Result<()>,
) -> Result<()> {
    let (store, changes) = (&parts.store, found.and_then(|found| found.changes.as_ref()));
    let recalled = (*ending == Ending::CutOff).then(|| unsaved::recall(parts, turn)).flatten();
    let (turn, ending) = recalled.as_ref().map_or((turn, ending), |(turn, ending)| (turn, ending));
    let files = parts.outbox.collect(turn, matches!(ending, Ending::Crashed(_) | Ending::CutOff)).await?;
    let changed = found.map_or(&[][..], Found::files);
    let for_hub = artifacts::gather(parts, turn, changed, &files.for_hub)?;
    let state = match ending {
        Ending::Completed => TurnState::Done,
        Ending::Stopped | Ending::Stalled | Ending::Flooded | Ending::GaveUp | Ending::Unanswered { .. } => {
            TurnState::Stopped
        }
        Ending::OverBudget(_) | Ending::Failed(_) | Ending::Crashed(_) => TurnState::Failed,
        Ending::CutOff => TurnState::CutOff,
    };
    tracing::info!("session {}: turn {} ended: {ending:?}", turn.session, turn.id);
    let agent = parts.backends.name_for(store.conversation(turn.conversation)?.agent.as_deref());
    let problem = match (ending, store.last_provider_of(turn.conversation)?) {
        (Ending::Failed(AgentError::NotSignedIn(detail)), Some(provider)) => {
            Some(parts.config.get().language.provider_refuses_key(&provider, detail))
        }
        _ => what_went_wrong(parts, ending, &agent),
    };
    let trouble = match ending {
        Ending::Crashed(detail) => Some(Trouble::Died(detail.clone())),
        Ending::OverBudget(_) => problem.clone().map(Trouble::OverBudget),
        Ending::Failed(AgentError::AnswerCut) => problem.clone().map(Trouble::Cut),
        _ => problem.clone().map(Trouble::Failed),
    };
    let turn = &Turn { work: Work { trouble, ..turn.work.clone() }, ..turn.clone() };
    let commit = || {
        store.end_turn(turn, state, Time::now())?;
        if turn.cause == Cause::Brief && state == TurnState::Done && !turn.work.answers.is_empty() {
            store.renew_conversation(turn.conversation, &turn.work.text(), Time::now())?;
        }
        if let Some((task, artifacts)) = &for_hub {
            store.add_artifacts(*task, artifacts, changes.map_or(0, |it| it.count().saturating_sub(changed.len())))?;
        }
        parts.outbox.note_end(&files)?;
        found.map(|found| found.save(store, turn)).transpose()?;
        let is_in_answer = matches!(ending, Ending::OverBudget(_)) && turn.thread.audience.is_chat();
        let warning = super::budget::warning(parts, turn)?.filter(|_| !is_in_answer);
        for post in answer(parts, turn, ending, problem.as_deref(), found)?.iter().chain(&files.posts).chain(&warning) {
            parts.send_queue.post(turn.reply_to, post)?;
        }
        parts.send_queue.wake(turn.reply_to);
        offer_to_carry_on(parts, turn, ending)?;
        then()
    };
    // Tried again here, as starting over would copy the files once more each time.
    if store.atomically(commit).is_err() {
        unsaved::keep(parts, turn, ending).await;
        persist(|| store.atomically(commit)).await;
    }
    unsaved::forget(parts, turn).await;
    parts.checkpoints.prune_soon_if_grown();
    super::news::announce(parts, turn, super::news::Step::Ended);
    Ok(())
}

/// Tells the chat that a background job died with its agent, so that nobody waits for its answer.
pub fn report_lost_job(parts: &SessionParts, session: SessionId) -> Result<()> {
    let Some(last) = parts.store.latest_turn(session, Time::now())? else { return Ok(()) };
    let text = parts.config.get().language.background_job_lost(&parts.store.session(session)?.name);
    parts.send_queue.post(last.reply_to, &Post::text(Purpose::Notice, text)).map(drop)
}

/// Tells the chat if an agent that has just started could not resume the conversation, and began it afresh.
pub fn report_lost_context(parts: &SessionParts, conversation: ConversationId) -> Result<()> {
    let conversation = parts.store.conversation(conversation)?;
    let had_any = conversation.state.as_ref().is_some_and(|state| state.messages > 0);
    let last = parts.store.latest_turn(conversation.session, Time::now())?;
    let Some(last) = last.filter(|_| had_any && conversation.lacks(Ability::Resume)) else { return Ok(()) };
    parts.store.forget_given(conversation.id)?;
    let text = parts.config.get().language.context_not_resumed(&parts.store.session(conversation.session)?.name);
    parts.send_queue.post(last.reply_to, &Post::text(Purpose::Notice, text)).map(drop)
}

fn what_went_wrong(parts: &SessionParts, ending: &Ending, agent: &str) -> Option<String> {
    let lang = parts.config.get().language;
    Some(match ending {
        Ending::Completed | Ending::Stopped | Ending::Crashed(_) | Ending::CutOff => return None,
        Ending::Stalled => lang.stalled(&lang.span(Duration::from_secs(parts.config.get().agents.stall_secs))),
        Ending::Flooded => lang.agent_flooded(),
        Ending::GaveUp => lang.agent_gave_up(),
        Ending::Unanswered { title, delivered: true } => lang.question_lapsed(&excerpt(title)),
        Ending::Unanswered { title, delivered: false } => lang.question_lapsed_undelivered(&excerpt(title)),
        Ending::OverBudget(notice) => notice.clone(),
        Ending::Failed(error) => explain(error, Some(agent), lang),
    })
}

fn answer(
    parts: &SessionParts,
    turn: &Turn,
    ending: &Ending,
    problem: Option<&str>,
    found: Option<&Found>,
) -> Result<Option<Post>> {
    let is_quiet =
        turn.thread.audience == Audience::UnlessQuiet && *ending == Ending::Completed && turn.work.ends_quietly();
    if is_quiet || !turn.thread.audience.is_chat() {
        return Ok(None);
    }
    let (lang, said) = (parts.config.get().language, redact_known(&turn.work.text()));
    let problem = problem.unwrap_or_default();
    let note = match ending {
        Ending::Completed if said.is_empty() && turn.cause != Cause::Agent => lang.no_text_came(),
        Ending::Completed => String::new(),
        // Whoever stopped it, or the offer to carry on, says what happened.
        Ending::Stopped | Ending::Crashed(_) | Ending::CutOff if said.is_empty() => String::new(),
        Ending::Stopped | Ending::Crashed(_) | Ending::CutOff => lang.unfinished_text(),
        Ending::OverBudget(notice) if !turn.is_unattended() => format!("{notice}\n{}", lang.stopped_by_budget()),
        Ending::Failed(AgentError::AnswerCut) if !turn.is_unattended() => {
            format!("{problem}\n{}", lang.continue_the_answer())
        }
        Ending::Failed(_) if !turn.is_unattended() => format!("{problem}\n{}", lang.continue_to_retry()),
        _ => problem.to_owned(),
    };
    // After a flood the note goes first, as it would not be seen at the end.
    let in_order = if *ending == Ending::Flooded { [note, said] } else { [said, note] };
    let mut text = in_order.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n");
    let mut changed = changed_files::lines(parts, turn, found.and_then(|found| found.trouble.as_ref()))?;
    if text.is_empty() {
        let Some(line) = changed.take() else { return Ok(None) };
        text = line;
    }
    signed_answer(parts, turn, text, changed).map(Some)
}

/// Builds the post for a turn's answer. It is headed by the session's name, unless that is the chat's own session. Its
/// footer has the changed files, a link to the details and what the turn cost.
pub fn signed_answer(parts: &SessionParts, turn: &Turn, mut text: String, changed: Option<String>) -> Result<Post> {
    let lang = parts.config.get().language;
    if parts.store.chat(turn.reply_to)?.session != turn.session {
        text = format!(".{}:\n{text}", parts.store.session(turn.session)?.name);
    }
    let bill = footer(&turn.work, &parts.config.get().footer, lang).filter(|_| turn.person.role != Role::Guest);
    // In the footer it is seen even when a long answer goes as a file.
    let link = match parts.store.call_count(turn.id)? {
        0 => None,
        _ => super::record::details_link(parts, turn.reply_to, Shown::Turn(turn.id))?,
    };
    let footer = changed.into_iter().chain(link).chain(bill).reduce(|all, more| format!("{all}\n\n{more}"));
    Ok(Post { turn: Some(turn.id), ..Post::text(Purpose::Answer, text).with_footer(footer) })
}

fn offer_to_carry_on(parts: &SessionParts, turn: &Turn, ending: &Ending) -> Result<()> {
    let (lang, session) = (parts.config.get().language, parts.store.session(turn.session)?.name);
    let task = if turn.request.text.is_empty() { lang.wordless_task() } else { excerpt(&turn.request.text) };
    let title = match ending {
        _ if parts.store.is_removed(turn.session)? || !turn.thread.audience.is_chat() => return Ok(()),
        Ending::Crashed(detail) => lang.agent_crashed(&session, &task, detail),
        Ending::CutOff => lang.turn_cut_off(&session, &task),
        _ => return Ok(()),
    };
    if parts.store.session(turn.session)?.kind == SessionKind::Errand {
        return parts
            .send_queue
            .post(turn.reply_to, &Post::text(Purpose::Notice, lang.errand_broke_off(&task)))
            .map(drop);
    }
    let menu = Menu { subject: Subject::CarryOn(turn.id), title, options: vec![lang.carry_on(), lang.leave_it()] };
    parts.questions.ask(turn.reply_to, menu, None).map(drop)
}

/// Returns the line that says what a turn cost. A turn that failed before it used anything has none.
fn footer(work: &Work, settings: &Footer, lang: Lang) -> Option<String> {
    let model = work.spent.iter().rev().find_map(|spent| spent.model.as_ref())?.to_string();
    let usage = Some(work.usage()).filter(|usage| !usage.is_empty() || work.trouble.is_none())?;
    if usage.is_empty() && usage.pricing == Pricing::Unknown {
        return settings.style.choose(lang.footer_without_usage(&model), lang.short_footer_without_usage());
    }
    let cost = lang.cost_of(&usage, settings.cny_rate);
    settings.style.choose(
        lang.agent_footer(&model, usage.input, usage.output, usage.cached(), usage.total(), &cost),
        lang.short_agent_footer(usage.total(), &cost),
    )
}
