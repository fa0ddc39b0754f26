//! Stores tickets, which group tasks that belong together, and their pipelines.

use rusqlite::{Row, params};

use super::columns::{Json, json};
use super::sessions::{SESSION, session};
use super::{Result, Store};
use crate::base::model::{Giver, Pipeline, Session, SessionId, Ticket, TicketId, Time};
use crate::base::redact::{Redact, redact_known};

const TICKET: &str = "SELECT id, opener, turn, title, pipeline, opened_at, conclusion, closed_at FROM tickets";

fn ticket(row: &Row) -> Result<Ticket> {
    Ok(Ticket {
        id: row.get(0)?,
        opener: Giver { session: row.get(1)?, turn: row.get(2)? },
        title: row.get(3)?,
        pipeline: json(row, 4)?,
        opened_at: row.get(5)?,
        conclusion: row.get::<_, Option<String>>(6)?.zip(row.get(7)?),
    })
}

impl Store {
    pub fn add_ticket(&self, opener: Giver, title: &str, now: Time) -> Result<Ticket> {
        let sql = "INSERT INTO tickets (opener, turn, title, opened_at) VALUES (?, ?, ?, ?)";
        self.ticket(TicketId(self.insert(sql, params![opener.session, opener.turn, redact_known(title), now])?))
    }

    pub fn ticket(&self, id: TicketId) -> Result<Ticket> {
        self.one(&format!("{TICKET} WHERE id = ?"), [id], ticket)
    }

    /// Returns all open tickets, the oldest first.
    pub fn open_tickets(&self) -> Result<Vec<Ticket>> {
        self.all(&format!("{TICKET} INDEXED BY tickets_open WHERE closed_at IS NULL ORDER BY id"), [], ticket)
    }

    pub fn set_pipeline(&self, id: TicketId, pipeline: &Pipeline) -> Result<()> {
        self.run("UPDATE tickets SET pipeline = ? WHERE id = ?", params![Json(pipeline.redacted()), id]).map(drop)
    }

    pub fn close_ticket(&self, id: TicketId, conclusion: &str, now: Time) -> Result<()> {
        self.run(
            "UPDATE tickets SET conclusion = ?, closed_at = ? WHERE id = ?",
            params![redact_known(conclusion), now, id],
        )
        .map(drop)
    }

    pub fn set_made_for(&self, helper: SessionId, ticket: TicketId) -> Result<()> {
        self.run("UPDATE sessions SET ticket = ? WHERE id = ?", params![ticket, helper]).map(drop)
    }

    pub fn helpers_made_for(&self, ticket: TicketId) -> Result<Vec<Session>> {
        self.all(&format!("{SESSION} WHERE ticket = ? AND removed_at IS NULL ORDER BY +id"), [ticket], session)
    }
}
