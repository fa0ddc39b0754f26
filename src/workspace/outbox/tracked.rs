//! Asks git which files of an outbox belong to the project.

use std::collections::HashSet;
use std::time::Duration;

use super::Outbox;
use crate::base::model::Conversation;
use crate::base::model::OUTBOX_FOLDER;
use crate::base::process::Spec;
use crate::store::Result;

const PATIENCE: Duration = Duration::from_secs(10);
const MOST_OUTPUT_BYTES: u64 = 16 << 20;
/// git's arguments for listing tracked files. With these, it runs no program that the repository's settings name.
const ARGUMENTS: [&str; 6] = ["--no-optional-locks", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached"];

impl Outbox {
    /// Returns the tracked files' paths from the workspace, or nothing if there is a repository and git cannot tell.
    pub(super) async fn tracked_files(&self, conversation: &Conversation) -> Result<Option<HashSet<String>>> {
        let (outbox, home) = (conversation.workspace.join(OUTBOX_FOLDER), self.guests.home.root());
        // A repository above the home, such as one of dotfiles, does not track a guest's workspace.
        let mut above = outbox.ancestors().take_while(|folder| *folder != home);
        // Codex's sandbox leaves empty `.git` folders behind, which are no repositories.
        if !above.any(|folder| folder.join(".git").is_file() || folder.join(".git/HEAD").exists()) {
            return Ok(Some(HashSet::new()));
        }
        let crew = self.store.session(conversation.session)?.crew;
        // A folder of the owner's choice may be part of a repository that is kept elsewhere.
        let is_crews = conversation.workspace == self.guests.home.guest_workspace(crew);
        let mut confinement = self.guests.for_tool(crew)?.filter(|_| is_crews);
        confinement.iter_mut().for_each(|confinement| confinement.let_read([conversation.workspace.clone()]));
        let spec = Spec {
            args: ARGUMENTS.map(Into::into).into(),
            env: vec![("GIT_NO_LAZY_FETCH".into(), "1".into()), ("GIT_ALLOW_PROTOCOL".into(), "none".into())],
            cwd: Some(outbox),
            confinement,
            ..Spec::new("git")
        };
        let ran = self.supervisor.capture(spec, PATIENCE, MOST_OUTPUT_BYTES).await.ok();
        let listed = ran.filter(|ran| ran.succeeded() && !ran.cut);
        if listed.is_none() {
            tracing::warn!("git cannot list the outbox of {}", conversation.workspace.display());
        }
        Ok(listed.map(|ran| ran.stdout.split_terminator('\0').map(|path| format!("{OUTBOX_FOLDER}/{path}")).collect()))
    }
}
