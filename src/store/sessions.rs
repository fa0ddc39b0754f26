//! Stores sessions and their conversations.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Row, params};

use super::columns::{Json, json, path, path_text, unsigned};
use super::{Result, Store, value};
use crate::base::model::{
    AgentState, Conversation, ConversationId, CrewId, DEFAULT_SESSION, Lineage, ModelChoice, Name, RateWindow, Session,
    SessionId, Time, fold,
};
use crate::base::redact::redact_known;

pub(super) const SESSION: &str =
    "SELECT id, crew, name, description, workspace, agent, setting, messages, kind, parent FROM sessions";
const LISTED: &str = "crew = ? AND removed_at IS NULL AND kind != 'errand'";
const CONVERSATION: &str = "SELECT id, session, workspace, agent, lineage, state FROM conversations";

/// A session with its message count, as lists of sessions show it.
pub struct SessionSummary {
    pub session: Session,
    /// The number of requests and answers, over all its conversations.
    pub messages: u64,
}

pub(super) fn session(row: &Row) -> Result<Session> {
    Ok(Session {
        id: row.get(0)?,
        crew: row.get(1)?,
        name: row.get(2)?,
        description: row.get(3)?,
        workspace: row.get::<_, Option<String>>(4)?.map(PathBuf::from),
        agent: row.get(5)?,
        model_choice: json::<Option<ModelChoice>>(row, 6)?.unwrap_or_default(),
        kind: row.get(8)?,
        parent: row.get(9)?,
    })
}

fn summary(row: &Row) -> Result<SessionSummary> {
    Ok(SessionSummary { session: session(row)?, messages: unsigned(row, 7)? })
}

fn conversation(row: &Row) -> Result<Conversation> {
    Ok(Conversation {
        id: row.get(0)?,
        session: row.get(1)?,
        workspace: path(row, 2)?,
        agent: row.get(3)?,
        lineage: json(row, 4)?,
        state: json(row, 5)?,
    })
}

impl Store {
    pub fn session(&self, id: SessionId) -> Result<Session> {
        self.session_summary(id).map(|summary| summary.session)
    }

    pub fn session_summary(&self, id: SessionId) -> Result<SessionSummary> {
        self.one(&format!("{SESSION} WHERE id = ?"), [id], summary)
    }

    pub fn session_named(&self, crew: CrewId, name: &str) -> Result<Option<Session>> {
        let sql = format!("{SESSION} WHERE crew = ? AND folded_name = ? AND removed_at IS NULL");
        self.maybe(&sql, params![crew, fold(name)], session)
    }

    /// Returns the crew's sessions, without errands. The one that was used last comes first.
    pub fn sessions_of(&self, crew: CrewId, most: u32) -> Result<Vec<SessionSummary>> {
        let sql = format!("{SESSION} WHERE {LISTED} ORDER BY active_at DESC, id LIMIT ?");
        self.all(&sql, params![crew, most], summary)
    }

