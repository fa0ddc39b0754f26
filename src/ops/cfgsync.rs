//! `/cfgsync` copies a project's instructions and MCP servers between the agents' files.

use std::sync::Arc;

use super::{
    Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, blocking, later, refuse,
};
use crate::agent::cfgsync::{Origin, Step, SyncPlan, Variable};
use crate::base::model::{Caller, fold};
use crate::base::text::{Lang, Words};
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["cfgsync"],
    topic: Topic::Agents,
    help: Words {
        zh: "/cfgsync [apply] 在各 agent 之间同步项目说明和 MCP 配置",
        en: "/cfgsync [apply] share this project's instructions and MCP servers among agents",
    },
    forms: "`/cfgsync [apply]`",
    manual: "Previews, or copies, the project's [instructions and MCP \
             servers](../guides/agents.md#share-a-projects-set-up) between agents. Owner only.",
    parse: Parser::Args(|rest| match fold(rest).as_str() {
        "" => Some(CfgSync::Preview.into()),
        "apply" => Some(CfgSync::Apply.into()),
        _ => None,
    }),
});

#[derive(Debug)]
pub enum CfgSync {
    Preview,
    Apply,
}

impl Operation for CfgSync {
    type Uses = (Arc<Sessions>, Lang);

    fn access(&self) -> Access {
        match self {
            CfgSync::Preview => Access { right: Right::Owner, privacy: Privacy::CrewOfSession, repeat: Repeat::Again },
            CfgSync::Apply => Access { right: Right::Owner, privacy: Privacy::CrewOfSession, repeat: Repeat::Once },
        }
    }

    fn run(self, caller: &Caller, (sessions, lang): Self::Uses) -> OpResult {
        let apply = matches!(self, CfgSync::Apply);
        let project = sessions.conversation(caller.session)?.workspace;
        later(async move {
            let work = move || {
                SyncPlan::of(&project)
                    .and_then(|plan| if apply { plan.apply(&project).map(|()| plan) } else { Ok(plan) })
            };
            let plan =
                blocking(lang, work).await?.or_else(|error| refuse(lang.cfgsync_failed(&format!("{error:#}"))))?;
            let line = |step: &Step| match step {
                Step::Instructions { from, to } => lang.cfgsync_instructions(from, to),
                Step::Server { name, from, to, variables } => {
                    variables.iter().fold(lang.cfgsync_server(name, from, to), |all, it| all + "\n" + &to_set(it, lang))
                }
                Step::KeyInTheWay { name, to } => lang.cfgsync_key_in_the_way(name, to),
                Step::Differs { name, files: [one, other] } => lang.cfgsync_differs(name, one, other),
                Step::Untranslatable { name, to } => lang.cfgsync_untranslatable(name, to),
            };
            let mut lines: Vec<_> = plan.steps.iter().map(line).collect();
            let needs_variables = |step: &Step| matches!(step, Step::Server { variables, .. } if !variables.is_empty());
            lines.extend(plan.steps.iter().any(needs_variables).then(|| lang.cfgsync_set_variables()));
            lines.push(match (plan.is_empty(), apply) {
                (true, _) => lang.cfgsync_nothing(),
                (false, false) => lang.cfgsync_preview(),
                (false, true) => {
                    sessions.release_all();
                    lang.cfgsync_done()
                }
            });
            Ok(lines.join("\n").into())
        })
    }
}

fn to_set(Variable { name, origin }: &Variable, lang: Lang) -> String {
    let origin = match origin {
        Origin::Env(name) => format!("env {name}"),
        Origin::Header(name) => lang.cfgsync_in_header(name),
        Origin::Argument(number) => lang.cfgsync_in_argument(*number),
        Origin::Command => "command".to_owned(),
        Origin::Url => "url".to_owned(),
    };
    lang.cfgsync_variable(name, &origin)
}
