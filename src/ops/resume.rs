//! `/resume` offers recent conversations, those left here and the agents' own, and continues the one that is picked.

use std::sync::Arc;

use super::common::{AgentSetup, Roster};
use super::{
    Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Reply, Right, Topic, later, refuse, say,
};
use crate::agent::{AgentError, Backends};
use crate::base::config::Home;
use crate::base::model::{Ability, Caller, Conversation, Lineage, OWNER_CREW, PastConversation, Subject, Time, fold};
use crate::base::paths::tidy_path;
use crate::base::redact::redact;
use crate::base::text::{Lang, Words, excerpt};
use crate::store::Store;
use crate::work::session::{Sessions, explain};

const MOST_OFFERED: usize = 9;
/// How many of each agent's recent conversations are searched.
const MOST_SEARCHED: usize = 60;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["resume"],
    topic: Topic::Agents,
    help: Words {
        zh: "/resume [关键词] 接着电脑上的某段对话聊",
        en: "/resume [WORDS] continue a conversation from the computer",
    },
    forms: "`/resume [WORDS]`",
    manual: "Lists recent conversations, those that you left here and the agents' own on this computer; a number \
             continues one. Owner only, in private.",
    parse: Parser::Args(|rest| Some(Resume { words: rest.to_owned() }.into())),
});

#[derive(Debug)]
pub struct Resume {
    /// Only conversations that match all of these are offered.
    words: String,
}

impl Operation for Resume {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Again }
    }

    fn run(self, _: &Caller, uses: Uses) -> OpResult {
        uses.offer_to_resume(self.words)
    }
}

uses! {
    /// The services and handlers of `/resume`. `answer` calls it when a conversation is picked.
    pub struct Uses {
        store: Store,
        sessions: Arc<Sessions>,
        backends: Backends,
        home: Home,
        roster: Roster,
        agent_setup: AgentSetup,
        lang: Lang,
    }
}

impl Uses {
    fn offer_to_resume(self, words: String) -> OpResult {
        later(async move {
            let (lang, mut found, mut lines) = (self.lang, Vec::new(), Vec::new());
            found.extend(self.left_here()?.into_iter().map(|(left, past)| (self.sessions.agent_name(&left), past)));
            let installed: Vec<_> = self.backends.installed().collect();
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
            // An agent may list one that was left here, and two agents of one kind may share their conversations.
            // omp also names a transcript by the id that it has over ACP.
            let mut listed = std::collections::HashSet::new();
            found.retain(|(_, past)| {
                let within = past.id.strip_suffix(".jsonl").and_then(|path| Some(path.rsplit_once('_')?.1));
                listed.insert(within.filter(|id| !id.contains('/')).unwrap_or(&past.id).to_owned())
            });
            found.retain(|one| words.split_whitespace().all(|word| fold(&label(one)).contains(&fold(word))));
            found.retain(|(_, past)| {
                past.workspace.is_dir() && !self.agent_setup.is_in_use(&past.id, &past.workspace).unwrap_or(true)
            });
            found.sort_by_key(|(_, past)| std::cmp::Reverse(past.changed_at));
            found.truncate(MOST_OFFERED);
            lines.insert(0, if found.is_empty() { lang.nothing_to_resume() } else { lang.resume_heading() });
            let options: Vec<_> = found.iter().map(label).collect();
            Ok(Reply {
                offer: (!found.is_empty()).then_some((Subject::Resume(found), options)),
                ..lines.join("\n").into()
            })
        })
    }

    /// Lists the conversations that the owner's sessions have left, whose histories are still there.
    fn left_here(&self) -> OpResult<Vec<(Conversation, PastConversation)>> {
        let describe = |(left, title, changed_at): (Conversation, String, Time)| {
            let id = self.sessions.backend(&left).ok()?.history(&self.home.conversation_folder(&left))?;
            let past = PastConversation { id, workspace: left.workspace.clone(), title, changed_at };
            (!left.lacks(Ability::Resume)).then_some((left, past))
        };
        Ok(self.store.left_conversations(OWNER_CREW, MOST_SEARCHED as u32)?.into_iter().filter_map(describe).collect())
    }

    pub(super) fn resume(&self, caller: &Caller, (agent, past): &(String, PastConversation)) -> OpResult {
        if self.agent_setup.is_in_use(&past.id, &past.workspace)? {
            return refuse(self.lang.nothing_to_resume());
        }
        self.store.set_workspace(caller.session, Some(&past.workspace))?;
        self.store.end_conversation(self.sessions.conversation(caller.session)?.id, Time::now())?;
        self.agent_setup.choose_agent(caller.session, agent)?;
        match self.left_here()?.into_iter().find(|(_, known)| known.id == past.id).map(|(left, _)| left) {
            Some(left) if left.session == caller.session => self.store.reopen_conversation(left.id)?,
            left => {
                // A history within another session's folder is copied, as it is removed with that session.
                let folder = left.map(|left| self.home.conversation_folder(&left));
                let folder = folder.filter(|folder| std::path::Path::new(&past.id).starts_with(folder));
                let lineage = folder.map_or_else(|| Lineage::Resume(past.id.clone()), Lineage::Fork);
                self.store.set_lineage(self.sessions.conversation(caller.session)?.id, &lineage)?;
            }
        }
        self.sessions.warm(caller.session);
        let resumed = self.lang.resumed(agent, &excerpt(&redact(&past.title)), &tidy_path(&past.workspace));
        say([resumed].into_iter().chain(self.roster.earlier_work_note(caller.session)?).collect::<Vec<_>>().join("\n"))
    }
}
