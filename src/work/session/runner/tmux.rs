//! Handles a session whose agent is in a tmux pane, where a person at the computer shares it.

use std::sync::Arc;

use super::{Live, Process, Runner};
use crate::agent::RunEnd;
use crate::agent::pane::{Obstacle, Pane, PaneEvent, TerminalTurn};
use crate::base::model::{
    Cause, ConversationId, OWNER, Post, Purpose, Request, TERMINAL_CHAT, Thread, Time, Turn, TurnState, Work,
};
use crate::store::{NewTurn, Result};
use crate::work::session::prices;

impl Runner {
    pub(super) fn pane(&self) -> Option<&Arc<Pane>> {
        if let Process::Up(live) = &self.process { live.pane.as_ref() } else { None }
    }

    /// Takes up a pane that is already there, with the turn that an earlier daemon left running in it.
    pub(super) fn adopt(&mut self) -> Result<()> {
        let parts = &self.sessions.clone().parts;
        let Some(id) = parts.panes.conversation_of(self.id) else { return Ok(()) };
        let (running, conversation) = (parts.store.running_turn(self.id)?, parts.store.conversation(id)?);
        let (state, workspace) = (conversation.state.clone(), conversation.workspace.clone());
        let mut launch = self.launch_of(conversation)?;
        // The pane has its provider already. This is for the agent that is started beside it to list models.
        if let Ok(Some(provider)) = self.sessions.provider_to_run_on(&parts.store.conversation(id)?)? {
            launch.provision = provider.provision(&launch.folder).unwrap_or_default();
        }
        let Some((pane, events, goes_on)) = parts.panes.adopt(launch, state, running.as_ref().map(|turn| turn.id))
        else {
            return Ok(());
        };
        self.process = Process::Up(Live::in_pane(pane, events, id, self.sessions.slots.beside(self.id)));
        if let Some(turn) = running.filter(|_| goes_on) {
            parts.store.set_turn_state(turn.id, TurnState::Running)?;
            let work = Work { counted_from_usd: turn.work.counted_from_usd, ..Work::default() };
            self.begin(Turn { state: TurnState::Running, work, ..turn }, workspace);
            if let Some((active, open)) = self.active.as_mut().zip(parts.store.open_checkpoint_of(self.id)?) {
                active.watch.resume(open, None)?;
            }
        }
        Ok(())
    }

    /// Whether the agent must be started again: it belongs in or out of a pane, it is on another provider,
    /// or its pane has another `ModelChoice`.
    pub(super) fn is_misplaced(&self) -> Result<bool> {
        let Process::Up(live) = &self.process else { return Ok(false) };
        if self.parts().store.is_on_wrong_provider(live.conversation)? {
            return Ok(true);
        }
        let conversation = self.parts().store.conversation(live.conversation)?;
        Ok(match (&live.pane, self.sessions.belongs_in_pane(&conversation)?) {
            (Some(pane), true) => {
                let wanted = self.model_choice_for(&conversation)?;
                pane.model_choice.as_ref().is_some_and(|model_choice| *model_choice != wanted)
            }
            (pane, belongs) => pane.is_some() != belongs,
        })
    }

    pub(super) fn has_left(&self, conversation: ConversationId) -> Result<bool> {
        Ok(self.parts().store.is_removed(self.id)? || self.sessions.conversation(self.id)?.id != conversation)
    }

    /// Returns the turn whose person and chat the agent acts for between turns. In a pane that must be a chat that
    /// somebody reads, so an empty terminal turn is recorded if need be.
    pub(super) fn last_turn(&self) -> Result<Option<Turn>> {
        let store = &self.parts().store;
        let (last, usual) = (store.latest_turn(self.id, Time::now())?, store.default_chat()?);
        if self.pane().is_none()
            || last.as_ref().is_some_and(|last| last.reply_to != TERMINAL_CHAT || last.reply_to == usual)
        {
            return Ok(last);
        }
        self.record_terminal_turn(&TerminalTurn { began: Time::now(), ..TerminalTurn::default() }, &RunEnd::Completed)
    }

    /// Puts the active turn back into the queue, if it is still waiting for the pane.
    pub(super) async fn take_back_turn(&mut self) -> Result<()> {
        match (self.pane(), &self.active) {
            (Some(pane), Some(active)) if active.takes_more() && pane.take_back().await => self.requeue_turn(),
            _ => Ok(()),
        }
    }

    pub(super) fn on_pane_event(&mut self, news: &PaneEvent) -> Result<()> {
        match news {
            PaneEvent::Turn(turn, end) => self.record_terminal_turn(turn, end).map(|_| self.note_state()),
            // It is asked like the agent's other requests.
            PaneEvent::Dialog(_) => Ok(()),
            PaneEvent::Returned => self.requeue_turn(),
            PaneEvent::Waiting(obstacle) => self.tell_why_it_waits(*obstacle),
        }
    }

    /// Stores a turn that was typed at the terminal. It is never echoed to a chat, but it has one all the same: the one
    /// where the agent's approvals and files go.
    fn record_terminal_turn(&self, typed: &TerminalTurn, end: &RunEnd) -> Result<Option<Turn>> {
        let (Process::Up(live), parts, now) = (&self.process, self.parts(), Time::now()) else { return Ok(None) };
        let store = &parts.store;
        let last = store.latest_turn(self.id, now)?.map(|last| last.reply_to).filter(|chat| *chat != TERMINAL_CHAT);
        let new = NewTurn {
            conversation: &store.conversation(live.conversation)?,
            person: OWNER,
            reply_to: last.map_or_else(|| store.default_chat(), Ok)?,
            cause: Cause::Terminal,
            request: &Request::of(&typed.request),
            thread: Thread::default(),
            state: TurnState::Done,
        };
        let state = match end {
            RunEnd::Completed => TurnState::Done,
            RunEnd::Aborted => TurnState::Stopped,
            RunEnd::Failed(_) => TurnState::Failed,
        };
        store.atomically(|| {
            if new.conversation.agent.is_none() {
                store.set_agent(self.id, &live.name, now)?;
            }
            let mut turn = Turn { state, ..store.start_turn(store.add_turn(new, now)?, typed.began)? };
            typed
                .messages
                .iter()
                .for_each(|message| prices::add_message(&mut turn.work, message, &parts.config.get().prices));
            typed
                .spent
                .iter()
                .for_each(|spent| prices::add_spent(&mut turn.work, spent.clone(), &parts.config.get().prices));
            store.end_turn(&turn, state, now).map(|()| Some(turn))
        })
    }

    fn requeue_turn(&mut self) -> Result<()> {
        if let Some(active) = &self.active {
            self.parts().store.requeue_turn(&active.turn)?;
            self.active = None;
        }
        Ok(())
    }

    fn tell_why_it_waits(&self, obstacle: Obstacle) -> Result<()> {
        let (parts, Some(active)) = (self.parts(), &self.active) else { return Ok(()) };
        let (lang, name) = (parts.config.get().language, parts.store.session(self.id)?.name);
        let text = match obstacle {
            Obstacle::TerminalTurn => lang.waits_for_terminal_turn(&name),
            Obstacle::Dialog => lang.waits_for_dialog(&name),
            Obstacle::Draft => lang.waits_for_writer(&name),
            Obstacle::NotReady => lang.waits_for_pane(&name),
        };
        parts.send_queue.post(active.turn.reply_to, &Post::text(Purpose::Notice, text)).map(drop)
    }
}
