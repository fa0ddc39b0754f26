//! Has the owner confirm what a project asks to have done in a new worktree, and does it.

use std::time::Duration;

use super::{Failure, Job, Outcome};
use crate::base::model::{OWNER_CREW, Purpose, QuestionId, Setup, Subject};
use crate::base::paths::tidy_path;
use crate::base::process::Spec;
use crate::base::redact::redact;
use crate::base::text::{code_block, inline_code, last_bytes};
use crate::chat::question::Menu;
use crate::store;
use crate::workspace::checkpoint::{Workspace, blocking};
use crate::workspace::worktree::{Opened, setup};

/// The time limit of a set-up command.
const PATIENCE: Duration = Duration::from_secs(15 * 60);
const MOST_OUTPUT_BYTES: u64 = 1 << 20;
/// How much of the end of a failed command's output is shown.
const SHOWN_BYTES: usize = 600;

impl Job {
    /// Returns the project's set-up once the owner has confirmed it. Otherwise it returns none, with a line that says so.
    pub(super) async fn confirmed_setup(&self, origin: &Workspace) -> Outcome<(Setup, Vec<String>)> {
        let (store, setup) = (self.store(), setup::read(origin, self.lang).map_err(Failure::Said)?);
        let repository = store.project_folder(&origin.root)?;
        if setup != Setup::default() && !store.is_confirmed(&repository, &setup)? {
            let question = store.atomically(|| self.ask_owner(&repository, &setup))?;
            let mut changes = store.changes();
            let answered =
                async { while store.is_question_open(question).unwrap_or(true) && changes.changed().await.is_ok() {} };
            tokio::select! {
                _ = tokio::time::timeout(self.parts().questions.patience, answered) => {}
                () = self.stop.notified() => {}
            }
            if store.is_question_open(question)? {
                self.parts().questions.lapse(&store.question(question)?)?;
            }
            if !store.is_confirmed(&repository, &setup)? {
                return Ok((Setup::default(), vec![self.lang.setup_not_confirmed()]));
            }
        }
        Ok((setup, Vec::new()))
    }

    /// Asks the owner, unless another job has just asked the same.
    fn ask_owner(&self, repository: &std::path::Path, setup: &Setup) -> store::Result<QuestionId> {
        let (lang, questions, own_chat) = (self.lang, &self.parts().questions, self.stored.order.chat);
        let chat =
            if self.store().chat(own_chat)?.crew == OWNER_CREW { own_chat } else { self.store().default_chat()? };
        let subject = Subject::Setup { repository: repository.to_owned(), setup: setup.clone() };
        if let Some(open) = questions.open(chat)?.waiting.into_iter().find(|open| open.subject == subject) {
            return Ok(open.id);
        }
        let mut lines = vec![lang.setup_asks(&tidy_path(repository), setup::FILE)];
        lines.extend(setup.copy.iter().map(|path| lang.setup_copies(path)));
        lines.extend(setup.setup.as_ref().map(|command| format!("$ {}", command.replace('\n', "\n> "))));
        if chat != own_chat {
            self.tell(Purpose::Notice, &lang.waiting_for_owner())?;
        }
        questions.ask(
            chat,
            Menu { subject, title: lines.join("\n"), options: vec![lang.setup_yes(), lang.setup_no()] },
            None,
        )
    }

    /// Copies the files and runs the command. Returns a line for each thing that went wrong.
    pub(super) async fn set_up(&self, opened: &Opened, setup: Setup) -> Outcome<Vec<String>> {
        let (lang, command, copying) = (self.lang, setup.setup.clone(), opened.clone());
        let missing = blocking(move || copying.copy_named(&setup)).await?;
        let mut lines = Vec::from_iter((!missing.is_empty()).then(|| lang.nothing_to_copy(&lang.names(&missing))));
        let Some(command) = command else { return Ok(lines) };
        if self.stored.was_begun {
            lines.push(lang.setup_cut_off(&inline_code(&command)));
            return Ok(lines);
        }
        if self.stored.order.task.is_none() {
            self.tell(Purpose::Progress, &lang.setting_up(&inline_code(&command)))?;
        }
        if let Err(cause) = self.run_setup(opened, &command).await? {
            lines.push(lang.setup_failed(&inline_code(&command), &cause));
        }
        Ok(lines)
    }

    async fn run_setup(&self, Opened { worktree, tree, .. }: &Opened, command: &str) -> Outcome<Result<(), String>> {
        let confinement = match (worktree.crew != OWNER_CREW)
            .then(|| self.sessions.confinement_in(worktree.crew, &tree.root))
            .transpose()?
        {
            Some(Err(unfit)) => return Ok(Err(unfit.to_string())),
            fit => fit.and_then(Result::ok),
        };
        let args = vec!["-c".into(), format!("exec 2>&1\n{command}").into()];
        let spec =
            Spec { args, cwd: Some(tree.root.clone()), session: Some(self.session.id), confinement, ..Spec::new("sh") };
        let ran = tokio::select! {
            ran = self.parts().supervisor.capture(spec, PATIENCE, MOST_OUTPUT_BYTES) => ran,
            () = self.stop.notified() => return Ok(Err(self.lang.stopped())),
        };
        Ok(match ran {
            Ok(ran) if ran.succeeded() => Ok(()),
            Ok(ran) => {
                let output = redact(ran.stdout.trim());
                let end = last_bytes(&output, SHOWN_BYTES);
                let status = ran
                    .status
                    .map_or_else(|| self.lang.setup_timed_out(&self.lang.span(PATIENCE)), |it| it.to_string());
                Err(if end.is_empty() { status } else { format!("{status}\n{}", code_block(end)) })
            }
            Err(error) => Err(error.to_string()),
        })
    }
}
