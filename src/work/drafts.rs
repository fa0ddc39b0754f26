//! Turns the events of running turns into drafts, the live previews that some channels can show.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use tokio::sync::broadcast::{self, error::RecvError};
use tokio::time::{Instant, timeout_at};

use crate::base::model::{Audience, Cause, TurnId, TurnState, Verbosity};
use crate::base::redact::redact_unfinished;
use crate::base::text::{Lang, clip};
use crate::chat::channel::{Channels, Draft};
use crate::store::persist;
use crate::store::{Result, Store};
use crate::work::session::news::{Step, TurnNews};

/// How long events are gathered before a draft is updated.
const BATCH_WINDOW: Duration = Duration::from_millis(50);
const MOST_TOOLS: usize = 12;
const LINE_CHARS: usize = 80;
const TEXT_CHARS: usize = 3500;
/// How much streamed text is kept. It is more than is ever shown, so that a secret is still whole when it is redacted.
const KEPT_BYTES: usize = 32 << 10;

/// The service that listens to `TurnNews` and keeps each running turn's draft up to date.
pub struct DraftWriter {
    pub store: Store,
    pub channels: Channels,
    pub lang: Lang,
}

#[derive(Default)]
struct DraftState {
    /// The newest tool calls, each as its id, its state and its line.
    tools: VecDeque<(String, Mark, String)>,
    earlier_tools: usize,
    thought: String,
    text: String,
    /// `text` is a whole message, so the next text begins another.
    is_text_whole: bool,
    has_changed: bool,
}

#[derive(Clone, Copy)]
enum Mark {
    Running,
    Done,
    Failed,
}

impl DraftWriter {
    pub async fn serve(self, mut news: broadcast::Receiver<TurnNews>) {
        let (mut stories, mut due) = (HashMap::<TurnId, DraftState>::new(), None);
        loop {
            let heard = match due {
                Some(due) if due <= Instant::now() => None,
                Some(due) => timeout_at(due, news.recv()).await.ok(),
                None => Some(news.recv().await),
            };
            match heard {
                Some(Ok(TurnNews { turn, step })) => stories.entry(turn).or_default().hear(step, self.lang),
                // Any turn's end may be among the missed events, so all are looked at again.
                Some(Err(RecvError::Lagged(_))) => stories.values_mut().for_each(|story| story.has_changed = true),
                Some(Err(RecvError::Closed)) => return,
                None => {
                    persist(|| self.tell(&mut stories)).await;
                    due = None;
                    continue;
                }
            }
            due.get_or_insert_with(|| Instant::now() + BATCH_WINDOW);
        }
    }

    /// Shows or ends the draft of each turn that has changed.
    /// The store says whether a turn is over, so no draft can follow its answer.
    fn tell(&self, stories: &mut HashMap<TurnId, DraftState>) -> Result<()> {
        let mut over = Vec::new();
        for (id, story) in stories.iter_mut().filter(|(_, story)| story.has_changed) {
            let turn = self.store.turn(*id)?;
            let chat = self.store.chat(turn.reply_to)?;
            let is_over = !matches!(turn.state, TurnState::Running | TurnState::Asking);
            match self.channels.of(&chat).drafts() {
                Some(drafts) if is_over => drafts.end(*id, self.store.is_answer_waiting(chat.id, *id)?),
                // An agent that woke by itself may well have nothing to say, and a question should stay the last thing
                // shown.
                Some(drafts)
                    if turn.cause != Cause::Agent
                        && turn.state == TurnState::Running
                        && turn.thread.audience == Audience::Chat =>
                {
                    drafts.show(chat.id, turn.person.id, *id, story.draft(self.store.verbosity(chat.id)?, self.lang))
                }
                _ => {}
            }
            story.has_changed = false;
            over.extend(is_over.then_some(*id));
        }
        stories.retain(|id, _| !over.contains(id));
        Ok(())
    }
}

