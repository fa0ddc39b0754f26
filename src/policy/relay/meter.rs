//! Reads what a relayed call has used from the provider's own answer.
//!
//! The agent's reports cannot be trusted for that, as its user can call the relay with any program.

use std::sync::Arc;

use serde::Deserialize;

use super::{Account, Endpoint};
use crate::base::model::{ModelName, Pricing, Usage};

const BYTES_PER_TOKEN: u64 = 4;
/// Caps the guess at input tokens, as pictures make a request far larger than its tokens.
const MOST_GUESSED_INPUT: u64 = 100_000;
const MOST_KEPT_BYTES: usize = 16 << 20;

/// Counts the tokens of one relayed call. It books them when it is dropped, so a call that is broken off counts too.
pub struct Meter {
    account: Arc<dyn Account>,
    endpoint: Arc<Endpoint>,
    /// The model that is called. It is absent for a call that costs nothing.
    model: Option<String>,
    request_bytes: u64,
    reading: Reading,
}

#[derive(Default)]
struct Reading {
    /// The unfinished line of a stream of events, or all of any other answer.
    pending: Vec<u8>,
    events: u64,
    usage: Usage,
}

/// The places where the providers put their counts.
#[derive(Deserialize)]
struct Report {
    #[serde(alias = "usageMetadata")]
    usage: Option<Counts>,
    #[serde(alias = "response")]
    message: Option<Box<Report>>,
}

/// The counts in the words of Anthropic, OpenAI's two formats and Gemini.
#[derive(Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    #[serde(alias = "promptTokenCount")]
    prompt_tokens: Option<u64>,
    output_tokens: Option<u64>,
    #[serde(alias = "candidatesTokenCount")]
    completion_tokens: Option<u64>,
    #[serde(rename = "thoughtsTokenCount")]
    thoughts: Option<u64>,
    /// Anthropic counts these two apart from the input.
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    /// The others count these within it.
    input_tokens_details: Option<Details>,
    prompt_tokens_details: Option<Details>,
    #[serde(alias = "cachedContentTokenCount")]
    prompt_cache_hit_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Details {
    cached_tokens: Option<u64>,
}

impl Meter {
    pub fn new(
        account: Arc<dyn Account>,
        endpoint: Arc<Endpoint>,
        model: Option<String>,
        request_bytes: usize,
    ) -> Meter {
        Meter { account, endpoint, model, request_bytes: request_bytes as u64, reading: Reading::default() }
    }

    pub fn read(&mut self, chunk: &[u8]) {
        self.reading.add(chunk);
    }

    /// Keeps a call that the provider did not take from being booked.
    pub fn cancel(&mut self) {
        self.model = None;
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if let Some(id) = self.model.take() {
            let usage = std::mem::take(&mut self.reading).finish(self.request_bytes);
            self.account.book(
                &ModelName { provider: self.endpoint.provider.clone(), id },
                usage,
                &self.endpoint.prices,
            );
        }
    }
}

impl Reading {
    fn add(&mut self, chunk: &[u8]) {
        for piece in chunk.split_inclusive(|byte| *byte == b'\n') {
            if self.pending.len() < MOST_KEPT_BYTES {
                self.pending.extend(piece);
            }
            let is_json = matches!(self.pending.first(), Some(b'{' | b'['));
            if piece.ends_with(b"\n") && !is_json {
                self.take_pending();
            }
        }
    }

    fn take_pending(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        let event = pending.strip_prefix(b"data:").inspect(|_| self.events += 1);
        let Some(counts) = serde_json::from_slice(event.unwrap_or(&pending)).ok().and_then(Report::counts) else {
            return;
        };
        // A stream gives running totals, and may leave out those that have not changed.
        let (new, all) = (counts.usage(), &mut self.usage);
        (all.input, all.output) = (all.input.max(new.input), all.output.max(new.output));
        (all.cache_read, all.cache_write) = (all.cache_read.max(new.cache_read), all.cache_write.max(new.cache_write));
    }

    /// Returns the usage. A count that the provider did not give, as in a broken-off answer, is guessed from the sizes.
    fn finish(mut self, request_bytes: u64) -> Usage {
        let unread = self.pending.len() as u64 / BYTES_PER_TOKEN;
        self.take_pending();
        let mut usage = Usage { pricing: Pricing::Unknown, ..self.usage };
        if usage.input == 0 && usage.cached() == 0 {
            usage.input = (request_bytes / BYTES_PER_TOKEN).min(MOST_GUESSED_INPUT);
        }
        // Anthropic's first event has a token or two, and only its last the whole count.
        const OPENING_TOKENS: u64 = 5;
        if usage.output <= OPENING_TOKENS {
            usage.output = usage.output.max(self.events).max(if usage.output == 0 { unread } else { 0 });
        }
        usage
    }
}

impl Report {
    fn counts(self) -> Option<Counts> {
        self.usage.or_else(|| self.message?.usage)
    }
}

impl Counts {
    fn usage(self) -> Usage {
        let details = self.input_tokens_details.or(self.prompt_tokens_details).and_then(|it| it.cached_tokens);
        let within = details.or(self.prompt_cache_hit_tokens).unwrap_or_default();
        let output = self.completion_tokens.max(self.output_tokens).unwrap_or_default();
        Usage {
            input: self.prompt_tokens.max(self.input_tokens).unwrap_or_default().saturating_sub(within),
            output: output.saturating_add(self.thoughts.unwrap_or_default()),
            cache_read: self.cache_read_input_tokens.unwrap_or_default().max(within),
            cache_write: self.cache_creation_input_tokens.unwrap_or_default(),
            ..Usage::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_providers_counts_however_the_answer_is_cut_into_chunks() {
        let anthropic = "event: message_start\ndata: {\"message\":{\"usage\":{\"input_tokens\":10,\"output_tokens\":1,\
                         \"cache_read_input_tokens\":30,\"cache_creation_input_tokens\":4}}}\n\n";
        let cases = [
            (format!("{anthropic}data: {{\"usage\":{{\"output_tokens\":20}}}}\r\n\r\n"), [10, 20, 30, 4]),
            (format!("{anthropic}{}", "data: {\"delta\":\"usage\"}\n\n".repeat(49)), [10, 50, 30, 4]),
            (
                "data: {\"usage\":null}\n\ndata: {\"usage\":{\"prompt_tokens\":40,\"completion_tokens\":20,\
                 \"prompt_tokens_details\":{\"cached_tokens\":30}}}\n\ndata: [DONE]\n\n"
                    .into(),
                [10, 20, 30, 0],
            ),
            (
                "data: {\"response\":{\"usage\":{\"input_tokens\":40,\"output_tokens\":20,\
                 \"input_tokens_details\":{\"cached_tokens\":30}}}}"
                    .into(),
                [10, 20, 30, 0],
            ),
            (
                "{\n\"usageMetadata\": {\n\"promptTokenCount\":10,\"candidatesTokenCount\":5,\"thoughtsTokenCount\":15}\n}\n"
                    .into(),
                [10, 20, 0, 0],
            ),
            ("data: {\"choices\":[]}\n\n".repeat(7), [1000, 7, 0, 0]),
            (format!("{{\"text\":\"{}", "x".repeat(391)), [1000, 100, 0, 0]),
        ];
        for (answer, expected) in cases {
            for size in [1, 7, answer.len()] {
                let mut reading = Reading::default();
                answer.as_bytes().chunks(size).for_each(|chunk| reading.add(chunk));
                let usage = reading.finish(4000);
                assert_eq!([usage.input, usage.output, usage.cache_read, usage.cache_write], expected, "{answer}");
            }
        }
    }
}
