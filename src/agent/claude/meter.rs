//! Turns Claude Code's running totals into what each turn has spent.

use std::mem::take;

use super::frame::{Tokens, Total, Totals};
use crate::base::model::{Pricing, Usage};

/// Tracks the usage that has been billed, and the tokens that were streamed since.
#[derive(Default)]
pub struct Meter {
    /// The totals at the last bill. Absent while we do not know what a resumed history has brought along.
    billed: Option<Totals>,
    /// The usage of the agent's own calls since then, for when no totals will tell.
    streamed: Usage,
    current: Usage,
}

impl Meter {
    pub(in crate::agent) fn begin_at(&mut self, totals: Totals) {
        self.billed = Some(totals);
    }

    pub(super) fn begin_call(&mut self) {
        self.streamed += take(&mut self.current);
    }

    pub fn count(&mut self, tokens: Tokens) {
        let Usage { input, output, cache_read, cache_write, .. } = &mut self.current;
        *input = tokens.input_tokens.unwrap_or(*input);
        *output = tokens.output_tokens.unwrap_or(*output);
        *cache_read = tokens.cache_read_input_tokens.unwrap_or(*cache_read);
        *cache_write = tokens.cache_creation_input_tokens.unwrap_or(*cache_write);
    }

    /// Returns the weighted tokens of the agent's own calls since the last bill.
    pub(super) fn unbilled_tokens(&self) -> u64 {
        self.streamed.unpriced_tokens().saturating_add(self.current.unpriced_tokens())
    }

    /// Returns what each model has spent since the last bill. Without totals, as after a crash, it is the tokens that
    /// we saw, put down to `model`.
    pub fn bill(&mut self, totals: Totals, model: &str) -> Vec<(String, Usage)> {
        self.begin_call();
        let streamed = Usage { pricing: Pricing::Unknown, ..take(&mut self.streamed) };
        let earlier = if totals.is_empty() { None } else { self.billed.replace(totals.clone()) };
        let mut spent = match earlier {
            None => vec![(model.to_owned(), streamed)],
            Some(mut earlier) => {
                let since = |(model, total): (String, Total)| {
                    let usage = total.since(&earlier.remove(&model).unwrap_or_default());
                    (model, usage)
                };
                totals.into_iter().map(since).collect()
            }
        };
        spent.retain(|(_, usage)| usage.total() > 0);
        // The last one is taken for the agent's own. The totals may add a variant to its name, such as `[1m]`.
        spent.sort_by_key(|(name, _)| name.starts_with(model));
        spent
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn bill(meter: &mut Meter, totals: Value) -> Vec<(String, u64, f64, Pricing)> {
        let spent = meter.bill(from_value(totals).unwrap(), "a");
        spent.into_iter().map(|(model, usage)| (model, usage.output, usage.cost_usd, usage.pricing)).collect()
    }

    #[test]
    fn an_unknown_past_is_not_billed_again() {
        let meter = &mut Meter::default();
        meter.count(Tokens { output_tokens: Some(5), ..Tokens::default() });
        let first = bill(meter, json!({"a": {"outputTokens": 900, "costUSD": 9.0}}));
        assert_eq!(first, [("a".into(), 5, 0.0, Pricing::Unknown)]);
        let guessed = json!({"outputTokens": 7, "costUSD": 1.0, "costBasis": "unknown"});
        let second = bill(meter, json!({"a": {"outputTokens": 910, "costUSD": 9.5}, "b": guessed}));
        assert_eq!(second, [("b".into(), 7, 0.0, Pricing::Unknown), ("a".into(), 10, 0.5, Pricing::Reported)]);
    }
}
