//! Slash commands: how an operation declares its command, and how a message is parsed into one.

use super::own_command::OwnCommand;
use super::run_skill::RunSkill;
use super::{AnyOperation, ENTRIES};
use crate::base::model::Action;
use crate::base::text::Words;
use crate::language::own_command::OwnCommandLine;
use crate::language::slash::{Fit, SlashLine, first_word, keyword};

/// The limit on the length of arguments. They are parsed on the daemon's one thread, where a megabyte of them would
/// hold up every chat.
pub const MOST_ARGUMENT_CHARS: usize = 4000;

/// An operation's slash command.
#[derive(Debug)]
pub struct Command {
    /// Its names, without the slash. The first is the main one, and the rest are aliases.
    pub names: &'static [&'static str],
    pub(super) topic: Topic,
    /// What `/help` says: its arguments and what it does, with a line for each form.
    pub help: Words,
    /// The first cell of its row in `docs/reference/commands.md`. A test runs every form in it through the parser.
    #[cfg_attr(not(test), expect(dead_code, reason = "a test writes the manual"))]
    pub(super) forms: &'static str,
    /// The second cell of that row.
    #[cfg_attr(not(test), expect(dead_code, reason = "a test writes the manual"))]
    pub(super) manual: &'static str,
    pub(super) parse: Parser,
}

/// Reads what follows a command's name. `None` is for arguments that the command does not take.
#[derive(Debug)]
pub(super) enum Parser {
    /// The command takes no arguments.
    Bare(fn() -> AnyOperation),
    Args(fn(&str) -> Option<AnyOperation>),
    /// The arguments may end in a message for an agent. They can be of any length, so only their first words may be
    /// looked at.
    Text(fn(&str) -> Option<Parsed>),
}

/// A section of `/help`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Topic {
    Work,
    Sessions,
    Team,
    Agents,
    Files,
    Usage,
    Skills,
    Chats,
    Other,
}

/// The result of parsing a message that has the form of a command.
#[derive(Debug)]
pub enum Parsed {
    Run(AnyOperation),
    ForAgent {
        text: String,
        urgent: bool,
    },
    Misused(&'static Command),
    /// Its arguments are longer than [`MOST_ARGUMENT_CHARS`].
    TooLong(&'static Command),
    Unknown {
        typed: String,
        nearest: Option<&'static Command>,
    },
}

pub fn all() -> impl Iterator<Item = &'static Command> {
    ENTRIES.iter().filter_map(|entry| entry.command.as_ref())
}

pub(super) fn named(name: &str) -> Option<&'static Command> {
    all().find(|command| command.names.contains(&name))
}

/// Parses a message as a slash command. Returns `None` if it is not meant as one.
pub fn parse(text: &str) -> Option<Parsed> {
    if let Some(OwnCommandLine { name, arguments: "", is_explicit: true }) = OwnCommandLine::parse(text) {
        return Some(Parsed::Run(OwnCommand { nearest: named(&name).map(|ours| ours.names[0]), name }.into()));
    }
    let SlashLine { name, arguments: rest } = SlashLine::parse(text)?;
    // Parsed literally, these would end the conversation and send the rest to the agent.
    match (name.as_str(), keyword(first_word(rest).0).as_str()) {
        ("clear", "files" | "file" | "文件" | "all" | "全部") => return named("clear_files").map(Parsed::Misused),
        ("new", "session" | "会话") => return named("session").map(Parsed::Misused),
        _ => {}
    }
    if let Some(command) = named(&name) {
        let parsed = match &command.parse {
            Parser::Bare(operation) => rest.is_empty().then(|| Parsed::Run(operation())),
            Parser::Args(_) if rest.chars().nth(MOST_ARGUMENT_CHARS).is_some() => Some(Parsed::TooLong(command)),
            Parser::Args(parse) => parse(rest).map(Parsed::Run),
            Parser::Text(parse) => parse(rest),
        };
        return Some(parsed.unwrap_or(Parsed::Misused(command)));
    }
    // With words after it, only a near miss is a typo; `/login 接口报 500` is about the user's own route.
    let is_slip = |command: &&Command| strsim::damerau_levenshtein(command.names[0], &name) <= 2 && name.len() > 3;
    let nearest = nearest(&name).filter(|command| rest.is_empty() || is_slip(command));
    (rest.is_empty() || nearest.is_some()).then_some(Parsed::Unknown { typed: name, nearest })
}

