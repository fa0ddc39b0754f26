//! Sums over the ledger.

use rusqlite::{Row, params};

use super::columns::{path, unsigned};
use super::{Result, Store, value};
use crate::model::*;

/// From six columns, the first at `at`.
pub(super) fn usage(row: &Row, at: usize) -> Result<Usage> {
    Ok(Usage {
        input: unsigned(row, at)?,
        output: unsigned(row, at + 1)?,
        cache_read: unsigned(row, at + 2)?,
        cache_write: unsigned(row, at + 3)?,
        cost_usd: row.get(at + 4)?,
        pricing: match row.get(at + 5)? {
            0 => Pricing::Reported,
            1 => Pricing::Estimated,
            _ => Pricing::Unknown,
        },
    })
}

impl Store {
    /// One row for each session, folder and model.
    pub fn spending(&self, crew: CrewId, from: Time, to: Time) -> Result<Vec<Spending>> {
        self.all(
            "SELECT name, conversations.workspace, ledger.model, sum(input), sum(output), sum(cache_read), sum(cache_write), total(cost_usd), max(pricing)
             FROM ledger JOIN turns ON turns.id = turn JOIN sessions ON sessions.id = turns.session
             JOIN conversations ON conversations.id = conversation
             WHERE ledger.crew = ? AND at >= ? AND at < ? AND ledger.model IS NOT NULL GROUP BY 1, 2, 3",
            params![crew, from, to],
            |row| Ok(Spending { session: row.get(0)?, workspace: path(row, 1)?, model: row.get(2)?, usage: usage(row, 3)? }),
        )
    }

    pub fn borrowed_turns(&self, from: Time, to: Time) -> Result<Vec<BorrowedTurn>> {
        self.all(
            "SELECT lineage ->> 'resume', started_at, coalesce(turns.ended_at, ?2)
             FROM turns JOIN conversations ON conversations.id = conversation
             WHERE lineage ->> 'resume' IS NOT NULL AND started_at < ?2 AND coalesce(turns.ended_at, ?2) >= ?1",
            [from, to],
            |row| Ok(BorrowedTurn { history: row.get(0)?, from: row.get(1)?, to: row.get(2)? }),
        )
    }

    pub fn cost_since(&self, crew: CrewId, from: Time) -> Result<f64> {
        self.one("SELECT total(cost_usd) FROM ledger WHERE crew = ? AND at >= ?", params![crew, from], value)
    }
}
