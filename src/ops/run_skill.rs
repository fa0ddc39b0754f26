//! Runs the fixed command line of one of the user's own skills.

use std::sync::Arc;
use std::time::Duration;

use super::{Access, OpResult, Operation, Privacy, Repeat, Right, later, refuse};
use crate::base::model::Caller;
use crate::base::paths::expand_tilde;
use crate::base::process::{Spec, Supervisor};
use crate::base::redact::redact_known;
use crate::base::text::{Lang, file_size};
use crate::work::session::Sessions;

const PATIENCE: Duration = Duration::from_secs(60);
const MOST_OUTPUT: u64 = 64 << 10;

/// A program and its arguments, to be run in the session's workspace.
#[derive(Debug)]
pub struct RunSkill(pub Vec<String>);

impl Operation for RunSkill {
    type Uses = (Arc<Sessions>, Arc<Supervisor>, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::CrewOfSession, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (sessions, supervisor, lang): Self::Uses) -> OpResult {
        let RunSkill(command) = self;
        let Some((program, args)) = command.split_first() else { return refuse(lang.internal_error()) };
        let workspace = sessions.conversation(caller.session)?.workspace;
        let expand = |word: &String| if word.starts_with("~/") { expand_tilde(word.as_ref()) } else { word.into() };
        let spec = Spec {
            args: args.iter().map(|word| expand(word).into()).collect(),
            cwd: Some(if workspace.is_dir() { workspace } else { crate::base::paths::user_home() }),
            ..Spec::new(expand(program))
        };
        later(async move {
            let ran = supervisor.capture(spec, PATIENCE, MOST_OUTPUT).await;
            let ran = ran.or_else(|error| refuse(lang.skill_did_not_start(&error.to_string())))?;
            let ending = match ran.status {
                None => lang.skill_timed_out(&lang.span(PATIENCE)),
                Some(status) if !status.success() => lang.skill_failed(&status.to_string()),
                Some(_) if ran.cut => lang.output_cut(&file_size(MOST_OUTPUT)),
                Some(_) => String::new(),
            };
            let parts = [ran.stdout.trim_end(), ran.stderr.trim_end(), &ending];
            let text = redact_known(&parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"));
            Ok(if text.is_empty() { lang.no_output() } else { text }.into())
        })
    }
}
