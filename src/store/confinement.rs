//! Stores who is confined, which gaps in confinement the owner has agreed to, and the usage that the relay has counted.

use rusqlite::params;

use super::columns::{Json, signed, unsigned};
use super::{Result, Store, value};
use crate::base::model::{ConversationId, CrewId, Gap, OWNER_CREW, PersonId, Pricing, RunsAs, Time, Usage};

impl Store {
    /// Returns how an agent of that crew runs when it works for that person.
    pub fn runs_as(&self, crew: CrewId, person: PersonId) -> Result<RunsAs> {
        let sql = "SELECT EXISTS (SELECT 1 FROM members JOIN chats USING (address)
                   WHERE channel = 'wecom' AND crew = ? AND members.person = ? AND trusted)";
        let is_free = crew == OWNER_CREW || self.one(sql, params![crew, person], value)?;
        Ok(if is_free { RunsAs::Owner } else { RunsAs::Crew })
    }

    /// Returns how the conversation's agent last ran, and so in whose home its history is.
    pub fn ran_as(&self, conversation: ConversationId) -> Result<Option<RunsAs>> {
        self.one("SELECT runs_as FROM conversations WHERE id = ?", [conversation], value)
    }

    pub fn set_ran_as(&self, conversation: ConversationId, runs_as: RunsAs) -> Result<()> {
        self.run(
            "UPDATE conversations SET runs_as = ?2 WHERE id = ?1 AND runs_as IS NOT ?2",
            params![conversation, runs_as],
        )
        .map(drop)
    }

    /// Returns the gaps in confinement that the owner has agreed to for the crew. A guest who was bound with
    /// `--unconfined` has consent to all.
    pub fn tolerated_gaps(&self, crew: CrewId) -> Result<Vec<Gap>> {
        if self.guest(crew)?.is_some_and(|guest| guest.may_run_unconfined) {
            return Ok(Gap::ALL.into());
        }
        let stored: Option<Json<Vec<Gap>>> = self.one("SELECT tolerated FROM crews WHERE id = ?", [crew], value)?;
        Ok(stored.map(|gaps| gaps.0).unwrap_or_default())
    }

    pub fn tolerate_gaps(&self, crew: CrewId, gaps: &[Gap]) -> Result<()> {
        self.run("UPDATE crews SET tolerated = ? WHERE id = ?", params![Json(gaps), crew]).map(drop)
    }

    /// Returns true once for a home that had members or groups before they were confined.
    pub fn take_confinement_notice(&self) -> Result<bool> {
        Ok(self.run("UPDATE home SET owes_confinement_notice = 0 WHERE owes_confinement_notice", [])? > 0)
    }

    /// Adds a relayed call to the crew's count for the day that began at `day`.
    pub fn add_relayed(&self, crew: CrewId, day: Time, usage: Usage) -> Result<()> {
        let sql = "INSERT INTO relayed VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT DO UPDATE SET day = ?2, tokens = iif(day = ?2, tokens, 0) + ?5,
                   cost_usd = iif(day = ?2, cost_usd, 0) + ?3, unpriced_tokens = iif(day = ?2, unpriced_tokens, 0) + ?4";
        self.run(sql, params![crew, day, usage.cost_usd, signed(usage.unpriced_tokens()), signed(usage.total())])
            .map(drop)
    }

    /// Returns how many more tokens the relay has counted for the crew on that day than its agents have reported.
    pub fn unreported_tokens(&self, crew: CrewId, day: Time) -> Result<u64> {
        let sql = "SELECT tokens FROM relayed WHERE crew = ? AND day = ?";
        let relayed = self.maybe(sql, params![crew, day], |row| unsigned(row, 0))?.unwrap_or_default();
        Ok(self.usage_since(crew, day)?.iter().fold(relayed, |rest, reported| rest.saturating_sub(reported.total())))
    }

    /// Returns the day's relayed calls as two sums: those with a price, and the tokens of those without.
    pub fn relayed_on(&self, crew: CrewId, day: Time) -> Result<[Usage; 2]> {
        let sql = "SELECT cost_usd, unpriced_tokens FROM relayed WHERE crew = ? AND day = ?";
        let sums = self.maybe(sql, params![crew, day], |row| Ok((row.get(0)?, unsigned(row, 1)?)))?;
        let (cost_usd, input) = sums.unwrap_or_default();
        Ok([Usage { cost_usd, ..Usage::default() }, Usage { input, pricing: Pricing::Unknown, ..Usage::default() }])
    }
}
