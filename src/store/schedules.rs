//! Stores schedules: what their files said, what the owner confirmed, and how far each has got.

use rusqlite::{Row, params};

use super::columns::{Json, json};
use super::{Result, Store, value};
use crate::base::model::{
    ChatId, CrewId, DeliveryState, LastResult, OWNER_CREW, Person, PersonId, Progress, Run, Schedule, ScheduleId, Time,
    TurnState,
};

const SCHEDULE: &str = "SELECT id, name, source, file, plan, fault, next_at, progress FROM schedules";

fn schedule(row: &Row) -> Result<Schedule> {
    Ok(Schedule {
        id: row.get(0)?,
        name: row.get(1)?,
        source: row.get(2)?,
        file: row.get(3)?,
        plan: json(row, 4)?,
        fault: row.get(5)?,
        next_at: row.get(6)?,
        progress: json::<Option<Progress>>(row, 7)?.unwrap_or_default(),
    })
}

impl Store {
    /// Returns all schedules, including those whose files are still to be deleted.
    pub fn all_schedules(&self) -> Result<Vec<Schedule>> {
        self.all(&format!("{SCHEDULE} ORDER BY id"), [], schedule)
    }

    /// Returns the crew's schedules. One that names no chat, or has never been valid, is the owner's.
    pub fn schedules_of(&self, crew: CrewId) -> Result<Vec<Schedule>> {
        let sql = format!(
            "{SCHEDULE} WHERE file != 'to_delete'
             AND coalesce((SELECT crew FROM chats WHERE id = plan ->> '$.reach.chat'), ?) = ? ORDER BY id"
        );
        self.all(&sql, [OWNER_CREW, crew], schedule)
    }

    pub fn schedule(&self, id: ScheduleId) -> Result<Option<Schedule>> {
        self.maybe(&format!("{SCHEDULE} WHERE id = ? AND file != 'to_delete'"), [id], schedule)
    }

    /// Adds an empty schedule. Without a name it gets a number that none has had.
    pub fn add_schedule(&self, name: Option<&str>) -> Result<Schedule> {
        let sql = "WITH RECURSIVE numbers (n) AS (
                       SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'schedules'), 0) + 1
                       UNION ALL SELECT n + 1 FROM numbers WHERE CAST(n AS TEXT) IN (SELECT name FROM schedules))
                   INSERT INTO schedules (id, name) SELECT max(n), coalesce(?, CAST(max(n) AS TEXT)) FROM numbers";
        self.one(&format!("{SCHEDULE} WHERE id = ?"), [self.insert(sql, [name])?], schedule)
    }

    pub fn save_schedule(&self, schedule: &Schedule) -> Result<()> {
        let Schedule { id, name: _, source, file, plan, fault, next_at, progress } = schedule;
        self.run(
            "UPDATE schedules SET source = ?, file = ?, plan = ?, fault = ?, next_at = ?, progress = ? WHERE id = ?",
            params![source, file, Json(plan), fault, next_at, Json(progress), id],
        )
        .map(drop)
    }

    pub fn forget_schedule(&self, id: ScheduleId) -> Result<()> {
        self.run("DELETE FROM schedules WHERE id = ?", [id]).map(drop)
    }

    pub fn last_result(&self, schedule: &Schedule) -> Result<Option<(Time, LastResult)>> {
        let Some((at, run)) = schedule.progress.last else { return Ok(None) };
        let of_delivery = |state| match state {
            DeliveryState::Sent => LastResult::Delivered,
            DeliveryState::Waiting => LastResult::Held,
            DeliveryState::Unconfirmed | DeliveryState::Parked | DeliveryState::Dropped => LastResult::Undelivered,
        };
        let result = match run {
            Run::Checking | Run::CommandDue | Run::CommandBegun => LastResult::Running,
            Run::Skipped(why) => LastResult::Skipped(why),
            Run::Reminded(delivery) => of_delivery(self.delivery(delivery)?.state),
            Run::Turn(turn) => match self.turn(turn)?.state {
                TurnState::Done | TurnState::Merged => {
                    let sql = "SELECT state FROM deliveries WHERE turn = ? ORDER BY state = 'sent', id LIMIT 1";
                    self.maybe(sql, [turn], value)?.map_or(LastResult::Quiet, of_delivery)
                }
                TurnState::Failed | TurnState::Stopped | TurnState::CutOff | TurnState::Dropped => LastResult::Failed,
                _ => LastResult::Running,
            },
        };
        Ok(Some((at, result)))
    }

    /// Returns the person if they may still use that chat, and `None` once they are denied there or the chat is
    /// unbound.
    pub fn person_if_admitted(&self, chat: ChatId, person: PersonId) -> Result<Option<Person>> {
        let sql = "SELECT role FROM people, chats WHERE people.id = ?1 AND chats.id = ?2
                   AND (channel != 'weixin' OR EXISTS (SELECT 1 FROM bindings WHERE chat = ?2))
                   AND CASE role WHEN 'owner' THEN 1 WHEN 'guest' THEN chats.person = ?1 ELSE channel = 'wecom'
                       AND EXISTS (SELECT 1 FROM members WHERE address = chats.address AND person = ?1) END";
        self.maybe(sql, params![person, chat], |row| Ok(Person { id: person, role: row.get(0)? }))
    }
}
