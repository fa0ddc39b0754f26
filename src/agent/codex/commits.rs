//! Lets Codex commit from inside its sandbox, which by itself keeps a repository's `.git` read-only.
//!
//! A permission profile of ours repeats the user's workspace-write sandbox and opens the repository's data. Its hooks
//! and settings stay closed, since what they name would later run outside the sandbox.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::history::home;
use super::sandbox::SandboxAllowance;

const PROFILE: &str = "wecrew";
/// The parts of a git folder that say what git runs, or that belong to another checkout.
const CLOSED: [&str; 7] = ["hooks", "config", "config.worktree", "commondir", "gitdir", "modules", "worktrees"];

/// What the user's own settings say about the sandbox.
#[derive(Default, Deserialize)]
pub struct SandboxSettings {
    pub sandbox_mode: Option<String>,
    pub default_permissions: Option<String>,
    pub sandbox_workspace_write: Option<SandboxAllowance>,
}

impl SandboxSettings {
    /// Reads them from the user's and the project's files, for when there is no app server to ask.
    pub fn from_files(workspace: &Path) -> SandboxSettings {
        let read = |folder: PathBuf| -> Option<SandboxSettings> {
            toml::from_str(&fs::read_to_string(folder.join("config.toml")).ok()?).ok()
        };
        let of_project = workspace.ancestors().map(|folder| folder.join(".codex")).filter(|folder| *folder != home());
        let has_say = |it: &SandboxSettings| {
            it.sandbox_mode.is_some() || it.default_permissions.is_some() || it.sandbox_workspace_write.is_some()
        };
        match of_project.filter_map(read).any(|settings| has_say(&settings)) {
            // Only Codex knows whether it trusts the project's settings, so they count as a profile that is left alone.
            true => SandboxSettings { default_permissions: Some("project".into()), ..SandboxSettings::default() },
            false => read(home()).unwrap_or_default(),
        }
    }

    /// Returns the settings that let Codex commit in the workspace. There are none outside a repository, or if the user
    /// has chosen another sandbox than workspace-write.
    pub fn for_commits(&self, workspace: &Path) -> Vec<(String, Value)> {
        let is_usual = self.default_permissions.is_none()
            && self.sandbox_mode.as_deref().is_none_or(|mode| mode == "workspace-write");
        let Some(folders) = git_folders(workspace).filter(|_| is_usual) else { return Vec::new() };
        let mut profile = self.sandbox_workspace_write.clone().unwrap_or_default().as_profile();
        let mut set = |path: &Path, access: &str| profile["filesystem"][&*path.to_string_lossy()] = access.into();
        for folder in folders {
            set(&folder, "write");
            // For a path that is missing, Codex would put an empty file there.
            CLOSED.iter().map(|name| folder.join(name)).filter(|path| path.exists()).for_each(|it| set(&it, "read"));
        }
        vec![(format!("permissions.{PROFILE}"), profile), ("default_permissions".into(), json!(PROFILE))]
    }
}

/// Returns the git folder that all checkouts of the workspace's repository share, and this checkout's own.
fn git_folders(workspace: &Path) -> Option<[PathBuf; 2]> {
    let workspace = workspace.canonicalize().ok()?;
    let own = workspace.ancestors().find_map(|top| {
        let folder = match fs::read_to_string(top.join(".git")) {
            Ok(pointer) => top.join(pointer.strip_prefix("gitdir:")?.trim()),
            Err(_) => top.join(".git"),
        };
        folder.canonicalize().ok().filter(|folder| folder.join("HEAD").is_file())
    })?;
    let shared = fs::read_to_string(own.join("commondir")).map_or(own.clone(), |path| own.join(path.trim()));
    let shared = shared.canonicalize().ok()?;
    (own.starts_with(&shared) && shared.join("objects").is_dir()).then_some([shared, own])
}
