//! `/sessions` lists the crew's sessions or shows one, and offers the agents that were started by hand in tmux.

use std::sync::Arc;

use super::common::{AgentSetup, Roster};
use super::{
    Access, Command, Entry, OpResult, Operation, Outcome, Parser, Privacy, Repeat, Reply, Right, Topic, later, refuse,
    say,
};
use crate::agent::Backends;
use crate::base::model::{Caller, HandStarted, Lineage, Name, OWNER_CREW, Subject, Time, TurnState};
use crate::base::paths::tidy_path;
use crate::base::text::{Lang, Words};
use crate::language::slash::non_empty;
use crate::store::{SessionSummary, Store};
use crate::work::session::Sessions;
use crate::work::task::is_under_way;

const MOST_LISTED: u32 = 30;
const MOST_OFFERED: usize = 9;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["sessions"],
    topic: Topic::Sessions,
    help: Words { zh: "/sessions [名字] 查看会话", en: "/sessions [NAME] list sessions, or show one" },
    forms: "`/sessions [NAME]`",
    manual: "Lists the 30 sessions used last, to switch to by number, or shows one. The owner is also offered agents \
             that were [started by hand](../guides/web-and-terminal.md#pick-up-an-agent-that-you-started-yourself).",
    parse: Parser::Args(|rest| Some(ShowSessions { name: non_empty(rest) }.into())),
});

/// Shows the session of that name, or else lists the crew's sessions.
#[derive(Debug)]
pub struct ShowSessions {
    pub name: Option<String>,
}

impl Operation for ShowSessions {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self.name {
            None => uses.list_sessions(caller),
            Some(name) => uses.show_session(caller, &name),
        }
    }
}

uses! {
    /// The services and handlers of `/sessions`, which `/session` and `answer` also call.
    pub struct Uses {
        store: Store,
        sessions: Arc<Sessions>,
        backends: Backends,
        roster: Roster,
        agent_setup: AgentSetup,
        lang: Lang,
    }
}

impl Uses {
    fn list_sessions(self, caller: &Caller) -> OpResult {
        let mut sessions = self.store.sessions_of(caller.chat.crew, MOST_LISTED)?;
        if sessions.iter().all(|listed| listed.session.id != caller.session) {
            sessions.insert(0, self.store.session_summary(caller.session)?);
        }
        let count = self.store.session_count(caller.chat.crew)?;
        let heading = self.lang.sessions_heading(count);
        let facts = sessions.iter().map(|summary| self.session_line(caller, summary)).collect::<OpResult<Vec<_>>>()?;
        let more = (count as usize > sessions.len()).then(|| self.lang.and_more(count as usize - sessions.len()));
        let lines = [heading.clone()].into_iter().chain(facts.clone()).chain(more.clone());
        let plain = lines.chain([self.lang.sessions_hint()]).collect::<Vec<_>>().join("\n");
        let item = |(facts, summary): (String, &SessionSummary)| {
            (facts.trim_start_matches("· ").to_owned(), format!("/session switch {}", summary.session.name))
        };
        let numbered = match sessions.len() {
            1 => plain.clone().into(),
            _ => Reply::list(
                heading + &more.unwrap_or_default(),
                caller.session,
                facts.into_iter().zip(&sessions).map(item),
            ),
        };
        self.offer_hand_started(caller, plain, numbered)
    }

    pub(super) fn show_session(&self, caller: &Caller, name: &str) -> OpResult {
        let session = self.roster.find_session(caller, name)?;
        if !caller.sees(session.crew) {
            return refuse(self.lang.only_in_private());
        }
        let line = self.session_line(caller, &self.store.session_summary(session.id)?)?;
        let mut lines = vec![line, self.lang.workspace_line(&tidy_path(&self.sessions.workspace(&session)))];
        lines.extend(session.agent.map(|agent| self.lang.agent_line(&agent)));
        lines.extend(session.model_choice.model.map(|model| self.lang.model_line(&model.to_string())));
        lines.extend((session.id != caller.chat.session).then(|| self.lang.how_to_switch(&session.name)));
        say(lines.join("\n"))
    }

