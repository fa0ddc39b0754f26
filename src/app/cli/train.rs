//! `wecrew train`: makes the weights of the skills' learned stage, for those who work on wecrew.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};

use super::{Standalone, print};
use crate::base::config::{Config, Home};
use crate::language::skill::{Lessons, Skills};

/// Reads the skills and the labelled messages from `folder`, which is `skills/` in a checkout, and writes the weights
/// there.
pub async fn run(home: &Home, config: &Config, folder: &Path) -> anyhow::Result<()> {
    let learned = folder.join("learned");
    let listed = fs::read_dir(&learned).with_context(|| format!("cannot read {}", learned.display()))?;
    let mut files: Vec<PathBuf> = listed.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    files.retain(|file| file.extension() == Some("txt".as_ref()));
    files.sort();
    let files: Vec<String> = files.iter().map(fs::read_to_string).collect::<Result<_, _>>()?;
    let lessons = Lessons::parse(&files).map_err(|fault| anyhow!(fault))?;
    let skills = Skills::from_checkout(folder)?;

    let standalone = Standalone::new(home)?;
    let embedder = standalone.embedder(config);
    let vectors = embedder.embed_cached(&lessons.texts()).await?;
    let trained = lessons.train(&skills, &vectors, &embedder.model_id()).map_err(|fault| anyhow!(fault))?;
    fs::write(learned.join("weights.bin"), trained.weights).context("cannot write the weights")?;
    print(&trained.report)?;
    Ok(())
}
