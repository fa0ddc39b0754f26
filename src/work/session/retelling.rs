//! Retells a conversation from the store, for an agent that cannot be given its history. It costs no tokens.

use std::collections::BTreeSet;

use super::Sessions;
use crate::agent::{TodoList, TodoStage};
use crate::base::model::{ConversationId, Turn, TurnState};
use crate::base::text::{clip, last_bytes};
use crate::store::Result;

const MOST_TURNS: u32 = 20;
const MOST_CHARS: usize = 1500;
const MOST_FILES: usize = 50;
/// How many of an unfinished turn's last tool calls are listed.
const MOST_CALLS: u32 = 15;
/// How many of each turn's last tool calls are searched for the to-do list.
const MOST_SEARCHED: u32 = 300;

impl Sessions {
    /// Writes the brief that a conversation is owed, if any. That is left until its agent starts, as the earlier
    /// conversation's last turn has ended by then.
    pub(super) fn settle_brief(&self, id: ConversationId) -> Result<()> {
        let Some(earlier) = self.parts.store.brief_owed_to(id)? else { return Ok(()) };
        self.parts.store.give_owed_brief(id, self.retell(earlier)?.as_deref())
    }

    /// Returns a conversation's last requests and answers, the files that they changed, and the work that is open.
    pub(super) fn retell(&self, id: ConversationId) -> Result<Option<String>> {
        self.settle_brief(id)?;
        let store = &self.parts.store;
        // Only the end of an earlier retelling is kept, so that many moves do not make it ever longer.
        let end_of = |brief: String| last_bytes(&brief, MOST_TURNS as usize * MOST_CHARS).to_owned();
        let (mut parts, mut files) = (Vec::from_iter(store.brief_of(id)?.map(end_of)), BTreeSet::new());
        let turns = store.last_turns_in(id, MOST_TURNS)?;
        for turn in &turns {
            parts.push(self.retell_turn(turn)?);
            files.extend(store.changes_of(turn.id)?.into_iter().flat_map(|it| it.files).map(|file| file.path));
        }
        if !files.is_empty() {
            let more = if files.len() > MOST_FILES { ", and more" } else { "" };
            let listed: Vec<_> = files.into_iter().take(MOST_FILES).collect();
            parts.push(format!("Files that you changed: {}{more}", listed.join(", ")));
        }
        let open = self.open_items(&turns)?;
        parts.extend((!open.is_empty()).then(|| format!("Still open on your to-do list:\n{}", open.join("\n"))));
        Ok((!parts.is_empty()).then(|| parts.join("\n\n")))
    }

    /// Returns what is not done on the agent's own to-do list, from the stored calls with which it kept that.
    fn open_items(&self, turns: &[Turn]) -> Result<Vec<String>> {
        let (store, mut list) = (&self.parts.store, TodoList::default());
        for turn in turns {
            let calls = store.calls_of(turn.id, MOST_SEARCHED)?;
            for summary in calls.iter().rev().filter(|call| !call.failed && TodoList::is_kept_by(&call.name)) {
                if let (_, call, Some(output)) = store.call(summary.id)? {
                    list.apply(&call, &output);
                }
            }
        }
        Ok(list.items().filter(|item| item.stage != TodoStage::Done).map(|item| format!("- {}", item.text)).collect())
    }

    fn retell_turn(&self, turn: &Turn) -> Result<String> {
        let [asked, answered] = [&turn.request.text, &turn.work.text()].map(|text| clip(text, MOST_CHARS));
        let mut lines = vec![format!("You were asked: {asked}")];
        lines.extend((!answered.is_empty()).then(|| format!("You answered: {answered}")));
        if turn.state != TurnState::Done {
            let calls = self.parts.store.calls_of(turn.id, MOST_CALLS)?;
            lines.push("That turn did not finish.".into());
            lines.extend((!calls.is_empty()).then(|| "Its last tool calls:".into()));
            lines.extend(calls.iter().rev().map(|call| format!("- {}: {}", call.name, call.gist)));
        }
        Ok(lines.join("\n"))
    }
}
