//! Read-only queries for overviews of sessions and spending.

use rusqlite::params;

use super::columns::{count, json, path};
use super::ledger::usage;
use super::{Result, Store, value};
use crate::base::model::{AgentState, SessionId, Time, TurnId, Usage};

/// The interval in which spending is summed. Every time zone's day begins on a quarter of an hour.
const QUARTER_HOUR_MILLIS: i64 = 15 * 60 * 1000;

/// A conversation as the list of a session's history shows it.
pub struct ConversationSummary {
    pub workspace: std::path::PathBuf,
    pub state: Option<AgentState>,
    pub began_at: Time,
    pub is_open: bool,
    pub turns: usize,
    pub first_turn: TurnId,
}

/// What one session used of one model in the quarter of an hour that begins at `at`.
pub struct TimedSpending {
    pub at: Time,
    pub session: SessionId,
    pub model: String,
    pub usage: Usage,
}

impl Store {
    /// Returns the sessions that exist, most recently used first, and then the most recently removed ones.
    pub fn recent_sessions(&self, present: u32, removed: u32) -> Result<Vec<SessionId>> {
        let sql = "SELECT * FROM (SELECT id FROM sessions WHERE removed_at IS NULL ORDER BY active_at DESC LIMIT ?)
            UNION ALL SELECT * FROM (SELECT id FROM sessions WHERE removed_at NOT NULL ORDER BY removed_at DESC LIMIT ?)";
        self.all(sql, [present, removed], value)
    }

    /// Returns the session's conversations that have any turn, the newest first.
    pub fn conversations_of(&self, session: SessionId, most: u32) -> Result<Vec<ConversationSummary>> {
        let sql = "SELECT workspace, state, created_at, ended_at IS NULL,
                (SELECT count(*) FROM turns WHERE conversation = own.id), (SELECT min(id) FROM turns WHERE conversation = own.id) AS first
            FROM conversations AS own WHERE session = ? AND first NOT NULL ORDER BY id DESC LIMIT ?";
        self.all(sql, params![session, most], |row| {
            Ok(ConversationSummary {
                workspace: path(row, 0)?,
                state: json(row, 1)?,
                began_at: row.get(2)?,
                is_open: row.get(3)?,
                turns: count(row, 4)?,
                first_turn: row.get(5)?,
            })
        })
    }

    /// Returns the spending of all crews, with one row for each quarter of an hour, session and model.
    pub fn spending_since(&self, from: Time) -> Result<Vec<TimedSpending>> {
        let sql = "SELECT at / ?1 * ?1, session, model, sum(input), sum(output), sum(cache_read), sum(cache_write), total(cost_usd), max(pricing)
            FROM ledger JOIN turns ON turns.id = turn
            WHERE crew IN (SELECT id FROM crews) AND at >= ?2 AND model NOT NULL GROUP BY 1, 2, 3";
        self.all(sql, params![QUARTER_HOUR_MILLIS, from], |row| {
            Ok(TimedSpending { at: row.get(0)?, session: row.get(1)?, model: row.get(2)?, usage: usage(row, 3)? })
        })
    }
}
