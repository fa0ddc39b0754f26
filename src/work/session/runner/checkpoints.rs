//! Sees to it that each turn has its two checkpoints, also when the daemon died between them.

use std::path::Path;

use futures_util::FutureExt;

use super::Runner;
use crate::agent::AgentEvent;
use crate::base::model::Turn;
use crate::store::Result;
use crate::work::session::SessionParts;
use crate::work::session::ending::{Ending, conclude};
use crate::workspace::changes::Watch;
use crate::workspace::checkpoint::Error;

impl Runner {
    pub(super) fn watch(&self, turn: &Turn, folder: &Path) -> Watch {
        let SessionParts { store, checkpoints, .. } = self.parts();
        let crew = store.session(self.id).map(|session| session.crew).map_err(Error::from);
        Watch::new(store.clone(), turn, folder, crew.and_then(|crew| checkpoints.workspace(crew, folder)))
    }

    /// Starts the turn's first checkpoint at the first sign of a tool call, and holds a call back until that is done.
    pub(super) fn unless_held(&mut self, event: AgentEvent) -> Option<AgentEvent> {
        let is_call = matches!(event, AgentEvent::Permit(_) | AgentEvent::ToolStarted(_));
        let Some(active) = self.active.as_mut().filter(|_| is_call) else { return Some(event) };
        match (active.watch.ready().now_or_never(), event) {
            (None, AgentEvent::Permit(request)) => {
                self.held = Some(request);
                None
            }
            (_, event) => Some(event),
        }
    }

    /// Takes the last checkpoint of a turn that an earlier daemon left, and reports the turn if that daemon did not.
    pub(super) async fn finish_cut_off_turn(&mut self) -> Result<()> {
        let parts @ SessionParts { store, supervisor, .. } = &self.sessions.clone().parts;
        let mut running = store.running_turn(self.id)?;
        while let Some(open) = store.open_checkpoint_of(self.id)? {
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
