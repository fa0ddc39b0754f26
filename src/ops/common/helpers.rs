//! Makes the helper sessions that agents ask for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{AgentSetup, Chats, Roster, given};
use crate::agent::Backends;
use crate::base::config::Home;
use crate::base::model::{
    Caller, ChatId, ModelName, OWNER_CREW, Post, Purpose, Role, Session, SessionKind, Ticket, Tier, fold,
};
use crate::base::paths::{expand_tilde, user_home};
use crate::base::system_folders;
use crate::base::text::Lang;
use crate::chat::delivery::SendQueue;
use crate::ops::spawn::Spawn;
use crate::ops::{OpError, OpResult, refuse};
use crate::store::Store;
use crate::work::session::Sessions;
use crate::work::team::{Recruit, Team};

uses! {
    /// Creates a blank or cloned session for an agent, after checking the chat and workspace that it asks for.
    pub struct Helpers {
        store: Store,
        sessions: Arc<Sessions>,
        send_queue: Arc<SendQueue>,
        team: Team,
        backends: Backends,
        home: Home,
        chats: Chats,
        roster: Roster,
        agent_setup: AgentSetup,
        lang: Lang,
    }
}

impl Helpers {
    /// Creates a helper session. Returns it and the chat that it belongs to.
    pub fn make_helper(&self, caller: &Caller, request: &Spawn) -> OpResult<(Session, ChatId)> {
        let chat = self.chats.reachable(caller, given(&request.chat))?;
        let own = self.store.session(caller.session)?;
        if chat.crew != caller.chat.crew && (caller.chat.crew != OWNER_CREW || !chat.is_group) {
            return refuse(
                "Only a session of the owner's private chats may spawn elsewhere, and only in those or in a group."
                    .into(),
            );
        }
        let source = match given(&request.clone) {
            Some("self") => Some(own.clone()),
            name => name.map(|name| self.roster.find_session(caller, name)).transpose()?,
        };
        if source.as_ref().is_some_and(|source| source.crew != chat.crew && chat.crew != OWNER_CREW) {
            return refuse(
                "A clone would show this context to the others in that chat. Spawn a blank session there.".into(),
            );
        }
        let is_here = chat.id == caller.chat.id && chat.crew == own.crew;
        let model = match source.clone().filter(|source| source.crew == chat.crew) {
            Some(source) => source,
            None if is_here => own.clone(),
            None => self.store.session(self.store.chat(chat.id)?.session)?,
        };
        let workspace = match given(&request.workspace) {
            Some(folder) => Some(self.workspace_for_agent(caller, folder)?),
            None => model.workspace.clone().filter(|_| model.crew == chat.crew),
        };
        let helper = self.team.recruit(Recruit {
            crew: chat.crew,
            name: &self.roster.session_name(&request.name)?,
            role: &self.roster.description(given(&request.role).unwrap_or_default())?,
            kind: SessionKind::Helper,
            parent: Some(own.id),
            workspace: workspace.as_deref(),
        })?;
        let usual = self.backends.name_for(source.as_ref().unwrap_or(&own).agent.as_deref());
        let agent = given(&request.agent).map_or(usual.clone(), fold);
        match &source {
            Some(_) if agent != usual => {
                return refuse(format!("A clone keeps its agent, {usual}. Spawn a blank session for another."));
            }
            Some(source) => self.agent_setup.copy_context(source, helper.id).map_err(|error| match error {
                OpError::Refused(why) if why == self.lang.nothing_to_fork() => {
                    OpError::Refused(format!(".{} has no context yet. Leave `clone` out.", source.name))
                }
                error => error,
            })?,
            None => self.agent_setup.choose_agent(helper.id, &agent).map_err(|error| match error {
                OpError::Refused(_) if !self.backends.is_workbuddy(&agent) => {
                    OpError::Refused(format!("No agent {agent} is installed. Leave `agent` out."))
                }
                error => error,
            })?,
        }
        match given(&request.model).map(|word| (Tier::named(word), word)) {
            Some((Some(tier), _)) => drop(self.agent_setup.choose_tier(helper.id, tier)?),
            Some((None, name)) => self
                .agent_setup
                .change_model_choice(helper.id, |model_choice| model_choice.model = Some(ModelName::parse(name)))?,
            None => {}
        }
        if request.worktree == Some(true) {
            if self.sessions.repository_of(&helper).is_none() {
                return refuse(
                    "A worktree needs a git repository, and its workspace is in none. Leave `worktree` out.".into(),
                );
            }
            self.store.set_wants_worktree(helper.id)?;
        }
        if chat.id != caller.chat.id {
            self.send_queue.post(chat.id, &Post::text(Purpose::Notice, self.lang.helper_joined(&helper.name)))?;
        }
        Ok((helper, chat.id))
    }

    /// Resolves and checks a workspace that an agent has chosen. Agents write there without approval, so it may not be
    /// a system folder, a hidden one in the user's home, or one that holds that home or overlaps wecrew's.
    pub fn workspace_for_agent(&self, caller: &Caller, typed: &str) -> OpResult<PathBuf> {
        if caller.person.role != Role::Owner || caller.chat.crew != OWNER_CREW {
            return refuse(
                "Only a session of the owner's private chats may choose a workspace. Leave `workspace` out.".into(),
            );
        }
        let here = self.sessions.workspace(&self.store.session(caller.session)?);
        let Some(folder) =
            here.join(expand_tilde(Path::new(typed))).canonicalize().ok().filter(|folder| folder.is_dir())
        else {
            return refuse(format!("There is no folder {typed}. Give the path of one that exists."));
        };
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (user, wecrew) = (real(&user_home()), real(self.home.root()));
        let is_hidden = folder.strip_prefix(&user).is_ok_and(|rest| rest.to_string_lossy().starts_with('.'));
        let is_systems = system_folders::is_installed(&folder) || system_folders::is_kernels(&folder);
        if user.starts_with(&folder)
            || wecrew.starts_with(&folder)
            || folder.starts_with(&wecrew)
            || is_hidden
            || is_systems
        {
            return refuse(format!(
                "{} is no project's folder. If the user really means it, propose `cd` with the command tool.",
                folder.display()
            ));
        }
        Ok(folder)
    }

    pub fn member(&self, caller: &Caller, ticket: &Ticket, helper: &Spawn, must_be_blank: bool) -> OpResult<Session> {
        let has_that_agent = |known: &Session| {
            given(&helper.agent).is_none_or(|agent| fold(agent) == self.backends.name_for(known.agent.as_deref()))
        };
        let member = match self.team.find(caller, &helper.name)?.filter(|known| !must_be_blank && has_that_agent(known))
        {
            Some(known) => known,
            None => self.make_helper(caller, helper)?.0,
        };
        // An unused helper that the caller spawned earlier, perhaps as a clone, also counts as made for this ticket.
        if member.parent == Some(caller.session) && self.store.session_summary(member.id)?.messages == 0 {
            self.store.set_made_for(member.id, ticket.id)?;
        }
        Ok(member)
    }
}
