//! `wecrew doctor`: checks each part of the setup, and says how to mend it. It calls no LLM and does not reach WeChat.

mod data;
mod programs;
mod report;
mod running;

use std::process::ExitCode;

use super::{Standalone, print};
use crate::base::config::{Config, Home};
use crate::base::text::Lang;
use crate::store::Store;

/// The result of one check. Each that is not good says what to do about it.
enum Finding {
    Good(String),
    /// wecrew works as it is set up, but could do more.
    Note(String),
    Bad(String),
}

struct Doctor<'a> {
    home: &'a Home,
    config: Config,
    lang: Lang,
    /// The database. Absent if there is none yet, or it cannot be read.
    store: Option<Store>,
    standalone: Standalone,
}

pub async fn examine(home: &Home, config: anyhow::Result<Config>, with_report: bool) -> anyhow::Result<ExitCode> {
    let config = match config {
        Ok(config) => config,
        Err(error) => return print(&format!("✗ {error:#}")).map(|()| ExitCode::FAILURE),
    };
    let lang = config.language;
    let (store, database) = data::open_database(home, lang);
    let doctor = Doctor { home, config, lang, store, standalone: Standalone::new(home)? };
    let mut findings = doctor.settings();
    findings.extend(doctor.folders());
    findings.extend(database);
    findings.extend([doctor.skills(), doctor.schedules(), doctor.programs().await?].into_iter().flatten());
    findings.extend(doctor.daemon_and_channels().await);
    findings.extend(doctor.upkeep().await);
    for finding in &findings {
        print(&match finding {
            Finding::Good(text) => format!("✓ {text}"),
            Finding::Note(text) => format!("· {text}"),
            Finding::Bad(text) => format!("✗ {text}"),
        })?;
    }
    if with_report {
        print(&lang.report_written(&doctor.write_report().await?.to_string_lossy()))?;
    }
    let has_fault = findings.iter().any(|finding| matches!(finding, Finding::Bad(_)));
    Ok(if has_fault { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
