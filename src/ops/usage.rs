//! What has been spent: by session and model, over time, and by project.

use std::collections::BTreeMap;

use super::{OpResult, Ops, blocking};
use crate::base::model::{Caller, CrewId, OWNER_CREW, Period, Spending, Time, Usage};
use crate::base::paths::tidy_path;
use crate::base::text::cost;

const MOST_LISTED: usize = 10;

/// Ours and, for the owner, the agent's own; and why the agent's are missing, if they are.
struct Spent(Vec<Spending>, Option<String>);

impl Ops {
    pub(super) fn usage(&self, caller: &Caller, period: Period) -> OpResult {
        let (crew, lang) = (caller.chat.crew, self.lang);
        self.later(|ops| async move {
            let Spent(rows, gap) = ops.spent(crew, period).await?;
            let mut lines = vec![ops.usage_heading(period, &rows)];
            if !rows.is_empty() {
                lines.push(lang.by_session());
                lines.extend(ops.ranked(&rows, |row| row.session.clone().unwrap_or_else(|| lang.by_hand())));
                lines.push(lang.by_model());
                lines.extend(ops.ranked(&rows, |row| row.model.clone()));
            }
            lines.extend(ops.subscription_lines(crew)?);
            lines.extend(ops.budget_line(crew)?.into_iter().chain(gap));
            Ok(lines.join("\n").into())
        })
    }

    pub(super) fn cost(&self, caller: &Caller) -> OpResult {
        let (crew, lang, session) = (caller.chat.crew, self.lang, self.store.session(caller.session)?.name);
        self.later(|ops| async move {
            let (mut lines, mut last) = (Vec::new(), Spent(Vec::new(), None));
            for period in [Period::Today, Period::Yesterday, Period::Week, Period::Month, Period::All] {
                last = ops.spent(crew, period).await?;
                lines.push(lang.labelled(&lang.period(period), &ops.amount(sum(&last.0))));
            }
            let Spent(all, gap) = last;
            lines.push(lang.session_total(
                &session,
                &ops.amount(sum(all.iter().filter(|row| row.session.as_ref() == Some(&session)))),
            ));
            let by_hand = sum(all.iter().filter(|row| row.session.is_none()));
            lines.extend((by_hand.total() > 0).then(|| lang.of_which_by_hand(&ops.amount(by_hand))));
            lines.extend(ops.budget_line(crew)?.into_iter().chain(gap));
            Ok(lines.join("\n").into())
        })
    }

    pub(super) fn stats(&self, caller: &Caller, period: Period) -> OpResult {
        let (crew, lang) = (caller.chat.crew, self.lang);
        self.later(|ops| async move {
            let Spent(rows, gap) = ops.spent(crew, period).await?;
            let mut lines = vec![ops.usage_heading(period, &rows)];
            lines.extend((!rows.is_empty()).then(|| lang.by_project()));
            lines.extend(ops.ranked(&rows, |row| tidy_path(&row.workspace)));
            let by_hand = sum(rows.iter().filter(|row| row.session.is_none()));
            lines.extend(
                (by_hand.total() > 0).then(|| lang.of_which_by_hand(&ops.amount(by_hand))).into_iter().chain(gap),
            );
            Ok(lines.join("\n").into())
        })
    }

    async fn spent(&self, crew: CrewId, period: Period) -> OpResult<Spent> {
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

    fn usage_heading(&self, period: Period, rows: &[Spending]) -> String {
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

    /// The dearest first.
    fn ranked(&self, rows: &[Spending], name: impl Fn(&Spending) -> String) -> Vec<String> {
        let mut sums: BTreeMap<String, Usage> = BTreeMap::new();
        rows.iter().for_each(|row| *sums.entry(name(row)).or_default() += row.usage);
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.sort_by(|(_, a), (_, b)| b.cost_usd.total_cmp(&a.cost_usd).then(b.total().cmp(&a.total())));
        let unlisted = (sums.len() > MOST_LISTED).then(|| self.lang.and_more(sums.len() - MOST_LISTED));
        let line = |(rank, (name, usage))| format!("{rank}. {name} · {}", self.amount(usage));
        (1..=MOST_LISTED).zip(sums).map(line).chain(unlisted).collect()
    }

    fn amount(&self, usage: Usage) -> String {
        format!("{} token · {}", usage.total(), self.lang.cost_of(&usage, self.config.footer.cny_rate))
    }

    /// As of each agent's last turn. A window that has been reset since says nothing.
    fn subscription_lines(&self, crew: CrewId) -> OpResult<Vec<String>> {
        let (lang, mut lines) = (self.lang, Vec::new());
        for (agent, windows) in self.store.rate_windows(crew)?.into_iter().filter(|_| crew == OWNER_CREW) {
            for window in windows.iter().filter(|window| window.resets_at.is_none_or(|at| at > Time::now())) {
                let name = window.label.as_ref().map_or(agent.clone(), |label| format!("{agent} {label}"));
                let span = lang.span(std::time::Duration::from_secs(window.window_secs));
                let resets = window.resets_at.map(|at| format!(" · {}", lang.resets_at(&at.short())));
                lines.push(lang.rate_window(&name, &span, window.used_percent) + &resets.unwrap_or_default());
            }
        }
        Ok(lines)
    }

    fn budget_line(&self, crew: CrewId) -> OpResult<Option<String>> {
        Ok(self.sessions.budget(crew)?.map(|budget| {
            let line = self.lang.budget_line(&cost(budget.spent, 0.0), &cost(budget.limit, 0.0));
            self.lang.with_guess(line, budget.guessed, self.config.budget.tokens_per_usd)
        }))
    }
}

fn sum<'a>(rows: impl IntoIterator<Item = &'a Spending>) -> Usage {
    let mut total = Usage::default();
    rows.into_iter().for_each(|row| total += row.usage);
    total
}
