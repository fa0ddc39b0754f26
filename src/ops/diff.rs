//! `/diff` shows what the session's last turn changed, in all files or in those with a text in their path.

use super::common::{Diffs, Titled};
use super::{Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, later, refuse, say};
use crate::base::model::{Caller, OWNER_CREW, fold};
use crate::base::text::{Lang, Words, excerpt};
use crate::language::slash::non_empty;
use crate::store::Store;
use crate::workspace::changes::render;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["diff"],
    topic: Topic::Files,
    help: Words { zh: "/diff [文件] 看最近一次的改动", en: "/diff [FILE] the latest changes to files" },
    forms: "`/diff [FILE]`",
    manual: "The [changes](../guides/undo.md#see-what-changed) of the session's last turn that made any, with its \
             helpers'; with `FILE`, only to files with that in their path",
    parse: Parser::Args(|rest| Some(Diff { file: non_empty(rest) }.into())),
});

#[derive(Debug)]
pub struct Diff {
    file: Option<String>,
}

impl Operation for Diff {
    type Uses = (Store, Diffs, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Crew, privacy: Privacy::Anywhere, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (store, diffs, lang): Self::Uses) -> OpResult {
        let Diff { file } = self;
        let work = store.latest_work(caller.session, Some(caller.chat.crew).filter(|crew| *crew != OWNER_CREW))?;
        let latest = work.into_iter().reduce(|(_, all), (at, later)| (at, all.followed_by(later)));
        let Some((at, mut changes)) = latest else { return say(lang.no_changes()) };
        if let Some(wanted) = &file {
            changes.files.retain(|file| fold(&file.path).contains(&fold(wanted)));
            (changes.unlisted, changes.undecided) = (0, 0);
            if changes.files.is_empty() {
                return refuse(lang.no_such_change(&excerpt(wanted)));
            }
        }
        let heading = lang.changes_heading(&at.short(), &render::totals(&changes, lang));
        let stem = format!("{}-diff", store.session(caller.session)?.name);
        later(diffs.show(caller.chat.id, Titled { heading, stem, at, changes }))
    }
}
