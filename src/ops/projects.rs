//! `/projects` offers the git repositories that were worked on last.

use super::common::{Repositories, find_repositories};
use super::{
    Access, Command, Entry, OpResult, Operation, Parser, Privacy, Repeat, Right, Topic, blocking, later, refuse,
};
use crate::base::model::Caller;
use crate::base::text::{Lang, Words};

pub(super) const ENTRY: Entry = Entry::command(Command {
    names: &["projects"],
    topic: Topic::Files,
    help: Words {
        zh: "/projects 最近的仓库，回复序号进入", en: "/projects recent repositories, picked by number"
    },
    forms: "`/projects`",
    manual: "Git repositories within three levels of your home and working folders, newest first; reply with a \
             number. Owner only, in private.",
    parse: Parser::Bare(|| Projects.into()),
});

#[derive(Debug)]
pub struct Projects;

impl Operation for Projects {
    type Uses = (Repositories, Lang);

    fn access(&self) -> Access {
        Access { right: Right::Owner, privacy: Privacy::Private, repeat: Repeat::Again }
    }

    fn run(self, caller: &Caller, (repositories, lang): Self::Uses) -> OpResult {
        let places = repositories.places_to_search(caller)?;
        later(async move {
            let found = blocking(lang, || find_repositories(places)).await?;
            if found.is_empty() { refuse(lang.no_projects()) } else { Ok(repositories.offer_of(found)) }
        })
    }
}
