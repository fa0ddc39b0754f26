//! Decides whether each run is the chat's or the terminal's, and where it ends. It does no I/O.
//!
//! A run is the chat's from the moment when the transcript shows a message that we have entered. All else is the
//! terminal's, except that a background job reports to whoever spoke last.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::{PaneEvent, TerminalTurn};
use crate::agent::{AgentError, AgentEvent, AgentMessage, Prompt, RunEnd};
use crate::base::model::{ModelName, Spent, Time, ToolUse, Usage};

const NOT_TAKEN: &str = "its terminal did not take the message; look at the pane with `wecrew attach`";

/// A record of any agent's transcript.
#[derive(Debug, PartialEq)]
pub enum Entry {
    Prompt(String),
    /// A background job has ended, and the agent goes on by itself.
    Woke,
    Said(String),
    Thought(String),
    ToolStarted(ToolUse),
    ToolFinished {
        id: String,
        output: String,
        failed: bool,
    },
    Spent(Option<ModelName>, Usage),
    /// Usage that is not of the agent's own model calls, and so does not show that a run is under way.
    SpentAside(Spent),
    Context {
        tokens: Option<u64>,
        window: Option<u64>,
    },
    Compacted,
    /// One of the terminal's own commands is done.
    CommandDone,
    End(RunEnd),
}

/// The first and last letters of a message, by which it is found in the transcript. Agents wrap what is pasted, and put
/// placeholders for images into it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark([String; 2]);

impl Mark {
    const LETTERS: usize = 24;

    pub fn of(text: &str) -> Mark {
        let letters: Vec<char> = letters(text).collect();
        let length = letters.len().min(Mark::LETTERS);
        Mark([&letters[..length], &letters[letters.len() - length..]].map(String::from_iter))
    }

    fn is_in(&self, text: &str) -> bool {
        // Claude Code wraps a paste of several lines, such as our notes, in tags that may fall within either end.
        static WRAPPER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("</?pasted_content[^>]*>").expect("a fixed pattern"));
        let text: String = letters(&WRAPPER.replace_all(text, "")).collect();
        self.0.iter().any(|end| text.contains(end))
    }
}

fn letters(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|letter| letter.is_alphanumeric())
}

/// The state machine that turns a pane's transcript entries into events.
#[derive(Default)]
pub struct PaneRuns {
    pub events: Vec<AgentEvent>,
    /// The chat's messages that have not been entered yet.
    pub pending: VecDeque<Prompt>,
    /// The messages that have been entered, but are not yet in the transcript.
    pub unread: Vec<Mark>,
    pub chat_spoke_last: bool,
    owed: Option<Owed>,
    working: Option<Owner>,
    /// The model's latest text. It is held back, as only what follows tells a remark from an answer.
    said: Option<String>,
}

/// A `Finished` that the session waits for.
#[derive(Default)]
struct Owed {
    has_reached_agent: bool,
    aborting: bool,
    end: Option<RunEnd>,
}

enum Owner {
    Chat,
    Terminal(TerminalTurn),
}

impl PaneRuns {
    pub fn add(&mut self, prompt: Prompt) {
        self.owe();
        self.pending.push_back(prompt);
    }

    pub fn entered(&mut self, marks: Vec<Mark>) {
        self.owe().has_reached_agent = true;
        self.pending.pop_front();
        self.unread.extend(marks);
    }

    /// Forgets the chat's turn if nothing of it has reached the agent, and returns whether it did.
    pub fn take_back(&mut self) -> bool {
        let is_untouched = self.owed.take_if(|owed| !owed.has_reached_agent).is_some();
        self.pending.retain(|_| !is_untouched);
        is_untouched
    }

    pub fn abort(&mut self) {
        self.pending.clear();
        if let Some(owed) = &mut self.owed {
            owed.aborting = true;
        }
        self.finish_if_due();
    }

