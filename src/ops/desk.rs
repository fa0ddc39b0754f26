//! Moving a session into a tmux pane and back, and picking up one that was started there by hand.

use super::{OpResult, Ops, Reply, refuse, say};
use crate::agent::AgentError;
use crate::agent::pane::{Place, TMUX};
use crate::base::model::{Caller, HandStarted, Lineage, Name, OWNER_CREW, Post, Purpose, Session, Subject, Time};
use crate::base::paths::tidy_path;
use crate::work::session::Timing;

const MOST_OFFERED: usize = 9;

impl Ops {
    pub(super) fn reveal(&self, caller: &Caller, name: Option<&str>) -> OpResult {
        let (session, lang) = (self.named_or_current(caller, name)?, self.lang);
        let (delay, opened) = self.move_to_pane(&session)?;
        if let Some(delay) = delay {
            self.send_queue.post(caller.chat.id, &Post::text(Purpose::Reply, delay))?;
        }
        self.later(|_| async move { opened.await.map(|_| lang.revealed(&session.name).into()) })
    }

    /// Also says why it will take a while, if it will.
    pub fn move_to_pane(
        &self,
        session: &Session,
    ) -> OpResult<(Option<String>, impl Future<Output = OpResult<Place>> + use<>)> {
        if session.crew != OWNER_CREW {
            return refuse(self.lang.owner_only());
        }
        let conversation = self.sessions.conversation(session.id)?;
        match self.sessions.panes().check(&self.sessions.agent_name(&conversation)) {
            Err(AgentError::NotInstalled { program }) if program == TMUX => return refuse(self.lang.tmux_missing()),
            checked => checked.map_err(|error| self.agent_error(error))?,
        }
        let (ops, id, before) = (self.clone(), session.id, self.store.is_in_pane(session.id)?);
        self.store.set_in_pane(id, Some(true))?;
        let is_there = self.sessions.panes().conversation_of(id) == Some(conversation.id);
        let timing = if is_there { Timing::AtOnce } else { Timing::After(None) };
        let ready = self.sessions.with_agent(&conversation, timing, |_| async { Ok(()) });
        let delay =
            self.store.running_turn(id)?.filter(|_| !is_there).map(|_| self.lang.moves_after_turn(&session.name));
        let name = session.name.clone();
        Ok((delay, async move {
            if let Err(error) = ready.await {
                ops.store.set_in_pane(id, before)?;
                return Err(ops.agent_error(error));
            }
            ops.sessions.panes().place_of(id).map_or_else(|| refuse(ops.lang.not_in_pane(&name)), Ok)
        }))
    }

    pub(super) fn detach(&self, caller: &Caller, name: Option<&str>) -> OpResult {
        let session = self.named_or_current(caller, name)?;
        let conversation = self.sessions.conversation(session.id)?;
        if !self.sessions.belongs_in_pane(&conversation)? {
            return refuse(self.lang.not_in_pane(&session.name));
        }
        self.store.set_in_pane(session.id, Some(false))?;
        self.sessions.look(session.id);
        let is_open = self.sessions.panes().place_of(session.id).is_some();
        let lines =
            [self.lang.detached(&session.name)].into_iter().chain(is_open.then(|| self.lang.detaches_after_turn()));
        say(lines.collect::<Vec<_>>().join("\n"))
    }

    pub fn named_or_current(&self, caller: &Caller, name: Option<&str>) -> OpResult<Session> {
        name.map_or_else(|| Ok(self.store.session(caller.session)?), |name| self.find_session(caller, name))
    }

    /// Ends the list of sessions with a menu of them, if there are any.
    pub(super) fn offer_hand_started(&self, caller: &Caller, list: String) -> OpResult {
        if caller.chat.crew != OWNER_CREW || !self.sessions.panes().has_sightings() {
            return say(list);
        }
        self.later(|ops| async move {
            let mut found = ops.sessions.panes().started_by_hand().await;
            found.truncate(MOST_OFFERED);
            if found.is_empty() {
                return Ok(list.into());
            }
            let label = |one: &HandStarted| format!("{} · {} · {}", one.agent, tidy_path(&one.workspace), one.pane);
            let options = found.iter().map(label).collect();
            let text = format!("{list}\n\n{}", ops.lang.started_by_hand());
            Ok(Reply { offer: Some((Subject::PickUp(found), options)), ..text.into() })
        })
    }

    pub(super) fn pick_up(&self, caller: &Caller, offered: &HandStarted) -> OpResult {
        let panes = self.sessions.panes();
        let Some(one) = panes.look_again(offered) else { return refuse(self.lang.no_longer_there()) };
        if self.is_in_use(&one.history, &one.workspace)? {
            return refuse(self.lang.no_longer_there());
        }
        let name = self.free_name(caller, &one)?;
        let session = self.make_session(caller, &name, "")?;
        self.store.set_workspace(session, Some(&one.workspace))?;
        self.store.set_agent(session, &one.agent, Time::now())?;
        self.store.set_in_pane(session, Some(true))?;
        let conversation = self.sessions.conversation(session)?;
        // omp's own statistics have these turns too, and this is how they are left out there.
        if std::path::Path::new(&one.history).is_file() {
            self.store.set_lineage(conversation.id, &Lineage::Resume(one.history.clone()))?;
        }
        panes.claim(&one, &conversation).or_else(|error| refuse(self.lang.cannot_pick_up(&error.to_string())))?;
        self.enter(caller, session)?;
        say(self.lang.picked_up(&name))
    }

    /// After its folder, or else its agent.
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
