//! `/stop` ends the running turn and what it has handed out, and holds what was queued.

use std::sync::Arc;

use super::common::{Reviews, Turns};
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Reply, Right, Topic, later};
use crate::base::model::{Caller, Subject, TurnState};
use crate::base::text::{Lang, Words};
use crate::store::Store;
use crate::work::session::Sessions;
use crate::work::task::Tasks;
use crate::workspace::media::Editor;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["stop"],
    topic: Topic::Work,
    help: Words {
        zh: "/stop 停止当前任务，暂停排队的消息", en: "/stop stop the task and hold what is queued"
    },
    forms: "`/stop`",
    manual: "Ends the running turn and its tools, all that the session has handed out, and any `/sh` commands and video edits; holds \
             and lists what was queued",
    parse: Parser::Bare(|| Stop.into()),
});

/// Stops the work of the caller's session. The web page runs it too.
#[derive(Debug)]
pub struct Stop;

impl Operation for Stop {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        uses.halt(caller, None)
    }
}

uses! {
    /// The services and handler of `/stop`, which `/kill` also calls.
    pub struct Uses {
        store: Store,
        sessions: Arc<Sessions>,
        tasks: Tasks,
        editor: Arc<Editor>,
        turns: Turns,
        reviews: Reviews,
        lang: Lang,
    }
}

impl Uses {
    pub(super) fn halt(self, caller: &Caller, report: Option<String>) -> OpResult {
        let session = caller.session;
        let mut stopped = Vec::from_iter(self.store.running_turn(session)?);
        for state in [TurnState::Urgent, TurnState::Queued] {
            stopped.extend(self.store.turns_in(session, state)?);
        }
        let had_work = !stopped.is_empty();
        let (name, lang) = (self.store.session(session)?.name, self.turns.chats_language());
        self.turns.tell_their_chats(caller, &stopped, &lang.stopped_on_page(&name))?;
        let had_work = self.store.stop_shell_runs(session)? || had_work;
        let tasks = self.tasks.stop_tree(session, |task| self.reviews.has_say(caller, task.person))?;
        let edits = if session == caller.chat.session { self.editor.stop(caller.chat.id)? } else { 0 };
        let left = self.sessions.left_running(session)?;
        let waits = self.sessions.cancel_waits(session)?;
        let (stopped, caller) = (self.sessions.stop(session)?, caller.clone());
        later(async move {
            let was_at_work = stopped.await;
            let (had_work, left) = (was_at_work || had_work, if was_at_work { left } else { left.without_job() });
            let held = self.turns.held_in_sight(&caller, session)?;
            let mut lines = Vec::from_iter(report.or(had_work.then(|| self.lang.stopped())));
            lines.extend((waits > 0).then(|| self.lang.wait_cancelled()));
            lines.extend((tasks > 0).then(|| self.lang.tasks_stopped(tasks)));
            lines.extend((edits > 0).then(|| self.lang.edits_stopped(edits)));
            if caller.sees(self.store.session(session)?.crew) {
                lines.extend(self.sessions.loss_of(&left)?);
            }
            if lines.is_empty() {
                lines.push(self.lang.nothing_running());
                for turn in self.sessions.others_at_work(&caller)? {
                    lines.push(self.lang.other_can_be_stopped(&self.store.session(turn.session)?.name));
                }
            }
            lines.extend(self.turns.held_lines(&held));
            let offer = (Subject::Held(session), vec![self.lang.run_them(), self.lang.drop_them()]);
            Ok(Reply { offer: (!held.is_empty()).then_some(offer), ..lines.join("\n").into() })
        })
    }
}
