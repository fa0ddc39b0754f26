//! `/peers` lists the crew's sessions with their roles and states.

use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::model::{Caller, Session, TurnState};
use crate::base::paths::tidy_path;
use crate::base::text::{Lang, Words};
use crate::store::Store;
use crate::work::task::is_under_way;

const MOST_LISTED: u32 = 30;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["peers", "wizards"],
    topic: Topic::Team,
    help: Words {
        zh: "/peers 查看各会话的角色和状态；用 .名字 开头就能叫它",
        en: "/peers each session's role and state; begin a message with .name to call one",
    },
    forms: "`/peers`, `/wizards`",
    manual: "Each session's role, state and parent. Any command can be aimed at one by its \
             [name](../guides/sessions.md).",
    parse: Parser::Bare(|| Peers.into()),
});

#[derive(Debug)]
pub struct Peers;

impl Operation for Peers {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        uses.list(caller)
    }
}

uses! {
    /// The services and handler of `/peers`. The `crew` tool uses it for the same list.
    pub struct Uses {
        store: Store,
        lang: Lang,
    }
}

impl Uses {
    pub(super) fn list(&self, caller: &Caller) -> OpResult {
        let (lang, crew) = (self.lang, caller.chat.crew);
        let (listed, count) = (self.store.sessions_of(crew, MOST_LISTED)?, self.store.session_count(crew)?);
        let mut lines = vec![lang.peers_heading(count)];
        for row in &listed {
            lines.push(self.peer_line(caller, &row.session)?);
        }
        lines.extend((count as usize > listed.len()).then(|| lang.and_more(count as usize - listed.len())));
        lines.extend(caller.turn.is_none().then(|| lang.peers_hint()));
        say(lines.join("\n"))
    }

    fn peer_line(&self, caller: &Caller, session: &Session) -> OpResult<String> {
        let (lang, id) = (self.lang, session.id);
        let state = match self.store.running_turn(id)?.map(|turn| turn.state) {
            Some(TurnState::Asking) => lang.peer_waits_for_person(),
            Some(_) => lang.peer_working(),
            None if self.store.queued_count(id)? > 0 => lang.peer_working(),
            None if self.store.open_tasks_given_by(id)?.iter().any(is_under_way) => lang.peer_waits_for_peers(),
            None => lang.peer_idle(),
        };
        let mut facts = vec![format!("{} .{}", if id == caller.session { "▶" } else { "·" }, session.name)];
        facts.extend(self.store.steward_tier(id)?.map(|_| lang.peer_steward()));
        facts.extend(Some(session.description.clone()).filter(|role| !role.is_empty()));
        facts.push(state);
        let parent = session.parent.map(|parent| self.store.session(parent)).transpose()?;
        facts.extend(parent.filter(|parent| caller.sees(parent.crew)).map(|parent| lang.peer_parent(&parent.name)));
        facts.extend(session.workspace.as_deref().map(tidy_path));
        Ok(facts.join(" · "))
    }
}
