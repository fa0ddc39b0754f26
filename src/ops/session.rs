//! `/session` makes, switches to, describes, removes and restores named sessions.

use std::time::Duration;

use super::common::{AgentSetup, Roster, Turns};
use super::sessions::ShowSessions;
use super::{
    Access, AnyOperation, Command, Entry, OpResult, Operation, Outcome, Parser, Privacy, Repeat, Reply, Right, Topic,
    refuse, say,
};
use crate::base::model::{Caller, CrewId, DEFAULT_SESSION, OWNER_CREW, Role, SessionKind, Time, fold};
use crate::base::text::{Lang, Words, excerpt};
use crate::language::slash::{first_word, non_empty};
use crate::store::Store;
use crate::work::task::Tasks;
use crate::work::team::Team;

const MOST_LISTED: u32 = 30;
/// The number of days for which the janitor leaves a removed session's files.
const RESTORABLE_DAYS: u64 = 7;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["session"],
    topic: Topic::Sessions,
    help: Words {
        zh: "/session new 名字 [--agent=名字] [描述] 新建会话\n\
                 /session switch 名字 切换\n\
                 /session desc [名字] 描述 改描述\n\
                 /session rm 名字 删除\n\
                 /session restore [名字] 找回删除的会话",
        en: "/session new NAME [--agent=AGENT] [DESCRIPTION] make one\n\
                 /session switch NAME go to it\n\
                 /session desc [NAME] TEXT describe it\n\
                 /session rm NAME remove it\n\
                 /session restore [NAME] bring it back",
    },
    forms: "`/session new NAME [--agent=AGENT] [DESCRIPTION]`, `/session switch NAME`, `/session desc [NAME] TEXT`, `/session rm \
            NAME`, `/session restore [NAME]`",
    manual: "Makes a session in the current folder and switches to it; switches, describes, removes or restores one. \
             With `--agent` it runs that agent, and is named after it if `NAME` is left out. \
             A name has up to 32 letters of any script, digits, `_` or `-`. `default` cannot be removed. `restore` \
             brings back one that was removed in the last 7 days, by default the last, with its conversations. If its \
             name is taken, it gets a number. Work that the removal ended stays ended.",
    parse: Parser::Args(parse),
});

#[derive(Debug)]
pub enum ManageSession {
    New {
        name: String,
        description: String,
    },
    /// A new session that runs this agent. Without a name, it is named after the agent.
    NewWithAgent {
        name: Option<String>,
        agent: String,
        description: String,
    },
    Switch {
        name: String,
    },
    /// The words begin with a session's name, or else describe the current session.
    Describe {
        words: String,
    },
    Remove {
        name: String,
    },
    Restore {
        name: Option<String>,
    },
}

impl Operation for ManageSession {
    type Uses = Uses;

    fn access(&self) -> Access {
        match self {
            Self::New { .. } | Self::NewWithAgent { .. } => {
                Access { right: Right::Crew, privacy: Privacy::CrewOfSession, repeat: Repeat::Once }
            }
            Self::Switch { .. } | Self::Describe { .. } | Self::Remove { .. } | Self::Restore { .. } => {
                Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
            }
        }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self {
            Self::New { name, description } => uses.new_session(caller, &name, &description),
            Self::NewWithAgent { name, agent, description } => uses.new_with_agent(caller, name, &agent, &description),
            Self::Switch { name } => uses.switch_session(caller, &name),
            Self::Describe { words } => uses.describe_session(caller, &words),
            Self::Remove { name } => uses.remove_session(caller, &name),
            Self::Restore { name } => uses.restore_session(caller, name.as_deref()),
        }
    }
}

uses! {
    pub struct Uses {
        store: Store,
        tasks: Tasks,
        team: Team,
        roster: Roster,
        turns: Turns,
        agent_setup: AgentSetup,
        listing:super::sessions::Uses,
        lang: Lang,
    }
}

impl Uses {
    fn new_session(&self, caller: &Caller, name: &str, description: &str) -> OpResult {
        let session = self.roster.make_session(caller, name, description)?;
        self.roster.enter(caller, session)?;
        say(self.lang.session_created(&self.store.session(session)?.name))
    }

    fn new_with_agent(&self, caller: &Caller, name: Option<String>, agent: &str, description: &str) -> OpResult {
        let name = match name {
            Some(name) => name,
            None => self.team.free_name(caller.chat.crew, &self.roster.session_name(agent)?, None)?.as_str().to_owned(),
        };
        // An agent that is missing leaves no session behind.
        let session = self.store.atomically(|| -> OpResult<_> {
            let session = self.roster.make_session(caller, &name, description)?;
            self.agent_setup.choose_agent(session, agent)?;
            Ok(session)
        })?;
        self.roster.enter(caller, session)?;
        say([self.lang.session_created(&self.store.session(session)?.name), self.lang.agent_line(agent)].join("\n"))
    }

    fn switch_session(&self, caller: &Caller, name: &str) -> OpResult {
        let session = self.roster.find_session(caller, name)?;
        if session.crew != caller.chat.crew || session.kind == SessionKind::Errand {
            return refuse(self.lang.call_it_by_name(&session.name));
        }
        self.roster.enter(caller, session.id)?;
        say(self.lang.session_switched(&session.name))
    }

