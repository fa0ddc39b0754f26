//! `/skills` lists the agent's skills and the local ones.

use std::sync::Arc;

use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, later};
use crate::base::model::{Caller, OWNER_CREW};
use crate::base::text::{Lang, Words, excerpt};
use crate::work::recogniser::Recogniser;
use crate::work::session::{Sessions, Timing, explain};

const MOST_LISTED: usize = 40;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["skills"],
    topic: Topic::Skills,
    help: Words { zh: "/skills agent 的技能和本地技能", en: "/skills the agent's skills and the local ones" },
    forms: "`/skills`",
    manual: "The agent's skills and the [local ones](skills.md)",
    parse: Parser::Bare(|| Skills.into()),
});

#[derive(Debug)]
pub struct Skills;

impl Operation for Skills {
    type Uses = (Arc<Sessions>, Arc<Recogniser>, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (sessions, recogniser, lang): Self::Uses) -> OpResult {
        let conversation = sessions.conversation(caller.session)?;
        let theirs = sessions.with_agent(&conversation, Timing::AtOnce, |agent| async move { agent.skills().await });
        let ours = local_skill_lines(&recogniser, caller, lang);
        later(async move {
            let mut lines = match theirs.await {
                Ok(skills) if skills.is_empty() => vec![lang.agent_has_no_skills()],
                Ok(skills) => {
                    let listed = skills
                        .iter()
                        .take(MOST_LISTED)
                        .map(|skill| format!("· {} {}", skill.name, excerpt(&skill.description)));
                    let unlisted = (skills.len() > MOST_LISTED).then(|| lang.and_more(skills.len() - MOST_LISTED));
                    [lang.agent_skills(skills.len())].into_iter().chain(listed).chain(unlisted).collect()
                }
                Err(error) => vec![explain(&error, None, lang)],
            };
            lines.push(String::new());
            lines.extend(ours);
            Ok(lines.join("\n").into())
        })
    }
}

pub(super) fn local_skill_lines(recogniser: &Recogniser, caller: &Caller, lang: Lang) -> Vec<String> {
    let skills = recogniser.skills();
    let listed = skills.list(lang).into_iter().filter(|skill| !skill.is_users || caller.sees(OWNER_CREW));
    let lines = listed.map(|skill| lang.local_skill_line(skill.name, skill.description, skill.example));
    [lang.local_skills()].into_iter().chain(lines).collect()
}
