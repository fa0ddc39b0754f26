//! Gives the command line's help, and its errors for wrong usage, in the configured language. clap's own are English.

use std::error::Error as _;
use std::num::ParseIntError;

use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, Command, CommandFactory, Parser};

use super::Arguments;
use crate::base::config::{self, Home};
use crate::base::text::Lang;

/// Parses the command line, or prints help or an error and exits. The settings are read only in that case, since every
/// hook of every agent comes through here.
pub fn parse_arguments() -> Arguments {
    Arguments::try_parse().unwrap_or_else(|english| {
        let lang = Home::from_env().map_or(Lang::default(), |home| config::language_asked_for(&home));
        if lang == Lang::En {
            english.exit()
        }
        let error = in_language(Arguments::command(), lang).try_get_matches().err().unwrap_or(english);
        let Some(text) = explain(&error, lang) else { error.exit() };
        eprintln!("wecrew: {text}");
        std::process::exit(error.exit_code())
    })
}

/// Returns the program's command with all its help in that language.
pub fn in_language(mut program: Command, lang: Lang) -> Command {
    if lang == Lang::En {
        return program;
    }
    // This adds clap's own flags, and the arguments that are deferred.
    program.build();
    translate(program, &[], lang)
}

fn translate(mut command: Command, path: &[&str], lang: Lang) -> Command {
    let about = match path {
        [.., "help"] => Some(lang.help_subcommand()),
        // `help` has a copy of the subcommands beside it.
        _ => lang
            .usage_of(&path.iter().copied().filter(|it| *it != "help").collect::<Vec<_>>().join(" "))
            .map(Into::into),
    };
    if let Some(about) = about {
        command = command.about(about).long_about(None);
    }
    command
        .help_template(format!("{{about-with-newline}}\n{}{{usage}}\n\n{{all-args}}", lang.usage_heading()))
        .subcommand_help_heading(kept(lang.commands_heading()))
        .mut_args(|argument| translate_argument(argument, path, lang))
        .mut_subcommands(|child| {
            let name = child.get_name().to_owned();
            translate(child, &[path, &[name.as_str()]].concat(), lang)
        })
}

fn translate_argument(argument: Arg, path: &[&str], lang: Lang) -> Arg {
    let id = argument.get_id().as_str();
    let of_group = || lang.usage_of(&format!("{} * {id}", path.first()?));
    let mut help = Vec::from_iter(match argument.get_action() {
        ArgAction::Help => Some(lang.help_flag()),
        ArgAction::Version => Some(lang.version_flag()),
        _ => lang.usage_of(&format!("{} {id}", path.join(" "))).or_else(of_group).map(Into::into),
    });
    if help.is_empty() {
        help.extend(argument.get_help().map(ToString::to_string));
    }
    let takes_values = argument.get_action().takes_values();
    if takes_values {
        let values: Vec<_> = argument.get_possible_values().iter().map(|it| it.get_name().to_owned()).collect();
        help.extend(argument.get_default_values().first().map(|value| lang.default_value(&value.to_string_lossy())));
        help.extend((!values.is_empty()).then(|| lang.possible_values(&values.join(", "))));
    }
    let heading = if argument.is_positional() { lang.arguments_heading() } else { lang.options_heading() };
    let argument = argument.help(help.join(" ")).long_help(None).help_heading(kept(heading));
    argument.hide_default_value(takes_values).hide_possible_values(takes_values)
}

