//! `wecrew hub` and `wecrew worker`, whose subcommands are generated from the hub's `VERBS`.

use std::process::ExitCode;

use anyhow::Context;
use clap::builder::PossibleValuesParser;
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, Subcommand, value_parser};
use serde_json::{Map, Value, json};

use super::{bridge, hub_run, print, send};
use crate::base::config::Home;
use crate::base::encoding::decode;
use crate::base::paths::expand_tilde;
use crate::base::text::Lang;
use crate::front::control::{ControlRequest, Response};
use crate::work::hub::{Group, Parameter, VERBS, Verb};

const RUN: &str = "run";
const RUN_SUMMARY: &str =
    "Send a task and wait until it needs you. Exits 0 only at needs_review, with no failed check.";

/// One of the hub's operations, or with `OF_WORKER` one of a pull worker's.
pub struct Call<const OF_WORKER: bool> {
    verb: &'static Verb,
    arguments: Map<String, Value>,
    /// Whether it is `run`, which is `send` with a wait.
    waits: bool,
}

impl<const OF_WORKER: bool> Call<OF_WORKER> {
    /// Runs the operation and prints its result. A worker reads only standard output, so its failures go there too.
    pub async fn run(self, home: &Home, lang: Lang) -> anyhow::Result<ExitCode> {
        if self.waits {
            return hub_run::finish(home, &ask(home, self.verb, self.arguments, lang).await?, lang).await;
        }
        match ask(home, self.verb, self.arguments, lang).await {
            Err(error) if OF_WORKER => {
                print(&json!({"ok": false, "error": format!("{error:#}")}).to_string()).map(|()| ExitCode::FAILURE)
            }
            answer => print(&answer?).map(|()| ExitCode::SUCCESS),
        }
    }

    fn verbs() -> impl Iterator<Item = &'static Verb> {
        VERBS.iter().filter(|verb| (verb.group == Group::Worker) == OF_WORKER)
    }
}

/// Has the daemon run an operation, and returns the result as JSON. A relative `workspace` is taken from this process's
/// folder, which the daemon cannot know.
pub async fn ask(home: &Home, verb: &Verb, mut arguments: Map<String, Value>, lang: Lang) -> anyhow::Result<String> {
    if let Some(Value::String(folder)) = arguments.get_mut("workspace")
        && let Ok(whole) = std::path::absolute(expand_tilde(folder.as_ref()))
    {
        *folder = whole.to_string_lossy().into_owned();
    }
    bridge::text(exchange(home, verb.name, arguments.into(), lang).await?)
}

/// Sends an operation to the daemon. It fails only if no response comes.
pub async fn exchange(home: &Home, verb: &str, arguments: Value, lang: Lang) -> anyhow::Result<Response> {
    let (mut reader, _writer) = send(home, &ControlRequest::Hub { verb: verb.into(), arguments }, lang).await?;
    reader.next().await.ok().flatten().context(lang.daemon_went_away())
}

impl<const OF_WORKER: bool> Subcommand for Call<OF_WORKER> {
    fn augment_subcommands(parent: Command) -> Command {
        // Deferred, since every hook of every agent parses a command line too.
        let command = |verb: &'static Verb| Command::new(word(verb)).about(verb.summary).defer(with_arguments);
        let run = (!OF_WORKER).then(|| Command::new(RUN).about(RUN_SUMMARY).defer(with_arguments));
        parent.subcommands(run.into_iter().chain(Self::verbs().map(command)))
    }

    fn augment_subcommands_for_update(parent: Command) -> Command {
        Self::augment_subcommands(parent)
    }

    fn has_subcommand(name: &str) -> bool {
        Self::verbs().any(|verb| word(verb) == name) || (name == RUN && !OF_WORKER)
    }
}

impl<const OF_WORKER: bool> FromArgMatches for Call<OF_WORKER> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let chosen = matches.subcommand().and_then(|(name, given)| Some((verb_for(name)?, given)));
        let (verb, given) = chosen.ok_or_else(|| clap::Error::new(ErrorKind::MissingSubcommand))?;
        let read = |parameter: Parameter| value(&parameter, given).map(|value| (parameter.name, value));
        let arguments = verb.parameters().into_iter().filter_map(read).collect();
        Ok(Call { verb, arguments, waits: matches.subcommand_name() == Some(RUN) })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|call| *self = call)
    }
}

