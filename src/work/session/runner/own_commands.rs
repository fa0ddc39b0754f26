//! Starts a turn that runs one of the agent's own commands, once the shell commands within that have been allowed.

use std::sync::Arc;

use tokio::sync::oneshot::{self, error::TryRecvError};

use super::{Process, Runner};
use crate::agent::{Agent, AgentCommand, AgentEvent, Permission, PermissionRequest, Prompt, PromptText};
use crate::base::model::{Cause, Post, Purpose, Time, ToolEffect, ToolUse, Turn};
use crate::language::own_command::OwnCommandLine;
use crate::store::Result;
use crate::work::session::ending::Ending;
use crate::work::session::own_commands::{self, Found};
use crate::work::session::starting;

/// The topic under which a conversation's person has been told that a skill's inline commands are not seen.
const UNSEEN: &str = "(inline commands)";

/// A prompt that is sent only if the permission comes.
pub struct HeldPrompt {
    permission: oneshot::Receiver<Permission>,
    prompt: Prompt,
}

/// Returns the command that a turn calls, with its arguments. If the agent has none of that name, the turn is only words.
pub async fn called_by(turn: &Turn, agent: &dyn Agent) -> Option<(AgentCommand, String)> {
    let is_call = turn.request.may_be_command && turn.cause == Cause::Message;
    let line = OwnCommandLine::parse(&turn.request.text).filter(|_| is_call)?;
    match own_commands::find(agent, &line).await {
        Found::Command(command) => Some((command, line.arguments.to_owned())),
        Found::Kept | Found::Nothing => None,
    }
}

impl Runner {
    /// Starts the turn. It gets no notes and no material, which the agent would take for the command's arguments.
    pub(super) async fn start_command(
        &mut self,
        turn: Turn,
        agent: Arc<dyn Agent>,
        (command, arguments): (AgentCommand, String),
    ) -> Result<()> {
        let Some(prompt) = self.prompt_for(&turn, PromptText::command(&command.call, &arguments))? else {
            return Ok(());
        };
        let (parts, Process::Up(live)) = (&self.sessions.clone().parts, &self.process) else { return Ok(()) };
        let (store, conversation) = (&parts.store, parts.store.conversation(turn.conversation)?);
        let inline = agent.inline_commands(&command, &arguments, &conversation.workspace);
        let turn = store.atomically(|| {
            if conversation.agent.is_none() {
                store.set_agent(turn.session, &live.name, Time::now())?;
            }
            if inline.is_none() && !store.told(conversation.id)?.iter().any(|(topic, _)| topic == UNSEEN) {
                store.set_told(conversation.id, UNSEEN, &command.call)?;
                let text = parts.config.get().language.inline_commands_unseen(&command.names[0]);
                parts.send_queue.post(turn.reply_to, &Post::text(Purpose::Notice, text))?;
            }
            self.sessions.warn_of_collision(&turn, &conversation.workspace)?;
            store.start_turn(turn.id, Time::now())
        })?;
        starting::prepare(parts, &turn).await;
        let (id, cwd) = (turn.id, Some(conversation.workspace.clone()));
        self.begin(turn, conversation.workspace);
        self.pane().inspect(|pane| pane.expect(id));
        // A command may write with no tool call, so it is put to the policy as one, which also takes the checkpoint.
        let shell = |command| ToolEffect::Shell { command, cwd: cwd.clone() };
        let effects = inline.into_iter().flatten().map(shell).collect();
        let subject = ToolUse { id: format!("command-{id}"), name: command.call, effects, ..ToolUse::default() };
        let (reply, permission) = oneshot::channel();
        self.held_prompt = Some(HeldPrompt { permission, prompt });
        self.on_agent_event(AgentEvent::Permit(PermissionRequest { subject, reply })).await?;
        self.send_held_prompt()
    }

    /// Sends the held prompt if it has been allowed, and ends its turn if it has been refused.
    pub(super) fn send_held_prompt(&mut self) -> Result<()> {
        let Some(mut held) = self.held_prompt.take() else { return Ok(()) };
        let (Some(active), Process::Up(live)) = (&mut self.active, &self.process) else { return Ok(()) };
        match held.permission.try_recv() {
            _ if active.ending.is_some() => {}
            Err(TryRecvError::Empty) => self.held_prompt = Some(held),
            Ok(Permission::Granted) => live.agent.prompt(held.prompt),
            Ok(Permission::Refused(_)) | Err(TryRecvError::Closed) => {
                active.end(Ending::Stopped);
                let parts = &self.sessions.parts;
                let text = parts.config.get().language.own_command_refused();
                parts.send_queue.post(active.turn.reply_to, &Post::text(Purpose::Reply, text))?;
                self.sessions.look(self.id);
            }
        }
        Ok(())
    }
}
