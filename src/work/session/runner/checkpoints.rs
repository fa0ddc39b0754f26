//! Sees to it that each turn has its two checkpoints, also when the daemon died between them.

use std::path::Path;

use futures_util::FutureExt;

use super::{Process, Runner};
use crate::agent::AgentEvent;
use crate::base::model::{Time, Turn};
use crate::store::{Result, persist};
use crate::work::session::ending::{Ending, conclude};
use crate::work::session::{SessionParts, gate};
use crate::workspace::changes::Watch;
use crate::workspace::checkpoint::{Error, Workspace};

impl Runner {
    pub(super) fn watch(&self, turn: &Turn, folder: &Path) -> Watch {
        Watch::new(self.parts().store.clone(), turn, folder, self.workspace(folder))
    }

    fn workspace(&self, folder: &Path) -> std::result::Result<Workspace, Error> {
        self.parts().checkpoints.workspace(self.parts().store.session(self.id)?.crew, folder)
    }

    /// Returns the watch that calls count for: the running turn's, or else the one between turns.
    pub(super) fn current_watch(&mut self) -> Option<&mut Watch> {
        self.active.as_mut().map(|active| &mut active.watch).or(self.between.as_mut())
    }

    /// Starts the first checkpoint at the first sign of a tool call, and holds a call back until that is done.
    pub(super) async fn unless_held(&mut self, event: AgentEvent) -> Option<AgentEvent> {
        match &event {
            AgentEvent::Permit(_) if self.active.is_none() && self.between.is_none() => {
                self.between = persist(|| self.watch_between_turns()).await;
            }
            AgentEvent::Permit(_) | AgentEvent::ToolStarted(_) => {}
            _ => return Some(event),
        }
        let parts = &self.sessions.clone().parts;
        let Some(watch) = self.current_watch() else { return Some(event) };
        let is_ready = watch.ready().now_or_never().is_some();
        let AgentEvent::Permit(request) = event else { return Some(event) };
        if is_ready {
            let written = gate::only_files_written(parts, &watch.turn, &request.subject, watch);
            watch.calls.note_request(&request.subject);
            written.inspect(|files| watch.calls.narrow(&request.subject.id, files));
        }
        if !is_ready || watch.update_for(&request.subject) {
            self.held = Some(request);
            return None;
        }
        Some(AgentEvent::Permit(request))
    }

    fn watch_between_turns(&mut self) -> Result<Option<Watch>> {
        let (store, Process::Up(live)) = (&self.parts().store, &self.process) else { return Ok(None) };
        let folder = store.conversation(live.conversation)?.workspace;
        Ok(self.last_turn()?.map(|last| Watch::between_turns(store.clone(), &last, &folder, self.workspace(&folder))))
    }

    /// Stores what calls have changed since the last turn ended, as a part of the latest turn's work.
    pub(super) async fn finish_between_turns(&mut self) -> Result<()> {
        let store = &self.sessions.parts.store;
        if let Some(watch) = &self.between
            && let Some(latest) = store.latest_turn(self.id, Time::now())?
        {
            watch.finish(&latest).await?.save(store, &latest)?;
        }
        self.between = None;
        Ok(())
    }

    /// Takes the last checkpoint of a turn that an earlier daemon left, and reports the turn if that daemon did not.
    pub(super) async fn finish_cut_off_turn(&mut self) -> Result<()> {
        let parts @ SessionParts { store, supervisor, .. } = &self.sessions.clone().parts;
        let mut running = store.running_turn(self.id)?;
        while let Some(open) = store.open_checkpoint_of(self.id)?.filter(|_| self.between.is_none()) {
            let turn = store.turn(open.turn)?;
            let mut watch = self.watch(&turn, &store.conversation(turn.conversation)?.workspace);
            watch.resume(open, Some(supervisor.last_seen_running))?;
            let found = watch.finish(&turn).await?;
            match running.take_if(|running| running.id == turn.id) {
                Some(_) => conclude(parts, &turn, &Ending::CutOff, Some(&found)).await?,
                None => found.save(store, &turn)?,
            }
        }
        match running {
            Some(turn) => conclude(parts, &turn, &Ending::CutOff, None).await,
            None => Ok(()),
        }
    }

    /// Frees the memory that makes checkpoints of the session's folder quick.
    pub(super) fn rest_checkpoints(&self, folder: &Path) -> Result<()> {
        let SessionParts { store, checkpoints, .. } = self.parts();
        let (archive, root) = (checkpoints.archive(store.session(self.id)?.crew), folder.canonicalize().ok());
        tokio::task::spawn_blocking(move || archive.rest(|known| root.as_deref() == Some(known)));
        Ok(())
    }
}
