//! Handles a home that has been moved or restored: stored paths follow a move, and a restored copy runs
//! nothing unasked.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::Context;

use crate::agent::all_kinds;
use crate::base::config::Home;
use crate::base::model::{Memory, Time};
use crate::base::paths::Move;
use crate::store::{Site, Store};
use crate::work::memory::Memories;

/// Updates the home's paths if it has moved, and records a restore. The caller holds the home's lock.
pub fn settle(home: &Home, store: &Store) -> anyhow::Result<()> {
    let (here, before) = (site_of(home)?, store.site()?);
    let is_restored = store.is_backup()? || before.as_ref().is_some_and(|before| before.database != here.database);
    if !is_restored && before.as_ref() == Some(&here) {
        return Ok(());
    }
    let mut old_roots = before.map_or_else(|| store.roots_in_paths(), |before| Ok(vec![before.root]))?;
    old_roots.retain(|root| *root != here.root);
    // Changing the files again after a crash does no harm, and the commit records that all is done.
    store.atomically(|| {
        for from in &old_roots {
            let moved = Move { from, to: home.root() };
            move_files(home, store, &moved)
                .with_context(|| format!("cannot update the files of the home, which was at {}", from.display()))?;
            store.move_paths(&moved, Time::now())?;
        }
        if is_restored {
            store.note_restore(Time::now())?;
        }
        Ok(store.set_site(&here)?)
    })
}

/// Does what `settle` does, for a command that opens the home by itself. If a daemon runs, that has done it.
pub fn settle_unless_running(home: &Home, store: &Store) -> anyhow::Result<()> {
    if store.site()? != Some(site_of(home)?)
        && let Some(_lock) = home.lock()?
    {
        settle(home, store)?;
    }
    Ok(())
}

fn site_of(home: &Home) -> io::Result<Site> {
    let about = home.database().metadata()?;
    Ok(Site { root: home.root().to_owned(), database: (about.ino(), about.created().ok().map(Time::from)) })
}

fn move_files(home: &Home, store: &Store, moved: &Move) -> anyhow::Result<()> {
    let (memories, mut crews) = (Memories(home.clone()), BTreeSet::new());
    for (crew, old) in store.workspaces_by_crew()? {
        let Some(new) = moved.of_path(&old) else { continue };
        crews.insert(crew);
        // A workspace's memory is named after its path.
        let [old, new] = [old, new].map(|folder| memories.path(&Memory::Workspace(crew, folder)));
        if old.exists() && !new.exists() {
            fs::rename(old, new)?;
        }
    }
    for file in children(&home.schedules()) {
        if let Some(text) = crate::base::disk::read(&file).ok().and_then(|text| moved.of_text(&text)) {
            crate::base::disk::rewrite(&file, &text)?;
        }
    }
    // Guests can write in these folders, and nothing that they leave there may keep wecrew from starting.
    let warn = |folder: &Path, error: anyhow::Error| tracing::warn!("cannot update {}: {error:#}", folder.display());
    for folder in children(&home.sessions()).flat_map(|session| children(&session)) {
        for (_, kind) in all_kinds() {
            kind.follow_move_in_conversation(&folder, moved).unwrap_or_else(|error| warn(&folder, error.into()));
        }
    }
    for folder in crews.into_iter().map(|crew| home.guest_home(crew)) {
        for (_, kind) in all_kinds() {
            kind.follow_move_in_crew_home(&folder, moved).unwrap_or_else(|error| warn(&folder, error));
        }
    }
    Ok(())
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
