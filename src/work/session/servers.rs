//! Says which servers have gone with an agent's process, as the person may be about to open them.

use super::{SessionParts, Sessions};
use crate::base::model::{Post, Purpose, SessionId, Time};
use crate::base::process::Server;
use crate::base::redact::redact;
use crate::base::text::{excerpt, inline_code};
use crate::store::Result;

const MOST_NAMED: usize = 5;

/// What a session had left running at one moment.
pub struct LeftRunning {
    session: SessionId,
    servers: Vec<Server>,
    /// Its last finished turn left a job in the background.
    has_job: bool,
}

impl Sessions {
    pub fn left_running(&self, session: SessionId) -> Result<LeftRunning> {
        let last = self.parts.store.last_turns_in(self.conversation(session)?.id, 2)?;
        let has_job = self.is_live(session) && last.iter().any(|turn| turn.work.left_job);
        Ok(LeftRunning { session, servers: self.parts.supervisor.servers_of(session), has_job })
    }

    /// Returns a sentence about what of that has ended since, if anything has.
    pub fn loss_of(&self, left: &LeftRunning) -> Result<Option<String>> {
        left.loss(&self.parts)
    }
}

impl LeftRunning {
    pub(super) fn servers(parts: &SessionParts, session: SessionId) -> LeftRunning {
        LeftRunning { session, servers: parts.supervisor.servers_of(session), has_job: false }
    }

    /// Leaves the job out, for when the agent turns out to have none any more.
    pub fn without_job(self) -> LeftRunning {
        LeftRunning { has_job: false, ..self }
    }

    fn loss(&self, parts: &SessionParts) -> Result<Option<String>> {
        let lang = parts.config.get().language;
        let name = |Server { command, port, .. }: &Server| {
            let command = inline_code(&excerpt(&redact(command)));
            port.map_or(command.clone(), |port| lang.server_on_port(&command, port))
        };
        let mut gone: Vec<_> = self.servers.iter().filter(|it| !it.is_alive()).take(MOST_NAMED).map(name).collect();
        gone.extend((self.has_job && self.servers.is_empty()).then(|| lang.background_jobs()));
        let session = parts.store.session(self.session)?.name;
        Ok((!gone.is_empty()).then(|| lang.servers_went(&session, &lang.list_of_files(&gone))))
    }

    /// Tells the chat of the session's last turn about the servers that listened on a port and have ended.
    pub(super) fn report_loss(mut self, parts: &SessionParts) -> Result<()> {
        self.servers.retain(|server| server.port.is_some());
        let last = parts.store.latest_turn(self.session, Time::now())?.filter(|last| last.thread.audience.is_chat());
        match last.zip(self.loss(parts)?) {
            Some((last, text)) => parts.send_queue.post(last.reply_to, &Post::text(Purpose::Notice, text)).map(drop),
            None => Ok(()),
        }
    }
}
