//! `wecrew attach` opens a session's tmux pane; `sync` and `unsync` add and remove our entries in agents' settings.

use std::io::IsTerminal;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::{Context, bail};

use super::{print, send};
use crate::agent::kind_of;
use crate::agent::pane::sync::{self, Wanted};
use crate::agent::pane::{Place, TMUX};
use crate::base::config::{Config, Home, Program};
use crate::base::paths::tidy_path;
use crate::base::process::find_program;
use crate::base::process::own_copy::OwnCopy;
use crate::base::text::Lang;
use crate::front::control::{ControlRequest, Response};

/// The agents that can be synced. Only under these names do we know where an agent keeps its settings.
const SYNCED: [&str; 3] = ["claude", "codex", "omp"];

pub async fn attach(home: &Home, name: Option<String>, lang: Lang) -> anyhow::Result<()> {
    let (mut reader, _writer) = send(home, &ControlRequest::Attach(name), lang).await?;
    loop {
        match reader.next().await.ok().flatten().context(lang.daemon_went_away())? {
            Response::Text(text) => print(&text)?,
            Response::Pane(place) => return show(&place),
            Response::Failed(why) => bail!(why),
            _ => bail!(lang.daemon_went_away()),
        }
    }
}

/// Replaces this process with tmux, showing the pane. Without a terminal, it prints the command instead.
fn show(place: &Place) -> anyhow::Result<()> {
    if std::io::stdin().is_terminal() && std::io::stdout().is_terminal() {
        return Err(Command::new(TMUX).args(place.show()).exec()).context("cannot run tmux");
    }
    let words: Vec<String> = place.show().iter().map(|word| word.to_string_lossy().into_owned()).collect();
    print(&format!("{TMUX} {}", shlex::try_join(words.iter().map(String::as_str))?))
}

pub fn sync(home: &Home, config: &Config) -> anyhow::Result<ExitCode> {
    home.create()?;
    let copy = OwnCopy::of(home);
    if !copy.exists() {
        copy.refresh()?;
    }
    let (bridge, panes) = (crate::app::daemon::bridge(home, config)?, home.panes());
    let is_there = |program: &&Program| {
        find_program(program.path()).is_some() || kind_of(program.protocol).home().is_some_and(|folder| folder.is_dir())
    };
    let programs: Vec<&Program> = synced(config).filter(is_there).collect();
    if programs.is_empty() {
        bail!(config.language.nothing_to_sync());
    }
    let code = change(programs, Some(&Wanted { bridge: &bridge, panes: &panes }), config.language)?;
    print(&config.language.synced()).map(|()| code)
}

pub fn unsync(config: &Config) -> anyhow::Result<ExitCode> {
    change(synced(config).collect(), None, config.language)
}

pub fn synced(config: &Config) -> impl Iterator<Item = &Program> {
    SYNCED.iter().filter_map(|name| config.agents.named(name))
}

/// Adds our entries to each agent's settings, or without `wanted` removes them. An agent whose settings cannot be read
/// is left alone, and the others are still done.
fn change(programs: Vec<&Program>, wanted: Option<&Wanted>, lang: Lang) -> anyhow::Result<ExitCode> {
    let mut code = ExitCode::SUCCESS;
    for program in programs {
        let done = sync::plan(program, wanted).and_then(|changes| {
            changes.iter().map(|change| change.apply().map(|()| tidy_path(&change.file))).collect::<Result<Vec<_>, _>>()
        });
        match done {
            Ok(files) if files.is_empty() => print(&lang.settings_unchanged(&program.name))?,
            Ok(files) => print(&lang.settings_changed(&program.name, &files.join(", ")))?,
            Err(error) => {
                eprintln!("{}", lang.settings_unusable(&program.name, &format!("{error:#}")));
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}
