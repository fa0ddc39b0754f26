//! Estimates a cost where the agent reports none.

use std::collections::BTreeMap;

use crate::agent::AgentMessage;
use crate::config::Price;
use crate::model::{ModelName, Pricing, Usage, Work};

/// List prices of December 2026 in dollars for a million tokens: input, output, cache read, cache write.
const LIST: &[(&str, [f64; 4])] = &[
    ("gpt-5", [1.25, 10.0, 0.125, 0.0]),
    ("gpt-5-mini", [0.25, 2.0, 0.025, 0.0]),
    ("gpt-5-nano", [0.05, 0.4, 0.005, 0.0]),
    ("gpt-5.1", [1.25, 10.0, 0.125, 0.0]),
    ("gpt-5.1-codex-mini", [0.25, 2.0, 0.025, 0.0]),
    ("gpt-5.2", [1.75, 14.0, 0.175, 0.0]),
    ("gpt-5.3", [1.75, 14.0, 0.175, 0.0]),
    ("gpt-5.4", [2.5, 15.0, 0.25, 0.0]),
    ("gpt-5.4-mini", [0.75, 4.5, 0.075, 0.0]),
    ("gpt-5.4-nano", [0.2, 1.25, 0.02, 0.0]),
    ("gpt-5.5", [5.0, 30.0, 0.5, 0.0]),
    ("gpt-5.6", [4.0, 20.0, 0.4, 5.0]),
    ("gpt-5.6-luna", [0.2, 1.2, 0.02, 0.25]),
    ("gpt-5.6-terra", [2.0, 12.0, 0.2, 2.5]),
    ("gpt-6-astra", [10.0, 50.0, 1.0, 12.5]),
    ("claude-haiku-4-5", [1.0, 5.0, 0.1, 1.25]),
    ("claude-sonnet-4", [3.0, 15.0, 0.3, 3.75]),
    ("claude-sonnet-5", [2.0, 10.0, 0.2, 2.5]),
    ("claude-opus-4-5", [5.0, 25.0, 0.5, 6.25]),
    ("claude-opus-4-6", [5.0, 25.0, 0.5, 6.25]),
    ("claude-opus-4-7", [5.0, 25.0, 0.5, 6.25]),
    ("claude-opus-4-8", [5.0, 25.0, 0.5, 6.25]),
    ("claude-opus-5", [5.0, 25.0, 0.5, 6.25]),
    ("deepseek-flash", [0.3, 1.2, 0.006, 0.0]),
    ("deepseek-v4", [0.3, 1.2, 0.006, 0.0]),
];

pub fn add_message(work: &mut Work, message: &AgentMessage, own: &BTreeMap<String, Price>) {
    work.add_text(&message.text, message.interim);
    if message.model.is_some() || message.usage.total() > 0 {
        work.add_usage(message.model.clone(), estimate(message.usage, message.model.as_ref(), own));
    }
}

pub fn estimate(usage: Usage, model: Option<&ModelName>, own: &BTreeMap<String, Price>) -> Usage {
    let Some(model) = model.filter(|_| usage.pricing == Pricing::Unknown) else { return usage };
    let own =
        own.iter().map(|(id, price)| (id.as_str(), [price.input, price.output, price.cache_read, price.cache_write]));
    let listed = |model: &ModelName| closest(model, LIST.iter().copied());
    let rates = closest(model, own).or_else(|| listed(model)).or_else(|| listed(&major_version(model)?));
    let Some(rates) = rates else { return usage };
    let tokens = [usage.input, usage.output, usage.cache_read, usage.cache_write];
    let cost_usd = tokens.iter().zip(rates).map(|(count, rate)| *count as f64 * rate / 1e6).sum();
    Usage { cost_usd, pricing: Pricing::Estimated, ..usage }
}

/// `gpt-6-astra` for `gpt-6.3-astra`.
fn major_version(model: &ModelName) -> Option<ModelName> {
    let (major, rest) = model.id.split_once('.')?;
    Some(ModelName::parse(&format!("{major}{}", rest.trim_start_matches(|c: char| c.is_ascii_digit()))))
}

/// `gpt-5` prices `gpt-5-codex` too, but not `gpt-5.9`.
fn closest<'a>(model: &ModelName, table: impl Iterator<Item = (&'a str, [f64; 4])>) -> Option<[f64; 4]> {
    let names = [model.to_string(), model.id.clone()].map(|name| name.to_lowercase());
    let covers = |id: &str| {
        let mut rests = names.iter().filter_map(|name| name.strip_prefix(&id.to_lowercase()));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['-', '[']))
    };
    table.filter(|(id, _)| covers(id)).max_by_key(|(id, _)| id.len()).map(|(_, rates)| rates)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_price_comes_first_then_the_longest_listed_id_and_a_reported_cost_stands() {
        let own = [("gpt-5.4".to_owned(), Price { input: 7.0, output: 1.0, cache_read: 0.0, cache_write: 0.0 })].into();
        let cost = |model: &str, pricing| {
            let usage = Usage { input: 1_000_000, output: 2_000_000, pricing, ..Usage::default() };
            let usage = estimate(usage, Some(&ModelName::parse(model)), &own);
            (usage.cost_usd, usage.pricing)
        };
        assert_eq!(cost("openai/gpt-5-codex", Pricing::Unknown), (21.25, Pricing::Estimated));
        assert_eq!(cost("GPT-5-mini", Pricing::Unknown), (4.25, Pricing::Estimated));
        assert_eq!(cost("gpt-5.4-mini", Pricing::Unknown), (9.0, Pricing::Estimated));
        assert_eq!(cost("gpt-6.3-astra", Pricing::Unknown), (110.0, Pricing::Estimated));
        assert_eq!(cost("gpt-9.1", Pricing::Unknown), (0.0, Pricing::Unknown));
        assert_eq!(cost("gpt-5", Pricing::Reported), (0.0, Pricing::Reported));
    }
}
