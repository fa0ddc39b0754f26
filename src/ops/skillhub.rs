//! `/skillhub` asks the agent how to install a skill.

use std::sync::Arc;

use super::{Access, Command, Entry, OpResult, Operation, Outcome, Parser, Privacy, Repeat, Reply, Right, Topic};
use crate::base::model::{Caller, Request};
use crate::base::text::{Lang, Words, excerpt};
use crate::language::slash::non_empty;
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["skillhub"],
    topic: Topic::Skills,
    help: Words {
        zh: "/skillhub 关键词 让 agent 查怎么安装这类技能（消耗 token）",
        en: "/skillhub WORDS have the agent look up such a skill (costs tokens)",
    },
    forms: "`/skillhub WORDS`",
    manual: "Asks the agent how to install such a skill. This costs tokens.",
    parse: Parser::Args(|rest| non_empty(rest).map(|words| SkillHub { words }.into())),
});

#[derive(Debug)]
pub struct SkillHub {
    pub words: String,
}

impl Operation for SkillHub {
    type Uses = (Arc<Sessions>, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (sessions, lang): Self::Uses) -> OpResult {
        let SkillHub { words } = self;
        sessions.submit(caller, &Request::of(lang.prompt_skill_hub(&words)), false)?;
        Ok(Outcome::Now(Reply::costing_tokens(lang.asking_agent_for_skill(&excerpt(&words)))))
    }
}
