//! `/audit` shows the last decisions on tool calls.

use super::common::Approvals;
use super::{Access, AnyOperation, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, say};
use crate::base::model::{Approval, Caller, Decision, OWNER_CREW, fold};
use crate::base::text::{Lang, Words, code_block};
use crate::store::Store;

const MOST_AUDITED: u32 = 100;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["audit"],
    topic: Topic::Agents,
    help: Words { zh: "/audit [条数] 最近的审批记录", en: "/audit [COUNT] recent approvals, and who decided" },
    forms: "`/audit [N]`",
    manual: "The last decisions on tool calls, and who made them",
    parse: Parser::Args(parse),
});

#[derive(Debug)]
pub struct Audit {
    count: u32,
}

impl Operation for Audit {
    type Uses = (Store, Approvals, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    /// Lists the decisions. The owner's private chats see every crew's, and any other chat only its own crew's.
    fn run(self, caller: &Caller, (store, approvals, lang): Self::Uses) -> OpResult {
        let Audit { count } = self;
        let crew = Some(caller.chat.crew).filter(|crew| *crew != OWNER_CREW);
        let latest = store.approvals(crew, count.min(MOST_AUDITED))?;
        if latest.is_empty() {
            return say(lang.no_approvals());
        }
        let mut entries = Vec::new();
        for approval @ Approval { call, triggers, .. } in &latest {
            let is_whole = !triggers.is_empty() && approval.decision != Some(Decision::TooLong);
            let what = if is_whole { lang.triggers(call, triggers) } else { lang.call_in_short(call) };
            let (at, session) = (approval.asked_at.short(), store.session(approval.session)?.name);
            let outcome = approvals.outcome_for(approval, |chat| caller.sees(chat.crew))?;
            entries.push(format!("{at} {session} {what}\n  {outcome}"));
        }
        say(format!("{}\n{}", lang.audit_heading(), code_block(&entries.join("\n"))))
    }
}

fn parse(rest: &str) -> Option<AnyOperation> {
    let count = if rest.is_empty() { 10 } else { fold(rest).parse().ok().filter(|count| *count > 0)? };
    Some(Audit { count }.into())
}
