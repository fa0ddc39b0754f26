//! `/stats` ranks usage by project.

use super::common::{Ledger, Spent, period_or, sum};
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, later};
use crate::base::model::{Caller, Period};
use crate::base::paths::tidy_path;
use crate::base::text::{Lang, Words};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["stats"],
    topic: Topic::Usage,
    help: Words { zh: "/stats [时段] 按项目排名", en: "/stats [PERIOD] usage ranked by project" },
    forms: "`/stats [PERIOD]`",
    manual: "Usage ranked by project",
    parse: Parser::Args(|rest| period_or(rest, Period::All).map(|period| Stats(period).into())),
});

#[derive(Debug)]
pub struct Stats(Period);

impl Operation for Stats {
    type Uses = (Ledger, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (ledger, lang): Self::Uses) -> OpResult {
        let Stats(period) = self;
        let crew = caller.chat.crew;
        later(async move {
            let Spent(rows, gap) = ledger.spent(crew, period).await?;
            let mut lines = vec![ledger.usage_heading(period, &rows)];
            lines.extend((!rows.is_empty()).then(|| lang.by_project()));
            lines.extend(ledger.ranked(&rows, |row| tidy_path(&row.workspace)));
            let by_hand = sum(rows.iter().filter(|row| row.session.is_none()));
            lines.extend(
                (by_hand.total() > 0).then(|| lang.of_which_by_hand(&ledger.amount(by_hand))).into_iter().chain(gap),
            );
            Ok(lines.join("\n").into())
        })
    }
}
