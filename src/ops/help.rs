//! `/help`, made from the table of commands.

use crate::model::fold;
use crate::router::commands::{self, COMMANDS, Topic};
use crate::text::Lang;

const TOPICS: [Topic; 4] = [Topic::Work, Topic::Sessions, Topic::Files, Topic::Other];

pub fn text(topic: Option<&str>, lang: Lang) -> String {
    let wanted = fold(topic.unwrap_or_default());
    if let Some(command) = commands::named(wanted.trim_start_matches('/')) {
        return (command.help)(lang);
    }
    let section = |topic| {
        let lines = COMMANDS.iter().filter(|command| command.topic == topic).map(|command| (command.help)(lang));
        [format!("【{}】", title(topic, lang))].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
    };
    match TOPICS.into_iter().find(|topic| [Lang::Zh, Lang::En].iter().any(|lang| fold(&title(*topic, *lang)) == wanted))
    {
        Some(topic) => section(topic),
        None => [lang.help_opening()].into_iter().chain(TOPICS.map(section)).collect::<Vec<_>>().join("\n\n"),
    }
}

fn title(topic: Topic, lang: Lang) -> String {
    match topic {
        Topic::Work => lang.topic_work(),
        Topic::Sessions => lang.topic_sessions(),
        Topic::Files => lang.topic_files(),
        Topic::Other => lang.topic_other(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_names_every_command_and_fits_one_message() {
        for lang in [Lang::Zh, Lang::En] {
            let help = text(None, lang);
            assert!(help.chars().count() < 1750, "{}", help.chars().count());
            for command in COMMANDS {
                assert!(help.contains(&format!("/{}", command.names[0])), "{command:?}");
            }
        }
    }
}
