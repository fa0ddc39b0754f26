//! Turns each thread's running total of tokens into what has been spent since it was last reported.
//!
//! Codex repeats a total, and a resumed or forked thread begins with that of its past.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;

use crate::base::model::{Pricing, Usage};

/// Codex's report of a thread's running total and of its latest model call.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenUsage {
    total: Tokens,
    /// The tokens of the latest model call, which are also the size of the context.
    pub last: Tokens,
    pub model_context_window: Option<u64>,
}

/// Token counts as Codex reports them.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tokens {
    pub total_tokens: u64,
    /// Includes those that were read from the cache or written to it.
    input_tokens: u64,
    cached_input_tokens: u64,
    cache_write_input_tokens: u64,
    /// Includes those of reasoning.
    output_tokens: u64,
}

/// Keeps each thread's last total, and the usage that is still to be reported.
#[derive(Default)]
pub struct Meter {
    totals: HashMap<String, Tokens>,
    /// The usage that has not been reported yet, by model.
    untold: BTreeMap<String, Usage>,
}

impl Meter {
    /// Sets a thread's starting total, which was spent before this process and is not billed again.
    pub(in crate::agent) fn begin_at(&mut self, thread: &str, usage: &TokenUsage) {
        self.totals.entry(thread.to_owned()).or_insert(usage.total);
    }

    pub fn count(&mut self, thread: &str, model: &str, usage: &TokenUsage) {
        let spent = match self.totals.insert(thread.to_owned(), usage.total) {
            Some(before) => usage.total.since(before),
            None => usage.last.since(Tokens::default()),
        };
        if spent.total() > 0 {
            *self.untold.entry(model.to_owned()).or_default() += spent;
        }
    }

    /// Returns what has been spent since the last call, by model.
    pub fn take(&mut self) -> BTreeMap<String, Usage> {
        std::mem::take(&mut self.untold)
    }
}

impl Tokens {
    fn since(self, before: Tokens) -> Usage {
        let grown = |field: fn(Tokens) -> u64| field(self).saturating_sub(field(before));
        let cache_read = grown(|tokens| tokens.cached_input_tokens);
        let cache_write = grown(|tokens| tokens.cache_write_input_tokens);
        Usage {
            input: grown(|tokens| tokens.input_tokens).saturating_sub(cache_read).saturating_sub(cache_write),
            output: grown(|tokens| tokens.output_tokens),
            cache_read,
            cache_write,
            cost_usd: 0.0,
            pricing: Pricing::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(calls: u64) -> TokenUsage {
        let tokens = |times: u64| Tokens {
            input_tokens: 150 * times,
            cached_input_tokens: 40 * times,
            cache_write_input_tokens: 10 * times,
            output_tokens: 20 * times,
            ..Tokens::default()
        };
        TokenUsage { total: tokens(calls), last: tokens(1), model_context_window: None }
    }

    #[test]
    fn counts_neither_the_past_nor_a_repeat() {
        let mut meter = Meter::default();
        meter.begin_at("main", &after(5));
        [5, 6, 6].into_iter().for_each(|calls| meter.count("main", "a", &after(calls)));
        meter.count("a fork of it", "b", &after(7));
        let one =
            Usage { input: 100, output: 20, cache_read: 40, cache_write: 10, cost_usd: 0.0, pricing: Pricing::Unknown };
        assert_eq!(meter.take(), [("a".to_owned(), one), ("b".to_owned(), one)].into());
        assert!(meter.take().is_empty());
    }
}
