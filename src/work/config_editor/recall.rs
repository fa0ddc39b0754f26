//! Decides which settings a daemon starts with.

use crate::base::config::rules;
use crate::base::model::Written;
use crate::store::{Result, Store};

/// Accepts and returns the settings to start with. Until `ConfigEditor::begin` the daemon counts as cleanly stopped, so
/// that the owner can mend what keeps it from starting.
pub fn recall(store: &Store, file: &Written) -> Result<Written> {
    store.atomically(|| {
        let accepted = acceptable(store, file)?;
        store.accept_settings(&accepted)?;
        store.set_settings_at_stop(Some(file)).map(|()| accepted)
    })
}

/// The keys of the file that wait for the owner.
pub fn unconfirmed(store: &Store, file: &Written) -> Result<Vec<String>> {
    Ok(acceptable(store, file)?.edits_to(file).into_iter().map(|edit| edit.key).collect())
}

fn acceptable(store: &Store, file: &Written) -> Result<Written> {
    let Some(accepted) = store.accepted_settings()?.filter(|accepted| accepted != file) else {
        return Ok(file.clone());
    };
    let owners_edits = store.settings_at_stop()?.map(|at_stop| at_stop.edits_to(file)).unwrap_or_default();
    // An earlier release may have accepted keys that this one does not know.
    let accepted = Written::default().with_what_fits(&Written::default().edits_to(&accepted));
    Ok(with_harmless(&accepted.with_what_fits(&owners_edits), file))
}

pub(super) fn with_harmless(accepted: &Written, file: &Written) -> Written {
    let mut edits = accepted.edits_to(file);
    edits.retain(|edit| !rules::widens(accepted, edit));
    accepted.with_what_fits(&edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_edit_made_after_a_clean_stop_is_taken_on_trust() {
        let (store, written) = (Store::in_memory(), |text: &str| Written::of(text.parse().unwrap()));
        let run = |file: &str| {
            let accepted = recall(&store, &written(file)).unwrap();
            store.set_settings_at_stop(None).map(|()| accepted).unwrap()
        };
        assert_eq!(run("workspace = '/a'"), written("workspace = '/a'"));

        let edited =
            "workspace = '/a'\napproval.mode = 'off'\nagents = {max_live = 2, default = 'x', x.protocol = 'acp'}";
        assert_eq!(run(edited), written("workspace = '/a'\nagents.max_live = 2"), "after a crash");

        store.set_settings_at_stop(Some(&written(edited))).unwrap();
        assert_eq!(run(&edited.replace("/a", "/b")), written("workspace = '/b'\nagents.max_live = 2"));

        store.accept_settings(&written("workspace = '/b'\nfiles = {gone = 1, max_send_mb = 3}")).unwrap();
        assert_eq!(run("files.max_send_mb = 3"), written("workspace = '/b'\nfiles.max_send_mb = 3"));
    }
}
