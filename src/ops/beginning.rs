//! Beginning a conversation: a fresh one, a copy of this one, or one that was had on the computer.
//!
//! What is running or queued stays in the old conversation, so the order in which things were sent holds.

use std::path::Path;

use super::{OpResult, Ops, Reply, refuse, say};
use crate::agent::AgentError;
use crate::base::model::{
    Ability, Caller, Conversation, Lineage, ModelName, PastConversation, Request, Session, SessionId, Subject, Tier,
    Time, TurnId, TurnState, fold,
};
use crate::base::paths::tidy_path;
use crate::base::process::find_program;
use crate::base::redact::redact;
use crate::base::text::excerpt;
use crate::language::router::commands::{first_word, keyword};
use crate::work::session::{Timing, explain};

/// No model has a longer name.
const MOST_MODEL_BYTES: usize = 200;
const MOST_OFFERED: usize = 9;
/// Of each agent's conversations.
const MOST_SEARCHED: usize = 60;

impl Ops {
    pub(super) fn new_conversation(&self, caller: &Caller, words: &str) -> OpResult {
        let (lang, session, now) = (self.lang, caller.session, Time::now());
        let old = self.sessions.conversation(session)?;
        self.store.end_conversation(old.id, now)?;
        let mut lines = vec![lang.new_conversation(&self.store.session(session)?.name)];

        let agent = self.backends.names().find(|name| *name == keyword(first_word(words).0));
        let mut words = agent.map_or(words, |_| first_word(words).1);
        if let Some(agent) = agent {
            self.choose_agent(session, agent)?;
            lines.push(lang.agent_line(agent));
        }
        let tier = Tier::named(&keyword(first_word(words).0));
        if let Some(tier) = tier {
            lines.push(self.choose_tier(session, tier)?);
            words = first_word(words).1;
        }
        lines.extend(self.earlier_work_note(session)?);
        lines.push(lang.tip(old.id.0 as usize));
        if words.is_empty() {
            self.sessions.warm(session);
            return say(lines.join("\n"));
        }

        let earlier = self.store.turns_in(session, TurnState::Queued)?.last().map(|turn| turn.id);
        let (turn, _) = self.sessions.submit(caller, &Request::of(words), false)?;
        let (word, rest) = first_word(words);
        if tier.is_some()
            || word.len() > MOST_MODEL_BYTES
            || !word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:[]".contains(c))
        {
            return say(lines.join("\n"));
        }
        let model = self.take_model_from(turn, earlier, agent.is_some() || rest.is_empty())?;
        self.later(|_| async move {
            lines.splice(lines.len() - 1..lines.len() - 1, model.await);
            Ok(lines.join("\n").into())
        })
    }

    /// Only the agent knows whether a turn's first word is one of its models, so it is asked just before that turn.
    fn take_model_from(
        &self,
        turn: TurnId,
        after: Option<TurnId>,
        part_is_enough: bool,
    ) -> OpResult<impl Future<Output = Option<String>> + use<>> {
        let (ops, turn) = (self.clone(), self.store.turn(turn)?);
        let conversation = self.store.conversation(turn.conversation)?;
        let line = self.sessions.with_agent(&conversation, Timing::After(after), move |agent| async move {
            let ((word, rest), models) = (first_word(&turn.request.text), agent.models().await?);
            let is_named = |model: &&ModelName| {
                let parts = format!("-{}-", fold(&model.id));
                [model.to_string(), model.id.clone()].iter().any(|name| fold(name) == fold(word))
                    || (part_is_enough && parts.contains(&format!("-{}-", fold(word))))
            };
            let named: Vec<_> = super::model::matching(&models, word).into_iter().filter(is_named).collect();
            let [model] = named[..] else {
                let looks_like_one = named.len() > 1 || (word.contains('-') && word.contains(char::is_numeric));
                return Ok(looks_like_one.then(|| ops.lang.not_taken_for_model(word)));
            };
            agent.set_model(model).await?;
            let stored = ops.store.atomically(|| {
                ops.remember(turn.session, |model_choice| model_choice.model = Some(model.clone()))?;
                if rest.is_empty() && ops.store.attachments_of_turn(turn.id)?.is_empty() {
                    ops.store.set_turn_state(turn.id, TurnState::Dropped)?;
                }
                ops.store.reword_turn(turn.id, &Request::of(rest))
            });
            stored.map_err(|error| AgentError::Refused(error.to_string()))?;
            Ok(Some(ops.lang.model_line(&model.to_string())))
        });
        // An agent that does not start is reported by the turn.
        Ok(async { line.await.ok().flatten() })
    }

