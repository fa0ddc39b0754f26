//! Stores the ledger of what turns cost, and computes sums over it.
//!
//! It has a row for each turn, model and day, which grows while the turn runs.

use rusqlite::{Row, params};

use super::columns::{path, signed, unsigned};
use super::{Result, Store, value};
use crate::base::model::{
    BorrowedTurn, CrewId, ModelName, Period, Pricing, Spending, Spent, Time, Turn, TurnId, Usage,
};

/// The columns that [`usage`] reads.
const SUMS: &str = "sum(input), sum(output), sum(cache_read), sum(cache_write), total(cost_usd), max(pricing)";

/// Reads a usage from six columns, the first at `at`.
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
    /// Returns the crew's spending in that period, with one row for each session, folder and model.
    pub fn spending(&self, crew: CrewId, from: Time, to: Time) -> Result<Vec<Spending>> {
        self.all(
            "SELECT name, conversations.workspace, coalesce(ledger.model, '?'), sum(input), sum(output), sum(cache_read), sum(cache_write), total(cost_usd), max(pricing)
             FROM ledger JOIN turns ON turns.id = turn JOIN sessions ON sessions.id = turns.session
             JOIN conversations ON conversations.id = conversation
             WHERE ledger.crew = ? AND at >= ? AND at < ? AND (ledger.model NOT NULL OR pricing OR input OR output OR cost_usd) GROUP BY 1, 2, 3",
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

    /// The crew's usage, summed apart for each kind of pricing, with what cost nothing apart from the rest.
    pub fn usage_since(&self, crew: CrewId, from: Time) -> Result<Vec<Usage>> {
        let sql = format!("SELECT {SUMS} FROM ledger WHERE crew = ? AND at >= ? GROUP BY pricing, cost_usd > 0");
        self.all(&sql, params![crew, from], |row| usage(row, 0))
    }

    /// Stores the turn's work after its agent has reported usage, which takes the place of any guess.
    pub fn save_usage(&self, turn: &Turn, now: Time) -> Result<()> {
        self.atomically(|| {
            self.save_work(turn.id, &turn.work)?;
            let sql = "UPDATE turns INDEXED BY turns_unreported SET unreported_calls = 0
                       WHERE conversation = ? AND unreported_calls > 0";
            self.run(sql, [turn.conversation])?;
            turn.work.spent.iter().try_for_each(|spent| self.book(turn, spent, now))
        })
    }

    /// Adds to the ledger whatever of `spent` is not in it yet, so booking the same again changes nothing.
    pub(super) fn book(&self, turn: &Turn, spent: &Spent, now: Time) -> Result<()> {
        let (model, all) = (spent.model.as_ref().map(ModelName::to_string), spent.usage);
        let sql = format!("SELECT {SUMS} FROM ledger WHERE turn = ? AND model IS ? GROUP BY turn");
        let booked = self.maybe(&sql, params![turn.id, model], |row| usage(row, 0))?;
        // After a restart a pane's turn is read again from its beginning, and is behind the ledger for a while.
        if booked.is_some_and(|booked| booked == all || booked.total() > all.total()) {
            return Ok(());
        }
        let booked = booked.unwrap_or_default();
        let more = |tokens: fn(&Usage) -> u64| signed(tokens(&all).saturating_sub(tokens(&booked)));
        let row = params![
            turn.id,
            model,
            more(|usage| usage.input),
            more(|usage| usage.output),
            more(|usage| usage.cache_read),
            more(|usage| usage.cache_write),
            all.cost_usd - booked.cost_usd,
            all.pricing as i64,
            now,
            Period::Today.bounds(now).0,
        ];
        let grow = "UPDATE ledger SET input = input + ?3, output = output + ?4, cache_read = cache_read + ?5,
                    cache_write = cache_write + ?6, cost_usd = cost_usd + ?7, pricing = ?8, at = ?9
                    WHERE id = (SELECT max(id) FROM ledger WHERE turn = ?1 AND model IS ?2) AND at >= ?10";
        let begin =
            "INSERT INTO ledger (turn, model, input, output, cache_read, cache_write, cost_usd, pricing, at, crew)
                     SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, crew FROM turns JOIN sessions ON sessions.id = session
                     WHERE turns.id = ?1";
        if self.run(grow, row)? == 0 {
            self.run(begin, &row[..9])?;
        }
        Ok(())
    }

    /// Notes model calls of which the turn's agent has reported no usage.
    pub fn add_unreported_calls(&self, turn: TurnId, calls: u32) -> Result<()> {
        self.run("UPDATE turns SET unreported_calls = unreported_calls + ? WHERE id = ?", params![calls, turn])
            .map(drop)
    }

    pub fn unreported_calls(&self, turn: TurnId) -> Result<u32> {
        self.one("SELECT unreported_calls FROM turns WHERE id = ?", [turn], value)
    }

    /// Counts the model calls without reported usage in the crew's turns that had not ended by `from`.
    pub fn unreported_calls_since(&self, crew: CrewId, from: Time) -> Result<u32> {
        let sql = "SELECT coalesce(sum(unreported_calls), 0) FROM turns INDEXED BY turns_unreported
                   WHERE unreported_calls > 0 AND coalesce(ended_at, ?2) >= ?2
                   AND (SELECT crew FROM sessions WHERE id = session) = ?1";
        self.one(sql, params![crew, from], value)
    }

    /// Notes that the crew is told of passing this many dollars. Returns false if it was told so since `today` began.
    pub fn note_budget_warning(&self, crew: CrewId, usd: f64, today: Time, now: Time) -> Result<bool> {
        let sql =
            "UPDATE crews SET warned_usd = ?2, warned_at = ?4 WHERE id = ?1 AND (warned_at < ?3 OR warned_usd != ?2)";
        Ok(self.run(sql, params![crew, usd, today, now])? > 0)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::base::model::{Cause, OWNER, OWNER_CREW, Request, TERMINAL_CHAT, Thread, TurnState, Work};
    use crate::store::NewTurn;

    #[test]
    fn cost_is_booked_once_on_the_day_when_it_accrues() {
        let (store, now) = (Store::in_memory(), Time::now());
        let (yesterday, today) = (now - Duration::from_secs(26 * 3600), Period::Today.bounds(now).0);
        let chat = store.chat(TERMINAL_CHAT).unwrap();
        let new = NewTurn {
            conversation: &store.conversation_in(chat.session, "/work".as_ref(), now).unwrap(),
            person: OWNER,
            reply_to: chat.id,
            cause: Cause::Message,
            request: &Request::default(),
            state: TurnState::Running,
            thread: Thread::default(),
        };
        let begun = store.turn(store.add_turn(new, now).unwrap()).unwrap();
        let after = |calls: u32| {
            let usage = Usage { output: u64::from(calls), cost_usd: f64::from(calls), ..Usage::default() };
            let spent = vec![Spent { model: Some(ModelName::parse("m")), usage }];
            Turn { work: Work { spent, ..Work::default() }, ..begun.clone() }
        };
        let cost_since = |from| store.usage_since(OWNER_CREW, from).unwrap().iter().map(|it| it.cost_usd).sum::<f64>();

        store.save_usage(&after(2), yesterday).unwrap();
        // The 1 is the turn being read again from its beginning.
        [3, 3, 1, 3, 4].into_iter().for_each(|calls| store.save_usage(&after(calls), now).unwrap());
        assert_eq!((cost_since(today), cost_since(Time(0))), (2.0, 4.0));
        store.end_turn(&after(5), TurnState::Done, now).unwrap();
        assert_eq!((cost_since(today), cost_since(Time(0))), (3.0, 5.0));
    }
}
