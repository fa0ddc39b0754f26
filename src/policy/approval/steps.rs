//! Notes which part of a call each finding belongs to, so that a question can show all the parts that caused it.
//!
//! A step is one tool effect of the call, or one pipeline of a command. Steps nest, as in `sh -c '…'`, and a finding
//! belongs to the innermost.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::PathBuf;

use super::expand::HOLES;
use super::findings::rank;
use crate::base::model::{CallPart, Concern, Recovery, Substitution, Touch, Trigger};

/// The number of a step, unique within one tool call.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct StepId(usize);

/// The steps of one tool call: a stack of those being followed, and the finished ones that may cause a question.
#[derive(Default)]
pub struct Steps {
    open: Vec<Step>,
    kept: Vec<(CallPart, Step)>,
    begun: usize,
}

/// The findings for one tool effect or one pipeline.
#[derive(Default)]
pub struct Step {
    pub id: StepId,
    pub concerns: Vec<Concern>,
    pub paths: Vec<(Touch, PathBuf)>,
    pub values: Vec<Substitution>,
    pub recovery: Option<Recovery>,
    pub changes: bool,
    pub downloads: bool,
    /// The inner steps whose findings it has taken over.
    absorbed: Vec<StepId>,
}

impl Steps {
    pub fn begin(&mut self) {
        self.begun += 1;
        self.open.push(Step { id: StepId(self.begun), ..Step::default() });
    }

    pub fn end(&mut self) -> Step {
        self.open.pop().unwrap_or_default()
    }

    /// Changes the step that is being followed.
    pub fn note<T: Default>(&mut self, change: impl FnOnce(&mut Step) -> T) -> T {
        self.open.last_mut().map(change).unwrap_or_default()
    }

    pub fn keep(&mut self, part: CallPart, step: Step) {
        self.kept.push((part, step));
    }

    /// Returns the steps that ask, in the order in which they would run. One that a loop repeats is listed once.
    /// `uncovered` are those with a change that no rule or window allows.
    pub fn triggers(self, uncovered: &HashSet<StepId>) -> Vec<Trigger> {
        let runs_download = self.kept.iter().any(|(_, step)| step.concerns.contains(&Concern::RunsDownload));
        let (mut triggers, mut places) = (Vec::<Trigger>::new(), HashMap::new());
        for (part, mut step) in self.kept {
            step.concerns.extend((step.downloads && runs_download).then_some(Concern::RunsDownload));
            let changes = step.absorbed.iter().chain([&step.id]).any(|id| uncovered.contains(id));
            step.concerns.extend((step.concerns.is_empty() && changes).then_some(Concern::Change));
            if step.concerns.is_empty() {
                continue;
            }
            let at = *places.entry(part.clone()).or_insert(triggers.len());
            if at == triggers.len() {
                triggers.push(Trigger::of(part, Vec::new()));
            }
            triggers[at].values.extend(step.unexplained_values());
            triggers[at].concerns.extend(step.concerns);
            triggers[at].paths.extend(step.paths);
            triggers[at].recovery = Recovery::of_both(triggers[at].recovery, step.recovery);
        }
        for Trigger { concerns, paths, values, .. } in &mut triggers {
            concerns.sort_by_key(rank);
            keep_first(concerns);
            keep_first(paths);
            keep_first(values);
        }
        triggers
    }
}

impl Step {
    pub(super) fn absorb(&mut self, inner: Step) {
        self.concerns.extend(inner.concerns);
        self.paths.extend(inner.paths);
        self.values.extend(inner.values);
        self.absorbed.extend(inner.absorbed.into_iter().chain([inner.id]));
        self.recovery = Recovery::of_both(self.recovery, inner.recovery);
        self.changes |= inner.changes;
        self.downloads |= inner.downloads;
    }

    /// Notes what a name stands for, unless nothing is known of that.
    pub(super) fn substitute(&mut self, name: &str, text: &str) {
        if text.contains(|letter: char| !letter.is_whitespace() && !HOLES.contains(&letter)) {
            let [name, text] = [name, text.trim_end()].map(|it| it.replace(HOLES, "*"));
            self.values.push(Substitution { name, text });
        }
    }

    /// Takes the values, less those that only name one of the paths.
    fn unexplained_values(&mut self) -> Vec<Substitution> {
        const MOST_COMPARED: usize = 8;
        let is_path = |text: &str| self.paths.iter().take(MOST_COMPARED).any(|(_, path)| path.ends_with(text));
        let values = std::mem::take(&mut self.values).into_iter();
        values.filter(|value| !is_path(value.text.trim_start_matches("./"))).collect()
    }
}

fn keep_first<T: Clone + Eq + Hash>(items: &mut Vec<T>) {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
}
