//! Estimates a cost where the agent reports none.

use std::collections::BTreeMap;

use crate::agent::AgentMessage;
use crate::base::config::Price;
use crate::base::model::{ModelName, Pricing, Spent, Usage, Work};

/// List prices, as `make_table.py` beside the file writes them.
const TABLE: &str = include_str!("../../../vendor/prices/prices.tsv");

pub fn add_message(work: &mut Work, message: &AgentMessage, own: &BTreeMap<String, Price>) {
    work.add_text(&message.text, message.interim);
    if message.model.is_some() || !message.usage.is_empty() {
        work.add_usage(message.model.clone(), estimate(message.usage, message.model.as_ref(), own));
    }
}

pub fn add_spent(work: &mut Work, Spent { model, usage }: Spent, own: &BTreeMap<String, Price>) {
    work.add_side_usage(Spent { usage: estimate(usage, model.as_ref(), own), model });
}

pub fn estimate(usage: Usage, model: Option<&ModelName>, own: &BTreeMap<String, Price>) -> Usage {
    let price = match (model, usage.pricing) {
        (Some(model), Pricing::Unknown) if usage.total() > 0 => own_price(model, own).or_else(|| list_price(model)),
        // The agent has no price for it, or it is free. Only the user can say which.
        (Some(model), Pricing::Reported) if usage.unpriced_tokens() > 0 => own_price(model, own),
        _ => None,
    };
    let Some(price) = price else { return usage };
    let tokens = [usage.input, usage.output, usage.cache_read, usage.cache_write];
    let rates = [price.input, price.output, price.cache_read, price.cache_write];
    let cost_usd = tokens.iter().zip(rates).map(|(count, rate)| *count as f64 * rate / 1e6).sum();
    Usage { cost_usd, pricing: Pricing::Estimated, ..usage }
}

/// The user's price under the longest key that the name begins with: `gpt-5` covers `gpt-5-codex`, but not `gpt-5.9`.
fn own_price(model: &ModelName, own: &BTreeMap<String, Price>) -> Option<Price> {
    let names = [model.to_string(), model.id.clone()].map(|name| name.to_lowercase());
    let covers = |key: &str| {
        let mut rests = names.iter().filter_map(|name| name.strip_prefix(&key.to_lowercase()));
        rests.any(|rest| rest.is_empty() || rest.starts_with(['-', '[']))
    };
    own.iter().filter(|(key, _)| covers(key)).max_by_key(|(key, _)| key.len()).map(|(_, price)| *price)
}

/// The listed price of the model, or else of the newest earlier release in its family and major version.
///
/// A name is never priced by its beginning, since one more word (`-pro`) can make a model twelve times as dear.
fn list_price(model: &ModelName) -> Option<Price> {
    let id = model.id.to_lowercase();
    // A model router puts the maker before the id, and Claude Code puts a variant such as `[1m]` after it.
    let id = id.rsplit('/').next()?.split('[').next()?;
    let wanted = Release::of(id);
    let earlier = || {
        let releases = rows().map(|(name, rates)| (Release::of(name), name, rates));
        let fitting = releases.filter(|(listed, ..)| listed.leads_up_to(&wanted));
        // Of one release's names, the shortest has no date and so the current price.
        fitting.max_by_key(|(listed, name, _)| (listed.version.clone(), std::cmp::Reverse(name.len())))
    };
    let exact = rows().find(|(name, _)| *name == id).map(|(_, rates)| rates);
    parse_rates(exact.or_else(|| Some(earlier()?.2))?)
}

/// Each listed model's id, and the rest of its line.
fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once('\t'))
}

fn parse_rates(rates: &str) -> Option<Price> {
    let mut rates = rates.split('\t');
    let mut next = || rates.next()?.parse().ok();
    Some(Price { input: next()?, output: next()?, cache_read: next()?, cache_write: next()? })
}

/// A model's id taken apart: `gpt-6.3-astra-2026-11-01` is version 6.3 of the family "gpt astra".
struct Release<'a> {
    family: Vec<&'a str>,
    version: Vec<u32>,
}

