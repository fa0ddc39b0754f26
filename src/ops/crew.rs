//! A crew's members: listing them, a session's changes to itself, and spawning helpers.

use std::path::{Path, PathBuf};

use super::{OpResult, Ops, refuse, say};
use crate::base::model::{
    Caller, ChangeSelf, ChatId, DEFAULT_SESSION, ModelName, OWNER_CREW, Post, Purpose, Role, Session, SessionKind,
    Spawn, Tier, TurnState, fold,
};
use crate::base::paths::{expand_tilde, tidy_path, user_home};
use crate::work::task::is_under_way;
use crate::work::team::Recruit;

const MOST_LISTED: u32 = 30;

impl Ops {
    pub(super) fn peers(&self, caller: &Caller) -> OpResult {
        let (lang, crew) = (self.lang, caller.chat.crew);
        let (listed, count) = (self.store.sessions_of(crew, MOST_LISTED)?, self.store.session_count(crew)?);
        let mut lines = vec![lang.peers_heading(count)];
        for row in &listed {
            lines.push(self.peer_line(caller, &row.session)?);
        }
        lines.extend((count as usize > listed.len()).then(|| lang.and_more(count as usize - listed.len())));
        lines.extend(caller.turn.is_none().then(|| lang.peers_hint()));
        say(lines.join("\n"))
    }

    fn peer_line(&self, caller: &Caller, session: &Session) -> OpResult<String> {
        let (lang, id) = (self.lang, session.id);
        let state = match self.store.running_turn(id)?.map(|turn| turn.state) {
            Some(TurnState::Asking) => lang.peer_waits_for_person(),
            Some(_) => lang.peer_working(),
            None if self.store.queued_count(id)? > 0 => lang.peer_working(),
            None if self.store.open_tasks_given_by(id)?.iter().any(is_under_way) => lang.peer_waits_for_peers(),
            None => lang.peer_idle(),
        };
        let mut facts = vec![format!("{} .{}", if id == caller.session { "▶" } else { "·" }, session.name)];
        facts.extend(self.store.steward_tier(id)?.map(|_| lang.peer_steward()));
        facts.extend(Some(session.description.clone()).filter(|role| !role.is_empty()));
        facts.push(state);
        let parent = session.parent.map(|parent| self.store.session(parent)).transpose()?;
        facts.extend(parent.filter(|parent| caller.sees(parent.crew)).map(|parent| lang.peer_parent(&parent.name)));
        facts.extend(session.workspace.as_deref().map(tidy_path));
        Ok(facts.join(" · "))
    }

    pub(super) fn change_self(&self, caller: &Caller, ChangeSelf { name, role, workspace }: ChangeSelf) -> OpResult {
        let session = self.store.session(caller.session)?;
        if let Some(name) = given(&name).filter(|name| *name != session.name) {
            if session.name == DEFAULT_SESSION {
                return refuse(
                    "The session `default` keeps its name. Set a role, or spawn a clone under the new name.".into(),
                );
            }
            self.tasks.team.rename(&session, &self.session_name(name)?)?;
        }
        if let Some(role) = given(&role) {
            self.store.describe_session(session.id, &self.description(role)?)?;
        }
        if let Some(folder) = given(&workspace) {
            let folder = self.workspace_for_agent(caller, folder)?;
            self.store.set_workspace(
                session.id,
                Some(&*folder).filter(|it| **it != self.sessions.default_workspace(session.crew)),
            )?;
            return say(format!(
                "From your next turn on you work in {}, in that folder's own conversation. Note with remember what you need there.",
                folder.display()
            ));
        }
        self.peers(caller)
    }

    pub(super) fn spawn(&self, caller: &Caller, request: Spawn) -> OpResult {
        let turn = self.calling_turn(caller)?;
        let (helper, chat) = self.make_helper(caller, &request)?;
        let Some(task) = given(&request.task) else {
            return self.spend(&turn, 1).and_then(|()| say(format!("Spawned .{}.", helper.name)));
        };
        let order = crate::store::NewTask { chat, ..self.tasks.order(&turn, helper.id, task)? };
        self.give(&turn, &order, "", None)?;
        say(format!("Spawned .{}. {}", helper.name, super::handing::NOW_WAIT))
    }

    /// With the chat that it belongs to.
    pub(super) fn make_helper(&self, caller: &Caller, request: &Spawn) -> OpResult<(Session, ChatId)> {
        let chat = self.reachable_chat(caller, given(&request.chat))?;
        let own = self.store.session(caller.session)?;
        if chat.crew != caller.chat.crew && (caller.chat.crew != OWNER_CREW || !chat.is_group) {
            return refuse(
                "Only a session of the owner's private chats may spawn elsewhere, and only in those or in a group."
                    .into(),
            );
        }
        let source = match given(&request.clone) {
            Some("self") => Some(own.clone()),
            name => name.map(|name| self.find_session(caller, name)).transpose()?,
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
        let helper = self.tasks.team.recruit(Recruit {
            crew: chat.crew,
            name: &self.session_name(&request.name)?,
            role: &self.description(given(&request.role).unwrap_or_default())?,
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
            Some(source) => self.copy_context(source, helper.id)?,
            None => self.choose_agent(helper.id, &agent)?,
        }
        match given(&request.model).map(|word| (Tier::named(word), word)) {
            Some((Some(tier), _)) => drop(self.choose_tier(helper.id, tier)?),
            Some((None, name)) => {
                self.remember(helper.id, |model_choice| model_choice.model = Some(ModelName::parse(name)))?
            }
            None => {}
        }
        if chat.id != caller.chat.id {
            self.send_queue.post(chat.id, &Post::text(Purpose::Notice, self.lang.helper_joined(&helper.name)))?;
        }
        Ok((helper, chat.id))
    }

    /// Agents write in their workspace unasked, so one may not choose a folder that holds everything else.
    fn workspace_for_agent(&self, caller: &Caller, typed: &str) -> OpResult<PathBuf> {
        if caller.person.role != Role::Owner || caller.chat.crew != OWNER_CREW {
            return refuse(
                "Only a session of the owner's private chats may choose a workspace. The owner can send /cd.".into(),
            );
        }
        let here = self.sessions.workspace(&self.store.session(caller.session)?);
        let Some(folder) =
            here.join(expand_tilde(Path::new(typed))).canonicalize().ok().filter(|folder| folder.is_dir())
        else {
            return refuse(self.lang.no_such_folder(typed));
        };
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (user, wecrew) = (real(&user_home()), real(self.home.root()));
        let is_hidden = folder.strip_prefix(&user).is_ok_and(|rest| rest.to_string_lossy().starts_with('.'));
        let is_systems = ["/etc", "/usr", "/bin", "/sbin", "/lib", "/boot", "/dev", "/proc", "/sys"]
            .iter()
            .any(|root| folder.starts_with(root));
        if user.starts_with(&folder)
            || wecrew.starts_with(&folder)
            || folder.starts_with(&wecrew)
            || is_hidden
            || is_systems
        {
            return refuse(format!(
                "{} is no project's folder. If it is really meant, the owner can send /cd.",
                folder.display()
            ));
        }
        Ok(folder)
    }
}

/// Some models fill every argument, with an empty text for those that they do not mean.
pub(super) fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
