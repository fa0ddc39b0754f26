//! Tells the files that an agent wrote in the outbox from those that belong to somebody else.
//!
//! The outbox is listed as a turn begins. A file is the agent's if it was not there then, a tool or a background job of
//! the agent's can have made it, and git does not track it. Such files are remembered, so that one which is written
//! again counts again.

use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::Path;

use sha2::{Digest, Sha256};

use super::scan::{self, Entry, EntryKind, MOST_ENTRIES};
use super::{Outbox, blocking};
use crate::base::model::{
    Conversation, Deliverable, FileStamp, OutboxListing, Time, Turn, TurnId, TurnState, outbox_session,
};
use crate::store::Result;

/// An agent that unpacks a whole project here should not bury the chat in it.
const MOST_FILES: usize = 1000;
const MOST_DIGESTED_BYTES: u64 = 32 << 20;

/// The files that a turn's session has put in the outbox.
#[derive(Default)]
pub struct Findings {
    /// The files that it has written, and those that earlier turns have left to be sent.
    pub written: Vec<(Entry, Deliverable)>,
    /// The files in its own folder that it has overwritten, and that were not an agent's.
    pub overwritten: Vec<Entry>,
}

/// What is known of a turn when the outbox's files are judged.
struct Evidence<'a> {
    outbox: &'a Outbox,
    turn: &'a Turn,
    workspace: &'a Path,
    /// The outbox as it was before. Absent if the agent woke by itself, unless a job of an earlier turn woke it.
    listing: Option<OutboxListing>,
    listed: HashSet<FileStamp>,
    has_job: bool,
}

impl Outbox {
    /// Records what is in the outbox at a turn's start, before the agent is prompted.
    pub async fn note_start(&self, turn: &Turn) -> Result<()> {
        let (outbox, turn) = (self.clone(), turn.clone());
        blocking(move || outbox.save_listing(&turn)).await
    }

    pub(super) async fn examine(&self, turn: &Turn, conversation: &Conversation) -> Result<Findings> {
        let (outbox, turn, workspace) = (self.clone(), turn.clone(), conversation.workspace.clone());
        let mut findings = blocking(move || Evidence::of(&outbox, &turn, &workspace)?.judge_all()).await?;
        if !findings.written.is_empty() || !findings.overwritten.is_empty() {
            let tracked = self.tracked_files(conversation).await?;
            // Where git cannot tell, or the project has come to keep files here, only a session's own folder is ours.
            let is_dated = |path: &String| path.split('/').nth(1).is_some_and(scan::is_date);
            let takes_loose = tracked.as_ref().is_some_and(|all| !all.iter().any(is_dated));
            let is_free = |entry: &Entry| match entry.session {
                Some(_) => tracked.as_ref().is_none_or(|all| !all.contains(&entry.key())),
                None => takes_loose,
            };
            findings.written.retain(|(entry, _)| is_free(entry));
            findings.overwritten.retain(is_free);
        }
        Ok(findings)
    }

    fn save_listing(&self, turn: &Turn) -> Result<()> {
        let (store, workspace) = (&self.store, self.store.conversation(turn.conversation)?.workspace);
        let earlier = self.listing_before_job(turn)?;
        let at = earlier.as_ref().map_or(turn.started_at.unwrap_or_default(), |earlier| earlier.at);
        let mut entries = scan::scan_for(&workspace, Some(turn.session));
        let is_whole = entries.len() < MOST_ENTRIES && earlier.as_ref().is_none_or(|earlier| earlier.is_whole);
        // What a background job has written since the last turn is still to be taken.
        entries.retain(|entry| {
            entry.session.is_none() || earlier.as_ref().is_none_or(|earlier| earlier.files.contains_key(&entry.key()))
        });
        let files = entries.iter().map(|entry| (entry.key(), entry.stamp)).collect();

        // A file that has gone, or that somebody has edited between turns, is no longer the agent's.
        let (root, mut stale) = (super::open(&workspace).ok(), store.deliverables(&workspace)?);
        stale.retain(|file| match root.as_ref().and_then(|root| root.symlink_metadata(&file.path).ok()) {
            None => true,
            Some(about) => {
                let is_own = outbox_session(file.path.as_ref()).is_none_or(|session| session == turn.session);
                is_own && earlier.is_none() && scan::stamp(&about) != file.stamp
            }
        });
        let listing = OutboxListing { turn: turn.id, conversation: turn.conversation, at, files, is_whole };
        store.atomically(|| {
            stale.iter().try_for_each(|file| store.forget_deliverable(&workspace, file))?;
            store.save_outbox_listing(turn.session, &listing)
        })
    }

    /// Returns the session's listing if the turn before this one left a job running, which may write at any time.
    fn listing_before_job(&self, turn: &Turn) -> Result<Option<OutboxListing>> {
        let before = self.store.latest_turn(turn.session, Time(turn.started_at.unwrap_or_default().0 - 1))?;
        if !before.is_some_and(|before| before.work.left_job && before.conversation == turn.conversation) {
            return Ok(None);
        }
        Ok(self.store.outbox_listing(turn.session)?.filter(|listing| listing.conversation == turn.conversation))
    }

    fn ran_tools(&self, turn: &Turn) -> Result<bool> {
        Ok(turn.work.used_tools || self.store.call_count(turn.id)? > 0)
    }
}