/// Returns the command that a name is a slip of the finger for, or the beginning of.
fn nearest(name: &str) -> Option<&'static Command> {
    let slips = |known: &&str| {
        let (slips, shorter) = (strsim::damerau_levenshtein(known, name), known.len().min(name.len()));
        // Among short words, one other letter makes another word: `/plan`, `/test`, `/fix`.
        let is_other_letter = known.len() == name.len() && strsim::hamming(known, name) == Ok(1);
        let allowed = match shorter {
            ..=2 => 0,
            // People do not miss the first letter: `/review` is no slip for `/preview`.
            _ if known.get(..1) != name.get(..1) => 0,
            3..=4 => usize::from(!is_other_letter),
            5..=7 => 1,
            _ => 2,
        };
        (slips <= allowed || (name.len() >= 3 && known.starts_with(name))).then_some(slips)
    };
    let near = all().filter_map(|command| Some((command.names.iter().filter_map(slips).min()?, command)));
    near.min_by_key(|(slips, _)| *slips).map(|(_, command)| command)
}

/// Says whether a text is a command, a misused one or neither.
pub fn fit(text: &str) -> Fit {
    match parse(text) {
        None => Fit::NoCommand,
        Some(Parsed::Misused(_)) => Fit::Misused,
        Some(_) => Fit::Command,
    }
}

/// Converts a local skill's action into a parsed command.
pub fn of_action(action: &Action) -> Option<Parsed> {
    match action {
        Action::Command(line) => parse(line),
        Action::Run(command) => Some(Parsed::Run(RunSkill(command.clone()).into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> String {
        match parse(text).unwrap() {
            Parsed::Run(operation) => format!("{operation:?}"),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn width_case_and_spacing_make_no_difference() {
        for text in ["/ping", "／ping", "/PING", "／ＰＩＮＧ", "/Ping。"] {
            assert_eq!(parsed(text), "AnyOperation(Ping)", "{text}");
        }
        assert_eq!(
            parsed("／Session　NEW　周报　每周 汇总"),
            r#"AnyOperation(New { name: "周报", description: "每周 汇总" })"#
        );
        assert_eq!(parsed("/now改成蓝色"), r#"ForAgent { text: "改成蓝色", urgent: true }"#);
        assert_eq!(parsed("/cd ."), r#"AnyOperation(Cd { target: "." })"#);
    }

    #[test]
    fn no_two_commands_share_a_name() {
        for name in all().flat_map(|command| command.names) {
            assert_eq!(all().filter(|command| command.names.contains(name)).count(), 1, "/{name}");
        }
    }

    #[test]
    fn paths_and_routes_go_to_the_agent() {
        for text in [
            "/etc/hosts 里有什么",
            "/tmp",
            "/tmp 满了",
            "/status/health 报错",
            "/new.txt",
            "/login 接口报 500",
            "/api 呢",
            "/",
            "/项目",
            "// 注释",
        ] {
            assert!(parse(text).is_none(), "{text}");
        }
    }

    #[test]
    fn a_typo_is_met_with_the_nearest_command() {
        for (text, meant) in
            [("/hepl", "help"), ("/statu", "status"), ("/sesion new x", "session"), ("/modle gpt", "model")]
        {
            assert!(
                matches!(parse(text), Some(Parsed::Unknown { nearest: Some(nearest), .. }) if nearest.names[0] == meant),
                "{text}"
            );
        }
    }

    #[test]
    fn a_word_of_its_own_is_met_with_no_suggestion() {
        for text in ["/plan", "/deploy", "/test", "/fix", "/commit", "/review", "/docs", "/pr", "/lint", "/build", "/x"]
        {
            assert!(matches!(parse(text), Some(Parsed::Unknown { nearest: None, .. })), "{text}");
        }
    }

    #[test]
    fn a_huge_argument_is_refused_unread_unless_it_is_for_an_agent() {
        let huge = "看看，".repeat(100_000);
        for command in all() {
            match (command.names[0], parse(&format!("/{} {huge}", command.names[0])).unwrap()) {
                ("now" | "agent", Parsed::ForAgent { text, .. }) => assert!(text == huge),
                ("new", Parsed::Run(operation)) => assert!(format!("{operation:?}").contains(&huge)),
                (name, route) => assert!(matches!(route, Parsed::TooLong(_) | Parsed::Misused(_)), "{name}"),
            }
        }
        assert!(parsed(&format!("/todo redo 3 {huge}")).starts_with("AnyOperation(Rule("));
        assert!(parse(&format!("/{}", "a".repeat(100_000))).is_none());
    }

    #[test]
    fn wrong_arguments_run_nothing() {
        for text in [
            "/stop the server",
            "/session rm",
            "/session rm a b",
            "/cd",
            "/pending all",
            "/clear files",
            "/new session a",
        ] {
            assert!(matches!(parse(text), Some(Parsed::Misused(_))), "{text}");
        }
    }
}
