//! Makes the native session for a conversation, or selects one that the app has already.

use std::path::Path;
use std::time::Duration;

use tokio::time::sleep;

use super::Failure;
use crate::agent::workbuddy::{self, CREATE_PATIENCE, Error, Link, is_same_folder, listed_sessions};
use crate::base::model::{Conversation, Session, SessionKind, Time};
use crate::base::text::{clip, excerpt};
use crate::store::{self, NativeSession};
use crate::work::hub::{Hub, HubError, HubResult};

/// How long after the app has made a session that may still be missing from its database.
const LISTING_PATIENCE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(200);

impl Hub {
    /// Gives a folder's later tasks to WorkBuddy: to that native session, or else to the one that is kept for the folder.
    pub(in crate::work::hub) async fn choose_workbuddy(&self, folder: &Path, native: Option<&str>) -> HubResult<()> {
        let (app, lang) = (self.app(), self.lang());
        let explain = |error| HubError::Conflict(app.explain(&error, lang));
        app.check().map_err(explain)?;
        if let Some(id) = native {
            let listed = listed_sessions().await.map_err(explain)?.into_iter().flatten().find(|it| it.id == id);
            let listed = listed.ok_or_else(|| HubError::NotFound(lang.workbuddy_has_no_such_session(&excerpt(id))))?;
            if !is_same_folder(&listed.folder, folder) {
                let there = clip(&listed.folder.to_string_lossy(), 200);
                return Err(HubError::Conflict(lang.workbuddy_session_is_elsewhere(id, &there)));
            }
            return self.store.atomically(|| self.select_native(folder, id));
        }
        let conversation = self.store.atomically(|| -> HubResult<Conversation> {
            let session = self.kept_for(folder)?.map_or_else(|| self.recruit_workbuddy(folder), Ok)?;
            self.store.set_hub_session(folder, session.id)?;
            Ok(self.tasks.sessions.conversation(session.id)?)
        })?;
        // A task of its own, so that a caller who hangs up does not leave the app quit and not started again.
        let hub = self.clone();
        let made = tokio::spawn(async move {
            let mut slot = hub.workbuddy.lock().await;
            let made = async { hub.native_for(hub.opened(&mut slot).await?, &conversation).await }.await;
            *slot = None;
            made.map(drop)
        });
        match made.await.unwrap_or_else(|error| Err(Error::Lost(error.to_string()).into())) {
            Ok(()) => Ok(()),
            Err(Failure::App(error)) => Err(explain(error)),
            Err(Failure::Store(error)) => Err(error.into()),
        }
    }

    /// Returns the id of the native session that a session's next turn goes to, if that has been made.
    pub(in crate::work::hub) fn native_id_of(&self, session: &Session) -> store::Result<Option<String>> {
        let open = self.store.open_conversations_in(&self.tasks.sessions.workspace(session))?;
        let own = open.iter().find(|conversation| conversation.session == session.id);
        let native = own.map(|conversation| self.store.native_session_of(conversation.id)).transpose()?.flatten();
        Ok(native.filter(|native| native.is_made).map(|native| native.id))
    }

    /// Returns the session whose next turn goes to that native session.
    pub(super) fn user_of(&self, id: &str) -> store::Result<Option<Session>> {
        let Some(native) = self.store.native_session(id)? else { return Ok(None) };
        let session = self.store.session(self.store.conversation(native.conversation)?.session)?;
        Ok((self.native_id_of(&session)?.as_deref() == Some(id)).then_some(session))
    }