    fn describe_session(&self, caller: &Caller, words: &str) -> OpResult {
        let (name, rest) = first_word(words);
        let (session, description) = match self.store.session_named(caller.chat.crew, name)? {
            Some(_) if rest.is_empty() => return self.listing.show_session(caller, name),
            Some(named) => (named, rest),
            None => (self.store.session(caller.session)?, words),
        };
        let description = self.roster.description(description)?;
        self.store.describe_session(session.id, &description)?;
        say(self.lang.session_described(&session.name, &description))
    }

    fn remove_session(&self, caller: &Caller, name: &str) -> OpResult {
        let session = self.roster.find_session(caller, name)?;
        if session.name == DEFAULT_SESSION {
            return refuse(self.lang.default_stays());
        }
        let mut lines = vec![self.lang.session_removed(&session.name)];
        let dropped = self.turns.turns_in_sight(caller, self.tasks.dismiss(&session)?)?;
        lines.extend(dropped.iter().map(|turn| self.lang.never_ran(&excerpt(&turn.request.text))));
        lines.extend((session.id == caller.chat.session).then(|| self.lang.session_switched(DEFAULT_SESSION)));
        if session.kind != SessionKind::Errand {
            self.store.note_removed_by_hand(session.id)?;
            lines.push(self.lang.how_to_restore(&session.name, RESTORABLE_DAYS));
        }
        say(lines.join("\n"))
    }

    /// Without a name, it restores the session of the caller's crew that was removed last.
    fn restore_session(&self, caller: &Caller, name: Option<&str>) -> OpResult {
        let (lang, now) = (self.lang, Time::now());
        let removed = self.store.sessions_removed_since(now - Duration::from_secs(RESTORABLE_DAYS * 24 * 3600))?;
        let (own, others): (Vec<_>, Vec<_>) = removed.into_iter().partition(|session| session.crew == caller.chat.crew);
        let found = match name.map(|name| fold(name).trim_start_matches('.').to_owned()) {
            None => own.first(),
            Some(name) => {
                let further = self.crews_in_reach(caller)?;
                let others = others.iter().filter(|session| further.contains(&session.crew));
                own.iter().chain(others).find(|session| fold(&session.name) == name)
            }
        };
        let Some(session) = found else {
            let Some(name) = name.filter(|_| !own.is_empty()) else {
                return refuse(lang.nothing_to_restore(RESTORABLE_DAYS));
            };
            let names = own.iter().take(MOST_LISTED as usize).map(|session| &session.name);
            let items = names.map(|name| (name.clone(), format!("/session restore {name}")));
            return Ok(Outcome::Now(Reply::list(lang.not_among_removed(&excerpt(name)), caller.session, items)));
        };
        let name = self.team.free_name(session.crew, &self.roster.session_name(&session.name)?, None)?;
        self.store.restore_session(session.id, &name, now)?;
        let mut lines = vec![match name.as_str() {
            same if same == session.name => lang.session_restored(same),
            other => lang.session_restored_as(&session.name, other),
        }];
        if session.crew == caller.chat.crew {
            self.roster.enter(caller, session.id)?;
            lines.push(lang.session_switched(name.as_str()));
        }
        say(lines.join("\n"))
    }

    /// Returns the further crews whose sessions the caller can name: for the owner in person, their own and the groups'.
    fn crews_in_reach(&self, caller: &Caller) -> OpResult<Vec<CrewId>> {
        if caller.person.role != Role::Owner || caller.turn.is_some() {
            return Ok(Vec::new());
        }
        let groups = self.store.chats()?.into_iter().filter(|chat| chat.is_group);
        Ok(groups.map(|chat| chat.crew).chain([OWNER_CREW]).collect())
    }
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let (verb, words) = first_word(rest);
    let (name, description) = first_word(words);
    let (name, alone) = (non_empty(name), description.is_empty());
    let operation = match fold(verb).as_str() {
        "" | "list" | "ls" => return Some(ShowSessions { name }.into()),
        "new" => match (agent_option(words), agent_option(description)) {
            (Some((agent, description)), _) => ManageSession::NewWithAgent { name: None, agent, description },
            (None, Some((agent, description))) => ManageSession::NewWithAgent { name, agent, description },
            (None, None) => ManageSession::New { name: name?, description: description.to_owned() },
        },
        "switch" | "use" if alone => ManageSession::Switch { name: name? },
        "rm" | "remove" if alone => ManageSession::Remove { name: name? },
        "restore" if alone => ManageSession::Restore { name },
        "desc" => ManageSession::Describe { words: non_empty(words)? },
        _ => return None,
    };
    Some(operation.into())
}

/// Splits off a leading `--agent=NAME` or `--agent NAME`, and returns the name and the words after it. A phone may turn
/// the two hyphens into a dash.
fn agent_option(words: &str) -> Option<(String, String)> {
    let (option, rest) = first_word(words);
    let option = fold(option);
    let (agent, rest) = match option.strip_prefix("--").or(option.strip_prefix('—'))?.strip_prefix("agent")? {
        "" => first_word(rest),
        value => (value.strip_prefix('=')?, rest),
    };
    Some((fold(agent), rest.to_owned()))
}
