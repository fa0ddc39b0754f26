//! Turns what the model says into messages.
//!
//! A finished message is held back, since only what follows shows whether it was an answer, a remark before a tool
//! call, an attempt that is tried again, or a plan.

use super::meter::Meter;
use crate::agent::backlog::Backlog;
use crate::agent::{AgentEvent, AgentMessage};
use crate::base::model::{ModelName, Spent, Usage};

/// Holds the model's latest message, and queues the events for messages and usage.
#[derive(Default)]
pub struct MessageBuffer {
    pub events: Backlog,
    pub meter: Meter,
    pub model: String,
    held: Option<Held>,
}

#[derive(Default)]
struct Held {
    text: String,
    is_whole: bool,
    /// Whether it is a remark rather than an answer. Not every model says which.
    is_remark: Option<bool>,
    /// Whether its model call failed. If so, it is shown only if no other attempt follows.
    is_broken: bool,
}

impl MessageBuffer {
    pub fn add_text(&mut self, text: String) {
        self.flush_if_complete();
        self.held.get_or_insert_default().text.push_str(&text);
        self.events.push(AgentEvent::Text(text));
    }

    pub fn end_message(&mut self, text: String, phase: Option<&str>) {
        self.flush_if_complete();
        let is_remark = phase.map(|phase| phase == "commentary");
        self.held = Some(Held { text, is_whole: true, is_remark, is_broken: false });
    }

    pub fn on_retry(&mut self) {
        self.held.iter_mut().for_each(|held| held.is_broken = true);
    }

    pub fn before_tool(&mut self) {
        if let Some(held) = self.held.as_mut().filter(|held| held.is_whole) {
            held.is_remark.get_or_insert(true);
        }
        self.flush_if_complete();
    }

    /// Emits the held message if it is complete, or without its text if it is broken.
    pub fn flush_if_complete(&mut self) {
        match &mut self.held {
            Some(held) if held.is_broken => held.text.clear(),
            Some(held) if held.is_whole => {}
            _ => return,
        }
        self.flush();
    }

    pub fn tell_usage(&mut self) {
        for (model, usage) in self.meter.take() {
            self.events.push(AgentEvent::Spent(Spent { model: Some(ModelName::parse(&model)), usage }));
        }
    }

    /// Takes the proposed plan out of the last message, and returns it.
    pub fn take_plan(&mut self) -> Option<String> {
        let held = self.held.as_mut()?;
        let text = format!("\n{}\n", held.text);
        let (before, rest) = text.split_once("\n<proposed_plan>\n")?;
        let (plan, after) = rest.rsplit_once("\n</proposed_plan>\n")?;
        held.text = format!("{before}\n{after}").trim().to_owned();
        Some(plan.to_owned())
    }

    pub fn flush(&mut self) {
        if let Some(Held { text, is_remark, .. }) = self.held.take() {
            let (interim, model) = (is_remark.unwrap_or_default(), Some(ModelName::parse(&self.model)));
            self.events.push(AgentEvent::Message(AgentMessage { text, interim, model, usage: Usage::default() }));
        }
        self.tell_usage();
    }
}
