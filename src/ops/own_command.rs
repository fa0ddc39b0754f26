//! `//NAME` runs one of the agent's own commands or skills, as does `/NAME` where wecrew has no such command.
//!
//! Only a call without arguments is an operation, which looks the name up at once. One with arguments is a turn like any
//! other, and is looked up as it starts.

use std::sync::Arc;
use std::time::Duration;

use super::{Access, OpResult, Operation, Privacy, Repeat, Reply, Right, later, refuse};
use crate::agent::Agent;
use crate::base::model::{Caller, Request};
use crate::base::text::{Lang, excerpt};
use crate::language::own_command::OwnCommandLine;
use crate::store::Store;
use crate::work::session::own_commands::{self, Found};
use crate::work::session::{Sessions, Timing};

/// How long the agent may take to start and list its commands.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Debug)]
pub struct OwnCommand {
    /// The name, without its slashes.
    pub name: String,
    /// The command of wecrew's that may have been meant.
    pub nearest: Option<&'static str>,
}

impl Operation for OwnCommand {
    type Uses = (Store, Arc<Sessions>, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, sessions, lang): Self::Uses) -> OpResult {
        let (OwnCommand { name, nearest }, caller) = (self, caller.clone());
        let line = OwnCommandLine { name: name.clone(), arguments: "", is_explicit: true };
        let find = |agent: Arc<dyn Agent>| async move { Ok(own_commands::find(&*agent, &line).await) };
        let found = sessions.with_agent(&sessions.conversation(caller.session)?, Timing::AtOnce, find);
        later(async move {
            match (tokio::time::timeout(PATIENCE, found).await, nearest) {
                (Ok(Ok(Found::Command(_))), _) => {
                    let request = Request { may_be_command: true, ..Request::of(format!("//{name}")) };
                    let (_, place) = store.atomically(|| sessions.submit(&caller, &request, false))?;
                    Ok(Reply::costing_tokens(sessions.notice_of(&place, &caller)?))
                }
                (Ok(Ok(Found::Kept)), _) => refuse(lang.own_command_kept(&name)),
                (Err(_), None) => refuse(lang.agent_not_ready()),
                (_, Some(ours)) if super::command::named(&name).is_some() => refuse(lang.command_is_ours(&name, ours)),
                (_, Some(nearest)) => refuse(lang.unknown_command(&excerpt(&name), nearest)),
                (_, None) => refuse(lang.no_such_command(&excerpt(&name))),
            }
        })
    }
}