impl DraftState {
    fn hear(&mut self, step: Step, lang: Lang) {
        self.has_changed = true;
        match step {
            Step::Began | Step::Ended => {}
            Step::Thinking(more) => append(&mut self.thought, &more),
            Step::Text(more) => {
                if std::mem::take(&mut self.is_text_whole) {
                    self.text.clear();
                }
                self.thought.clear();
                append(&mut self.text, &more);
            }
            Step::Message(text) => (self.text, self.is_text_whole) = (text, true),
            Step::ToolStarted(call) => {
                self.thought.clear();
                let line = clip(&lang.call(&call), LINE_CHARS).replace('`', "'");
                self.tools.push_back((call.id, Mark::Running, line));
                self.earlier_tools += self.tools.drain(..self.tools.len().saturating_sub(MOST_TOOLS)).count();
            }
            Step::ToolFinished { id, failed } => {
                if let Some((_, mark, _)) = self.tools.iter_mut().rfind(|(known, ..)| *known == id) {
                    *mark = if failed { Mark::Failed } else { Mark::Done };
                }
            }
        }
    }

    fn draft(&self, verbosity: Verbosity, lang: Lang) -> Draft {
        let text = ending(&redact_unfinished(&self.text), TEXT_CHARS);
        let (tools, thought_chars) = match verbosity {
            Verbosity::Off => return Draft { steps: String::new(), text },
            Verbosity::Brief => (3, 60),
            Verbosity::Full => (MOST_TOOLS, 400),
        };
        let hidden = self.tools.len().saturating_sub(tools);
        let mut lines = Vec::from_iter(
            Some(hidden + self.earlier_tools).filter(|count| *count > 0).map(|count| lang.earlier_steps(count)),
        );
        lines.extend(self.tools.iter().skip(hidden).map(|(_, mark, line)| format!("{} `{line}`", mark.sign())));
        let thought = clip(&ending(&redact_unfinished(&self.thought), thought_chars), thought_chars + 1);
        lines.extend((!thought.is_empty()).then(|| format!("💭 {thought}")));
        Draft { steps: Vec::from_iter(lines.iter().map(|line| format!("> {line}"))).join("\n"), text }
    }
}

impl Mark {
    fn sign(self) -> char {
        match self {
            Mark::Running => '⏳',
            Mark::Done => '✓',
            Mark::Failed => '✗',
        }
    }
}

fn append(text: &mut String, more: &str) {
    text.push_str(more);
    if text.len() > 2 * KEPT_BYTES {
        text.drain(..text.floor_char_boundary(text.len() - KEPT_BYTES));
    }
}

fn ending(text: &str, most: usize) -> String {
    text.char_indices()
        .nth_back(most)
        .map_or(text.to_owned(), |(at, _)| format!("…{}", &text[text.ceil_char_boundary(at + 1)..]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::model::{ToolEffect, ToolUse};

    #[test]
    fn a_draft_shows_as_much_as_the_chat_wants_and_always_fits_a_frame() {
        let mut story = DraftState::default();
        for number in 1..=20 {
            let effects = vec![ToolEffect::Shell { command: format!("echo `{number}`"), cwd: None }];
            story.hear(Step::ToolStarted(ToolUse { id: number.to_string(), effects, ..ToolUse::default() }), Lang::En);
            story.hear(Step::ToolFinished { id: (number - 1).to_string(), failed: number == 20 }, Lang::En);
        }
        story.hear(Step::Message("First".into()), Lang::En);
        story.hear(Step::Text("Second".into()), Lang::En);
        story.hear(Step::Thinking("one\n\ntwo".into()), Lang::En);
        let steps = "> 17 earlier steps\n> ✓ `$ echo '18'`\n> ✗ `$ echo '19'`\n> ⏳ `$ echo '20'`\n> 💭 one two";
        assert_eq!(story.draft(Verbosity::Brief, Lang::En), Draft { steps: steps.into(), text: "Second".into() });
        assert_eq!(story.draft(Verbosity::Off, Lang::En).steps, "");

        let flood = "😀".repeat(50_000);
        for _ in 0..MOST_TOOLS {
            story.hear(Step::ToolStarted(ToolUse { name: flood.clone(), ..ToolUse::default() }), Lang::En);
        }
        story.hear(Step::Text(flood.clone()), Lang::En);
        story.hear(Step::Thinking(flood), Lang::En);
        let Draft { steps, text } = story.draft(Verbosity::Full, Lang::En);
        assert!(steps.len() + text.len() < 20_400 && text.starts_with('…'));
    }
}
