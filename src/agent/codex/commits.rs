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

pub const PROFILE: &str = "wecrew";
/// The parts of a git folder that say what git runs, or that belong to another checkout.
const CLOSED: [&str; 7] = ["hooks", "config", "config.worktree", "commondir", "gitdir", "modules", "worktrees"];

/// What the user's own settings say about the sandbox.
#[derive(Deserialize)]
pub struct SandboxSettings {
    pub sandbox_mode: Option<String>,
    pub default_permissions: Option<String>,
    pub sandbox_workspace_write: Option<SandboxAllowance>,
}

/// Returns the settings with which Codex's terminal interface can commit. They go by the user's own file, as there is
/// no app server to ask.
pub fn for_terminal(workspace: &Path) -> Vec<(String, Value)> {
    let read = |folder: PathBuf| fs::read_to_string(folder.join("config.toml")).ok()?.parse::<toml::Table>().ok();
    let own = read(home()).unwrap_or_default();
    // Given a profile, Codex would mark a folder as trusted that the user has not.
    let is_trusted = |folder: &Path| {
        let level = || own.get("projects")?.get(folder.to_str()?)?.get("trust_level")?.as_str();
        level() == Some("trusted")
    };
    let main_checkout = git_folders(workspace).and_then(|[shared, _]| Some(shared.parent()?.to_owned()));
    let of_project = workspace.ancestors().map(|folder| folder.join(".codex")).filter(|folder| *folder != home());
    let is_about_sandbox = |key: &String| key.starts_with("sandbox_") || key == "default_permissions";
    let is_usable = (is_trusted(workspace) || main_checkout.is_some_and(|top| is_trusted(&top)))
        && !of_project.filter_map(read).any(|settings| settings.keys().any(is_about_sandbox));
    let settings = own.clone().try_into::<SandboxSettings>().ok().filter(|_| is_usable);
    let profile = settings.and_then(|settings| settings.profile_for_commits(workspace));
    profile.map(|profile| defining(profile, PROFILE)).unwrap_or_default()
}

/// Returns the settings that define our profile, and have Codex begin in the one named `first`.
pub fn defining(profile: Value, first: &str) -> Vec<(String, Value)> {
    vec![(format!("permissions.{PROFILE}"), profile), ("default_permissions".into(), json!(first))]
}

impl SandboxSettings {
    /// Returns the profile that lets Codex commit in the workspace. There is none outside a repository, or if the user
    /// has chosen another sandbox than workspace-write.
    pub fn profile_for_commits(&self, workspace: &Path) -> Option<Value> {
        let is_usual = self.default_permissions.is_none()
            && self.sandbox_mode.as_deref().is_none_or(|mode| mode == "workspace-write");
        let folders = git_folders(workspace).filter(|_| is_usual)?;
        let mut profile = self.sandbox_workspace_write.clone().unwrap_or_default().as_profile();
        let mut set = |path: &Path, access: &str| profile["filesystem"][&*path.to_string_lossy()] = access.into();
        for folder in folders {
            set(&folder, "write");
            // For a path that is missing, Codex would put an empty file there.
            CLOSED.iter().map(|name| folder.join(name)).filter(|path| path.exists()).for_each(|it| set(&it, "read"));
        }
        Some(profile)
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
