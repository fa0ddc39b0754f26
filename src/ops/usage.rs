//! `/usage` shows tokens and cost by session and by model.

use super::common::{Ledger, Spent, period_or};
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, later};
use crate::base::model::{Caller, CrewId, OWNER_CREW, Period, Time};
use crate::base::text::{Lang, Words};
use crate::store::Store;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["usage"],
    topic: Topic::Usage,
    help: Words {
        zh: "/usage [today|yesterday|YYYY-MM-DD|week|month] 按会话和模型看用量",
        en: "/usage [today|yesterday|YYYY-MM-DD|week|month] usage by session and model",
    },
    forms: "`/usage [today|yesterday|YYYY-MM-DD|week|month]`",
    manual: "Tokens and cost by session and model, in the computer's time zone. A week starts on Monday; `7d`, \
             `last-week`, `last-month` and `all` work too. Subscription limits follow where an agent reports them.",
    parse: Parser::Args(|rest| period_or(rest, Period::Today).map(|period| ShowUsage(period).into())),
});

#[derive(Debug)]
pub struct ShowUsage(Period);

impl Operation for ShowUsage {
    type Uses = Uses;

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, uses: Uses) -> OpResult {
        uses.usage(caller, self.0)
    }
}

uses! {
    pub struct Uses {
        store: Store,
        ledger: Ledger,
        lang: Lang,
    }
}

impl Uses {
    fn usage(self, caller: &Caller, period: Period) -> OpResult {
        let (crew, lang) = (caller.chat.crew, self.lang);
        later(async move {
            let Spent(rows, gap) = self.ledger.spent(crew, period).await?;
            let mut lines = vec![self.ledger.usage_heading(period, &rows)];
            if !rows.is_empty() {
                lines.push(lang.by_session());
                lines.extend(self.ledger.ranked(&rows, |row| row.session.clone().unwrap_or_else(|| lang.by_hand())));
                lines.push(lang.by_model());
                lines.extend(self.ledger.ranked(&rows, |row| row.model.clone()));
            }
            lines.extend(self.subscription_lines(crew)?);
            lines.extend(self.ledger.budget_line(crew)?.into_iter().chain(gap));
            Ok(lines.join("\n").into())
        })
    }

    /// Returns a line for each subscription limit, as of the agent's last turn. A window that has been reset since is
    /// left out.
    fn subscription_lines(&self, crew: CrewId) -> OpResult<Vec<String>> {
        let (lang, mut lines) = (self.lang, Vec::new());
        for (agent, windows) in self.store.rate_windows(crew)?.into_iter().filter(|_| crew == OWNER_CREW) {
            for window in windows.iter().filter(|window| window.resets_at.is_none_or(|at| at > Time::now())) {
                let name = window.label.as_ref().map_or(agent.clone(), |label| format!("{agent} {label}"));
                let span = lang.span(std::time::Duration::from_secs(window.window_secs));
                let resets = window.resets_at.map(|at| format!(" · {}", lang.resets_at(&at.short())));
                lines.push(lang.rate_window(&name, &span, window.used_percent) + &resets.unwrap_or_default());
            }
        }
        Ok(lines)
    }
}