    /// Fails the turn, because what we entered has not shown up in the transcript.
    pub fn give_up(&mut self) {
        if let Some(owed) = &mut self.owed {
            owed.end = Some(RunEnd::Failed(AgentError::Refused(NOT_TAKEN.into())));
        }
        self.unread.clear();
        self.finish_if_due();
    }

    pub fn is_owing(&self) -> bool {
        self.owed.is_some()
    }

    pub fn is_aborting(&self) -> bool {
        self.owed.as_ref().is_some_and(|owed| owed.aborting)
    }

    pub fn is_working(&self) -> bool {
        self.working.is_some()
    }

    /// Returns the outcome of a run that has stopped without a record of its end.
    pub fn silent_end(&self) -> RunEnd {
        if self.said.is_some() { RunEnd::Completed } else { RunEnd::Aborted }
    }

    pub fn is_for_terminal(&self) -> bool {
        matches!(self.working, Some(Owner::Terminal(_)))
    }

    /// Whether the current run is the chat's. An entered message counts too, as a hook may be ahead of the transcript.
    pub fn is_for_chat(&self) -> bool {
        self.working.as_ref().map_or(!self.unread.is_empty(), |owner| matches!(owner, Owner::Chat))
    }

    pub fn on_entry(&mut self, entry: Entry, now: Time) {
        match entry {
            Entry::Prompt(text) => self.on_prompt(text, now),
            Entry::Woke if self.working.is_none() && self.chat_spoke_last => self.begin_for_chat(),
            Entry::Said(text) => {
                self.owner(now);
                self.flush(false);
                self.said = Some(text);
            }
            Entry::Thought(text) => self.show(AgentEvent::Thinking(text), now),
            Entry::ToolStarted(call) => {
                self.flush(true);
                self.show(AgentEvent::ToolStarted(call), now);
            }
            Entry::ToolFinished { id, output, failed } if self.is_working() => {
                self.show(AgentEvent::ToolFinished { id, output, failed }, now);
            }
            Entry::Spent(model, usage) => {
                self.owner(now);
                self.tell(AgentMessage { text: String::new(), interim: true, model, usage });
            }
            Entry::SpentAside(spent) => match &mut self.working {
                Some(Owner::Terminal(turn)) => turn.spent.push(spent),
                _ => self.events.push(AgentEvent::Spent(spent)),
            },
            Entry::Compacted => self.events.push(AgentEvent::Compacted),
            Entry::End(end) => {
                self.end(end);
                self.finish_if_due();
            }
            Entry::Woke | Entry::ToolFinished { .. } | Entry::Context { .. } | Entry::CommandDone => {}
        }
    }

    /// Ends the run without a `Finished`.
    pub fn end(&mut self, end: RunEnd) {
        self.flush(false);
        match (self.working.take(), &mut self.owed) {
            (Some(Owner::Terminal(turn)), _) => self.events.push(AgentEvent::Pane(PaneEvent::Turn(turn, end))),
            (Some(Owner::Chat), Some(owed)) => owed.end = Some(end),
            _ => {}
        }
    }

    fn on_prompt(&mut self, text: String, now: Time) {
        self.flush(false);
        if let Some(at) = self.unread.iter().position(|mark| mark.is_in(&text)) {
            self.unread.remove(at);
            if self.is_for_terminal() {
                self.end(RunEnd::Completed);
            }
            self.begin_for_chat();
        } else if let Owner::Terminal(turn) = self.owner(now) {
            turn.request = format!("{}\n\n{text}", turn.request).trim().to_owned();
        }
    }

    fn begin_for_chat(&mut self) {
        self.owe().has_reached_agent = true;
        (self.working, self.chat_spoke_last) = (Some(Owner::Chat), true);
    }

    fn owe(&mut self) -> &mut Owed {
        if self.owed.is_none() {
            self.events.push(AgentEvent::Started);
        }
        self.owed.get_or_insert_default()
    }

