//! `/cd` changes the session's folder.

use std::path::Path;
use std::sync::Arc;

use super::common::{Repositories, Roster, find_repositories};
use super::{Access, Command, Entry, OpResult, Operation, Outcome, Parser, Privacy, Repeat, Right, Topic, refuse, say};
use crate::base::model::{Caller, OWNER_CREW, fold};
use crate::base::paths::expand_tilde;
use crate::base::text::{Lang, Words, excerpt};
use crate::language::slash::non_empty;
use crate::policy::guest::Guests;
use crate::store::Store;
use crate::work::session::Sessions;

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["cd"],
    topic: Topic::Files,
    help: Words { zh: "/cd 路径或项目名 换工作目录", en: "/cd PATH|NAME change the working folder" },
    forms: "`/cd PATH|NAME`",
    manual: "Changes the session's folder. `NAME` is a repository that `/projects` would find. Owner only.",
    parse: Parser::Args(|rest| non_empty(rest).map(|target| Cd { target }.into())),
});

/// Changes the session's folder to a path, or to the repository of that name.
#[derive(Debug)]
pub struct Cd {
    pub target: String,
}

impl Operation for Cd {
    type Uses = (Store, Arc<Sessions>, Guests, Roster, Repositories, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::CrewOfSession, repeat: Repeat::Once }
    }

    fn run(self, caller: &Caller, (store, sessions, guests, roster, repositories, lang): Self::Uses) -> OpResult {
        let Cd { target } = self;
        let target = target.trim_matches(['"', '\'', '“', '”']);
        let here = sessions.workspace(&store.session(caller.session)?);
        let typed = [target.to_owned(), target.replace('／', "/").replace('～', "~")];
        let folder = match typed.iter().map(|path| here.join(expand_tilde(Path::new(path)))).find(|path| path.is_dir())
        {
            Some(folder) => folder,
            None => {
                let mut found = find_repositories(repositories.places_to_search(caller)?);
                found.retain(|folder| {
                    folder.file_name().is_some_and(|name| fold(&name.to_string_lossy()) == fold(target))
                });
                match found.len() {
                    0 => return refuse(lang.no_such_folder(&excerpt(target))),
                    1 => found.remove(0),
                    _ if !caller.sees(OWNER_CREW) => return refuse(lang.several_projects(&excerpt(target))),
                    _ => return Ok(Outcome::Now(repositories.offer_of(found))),
                }
            }
        };
        let folder = folder.canonicalize().or_else(|error| refuse(lang.cannot_read(target, &error.to_string())))?;
        let crew = store.session(caller.session)?.crew;
        if crew != OWNER_CREW && guests.is_too_wide(crew, &folder) {
            return refuse(lang.workspace_too_wide());
        }
        let default = sessions.default_workspace(crew);
        let is_default = default.canonicalize().is_ok_and(|default| default == folder);
        store.set_workspace(caller.session, Some(&*folder).filter(|_| !is_default))?;

        let resumed = store.has_history(&sessions.conversation(caller.session)?)?;
        let shown = folder.display().to_string();
        let mut lines = vec![if resumed { lang.moved_back(&shown) } else { lang.moved(&shown) }];
        lines.extend(roster.earlier_work_note(caller.session)?);
        sessions.warm(caller.session);
        say(lines.join("\n"))
    }
}
