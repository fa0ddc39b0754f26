//! Resolves the folders that callers name, and picks the session that works in each.

use std::path::{Path, PathBuf};

use super::api_types::{EnsureWorkspace, Nothing, SessionRef, Workspace, Workspaces};
use super::{Hub, HubError, HubResult};
use crate::base::model::{Name, OWNER_CREW, Session, SessionId, SessionKind, Time, Worktree, WorktreeKind};
use crate::base::paths::expand_tilde;
use crate::base::text::{clip, excerpt};
use crate::work::team::Recruit;

/// The most characters of a path that an error message shows.
const SHOWN_CHARS: usize = 200;

impl Hub {
    pub(super) async fn ensure_workspace(&self, mut wish: EnsureWorkspace) -> HubResult<Workspace> {
        let spelt_right =
            |agent: &String| self.backends.choices().find(|known| known.eq_ignore_ascii_case(agent.trim()));
        wish.agent = wish.agent.as_ref().and_then(spelt_right).map(str::to_owned).or(wish.agent);
        let folder = self.folder(&wish.workspace)?;
        if let Some(agent) = wish.agent.as_ref().filter(|agent| self.backends.choices().all(|known| known != *agent)) {
            let known = self.backends.choices().collect::<Vec<_>>().join(", ");
            return Err(HubError::Invalid(self.lang().hub_no_such_agent(&excerpt(agent), &known)));
        }
        let wants_workbuddy = wish.agent.as_ref().is_some_and(|agent| self.backends.is_workbuddy(agent));
        let native = match &wish.session_id {
            Some(SessionRef::Name(id)) if uuid::Uuid::try_parse(id).is_ok() || wants_workbuddy => Some(id.as_str()),
            _ => None,
        };
        if native.is_some() && (wants_workbuddy || wish.agent.is_none())
            || (wants_workbuddy && wish.session_id.is_none())
        {
            self.choose_workbuddy(&folder, native).await?;
            return self.workspace(folder);
        }
        let suits = |session: &Session| wish.agent.as_ref().is_none_or(|agent| *agent == self.agent_of(session));
        self.store.atomically(|| {
            let session = match (&wish.session_id, self.chosen(&folder)?) {
                (Some(_), _) if wish.agent.is_some() => {
                    return Err(HubError::Invalid(self.lang().hub_session_or_agent()));
                }
                (Some(named), _) => self.working_in(self.session(named)?, &folder)?,
                (None, Some(chosen)) if suits(&chosen) => chosen,
                (None, _) => self.recruit("hub", &folder, wish.agent.as_deref())?,
            };
            self.store.set_hub_session(&folder, session.id)?;
            self.workspace(folder.clone())
        })
    }

    pub(super) fn list_workspaces(&self, _: Nothing) -> HubResult<Workspaces> {
        let known = self.store.hub_workspaces()?.into_iter().map(|(folder, _)| self.workspace(folder));
        Ok(Workspaces { workspaces: known.collect::<HubResult<_>>()? })
    }

    /// Returns the folder that a request means: the one that it names, or else the named session's, or else the only
    /// one that the hub knows. If the hub knows none, it is the default workspace.
    pub(super) fn folder_meant(&self, workspace: Option<&str>, session: Option<&Session>) -> HubResult<PathBuf> {
        let known = self.store.hub_workspaces()?;
        let folder = match (workspace, session, known.as_slice()) {
            (Some(named), ..) => return self.folder(named),
            (None, Some(session), _) => self.tasks.sessions.workspace(session),
            (None, None, [(only, _)]) => only.clone(),
            (None, None, []) => self.config.get().workspace.clone(),
            (None, None, several) => {
                let paths: Vec<_> = several.iter().map(|(path, _)| path.to_string_lossy()).collect();
                return Err(HubError::Invalid(self.lang().hub_which_workspace(&paths.join(", "))));
            }
        };
        if folder == self.config.get().workspace {
            // If this fails, the next step says why.
            let _ = std::fs::create_dir_all(&folder);
        }
        self.folder(&folder.to_string_lossy())
    }

    /// Returns the canonical path of an existing folder, so that the hub knows it by one name whatever links lead
    /// there.
    pub(super) fn folder(&self, typed: &str) -> HubResult<PathBuf> {
        let (lang, path, shown) = (self.lang(), expand_tilde(Path::new(typed)), clip(typed, SHOWN_CHARS));
        if !path.is_absolute() {
            return Err(HubError::Invalid(lang.hub_relative_path(&shown)));
        }
        let real = path.canonicalize().ok().filter(|real| real.is_dir() && real.to_str().is_some());
        real.ok_or_else(|| HubError::Invalid(lang.hub_no_such_folder(&shown)))
    }

