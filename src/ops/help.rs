//! `/help` lists and explains the commands. Its text is made from the table of operations and from the skills.

use std::sync::Arc;

use super::skills::local_skill_lines;
use super::{Access, Command, Entry, OpResult, Operation, Parsed, Parser, Privacy, Repeat, Right, Topic, command, say};
use crate::base::model::{Caller, OWNER_CREW, Role, fold};
use crate::base::text::{Lang, Words};
use crate::language::slash::non_empty;
use crate::work::recogniser::Recogniser;

const TOPICS: [Topic; 9] = [
    Topic::Work,
    Topic::Sessions,
    Topic::Team,
    Topic::Agents,
    Topic::Files,
    Topic::Usage,
    Topic::Skills,
    Topic::Chats,
    Topic::Other,
];
/// The commands that people use daily, which the overview explains first. It only names the others, so that it fits one
/// message.
const DAILY: [&str; 11] = ["status", "stop", "now", "diff", "undo", "new", "sessions", "cd", "model", "sh", "usage"];
const SHOWCASE: [&str; 3] = ["usage", "status", "sessions"];

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["help", "h", "?"],
    topic: Topic::Other,
    help: Words { zh: "/help [主题或命令] 帮助（同 /h）", en: "/help [TOPIC] this help (also /h)" },
    forms: "`/help [TOPIC|COMMAND]`, `/h`, `/?`",
    manual: "Lists the commands, or explains a topic or one command",
    parse: Parser::Args(|rest| Some(Help { topic: non_empty(rest) }.into())),
});

#[derive(Debug)]
pub struct Help {
    topic: Option<String>,
}

impl Operation for Help {
    type Uses = (Arc<Recogniser>, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (recogniser, lang): Self::Uses) -> OpResult {
        let Help { topic: wanted } = self;
        let wanted = fold(&wanted.unwrap_or_default());
        let is_wanted = |topic: &Topic| [Lang::Zh, Lang::En].iter().any(|lang| fold(&title(*topic, *lang)) == wanted);
        let skills = recogniser.skills();
        say(match (TOPICS.into_iter().find(is_wanted), command::named(wanted.trim_start_matches('/'))) {
            (Some(Topic::Skills), _) => {
                format!(
                    "{}\n\n{}",
                    section(Topic::Skills, lang),
                    local_skill_lines(&recogniser, caller, lang).join("\n")
                )
            }
            (Some(topic), _) => section(topic, lang),
            (None, Some(command)) => command.help.say(lang),
            (None, None) => {
                let shown = skills.list(lang).into_iter().filter(|skill| SHOWCASE.contains(&skill.name));
                let shown = shown.filter(|skill| !skill.is_users || caller.sees(OWNER_CREW));
                overview(
                    &shown.map(|skill| format!("“{}”", skill.example)).collect::<Vec<_>>().join(" "),
                    caller.person.role,
                    lang,
                )
            }
        })
    }
}

/// Whether a person of that role can use the command in any form, going by it alone and with one argument.
fn is_of_use(command: &Command, role: Role) -> bool {
    let forms = ["", " x"].into_iter().filter_map(|arguments| {
        match command::parse(&format!("/{}{arguments}", command.names[0])) {
            Some(Parsed::Run(operation)) => Some(operation.is_open_to(role)),
            _ => None,
        }
    });
    forms.max().unwrap_or(true)
}

fn overview(examples: &str, role: Role, lang: Lang) -> String {
    let daily = DAILY
        .into_iter()
        .filter_map(command::named)
        .filter(|command| is_of_use(command, role))
        .map(|command| command.help.say(lang));
    let daily: Vec<_> = daily.filter_map(|help| help.lines().next().map(str::to_owned)).collect();
    let others = |topic| {
        let names = commands_of(topic)
            .filter(|command| is_of_use(command, role))
            .map(|command| command.names[0])
            .filter(|name| !DAILY.contains(name));
        format!("【{}】{}", title(topic, lang), names.map(|name| format!("/{name}")).collect::<Vec<_>>().join(" "))
    };
    let parts = [
        format!("{}\n{}", lang.help_opening(), lang.help_plain_words(examples)),
        format!("【{}】\n{}", lang.topic_daily(), daily.join("\n")),
        TOPICS.map(others).join("\n"),
        lang.help_closing(&TOPICS.map(|topic| title(topic, lang)).join(" / ")),
    ];
    parts.join("\n\n")
}

fn section(topic: Topic, lang: Lang) -> String {
    let lines = commands_of(topic).map(|command| command.help.say(lang));
    [format!("【{}】", title(topic, lang))].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
}

fn commands_of(topic: Topic) -> impl Iterator<Item = &'static Command> {
    command::all().filter(move |command| command.topic == topic)
}

fn title(topic: Topic, lang: Lang) -> String {
    match topic {
        Topic::Work => lang.topic_work(),
        Topic::Sessions => lang.topic_sessions(),
        Topic::Team => lang.topic_team(),
        Topic::Agents => lang.topic_agents(),
        Topic::Files => lang.topic_files(),
        Topic::Usage => lang.topic_usage(),
        Topic::Skills => lang.topic_skills(),
        Topic::Chats => lang.topic_chats(),
        Topic::Other => lang.topic_other(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_help_says() {
        for lang in [Lang::Zh, Lang::En] {
            let pages = [overview("…", Role::Owner, lang)].into_iter().chain(TOPICS.map(|topic| section(topic, lang)));
            insta::assert_snapshot!(format!("help_{lang:?}"), pages.collect::<Vec<_>>().join("\n\n"));
        }
    }

    #[test]
    fn a_guest_is_not_shown_the_owners_commands() {
        let help = overview("", Role::Guest, Lang::En);
        assert!(help.contains("/status") && !help.contains("/cd") && !help.contains("/config"), "{help}");
    }

    #[test]
    fn the_overview_names_every_command_and_fits_one_message() {
        for lang in [Lang::Zh, Lang::En] {
            let help = overview(&"x".repeat(100), Role::Owner, lang);
            assert!(help.chars().count() < 1650, "{}", help.chars().count());
            for command in command::all() {
                assert!(help.contains(&format!("/{}", command.names[0])), "{:?}", command.names);
            }
        }
    }
}