    pub(super) fn choose_agent(&self, session: SessionId, name: &str) -> OpResult<()> {
        let program = self.backends.named(name).map_err(|error| self.agent_error(error))?.program();
        if find_program(&program).is_none() {
            return refuse(self.lang.agent_missing(&program.to_string_lossy()));
        }
        Ok(self.store.set_agent(session, name, Time::now())?)
    }

    pub(super) fn fork(&self, caller: &Caller, name: &str) -> OpResult {
        let source = self.store.session(caller.session)?;
        let copy = self.make_session(caller, name, &source.description)?;
        self.copy_context(&source, copy)?;
        self.enter(caller, copy)?;
        say(self.lang.forked(&self.store.session(copy)?.name))
    }

    pub(super) fn copy_context(&self, source: &Session, copy: SessionId) -> OpResult<()> {
        let conversation = self.sessions.conversation(source.id)?;
        if conversation.lacks(Ability::Fork) {
            return Err(self.agent_error(AgentError::Lacks(Ability::Fork)));
        }
        let backend = self.sessions.backend(&conversation).map_err(|error| self.agent_error(error))?;
        let folder = self.home.conversation_folder(&conversation);
        if backend.history(&folder).is_none() {
            return refuse(self.lang.nothing_to_fork());
        }
        self.store.set_agent(copy, &self.sessions.agent_name(&conversation), Time::now())?;
        self.store.set_model_choice(copy, &source.model_choice)?;
        Ok(self.store.set_lineage(self.sessions.conversation(copy)?.id, &Lineage::Fork(folder))?)
    }

    pub(super) fn offer_to_resume(&self, words: String) -> OpResult {
        self.later(|ops| async move {
            let (lang, mut found, mut lines) = (ops.lang, Vec::new(), Vec::new());
            let installed: Vec<_> = ops.backends.installed().collect();
            let lists = installed.iter().map(|(_, backend)| backend.recent(MOST_SEARCHED)).collect::<Vec<_>>();
            for ((name, _), list) in installed.iter().zip(futures_util::future::join_all(lists).await) {
                match list {
                    Ok(list) => found.extend(list.into_iter().map(|past| (name.to_string(), past))),
                    Err(AgentError::Lacks(_)) => {}
                    Err(error) => lines.push(lang.labelled(name, &explain(&error, Some(name), lang))),
                }
            }
            let label = |(agent, past): &(String, PastConversation)| {
                let (at, title) = (past.changed_at.short(), excerpt(&redact(&past.title)));
                format!("{agent} · {at} · {} · {title}", tidy_path(&past.workspace))
            };
            found.retain(|one| words.split_whitespace().all(|word| fold(&label(one)).contains(&fold(word))));
            found.retain(|(_, past)| {
                past.workspace.is_dir() && !ops.is_in_use(&past.id, &past.workspace).unwrap_or(true)
            });
            found.sort_by_key(|(_, past)| std::cmp::Reverse(past.changed_at));
            // Two agents of one kind may share their conversations.
            let mut listed = std::collections::HashSet::new();
            found.retain(|(_, past)| listed.insert(past.id.clone()));
            found.truncate(MOST_OFFERED);
            lines.push(if found.is_empty() { lang.nothing_to_resume() } else { lang.resume_heading() });
            let options: Vec<_> = found.iter().map(label).collect();
            Ok(Reply {
                offer: (!found.is_empty()).then_some((Subject::Resume(found), options)),
                ..lines.join("\n").into()
            })
        })
    }

    /// Two agents writing one history would spoil it.
    pub(super) fn is_in_use(&self, id: &str, workspace: &Path) -> OpResult<bool> {
        let has_it = |conversation: &Conversation| {
            let folder = self.home.conversation_folder(conversation);
            let history = self.sessions.backend(conversation).ok().and_then(|backend| backend.history(&folder));
            history.as_deref() == Some(id) || conversation.lineage == Some(Lineage::Resume(id.to_owned()))
        };
        Ok(self.store.open_conversations_in(workspace)?.iter().any(has_it))
    }

    pub(super) fn resume(&self, caller: &Caller, (agent, past): &(String, PastConversation)) -> OpResult {
        if self.is_in_use(&past.id, &past.workspace)? {
            return refuse(self.lang.nothing_to_resume());
        }
        self.store.set_workspace(caller.session, Some(&past.workspace))?;
        self.store.end_conversation(self.sessions.conversation(caller.session)?.id, Time::now())?;
        self.choose_agent(caller.session, agent)?;
        self.store.set_lineage(self.sessions.conversation(caller.session)?.id, &Lineage::Resume(past.id.clone()))?;
        self.sessions.warm(caller.session);
        let resumed = self.lang.resumed(agent, &excerpt(&redact(&past.title)), &tidy_path(&past.workspace));
        say([resumed].into_iter().chain(self.earlier_work_note(caller.session)?).collect::<Vec<_>>().join("\n"))
    }
}
