//! The `crew` tool lists the crew's sessions, and lets one change its own name, role or workspace.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::common::{Helpers, Roster, given};
use super::{Access, Entry, OpResult, Operation, Privacy, Repeat, Right, Tool, peers, refuse, say};
use crate::base::model::{Caller, DEFAULT_SESSION};
use crate::store::Store;
use crate::work::session::Sessions;
use crate::work::team::Team;

pub(super) const ENTRY: Entry = Entry::tool(Tool::of::<ChangeSelf>(
    "crew",
    "List your crew's sessions. Arguments change your own name, role or workspace.",
));

#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeSelf {
    /// Your new name.
    pub name: Option<String>,
    /// What you do, in a line.
    pub role: Option<String>,
    /// Your folder from the next turn on.
    pub workspace: Option<String>,
}

impl Operation for ChangeSelf {
    type Uses = (Store, Arc<Sessions>, Team, Roster, Helpers, peers::Uses);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, sessions, team, roster, helpers, peers): Self::Uses) -> OpResult {
        let ChangeSelf { name, role, workspace } = self;
        let session = store.session(caller.session)?;
        if let Some(name) = given(&name).filter(|name| *name != session.name) {
            if session.name == DEFAULT_SESSION {
                return refuse(
                    "The session `default` keeps its name. Set a role, or spawn a clone under the new name.".into(),
                );
            }
            team.rename(&session, &roster.session_name(name)?)?;
        }
        if let Some(role) = given(&role) {
            store.describe_session(session.id, &roster.description(role)?)?;
        }
        if let Some(folder) = given(&workspace) {
            let folder = helpers.workspace_for_agent(caller, folder)?;
            store.set_workspace(
                session.id,
                Some(&*folder).filter(|it| **it != sessions.default_workspace(session.crew)),
            )?;
            return say(format!(
                "From your next turn on you work in {}, in that folder's own conversation. Note with remember what you need there.",
                folder.display()
            ));
        }
        peers.list(caller)
    }
}
