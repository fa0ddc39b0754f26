//! `/todo` lists the open tasks, tickets and questions, and takes a person's decision on a task or ticket.

use super::common::{Reviews, Ruling, Turns};
use super::{Access, Command, Entry, OpResult, Operation, Parsed, Parser, Privacy, Repeat, Right, Topic, refuse, say};
use crate::base::model::{Caller, Decider, TaskId, TaskKind, TicketId, TurnState};
use crate::base::text::{Lang, Words, excerpt};
use crate::chat::question::Questions;
use crate::language::slash::{first_word, keyword};
use crate::store::Store;
use crate::work::task::Tasks;

const MOST_LISTED: usize = 20;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["todo"],
    topic: Topic::Team,
    help: Words {
        zh: "/todo 所有未了结的事\n/todo ok 编号 验收\n/todo redo 编号 意见 返工\n/todo rm 编号 取消\n/todo close 编号 关闭工单",
        en: "/todo all that is open\n\
                 /todo ok N accept\n\
                 /todo redo N FEEDBACK send back\n\
                 /todo rm N cancel\n\
                 /todo close N close a ticket",
    },
    forms: "`/todo`, `/todo ok|rm N`, `/todo redo N FEEDBACK`, `/todo close N`",
    manual: "Lists open tasks, tickets and questions; accepts, cancels or sends back a task; closes a ticket",
    parse: Parser::Text(|rest| parse(rest).map(|todo| Parsed::Run(todo.into()))),
});

/// The forms of `/todo`. `/tasks` parses its decisions into this too.
#[derive(Debug)]
pub enum Todo {
    List,
    Rule(TaskId, Ruling),
    CloseTicket(TicketId),
}

impl Operation for Todo {
    type Uses = Uses;

    fn access(&self) -> Access {
        match self {
            Todo::List => Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again },
            Todo::Rule(..) | Todo::CloseTicket(_) => {
                Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
            }
        }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        match self {
            Todo::List => uses.todo(caller),
            Todo::Rule(task, ruling) => uses.reviews.rule(caller, task, ruling),
            Todo::CloseTicket(ticket) => uses.close_ticket(caller, ticket),
        }
    }
}

uses! {
    pub struct Uses {
        store: Store,
        tasks: Tasks,
        turns: Turns,
        questions: Questions,
        reviews: Reviews,
        lang: Lang,
    }
}

impl Uses {
    fn todo(&self, caller: &Caller) -> OpResult {
        let (lang, mut lines) = (self.lang, Vec::new());
        let mut tasks = self.store.open_tasks()?;
        tasks.sort_by_key(|task| task.state.is_active());
        for task in &tasks {
            if self.reviews.is_in_sight(caller, task.chat)? && !matches!(task.kind, TaskKind::Merge { .. }) {
                lines.push(self.reviews.task_line(task)?);
            }
        }
        let has_tasks = !lines.is_empty();
        for ticket in self.store.open_tickets()? {
            if self.reviews.is_in_sight(caller, self.store.turn(ticket.opener.turn)?.reply_to)? {
                let members = self.store.tasks_of_ticket(ticket.id)?;
                let done = members.iter().filter(|member| !member.state.is_open()).count();
                let opener = self.store.session(ticket.opener.session)?.name;
                lines.push(lang.ticket_line(ticket.id, &opener, &excerpt(&ticket.title), done, members.len()));
            }
        }
        // Questions come first, as work stands still for them.
        lines.splice(..0, self.questions.awaited_lines(caller.chat.id)?);
        lines.extend(self.turns.held_lines(&self.store.turns_for(caller.chat.id, TurnState::Held)?));
        let unlisted = lines.drain(MOST_LISTED.min(lines.len())..).count();
        lines.extend((unlisted > 0).then(|| lang.and_more(unlisted)));
        lines.extend(has_tasks.then(|| lang.todo_hint()));
        say(if lines.is_empty() { lang.nothing_open() } else { lines.join("\n") })
    }

    fn close_ticket(&self, caller: &Caller, id: TicketId) -> OpResult {
        let ticket = self.store.open_tickets()?.into_iter().find(|ticket| ticket.id == id);
        match ticket.map(|ticket| self.store.turn(ticket.opener.turn).map(|turn| (ticket, turn))).transpose()? {
            Some((ticket, turn)) if self.reviews.is_in_sight(caller, turn.reply_to)? => {
                if !self.reviews.has_say(caller, turn.person)? {
                    return refuse(self.lang.not_your_task());
                }
                self.tasks.close_ticket(&ticket, "")?;
                self.store.credit_closing(id, Decider::of(caller))?;
                say(self.lang.ticket_closed(id))
            }
            _ => refuse(self.lang.no_such_ticket(id)),
        }
    }
}

pub(super) fn parse(rest: &str) -> Option<Todo> {
    let (verb, rest) = first_word(rest);
    let (number, words) = first_word(rest);
    let (id, words) = (keyword(number).trim_start_matches('#').parse().ok(), words.to_owned());
    Some(match keyword(verb).as_str() {
        "" | "list" => Todo::List,
        "ok" | "accept" | "验收" => Todo::Rule(TaskId(id?), Ruling::Accept(words)),
        "redo" | "return" | "返工" => Todo::Rule(TaskId(id?), Ruling::Rework(words)),
        "rm" | "cancel" | "取消" if words.is_empty() => Todo::Rule(TaskId(id?), Ruling::Cancel),
        "close" | "关闭" if words.is_empty() => Todo::CloseTicket(TicketId(id?)),
        _ => return None,
    })
}
