//! All that is open, and a person's word on it.

use super::{OpResult, Ops, Outcome, Reply, refuse, say};
use crate::base::model::{
    Caller, ChatId, Choice, Person, Ruling, Task, TaskId, TaskKind, TaskState, TicketId, TurnState,
};
use crate::base::text::excerpt;
use crate::work::task::is_asking;

const MOST_LISTED: usize = 20;

impl Ops {
    pub(super) fn todo(&self, caller: &Caller) -> OpResult {
        let (lang, mut lines) = (self.lang, Vec::new());
        let mut tasks = self.store.open_tasks()?;
        tasks.sort_by_key(|task| task.state.is_active());
        for task in &tasks {
            if self.is_in_sight(caller, task.chat)? && !matches!(task.kind, TaskKind::Merge { .. }) {
                lines.push(self.task_line(task)?);
            }
        }
        let has_tasks = !lines.is_empty();
        for ticket in self.store.open_tickets()? {
            if self.is_in_sight(caller, self.store.turn(ticket.opener.turn)?.reply_to)? {
                let members = self.store.tasks_of_ticket(ticket.id)?;
                let done = members.iter().filter(|member| !member.state.is_open()).count();
                let opener = self.store.session(ticket.opener.session)?.name;
                lines.push(lang.ticket_line(ticket.id, &opener, &excerpt(&ticket.title), done, members.len()));
            }
        }
        let questions = self.store.open_questions(caller.chat.id)?;
        let waiting = questions.iter().filter(|question| !question.subject.is_offer());
        lines.extend(waiting.map(|question| lang.question_line(&question.code, &excerpt(question.gist()))));
        lines.extend(self.held_lines(&self.store.turns_for(caller.chat.id, TurnState::Held)?));
        let unlisted = lines.drain(MOST_LISTED.min(lines.len())..).count();
        lines.extend((unlisted > 0).then(|| lang.and_more(unlisted)));
        lines.extend(has_tasks.then(|| lang.todo_hint()));
        say(if lines.is_empty() { lang.nothing_open() } else { lines.join("\n") })
    }

    pub(super) fn task_line(&self, task: &Task) -> OpResult<String> {
        let (worker, state) = (self.store.session(task.worker)?.name, self.lang.task_state(task.state));
        let why = task.setback.as_ref().map(|setback| format!("\n   {}", excerpt(&self.lang.setback(setback))));
        Ok(format!("#{} {state} · .{worker} · {}{}", task.id, excerpt(&task.objective), why.unwrap_or_default()))
    }

    pub(super) fn rule(&self, caller: &Caller, id: TaskId, ruling: Ruling) -> OpResult {
        let lang = self.lang;
        let task = match self.store.find_task(id)? {
            Some(task) if self.is_in_sight(caller, task.chat)? => task,
            _ => return refuse(lang.no_such_task(id)),
        };
        if !self.has_say(caller, task.person)? {
            return refuse(lang.not_your_task());
        }
        let is_reviewed = matches!(task.kind, TaskKind::Dispatch | TaskKind::Hub);
        match (ruling, task.state) {
            (Ruling::Accept(words), TaskState::NeedsReview) => {
                self.tasks.accept(&task, &if words.is_empty() { lang.accepted_in_chat() } else { words })?;
                say(lang.work_accepted(id))
            }
            (Ruling::Rework(_), _) if self.store.is_removed(task.worker)? => {
                refuse(lang.no_such_session(&self.store.session(task.worker)?.name))
            }
            (Ruling::Rework(words), TaskState::NeedsReview | TaskState::Blocked | TaskState::Failed)
                if is_reviewed || is_asking(&task) =>
            {
                match task.kind {
                    TaskKind::Hub => self.hub.rework(&task, &words)?,
                    _ => self.tasks.rework(&task, &words)?,
                };
                Ok(Outcome::Now(Reply::costing_tokens(lang.work_sent_back(id, &self.store.session(task.worker)?.name))))
            }
            (Ruling::Cancel, state) if state.is_open() => {
                self.tasks.withdraw(&task).map_err(Into::into).and_then(|_| say(lang.work_cancelled(id)))
            }
            (_, state) => refuse(lang.task_is(id, &lang.task_state(state))),
        }
    }

    pub(super) fn answer_review(&self, caller: &Caller, id: TaskId, choice: Choice) -> OpResult {
        let ruling = match (self.store.task(id)?.state, choice) {
            (TaskState::Blocked, Choice::Option(0)) => Ruling::Rework(String::new()),
            (TaskState::Blocked, _) => Ruling::Cancel,
            (_, Choice::Option(0)) => Ruling::Accept(String::new()),
            (_, Choice::Text(feedback)) => Ruling::Rework(feedback),
            _ => Ruling::Rework(String::new()),
        };
        self.rule(caller, id, ruling)
    }

    pub(super) fn close_ticket(&self, caller: &Caller, id: TicketId) -> OpResult {
        let ticket = self.store.open_tickets()?.into_iter().find(|ticket| ticket.id == id);
        match ticket.map(|ticket| self.store.turn(ticket.opener.turn).map(|turn| (ticket, turn))).transpose()? {
            Some((ticket, turn)) if self.is_in_sight(caller, turn.reply_to)? => {
                if !self.has_say(caller, turn.person)? {
                    return refuse(self.lang.not_your_task());
                }
                self.tasks.close_ticket(&ticket, "")?;
                say(self.lang.ticket_closed(id))
            }
            _ => refuse(self.lang.no_such_ticket(id)),
        }
    }

    /// On work that is for that person.
    pub(super) fn has_say(&self, caller: &Caller, whose: Person) -> crate::store::Result<bool> {
        Ok(caller.person == whose || self.store.is_approver(&caller.chat, caller.person)?)
    }

    fn is_in_sight(&self, caller: &Caller, chat: ChatId) -> OpResult<bool> {
        Ok(self.store.chat(chat)?.crew == caller.chat.crew)
    }
}
