//! Masks what is about to be stored.
//!
//! Each type names its own texts. Masking a row's JSON as a whole would be shorter, but a password that is also the
//! name of a field or a variant would then leave a row that cannot be read.

use std::path::PathBuf;

use serde_json::Value;

use super::{MASK, redact, redact_known, redact_to_names};
use crate::base::model::{
    CallPart, Concern, OutFile, Outbound, PastConversation, Pattern, Pipeline, PipelineStep, Request, Rule, Subject,
    Substitution, TaskProblem, ToolEffect, ToolUse, Trigger, Trouble, Work,
};

/// A value whose texts can have their secrets masked before it is stored or shown.
pub trait Redact {
    /// Returns a copy without secrets.
    fn redacted(&self) -> Self;
}

impl<T: Redact> Redact for Vec<T> {
    fn redacted(&self) -> Self {
        self.iter().map(T::redacted).collect()
    }
}

impl<T: Redact> Redact for Option<T> {
    fn redacted(&self) -> Self {
        self.as_ref().map(T::redacted)
    }
}

impl Redact for String {
    fn redacted(&self) -> Self {
        redact_known(self)
    }
}

/// A path is never masked for its shape, as whoever approves a call must see which file is meant.
impl Redact for PathBuf {
    fn redacted(&self) -> Self {
        redact_known(&self.to_string_lossy()).into()
    }
}

impl Redact for Value {
    fn redacted(&self) -> Self {
        match self {
            Value::String(text) => redact(text).into(),
            Value::Array(items) => items.redacted().into(),
            Value::Object(fields) => fields.iter().map(|(name, field)| (redact(name), field.redacted())).collect(),
            other => other.clone(),
        }
    }
}

impl Redact for ToolUse {
    fn redacted(&self) -> Self {
        let ToolUse { id, name, input, effects } = self;
        ToolUse { id: id.clone(), name: name.clone(), input: input.redacted(), effects: effects.redacted() }
    }
}

impl Redact for ToolEffect {
    fn redacted(&self) -> Self {
        match self {
            ToolEffect::Shell { command, cwd } => ToolEffect::Shell { command: redact(command), cwd: cwd.redacted() },
            ToolEffect::Typed(line) => ToolEffect::Typed(redact(line)),
            ToolEffect::Read(path) => ToolEffect::Read(path.redacted()),
            ToolEffect::Write(path) => ToolEffect::Write(path.redacted()),
            ToolEffect::Delete(path) => ToolEffect::Delete(path.redacted()),
            ToolEffect::Code { language, source } => {
                ToolEffect::Code { language: language.clone(), source: redact(source) }
            }
            ToolEffect::Fetch(what) => ToolEffect::Fetch(redact(what)),
            ToolEffect::Escalate(what) => ToolEffect::Escalate(redact(what)),
            ToolEffect::Publish(what) => ToolEffect::Publish(redact(what)),
            ToolEffect::Delegate | ToolEffect::Mcp { .. } | ToolEffect::Unknown => self.clone(),
        }
    }
}

impl Redact for Trigger {
    fn redacted(&self) -> Self {
        let Trigger { part, concerns, paths, values, recovery } = self;
        let part = match part {
            CallPart::Command { text, place } => CallPart::Command { text: redact(text), place: place.redacted() },
            CallPart::ToolEffect(_) | CallPart::Whole => part.clone(),
        };
        let paths = paths.iter().map(|(touch, path)| (*touch, path.redacted())).collect();
        Trigger { part, concerns: concerns.redacted(), paths, values: values.redacted(), recovery: *recovery }
    }
}

impl Redact for Concern {
    fn redacted(&self) -> Self {
        match self {
            Concern::WritesOutside(path) => Concern::WritesOutside(path.redacted()),
            Concern::ReadsOutside(path) => Concern::ReadsOutside(path.redacted()),
            Concern::Overwrites(path) => Concern::Overwrites(path.redacted()),
            Concern::Moves(path) => Concern::Moves(path.redacted()),
            Concern::AskRule(words) => {
                Concern::AskRule(redact(&words.join(" ")).split(' ').map(String::from).collect())
            }
            Concern::Credentials(what) => Concern::Credentials(what.redacted()),
            other => other.clone(),
        }
    }
}

