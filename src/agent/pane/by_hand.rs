//! The code by which an agent's hooks update its pane folder. It runs in the agent's children, and needs no daemon.

use std::io;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::Place;
use super::folder::{Claim, Hook, PaneFolder, Sighting};
use crate::base::process::{PaneProcess, is_started_by_wecrew};

/// The hook events at which an agent reports its conversation. The others wait for a decision.
const NOTICES: [&str; 3] = ["SessionStart", "UserPromptSubmit", "Stop"];

pub fn on_hook_in_pane(pane_folder: &Path, payload: &Value) -> io::Result<()> {
    PaneFolder(pane_folder.to_owned()).note_whereabouts(Hook::deserialize(payload)?)
}

/// Handles a hook that `wecrew sync` has put into an agent's own settings, by recording the agent in a pane folder.
/// Returns `None` if the event is not one of `NOTICES`.
pub fn on_hook_by_hand(panes: &Path, agent: String, payload: &Value) -> Option<io::Result<()>> {
    let hook = Hook::deserialize(payload).ok().filter(|hook| NOTICES.contains(&hook.hook_event_name.as_str()))?;
    let (Some(place), false) = (Place::here(), is_started_by_wecrew()) else { return Some(Ok(())) };
    let (pane_folder, parent) = parents_pane_folder(panes);
    let take = || {
        if pane_folder.occupant().is_none() {
            PaneFolder::all_in(panes)
                .filter(|old| old.has::<Sighting>() && old.occupant().is_none())
                .for_each(|old| old.clear());
            pane_folder.make_anew()?;
            pane_folder.write(&Sighting { agent, workspace: hook.cwd.clone() })?;
            pane_folder.write(&place)?;
            PaneProcess::note(&pane_folder.0, parent)?;
        }
        pane_folder.note_whereabouts(hook)
    };
    Some(take())
}

/// Whether a session has claimed the agent that runs this hook. Until then wecrew leaves its calls alone.
pub fn is_claimed(panes: &Path) -> bool {
    let (pane_folder, _) = parents_pane_folder(panes);
    pane_folder.has::<Claim>() && pane_folder.occupant().is_some()
}

fn parents_pane_folder(panes: &Path) -> (PaneFolder, i32) {
    let parent = nix::unistd::getppid().as_raw();
    (PaneFolder(panes.join(parent.to_string())), parent)
}
