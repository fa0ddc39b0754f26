//! Serves the usage report, which covers every crew.

use std::collections::BTreeMap;
use std::num::NonZeroU8;

use axum::Json;
use axum::extract::{Query, State};
use jiff::ToSpan;
use serde::{Deserialize, Serialize};

use crate::base::model::{Period, SessionId, Time, Usage};
use crate::front::http::{Api, ApiResult};
use crate::store::{Result, TimedSpending};

/// The query that says how far back the report goes.
#[derive(Deserialize)]
pub struct Span {
    /// The number of days, of which today is the last.
    days: NonZeroU8,
}

/// Tokens and cost over some days: in total, and by time, model and session.
#[derive(Serialize)]
pub struct Report {
    total: Usage,
    /// The usage of each date in the daemon's time zone, including those without any.
    days: BTreeMap<String, Usage>,
    /// The usage of each hour of today, from midnight on.
    hours: [Usage; 24],
    /// How far the daemon's time zone is ahead of UTC now.
    utc_offset_minutes: i32,
    models: BTreeMap<String, Usage>,
    sessions: Vec<SessionUsage>,
    cny_rate: f64,
}

#[derive(Serialize)]
struct SessionUsage {
    id: SessionId,
    name: String,
    usage: Usage,
    /// The tokens in use, and the size of the context window.
    context: Option<(u64, u64)>,
}

pub async fn usage(State(api): State<Api>, Query(Span { days }): Query<Span>) -> ApiResult<Json<Report>> {
    let (now, cny_rate) = (Time::now(), api.config.get().footer.cny_rate);
    let dates = (0..i32::from(days.get())).map(move |ago| now.local().date().saturating_sub(ago.days()).to_string());
    let (from, _) = Period::Recent(days.get().into()).bounds(now);
    let report = api.read_aside(move |store| {
        let mut days: BTreeMap<_, _> = dates.map(|date| (date, Usage::default())).collect();
        let (mut total, mut models, mut sessions) = (Usage::default(), BTreeMap::new(), BTreeMap::new());
        let (today, mut hours) = (now.local().date(), [Usage::default(); 24]);
        for TimedSpending { at, session, model, usage } in store.spending_since(from)? {
            let at = at.local();
            let Some(day) = days.get_mut(&at.date().to_string()) else { continue };
            if at.date() == today {
                hours[at.hour() as usize] += usage;
            }
            for sum in [day, &mut total, models.entry(model).or_default(), sessions.entry(session).or_default()] {
                *sum += usage;
            }
        }
        let of_session = |(id, usage)| {
            let open = store.conversations_of(id, 1)?.into_iter().find(|it| it.is_open).and_then(|it| it.state);
            let context = open.map(|state| (state.context_tokens, state.context_window));
            Ok(SessionUsage { id, name: store.session(id)?.name, usage, context })
        };
        Ok(Report {
            total,
            days,
            hours,
            utc_offset_minutes: now.local().offset().seconds() / 60,
            models,
            sessions: sessions.into_iter().map(of_session).collect::<Result<_>>()?,
            cny_rate,
        })
    });
    report.await.map(Json)
}
