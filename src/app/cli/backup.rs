//! `wecrew backup`: copies the home to a dated folder, and prints its path.

use std::path::PathBuf;

use anyhow::{Context, ensure};

use super::print;
use crate::base::config::Home;
use crate::base::model::Time;
use crate::base::process::is_started_by_wecrew;
use crate::base::text::{Lang, file_size};

pub fn run(home: &Home, folder: Option<PathBuf>, lang: Lang) -> anyhow::Result<()> {
    // An agent may not choose the folder: a backup holds the logins, and approvals guard only the home.
    ensure!(folder.is_none() || !is_started_by_wecrew(), lang.not_for_agents());
    ensure!(home.database().exists(), lang.nothing_to_back_up(&home.root().to_string_lossy()));
    let name = Time::now().local().strftime("wecrew-%Y%m%d-%H%M%S").to_string();
    let folder = std::path::absolute(folder.unwrap_or(home.backups()))?;
    let names = std::iter::once(name.clone()).chain((2..).map(|number| format!("{name}-{number}")));
    let to = names.map(|name| folder.join(name)).find(|to| !to.exists()).unwrap_or_default();
    let bytes = crate::app::backup::make(home, &to).with_context(|| lang.backup_failed(&folder.to_string_lossy()))?;
    eprintln!("{}", lang.backed_up(&file_size(bytes), &home.root().to_string_lossy()));
    print(&to.to_string_lossy())
}
