//! `/cfgsync`.

use super::{OpResult, Ops, blocking, refuse};
use crate::cfgsync::{Plan, Step};
use crate::model::Caller;

impl Ops {
    pub(super) fn cfgsync(&self, caller: &Caller, apply: bool) -> OpResult {
        let (project, lang) = (self.sessions.conversation(caller.session)?.workspace, self.lang);
        self.later(|ops| async move {
            let work = move || {
                Plan::of(&project).and_then(|plan| if apply { plan.apply(&project).map(|()| plan) } else { Ok(plan) })
            };
            let plan =
                blocking(lang, work).await?.or_else(|error| refuse(lang.cfgsync_failed(&format!("{error:#}"))))?;
            let line = |step: &Step| match step {
                Step::Instructions { from, to } => lang.cfgsync_instructions(from, to),
                Step::Server { name, from, to, has_secrets: false } => lang.cfgsync_server(name, from, to),
                Step::Server { name, from, to, has_secrets: true } => {
                    lang.cfgsync_server(name, from, to) + &lang.cfgsync_secrets()
                }
                Step::Differs { name, files: [one, other] } => lang.cfgsync_differs(name, one, other),
                Step::Untranslatable { name, to } => lang.cfgsync_untranslatable(name, to),
            };
            let mut lines: Vec<_> = plan.steps.iter().map(line).collect();
            lines.push(match (plan.is_empty(), apply) {
                (true, _) => lang.cfgsync_nothing(),
                (false, false) => lang.cfgsync_preview(),
                (false, true) => {
                    ops.sessions.release_all();
                    lang.cfgsync_done()
                }
            });
            Ok(lines.join("\n").into())
        })
    }
}