impl<'a> Release<'a> {
    fn of(id: &'a str) -> Release<'a> {
        let (mut release, mut is_in_date) = (Release { family: Vec::new(), version: Vec::new() }, false);
        for part in id.split(['-', '.']).filter(|part| *part != "latest") {
            match part.parse() {
                Ok(_) if is_in_date || part.len() >= 4 => is_in_date = true,
                Ok(number) => release.version.push(number),
                Err(_) => release.family.push(part),
            }
        }
        release
    }

    fn leads_up_to(&self, other: &Release) -> bool {
        self.family == other.family && self.version.first() == other.version.first() && self.version <= other.version
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(model: &str) -> Option<Price> {
        list_price(&ModelName::parse(model))
    }

    #[test]
    fn the_users_price_comes_first_then_the_listed_one_and_a_reported_cost_stands() {
        let own = [("gpt-5.4".to_owned(), Price { input: 7.0, output: 1.0, cache_read: 0.0, cache_write: 0.0 })].into();
        let cost = |model: &str, pricing| {
            let usage = Usage { input: 1_000_000, output: 2_000_000, pricing, ..Usage::default() };
            let usage = estimate(usage, Some(&ModelName::parse(model)), &own);
            (usage.cost_usd, usage.pricing)
        };
        assert_eq!(cost("openai/gpt-5-codex", Pricing::Unknown), (21.25, Pricing::Estimated));
        assert_eq!(cost("GPT-5-mini", Pricing::Unknown), (4.25, Pricing::Estimated));
        assert_eq!(cost("gpt-5.4-mini", Pricing::Unknown), (9.0, Pricing::Estimated));
        assert_eq!(cost("gpt-9.1", Pricing::Unknown), (0.0, Pricing::Unknown));
        assert_eq!(cost("gpt-5", Pricing::Reported), (0.0, Pricing::Reported));
        assert_eq!(cost("gpt-5.4", Pricing::Reported), (9.0, Pricing::Estimated));
        let paid = Usage { input: 5, cost_usd: 1.0, ..Usage::default() };
        assert_eq!(estimate(paid, Some(&ModelName::parse("gpt-5.4")), &own), paid);
    }

    #[test]
    fn every_listed_model_has_the_price_on_its_own_line() {
        assert!(rows().count() > 100);
        for (name, rates) in rows() {
            assert!(listed(name).is_some_and(|price| price.input > 0.0 && price.output > 0.0), "{name}");
            assert_eq!(listed(name), parse_rates(rates), "{name}");
        }
    }

    #[test]
    fn a_longer_name_is_not_priced_as_its_cheaper_beginning() {
        for (dear, cheap, times) in [
            ("gpt-5-pro", "gpt-5", 6.0),
            ("gpt-5.2-pro", "gpt-5.2", 6.0),
            ("gpt-5.5-pro", "gpt-5.5", 6.0),
            ("gpt-5.6-pro", "gpt-5.6", 6.0),
            ("gpt-5-2025-08-07-pro", "gpt-5", 6.0),
            ("deepseek/deepseek-v4-pro", "deepseek-v4-flash", 3.0),
        ] {
            assert!(listed(dear).unwrap().output >= times * listed(cheap).unwrap().output, "{dear}");
        }
        assert_eq!(["gpt-5-ultra", "gpt-6-luna-pro", "claude-opus-5-fast"].map(listed), [None; 3]);
    }

    #[test]
    fn a_dated_routed_or_newer_name_is_priced_as_its_family() {
        for (model, known) in [
            ("gpt-5.5-2027-01-15", "gpt-5.5"),
            ("openrouter/anthropic/claude-sonnet-4.5", "claude-sonnet-4-5"),
            ("claude-opus-4-6[1m]", "claude-opus-4-6"),
            ("gpt-5.99-luna", "gpt-5.6-luna"),
        ] {
            assert!(listed(known).is_some() && listed(model) == listed(known), "{model}");
        }
    }
}
