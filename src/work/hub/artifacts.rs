//! Lists a task's artifacts, and decides which files may be downloaded as such.

use std::path::{Path, PathBuf};

use super::api_types::{ArtifactList, ListArtifacts};
use super::{Hub, HubError, HubResult};
use crate::base::model::{Artifact, ArtifactKind, Caller, HubTask, TaskId};
use crate::base::paths::{expand_tilde, without_dots};
use crate::base::text::clip;

/// The most artifacts in a task or in a page of their list.
pub(super) const MOST_LISTED: usize = 200;

impl Hub {
    pub(super) fn list_artifacts(&self, ListArtifacts { task_id, after }: ListArtifacts) -> HubResult<ArtifactList> {
        let (task, given) = self.find(&task_id)?;
        let after = after.filter(|named| !named.is_empty()).map(|named| self.artifact_named(task.id, &given, &named));
        let after = after.transpose()?.map(|artifact| artifact.path).unwrap_or_default();
        let mut artifacts = self.store.artifacts(task.id, &after.to_string_lossy(), MOST_LISTED + 1)?;
        let more = artifacts.len() > MOST_LISTED;
        artifacts.truncate(MOST_LISTED);
        Ok(ArtifactList { artifacts, more })
    }

    /// Returns the file of one of a task's artifacts.
    pub fn artifact_file(&self, caller: &Caller, task_id: &str, named: &str) -> HubResult<PathBuf> {
        self.admit(caller)?;
        let ((task, given), lang, shown) = (self.find(task_id)?, self.lang(), clip(named, 200));
        let (artifact, folders) = (self.artifact_named(task.id, &given, named)?, self.folders_of(task.id, &given)?);
        let real = artifact.path.canonicalize().ok().filter(|real| real.is_file());
        let real = real.filter(|_| artifact.kind != ArtifactKind::Deleted);
        let real = real.ok_or_else(|| HubError::NotFound(lang.hub_artifact_is_gone(&shown)))?;
        // A worker can leave a link to any file, and that is not its work.
        let is_within = |folder: &Path| folder.canonicalize().is_ok_and(|folder| real.starts_with(folder));
        match real == artifact.path || folders.iter().any(|folder| is_within(folder)) {
            true => Ok(real),
            false => Err(HubError::Forbidden(lang.hub_artifact_leads_elsewhere(&shown))),
        }
    }

    /// Finds an artifact by its path as listed, or from the task's folder.
    fn artifact_named(&self, task: TaskId, given: &HubTask, named: &str) -> HubResult<Artifact> {
        let path = expand_tilde(named.as_ref());
        let listed = |folder: &PathBuf| self.store.artifact_at(task, &without_dots(&folder.join(&path))).transpose();
        let found = self.folders_of(task, given)?.iter().find_map(listed).transpose()?;
        found.ok_or_else(|| HubError::NotFound(self.lang().hub_not_its_artifact(&clip(named, 200), &given.key)))
    }

    /// Returns the folder in which a task was last worked on, which may be a worktree, and its workspace.
    fn folders_of(&self, task: TaskId, given: &HubTask) -> HubResult<Vec<PathBuf>> {
        let last_turn = self.store.latest_turn_of(task)?;
        let worked_in = last_turn.map(|turn| self.store.conversation(turn.conversation)).transpose()?;
        Ok(worked_in.map(|it| it.workspace).into_iter().chain([given.workspace.clone()]).collect())
    }
}
