//! A crew's daily budget. It is looked at between turns, so the turn that crosses it still finishes.

use super::Parts;
use crate::model::*;
use crate::store::Result;
use crate::text::cost;

const WARN_AT: f64 = 0.8;

pub struct Budget {
    pub spent: f64,
    pub limit: f64,
}

pub fn of(parts: &Parts, crew: CrewId) -> Result<Option<Budget>> {
    let config = &parts.config;
    let limit = if parts.store.guest(crew)?.is_some() { config.guests.daily_usd } else { config.budget.daily_usd };
    let spent = || parts.store.cost_since(crew, Period::Today.bounds(Time::now()).0);
    (limit > 0.0).then(|| spent().map(|spent| Budget { spent, limit })).transpose()
}

/// Why no turn of this session may start, if none may.
pub fn objection(parts: &Parts, session: SessionId) -> Result<Option<String>> {
    let used_up = of(parts, parts.store.session(session)?.crew)?.filter(|budget| budget.spent >= budget.limit);
    Ok(used_up.map(|budget| parts.config.language.budget_spent(&cost(budget.spent, 0.0), &cost(budget.limit, 0.0))))
}

/// For a turn that is already in the ledger: a warning if it was the one to cross a line.
pub fn warning(parts: &Parts, turn: &Turn) -> Result<Option<Post>> {
    let Some(Budget { spent, limit }) = of(parts, parts.store.session(turn.session)?.crew)? else { return Ok(None) };
    let crossed = |line: f64| spent >= line && spent - turn.work.usage().cost_usd < line;
    let (lang, [so_far, most]) = (parts.config.language, [spent, limit].map(|usd| cost(usd, 0.0)));
    let text = match (crossed(limit * WARN_AT), crossed(limit)) {
        (_, true) => lang.budget_spent(&so_far, &most),
        (true, false) => lang.budget_nearly_spent(&so_far, &most),
        (false, false) => return Ok(None),
    };
    Ok(Some(Post::text(Purpose::Notice, text)))
}
