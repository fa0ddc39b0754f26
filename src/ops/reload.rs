//! `/reload` rereads the local skills, and has the agents reread theirs.

use std::sync::Arc;

use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::config::Home;
use crate::base::model::{Caller, OWNER_CREW};
use crate::base::text::{Lang, Words};
use crate::work::recogniser::Recogniser;
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["reload"],
    topic: Topic::Skills,
    help: Words {
        zh: "/reload 重新读取技能，对话保留", en: "/reload reread skills, keeping the conversation"
    },
    forms: "`/reload`",
    manual: "Rereads the local skills, and restarts agents between turns so that they reread theirs. Owner only, in \
             private.",
    parse: Parser::Bare(|| Reload.into()),
});

#[derive(Debug)]
pub struct Reload;

impl Operation for Reload {
    type Uses = (Arc<Sessions>, Arc<Recogniser>, Home, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    /// Rereads the local skills, and releases each agent as soon as it is between turns, since an agent reads its
    /// skills when it starts.
    fn run(self, caller: &Caller, (sessions, recogniser, home, lang): Self::Uses) -> OpResult {
        let mut lines = match recogniser.reload() {
            Ok(count) => vec![lang.skills_reloaded(count)],
            Err(broken) => broken.iter().map(ToString::to_string).chain([lang.old_skills_stay()]).collect(),
        };
        if caller.sees(OWNER_CREW) {
            lines.extend(crate::base::disk::encoding_notes(&home.skills(), "toml", lang));
        }
        sessions.release_all();
        sessions.warm(caller.session);
        lines.push(lang.agent_skills_reloaded());
        say(lines.join("\n"))
    }
}