impl<'a> Evidence<'a> {
    fn of(outbox: &'a Outbox, turn: &'a Turn, workspace: &'a Path) -> Result<Evidence<'a>> {
        let before_job = outbox.listing_before_job(turn)?;
        let has_job = before_job.is_some();
        let listing =
            outbox.store.outbox_listing(turn.session)?.filter(|listing| listing.turn == turn.id).or(before_job);
        let listed = listing.iter().flat_map(|listing| listing.files.values().copied()).collect();
        Ok(Evidence { outbox, turn, workspace, listing, listed, has_job })
    }

    fn judge_all(&self) -> Result<Findings> {
        let known = self.outbox.store.deliverables(self.workspace)?;
        let known: HashMap<_, _> = known.iter().map(|file| (file.path.as_str(), file)).collect();
        let mut findings = Findings::default();
        for entry in scan::scan_for(self.workspace, Some(self.turn.session)) {
            let (path, stamp) = (entry.key(), entry.stamp);
            let known = known.get(&*path).copied();
            let is_fresh = known.map_or_else(|| self.is_new(&entry), |known| self.is_rewritten(&entry, known));
            match (if is_fresh { self.writer_of(&entry)? } else { None }, known) {
                _ if findings.written.len() >= MOST_FILES => break,
                (Some(writer), _) => {
                    let digest = self.digest(&entry);
                    let file = Deliverable { path, writer, stamp, digest, is_due: true, is_reported: false };
                    findings.written.push((entry, file));
                }
                (None, Some(known)) if known.is_due && !is_fresh => {
                    if self.outbox.store.turn(known.writer)?.session == self.turn.session {
                        findings.written.push((entry, Deliverable { stamp, ..known.clone() }));
                    }
                }
                (None, None) if self.is_overwritten(&entry)? => findings.overwritten.push(entry),
                (None, _) => {}
            }
        }
        Ok(findings)
    }

    /// Returns whether the file was not there before. A loose one must not have been there under another name either.
    fn is_new(&self, entry: &Entry) -> bool {
        let (started_at, stamp) = (self.turn.started_at.unwrap_or_default(), entry.stamp);
        let made_at = stamp.created_at.unwrap_or(stamp.modified_at);
        match &self.listing {
            None => made_at >= started_at,
            Some(listing) if listing.files.contains_key(&entry.key()) => false,
            Some(listing) if entry.session.is_some() => listing.is_whole || made_at >= listing.at,
            Some(listing) => {
                !self.listed.contains(&stamp)
                    && (listing.is_whole && listing.turn == self.turn.id || made_at >= started_at)
            }
        }
    }

    fn is_rewritten(&self, entry: &Entry, known: &Deliverable) -> bool {
        let (now, then) = (entry.stamp, known.stamp);
        // In the session's own folder even the same content counts, as the person may have asked for the file again.
        now != then
            && (entry.session.is_some()
                || now != FileStamp { modified_at: now.modified_at, ..then }
                || self.digest(entry) != known.digest)
    }

    fn is_overwritten(&self, entry: &Entry) -> Result<bool> {
        let before = self.listing.as_ref().and_then(|listing| listing.files.get(&entry.key()));
        let has_changed = entry.session.is_some() && before.is_some_and(|before| *before != entry.stamp);
        Ok(has_changed && self.outbox.ran_tools(self.turn)?)
    }

    /// Returns the turn that a new file counts as the work of, unless no agent of this chat's can
    /// be known to have made it.
    fn writer_of(&self, entry: &Entry) -> Result<Option<TurnId>> {
        let (Evidence { outbox, turn, .. }, store) = (self, &self.outbox.store);
        if entry.session.is_some() {
            return Ok(match self.has_job {
                true => store.latest_turn(turn.session, entry.changed_at)?.map(|writer| writer.id),
                false => outbox.ran_tools(turn)?.then_some(turn.id),
            });
        }
        // A loose file may be the work of any turn in the workspace, so the last of them to end takes it.
        let (running, mut ran_tools) =
            (store.turns_running_at(self.workspace, entry.changed_at)?, outbox.ran_tools(turn)?);
        for other in running.iter().filter(|other| other.id != turn.id) {
            let is_at_work = matches!(other.state, TurnState::Running | TurnState::Asking);
            if is_at_work || other.reply_to != turn.reply_to || store.hub_task_of(other)? != store.hub_task_of(turn)? {
                return Ok(None);
            }
            ran_tools |= outbox.ran_tools(other)?;
        }
        Ok((ran_tools && running.iter().any(|one| one.id == turn.id)).then_some(turn.id))
    }

    /// Returns a digest of the file's beginning, or of nothing if it cannot be read.
    fn digest(&self, entry: &Entry) -> String {
        let (mut digest, mut block) = (Sha256::new(), vec![0; 1 << 16]);
        if let (EntryKind::File, Ok(file)) = (entry.kind, super::open_file(self.workspace, &entry.path)) {
            let mut file = file.take(MOST_DIGESTED_BYTES);
            while let Ok(length @ 1..) = file.read(&mut block) {
                digest.update(&block[..length]);
            }
        }
        hex::encode(&digest.finalize()[..16])
    }
}
