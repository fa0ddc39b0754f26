//! The second half of `wecrew hub run`: waits for the task that was sent, and turns its state into an exit status.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::{bridge, hub, print};
use crate::base::config::Home;
use crate::base::model::{Check, CheckOutcome, TaskState};
use crate::base::text::Lang;
use crate::work::hub::{BlockerKind, Detail};

/// Each wait is this short, so that an approval is soon told of.
const WAIT_SECS: u64 = 2;
/// How long a daemon may stay away. It is long enough for a reload or a service's restart.
const PATIENCE: Duration = Duration::from_secs(60);
/// How long a task may be queued before the caller is told so.
const QUIET_WAIT: Duration = Duration::from_secs(15);
const RETRY: Duration = Duration::from_millis(500);

/// What `run` needs to know of a task.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Task {
    task_id: String,
    status: TaskState,
    session: String,
    blockers: Vec<Blocker>,
    checks: Vec<Check>,
    /// They are left out in brief.
    events: Option<serde::de::IgnoredAny>,
}

#[derive(Deserialize)]
struct Blocker {
    kind: BlockerKind,
    text: String,
}

/// Waits until a task needs its caller or has ended, and prints it in the same detail as `sent`.
pub async fn finish(home: &Home, sent: &str, lang: Lang) -> anyhow::Result<ExitCode> {
    let sent: Task = serde_json::from_str(sent)?;
    let left = lang.hub_run_left(&sent.task_id);
    let (text, task) = tokio::select! {
        settled = settled(home, &sent, lang) => settled.context(left)?,
        _ = tokio::signal::ctrl_c() => bail!(left),
    };
    print(&text)?;
    let has_passed = task.checks.iter().all(|check| check.outcome == CheckOutcome::Passed);
    Ok(if task.status == TaskState::NeedsReview && has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

async fn settled(home: &Home, sent: &Task, lang: Lang) -> anyhow::Result<(String, Task)> {
    let detail = if sent.events.is_some() { Detail::Full } else { Detail::Brief };
    let arguments = json!({"taskId": sent.task_id, "waitSeconds": WAIT_SECS, "detail": detail});
    let (mut heard_at, mut told) = (Instant::now(), None);
    let mut queue_notice_at = Some(heard_at + QUIET_WAIT);
    loop {
        let text = match hub::exchange(home, "wait", arguments.clone(), lang).await {
            Ok(response) => bridge::text(response)?,
            Err(error) if heard_at.elapsed() > PATIENCE => return Err(error),
            Err(_) => {
                sleep(RETRY).await;
                continue;
            }
        };
        heard_at = Instant::now();
        let task: Task = serde_json::from_str(&text)?;
        let blocker = |kind| task.blockers.iter().find(|blocker| blocker.kind == kind).map(|it| it.text.clone());
        if !task.status.is_active() || blocker(BlockerKind::Question).is_some() {
            return Ok((text, task));
        }
        let approval = blocker(BlockerKind::Approval);
        if let Some(what) = approval.as_ref().filter(|_| approval != told) {
            eprintln!("{}", lang.hub_run_awaits_approval(what));
        }
        told = approval;
        if task.status == TaskState::Queued && queue_notice_at.take_if(|due| *due <= heard_at).is_some() {
            eprintln!("{}", lang.hub_run_is_queued(&task.session));
        }
    }
}
