//! `wecrew skill install`: teaches other agents to use the hub.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::{Subcommand, ValueEnum};

use super::print;
use crate::agent::kind_of;
use crate::base::config::Protocol;
use crate::base::paths::tidy_path;
use crate::base::text::Lang;

const FILE: &str = "wecrew-hub/SKILL.md";
const TEXT: &str = include_str!("../../../skills/wecrew-hub/SKILL.md");

// The subcommands of `wecrew skill`.
#[derive(Subcommand)]
pub enum Skill {
    /// Put the SKILL.md on delegating and checking into agents' skills folders. One that differs is kept as a backup.
    Install {
        /// Default: each that has a settings folder
        agents: Vec<Agent>,
        /// The skills folder of some other agent
        #[arg(long, value_name = "FOLDER")]
        to: Option<PathBuf>,
    },
}

// An agent whose skills folder wecrew knows.
#[derive(Clone, Copy, ValueEnum)]
pub enum Agent {
    Omp,
    Claude,
    Codex,
}

impl Agent {
    fn settings(&self) -> Option<PathBuf> {
        kind_of(match self {
            Agent::Omp => Protocol::Omp,
            Agent::Claude => Protocol::Claude,
            Agent::Codex => Protocol::Codex,
        })
        .home()
    }
}

pub fn run(Skill::Install { agents, to }: Skill, lang: Lang) -> anyhow::Result<()> {
    let settings: Vec<_> = match agents.is_empty() && to.is_none() {
        true => Agent::value_variants().iter().filter_map(Agent::settings).filter(|folder| folder.is_dir()).collect(),
        false => agents.iter().filter_map(Agent::settings).collect(),
    };
    ensure!(!settings.is_empty() || to.is_some(), lang.no_skills_folder());
    for file in settings.iter().map(|folder| folder.join("skills")).chain(to).map(|folder| folder.join(FILE)) {
        let backup = install(&file).with_context(|| format!("cannot write {}", file.display()))?;
        print(&lang.hub_skill_installed(&tidy_path(&file)))?;
        backup.map(|backup| print(&lang.hub_skill_kept(&tidy_path(&backup)))).transpose()?;
    }
    Ok(())
}

/// Writes the skill's file, and returns the backup of the old one if it took one. No earlier backup is written over.
fn install(file: &Path) -> std::io::Result<Option<PathBuf>> {
    let backup = match std::fs::read(file) {
        Ok(old) if old == TEXT.as_bytes() => return Ok(None),
        Ok(_) => (1..).map(|number| file.with_extension(format!("md.{number}.bak"))).find(|name| !name.exists()),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    backup.as_ref().map(|backup| std::fs::copy(file, backup)).transpose()?;
    crate::base::disk::replace(file, TEXT).map(|()| backup)
}
