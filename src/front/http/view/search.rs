//! Finds sessions by their name and role, and messages by their words.

use std::num::NonZeroU32;
use std::ops::ControlFlow;

use axum::Json;
use axum::extract::{Query, State};
use serde::{Deserialize, Serialize};

use super::markdown::plain;
use super::matching::{Marked, Words};
use super::paging::{PageNumber, Paged};
use super::{Party, Spot, may_see};
use crate::base::model::{Caller, Line, LineId, Peer, Said, SessionId, Time};
use crate::base::redact::redact_known;
use crate::front::http::{Api, ApiResult};
use crate::store::{LineWords, Result, SessionWords, Store};

const SESSIONS_AT_ONCE: usize = 8;
const LINES_AT_ONCE: usize = 30;
const LONGEST_QUERY: usize = 200;

/// The query string of a search. With `page` it asks only for more sessions, and with `before` only for more messages.
#[derive(Deserialize)]
pub struct Search {
    q: String,
    page: Option<NonZeroU32>,
    before: Option<LineId>,
}

/// The sessions and messages that match a search.
#[derive(Default, Serialize)]
pub struct Found {
    sessions: Option<Paged<SessionHit>>,
    lines: Vec<LineHit>,
    /// The `before` that gives the next messages, if there are more.
    earlier: Option<LineId>,
}

#[derive(Serialize)]
struct SessionHit {
    id: SessionId,
    /// The name with its dot.
    name: Marked,
    role: Marked,
    is_closed: bool,
}

#[derive(Serialize)]
struct LineHit {
    spot: Spot,
    at: Time,
    between: [Party; 2],
    snippet: Marked,
}

pub async fn search(
    State(api): State<Api>,
    caller: Caller,
    Query(Search { q, page, before }): Query<Search>,
    Query(number): Query<PageNumber>,
) -> ApiResult<Json<Found>> {
    let query: String = q.trim().chars().take(LONGEST_QUERY).collect();
    let Some(words) = Words::parse(&query) else { return Ok(Json(Found::default())) };
    let found = api.read_aside(move |store| {
        let sessions = before.is_none().then(|| find_sessions(store, &caller, &words, number)).transpose()?;
        let lines = page.is_none().then(|| find_lines(store, &caller, &words, before)).transpose()?;
        Ok((sessions, lines.unwrap_or_default()))
    });
    let (sessions, mut lines) = found.await?;
    let has_more = lines.len() > LINES_AT_ONCE;
    lines.truncate(LINES_AT_ONCE);
    let earlier = lines.last().filter(|_| has_more).map(|(line, _)| line.id);
    let hit = |(line, snippet): (Line, Marked)| {
        let between = [api.party(Peer::Session(line.talk.session))?, api.party(line.talk.peer)?];
        Ok(LineHit { spot: Spot::from(&line), at: line.at, between, snippet })
    };
    Ok(Json(Found { sessions, lines: lines.into_iter().map(hit).collect::<Result<_>>()?, earlier }))
}

fn find_sessions(store: &Store, caller: &Caller, words: &Words, number: PageNumber) -> Result<Paged<SessionHit>> {
    let mut sessions = store.session_words()?;
    sessions.retain(|it| may_see(caller, it.id) && words.are_in(&format!(".{} {}", it.name, redact_known(&it.role))));
    let hit = |it: &SessionWords| SessionHit {
        id: it.id,
        name: words.mark(&format!(".{}", it.name)),
        role: words.excerpt(&redact_known(&it.role)),
        is_closed: it.is_closed,
    };
    number.load(SESSIONS_AT_ONCE, sessions.len(), |range| Ok(sessions[range].iter().map(hit).collect()))
}

/// Returns the newest matches, with one more than is shown at once if there are that many.
fn find_lines(store: &Store, caller: &Caller, words: &Words, before: Option<LineId>) -> Result<Vec<(Line, Marked)>> {
    let mut found = Vec::new();
    let look = |LineWords { id, text, is_markdown }| {
        let text = redact_known(&text);
        // Markdown is searched as it is shown, and then as it was written, which has its links' addresses.
        let readings = [is_markdown.then(|| plain(&text)), Some(text)];
        if let Some(text) = readings.into_iter().flatten().find(|text| words.are_in(text)) {
            let line = store.line(id)?;
            // The owner's commands and their replies may be about anything, so no agent finds them.
            if caller.turn.is_some() && matches!(line.said, Said::Command(_) | Said::Reply(_)) {
                return Ok(ControlFlow::Continue(()));
            }
            let side =
                [Some(line.talk), line.talk.turned()].into_iter().flatten().find(|it| may_see(caller, it.session));
            found.extend(side.map(|talk| (Line { talk, ..line }, words.excerpt(&text))));
        }
        Ok(if found.len() > LINES_AT_ONCE { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    };
    store.search_lines(before.unwrap_or(LineId(i64::MAX)), |stored| words.may_be_in(stored), look)?;
    Ok(found)
}
