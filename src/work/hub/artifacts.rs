//! Lists a task's artifacts, and decides which files may be downloaded as such.

use std::path::{Path, PathBuf};

use super::api_types::{ArtifactList, ListArtifacts};
use super::{Hub, HubError, HubResult};
use crate::base::model::{ArtifactKind, Caller};
use crate::base::paths::without_dots;
use crate::base::text::clip;

/// The most artifacts in a task or in a page of their list.
pub(super) const MOST_LISTED: usize = 200;

impl Hub {
    pub(super) fn list_artifacts(&self, ListArtifacts { task_id, after }: ListArtifacts) -> HubResult<ArtifactList> {
        let task = self.find(&task_id)?.0.id;
        let mut artifacts = self.store.artifacts(task, &after.unwrap_or_default(), MOST_LISTED + 1)?;
        let more = artifacts.len() > MOST_LISTED;
        artifacts.truncate(MOST_LISTED);
        Ok(ArtifactList { artifacts, more })
    }

    /// Returns the file of one of a task's artifacts. `named` is its path as listed, or from the task's folder.
    pub fn artifact_file(&self, caller: &Caller, task_id: &str, named: &str) -> HubResult<PathBuf> {
        self.admit(caller)?;
        let ((task, given), lang, shown) = (self.find(task_id)?, self.lang(), clip(named, 200));
        let last_turn = self.store.latest_turn_of(task.id)?;
        let worked_in = last_turn.map(|turn| self.store.conversation(turn.conversation)).transpose()?;
        let folders: Vec<_> = worked_in.map(|it| it.workspace).into_iter().chain([given.workspace]).collect();
        let listed = |folder: &PathBuf| self.store.artifact_at(task.id, &without_dots(&folder.join(named))).transpose();
        let Some(artifact) = folders.iter().find_map(listed).transpose()? else {
            return Err(HubError::NotFound(lang.hub_not_its_artifact(&shown, &given.key)));
        };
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
}
