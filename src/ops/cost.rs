//! `/cost` shows the totals of today, yesterday, this week, this month and all time.

use super::common::{Ledger, Spent, sum};
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, later};
use crate::base::model::{Caller, Period};
use crate::base::text::{Lang, Words};
use crate::store::Store;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["cost"],
    topic: Topic::Usage,
    help: Words {
        zh: "/cost 今天、本周、本月和累计的费用",
        en: "/cost the cost today, this week, this month and in all",
    },
    forms: "`/cost`",
    manual: "Totals over time. For the owner it adds omp's statistics of work done by hand, as `/usage` and `/stats` \
             do, which takes a few seconds when there is new work.",
    parse: Parser::Bare(|| Cost.into()),
});

#[derive(Debug)]
pub struct Cost;

impl Operation for Cost {
    type Uses = (Store, Ledger, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (store, ledger, lang): Self::Uses) -> OpResult {
        let (crew, session) = (caller.chat.crew, store.session(caller.session)?.name);
        later(async move {
            let (mut lines, mut last) = (Vec::new(), Spent(Vec::new(), None));
            for period in [Period::Today, Period::Yesterday, Period::Week, Period::Month, Period::All] {
                last = ledger.spent(crew, period).await?;
                lines.push(lang.labelled(&lang.period(period), &ledger.amount(sum(&last.0))));
            }
            let Spent(all, gap) = last;
            lines.push(lang.session_total(
                &session,
                &ledger.amount(sum(all.iter().filter(|row| row.session.as_ref() == Some(&session)))),
            ));
            let by_hand = sum(all.iter().filter(|row| row.session.is_none()));
            lines.extend((by_hand.total() > 0).then(|| lang.of_which_by_hand(&ledger.amount(by_hand))));
            lines.extend(ledger.budget_line(crew)?.into_iter().chain(gap));
            Ok(lines.join("\n").into())
        })
    }
}