    /// Returns the name and description of the `recent` sessions that were used last, and of any other whose folded
    /// name is within `text`.
    pub fn names_and_descriptions(&self, crew: CrewId, recent: u32, text: &str) -> Result<Vec<(String, String)>> {
        let sql = &format!(
            "SELECT name, description FROM sessions WHERE kind != 'errand' AND id IN (
                 SELECT * FROM (SELECT id FROM sessions WHERE {LISTED} ORDER BY active_at DESC, id LIMIT ?2)
                 UNION ALL SELECT id FROM sessions INDEXED BY sessions_by_name
                 WHERE crew = ?1 AND removed_at IS NULL AND instr(?3, folded_name)) ORDER BY id"
        );
        self.all(sql, params![crew, recent, text], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn session_count(&self, crew: CrewId) -> Result<u32> {
        self.one(&format!("SELECT count(*) FROM sessions WHERE {LISTED}"), [crew], value)
    }

    pub fn all_sessions(&self) -> Result<Vec<SessionSummary>> {
        self.all(&format!("{SESSION} WHERE removed_at IS NULL ORDER BY id"), [], summary)
    }

    pub fn add_session(&self, crew: CrewId, name: &Name, description: &str) -> Result<SessionId> {
        let sql = "INSERT INTO sessions (crew, name, folded_name, description) VALUES (?, ?, ?, ?)";
        self.insert(sql, params![crew, name.as_str(), fold(name.as_str()), redact_known(description)]).map(SessionId)
    }

    pub(super) fn default_session(&self, crew: CrewId) -> Result<SessionId> {
        let sql = "INSERT OR IGNORE INTO sessions (crew, name, folded_name) VALUES (?1, ?2, ?2)";
        self.run(sql, params![crew, DEFAULT_SESSION])?;
        let sql = "SELECT id FROM sessions WHERE crew = ? AND folded_name = ? AND removed_at IS NULL";
        self.one(sql, params![crew, DEFAULT_SESSION], value)
    }

    pub fn describe_session(&self, id: SessionId, description: &str) -> Result<()> {
        self.run("UPDATE sessions SET description = ? WHERE id = ?", params![redact_known(description), id]).map(drop)
    }

    pub fn set_workspace(&self, id: SessionId, workspace: Option<&Path>) -> Result<()> {
        self.run("UPDATE sessions SET workspace = ? WHERE id = ?", params![workspace.map(path_text), id]).map(drop)
    }

    pub fn set_model_choice(&self, id: SessionId, model_choice: &ModelChoice) -> Result<()> {
        self.run("UPDATE sessions SET setting = ? WHERE id = ?", params![Json(model_choice), id]).map(drop)
    }

    /// Returns whether the session is to run in a tmux pane, or `None` if nobody has chosen and the settings decide.
    pub fn is_in_pane(&self, id: SessionId) -> Result<Option<bool>> {
        self.one("SELECT in_pane FROM sessions WHERE id = ?", [id], value)
    }

    pub fn set_in_pane(&self, id: SessionId, in_pane: Option<bool>) -> Result<()> {
        self.run("UPDATE sessions SET in_pane = ? WHERE id = ?", params![in_pane, id]).map(drop)
    }

    /// Sets the agent for the session's conversations. Those with another agent end, and a model choice or a
    /// provider that was for another is cleared. A pull worker that gets another agent is one no more.
    pub fn set_agent(&self, id: SessionId, agent: &str, now: Time) -> Result<()> {
        self.atomically(|| {
            let sql = "DELETE FROM pull_workers WHERE session = (SELECT id FROM sessions WHERE agent != ? AND id = ?)";
            self.run(sql, params![agent, id])?;
            let sql = "UPDATE sessions SET setting = iif(agent != ?1, NULL, setting), provider = iif(agent != ?1, NULL, provider),
                       agent = ?1 WHERE id = ?2";
            self.run(sql, params![agent, id])?;
            self.run("UPDATE conversations SET agent = ? WHERE session = ? AND agent IS NULL", params![agent, id])?;
            let sql = "UPDATE conversations SET ended_at = ? WHERE session = ? AND ended_at IS NULL AND agent != ?";
            self.run(sql, params![now, id, agent]).map(drop)
        })
    }

    /// Marks a session as removed, which frees its name, and moves its chats to the default session. Its turns stay,
    /// for the ledger.
    pub fn remove_session(&self, session: &Session, now: Time) -> Result<()> {
        self.atomically(|| {
            let (id, default) = (session.id, self.default_session(session.crew)?);
            self.run("UPDATE sessions SET removed_at = ? WHERE id = ?", params![now, id])?;
            // Its files count as used now, so that they last as long as it can be restored.
            self.run(
                "UPDATE attachments SET used_at = ? WHERE id IN (
                     SELECT attachment FROM turns JOIN turn_attachments ON turn = turns.id
                     JOIN conversations ON conversations.id = conversation
                     WHERE turns.session = ? AND conversations.ended_at IS NULL)",
                params![now, id],
            )?;
            self.end_conversations_of(id, now)?;
            self.run("UPDATE chats SET steward = ? WHERE steward = ?", params![default, id])?;
            self.run("UPDATE chats SET session = ? WHERE session = ? AND channel != 'web'", params![default, id])
                .map(drop)
        })
    }

