//! The `command` tool runs a chat command for the person, so that a wish that no local skill took still comes true.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::common::Delegation;
use super::{
    Access, Entry, OpResult, Operation, Operations, Outcome, Parsed, Privacy, Repeat, Reply, Right, Tool, command,
    later, refuse, say,
};
use crate::base::model::{Caller, Cause, Post, Purpose, Subject};
use crate::base::redact::redact;
use crate::base::text::{Lang, code_block, visible};
use crate::chat::delivery::SendQueue;
use crate::chat::question::{Menu, Questions};
use crate::language::slash::{SlashLine, first_word, keyword};
use crate::store::persist;

/// A command that takes longer, as one that waits for the calling turn to end does, replies to the chat instead.
const PATIENCE: Duration = Duration::from_secs(10);
/// The person must be able to read the whole of a command that they are asked about.
const MOST_CHARS: usize = 500;

/// Commands that only show something, by name or by name and first argument. `name ` is the command with no argument.
#[rustfmt::skip]
const SHOWING: &[&str] = &[
    "status", "usage", "cost", "stats", "sessions", "peers", "pwd", "diff", "changes", "find", "outbox", "skills",
    "memory", "audit", "help", "ping", "id", "projects", "model ", "effort ", "provider ", "todo ", "tasks ", "files ", "cron ",
    "cron list", "install ", "worktree list", "pending ", "rules ",
];
/// Commands that change something, and whose local skills run them without asking.
const UNASKED: &[&str] =
    &["model", "effort", "compact", "session new", "session switch", "cron pause", "cron resume", "video"];
/// Commands that an agent has better ways to do, or that would end the turn that calls them.
const NOT_FOR_AGENTS: &[&str] = &["sh", "stop", "kill", "pair"];

pub(super) const ENTRY: Entry = Entry::tool(Tool::of::<RunCommand>(
    "command",
    "Run one of wecrew's chat commands when the user asks for what it does: usage and cost, sessions, model, provider, \
     undo, cd… /help lists them; /sh and /stop are not for you. Risky ones ask the user first.",
));

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunCommand {
    /// As the user would type it: /usage week.
    pub line: String,
}

impl Operation for RunCommand {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        uses.run(caller, &format!("/{}", self.line.trim().trim_start_matches('/')))
    }
}

uses! {
    pub struct Uses {
        operations: Operations,
        delegation: Delegation,
        questions: Questions,
        send_queue: Arc<SendQueue>,
        lang: Lang,
    }
}

impl Uses {
    fn run(self, caller: &Caller, line: &str) -> OpResult {
        let turn = self.delegation.calling_turn(caller)?;
        if line.chars().count() > MOST_CHARS {
            return refuse(format!("A line has at most {MOST_CHARS} characters."));
        }
        if redact(line) != line {
            return refuse("That line holds a secret, which must not pass through the chat.".into());
        }
        let known = SlashLine::parse(line).and_then(|typed| Some((command::named(&typed.name)?, typed.arguments)));
        let Some((known, arguments)) = known else {
            return refuse("There is no such command. Call this tool with /help for the list.".into());
        };
        let (name, verb) = (known.names[0], keyword(first_word(arguments).0));
        let is_in = |list: &[&str]| list.contains(&name) || list.contains(&format!("{name} {verb}").as_str());
        let operation = match command::parse(line) {
            Some(Parsed::Run(operation)) if !is_in(NOT_FOR_AGENTS) => operation,
            Some(Parsed::Misused(_)) => return refuse(format!("Wrong arguments. Usage:\n{}", known.help.en)),
            _ => return refuse("That command is not for agents. Do it with your own tools, or end your turn.".into()),
        };
        if !operation.is_open_to(caller.person.role) {
            return refuse("Only the owner may run that, and you are working for someone else.".into());
        }
        // In a task or a schedule, no person has just said what they want.
        let is_asked_for = turn.cause == Cause::Message && turn.thread.sender.is_none();
        let runs_unasked = is_in(SHOWING) || (is_in(UNASKED) && is_asked_for);
        if !runs_unasked {
            return self.ask(caller, line);
        }
        let mut reply = match self.operations.run(caller, operation)? {
            Outcome::Now(reply) => return say(for_agent(reply)),
            Outcome::Later(reply) => reply,
        };
        let chat = caller.chat.id;
        later(async move {
            if let Ok(reply) = tokio::time::timeout(PATIENCE, &mut reply).await {
                return Ok(for_agent(reply?).into());
            }
            tokio::spawn(async move {
                let text = reply.await.map_or_else(|error| error.to_string(), |reply| reply.text);
                let post = Some(Post::text(Purpose::Reply, &text)).filter(|_| !text.is_empty());
                persist(|| post.as_ref().map(|post| self.send_queue.post(chat, post)).transpose()).await;
            });
            Ok(String::from("It is under way, and the chat will get its result. End your turn.").into())
        })
    }

    /// Puts the command to the person. It runs with the rights of whoever says yes.
    fn ask(&self, caller: &Caller, line: &str) -> OpResult {
        let (lang, name) = (self.lang, self.questions.store.session(caller.session)?.name);
        let menu = Menu {
            subject: Subject::Proposal { session: caller.session, line: line.to_owned() },
            title: format!("{}\n{}", lang.agent_proposes(&name), code_block(&visible(line))),
            options: vec![lang.yes_do_it(), lang.no_cancel()],
        };
        self.questions.ask(caller.chat.id, menu, None)?;
        say("The user is being asked, and it runs if they agree. It has not run yet: say so, and end your turn.".into())
    }
}

/// Returns a reply's text with its options, which the chat has not been shown.
fn for_agent(Reply { text, offer, .. }: Reply) -> String {
    let options = offer.into_iter().flat_map(|(_, options)| options).map(|option| format!("- {option}"));
    let lines: Vec<_> = [text].into_iter().chain(options).collect();
    format!("{}\n(The user has not seen this text.)", lines.join("\n")).trim_start().to_owned()
}
