//! `/effort` sets how hard the session's model thinks.

use std::sync::Arc;

use super::common::AgentSetup;
use super::{
    Access, Command, Entry, OpResult, Operation, Outcome, Parser, Privacy, Repeat, Reply, Right, Topic, agent_error,
    later,
};
use crate::base::model::{Caller, Effort, fold};
use crate::base::text::{Lang, Words};
use crate::work::session::{Sessions, Timing};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["effort"],
    topic: Topic::Agents,
    help: Words {
        zh: "/effort low|medium|high|max 思考强度", en: "/effort low|medium|high|max how hard it thinks"
    },
    forms: "`/effort [low|medium|high|max]`",
    manual: "Sets how hard this session's model thinks, or lists the levels",
    parse: Parser::Args(|rest| {
        let named = Effort::ALL.into_iter().find(|it| it.name() == fold(rest));
        (rest.is_empty() || named.is_some()).then(|| SetEffort(named).into())
    }),
});

#[derive(Debug)]
pub struct SetEffort(Option<Effort>);

impl Operation for SetEffort {
    type Uses = (Arc<Sessions>, AgentSetup, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (sessions, agent_setup, lang): Self::Uses) -> OpResult {
        let SetEffort(Some(effort)) = self else {
            let items = Effort::ALL.map(|it| (it.name().to_owned(), format!("/effort {}", it.name())));
            return Ok(Outcome::Now(Reply::list(lang.which_effort(), caller.session, items)));
        };
        let (conversation, session) = (sessions.conversation(caller.session)?, caller.session);
        let set = sessions
            .with_agent(&conversation, Timing::AtOnce, move |agent| async move { agent.set_effort(effort).await });
        later(async move {
            set.await.map_err(|error| agent_error(lang, error))?;
            agent_setup.change_model_choice(session, |model_choice| model_choice.effort = Some(effort))?;
            Ok(lang.effort_line(effort.name()).into())
        })
    }
}