/// Words an error for wrong usage. Returns `None` for help, and for the rare errors that are left to clap.
fn explain(error: &clap::Error, lang: Lang) -> Option<String> {
    let fact = |kind| error.get(kind).map(ToString::to_string).filter(|fact| !fact.is_empty());
    let (argument, value) = (fact(ContextKind::InvalidArg), fact(ContextKind::InvalidValue));
    let mut lines = vec![match (error.kind(), value) {
        (ErrorKind::InvalidSubcommand, _) => lang.unknown_subcommand(&fact(ContextKind::InvalidSubcommand)?),
        (ErrorKind::UnknownArgument, _) => lang.unknown_argument(&argument?),
        (ErrorKind::MissingRequiredArgument, _) => lang.arguments_missing(&argument?),
        (ErrorKind::InvalidValue, None) => lang.value_missing(&argument?),
        (ErrorKind::InvalidValue | ErrorKind::ValueValidation | ErrorKind::TooManyValues, value) => {
            lang.value_invalid(&argument?, &value.unwrap_or_default())
        }
        (ErrorKind::ArgumentConflict, _) => match (argument?, fact(ContextKind::PriorArg)?) {
            (argument, prior) if argument == prior => lang.argument_repeated(&argument),
            (argument, prior) => lang.arguments_conflict(&argument, &prior),
        },
        _ => return None,
    }];
    lines.extend(error.source().map(|cause| match cause.is::<ParseIntError>() {
        true => lang.give_a_whole_number(),
        false => lang.value_hint(&cause.to_string()),
    }));
    lines.extend(fact(ContextKind::ValidValue).map(|values| lang.possible_values(&values)));
    let similar = [ContextKind::SuggestedSubcommand, ContextKind::SuggestedArg, ContextKind::SuggestedValue];
    lines.extend(similar.into_iter().filter_map(fact).map(|names| lang.similar_argument(&names)));
    lines.extend(fact(ContextKind::Usage).map(|usage| usage.replacen("Usage: ", &lang.usage_heading(), 1)));
    lines.push(lang.see_help());
    Some(lines.join("\n"))
}

/// Leaks a heading, as clap wants it `'static`. That is harmless, since the process ends once it has printed help.
fn kept(heading: String) -> &'static str {
    heading.leak()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn untranslated(command: &Command, found: &mut Vec<String>) {
        let is_chinese = |text: Option<&clap::builder::StyledStr>| {
            text.is_some_and(|text| text.to_string().split('[').next().is_some_and(|help| help.contains(|c| c >= '一')))
        };
        let name = command.get_bin_name().unwrap_or_default();
        found.extend((!is_chinese(command.get_about())).then(|| name.to_owned()));
        let arguments = command.get_arguments().filter(|argument| !is_chinese(argument.get_help()));
        found.extend(arguments.map(|argument| format!("{name} {}", argument.get_id())));
        let page = command.clone().render_long_help().to_string();
        let headings = ["Usage", "Commands:", "Options:", "Arguments:", "[default", "[possible"];
        found.extend(headings.iter().filter(|words| page.contains(**words)).map(|words| format!("{name}: {words}")));
        command.get_subcommands().filter(|child| !child.is_hide_set()).for_each(|child| untranslated(child, found));
    }

    #[test]
    fn every_subcommand_and_argument_has_chinese_help() {
        let mut found = Vec::new();
        untranslated(&in_language(Arguments::command(), Lang::Zh), &mut found);
        assert!(found.is_empty(), "base/text/cli/usage.rs lacks {found:#?}");
    }

    #[test]
    fn wrong_usage_is_explained_in_chinese() {
        for (line, words) in [
            ("stauts", "没有“stauts”这个命令。\n是不是想输入 status"),
            ("status --jsno", "不认识参数“--jsno”。\n是不是想输入 --json"),
            ("send wechat", "还缺少 <TEXT>。\n用法：wecrew send <CHAT> <TEXT>"),
            ("logs -n", "需要一个值"),
            ("logs -n many", "不能是“many”。\n请给一个"),
            ("logs -f -f", "只能给一次"),
            ("install orc", "[可选：semantic"),
            ("wx bind a --own", "一起用"),
            ("schedule parse --now noon 9点", "请写成 2027-"),
            ("mcp --prefix 中", "请用 1 到 24 个"),
            ("init --url x", "要以 ws://"),
            ("hub send --dry-run", "没有这个选项"),
        ] {
            let arguments = ["wecrew"].into_iter().chain(line.split(' '));
            let error = in_language(Arguments::command(), Lang::Zh).try_get_matches_from(arguments).unwrap_err();
            let text = explain(&error, Lang::Zh).unwrap();
            assert!(text.contains(words), "{line}: {text}");
        }
    }
}
