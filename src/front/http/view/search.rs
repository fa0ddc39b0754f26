//! Finds sessions by name, and messages by their words.

use axum::Json;
use axum::extract::{Query, State};
use serde::{Deserialize, Serialize};

use super::markdown::plain;
use super::{Party, Spot, may_see};
use crate::base::model::{Caller, Line, Peer, Time};
use crate::base::redact::redact_known;
use crate::base::text::clip;
use crate::front::http::{Api, ApiResult};
use crate::store::Result;

const MOST_SESSIONS: u32 = 8;
const MOST_LINES: usize = 30;
const LONGEST_QUERY: usize = 200;
const CHARS_BEFORE: usize = 20;
const SNIPPET_CHARS: usize = 140;

/// The query string of a search.
#[derive(Deserialize)]
pub struct Words {
    q: String,
}

/// The sessions and messages that match a search.
#[derive(Default, Serialize)]
pub struct Found {
    sessions: Vec<Party>,
    lines: Vec<Hit>,
}

#[derive(Serialize)]
struct Hit {
    spot: Spot,
    at: Time,
    between: [Party; 2],
    snippet: String,
}

pub async fn search(
    State(api): State<Api>,
    caller: Caller,
    Query(Words { q }): Query<Words>,
) -> ApiResult<Json<Found>> {
    let query: String = q.trim().chars().take(LONGEST_QUERY).collect();
    let words: Vec<String> = query.split_whitespace().map(str::to_ascii_lowercase).collect();
    let Some(longest) = words.iter().max_by_key(|word| word.len()).cloned() else { return Ok(Json(Found::default())) };
    let mut sessions = api.store.sessions_called(query.strip_prefix('.').unwrap_or(&query), MOST_SESSIONS)?;
    sessions.retain(|id| may_see(&caller, *id));
    let found = api.read_aside(move |store| {
        let mut found = Vec::new();
        store.scan_lines(&longest, |line, text| {
            let side =
                [Some(line.talk), line.talk.turned()].into_iter().flatten().find(|it| may_see(&caller, it.session));
            let text = redact_known(&text);
            let shown = snippet(&text, &words).map(|marked_up| snippet(&plain(&text), &words).unwrap_or(marked_up));
            found.extend(side.map(|talk| Line { talk, ..line }).zip(shown));
            found.len() < MOST_LINES
        })?;
        Ok(found)
    });
    let hit = |(line, snippet): (Line, String)| {
        let between = [api.party(Peer::Session(line.talk.session))?, api.party(line.talk.peer)?];
        Ok(Hit { spot: Spot::from(&line), at: line.at, between, snippet })
    };
    let lines = found.await?.into_iter().map(hit).collect::<Result<_>>()?;
    Ok(Json(Found {
        sessions: sessions.into_iter().map(|id| api.party(Peer::Session(id))).collect::<Result<_>>()?,
        lines,
    }))
}

/// Returns an excerpt that begins shortly before the first match, or `None` unless the text has all the words.
fn snippet(text: &str, words: &[String]) -> Option<String> {
    let lower = text.to_ascii_lowercase();
    let first = words.iter().map(|word| lower.find(word)).min()??;
    let start = text[..first].char_indices().nth_back(CHARS_BEFORE).map_or(0, |(at, _)| at);
    Some(format!("{}{}", if start > 0 { "…" } else { "" }, clip(&text[start..], SNIPPET_CHARS)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_snippet_begins_shortly_before_the_first_word() {
        let (text, words) = (format!("{}登录 API\n超时", "字".repeat(30)), ["api", "登"].map(String::from));
        assert_eq!(snippet(&text, &words).unwrap(), format!("…{}登录 API 超时", "字".repeat(21)));
        assert_eq!(snippet("只有 api", &words), None);
    }
}