    fn session_line(&self, caller: &Caller, summary: &SessionSummary) -> OpResult<String> {
        let SessionSummary { session, messages } = summary;
        let is_current = session.id == caller.chat.session;
        let mut facts =
            vec![if is_current { self.lang.current_session(&session.name) } else { format!("· {}", session.name) }];
        facts.extend(Some(session.description.clone()).filter(|text| !text.is_empty()));
        facts.extend(session.agent.clone().filter(|agent| *agent != self.backends.name_for(None)));
        facts.extend(self.sessions.panes().place_of(session.id).map(|_| self.lang.in_tmux()));
        facts.push(self.lang.message_count(*messages));
        let is_waiting = self.store.open_tasks_given_by(session.id)?.iter().any(is_under_way);
        facts.extend(match self.store.running_turn(session.id)? {
            Some(turn) if turn.state == TurnState::Asking => Some(self.lang.peer_waits_for_person()),
            Some(_) => Some(self.lang.busy()),
            None => is_waiting.then(|| self.lang.peer_waits_for_peers()),
        });
        Ok(facts.join(" · "))
    }

    /// Replies with the numbered sessions. If agents were started by hand in tmux, those get the numbers, after the
    /// plain list.
    fn offer_hand_started(self, caller: &Caller, list: String, numbered: Reply) -> OpResult {
        if caller.chat.crew != OWNER_CREW || !self.sessions.panes().has_sightings() {
            return Ok(Outcome::Now(numbered));
        }
        later(async move {
            let mut found = self.sessions.panes().started_by_hand().await;
            found.truncate(MOST_OFFERED);
            if found.is_empty() {
                return Ok(numbered);
            }
            let label = |one: &HandStarted| format!("{} · {} · {}", one.agent, tidy_path(&one.workspace), one.pane);
            let options = found.iter().map(label).collect();
            let text = format!("{list}\n\n{}", self.lang.started_by_hand());
            Ok(Reply { offer: Some((Subject::PickUp(found), options)), ..text.into() })
        })
    }

    pub(super) fn pick_up(&self, caller: &Caller, offered: &HandStarted) -> OpResult {
        let panes = self.sessions.panes();
        let Some(one) = panes.look_again(offered) else { return refuse(self.lang.no_longer_there()) };
        if self.agent_setup.is_in_use(&one.history, &one.workspace)? {
            return refuse(self.lang.no_longer_there());
        }
        let name = self.free_name(caller, &one)?;
        let session = self.roster.make_session(caller, &name, "")?;
        self.store.set_workspace(session, Some(&one.workspace))?;
        self.store.set_agent(session, &one.agent, Time::now())?;
        self.store.set_in_pane(session, Some(true))?;
        let conversation = self.sessions.conversation(session)?;
        // omp's own statistics count these turns too. Recording the lineage lets them be left out there.
        if std::path::Path::new(&one.history).is_file() {
            self.store.set_lineage(conversation.id, &Lineage::Resume(one.history.clone()))?;
        }
        panes.claim(&one, &conversation).or_else(|error| refuse(self.lang.cannot_pick_up(&error.to_string())))?;
        self.roster.enter(caller, session)?;
        say(self.lang.picked_up(&name))
    }

    /// Returns an unused session name, taken from the agent's folder or else from the agent's name.
    fn free_name(&self, caller: &Caller, one: &HandStarted) -> OpResult<String> {
        let folder = one.workspace.file_name().unwrap_or_default().to_string_lossy();
        let folder: String = folder.chars().take(Name::MAX_CHARS - 4).collect();
        let stem =
            Name::parse(&folder.replace(['.', ' '], "-")).map_or(one.agent.clone(), |name| name.as_str().to_owned());
        let mut name = stem.clone();
        for number in 2.. {
            if self.store.session_named(caller.chat.crew, &name)?.is_none() {
                break;
            }
            name = format!("{stem}-{number}");
        }
        Ok(name)
    }
}