    /// Notes that a person removed the session, rather than the end of its ticket or its being idle.
    pub fn note_removed_by_hand(&self, id: SessionId) -> Result<()> {
        self.run("UPDATE sessions SET removed_by_hand = 1 WHERE id = ?", [id]).map(drop)
    }

    /// Returns the sessions of all crews that people have removed since then, the last one first.
    pub fn sessions_removed_since(&self, since: Time) -> Result<Vec<Session>> {
        let sql = format!(
            "{SESSION} WHERE removed_at >= ? AND (kind = 'named' OR removed_by_hand) ORDER BY removed_at DESC, id DESC"
        );
        self.all(&sql, [since], session)
    }

    /// Brings a removed session back under a name that is free, with the conversations that its removal ended.
    pub fn restore_session(&self, id: SessionId, name: &Name, now: Time) -> Result<()> {
        self.atomically(|| {
            let removed_at: Time = self.one("SELECT removed_at FROM sessions WHERE id = ?", [id], value)?;
            // Work that was under way may have opened an empty one since, which would stand in the way.
            self.end_conversations_of(id, removed_at - Duration::from_millis(1))?;
            // A /new in the same batch as the removal may have ended one in the same millisecond.
            let sql = "UPDATE conversations SET ended_at = NULL WHERE id IN (
                           SELECT max(id) FROM conversations WHERE session = ? AND ended_at = ? GROUP BY workspace)";
            self.run(sql, params![id, removed_at])?;
            let sql =
                "UPDATE sessions SET removed_at = NULL, removed_by_hand = 0, name = ?, folded_name = ?, active_at = ?
                       WHERE id = ?";
            self.run(sql, params![name.as_str(), fold(name.as_str()), now, id]).map(drop)
        })
    }

    fn end_conversations_of(&self, session: SessionId, at: Time) -> Result<()> {
        let sql = "UPDATE conversations SET ended_at = ? WHERE session = ? AND ended_at IS NULL";
        self.run(sql, params![at, session]).map(drop)
    }

    pub fn is_removed(&self, id: SessionId) -> Result<bool> {
        self.one("SELECT removed_at IS NOT NULL FROM sessions WHERE id = ?", [id], value)
    }

    pub fn sessions_removed_before(&self, cutoff: Time) -> Result<Vec<SessionId>> {
        self.all("SELECT id FROM sessions WHERE removed_at < ?", [cutoff], value)
    }

    pub fn conversation(&self, id: ConversationId) -> Result<Conversation> {
        self.one(&format!("{CONVERSATION} WHERE id = ?"), [id], conversation)
    }

    /// The session's conversation in that folder, begun now if there is none.
    pub fn conversation_in(&self, session: SessionId, workspace: &Path, now: Time) -> Result<Conversation> {
        let sql = format!("{CONVERSATION} WHERE session = ? AND workspace = ? AND ended_at IS NULL");
        if let Some(open) = self.maybe(&sql, params![session, path_text(workspace)], conversation)? {
            return Ok(open);
        }
        let sql = "INSERT INTO conversations (session, workspace, created_at, agent) SELECT id, ?2, ?3, agent FROM sessions WHERE id = ?1";
        self.conversation(ConversationId(self.insert(sql, params![session, path_text(workspace), now])?))
    }

    pub fn set_lineage(&self, id: ConversationId, lineage: &Lineage) -> Result<()> {
        self.run("UPDATE conversations SET lineage = ? WHERE id = ?", params![Json(lineage), id]).map(drop)
    }

    /// Returns the open conversations of all sessions in that folder.
    pub fn open_conversations_in(&self, workspace: &Path) -> Result<Vec<Conversation>> {
        self.all(
            &format!("{CONVERSATION} WHERE workspace = ? AND ended_at IS NULL"),
            [path_text(workspace)],
            conversation,
        )
    }

    /// Returns the rate limits that each agent last reported for the crew's subscription, by the agent's name.
    pub fn rate_windows(&self, crew: CrewId) -> Result<Vec<(String, Vec<RateWindow>)>> {
        let sql = "SELECT conversations.agent, state -> 'limits', max(state_at)
                   FROM conversations JOIN sessions ON sessions.id = session
                   WHERE crew = ? AND conversations.agent NOT NULL AND json_array_length(state, '$.limits') > 0 GROUP BY 1";
        self.all(sql, [crew], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    pub fn end_conversation(&self, id: ConversationId, now: Time) -> Result<()> {
        self.run("UPDATE conversations SET ended_at = ? WHERE id = ?", params![now, id]).map(drop)
    }

    /// Opens an ended conversation again. Its session must have no other open in that folder.
    pub fn reopen_conversation(&self, id: ConversationId) -> Result<()> {
        self.run("UPDATE conversations SET ended_at = NULL WHERE id = ?", [id]).map(drop)
    }

    /// Returns the conversations that the crew's named sessions have left, the last one first. Each is with its first
    /// request and the time when it was left.
    pub fn left_conversations(&self, crew: CrewId, most: u32) -> Result<Vec<(Conversation, String, Time)>> {
        let sql = "SELECT * FROM (
                SELECT own.id, own.session, own.workspace, own.agent, lineage, own.state,
                    (SELECT request ->> 'text' FROM turns WHERE session = own.session AND conversation = own.id
                        AND started_at NOT NULL ORDER BY id LIMIT 1) AS opening,
                    own.ended_at
                FROM conversations AS own JOIN sessions ON sessions.id = own.session
                WHERE crew = ? AND kind = 'named' AND removed_at IS NULL AND ended_at NOT NULL ORDER BY ended_at DESC LIMIT ?
            ) WHERE opening NOT NULL";
        self.all(sql, params![crew, most], |row| Ok((conversation(row)?, row.get(6)?, row.get(7)?)))
    }

    pub fn save_agent_state(&self, id: ConversationId, state: &AgentState) -> Result<()> {
        self.run("UPDATE conversations SET state = ?, state_at = ? WHERE id = ?", params![Json(state), Time::now(), id])
            .map(drop)
    }

    /// Folders that the crew has worked in, the newest first.
    pub fn recent_workspaces(&self, crew: CrewId) -> Result<Vec<PathBuf>> {
        let sql = "SELECT conversations.workspace FROM conversations JOIN sessions ON sessions.id = session
                   WHERE crew = ? GROUP BY 1 ORDER BY max(created_at) DESC LIMIT 50";
        self.all(sql, [crew], |row| path(row, 0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::OWNER_CREW;

    #[test]
    fn an_old_session_is_found_by_its_name_alone() {
        let store = Store::in_memory();
        for (name, active_at) in [("Docs", 1), ("周报", 2), ("api", 3)] {
            let id = store.add_session(OWNER_CREW, &Name::parse(name).unwrap(), "").unwrap();
            store.run("UPDATE sessions SET active_at = ? WHERE id = ?", params![active_at, id]).unwrap();
        }
        let names = |text| {
            let found = store.names_and_descriptions(OWNER_CREW, 1, text).unwrap();
            found.into_iter().map(|(name, _)| name).collect::<Vec<_>>()
        };
        assert_eq!(names("你好"), ["api"]);
        assert_eq!(names("从 api 切到 docs"), ["Docs", "api"]);
    }
}
