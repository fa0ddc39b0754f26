//! Makes a session or changes one, with its agent, provider and folder at once. This is the web page's form.

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use super::cd::Cd;
use super::common::{AgentSetup, Roster};
use super::provider::Provider;
use super::{Access, OpResult, Operation, Operations, Outcome, Privacy, Repeat, Right, refuse, say};
use crate::agent::Backends;
use crate::base::config::OWN_PROVIDER;
use crate::base::model::{Caller, Destination, Time};
use crate::base::paths::expand_tilde;
use crate::base::text::{Lang, excerpt};
use crate::store::Store;
use crate::work::session::Sessions;

/// How a session is to be. If any of it is refused, nothing changes.
#[derive(Debug, Deserialize)]
pub struct SetUp {
    /// The name of a session to make and go to. Without one, the caller's session is meant.
    pub name: Option<String>,
    pub role: String,
    pub agent: String,
    pub provider: Option<String>,
    /// An empty one stays as it is.
    pub folder: String,
    /// Whether to start a fresh conversation.
    pub fresh: bool,
}

impl Operation for SetUp {
    type Uses = (Store, Arc<Sessions>, Roster, AgentSetup, Backends, Operations, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    fn run(
        self,
        caller: &Caller,
        (store, sessions, roster, agent_setup, backends, operations, lang): Self::Uses,
    ) -> OpResult {
        let SetUp { name, role, agent, provider, folder, fresh } = self;
        let here = sessions.workspace(&store.session(caller.session)?);
        // This is checked first, as the later steps start the agent.
        let there = here.join(expand_tilde(Path::new(folder.trim().trim_matches(['"', '\'', '“', '”']))));
        let moves = there != here;
        if moves && !there.is_dir() {
            return refuse(lang.no_such_folder(&excerpt(&folder)));
        }
        let mut lines = Vec::new();
        let session = match &name {
            Some(name) => {
                let session = roster.make_session(caller, name.trim(), &role)?;
                agent_setup.choose_agent(session, &agent)?;
                store.set_current_session(caller.chat.id, session)?;
                session
            }
            None => caller.session,
        };
        if store.session(session)?.description != roster.description(&role)? {
            store.describe_session(session, &roster.description(&role)?)?;
        }
        let end_conversation = || store.end_conversation(sessions.conversation(session)?.id, Time::now());
        if fresh && name.is_none() {
            end_conversation()?;
            lines.push(lang.new_conversation(&store.session(session)?.name));
        }
        let caller = Caller { session, ..caller.clone() };
        let mut tell = |outcome| {
            if let Outcome::Now(reply) = outcome {
                lines.push(reply.text);
            }
        };
        // WorkBuddy is no place to which a conversation can be carried.
        if backends.is_workbuddy(&agent) {
            agent_setup.choose_agent(session, &agent)?;
        }
        let (now, wanted) = (sessions.destination(session)?, Destination { agent, provider });
        if now != wanted {
            let own = if now.agent == wanted.agent { OWN_PROVIDER.to_owned() } else { wanted.agent };
            tell(operations.run(&caller, Provider { name: Some(wanted.provider.unwrap_or(own)) })?);
        }
        if moves {
            let moved = operations.run(&caller, Cd { target: there.to_string_lossy().into_owned() })?;
            // The session may have been in that folder before, and have a conversation there.
            if fresh && store.has_history(&sessions.conversation(session)?)? {
                end_conversation()?;
                sessions.warm(session);
            } else {
                tell(moved);
            }
        } else {
            sessions.warm(session);
        }
        say(lines.join("\n"))
    }
}
