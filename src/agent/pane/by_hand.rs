//! The hooks' end of a seat. These run as the agent's children, and need no daemon.

use std::io;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::Place;
use super::folder::{Claim, Hook, PaneFolder, Sighting};
use crate::base::process::{PaneProcess, is_within_a_tree};

/// Those at which an agent says where it is. The others wait for a decision.
const NOTICES: [&str; 3] = ["SessionStart", "UserPromptSubmit", "Stop"];

pub fn on_hook_in_pane(pane_folder: &Path, payload: &Value) -> io::Result<()> {
    PaneFolder(pane_folder.to_owned()).note_whereabouts(Hook::deserialize(payload)?)
}

/// For the hooks that `wecrew sync` has put into an agent's own settings. Nothing if the call is no notice.
pub fn on_hook_by_hand(panes: &Path, agent: String, payload: &Value) -> Option<io::Result<()>> {
    let hook = Hook::deserialize(payload).ok().filter(|hook| NOTICES.contains(&hook.hook_event_name.as_str()))?;
    let (Some(place), false) = (Place::here(), is_within_a_tree()) else { return Some(Ok(())) };
    let (pane_folder, parent) = parents_seat(panes);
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

/// Whether the agent that runs this hook has been picked up. Until then its calls are none of our business.
pub fn is_claimed(panes: &Path) -> bool {
    let (pane_folder, _) = parents_seat(panes);
    pane_folder.has::<Claim>() && pane_folder.occupant().is_some()
}

fn parents_seat(panes: &Path) -> (PaneFolder, i32) {
    let parent = nix::unistd::getppid().as_raw();
    (PaneFolder(panes.join(parent.to_string())), parent)
}
