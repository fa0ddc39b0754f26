//! `/tasks` lists and shows the hub's tasks. Accepting, sending back or cancelling one runs the operation of `/todo`.

use super::common::Reviews;
use super::todo::{self, Todo};
use super::{
    Access, AnyOperation, Command, Entry, OpResult, Operation, Parsed, Parser, Privacy, Repeat, Right, Topic, refuse,
    say,
};
use crate::base::config::LiveConfig;
use crate::base::model::{Artifact, Caller, TaskId, TaskKind};
use crate::base::paths::tidy_path;
use crate::base::text::{Lang, Words, clip};
use crate::language::slash::keyword;
use crate::store::{Store, TaskFilter};
use crate::work::task::report;

const MOST_LISTED: usize = 15;
/// A task that has ended is listed only if it is among this many of the newest.
const RECENT: u32 = 5;
const OBJECTIVE_CHARS: usize = 300;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["tasks"],
    topic: Topic::Team,
    help: Words {
        zh: "/tasks 任务中心里未了结的任务\n\
                 /tasks 编号 看报告和产物\n\
                 /tasks ok 编号 依据 验收\n\
                 /tasks redo 编号 意见 返工\n\
                 /tasks rm 编号 取消",
        en: "/tasks the hub's open tasks\n\
                 /tasks N its report and files\n\
                 /tasks ok N EVIDENCE accept\n\
                 /tasks redo N FEEDBACK send back\n\
                 /tasks rm N cancel",
    },
    forms: "`/tasks [N]`, `/tasks ok|rm N`, `/tasks redo N FEEDBACK`",
    manual: "Lists or shows the [hub's](../guides/hub.md) tasks; accepts, cancels or sends one back. Listing and \
             showing are owner only, in private.",
    parse: Parser::Text(|rest| parse(rest).map(Parsed::Run)),
});

#[derive(Debug)]
pub enum HubTasks {
    List,
    Show(TaskId),
}

impl Operation for HubTasks {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Again }
    }

    fn run(self, _: &Caller, uses: Uses) -> OpResult {
        match self {
            HubTasks::List => uses.hub_tasks(),
            HubTasks::Show(task) => uses.hub_task(task),
        }
    }
}

uses! {
    pub struct Uses {
        store: Store,
        config: LiveConfig,
        reviews: Reviews,
        lang: Lang,
    }
}

impl Uses {
    fn hub_tasks(&self) -> OpResult {
        let mut tasks = self.store.open_tasks()?;
        tasks.retain(|task| task.kind == TaskKind::Hub);
        tasks.sort_by_key(|task| task.state.is_active());
        for recent in self.store.hub_tasks(TaskFilter { workspace: None, state: None, before: None, most: RECENT })? {
            tasks.extend(Some(self.store.task(recent.task)?).filter(|task| !task.state.is_open()));
        }
        if tasks.is_empty() {
            return say(self.lang.no_hub_tasks());
        }
        let lines =
            tasks.iter().take(MOST_LISTED).map(|task| self.reviews.task_line(task)).collect::<OpResult<Vec<_>>>()?;
        say(lines
            .into_iter()
            .chain(self.unlisted(tasks.len()))
            .chain([self.lang.tasks_hint()])
            .collect::<Vec<_>>()
            .join("\n"))
    }

    fn hub_task(&self, id: TaskId) -> OpResult {
        let (lang, Some(given)) = (self.lang, self.store.hub_task(id)?) else {
            return refuse(self.lang.no_such_hub_task(id));
        };
        let (task, artifacts) = (self.store.task(id)?, self.store.artifacts(id, "", MOST_LISTED)?);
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
        let files = artifacts.iter().map(file).chain(self.unlisted(self.store.artifact_count(id)? + given.unlisted));
        let parts = [
            heading,
            task.problem.map(|problem| lang.problem(&problem)).unwrap_or_default(),
            lang.checks(&given.checks),
            files.collect::<Vec<_>>().join("\n"),
            lang.hub_task_cost(&lang.cost_of(&self.store.cost_of_task(id)?, self.config.get().footer.cny_rate)),
            report::unmarked(&task.report),
        ];
        say(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }

    fn unlisted(&self, all: usize) -> Option<String> {
        (all > MOST_LISTED).then(|| self.lang.and_more(all - MOST_LISTED))
    }
}

fn parse(rest: &str) -> Option<AnyOperation> {
    if let Ok(number) = keyword(rest).trim_start_matches('#').parse() {
        return Some(HubTasks::Show(TaskId(number)).into());
    }
    match todo::parse(rest)? {
        Todo::List => Some(HubTasks::List.into()),
        ruling @ Todo::Rule(..) => Some(ruling.into()),
        Todo::CloseTicket(_) => None,
    }
}
