//! `wecrew route`: shows which skill or command each message would be taken for, and runs nothing.

use anyhow::{Context, anyhow};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{Standalone, print};
use crate::base::config::{Config, Home};
use crate::base::model::{Action, Time, fold};
use crate::language::names;
use crate::language::skill::{Match, Situation, Skills};
use crate::ops::command::{self, Parsed};
use crate::work::recogniser::Recogniser;

#[derive(Serialize)]
struct Decision {
    intent: String,
    stage: &'static str,
    score: f32,
    #[serde(flatten)]
    details: Option<Details>,
}

#[derive(Serialize)]
struct Details {
    action: String,
    ask_first: bool,
    rest: Option<String>,
}

pub async fn route(home: &Home, config: &Config, sessions: Vec<String>, explain: bool) -> anyhow::Result<()> {
    let standalone = Standalone::new(home)?;
    let recogniser = Recogniser::new(home.skills(), standalone.embedder(config));
    recogniser
        .reload()
        .map_err(|broken| anyhow!(broken.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")))?;
    let skills = recogniser.skills();
    let sessions: Vec<_> = sessions.into_iter().chain(["default".into()]).map(|name| (name, String::new())).collect();
    let today = Time::now().local().date();
    let agents = config.agents.spoken_names();
    let situation = Situation {
        agents: &agents,
        sessions: &sessions,
        current: "default",
        turn_running: true,
        has_media: true,
        schedules: &[],
        today,
    };

    let mut lines = BufReader::new(tokio::io::stdin()).split(b'\n');
    while let Some(line) = lines.next_segment().await.context("cannot read standard input")? {
        let line = String::from_utf8_lossy(&line);
        let text = line.trim_start_matches('\u{feff}').trim();
        let call = names::call(text, |name| sessions.iter().any(|(known, _)| fold(known) == fold(name)), command::fit);
        let decision = match slash_intent(call.as_ref().map_or(text, |call| &call.rest), &skills) {
            None if call.is_some() => decision(None, explain),
            Some(intent) => Decision { intent, stage: "slash", score: 1.0, details: None },
            None => decision(recogniser.recognise_patiently(text, &situation).await?, explain),
        };
        print(&serde_json::to_string(&decision)?)?;
    }
    Ok(())
}

/// Returns the intent of a slash command: its skill's name, or its own if no skill stands for it. A mistyped or misused
/// one is answered with help.
fn slash_intent(text: &str, skills: &Skills) -> Option<String> {
    let skill = skills.with_command(text).map(str::to_owned);
    match command::parse(crate::language::slash::trim(text))? {
        Parsed::ForAgent { urgent, .. } => skill.or(urgent.then(|| "agent".to_owned())),
        Parsed::Run(_) => skill.or_else(|| {
            let name: String = fold(text).chars().skip(1).take_while(|c| c.is_ascii_graphic()).collect();
            Some(skills.with_command(&format!("/{name}")).map_or(name.clone(), str::to_owned))
        }),
        Parsed::Misused(_) | Parsed::TooLong(_) => Some("help".to_owned()),
        Parsed::Unknown { .. } => skill.or(Some("help".to_owned())),
    }
}

fn decision(found: Option<Match>, explain: bool) -> Decision {
    let Some(Match { skill, stage, score, action, ask_first, rest }) = found else {
        return Decision { intent: "agent".into(), stage: "none", score: 0.0, details: None };
    };
    let action = match action {
        Action::Command(line) => line,
        Action::Run(words) => words.join(" "),
    };
    let details = explain.then_some(Details { action, ask_first, rest });
    Decision { intent: skill, stage: stage.name(), score: (score * 1000.0).round() / 1000.0, details }
}