impl Redact for Substitution {
    fn redacted(&self) -> Self {
        let Substitution { name, text } = self;
        let is_secret = redact(&format!("{name}={text}")) == format!("{name}={MASK}");
        Substitution { name: name.redacted(), text: if is_secret { MASK.into() } else { redact(text) } }
    }
}

impl Redact for Rule {
    fn redacted(&self) -> Self {
        let pattern = |pattern: &Pattern| match pattern {
            // The words are masked together too, since a short password is known by the flag before it.
            Pattern::Command(words) => match redact(&words.join(" ")) {
                masked if masked != words.join(" ") => Pattern::Command(masked.split(' ').map(String::from).collect()),
                _ => pattern.clone(),
            },
            Pattern::Overwrite(path) => Pattern::Overwrite(path.redacted()),
            Pattern::Tool(_) | Pattern::Edits => pattern.clone(),
        };
        match self {
            Rule::Allow(what) => Rule::Allow(pattern(what)),
            Rule::Ask(what) => Rule::Ask(pattern(what)),
            Rule::Deny(what) => Rule::Deny(pattern(what)),
            Rule::Trust(folder) => Rule::Trust(folder.redacted()),
        }
    }
}

impl Redact for Work {
    fn redacted(&self) -> Self {
        let trouble = self.trouble.as_ref().map(|trouble| match trouble {
            Trouble::Died(words) => Trouble::Died(redact(words)),
            Trouble::Failed(words) => Trouble::Failed(redact(words)),
            Trouble::OverBudget(_) | Trouble::Cut(_) => trouble.clone(),
        });
        let (answers, remark) = (self.answers.redacted(), self.remark.redacted());
        Work { answers, remark, trouble, spent: self.spent.clone(), ..*self }
    }
}

impl Redact for Request {
    fn redacted(&self) -> Self {
        Request {
            text: redact_to_names(&self.text),
            quoted: self.quoted.clone(),
            frame: redact_to_names(&self.frame),
            ..*self
        }
    }
}

impl Redact for Pipeline {
    fn redacted(&self) -> Self {
        let step = |step: &PipelineStep| PipelineStep { task: redact_to_names(&step.task), ..*step };
        let until = self.until.as_deref().map(redact_to_names);
        Pipeline { steps: self.steps.iter().map(step).collect(), until, ..*self }
    }
}

impl Redact for TaskProblem {
    fn redacted(&self) -> Self {
        match self {
            TaskProblem::Need(words) => TaskProblem::Need(words.redacted()),
            TaskProblem::Died(words) => TaskProblem::Died(redact(words)),
            TaskProblem::Failed(words) => TaskProblem::Failed(redact(words)),
            TaskProblem::Misfit(words) => TaskProblem::Misfit(redact(words)),
            TaskProblem::Unreachable(words) => TaskProblem::Unreachable(redact(words)),
            other => other.clone(),
        }
    }
}

impl Redact for Outbound {
    fn redacted(&self) -> Self {
        match self {
            Outbound::Text(text) => Outbound::Text(text.redacted()),
            Outbound::File(file) => Outbound::File(OutFile { name: file.name.redacted(), ..file.clone() }),
        }
    }
}

/// Only the titles of past conversations are masked. What a question would put into force, such as a setting or a
/// schedule's check, has to stay as it is.
impl Redact for Subject {
    fn redacted(&self) -> Self {
        let Subject::Resume(found) = self else { return self.clone() };
        let masked = |(agent, past): &(String, PastConversation)| {
            (agent.clone(), PastConversation { title: redact(&past.title), ..past.clone() })
        };
        Subject::Resume(found.iter().map(masked).collect())
    }
}
