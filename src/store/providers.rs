//! Stores which provider a session is on, and the turns that a provider's failure has interrupted.

use rusqlite::{Row, params};

use super::columns::{Json, json};
use super::{Result, Store, value};
use crate::base::model::{ConversationId, CrewId, Interruption, ModelChoice, ModelName, SessionId, TurnId};

const INTERRUPTION: &str = "SELECT turn, session, held, due_at, tries FROM interruptions";

fn interruption(row: &Row) -> Result<Interruption> {
    let (turn, session, held) = (row.get(0)?, row.get(1)?, json(row, 2)?);
    Ok(Interruption { turn, session, held, due_at: row.get(3)?, tries: row.get(4)? })
}

impl Store {
    /// Returns the name of the session's provider, or `None` for its agent's own.
    pub fn provider_of(&self, session: SessionId) -> Result<Option<String>> {
        self.one("SELECT provider FROM sessions WHERE id = ?", [session], value)
    }

    /// Sets the session's provider, and returns the `ModelChoice` that it had on its agent's own.
    pub fn set_provider(&self, session: SessionId, provider: Option<&str>) -> Result<ModelChoice> {
        let sql =
            "UPDATE sessions SET own_setting = iif(provider IS NULL, setting, own_setting), provider = ? WHERE id = ?";
        self.run(sql, params![provider, session])?;
        let own = |row: &Row| json::<Option<ModelChoice>>(row, 0);
        self.one("SELECT own_setting FROM sessions WHERE id = ?", [session], own).map(Option::unwrap_or_default)
    }

    /// Puts a session on the provider that another is on.
    pub fn copy_provider(&self, from: SessionId, to: SessionId) -> Result<()> {
        let sql =
            "UPDATE sessions SET (provider, own_setting) = (SELECT provider, own_setting FROM sessions WHERE id = ?)
                   WHERE id = ?";
        self.run(sql, [from, to]).map(drop)
    }

    pub fn providers_in_use(&self, crew: CrewId) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT provider FROM sessions WHERE crew = ? AND provider NOT NULL AND removed_at IS NULL ORDER BY 1";
        self.all(sql, [crew], value)
    }

    /// Returns the provider that a conversation is to run on. That is its session's, unless it is of an earlier agent.
    pub fn provider_for(&self, conversation: ConversationId) -> Result<Option<String>> {
        let sql = "SELECT iif(sessions.agent IS own.agent, sessions.provider, own.provider)
                   FROM conversations AS own JOIN sessions ON sessions.id = session WHERE own.id = ?";
        self.one(sql, [conversation], value)
    }

    /// Whether the conversation's agent was last started on another provider than it is to run on.
    pub fn is_on_wrong_provider(&self, conversation: ConversationId) -> Result<bool> {
        Ok(self.last_provider_of(conversation)? != self.provider_for(conversation)?)
    }

    /// Returns the provider on which the conversation's agent was last started.
    pub fn last_provider_of(&self, conversation: ConversationId) -> Result<Option<String>> {
        self.one("SELECT provider FROM conversations WHERE id = ?", [conversation], value)
    }

    /// Notes the provider on which a conversation's agent starts. `own_model` counts only the first time.
    pub fn note_start_on(
        &self,
        id: ConversationId,
        provider: Option<&str>,
        own_model: Option<&ModelName>,
    ) -> Result<()> {
        let sql = "UPDATE conversations SET provider = ?1, own_model = iif(provider IS NULL, coalesce(own_model, ?2), own_model)
                   WHERE id = ?3 AND provider IS NOT ?1";
        self.run(sql, params![provider, own_model.map(ToString::to_string), id]).map(drop)
    }

    /// Returns the model that a conversation goes back to, if it has ever been on a provider.
    pub fn own_model_of(&self, id: ConversationId) -> Result<Option<ModelName>> {
        let written: Option<String> = self.one("SELECT own_model FROM conversations WHERE id = ?", [id], value)?;
        Ok(written.as_deref().map(ModelName::parse))
    }

    /// Notes that a conversation is owed a brief of an earlier one.
    pub fn owe_brief(&self, id: ConversationId, of: ConversationId) -> Result<()> {
        self.run("UPDATE conversations SET follows = ? WHERE id = ?", [of, id]).map(drop)
    }

    /// Returns the conversation of which this one is still owed a brief.
    pub fn brief_owed_to(&self, id: ConversationId) -> Result<Option<ConversationId>> {
        self.one("SELECT follows FROM conversations WHERE id = ?", [id], value)
    }

    /// Whether a move has left this conversation, and its successor has yet to begin.
    pub fn is_handed_over(&self, conversation: ConversationId) -> Result<bool> {
        self.one("SELECT EXISTS (SELECT 1 FROM conversations WHERE id > ?1 AND follows = ?1)", [conversation], value)
    }

    pub fn give_owed_brief(&self, id: ConversationId, brief: Option<&str>) -> Result<()> {
        let brief = brief.map(crate::base::redact::redact_to_names);
        self.run("UPDATE conversations SET follows = NULL, brief = ? WHERE id = ?", params![brief, id]).map(drop)
    }

    pub fn save_interruption(&self, Interruption { turn, session, held, due_at, tries }: &Interruption) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO interruptions VALUES (?, ?, ?, ?, ?)";
        self.run(sql, params![turn, session, Json(held), due_at, tries]).map(drop)
    }

    pub fn interruption(&self, turn: TurnId) -> Result<Option<Interruption>> {
        self.maybe(&format!("{INTERRUPTION} WHERE turn = ?"), [turn], interruption)
    }

    /// Returns the session's interruptions, the oldest first.
    pub fn interruptions_of(&self, session: SessionId) -> Result<Vec<Interruption>> {
        self.all(&format!("{INTERRUPTION} WHERE session = ? ORDER BY turn"), [session], interruption)
    }

    /// Returns the interruptions of all sessions that are to carry on by themselves.
    pub fn interruptions_that_wait(&self) -> Result<Vec<Interruption>> {
        self.all(&format!("{INTERRUPTION} WHERE due_at NOT NULL ORDER BY turn"), [], interruption)
    }

    pub fn remove_interruption(&self, turn: TurnId) -> Result<()> {
        self.run("DELETE FROM interruptions WHERE turn = ?", [turn]).map(drop)
    }
}
