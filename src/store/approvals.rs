//! Stores the audit log of approvals, and the rules and "allow for a while" windows that came of them.

use rusqlite::{Row, params};

use super::columns::{Json, json};
use super::questions::{QUESTION, question};
use super::{Result, Store, value};
use crate::base::model::{
    Approval, ApprovalId, CallPart, Caller, CrewId, Decision, OWNER_CREW, Person, PersonId, Question, Rule, RuleId,
    SessionId, Time, ToolUse, Trigger, Turn, TurnId,
};
use crate::base::redact::Redact;

const APPROVAL: &str =
    "SELECT approvals.id, approvals.session, call, concerns, asked_at, decision, decided_by, people.role, decided_in
    FROM approvals LEFT JOIN people ON people.id = decided_by";

/// Reads an approval from a row. The column `concerns` holds the triggers, but in a row of release 0.1 it holds the
/// concerns of the call as a whole.
fn approval(row: &Row) -> Result<Approval> {
    let by = |id| Result::Ok((Person { id, role: row.get(7)? }, row.get(8)?));
    Ok(Approval {
        id: row.get(0)?,
        session: row.get(1)?,
        call: json(row, 2)?,
        triggers: json(row, 3)
            .or_else(|_| json(row, 3).map(|concerns| vec![Trigger::of(CallPart::Whole, concerns)]))?,
        asked_at: row.get(4)?,
        decision: json(row, 5)?,
        decided_by: row.get::<_, Option<PersonId>>(6)?.map(by).transpose()?,
    })
}

impl Store {
    /// Notes that the owner is told of an agent's approval gap. Returns true the first time.
    pub fn note_gap_told(&self, agent: &str) -> Result<bool> {
        Ok(self.run("INSERT OR IGNORE INTO gaps_told (agent) VALUES (?)", [agent])? > 0)
    }

    pub fn add_approval(&self, turn: &Turn, call: &ToolUse, triggers: &[Trigger], now: Time) -> Result<ApprovalId> {
        self.add_approval_in(turn.session, Some(turn.id), call, triggers, now)
    }

    /// Stores an approval. One with no turn is of a shell command that the owner typed.
    pub fn add_approval_in(
        &self,
        session: SessionId,
        turn: Option<TurnId>,
        call: &ToolUse,
        triggers: &[Trigger],
        now: Time,
    ) -> Result<ApprovalId> {
        let sql = "INSERT INTO approvals (session, turn, call, concerns, asked_at) VALUES (?, ?, ?, ?, ?)";
        let triggers: Vec<_> = triggers.iter().map(Trigger::redacted).collect();
        self.insert(sql, params![session, turn, Json(call.redacted()), Json(triggers), now]).map(ApprovalId)
    }

    /// Records the decision on an approval. Only the first decision counts.
    pub fn decide(&self, id: ApprovalId, decision: &Decision, by: Option<&Caller>, now: Time) -> Result<()> {
        let decision =
            if let Decision::ByRule(rule) = decision { &Decision::ByRule(rule.redacted()) } else { decision };
        let sql = "UPDATE approvals SET decision = ?, decided_by = ?, decided_in = ?, decided_at = ? WHERE id = ? AND decision IS NULL";
        self.run(sql, params![Json(decision), by.map(|by| by.person.id), by.map(|by| by.chat.id), now, id]).map(drop)
    }

    pub fn approval(&self, id: ApprovalId) -> Result<Approval> {
        self.one(&format!("{APPROVAL} WHERE approvals.id = ?"), [id], approval)
    }

    /// Returns the open question that asks for an approval, whether an agent or a typed shell command waits for it.
    pub fn open_question_of(&self, id: ApprovalId) -> Result<Option<Question>> {
        let sql = format!("{QUESTION} WHERE closed_at IS NULL AND subject ->> '$.approval.approval' = ?");
        self.maybe(&sql, [id], question)
    }

    /// Returns the approvals of one crew or of all, the newest first.
    pub fn approvals(&self, crew: Option<CrewId>, most: u32) -> Result<Vec<Approval>> {
        let sql = format!(
            "{APPROVAL} WHERE ?1 IS NULL OR (SELECT crew FROM sessions WHERE id = approvals.session) = ?1 ORDER BY approvals.id DESC LIMIT ?2"
        );
        self.all(&sql, params![crew, most], approval)
    }

    pub fn add_rule(&self, crew: CrewId, rule: &Rule) -> Result<()> {
        self.run("INSERT OR IGNORE INTO rules (crew, rule) VALUES (?, ?)", params![crew, Json(rule)]).map(drop)
    }

    pub fn remove_rule(&self, id: RuleId) -> Result<()> {
        self.run("DELETE FROM rules WHERE id = ?", [id]).map(drop)
    }

    pub fn rules(&self) -> Result<Vec<(RuleId, CrewId, Rule)>> {
        self.all("SELECT id, crew, rule FROM rules ORDER BY id", [], |row| {
            Ok((row.get(0)?, row.get(1)?, json(row, 2)?))
        })
    }

    /// Returns the rules that hold for a crew: its own, and those of the owner's that restrict.
    pub fn rules_for(&self, crew: CrewId) -> Result<Vec<Rule>> {
        let holds = |of: CrewId, rule: &Rule| of == crew || of == OWNER_CREW && rule.restricts();
        Ok(self.rules()?.into_iter().filter(|(_, of, rule)| holds(*of, rule)).map(|(.., rule)| rule).collect())
    }

    pub fn open_window(&self, session: SessionId, until: Time) -> Result<()> {
        self.run("UPDATE sessions SET window_ends = ? WHERE id = ?", params![until, session]).map(drop)
    }

    pub fn has_window(&self, session: SessionId, now: Time) -> Result<bool> {
        self.one("SELECT ifnull(window_ends, 0) > ? FROM sessions WHERE id = ?", params![now, session], value)
    }

    /// Returns the open "allow for a while" windows, each as its crew, its session's name and when it ends.
    pub fn windows(&self, now: Time) -> Result<Vec<(CrewId, String, Time)>> {
        let sql = "SELECT crew, name, window_ends FROM sessions WHERE window_ends > ? AND removed_at IS NULL";
        self.all(sql, [now], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
    }

    /// Closes the windows of one crew, or of all.
    pub fn close_windows(&self, crew: Option<CrewId>) -> Result<()> {
        let sql = "UPDATE sessions SET window_ends = NULL WHERE window_ends NOT NULL AND (?1 IS NULL OR crew = ?1)";
        self.run(sql, [crew]).map(drop)
    }
}