    fn owner(&mut self, now: Time) -> &mut Owner {
        self.chat_spoke_last &= self.working.is_some();
        self.working.get_or_insert(Owner::Terminal(TerminalTurn { began: now, ..TerminalTurn::default() }))
    }

    fn show(&mut self, event: AgentEvent, now: Time) {
        if let Owner::Chat = self.owner(now) {
            self.events.push(event);
        }
    }

    fn flush(&mut self, interim: bool) {
        if let Some(text) = take(&mut self.said) {
            self.tell(AgentMessage { text, interim, ..AgentMessage::default() });
        }
    }

    fn tell(&mut self, message: AgentMessage) {
        match &mut self.working {
            Some(Owner::Terminal(turn)) => turn.messages.push(message),
            _ => self.events.push(AgentEvent::Message(message)),
        }
    }

    fn finish_if_due(&mut self) {
        let is_due = self.pending.is_empty() && self.unread.is_empty() && !self.is_for_chat();
        if let Some(Owed { aborting, end, .. }) = self.owed.take_if(|_| is_due) {
            let end = end.filter(|end| !aborting || *end == RunEnd::Completed).unwrap_or(RunEnd::Aborted);
            self.events.push(AgentEvent::Finished { end, background: false });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn enter(runs: &mut PaneRuns, text: &str) {
        runs.add(Prompt::default());
        runs.entered(vec![Mark::of(text)]);
    }

    /// `>` is a prompt, `.` the end of a run and `~` a wake-up. Anything else is said.
    fn play(runs: &mut PaneRuns, script: &[&str]) -> Vec<String> {
        for line in script {
            let entry = match (*line, line.strip_prefix('>')) {
                (_, Some(prompt)) => Entry::Prompt(prompt.into()),
                (".", _) => Entry::End(RunEnd::Completed),
                ("~", _) => Entry::Woke,
                (said, _) => Entry::Said(said.into()),
            };
            runs.on_entry(entry, Time(0));
        }
        let show = |event| match event {
            AgentEvent::Message(message) => message.text,
            AgentEvent::Finished { end, .. } => format!("{end:?}"),
            AgentEvent::Pane(PaneEvent::Turn(turn, _)) => {
                format!("terminal {:?}: {}", turn.request, turn.messages[0].text)
            }
            other => format!("{other:?}"),
        };
        runs.events.drain(..).map(show).collect()
    }

    #[test]
    fn a_terminal_turn_that_got_in_first_is_not_the_chats_answer() {
        let runs = &mut PaneRuns::default();
        enter(runs, "看看\n这个");
        let told = play(runs, &[">mine", "private", ".", ">[Image #1] <pasted>看看 这个</pasted>", "answer", "."]);
        assert_eq!(told, ["Started", "terminal \"mine\": private", "answer", "Completed"]);
    }

    #[test]
    fn a_steering_message_that_gets_its_own_run_belongs_to_the_same_turn() {
        let runs = &mut PaneRuns::default();
        enter(runs, "one");
        play(runs, &[">one"]);
        enter(runs, "two");
        assert_eq!(play(runs, &["first", ".", ">two", "second", "."]), ["first", "second", "Completed"]);
    }

    #[test]
    fn a_background_job_reports_to_whoever_spoke_last() {
        let runs = &mut PaneRuns::default();
        enter(runs, "one");
        play(runs, &[">one", "begun", "."]);
        assert_eq!(play(runs, &["~", "done", "."]), ["Started", "done", "Completed"]);
        assert_eq!(play(runs, &[">two", "a", ".", "~", "b", "."]), ["terminal \"two\": a", "terminal \"\": b"]);
    }

    #[test]
    fn only_a_turn_that_never_reached_the_agent_can_be_taken_back() {
        let runs = &mut PaneRuns::default();
        runs.add(Prompt::default());
        assert!(runs.take_back() && runs.pending.is_empty());
        enter(runs, "one");
        assert!(!runs.take_back());
        runs.give_up();
        assert!(play(runs, &[]).last().unwrap().contains("did not take"));
    }
}
