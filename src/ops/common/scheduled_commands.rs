//! Decides which slash commands a schedule may run, and runs them.

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};

use crate::base::model::{Caller, Role};
use crate::base::text::{Lang, excerpt};
use crate::language::slash::SlashLine;
use crate::ops::command::{self, Parsed};
use crate::ops::{OpError, Operations, Outcome, Reply};
use crate::store;
use crate::work::schedule::{CommandReply, Commands, Task};

/// The commands that may be scheduled with any arguments, as they only report.
const REPORTS: &[&str] = &["usage", "stats", "changes", "diff", "audit", "find", "sessions"];
/// The commands that may be scheduled without arguments. With some, they could change things or start a turn.
const BARE: &[&str] =
    &["status", "todo", "tasks", "cost", "peers", "memory", "files", "outbox", "ping", "new", "compact"];

/// Says whether a schedule's task is a slash command, and if so whether a person with that role may schedule it.
pub fn vet_scheduled(text: &str, role: Role, lang: Lang) -> Task {
    let (line, parsed) = (SlashLine::parse(text), command::parse(text));
    let Some((line, command)) = line.as_ref().and_then(|line| Some((line, command::named(&line.name)?))) else {
        // An agent's own command would reach it as mere text.
        let is_agents = text.strip_prefix("//").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()));
        let is_a_command = is_agents || parsed.is_some() || line.is_some_and(|line| line.arguments.is_empty());
        return if is_a_command { unfit(text, lang) } else { Task::ForAgent };
    };
    let name = command.names[0];
    match parsed {
        _ if !REPORTS.contains(&name) && !BARE.contains(&name) => unfit(text, lang),
        _ if BARE.contains(&name) && !line.arguments.is_empty() => Task::Unfit(lang.command_is_scheduled_bare(name)),
        Some(Parsed::Run(operation)) if operation.is_open_to(role) => Task::Command,
        Some(Parsed::Run(_)) => Task::Unfit(lang.owner_only()),
        _ => Task::Unfit(command.help.say(lang)),
    }
}

fn unfit(text: &str, lang: Lang) -> Task {
    let fit: Vec<_> = REPORTS.iter().chain(BARE).map(|name| format!("/{name}")).collect();
    Task::Unfit(lang.command_cannot_be_scheduled(&excerpt(text), &fit.join(" ")))
}

impl Commands for Operations {
    fn begin(&self, caller: &Caller, line: &str) -> store::Result<BoxFuture<'static, CommandReply>> {
        let reply = match command::parse(line) {
            Some(Parsed::Run(operation)) => match self.run(caller, operation) {
                Ok(Outcome::Later(reply)) => reply,
                Ok(Outcome::Now(reply)) => ready(Ok(reply)).boxed(),
                Err(OpError::Store(error)) => return Err(error),
                Err(refusal) => ready(Err(refusal)).boxed(),
            },
            _ => ready(Ok(Reply::default())).boxed(),
        };
        Ok(reply.map(|reply| unattended(reply.unwrap_or_else(|error| error.to_string().into()))).boxed())
    }
}

/// Lists a reply's options in its text. A menu that nobody asked for would take the next number that is typed.
fn unattended(Reply { text, offer, costs_tokens, .. }: Reply) -> CommandReply {
    let options = offer.into_iter().flat_map(|(_, options)| options);
    CommandReply { text: options.fold(text, |text, option| format!("{text}\n· {option}")), costs_tokens }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vet(text: &str) -> Task {
        vet_scheduled(text, Role::Owner, Lang::En)
    }

    #[test]
    fn only_reports_and_a_fresh_start_are_run_unattended() {
        let bare = REPORTS.iter().chain(BARE).filter(|name| **name != "find").map(|name| format!("/{name}"));
        for line in bare.chain(["／USAGE week", "/find 合同", "/clear"].map(String::from)) {
            assert_eq!(vet(&line), Task::Command, "{line}");
        }
        for line in ["/undo", "/todo rm 1", "/new delete it all", "/cron 每分钟 /ping", "/find", "/usgae", "//review"]
        {
            assert!(matches!(vet(line), Task::Unfit(_)), "{line}");
        }
        for task in ["看看 /usage", "/var/log 满了吗", "/login 接口还报 500 吗", "/tmp"] {
            assert_eq!(vet(task), Task::ForAgent, "{task}");
        }
        assert_eq!(vet_scheduled("/tasks", Role::Guest, Lang::En), Task::Unfit(Lang::En.owner_only()));
    }
}
