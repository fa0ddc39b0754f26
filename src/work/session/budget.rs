//! Enforces a crew's daily budget, and converts usage to the dollars that count toward it and toward a turn's limit.

use super::SessionParts;
use crate::base::model::{CrewId, Period, Post, Purpose, SessionId, Time, Turn, Usage};
use crate::base::text::cost;
use crate::store::Result;

const WARN_AT: f64 = 0.8;
/// What a model call counts for while its agent has reported no usage: about a coding agent's first prompt.
const TOKENS_OF_UNREPORTED_CALL: u64 = 20_000;

/// A crew's daily limit in dollars, and how much of it is spent.
pub struct Budget {
    /// The dollars spent today, including `guessed`.
    pub spent: f64,
    /// The part of `spent` that stands for tokens with no known price.
    pub guessed: f64,
    pub limit: f64,
    is_guests: bool,
}

/// Spending in dollars as the limits count it: the known cost, and a guess for the rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Counted {
    pub known: f64,
    /// The guess for tokens with no known price, at the rate of `budget.tokens_per_usd`.
    pub guessed: f64,
}

impl Counted {
    pub fn of(usages: impl IntoIterator<Item = Usage>, unreported_calls: u32, parts: &SessionParts) -> Counted {
        let (mut known, mut tokens) = (0.0, u64::from(unreported_calls) * TOKENS_OF_UNREPORTED_CALL);
        for usage in usages {
            known += usage.cost_usd;
            tokens = tokens.saturating_add(usage.unpriced_tokens());
        }
        Counted { known, guessed: tokens as f64 / parts.config.get().budget.tokens_per_usd as f64 }
    }

    pub fn total(self) -> f64 {
        self.known + self.guessed
    }
}

impl Budget {
    /// The sentence that says that it is spent, and which setting raises it.
    fn spent_notice(&self, parts: &SessionParts) -> String {
        let key = if self.is_guests { "guests.daily_usd" } else { "budget.daily_usd" };
        let text = parts.config.get().language.budget_spent(&cost(self.spent, 0.0), &cost(self.limit, 0.0), key);
        parts.config.get().language.with_guess(text, self.guessed, parts.config.get().budget.tokens_per_usd)
    }
}

pub fn of(parts: &SessionParts, crew: CrewId) -> Result<Option<Budget>> {
    let (SessionParts { store, config, .. }, is_guests) = (parts, parts.store.guest(crew)?.is_some());
    let limit = if is_guests { config.get().guests.daily_usd } else { config.get().budget.daily_usd };
    if limit == 0.0 {
        return Ok(None);
    }
    let today = Period::Today.bounds(Time::now()).0;
    let counted = Counted::of(store.usage_since(crew, today)?, store.unreported_calls_since(crew, today)?, parts);
    // The relay sees calls that no agent reports, and the ledger has those of agents that do not use the relay.
    let relayed = Counted::of(store.relayed_on(crew, today)?, 0, parts);
    let counted = if relayed.total() > counted.total() { relayed } else { counted };
    Ok(Some(Budget { spent: counted.total(), guessed: counted.guessed, limit, is_guests }))
}

/// Why no model may be called for this session, if none may.
pub fn objection(parts: &SessionParts, session: SessionId) -> Result<Option<String>> {
    objection_to(parts, parts.store.session(session)?.crew)
}

/// Returns why the relay may not forward the crew's model calls, if it may not. Calls that no agent reports escape
/// every turn's limit, so all of a day's together are held to that limit.
pub fn objection_to_relaying(parts: &SessionParts, crew: CrewId) -> Result<Option<String>> {
    let (limits, today) = (&parts.config.get().budget, Period::Today.bounds(Time::now()).0);
    let unreported = parts.store.unreported_tokens(crew, today)?;
    let is_past = limits.turn_usd > 0.0 && unreported as f64 >= limits.turn_usd * limits.tokens_per_usd as f64;
    Ok(objection_to(parts, crew)?
        .or_else(|| is_past.then(|| parts.config.get().language.too_much_unreported(unreported))))
}

fn objection_to(parts: &SessionParts, crew: CrewId) -> Result<Option<String>> {
    let used_up = of(parts, crew)?.filter(|budget| budget.spent >= budget.limit);
    Ok(used_up.map(|budget| budget.spent_notice(parts)))
}

/// A warning for the end of a turn, if its crew has passed a mark of the budget that it has not been told of today.
/// It is noted as told, so this belongs in the transaction that posts it.
pub fn warning(parts: &SessionParts, turn: &Turn) -> Result<Option<Post>> {
    let (crew, now) = (parts.store.session(turn.session)?.crew, Time::now());
    let Some(budget @ Budget { spent, limit, .. }) = of(parts, crew)? else { return Ok(None) };
    let Some(mark) = [limit, limit * WARN_AT].into_iter().find(|mark| spent >= *mark) else { return Ok(None) };
    let text = match mark == limit {
        true => budget.spent_notice(parts),
        false => parts.config.get().language.budget_nearly_spent(&cost(spent, 0.0), &cost(limit, 0.0)),
    };
    let is_news = parts.store.note_budget_warning(crew, mark, Period::Today.bounds(now).0, now)?;
    Ok(is_news.then(|| Post::text(Purpose::Notice, text)))
}
