//! Runs a session's file jobs between its turns.

use futures_util::FutureExt;

use super::Runner;
use crate::store::Result;
use crate::work::session::file_jobs::Job;

impl Runner {
    /// Starts the next file job that is due, and returns whether there is one.
    pub(super) async fn start_file_job(&mut self) -> Result<bool> {
        let store = self.parts().store.clone();
        let next_turn = store.next_turn(self.id)?.map(|turn| turn.id);
        for stored in store.due_file_jobs(self.id, next_turn)? {
            let job = Job::new(&self.sessions, stored)?;
            if job.end_if_needless()? {
                continue;
            }
            if job.moves_session()? {
                if self.pane().is_some_and(|pane| pane.terminal_is_busy()) {
                    return Ok(true);
                }
                self.shut_down().await;
            }
            self.finish_between_turns().await?;
            self.file_job = Some((job.stop.clone(), job.run().boxed()));
            return Ok(true);
        }
        Ok(false)
    }

    /// Turns down the jobs that make no sense while a turn runs. Behind a turn that is being stopped, they wait.
    pub(super) fn refuse_file_jobs(&self) -> Result<()> {
        if self.file_job.is_none()
            && self.active.as_ref().is_some_and(|active| active.takes_more() || active.is_paused())
        {
            for stored in self.parts().store.due_file_jobs(self.id, None)? {
                Job::new(&self.sessions, stored)?.refuse_while_working()?;
            }
        }
        Ok(())
    }
}