    /// Finds one of the owner's own sessions by id, by name, or by its id in WorkBuddy.
    pub(super) fn session(&self, named: &SessionRef) -> HubResult<Session> {
        let typed = match named {
            SessionRef::Id(id) => id.to_string(),
            SessionRef::Name(name) => name.trim_start_matches('.').to_owned(),
        };
        let found = match typed.parse().map(|id| self.store.session(SessionId(id))) {
            Ok(Err(crate::store::Error::QueryReturnedNoRows)) => None,
            Ok(by_id) => Some(by_id?),
            Err(_) => match self.store.native_session(&typed)? {
                Some(native) => Some(self.store.session(self.store.conversation(native.conversation)?.session)?),
                None => self.store.session_named(OWNER_CREW, &typed)?,
            },
        };
        match found.filter(|session| session.crew == OWNER_CREW && session.kind != SessionKind::Errand) {
            Some(session) if !self.store.is_removed(session.id)? => Ok(session),
            _ => Err(HubError::NotFound(self.lang().hub_no_such_session(&excerpt(&typed)))),
        }
    }

    pub(super) fn working_in(&self, session: Session, folder: &Path) -> HubResult<Session> {
        if self.works_in(&session, folder) {
            return Ok(session);
        }
        let there = self.tasks.sessions.workspace(&session);
        let why = self.lang().hub_works_elsewhere(&session.name, &there.to_string_lossy(), &folder.to_string_lossy());
        Err(HubError::Conflict(why))
    }

    /// Returns the session that gets a folder's tasks, unless that has been removed or has moved to another folder.
    pub(super) fn chosen(&self, folder: &Path) -> HubResult<Option<Session>> {
        let Some(id) = self.store.hub_session(folder)? else { return Ok(None) };
        let (session, is_removed) = (self.store.session(id)?, self.store.is_removed(id)?);
        Ok(Some(session).filter(|session| !is_removed && self.works_in(session, folder)))
    }

    /// Makes a new session, which gets the folder's later tasks.
    pub(super) fn recruit(&self, prefix: &'static str, folder: &Path, agent: Option<&str>) -> HubResult<Session> {
        let session = self.new_session(prefix, SessionKind::Named, folder, agent)?;
        self.store.set_hub_session(folder, session.id)?;
        Ok(session)
    }

    /// Makes a new session for one task, which works beside the folder's own.
    pub(super) fn recruit_helper(&self, folder: &Path, agent: Option<&str>) -> HubResult<Session> {
        self.new_session("task", SessionKind::Helper, folder, agent)
    }

    fn new_session(
        &self,
        prefix: &'static str,
        kind: SessionKind,
        folder: &Path,
        agent: Option<&str>,
    ) -> HubResult<Session> {
        let last = folder.file_name().unwrap_or_default().to_string_lossy();
        let letters = last.chars().map(|letter| if letter.is_alphanumeric() { letter } else { '-' });
        let name: String = format!("{prefix}-").chars().chain(letters).take(Name::MAX_CHARS).collect();
        let session = self.tasks.team.recruit(Recruit {
            crew: OWNER_CREW,
            name: &Name::parse(name.trim_end_matches('-')).unwrap_or(Name::fixed(prefix)),
            role: "",
            kind,
            parent: None,
            workspace: Some(folder),
        })?;
        agent.map(|agent| self.store.set_agent(session.id, agent, Time::now())).transpose()?;
        Ok(self.store.session(session.id)?)
    }

    pub(super) fn works_in(&self, session: &Session, folder: &Path) -> bool {
        let own = self.tasks.sessions.workspace(session);
        let is_hubs_copy = |it: Worktree| it.kind == WorktreeKind::Hub && it.in_origin(&own) == folder;
        own == folder
            || self.store.worktree_at(&own).ok().flatten().is_some_and(is_hubs_copy)
            || own.canonicalize().is_ok_and(|own| own == folder)
    }

    fn agent_of(&self, session: &Session) -> String {
        self.backends.name_for(session.agent.as_deref())
    }

    fn workspace(&self, folder: PathBuf) -> HubResult<Workspace> {
        let session = self.chosen(&folder)?;
        let native = session.as_ref().map(|session| self.native_id_of(session)).transpose()?.flatten();
        Ok(Workspace {
            workspace: folder,
            native_session_id: native,
            session_id: session.as_ref().map(|session| session.id.0),
            agent: session.as_ref().map(|session| self.agent_of(session)),
            session: session.map(|session| session.name),
        })
    }
}
