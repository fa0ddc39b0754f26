//! The hub's tasks, as the owner sees them in a chat.

use super::{OpError, OpResult, Ops, refuse, say};
use crate::base::model::{Artifact, TaskId, TaskKind};
use crate::base::paths::tidy_path;
use crate::base::text::clip;
use crate::store::TaskFilter;
use crate::work::hub::HubError;
use crate::work::task::report;

const MOST_LISTED: usize = 15;
/// Those that have ended are shown only among so many of the newest.
const RECENT: u32 = 5;
const OBJECTIVE_CHARS: usize = 300;

impl Ops {
    pub(super) fn hub_tasks(&self) -> OpResult {
        let mut tasks = self.store.open_tasks()?;
        tasks.retain(|task| task.kind == TaskKind::Hub);
        tasks.sort_by_key(|task| task.state.is_active());
        for recent in self.store.commissions(TaskFilter { workspace: None, state: None, before: None, most: RECENT })? {
            tasks.extend(Some(self.store.task(recent.task)?).filter(|task| !task.state.is_open()));
        }
        if tasks.is_empty() {
            return say(self.lang.no_hub_tasks());
        }
        let lines = tasks.iter().take(MOST_LISTED).map(|task| self.task_line(task)).collect::<OpResult<Vec<_>>>()?;
        say(lines
            .into_iter()
            .chain(self.unlisted(tasks.len()))
            .chain([self.lang.tasks_hint()])
            .collect::<Vec<_>>()
            .join("\n"))
    }

    pub(super) fn hub_task(&self, id: TaskId) -> OpResult {
        let (lang, Some(given)) = (self.lang, self.store.commission(id)?) else {
            return refuse(self.lang.no_such_hub_task(id));
        };
        let (task, artifacts) = (self.store.task(id)?, self.store.artifacts(id)?);
        let heading = format!(
            "#{id} {} · .{} · {}\n{}\n{}",
            lang.task_state(task.state),
            self.store.session(task.worker)?.name,
            given.key,
            tidy_path(&given.workspace),
            clip(&given.terms.objective, OBJECTIVE_CHARS)
        );
        let file = |Artifact { path, .. }: &Artifact| {
            format!("· {}", path.strip_prefix(&given.workspace).unwrap_or(path).display())
        };
        let files = artifacts.iter().take(MOST_LISTED).map(file).chain(self.unlisted(artifacts.len()));
        let parts = [
            heading,
            task.setback.map(|setback| lang.setback(&setback)).unwrap_or_default(),
            files.collect::<Vec<_>>().join("\n"),
            lang.hub_task_cost(&lang.cost_of(&self.store.cost_of_task(id)?, self.config.footer.cny_rate)),
            report::unmarked(&task.report),
        ];
        say(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }

    fn unlisted(&self, all: usize) -> Option<String> {
        (all > MOST_LISTED).then(|| self.lang.and_more(all - MOST_LISTED))
    }
}

impl From<HubError> for OpError {
    fn from(error: HubError) -> OpError {
        match error {
            HubError::Store(error) => OpError::Store(error),
            refusal => OpError::Refused(refusal.to_string()),
        }
    }
}
