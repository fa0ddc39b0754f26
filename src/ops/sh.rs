//! `/sh` runs a shell command in the session's folder, with no model. `!COMMAND` is short for it.

use std::os::unix::process::ExitStatusExt;
use std::sync::Arc;

use super::{
    Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Reply, Right, Topic, blocking, later, refuse,
};
use crate::base::config::Home;
use crate::base::config::masking::remember_secrets;
use crate::base::model::{Caller, ChangeSet, Chat, FileEdit, FileKind, OWNER_CREW, Outbound, Post, Purpose, Time};
use crate::base::redact::redact;
use crate::base::text::{Lang, Words, excerpt, inline_code, last_bytes};
use crate::chat::channel::Channels;
use crate::chat::delivery::SendQueue;
use crate::chat::spool::Spool;
use crate::language::shell_line::with_plain_punctuation;
use crate::language::slash::non_empty;
use crate::store::Store;
use crate::work::session::Sessions;
use crate::work::session::shell::{Ending, Outcome};

/// The longest output that is sent as text: about two screens of a phone, and one send.
const MOST_LINES_AS_TEXT: usize = 60;
const MOST_CHARS_AS_TEXT: usize = 1500;
/// How much of the end of a longer output is shown beside its file.
const SHOWN_BYTES: usize = 600;
const SHOWN_LINES: usize = 15;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["sh"],
    topic: Topic::Files,
    help: Words {
        zh: "/sh 命令 在工作目录里直接运行，也可以写成 !git status",
        en: "/sh COMMAND run it in the folder; !git status works too",
    },
    forms: "`/sh COMMAND`",
    manual: "[Runs a shell command](../guides/sessions.md#use-the-computer-directly) in the session's folder, with no \
             model. `!COMMAND` does the same. Owner only, in private.",
    parse: Parser::Args(|rest| Some(Sh(non_empty(rest)?).into())),
});

/// A command line as it was typed.
#[derive(Debug)]
pub struct Sh(String);

impl Operation for Sh {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        // Whoever writes in a folder decides what `git status` or `npm test` runs there, and it would run unconfined.
        if uses.store.session(caller.session)?.crew != OWNER_CREW {
            return refuse(uses.lang.shell_only_in_own_sessions());
        }
        remember_secrets(&uses.home);
        let (command, chat) = (with_plain_punctuation(&self.0), caller.chat.clone());
        let outcome = uses.sessions.run_shell(caller, command.clone())?;
        later(async move { uses.report(&chat, &redact(&command), command != self.0, outcome.await).await })
    }
}

uses! {
    /// The services of `/sh`, and the wording of its reply.
    pub struct Uses {
        store: Store,
        sessions: Arc<Sessions>,
        channels: Channels,
        send_queue: Arc<SendQueue>,
        spool: Spool,
        home: Home,
        lang: Lang,
    }
}

impl Uses {
    async fn report(&self, chat: &Chat, command: &str, is_rewritten: bool, outcome: Outcome) -> OpResult<Reply> {
        let (lang, shown) = (self.lang, inline_code(&excerpt(command)));
        let (output, changed) = match outcome {
            Outcome::Refused(decision) => return refuse(lang.command_not_run(&shown, &lang.why_not_run(&decision))),
            Outcome::NotStarted(error) => return refuse(lang.command_not_run(&shown, &error.to_string())),
            Outcome::Ran { output, changed } => (output, changed),
        };
        let ending = match output.ending {
            Ending::Exited(status) => match (status.code(), status.signal()) {
                (Some(0), _) => None,
                (Some(code), _) => Some(lang.exit_status(code)),
                (None, signal) => Some(lang.ended_by_signal(signal.unwrap_or_default())),
            },
            Ending::TimedOut(limit) => Some(lang.command_timed_out(&shown, &lang.span(limit))),
            Ending::Stopped => Some(lang.command_stopped(&shown)),
        };
        let mut lines = Vec::from_iter(is_rewritten.then(|| lang.ran_as(&inline_code(command))));
        match blocking(lang, move || output.text(lang)).await? {
            text if text.is_empty() => lines.extend(ending.is_none().then(|| lang.no_output())),
            text => lines.push(self.show(chat, text).await?),
        }
        lines.extend(ending);
        if let Some(folder) = command.strip_prefix("cd ").filter(|rest| !rest.contains([';', '&', '|', '\n'])) {
            lines.push(lang.cd_does_not_last(&inline_code(&format!("/cd {}", folder.trim()))));
        }
        match changed {
            Ok(set) => lines.extend(set.iter().flat_map(|set| changed_lines(set, lang))),
            Err(error) => lines.push(lang.command_has_no_checkpoint(&error.explain(lang))),
        }
        Ok(lines.join("\n").into())
    }

    /// Returns a short output whole. A long one is sent as a file, and its end is returned.
    async fn show(&self, chat: &Chat, text: String) -> OpResult<String> {
        let (lang, channel, count) = (self.lang, self.channels.of(chat), text.lines().count());
        if count <= MOST_LINES_AS_TEXT && text.chars().count() <= MOST_CHARS_AS_TEXT {
            return Ok(channel.literal(&text));
        }
        let end = last_bytes(&text, SHOWN_BYTES);
        let lines: Vec<_> = end.split_once('\n').map_or(end, |(_, whole_lines)| whole_lines).lines().collect();
        let end = channel.literal(&lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n"));
        let (spool, name) = (self.spool.clone(), format!("output-{}.txt", Time::now().local().strftime("%m%d-%H%M%S")));
        let heading =
            match blocking(lang, move || spool.keep((text + "\n").as_bytes(), name, Some(FileKind::File))).await? {
                Ok(file) => {
                    let heading = lang.output_in_file(count, &file.name);
                    self.send_queue
                        .post(chat.id, &Post { content: Outbound::File(file), ..Post::text(Purpose::Reply, "") })?;
                    heading
                }
                Err(error) => lang.output_not_kept(&error.to_string()),
            };
        Ok(format!("{heading}\n{end}"))
    }
}

fn changed_lines(set: &ChangeSet, lang: Lang) -> impl Iterator<Item = String> {
    let names: Vec<_> = set.edits.of_files().map(FileEdit::name).collect();
    let recorded = (!names.is_empty()).then(|| lang.command_changed(&lang.names(&names)));
    recorded
        .into_iter()
        .chain((!set.unrecorded.is_empty()).then(|| lang.command_changed_for_good(&lang.names(&set.unrecorded))))
}