    /// Returns a conversation's native session, and makes it if the app lacks it.
    ///
    /// Its id is stored first, and the app is only ever asked for that id. So if the outcome is not known, the app's
    /// database settles it. Only a session that was made and has since been deleted gets a new id.
    pub(super) async fn native_for(
        &self,
        link: &mut Link,
        conversation: &Conversation,
    ) -> Result<NativeSession, Failure> {
        let mut native = match self.store.native_session_of(conversation.id)? {
            Some(made) if made.is_made && !is_deleted(&made.id).await? => return Ok(made),
            Some(begun) if !begun.is_made => begun,
            _ => {
                let id = uuid::Uuid::new_v4().to_string();
                NativeSession { conversation: conversation.id, id, asked_at: None, is_made: false, wake: None }
            }
        };
        // An earlier request may still be under way.
        let answered_by = native.asked_at.map_or(Time::now(), |asked| asked + CREATE_PATIENCE);
        if !is_listed(&native.id, answered_by).await? {
            self.create(link, &mut native, &conversation.workspace).await?;
        }
        let title = format!("wecrew .{}", self.store.session(conversation.session)?.name);
        if let Err(error) = link.rename(&native.id, &title).await {
            tracing::warn!("WorkBuddy's session {} keeps its title: {error:?}", native.id);
        }
        (native.asked_at, native.is_made) = (None, true);
        Ok(self.store.save_native_session(&native).map(|()| native)?)
    }

    async fn create(&self, link: &mut Link, native: &mut NativeSession, folder: &Path) -> Result<(), Failure> {
        if folder == self.config.get().workspace {
            // If this fails, the app says why.
            let _ = std::fs::create_dir_all(folder);
        }
        link.initialize(folder).await?;
        native.asked_at = Some(Time::now());
        self.store.save_native_session(native)?;
        self.store.synced().await;
        let created = link.create(&native.id, folder).await;
        if !matches!(created, Err(Error::Lost(_))) {
            native.asked_at = None;
            self.store.save_native_session(native)?;
        }
        created?;
        match is_listed(&native.id, Time::now() + LISTING_PATIENCE).await? {
            true => Ok(()),
            false => Err(Error::NotUnderstood("session:create: the session is not in its database".into()).into()),
        }
    }

    fn select_native(&self, folder: &Path, id: &str) -> HubResult<()> {
        if let Some(session) = self.user_of(id)? {
            return Ok(self.store.set_hub_session(folder, session.id)?);
        }
        let conversation = self.tasks.sessions.conversation(self.recruit_workbuddy(folder)?.id)?.id;
        let native = NativeSession { conversation, id: id.to_owned(), asked_at: None, is_made: true, wake: None };
        Ok(self.store.save_native_session(&native)?)
    }

    /// Finds the session that has a folder's tasks if it is WorkBuddy's, or else one that the hub made for that earlier.
    fn kept_for(&self, folder: &Path) -> HubResult<Option<Session>> {
        let workers = self.store.pull_workers()?.into_iter().rev().map(|worker| self.store.session(worker.session));
        let mut earlier = workers.collect::<store::Result<Vec<_>>>()?;
        earlier.retain(|it| {
            it.kind == SessionKind::Named && it.name.starts_with(workbuddy::NAME) && self.works_in(it, folder)
        });
        for session in self.chosen(folder)?.into_iter().chain(earlier) {
            if self.is_workbuddy(&session)? {
                return Ok(Some(session));
            }
        }
        Ok(None)
    }

    fn recruit_workbuddy(&self, folder: &Path) -> HubResult<Session> {
        let session = self.recruit(workbuddy::NAME, folder, Some(workbuddy::NAME))?;
        Ok(self.store.add_pull_worker(session.id).map(|()| session)?)
    }
}

async fn is_deleted(id: &str) -> workbuddy::Result<bool> {
    let listed = listed_sessions().await?.ok_or_else(|| Error::NotUnderstood("its database is gone".into()))?;
    Ok(listed.iter().all(|session| session.id != id))
}

/// Whether the app's database has the session, or gets it by that time.
async fn is_listed(id: &str, by: Time) -> workbuddy::Result<bool> {
    loop {
        let is_there = listed_sessions().await?.into_iter().flatten().any(|session| session.id == id);
        if is_there || Time::now() >= by {
            return Ok(is_there);
        }
        sleep(POLL).await;
    }
}
