//! Sums and formats spending for `/usage`, `/cost` and `/stats`.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::agent::Backends;
use crate::base::config::LiveConfig;
use crate::base::model::{CrewId, OWNER_CREW, Period, Spending, Time, Usage};
use crate::base::text::{Lang, cost};
use crate::ops::{OpResult, blocking};
use crate::store::Store;
use crate::work::session::Sessions;

const MOST_LISTED: usize = 10;
/// The spending of a period, and a note on why the agents' own statistics are missing, if they are. The rows are
/// wecrew's and, for the owner, those of work done by hand.
pub struct Spent(pub Vec<Spending>, pub Option<String>);

uses! {
    /// Collects a crew's token usage and cost, and writes the lines that report them.
    pub struct Ledger {
        store: Store,
        sessions: Arc<Sessions>,
        backends: Backends,
        config: LiveConfig,
        lang: Lang,
    }
}

impl Ledger {
    pub async fn spent(&self, crew: CrewId, period: Period) -> OpResult<Spent> {
        let ((from, to), store) = (period.bounds(Time::now()), self.store.clone());
        let ours = blocking(self.lang, move || store.spending(crew, from, to)).await??;
        let mut spent = Spent(ours, None);
        let borrowed = self.store.borrowed_turns(from, to)?;
        for (_, backend) in self.backends.installed().filter(|_| crew == OWNER_CREW).collect::<Vec<_>>() {
            match backend.spending_by_hand(from, to, &borrowed).await {
                Ok(theirs) => spent.0.extend(theirs),
                Err(error) => spent.1 = Some(self.lang.by_hand_missing(&error.to_string())),
            }
        }
        Ok(spent)
    }

    pub fn usage_heading(&self, period: Period, rows: &[Spending]) -> String {
        let (lang, total) = (self.lang, sum(rows));
        let name = match period.days(Time::now().local().date()) {
            Some((first, last)) if first != last => format!("{} ({first} ~ {last})", lang.period(period)),
            Some((day, _)) if period != Period::Day(day) => format!("{} ({day})", lang.period(period)),
            _ => lang.period(period),
        };
        if rows.is_empty() {
            return lang.no_usage(&name);
        }
        lang.usage_total(&name, &self.amount(total), total.input, total.output, total.cached())
    }

    /// Sums the rows by name and returns numbered lines, the most expensive first.
    pub fn ranked(&self, rows: &[Spending], name: impl Fn(&Spending) -> String) -> Vec<String> {
        let mut sums: BTreeMap<String, Usage> = BTreeMap::new();
        rows.iter().for_each(|row| *sums.entry(name(row)).or_default() += row.usage);
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.sort_by(|(_, a), (_, b)| b.cost_usd.total_cmp(&a.cost_usd).then(b.total().cmp(&a.total())));
        let unlisted = (sums.len() > MOST_LISTED).then(|| self.lang.and_more(sums.len() - MOST_LISTED));
        let line = |(rank, (name, usage))| format!("{rank}. {name} · {}", self.amount(usage));
        (1..=MOST_LISTED).zip(sums).map(line).chain(unlisted).collect()
    }

    pub fn amount(&self, usage: Usage) -> String {
        format!("{} token · {}", usage.total(), self.lang.cost_of(&usage, self.config.get().footer.cny_rate))
    }

    pub fn budget_line(&self, crew: CrewId) -> OpResult<Option<String>> {
        Ok(self.sessions.budget(crew)?.map(|budget| {
            let line = self.lang.budget_line(&cost(budget.spent, 0.0), &cost(budget.limit, 0.0));
            self.lang.with_guess(line, budget.guessed, self.config.get().budget.tokens_per_usd)
        }))
    }
}

pub fn sum<'a>(rows: impl IntoIterator<Item = &'a Spending>) -> Usage {
    let mut total = Usage::default();
    rows.into_iter().for_each(|row| total += row.usage);
    total
}
