//! Converts what an agent tells of tokens and cost.

use agent_client_protocol::v1::schema::{self as wire, Meta};

use crate::base::model::{Pricing, Usage};

/// Reads the usage of one model call from an update's `_meta`, where Qwen Code and CodeBuddy put it.
pub fn in_meta(meta: Option<&Meta>) -> Option<Usage> {
    let given = meta?.get("usage")?;
    let mut usage: wire::Usage = serde_json::from_value(given.clone()).ok()?;
    usage.cached_read_tokens = usage.cached_read_tokens.or(given["inputTokensDetails"]["cached_tokens"].as_u64());
    Some(Usage { pricing: Pricing::Unknown, ..tokens(&usage) })
}

/// Converts the agent's token counts. Agents disagree on whether the input includes the cached tokens, and the output
/// the thoughts. The total tells.
pub fn tokens(usage: &wire::Usage) -> Usage {
    let [cache_read, cache_write] =
        [usage.cached_read_tokens, usage.cached_write_tokens].map(Option::unwrap_or_default);
    let (input, output) = (usage.input_tokens, usage.output_tokens);
    let parts = Usage { input, output, cache_read, cache_write, ..Usage::default() };
    let input = if parts.total() > usage.total_tokens { input.saturating_sub(parts.cached()) } else { input };
    let unlisted = usage.total_tokens.saturating_sub(Usage { input, ..parts }.total());
    Usage { input, output: output.saturating_add(unlisted.min(usage.thought_tokens.unwrap_or_default())), ..parts }
}

/// Returns a run's cost, from the agent's running sum before and after it.
pub fn cost(before: Option<f64>, after: Option<f64>, tokens: u64) -> (f64, Pricing) {
    match (before, after) {
        (Some(before), Some(after)) if after >= before => (after - before, Pricing::Reported),
        // It counts from the start of its process.
        (Some(_), Some(after)) => (after.max(0.0), Pricing::Reported),
        // The next sum will include it.
        (Some(before), None) if before > 0.0 && tokens > 0 => (0.0, Pricing::Reported),
        _ if tokens == 0 => (0.0, Pricing::Reported),
        _ => (0.0, Pricing::Unknown),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn counts_each_token_and_each_cent_once() {
        let counted = |input: u64, total: u64| {
            let usage = json!({"inputTokens": input, "outputTokens": 20, "cachedReadTokens": 40, "thoughtTokens": 5,
                "totalTokens": total});
            let usage = tokens(&from_value(usage).unwrap());
            (usage.input, usage.output)
        };
        assert_eq!([counted(100, 160), counted(140, 160), counted(100, 165)], [(100, 20), (100, 20), (100, 25)]);
        assert_eq!(cost(Some(1.0), Some(1.5), 9), (0.5, Pricing::Reported));
        assert_eq!(cost(Some(1.0), Some(0.25), 9), (0.25, Pricing::Reported));
        assert_eq!(cost(Some(1.0), None, 9), (0.0, Pricing::Reported));
        assert_eq!(cost(Some(0.0), None, 9), (0.0, Pricing::Unknown));
        assert_eq!(cost(None, Some(7.0), 9), (0.0, Pricing::Unknown));
    }
}
