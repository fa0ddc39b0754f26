//! Reads what a project asks to have done in each new worktree, and copies the files that it names.

use std::path::{Component, Path};

use serde::Deserialize;

use super::{Opened, copy};
use crate::base::encoding::decode;
use crate::base::model::Setup;
use crate::base::text::Lang;
use crate::workspace::checkpoint::{Result, Workspace};

/// The file at the top of a repository in which a project says so.
pub const FILE: &str = ".wecrew.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProjectFile {
    worktree: Setup,
}

/// Returns the set-up of the repository whose top this is, or what is wrong with its file.
pub fn read(top: &Workspace, lang: Lang) -> std::result::Result<Setup, String> {
    let bytes = top.git.read_settings(&top.root.join(FILE));
    let parsed = toml::from_str::<ProjectFile>(&decode(&bytes, None).text);
    let mut setup = parsed.map_err(|error| lang.bad_project_file(FILE, error.message()))?.worktree;
    setup.setup.take_if(|command| command.trim().is_empty());
    let is_inside = |path: &Path| {
        let is_plain =
            |part| matches!(part, Component::CurDir) || matches!(part, Component::Normal(name) if name != ".git");
        path.file_name().is_some() && path.components().all(is_plain)
    };
    match setup.copy.iter().find(|path| !is_inside(path.as_ref())) {
        Some(path) => Err(lang.bad_project_file(FILE, &lang.not_in_repository(path))),
        None => Ok(setup),
    }
}

impl Opened {
    /// Copies the files that a set-up names, and returns those that the origin lacks.
    pub fn copy_named(&self, setup: &Setup) -> Result<Vec<String>> {
        let (from, to) = (self.origin.open()?, self.tree.open()?);
        let (present, missing): (Vec<_>, Vec<_>) =
            setup.copy.iter().partition(|path| from.symlink_metadata(path).is_ok());
        present.into_iter().try_for_each(|path| copy::tree(&from, &to, path.as_ref()))?;
        Ok(missing.into_iter().cloned().collect())
    }
}
