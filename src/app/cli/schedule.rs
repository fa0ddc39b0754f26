//! `wecrew schedule parse`: shows when a phrase would fire.

use anyhow::anyhow;
use clap::Subcommand;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::print;
use crate::base::model::Time;
use crate::base::text::Lang;
use crate::language::time_phrase;

// The subcommands of `wecrew schedule`.
#[derive(Subcommand)]
pub enum Schedule {
    /// Print the next three times that a phrase or a cron line stands for
    Parse {
        /// Count from this time, and answer in its offset
        #[arg(long, value_name = "RFC3339", value_parser = in_its_offset)]
        now: Option<ZonedDateTime>,
        #[arg(required = true)]
        text: Vec<String>,
    },
}

pub fn run(Schedule::Parse { now, text }: Schedule, lang: Lang) -> anyhow::Result<()> {
    let (now, text) = (now.unwrap_or_else(|| Time::now().local()), text.join(" "));
    let when = time_phrase::reminder(&text).map_or(text.as_str(), |reminder| reminder.when);
    let timing = time_phrase::parse(when, &now).map_err(|unclear| anyhow!(lang.unclear_time(&unclear)))?;
    let next = timing.after(&now).take(3).map(|time| time.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string());
    print(&serde_json::json!({ "next": next.collect::<Vec<_>>() }).to_string())
}

fn in_its_offset(text: &str) -> Result<ZonedDateTime, String> {
    let read = || {
        let zone = TimeZone::fixed(Pieces::parse(text).ok()?.to_numeric_offset()?);
        Some(text.parse::<Timestamp>().ok()?.to_zoned_datetime(zone))
    };
    read().ok_or_else(|| "write it as 2027-01-31T09:00:00+08:00".to_owned())
}
