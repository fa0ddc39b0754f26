//! `/skills` lists the agent's skills and the local ones.

use std::sync::Arc;

use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Reply, Right, Topic, later};
use crate::agent::AgentCommand;
use crate::base::model::{Caller, OWNER_CREW, Role};
use crate::base::text::{Lang, Words, excerpt};
use crate::work::recogniser::Recogniser;
use crate::work::session::{Sessions, Timing, explain, own_commands};

const MOST_LISTED: usize = 40;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["skills"],
    topic: Topic::Skills,
    help: Words {
        zh: "/skills agent 的技能和本地技能\n//名字 [参数] 运行 agent 自己的命令或技能，如 //review",
        en: "/skills the agent's skills and the local ones\n//NAME [ARGUMENTS] run the agent's own command or skill, as in //review",
    },
    forms: "`/skills`",
    manual: "The agent's [own commands and skills](../guides/agents.md#run-an-agents-own-commands), which `//NAME` \
             runs, and the [local skills](../guides/plain-words.md)",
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
        let theirs = sessions.with_agent(&conversation, Timing::AtOnce, |agent| async move { agent.commands().await });
        let (ours, session) = (local_skill_lines(&recogniser, caller, lang), caller.session);
        let may_run = caller.person.role == Role::Owner && caller.sees(OWNER_CREW);
        later(async move {
            let mut lines = [ours, vec![String::new()]].concat();
            let (builtin, skills): (Vec<_>, Vec<_>) = match theirs.await {
                Ok(commands) => commands.into_iter().filter(own_commands::may_run).partition(|it| it.is_builtin),
                Err(error) => return Ok([lines, vec![explain(&error, None, lang)]].concat().join("\n").into()),
            };
            if may_run {
                let names: Vec<_> = builtin.iter().map(|command| format!("//{}", command.names[0])).collect();
                lines.extend((!names.is_empty()).then(|| lang.builtin_commands(&names.join(" "))));
                lines.push(lang.how_to_run_own_command());
            }
            lines.push(if skills.is_empty() { lang.agent_has_no_skills() } else { lang.agent_skills(skills.len()) });
            lines.extend((skills.len() > MOST_LISTED).then(|| lang.and_more(skills.len() - MOST_LISTED)));
            let items = skills.iter().take(MOST_LISTED).map(|AgentCommand { names, description, .. }| {
                (format!("{} {}", names[0], excerpt(description)), format!("//{}", names[0]))
            });
            if may_run {
                return Ok(Reply::list(lines.join("\n"), session, items));
            }
            lines.extend(items.map(|(label, _)| format!("· {label}")));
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