fn word(verb: &Verb) -> &'static str {
    verb.usage.split(' ').next().unwrap_or_default()
}

fn verb_for(name: &str) -> Option<&'static Verb> {
    VERBS.iter().find(|verb| word(verb) == if name == RUN { "send" } else { name })
}

fn with_arguments(command: Command) -> Command {
    let Some(verb) = verb_for(command.get_name()) else { return command };
    command.args(verb.parameters().iter().map(|parameter| argument(verb, parameter)))
}

fn argument(verb: &Verb, parameter: &Parameter) -> Arg {
    let Parameter { name, is_required, schema } = parameter;
    let dashed = name.chars().flat_map(|c| c.is_uppercase().then_some('-').into_iter().chain(c.to_lowercase()));
    let dashed = kept(&dashed.collect::<String>());
    let argument = Arg::new(kept(name))
        .required(*is_required)
        .value_name(kept(&dashed.to_uppercase().replace('-', "_")))
        .help(schema["description"].as_str().unwrap_or_default().to_owned());
    let argument = match verb.usage.split(' ').skip(1).position(|positional| positional == name) {
        Some(at) => argument.index(at + 1),
        None if name == "taskId" => argument.long("id").alias(dashed),
        None => argument.long(dashed),
    };
    match schema["enum"].as_array() {
        Some(words) => {
            argument.value_parser(PossibleValuesParser::new(words.iter().filter_map(Value::as_str).map(kept)))
        }
        None if parameter.takes("boolean") => argument.action(ArgAction::SetTrue).value_name(None),
        None if is_number(parameter) => argument.value_parser(value_parser!(u64)),
        None if parameter.takes("object") => argument.value_parser(object).value_name("JSON|FILE"),
        None if parameter.takes("array") => argument.action(ArgAction::Append).allow_hyphen_values(true),
        // Prose may well begin with a dash.
        None => argument
            .allow_hyphen_values((*is_required && !name.ends_with("Id")) || name == "evidence")
            .value_parser(prose),
    }
}

/// Accepts free text unless it looks like an option, since a mistyped option must not run as a task.
fn prose(text: &str) -> Result<String, &'static str> {
    let is_option = text.starts_with("--") && !text.contains(char::is_whitespace);
    if is_option { Err("there is no such option; see --help") } else { Ok(text.to_owned()) }
}

/// Reads a JSON object that is given as it is, or as the name of a file.
fn object(given: &str) -> Result<Map<String, Value>, String> {
    let text = match given.trim_start().starts_with(['{', '[']) {
        true => given.into(),
        false => std::fs::read(expand_tilde(given.as_ref()))
            .map(|bytes| decode(&bytes, None).text.into_owned())
            .map_err(|error| format!("it is neither a JSON object nor a file that can be read ({error})"))?,
    };
    let hint = if text.contains(['“', '”', '：', '，']) {
        "; JSON takes only ASCII quotes, colons and commas"
    } else {
        ""
    };
    serde_json::from_str(&text).map_err(|error| format!("{error}{hint}"))
}

/// Returns a parameter's value as JSON, if it was given. A list is given item by item, or as one JSON array.
fn value(parameter: &Parameter, given: &ArgMatches) -> Option<Value> {
    if is_number(parameter) {
        return given.get_one::<u64>(&parameter.name).map(|&number| number.into());
    }
    if parameter.takes("object") {
        return given.get_one(&parameter.name).cloned().map(Value::Object);
    }
    if parameter.takes("boolean") {
        return given.get_flag(&parameter.name).then_some(true.into());
    }
    let mut texts = given.get_many::<String>(&parameter.name)?;
    if !parameter.takes("array") {
        return texts.next().map(|text| text.as_str().into());
    }
    Some(texts.flat_map(|text| serde_json::from_str(text).unwrap_or_else(|_| vec![text.clone()])).collect())
}

fn is_number(parameter: &Parameter) -> bool {
    parameter.takes("integer") && !parameter.takes("string")
}

/// Leaks a string, as clap wants `'static` names. That is harmless, since a process parses one command line.
fn kept(text: &str) -> &'static str {
    text.to_owned().leak()
}
